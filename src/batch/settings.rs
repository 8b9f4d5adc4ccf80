//! The settings that a job's results depend on. Users store them, so no key or value may change.

use std::fmt::Display;

use serde_json::{Map, Value};

use super::Task;
use super::spec::Spec;
use crate::Result;

const FORMAT: u64 = 1;

/// What a file means by lacking a key: the value from before that setting could be chosen.
/// These never follow a change of the defaults.
const WHEN_ABSENT: &[(&str, &str)] = &[
    ("backend", "native"),
    ("min-face", "20"),
    ("max-face", "none"),
    ("min-confidence", "0"),
    ("scale-factor", "0.709"),
    ("prewhiten", "auto"),
    ("select", "all"),
    ("any-rotation", "false"),
    ("max-pixels", "268435456"),
    ("command", "detect"),
    ("faces", "detected"),
    ("frames", "first"),
    ("relative-to", "none"),
    ("quality", "none"),
    ("whiten", "false"),
    ("suppression", "none,none,none,none"),
    ("clip-boxes", "true"),
    ("min-size", "none"),
    ("max-yaw", "none"),
    ("min-sharpness", "none"),
    ("max-count", "none"),
    ("every", "none"),
    ("codec", "none"),
    ("dpi", "none"),
    ("name", "none"),
    ("head", "none"),
    ("eye-line", "none"),
    ("fill", "none"),
    ("min-count", "0"),
    ("keep", ""),
    ("fit", "pad"),
    ("measure", "false"),
    ("number", "false"),
    ("keep-metadata", "false"),
    ("own-resolution", "false"),
];

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(super) struct Settings(Map<String, Value>);

impl Settings {
    pub fn of(job: &Spec) -> Self {
        let mut settings = Self(Map::from_iter([("format".to_owned(), FORMAT.into())]));
        settings.add_choice(job);
        settings.add_detection(job);
        match &job.task {
            Task::Detect => {
                settings.set("measure", job.choice.is_measured);
                settings.set("frames", if job.all_frames { "all" } else { "first" });
                settings.set(
                    "relative-to",
                    or_none(job.relative_to.as_ref().map(|path| path.display())),
                );
                return settings;
            }
            Task::Crop(options) => {
                settings.set("command", "crop");
                settings.set("size", format_args!("{}x{}", options.size[0], options.size[1]));
                settings.set("margin", options.margin);
                settings.set("align", options.align);
                settings.set("stretch", options.stretch);
                settings.set("own-resolution", options.own_resolution);
                settings.set("head", or_none(options.head));
                settings.set("eye-line", or_none(options.eye_line));
                settings.set("fit", options.fit);
                settings.set("fill", or_none(options.fill.map(hex::encode)));
                settings.set("name", or_none(job.crop_name.as_ref()));
                settings.set("whiten", job.crop_format == Some(crate::render::Format::WhitenedNpy));
            }
            Task::Draw => {
                settings.set("command", "draw");
                settings.set("number", job.is_numbered);
            }
            Task::Anonymize(options) => {
                settings.set("command", "anonymize");
                settings.set("with", options.method);
                settings.set("shape", options.mask);
                settings.set("grow", options.grow);
                let kept: Vec<String> = job.keep.iter().map(ToString::to_string).collect();
                settings.set("keep", kept.join(" "));
            }
        }
        settings.set("quality", or_none(job.encoding.quality));
        settings.set("codec", or_none(job.codec.as_ref()));
        settings.set("dpi", or_none(job.dpi));
        settings.set("keep-metadata", job.keeps_metadata);
        settings
    }

    fn add_choice(&mut self, job: &Spec) {
        let choice = &job.choice;
        self.set("min-confidence", choice.min_confidence);
        self.set("min-size", or_none(choice.filter.min_size));
        self.set("max-yaw", or_none(choice.filter.max_yaw));
        self.set("min-sharpness", or_none(choice.filter.min_sharpness));
        self.set("min-count", choice.min_count);
        self.set("max-count", or_none(Some(choice.max_count).filter(|&most| most < usize::MAX)));
        self.set("select", choice.select);
    }

    fn add_detection(&mut self, job: &Spec) {
        let options = &job.detector.options;
        self.set("faces", if job.faces.is_some() { "given" } else { "detected" });
        if job.faces.is_some() {
            return;
        }
        self.set("model", job.detector.model.fingerprint());
        self.set("backend", options.backend);
        self.set("min-face", options.min_face);
        self.set("max-face", or_none(options.max_face));
        self.set("thresholds", options.thresholds.map(|value| value.to_string()).join(","));
        self.set("scale-factor", options.scale_factor);
        self.set("prewhiten", options.prewhiten);
        self.set("any-rotation", options.any_rotation);
        self.set("suppression", options.suppression.to_array().map(or_none).join(","));
        self.set("clip-boxes", options.clips_boxes);
        self.set("every", or_none(job.every));
        self.set("max-pixels", options.max_pixels);
    }

    pub fn set(&mut self, key: &str, value: impl Display) {
        self.0.insert(key.to_owned(), value.to_string().into());
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        match self.0.get(key) {
            Some(value) => value.as_str(),
            None => WHEN_ABSENT.iter().find(|(name, _)| *name == key).map(|(_, value)| *value),
        }
    }

    pub fn checksum(&self) -> u32 {
        crc32fast::hash(self.to_text().as_bytes())
    }

    pub fn to_text(&self) -> String {
        format!("{:#}\n", Value::Object(self.0.clone()))
    }

    /// Whether a run with these settings may continue one with the `stored` ones.
    pub fn check_continues(&self, stored: &Self) -> Result<()> {
        let format = stored.0.get("format").unwrap_or(&Value::Null);
        ensure!(
            *format == FORMAT,
            InvalidInput,
            "cannot resume, as its settings are of format {format}, which this release does not read"
        );
        let mut changes = Vec::new();
        for (key, value) in &self.0 {
            let before = stored.get(key);
            if value.as_str() != before && key != "format" {
                changes
                    .push(format!("{key} was {:?} and is now {value}", before.unwrap_or("none")));
            }
        }
        // Another command differs in nearly everything.
        if let Some(change) = changes.iter().find(|change| change.starts_with("command ")) {
            changes = vec![change.clone()];
        }
        ensure!(
            changes.is_empty(),
            InvalidOption,
            "cannot resume with other settings: {}",
            changes.join("; ")
        );
        Ok(())
    }
}

fn or_none(value: Option<impl Display>) -> String {
    value.map_or_else(|| "none".to_owned(), |value| value.to_string())
}
