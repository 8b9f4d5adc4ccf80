//! The settings that a job's results depend on. Users store them, so no key or value may change.

use std::fmt::Display;

use serde_json::{Map, Value};

use super::{Job, Task};
use crate::Result;

const FORMAT: u64 = 1;

/// What a file means by lacking a key: the value from before that setting could be chosen.
/// These never follow a change of the defaults.
const WHEN_ABSENT: [(&str, &str); 15] = [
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
];

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(super) struct Settings(Map<String, Value>);

impl Settings {
    pub fn of(job: &Job) -> Self {
        let mut settings = Self(Map::from_iter([("format".to_owned(), FORMAT.into())]));
        settings.add_detection(job);
        match &job.task {
            Task::Detect => {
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
                settings.set("whiten", job.crop_format == Some(crate::render::Format::WhitenedNpy));
            }
            Task::Draw => settings.set("command", "draw"),
            Task::Anonymize(options) => {
                settings.set("command", "anonymize");
                settings.set("with", options.method);
                settings.set("shape", options.mask);
                settings.set("grow", options.grow);
            }
        }
        settings.set("quality", or_none(job.encoding.quality));
        settings
    }

    fn add_detection(&mut self, job: &Job) {
        let options = &job.detector.options;
        self.set("faces", if job.faces.is_some() { "given" } else { "detected" });
        self.set("min-confidence", options.min_confidence);
        self.set("select", options.select);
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
