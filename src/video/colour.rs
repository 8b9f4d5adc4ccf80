//! A video's colours: ffmpeg's options for the way to RGB, and back.

use super::probe::Stream;
use crate::YuvMatrix;
use crate::photo::Coding;

/// In candelas a square metre: HDR's white paper (ITU-R BT.2408), and the most that is told apart.
const WHITE: f64 = 203.0;
const PEAK: f64 = 1000.0;
/// Up to this share of white, light is shown as it is. The rest is squeezed in above.
const KNEE: f64 = 0.7;
/// For light. A row has a fourth number, for alpha.
const BT2020_TO_BT709: &str =
    "1.6605:-0.5876:-0.0728:0:-0.1246:1.1329:-0.0083:0:-0.0182:-0.1006:1.1187:0";

#[derive(Clone)]
pub(super) struct Colour {
    pub pixel_format: String,
    /// As ffprobe names them. Each may be unknown.
    range: String,
    space: String,
    transfer: String,
    primaries: String,
    is_high_definition: bool,
}

impl Colour {
    pub fn of(video: &Stream) -> Self {
        Self {
            pixel_format: video.pix_fmt.clone(),
            range: video.color_range.clone(),
            space: video.color_space.clone(),
            transfer: video.color_transfer.clone(),
            primaries: video.color_primaries.clone(),
            is_high_definition: video.width >= 1280 || video.height > 576,
        }
    }

    /// That of the pictures that are searched.
    pub fn as_shown(&self) -> Self {
        let mut shown = Self { pixel_format: "rgb24".to_owned(), ..self.clone() };
        if self.is_hdr() {
            shown.transfer = "bt709".to_owned();
            shown.primaries = "bt709".to_owned();
        }
        shown
    }

    /// In 4:2:0 and the narrow range, and in 8 bits unless it is HDR.
    pub fn as_broadcast(&self) -> Self {
        if !self.is_yuv() {
            return self.clone();
        }
        let pixel_format = if self.is_hdr() { "yuv420p10le" } else { "yuv420p" }.to_owned();
        Self { pixel_format, range: "tv".to_owned(), ..self.clone() }
    }

    pub fn is_hdr(&self) -> bool {
        self.light().is_some()
    }

    /// Whether it has more than 8 bits a sample. Only such formats name a byte order.
    pub fn is_deep(&self) -> bool {
        self.pixel_format.ends_with("le") || self.pixel_format.ends_with("be")
    }

    pub fn is_yuv(&self) -> bool {
        self.pixel_format.starts_with("yuv")
    }

    /// `None` unless it is in 8 bits and 4:2:0, by a matrix that we have.
    pub fn i420_coding(&self) -> Option<Coding> {
        let matrix = match self.matrix() {
            "bt601" => YuvMatrix::Bt601,
            "bt709" => YuvMatrix::Bt709,
            "bt2020" => YuvMatrix::Bt2020,
            _ => return None,
        };
        let is_i420 = ["yuv420p", "yuvj420p"].contains(&&*self.pixel_format);
        is_i420.then(|| Coding { matrix, is_full_range: self.range() == "pc" })
    }

    /// The scale filter's options that say that its `in` or its `out` is coded like this.
    pub fn scale_options(&self, end: &str) -> String {
        let options = format!(":{end}_color_matrix={}:{end}_range={}", self.matrix(), self.range());
        if self.is_yuv() { options } else { String::new() }
    }

    /// Filters that show HDR on an ordinary screen. Many builds lack zscale, and every one has these.
    pub fn tone_mapping(&self) -> Option<String> {
        let table = |value: String| format!("lutrgb=r='{value}':g='{value}':b='{value}'");
        let mut filters = vec![table(format!("maxval*min({}/{PEAK},1)", self.light()?))];
        if self.primaries != "bt709" {
            filters.push(format!("colorchannelmixer={BT2020_TO_BT709}"));
        }
        let light = format!("val/maxval*{}", PEAK / WHITE);
        let room = 1.0 - KNEE;
        let squeezed = format!("1-{room}*{room}/({light}-{KNEE}+{room})");
        filters.push(table(format!("maxval*pow(if(lt({light},{KNEE}),{light},{squeezed}),1/2.4)")));
        Some(filters.join(","))
    }

    /// Filters to its own matrix and range, which label the result as it is labelled. `input` has
    /// the scale filter's options for what it is given.
    pub fn writing(&self, input: &str) -> String {
        let mut scale = format!("scale=flags=area+accurate_rnd+full_chroma_inp{input}");
        let mut labels = vec![("color_primaries", &*self.primaries), ("color_trc", &self.transfer)];
        if self.is_yuv() {
            scale += &self.scale_options("out");
            labels.extend([("range", &*self.range), ("colorspace", &self.space)]);
        } else {
            scale += ":out_color_matrix=bt709";
            labels.push(("colorspace", "bt709"));
        }
        let mut filters = format!("{scale},setparams=field_mode=prog");
        for (name, value) in labels {
            if is_known(value) {
                filters += &format!(":{name}={value}");
            } else if name == "colorspace" {
                // From 7.1 on, the scale filter would label it.
                filters += ":colorspace=unknown";
            }
        }
        filters
    }

    /// An expression for the light that an HDR sample stands for, from ITU-R BT.2100.
    fn light(&self) -> Option<String> {
        match &*self.transfer {
            "smpte2084" => {
                let root = "pow(val/maxval,1/78.84375)";
                let ratio = format!("max({root}-0.8359375,0)/(18.8515625-18.6875*{root})");
                Some(format!("10000*pow({ratio},1/0.1593017578125)"))
            }
            "arib-std-b67" => {
                let bright = "(exp((val/maxval-0.55991073)/0.17883277)+0.28466892)/12";
                Some(format!("1000*pow(if(lt(val/maxval,0.5),pow(val/maxval,2)/3,{bright}),1.2)"))
            }
            _ => None,
        }
    }

    /// What the scale filter calls it. Where there is no label, players go by the size.
    fn matrix(&self) -> &str {
        match &*self.space {
            "bt2020nc" | "bt2020c" => "bt2020",
            named @ ("bt709" | "smpte240m" | "fcc") => named,
            unknown if !is_known(unknown) && self.is_hdr() => "bt2020",
            unknown if !is_known(unknown) && self.is_high_definition => "bt709",
            _ => "bt601",
        }
    }

    fn range(&self) -> &'static str {
        if self.range == "pc" || self.pixel_format.starts_with("yuvj") { "pc" } else { "tv" }
    }
}

fn is_known(label: &str) -> bool {
    !["", "unknown", "reserved"].contains(&label)
}
