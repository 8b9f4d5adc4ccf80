//! An XMP packet, less the properties that show a face or say where one is.

use std::ops::Range;

use roxmltree::{Document, Node};

use crate::photo::Panorama;

const RDF: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
/// Anywhere in a property's namespace or name, in lower case.
const PICTURE_WORDS: [&str; 20] = [
    "region",
    "thumbnail",
    "preview",
    "faceinfo",
    "facelist",
    "subjectarea",
    "subjectlocation",
    "makernote",
    "photos/1.0/image",
    "photos/1.0/depthmap",
    "photos/1.0/container",
    "hdr-gain-map",
    // Editors' masks and patches, which hold parts of the picture or outline its people.
    "camera-raw-settings/1.0/table_",
    "maskgroup",
    "masks_history",
    "retouch",
    "redeye",
    // The video or sound that a phone appends to a photo, and that no copy has.
    "motionphoto",
    "microvideo",
    "photos/1.0/audio",
];
/// These are untrue of the copy.
const OUTDATED: [&str; 8] = [
    "Orientation",
    "ImageWidth",
    "ImageLength",
    "PixelXDimension",
    "PixelYDimension",
    "XResolution",
    "YResolution",
    "HasExtendedXMP",
];
/// So long a run of base 64 is taken for a picture, under whatever name.
const SHORTEST_PICTURE: usize = 200;
/// So is this long a run of any ASCII without a space, as base 85 is, and no address.
const LONGEST_WORD: usize = 1000;

/// `None` if it cannot be read, and so cannot be checked.
pub(super) fn without_faces(packet: &[u8]) -> Option<String> {
    without(std::str::from_utf8(packet).ok()?.trim_end_matches('\0'), is_unwanted)
}

pub(super) fn without_projection(text: &str) -> Option<String> {
    without(text, |namespace, _| namespace == Some(Panorama::NAMESPACE))
}

/// Of a property's namespace and name.
type Test = fn(Option<&str>, &str) -> bool;

fn without(text: &str, is_unwanted: Test) -> Option<String> {
    let document = Document::parse(text).ok()?;
    let root = document.descendants().find(|node| node.has_tag_name((RDF, "RDF")))?;
    let mut cuts: Vec<Range<usize>> = Vec::new();
    for description in root.children().filter(Node::is_element) {
        for attribute in description.attributes() {
            if is_unwanted(attribute.namespace(), attribute.name()) || is_picture(attribute.value())
            {
                cuts.push(attribute.range());
            }
        }
        let unwanted = description.children().filter(|property| holds(property, is_unwanted));
        cuts.extend(unwanted.map(|property| property.range()));
    }
    let mut kept = text.to_owned();
    for cut in cuts.into_iter().rev() {
        kept.replace_range(cut, "");
    }
    Some(kept)
}

fn holds(property: &Node, is_unwanted: Test) -> bool {
    property.descendants().any(|node| {
        is_unwanted(node.tag_name().namespace(), node.tag_name().name())
            || node.text().is_some_and(is_picture)
            || node.attributes().any(|attribute| {
                is_unwanted(attribute.namespace(), attribute.name())
                    || is_picture(attribute.value())
            })
    })
}

fn is_unwanted(namespace: Option<&str>, name: &str) -> bool {
    // An address has a region too.
    if ["WorldRegion", "CiAdrRegion"].contains(&name) {
        return false;
    }
    let full_name = format!("{}{name}", namespace.unwrap_or_default()).to_lowercase();
    OUTDATED.contains(&name) || PICTURE_WORDS.iter().any(|word| full_name.contains(word))
}

fn is_picture(value: &str) -> bool {
    /// Base 64 may be broken into lines, but longer ones than any word.
    const SHORTEST_LINE: usize = 56;
    let lines =
        value.split(|letter: char| !letter.is_ascii_alphanumeric() && !"+/=".contains(letter));
    lines.map(str::len).filter(|&len| len >= SHORTEST_LINE).sum::<usize>() >= SHORTEST_PICTURE
        || value
            .split(|letter: char| !letter.is_ascii_graphic())
            .any(|word| word.len() > LONGEST_WORD)
}
