//! Faces as the Metadata Working Group's regions, in an XMP sidecar.
//!
//! A sidecar that exists is only ever added to, as text, so whatever else it holds stays as it is.

mod regions;

use std::ops::Range;

use html_escape::encode_double_quoted_attribute as escape;
use roxmltree::{Document, Node};

use self::regions::{AREA, RDF, REGIONS, Region, below};
use crate::geometry::Size;
use crate::{BoundingBox, Photo, Result};

const DIMENSIONS: &str = "http://ns.adobe.com/xap/1.0/sType/Dimensions#";

/// One photo's sidecar.
pub(crate) struct Sidecar {
    text: String,
    pub is_changed: bool,
    upright: Size,
    /// The Exif one that made the photo upright.
    orientation: u8,
}

impl Sidecar {
    /// `contents` may be empty.
    pub fn new(contents: &[u8], photo: &Photo) -> Result<Self> {
        let mut text = text_of(contents)?.to_owned();
        if is_blank(&text) {
            text = format!(
                "<?xpacket begin=\"\u{FEFF}\" id=\"W5M0MpCehiHzreSzNTczkc9d\"?>\n\
                 <x:xmpmeta xmlns:x=\"adobe:ns:meta/\">\n<rdf:RDF xmlns:rdf=\"{RDF}\">\n</rdf:RDF>\n\
                 </x:xmpmeta>\n<?xpacket end=\"w\"?>\n"
            );
        }
        root_of(&parsed(&text)?)?;
        let upright = photo.pixels().size();
        Ok(Self { text, is_changed: false, upright, orientation: photo.orientation() })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Takes over the regions of another packet about the photo. One that is here already gains
    /// only its name, if it has none.
    pub fn inherit(&mut self, packet: &[u8]) -> Result<()> {
        let text = text_of(packet)?;
        if is_blank(text) {
            return Ok(());
        }
        let document = parsed(text)?;
        let root = root_of(&document)?;
        self.inherit_each(&regions::standard(root), |region| {
            Some(self_contained(region.item, text))
        })?;
        self.inherit_each(&regions::others(root), |region| Some(item(region.area?, region.name)))
    }

    fn inherit_each(
        &mut self,
        theirs: &[Region],
        as_item: impl Fn(&Region) -> Option<String>,
    ) -> Result<()> {
        let text = self.text.clone();
        let document = parsed(&text)?;
        let mut ours = regions::standard(root_of(&document)?);
        let mut names = Vec::new();
        let mut items = String::new();
        for region in theirs {
            // Each of ours stands for one of theirs, since neighbours in a crowd overlap too.
            let mut matches = (0..ours.len()).filter(|&index| ours[index].is_same_as(region));
            let first = matches.clone().next();
            let namesake = matches.find(|&index| ours[index].name == region.name);
            match (namesake.or(first).map(|index| ours.swap_remove(index)), region.name) {
                (None, _) => items.extend(as_item(region)),
                (Some(own), Some(name)) if !regions::has_name_field(own.item) => {
                    names.extend(fields_of(own.item).map(|fields| (fields.range(), name)));
                }
                (Some(_), _) => {}
            }
        }
        // From the end, so that each place is still where it was.
        names.sort_by_key(|(place, _)| std::cmp::Reverse(place.start));
        for (place, name) in names {
            self.text = appended(&self.text, place, &name_field(name));
            self.is_changed = true;
        }
        self.add_items(items)
    }

    /// Adds a region for each of these faces that has none.
    pub fn add_faces(&mut self, faces: &[BoundingBox]) -> Result<()> {
        let document = parsed(&self.text)?;
        let known = regions::standard(root_of(&document)?);
        let areas = faces.iter().map(|&face| as_stored(face, self.upright, self.orientation));
        let new = areas.filter(|&area| !known.iter().any(|region| region.is_face_at(area)));
        let items = new.map(|area| item(area, None)).collect();
        self.add_items(items)
    }

    fn add_items(&mut self, items: String) -> Result<()> {
        if items.is_empty() {
            return Ok(());
        }
        let Size { width, height } = self.upright;
        let is_on_its_side = self.orientation >= 5;
        let stored =
            if is_on_its_side { Size { width: height, height: width } } else { self.upright };
        let document = parsed(&self.text)?;
        let root = root_of(&document)?;
        let (parent, addition) = match below(root, REGIONS, "Regions") {
            None => (root, description(root, stored, &items)),
            Some(regions) => place_in(regions, items)?,
        };
        self.text = appended(&self.text, parent.range(), &addition);
        self.is_changed = true;
        Ok(())
    }
}

fn text_of(packet: &[u8]) -> Result<&str> {
    std::str::from_utf8(packet).map_err(|_| untouched("it is not UTF-8"))
}

fn is_blank(text: &str) -> bool {
    text.trim_start_matches('\u{FEFF}').trim().is_empty()
}

fn parsed(text: &str) -> Result<Document<'_>> {
    Document::parse(text.trim_end_matches('\0')).map_err(untouched)
}

fn root_of<'a, 'i>(document: &'a Document<'i>) -> Result<Node<'a, 'i>> {
    below(document.root(), RDF, "RDF").ok_or_else(|| untouched("it has no rdf:RDF"))
}

fn untouched(cause: impl std::fmt::Display) -> crate::Error {
    error!(
        InvalidInput,
        "this sidecar is not XMP that can be read, so nothing was written: {cause}"
    )
}

/// The element that can take another field of a region, unless they are all attributes of the item.
fn fields_of<'a, 'i>(item: Node<'a, 'i>) -> Option<Node<'a, 'i>> {
    if item.has_attribute((RDF, "parseType")) { Some(item) } else { item.first_element_child() }
}

/// An element's text, with every prefix that it may use declared in it.
fn self_contained(element: Node, text: &str) -> String {
    let own = &text[element.range()];
    let opening_end =
        element.first_child().map_or(element.range().end, |child| child.range().start);
    let opening = &text[element.range().start..opening_end];
    let mut declarations = String::new();
    for namespace in element.namespaces() {
        let attribute = namespace.name().map_or("xmlns".into(), |prefix| format!("xmlns:{prefix}"));
        if !opening.contains(&format!("{attribute}=")) {
            declarations += &format!(" {attribute}=\"{}\"", escape(namespace.uri()));
        }
    }
    let name_end = own.find(|letter: char| letter.is_whitespace() || "/>".contains(letter));
    let (name, rest) = own.split_at(name_end.unwrap_or(0));
    format!("    {name}{declarations}{rest}\n")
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

fn name_field(name: &str) -> String {
    format!("     <mwg-rs:Name xmlns:mwg-rs=\"{REGIONS}\">{}</mwg-rs:Name>\n", escape(name))
}

fn item(area: BoundingBox, name: Option<&str>) -> String {
    let center = area.center();
    format!(
        "    <rdf:li {} rdf:parseType=\"Resource\">\n     <mwg-rs:Type>Face</mwg-rs:Type>\n     \
         <mwg-rs:Area xmlns:stArea=\"{AREA}\" stArea:x=\"{:.6}\" stArea:y=\"{:.6}\" \
         stArea:w=\"{:.6}\" stArea:h=\"{:.6}\" stArea:unit=\"normalized\"/>\n{}    </rdf:li>\n",
        prefixes(),
        center.x,
        center.y,
        area.width,
        area.height,
        name.map(name_field).unwrap_or_default()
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
        escape(about),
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
