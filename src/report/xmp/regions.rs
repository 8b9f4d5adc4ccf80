//! The regions that an XMP packet has, in any of the schemas in which people are named.

use roxmltree::Node;

use crate::{BoundingBox, Point};

pub(super) const RDF: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
pub(super) const REGIONS: &str = "http://www.metadataworkinggroup.com/schemas/regions/";
pub(super) const AREA: &str = "http://ns.adobe.com/xmp/sType/Area#";
const MICROSOFT: &str = "http://ns.microsoft.com/photo/1.2/";
const MICROSOFT_REGION: &str = "http://ns.microsoft.com/photo/1.2/t/Region#";
const ACDSEE: &str = "http://ns.acdsee.com/regions/";
const ACDSEE_AREA: &str = "http://ns.acdsee.com/sType/Area#";
/// Programs frame a face differently, so a region need not fit well to be the same face.
const SAME_FACE: f32 = 0.25;
/// Or one lies this far inside the other, as a face does in a box around the head.
const INSIDE: f32 = 0.8;

pub(super) struct Region<'a, 'input> {
    pub item: Node<'a, 'input>,
    /// `Face`, `Pet`, `Focus` or `BarCode`.
    pub kind: &'a str,
    pub name: Option<&'a str>,
    /// In shares of the pixels as they are stored.
    pub area: Option<BoundingBox>,
}

impl Region<'_, '_> {
    pub fn is_face_at(&self, area: BoundingBox) -> bool {
        self.kind == "Face" && self.area.is_some_and(|own| is_same_place(own, area))
    }

    pub fn is_same_as(&self, other: &Region) -> bool {
        let is_same_thing = match self.area.zip(other.area) {
            Some((own, other)) => is_same_place(own, other),
            None => self.name == other.name,
        };
        self.kind == other.kind && is_same_thing
    }
}

fn is_same_place(a: BoundingBox, b: BoundingBox) -> bool {
    let is_inside = a.shared(&b) >= INSIDE * a.area().min(b.area());
    a.iou(&b) >= SAME_FACE || is_inside && a.iou(&b) >= SAME_FACE / 2.0
}

/// The Metadata Working Group's, which are those that we write.
pub(super) fn standard<'a, 'i>(root: Node<'a, 'i>) -> Vec<Region<'a, 'i>> {
    let region = |item| Region {
        item,
        kind: field(item, REGIONS, "Type").unwrap_or("Face"),
        name: name_in(item, REGIONS, "Name"),
        area: centred_area(item, AREA),
    };
    items(root, REGIONS, "Regions").map(region).collect()
}

/// The named faces of Windows' and ACDSee's own schemas.
pub(super) fn others<'a, 'i>(root: Node<'a, 'i>) -> Vec<Region<'a, 'i>> {
    let microsoft = items(root, MICROSOFT, "RegionInfo").map(|item| {
        let numbers = field(item, MICROSOFT_REGION, "Rectangle").unwrap_or_default().split(',');
        let numbers: Option<Vec<f32>> = numbers.map(|text| text.trim().parse().ok()).collect();
        let corner = numbers.and_then(|numbers| <[f32; 4]>::try_from(numbers).ok());
        let area = corner.map(|[x, y, width, height]| BoundingBox { x, y, width, height });
        Region {
            item,
            kind: "Face",
            name: name_in(item, MICROSOFT_REGION, "PersonDisplayName"),
            area,
        }
    });
    let acdsee = items(root, ACDSEE, "Regions").map(|item| Region {
        item,
        kind: field(item, ACDSEE, "Type").unwrap_or("Face"),
        name: name_in(item, ACDSEE, "Name"),
        area: centred_area(item, ACDSEE_AREA),
    });
    let is_named_face = |region: &Region| region.kind == "Face" && region.name.is_some();
    microsoft.chain(acdsee).filter(is_named_face).collect()
}

pub(super) fn below<'a, 'i>(
    node: Node<'a, 'i>,
    namespace: &str,
    name: &str,
) -> Option<Node<'a, 'i>> {
    node.descendants().find(|each| each.has_tag_name((namespace, name)))
}

/// Those of a property's own list, and not of any list inside them.
fn items<'a, 'i>(
    root: Node<'a, 'i>,
    namespace: &str,
    name: &str,
) -> impl Iterator<Item = Node<'a, 'i>> + use<'a, 'i> {
    let first = below(root, namespace, name).and_then(|property| below(property, RDF, "li"));
    first.into_iter().flat_map(|first| first.next_siblings()).filter(Node::is_element)
}

/// RDF lets a field be an attribute or an element, perhaps inside a `rdf:Description`.
fn field<'a>(node: Node<'a, '_>, namespace: &str, name: &str) -> Option<&'a str> {
    let as_attribute = node.descendants().find_map(|each| each.attribute((namespace, name)));
    let as_element = || below(node, namespace, name).map(|own| own.text().unwrap_or_default());
    as_attribute.or_else(as_element).map(str::trim)
}

fn name_in<'a>(item: Node<'a, '_>, namespace: &str, name: &str) -> Option<&'a str> {
    field(item, namespace, name).filter(|name| !name.is_empty())
}

pub(super) fn has_name_field(item: Node) -> bool {
    field(item, REGIONS, "Name").is_some()
}

fn centred_area(item: Node, namespace: &str) -> Option<BoundingBox> {
    let number = |name| field(item, namespace, name)?.parse::<f32>().ok();
    Some(BoundingBox::around(
        Point { x: number("x")?, y: number("y")? },
        number("w")?,
        number("h")?,
    ))
}
