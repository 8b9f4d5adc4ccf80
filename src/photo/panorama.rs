//! What makes a photo a 360-degree one: Google's Photo Sphere properties in its XMP.

use roxmltree::Document;

const NAMESPACE: &str = "http://ns.google.com/photos/1.0/panorama/";
/// Where it lies on its sphere, and how the camera was tilted. The others say when it was taken,
/// with what, and which way is north.
const GEOMETRY: [&str; 8] = [
    "FullPanoWidthPixels",
    "FullPanoHeightPixels",
    "CroppedAreaImageWidthPixels",
    "CroppedAreaImageHeightPixels",
    "CroppedAreaLeftPixels",
    "CroppedAreaTopPixels",
    "PosePitchDegrees",
    "PoseRollDegrees",
];

/// An equirectangular projection. By default it is of the whole sphere.
#[derive(Clone, Default)]
pub(crate) struct Panorama {
    geometry: [Option<f64>; GEOMETRY.len()],
}

impl Panorama {
    pub fn in_xmp(packet: &[u8]) -> Option<Self> {
        let document =
            Document::parse(std::str::from_utf8(packet).ok()?.trim_end_matches('\0')).ok()?;
        let property = |name: &str| {
            document.descendants().find_map(|node| {
                let as_element = node.text().filter(|_| node.has_tag_name((NAMESPACE, name)));
                as_element.or(node.attribute((NAMESPACE, name))).map(str::trim)
            })
        };
        let number = |name| property(name)?.parse().ok().filter(|value: &f64| value.is_finite());
        let is_sphere = property("ProjectionType")?.eq_ignore_ascii_case("equirectangular");
        is_sphere.then(|| Self { geometry: GEOMETRY.map(number) })
    }

    pub fn is_property(namespace: &str) -> bool {
        namespace == NAMESPACE
    }

    /// Whether its left edge meets its right one.
    pub fn wraps(&self) -> bool {
        let [full_width, _, own_width, ..] = self.geometry;
        full_width.zip(own_width).is_none_or(|(full, own)| own >= full)
    }

    /// A packet with just what a viewer needs to show it.
    pub fn to_xmp(&self) -> String {
        let known =
            GEOMETRY.iter().zip(self.geometry).filter_map(|(name, value)| Some((name, value?)));
        let geometry: String =
            known.map(|(name, value)| format!(" GPano:{name}=\"{value}\"")).collect();
        format!(
            "<x:xmpmeta xmlns:x=\"adobe:ns:meta/\">\
             <rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\">\
             <rdf:Description rdf:about=\"\" xmlns:GPano=\"{NAMESPACE}\" \
             GPano:ProjectionType=\"equirectangular\" GPano:UsePanoramaViewer=\"True\"{geometry}/>\
             </rdf:RDF></x:xmpmeta>"
        )
    }
}
