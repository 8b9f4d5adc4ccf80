//! What the page can ask for. `page/api.js` has the other end.

mod views;

use std::collections::VecDeque;
use std::str::FromStr;
use std::sync::Mutex;

use serde::Deserialize;
use serde_json::json;

use super::edit::{self, Step};
use super::export::Exporter;
use super::pictures::{Pictures, Use};
use super::project::{Input, Project, locked};
use super::server::{Call, Reply};
use super::{page, suggestions};
use crate::batch::Digest;
use crate::{BoundingBox, Error, Result};

/// The edits whose answers are kept, in case one is sent again.
const MOST_REMEMBERED: usize = 64;

pub(super) struct Api {
    pub project: Project,
    pub exporter: Exporter,
    pictures: Pictures,
    /// The suggester's name.
    finder: Digest,
    /// Each edit's id, and its undoing.
    answered: Mutex<VecDeque<(String, Vec<Step>)>>,
}

#[derive(Deserialize)]
struct Edit {
    id: String,
    generation: u64,
    steps: Vec<Step>,
}

fn no_such_page() -> Error {
    error!(NotFound, "there is no such page")
}

fn number<T: FromStr>(text: &str) -> Result<T> {
    text.parse().map_err(|_| no_such_page())
}

fn from_json<'a, T: Deserialize<'a>>(body: &'a str) -> Result<T> {
    serde_json::from_str(body).map_err(|cause| error!(InvalidInput, "{cause}"))
}

fn jpeg(bytes: Result<Vec<u8>>) -> Result<Reply> {
    Ok(Reply::ok("image/jpeg", bytes?))
}

impl Api {
    pub fn new(project: Project) -> Self {
        Self {
            pictures: Pictures::new(project.detector()),
            finder: suggestions::name_of(&project.suggester),
            exporter: Exporter::default(),
            answered: Mutex::default(),
            project,
        }
    }

    pub fn answer(&self, Call { route, body }: Call) -> Result<Reply> {
        if let Some((kind, text)) = page::file(route) {
            return Ok(Reply::ok(kind, text));
        }
        let parts: Vec<&str> = route.split('/').collect();
        match (&parts[..], body) {
            (["changes", since], None) => {
                self.project.notice_changes();
                let stage = self.exporter.stage();
                Reply::json(&views::changes(&self.project, number(since)?, self.finder, stage))
            }
            (["masks"], Some(body)) => {
                self.project.writer()?.set_masks(from_json(body)?)?;
                Reply::json(&[(); 0])
            }
            (["export"], None) => Reply::json(&self.exporter.report()),
            (["export", action], Some(_)) if self.project.job.output().is_some() => {
                match *action {
                    "start" => self.exporter.start(false),
                    "overwrite" => self.exporter.start(true),
                    "stop" => self.exporter.stop(),
                    _ => return Err(no_such_page()),
                }
                Reply::json(&self.exporter.report())
            }
            (["inputs", key, rest @ ..], _) => {
                let key = serde_json::from_value(json!(key)).map_err(|_| no_such_page())?;
                self.about_input(&*self.project.input(key)?, rest, body)
            }
            _ => Err(no_such_page()),
        }
    }

    fn about_input(&self, input: &Input, parts: &[&str], body: Option<&str>) -> Result<Reply> {
        match (parts, body) {
            (["edits"], Some(body)) => Reply::json(&self.edit(input.key, from_json(body)?)?),
            (["tracks"], None) => {
                self.project.state().wanted = Some(input.key);
                Reply::json(&views::tracks(input, self.finder)?)
            }
            (["times"], None) => {
                Reply::json(&Vec::from_iter(input.faces.frames.iter().map(|frame| frame.time)))
            }
            (["thumbnail"], None) => jpeg(self.pictures.thumbnail(input)),
            (["frames", frame, rest @ ..], None) => self.about_frame(input, number(frame)?, rest),
            _ => Err(no_such_page()),
        }
    }

    fn about_frame(&self, input: &Input, frame: usize, parts: &[&str]) -> Result<Reply> {
        match parts {
            ["faces"] => Reply::json(&views::frame(input, frame)),
            ["original", side] => jpeg(self.pictures.view(input, frame, None, number(side)?)),
            ["hidden", side] => {
                let masks = self.project.state().masks;
                jpeg(self.pictures.view(input, frame, Some(masks), number(side)?))
            }
            ["face", x, y, width, height] => {
                let (x, y, width, height) =
                    (number(x)?, number(y)?, number(width)?, number(height)?);
                jpeg(self.pictures.face(input, frame, BoundingBox { x, y, width, height }))
            }
            ["suggestions"] => {
                if let Some(known) = suggestions::known(input, self.finder) {
                    return Reply::json(&suggestions::open_among(known, input, frame));
                }
                let photo = self.pictures.frame(input, frame, Use::Viewing)?;
                let found = suggestions::search(&self.project.suggester, input, frame, &photo)?;
                if input.is_a_photo() {
                    self.project.writer()?.change(input.key, |now| {
                        found.remember(now);
                        Ok(())
                    })?;
                }
                Reply::json(&suggestions::open_among(&found.candidates, input, frame))
            }
            _ => Err(no_such_page()),
        }
    }

    /// Returns the steps that undo it.
    fn edit(&self, key: Digest, Edit { id, generation, steps }: Edit) -> Result<Vec<Step>> {
        let mut answered = locked(&self.answered);
        if let Some((_, undoing)) = answered.iter().find(|(own, _)| *own == id) {
            return Ok(undoing.clone());
        }
        let mut writer = self.project.writer()?;
        let undoing = writer.change(key, |input| edit::apply(input, generation, steps))?;
        answered.truncate(MOST_REMEMBERED - 1);
        answered.push_front((id, undoing.clone()));
        Ok(undoing)
    }
}
