//! What the page asks to change in one input. Each step gives the steps that undo it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::faces::{Frame, Place, tracks_in, unused_track, with_fields};
use super::project::{Input, Status};
use crate::Result;

const GONE: &str = "the face was moved or deleted elsewhere";

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Step {
    /// Adds, moves or deletes one face in one frame. A new one goes at `index`, or last.
    Replace {
        frame: usize,
        before: Option<[f64; 4]>,
        after: Option<Box<RawValue>>,
        index: Option<usize>,
    },
    Keep(Vec<Span>),
    Hide(Vec<Span>),
    Remove(Vec<Span>),
    /// Of a suggestion.
    Dismiss(Place),
    Recall(Place),
    Check(bool),
}

/// The track that has a face at this place: all of it, or the part between two frames.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Span {
    at: Place,
    first: Option<usize>,
    last: Option<usize>,
}

/// The indices of some faces, by their frame.
type Chosen = BTreeMap<usize, Vec<usize>>;

struct Draft {
    frames: Vec<Arc<Frame>>,
    dismissed: Vec<Place>,
    is_checked: bool,
}

/// `generation` is that of the file which the user saw.
pub(super) fn apply(input: &mut Input, generation: u64, steps: Vec<Step>) -> Result<Vec<Step>> {
    match &input.status {
        Status::Ready => {}
        Status::Failed(reason) => return Err(error!(Io, "{}: {reason}", input.name)),
        _ => return Err(error!(Io, "{} is still being searched", input.name)),
    }
    ensure!(generation == input.note.generation, InvalidInput, "the file has changed since");
    let mut draft = Draft {
        frames: input.faces.frames.clone(),
        dismissed: input.note.dismissed.clone(),
        is_checked: input.is_checked(),
    };
    let undoings: Vec<Vec<Step>> =
        steps.into_iter().map(|step| draft.take(step)).collect::<Result<_>>()?;
    let Draft { frames, dismissed, is_checked } = draft;
    if !frames.iter().zip(&input.faces.frames).all(|(new, old)| Arc::ptr_eq(new, old)) {
        input.set_frames(frames);
    }
    input.note_mut().checked = is_checked.then_some(input.faces.digest);
    input.note_mut().dismissed = dismissed;
    Ok(undoings.into_iter().rev().flatten().collect())
}

impl Draft {
    fn take(&mut self, step: Step) -> Result<Vec<Step>> {
        let undoing = match step {
            Step::Replace { frame, before, after, index } => {
                let after = after.map(|face| face.get().to_owned());
                return Ok(self.replace(frame, before, after, index)?.into_iter().collect());
            }
            Step::Remove(spans) => return self.remove(&spans),
            Step::Keep(spans) => Step::Hide(self.set_keep(&spans, true)?),
            Step::Hide(spans) => Step::Keep(self.set_keep(&spans, false)?),
            Step::Dismiss(place) => {
                self.dismissed.push(place);
                Step::Recall(place)
            }
            Step::Recall(place) => {
                self.dismissed.retain(|own| *own != place);
                Step::Dismiss(place)
            }
            Step::Check(mark) => Step::Check(std::mem::replace(&mut self.is_checked, mark)),
        };
        Ok(vec![undoing])
    }

    /// If the face to move is gone, the new one is still added, since hiding is the safe side.
    fn replace(
        &mut self,
        number: usize,
        before: Option<[f64; 4]>,
        after: Option<String>,
        index: Option<usize>,
    ) -> Result<Option<Step>> {
        let frame = self.frames.get(number).cloned();
        let frame = frame.ok_or_else(|| error!(InvalidInput, "there is no frame {number}"))?;
        let found = |bbox| Some(Place { frame: number, bbox }.among(&self.frames).next()?.0);
        let old = before.and_then(found);
        let mut faces = frame.faces()?;
        let removed = old.map(|index| faces.remove(index));
        let index = old.or(index).unwrap_or(usize::MAX).min(faces.len());
        let mut added = None;
        let mut is_a_new_track = false;
        if let Some(mut face) = after {
            let mark = frame.with_faces(std::slice::from_ref(&face))?.marks[0];
            ensure!(mark.bbox.clipped(frame.size).is_some(), InvalidInput, "the box is outside");
            ensure!(!mark.keep || old.is_some() || before.is_none(), InvalidInput, "{GONE}");
            let place = Place::of(number, &mark);
            if old.is_none() && place.among(&self.frames).any(|(_, own)| *own == mark) {
                return Ok(None);
            }
            is_a_new_track = frame.time.is_some() && mark.track.is_none();
            if is_a_new_track {
                face = with_fields(
                    &face,
                    &[("track", Some(&unused_track(&self.frames).to_string()))],
                )?;
            }
            faces.insert(index, face);
            added = Some(place);
        }
        self.frames[number] = Arc::new(frame.with_faces(&faces)?);
        Ok(Some(match added {
            // By then it will have been followed.
            Some(at) if is_a_new_track => Step::Remove(vec![Span { at, first: None, last: None }]),
            _ => restoring(number, added.map(|place| place.bbox), removed, index)?,
        }))
    }

    /// Returns the spans that changed.
    fn set_keep(&mut self, spans: &[Span], keep: bool) -> Result<Vec<Span>> {
        let is_there = |span: &Span| span.at.among(&self.frames).next().is_some();
        ensure!(spans.iter().all(is_there), InvalidInput, "{GONE}");
        let mut changed = Vec::new();
        let mut all = Chosen::new();
        for chosen in self.faces_in(spans) {
            let (Some((&first, indices)), Some((&last, _))) =
                (chosen.first_key_value(), chosen.last_key_value())
            else {
                continue;
            };
            let mark = &self.frames[first].marks[indices[0]];
            if mark.keep != keep {
                let at = Place::of(first, mark);
                changed.push(Span { at, first: Some(first), last: Some(last) });
                gather(&mut all, chosen);
            }
        }
        for (number, indices) in all {
            self.frames[number] = self.frames[number].edited(|faces| {
                for index in indices {
                    faces[index] = with_fields(&faces[index], &[("keep", keep.then_some("true"))])?;
                }
                Ok(())
            })?;
        }
        Ok(changed)
    }

    fn remove(&mut self, spans: &[Span]) -> Result<Vec<Step>> {
        let mut all = Chosen::new();
        self.faces_in(spans).into_iter().for_each(|chosen| gather(&mut all, chosen));
        let mut undoing = Vec::new();
        for (number, indices) in all {
            self.frames[number] = self.frames[number].edited(|faces| {
                for (index, face) in std::mem::take(faces).into_iter().enumerate() {
                    if indices.contains(&index) {
                        undoing.push(restoring(number, None, Some(face), index)?);
                    } else {
                        faces.push(face);
                    }
                }
                Ok(())
            })?;
        }
        Ok(undoing)
    }

    /// For each track that the spans name.
    fn faces_in(&self, spans: &[Span]) -> Vec<Chosen> {
        let tracks = tracks_in(&self.frames);
        let mut all = Vec::new();
        for span in spans {
            for (index, mark) in span.at.among(&self.frames) {
                let named = tracks.iter().find(|track| track.holds(span.at.frame, index, mark));
                let Some(track) = named else { continue };
                let first = track.first.max(span.first.unwrap_or(0));
                let last = track.last.min(span.last.unwrap_or(usize::MAX));
                let mut chosen = Chosen::new();
                for frame in first..=last {
                    let marks = self.frames[frame].marks.iter().enumerate();
                    for (index, _) in marks.filter(|(index, mark)| track.holds(frame, *index, mark))
                    {
                        chosen.entry(frame).or_default().push(index);
                    }
                }
                all.push(chosen);
            }
        }
        all
    }
}

fn gather(all: &mut Chosen, more: Chosen) {
    more.into_iter().for_each(|(frame, indices)| all.entry(frame).or_default().extend(indices));
}

fn restoring(
    frame: usize,
    before: Option<[f64; 4]>,
    face: Option<String>,
    index: usize,
) -> Result<Step> {
    let after = face.map(RawValue::from_string).transpose().map_err(std::io::Error::from)?;
    Ok(Step::Replace { frame, before, after, index: Some(index) })
}

#[cfg(test)]
mod tests;
