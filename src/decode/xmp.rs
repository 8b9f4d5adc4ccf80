//! What an XMP packet says of how its picture is shown.

use roxmltree::Document;

use crate::photo::Panorama;

const TIFF: &str = "http://ns.adobe.com/tiff/1.0/";

pub(super) fn orientation(packet: &[u8]) -> Option<u32> {
    with_document(packet, |document| property(document, TIFF, "Orientation")?.parse().ok())
}

pub(super) fn panorama(packet: &[u8]) -> Option<Panorama> {
    with_document(packet, |document| {
        Panorama::from_properties(|name| property(document, Panorama::NAMESPACE, name))
    })
}

fn with_document<T>(packet: &[u8], read: impl FnOnce(&Document) -> Option<T>) -> Option<T> {
    read(&Document::parse(String::from_utf8_lossy(packet).trim_end_matches('\0')).ok()?)
}

/// It may be an element or an attribute.
fn property<'a>(document: &'a Document, namespace: &str, name: &str) -> Option<&'a str> {
    document.descendants().find_map(|node| {
        let as_element = node.text().filter(|_| node.has_tag_name((namespace, name)));
        as_element.or(node.attribute((namespace, name))).map(str::trim)
    })
}
