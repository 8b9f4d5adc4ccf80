//! What makes a photo a 360-degree one: Google's Photo Sphere properties in its XMP.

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
    pub const NAMESPACE: &str = "http://ns.google.com/photos/1.0/panorama/";

    /// `property` gives the value of a name in that namespace.
    pub fn from_properties<'a>(property: impl Fn(&str) -> Option<&'a str>) -> Option<Self> {
        let number = |name| property(name)?.parse().ok().filter(|value: &f64| value.is_finite());
        let is_sphere = property("ProjectionType")?.eq_ignore_ascii_case("equirectangular");
        is_sphere.then(|| Self { geometry: GEOMETRY.map(number) })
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
        let namespace = Self::NAMESPACE;
        format!(
            "<x:xmpmeta xmlns:x=\"adobe:ns:meta/\">\
             <rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\">\
             <rdf:Description rdf:about=\"\" xmlns:GPano=\"{namespace}\" \
             GPano:ProjectionType=\"equirectangular\" GPano:UsePanoramaViewer=\"True\"{geometry}/>\
             </rdf:RDF></x:xmpmeta>"
        )
    }
}
