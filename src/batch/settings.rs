//! The settings that a job's results depend on. Users store them, so no key or value may change.

use std::fmt::Display;

use serde_json::{Map, Value};

use crate::{Detector, Result};

const FORMAT: u64 = 1;
/// Lists the keys that nobody chose. A later release may give those other values.
const DEFAULTS: &str = "defaults";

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
    ("only", ""),
    ("fit", "pad"),
    ("measure", "false"),
    ("number", "false"),
    ("keep-metadata", "false"),
    ("own-resolution", "false"),
    ("strength", "1"),
];

/// A model that was built into a release, with its defaults for detecting and for anonymizing.
struct ReleasedModel {
    checksum: &'static str,
    thresholds: [&'static str; 2],
    min_face: [&'static str; 2],
    scale_factor: &'static str,
}

const RELEASED_MODELS: [ReleasedModel; 2] = [
    ReleasedModel {
        checksum: "c0fc1cb3",
        thresholds: ["0.52,0.266,0.816", "0.4793926,0.22475709,0.72684085"],
        min_face: ["20", "15"],
        scale_factor: "0.709",
    },
    ReleasedModel {
        checksum: "cf9f678e",
        thresholds: ["0.6,0.7,0.57", "0.44826305,0.5582694,0.28"],
        min_face: ["12", "9"],
        scale_factor: "0.5",
    },
];

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(super) struct Settings(Map<String, Value>);

impl Settings {
    pub fn new() -> Self {
        Self(Map::from_iter([("format".to_owned(), FORMAT.into())]))
    }

    pub fn add_detection(&mut self, detector: &Detector) {
        let options = &detector.options;
        self.set("model", detector.model.fingerprint());
        self.set("backend", options.backend);
        self.set("min-face", options.min_face);
        self.set("max-face", or_none(options.max_face));
        self.set("thresholds", options.thresholds.map(|value| value.to_string()).join(","));
        self.set("scale-factor", options.scale_factor);
        self.set("prewhiten", options.prewhiten);
        self.set("any-rotation", options.any_rotation);
        self.set("suppression", options.suppression.to_array().map(or_none).join(","));
        self.set("clip-boxes", options.clips_boxes);
        self.set("max-pixels", options.max_pixels);
        self.set(DEFAULTS, detector.unchosen_options().join(" "));
    }

    pub fn set(&mut self, key: &str, value: impl Display) {
        self.0.insert(key.to_owned(), value.to_string().into());
    }

    /// Says that nobody chose this one, so that a later default may take its place.
    pub fn mark_as_default(&mut self, key: &str) {
        let keys = format!("{} {key}", self.get(DEFAULTS).unwrap_or_default());
        self.set(DEFAULTS, keys.trim_start());
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        match self.0.get(key) {
            Some(value) => value.as_str(),
            None => WHEN_ABSENT.iter().find(|(name, _)| *name == key).map(|(_, value)| *value),
        }
    }

    fn is_default(&self, key: &str) -> bool {
        match self.get(DEFAULTS) {
            Some(keys) => keys.split(' ').any(|own| own == key),
            None => self.has_a_released_default(key),
        }
    }

    /// Settings from release 0.1 do not list which of them nobody chose.
    fn has_a_released_default(&self, key: &str) -> bool {
        let is_hiding = self.get("command") == Some("anonymize");
        let model = RELEASED_MODELS.iter().find(|model| self.get("model") == Some(model.checksum));
        match (key, self.get(key).unwrap_or_default(), model) {
            ("model", _, Some(_)) => true,
            ("thresholds", value, Some(model)) => value == model.thresholds[usize::from(is_hiding)],
            ("min-face", value, Some(model)) => value == model.min_face[usize::from(is_hiding)],
            ("scale-factor", value, Some(model)) => value == model.scale_factor,
            ("any-rotation", "false", _) | ("grow", "0.1", _) => is_hiding,
            _ => false,
        }
    }

    pub fn to_text(&self) -> String {
        format!("{:#}\n", Value::Object(self.0.clone()))
    }

    /// Whether a run with these settings may continue one with the `stored` ones. It may if only
    /// defaults differ, and their keys are returned.
    pub fn check_continues(&self, stored: &Self) -> Result<Vec<&str>> {
        let format = stored.0.get("format").unwrap_or(&Value::Null);
        ensure!(
            *format == FORMAT,
            InvalidInput,
            "cannot resume, as its settings are of format {format}, which this release does not read"
        );
        let is_default = |key| self.is_default(key) && stored.is_default(key);
        let mut new_defaults = Vec::new();
        let mut changes = Vec::new();
        for (key, value) in
            self.0.iter().filter(|(key, _)| !["format", DEFAULTS].contains(&&***key))
        {
            let now = value.as_str().unwrap_or_default();
            let before = stored.get(key).unwrap_or("none");
            if now == before {
                continue;
            }
            // P's and R's thresholds follow from the last one and from the model.
            let follows_the_model = key == "thresholds"
                && now.rsplit(',').next() == before.rsplit(',').next()
                && self.get("model") != stored.get("model");
            if is_default(key) {
                new_defaults.push(key.as_str());
            } else if !follows_the_model {
                changes.push(format!("{key} was {before:?} and is now {now:?}"));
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
        Ok(new_defaults)
    }
}

pub(super) fn or_none(value: Option<impl Display>) -> String {
    value.map_or_else(|| "none".to_owned(), |value| value.to_string())
}
