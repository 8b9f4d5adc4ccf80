//! Faces as the Metadata Working Group's regions, in an XMP sidecar.
//!
//! A sidecar that exists is only ever added to, as text, so whatever else it holds stays as it is.

use std::ops::Range;

use roxmltree::{Document, Node};

use crate::BoundingBox;
use crate::Result;
use crate::geometry::Size;

const RDF: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
const REGIONS: &str = "http://www.metadataworkinggroup.com/schemas/regions/";
const AREA: &str = "http://ns.adobe.com/xmp/sType/Area#";
const DIMENSIONS: &str = "http://ns.adobe.com/xap/1.0/sType/Dimensions#";
/// Programs frame a face differently, so a region need not fit well to be the same face.
const SAME_FACE: f32 = 0.25;

/// The sidecar with a region for each face that has none, or `None` if there is no such face.
/// `upright` is the photo's size after its Exif `orientation`, and `sidecar` may be empty.
pub(crate) fn with_face_regions(
    sidecar: &[u8],
    faces: &[BoundingBox],
    upright: Size,
    orientation: u8,
) -> Result<Option<String>> {
    let text = std::str::from_utf8(sidecar).map_err(|_| untouched("it is not UTF-8"))?;
    let blank = format!(
        "<?xpacket begin=\"\u{FEFF}\" id=\"W5M0MpCehiHzreSzNTczkc9d\"?>\n\
         <x:xmpmeta xmlns:x=\"adobe:ns:meta/\">\n<rdf:RDF xmlns:rdf=\"{RDF}\">\n</rdf:RDF>\n\
         </x:xmpmeta>\n<?xpacket end=\"w\"?>\n"
    );
    let is_blank = text.trim_start_matches('\u{FEFF}').trim().is_empty();
    let text = if is_blank { &blank } else { text };
    let document = Document::parse(text.trim_end_matches('\0')).map_err(untouched)?;
    let root = below(document.root(), RDF, "RDF").ok_or_else(|| untouched("it has no rdf:RDF"))?;
    let regions = below(root, REGIONS, "Regions");

    let known: Vec<BoundingBox> = regions.into_iter().flat_map(face_areas).collect();
    let mut items = String::new();
    for face in faces {
        let area = as_stored(*face, upright, orientation);
        if !known.iter().any(|other| other.overlap(&area) >= SAME_FACE) {
            items += &item(area);
        }
    }
    if items.is_empty() {
        return Ok(None);
    }

    let is_on_its_side = orientation >= 5;
    let stored = if is_on_its_side {
        Size { width: upright.height, height: upright.width }
    } else {
        upright
    };
    let (parent, addition) = match regions {
        None => (root, description(root, stored, &items)),
        Some(regions) => place_in(regions, items)?,
    };
    Ok(Some(appended(text, parent.range(), &addition)))
}

fn untouched(cause: impl std::fmt::Display) -> crate::Error {
    error!(
        InvalidInput,
        "this sidecar is not XMP that can be added to, so it was left alone: {cause}"
    )
}

fn below<'a, 'i>(node: Node<'a, 'i>, namespace: &str, name: &str) -> Option<Node<'a, 'i>> {
    node.descendants().find(|each| each.has_tag_name((namespace, name)))
}

/// RDF lets a field be an attribute or an element, perhaps inside a `rdf:Description`.
fn field<'a>(node: Node<'a, '_>, namespace: &str, name: &str) -> Option<&'a str> {
    let as_attribute = node.descendants().find_map(|each| each.attribute((namespace, name)));
    as_attribute.or_else(|| below(node, namespace, name)?.text()).map(str::trim)
}

/// Not the regions of focus points, pets or bar codes.
fn face_areas(regions: Node) -> Vec<BoundingBox> {
    let items = regions.descendants().filter(|node| node.has_tag_name((RDF, "li")));
    let faces =
        items.filter(|&item| field(item, REGIONS, "Type").is_none_or(|kind| kind == "Face"));
    let area_of = |item| {
        let number = |name| field(item, AREA, name)?.parse::<f32>().ok();
        let center = crate::Point { x: number("x")?, y: number("y")? };
        Some(BoundingBox::around(center, number("w")?, number("h")?))
    };
    faces.filter_map(area_of).collect()
}

/// In shares of the pixels as they are stored, before any orientation.
fn as_stored(face: BoundingBox, upright: Size, orientation: u8) -> BoundingBox {
    let across = face.center().x / upright.width as f32;
    let down = face.center().y / upright.height as f32;
    let [x, y] = match orientation {
        2 => [1.0 - across, down],
        3 => [1.0 - across, 1.0 - down],
        4 => [across, 1.0 - down],
        5 => [down, across],
        6 => [down, 1.0 - across],
        7 => [1.0 - down, 1.0 - across],
        8 => [1.0 - down, across],
        _ => [across, down],
    };
    let mut extent = [face.width / upright.width as f32, face.height / upright.height as f32];
    if orientation >= 5 {
        extent.reverse();
    }
    BoundingBox::around(crate::Point { x, y }, extent[0], extent[1])
}

/// Each addition declares its own prefixes, since the file's may be any others.
fn prefixes() -> String {
    format!("xmlns:rdf=\"{RDF}\" xmlns:mwg-rs=\"{REGIONS}\"")
}

fn item(area: BoundingBox) -> String {
    let center = area.center();
    format!(
        "    <rdf:li {} rdf:parseType=\"Resource\">\n     <mwg-rs:Type>Face</mwg-rs:Type>\n     \
         <mwg-rs:Area xmlns:stArea=\"{AREA}\" stArea:x=\"{:.6}\" stArea:y=\"{:.6}\" \
         stArea:w=\"{:.6}\" stArea:h=\"{:.6}\" stArea:unit=\"normalized\"/>\n    </rdf:li>\n",
        prefixes(),
        center.x,
        center.y,
        area.width,
        area.height
    )
}

fn list(items: &str) -> String {
    format!(
        "   <mwg-rs:RegionList {}><rdf:Bag>\n{items}   </rdf:Bag></mwg-rs:RegionList>\n",
        prefixes()
    )
}

fn description(root: Node, stored: Size, items: &str) -> String {
    // All of a packet's descriptions must be about the same thing.
    let about = root.children().find_map(|each| each.attribute((RDF, "about"))).unwrap_or_default();
    format!(
        " <rdf:Description {} rdf:about=\"{}\">\n  <mwg-rs:Regions rdf:parseType=\"Resource\">\n   \
         <mwg-rs:AppliedToDimensions xmlns:stDim=\"{DIMENSIONS}\" stDim:w=\"{}\" stDim:h=\"{}\" \
         stDim:unit=\"pixel\"/>\n{}  </mwg-rs:Regions>\n </rdf:Description>\n",
        prefixes(),
        quick_xml::escape::escape(about),
        stored.width,
        stored.height,
        list(items)
    )
}

/// The innermost part of the regions that exists, and what must be added to it.
fn place_in<'a, 'i>(regions: Node<'a, 'i>, items: String) -> Result<(Node<'a, 'i>, String)> {
    if let Some(existing) = below(regions, REGIONS, "RegionList") {
        return Ok(match existing.first_element_child() {
            Some(bag) => (bag, items),
            None => (existing, format!("<rdf:Bag {}>\n{items}</rdf:Bag>", prefixes())),
        });
    }
    if regions.has_attribute((RDF, "parseType")) {
        return Ok((regions, list(&items)));
    }
    let description =
        regions.first_element_child().ok_or_else(|| untouched("its regions are empty"))?;
    Ok((description, list(&items)))
}

/// With `addition` as the last thing inside the element at `element`.
fn appended(text: &str, element: Range<usize>, addition: &str) -> String {
    let own = &text[element.clone()];
    let changed = match own.strip_suffix("/>") {
        Some(opening) => {
            let name = opening[1..].split_whitespace().next().unwrap_or_default();
            format!("{opening}>\n{addition}</{name}>")
        }
        None => {
            let (inside, closing) = own.split_at(own.rfind("</").unwrap_or(own.len()));
            format!("{inside}{addition}{closing}")
        }
    };
    [&text[..element.start], &changed, &text[element.end..]].concat()
}
