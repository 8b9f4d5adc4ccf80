//! The project in JSON, as the page reads it. `page/types.d.ts` describes each.

use serde_json::{Value, json};

use crate::Result;
use crate::batch::Digest;
use crate::files::normalised;
use crate::review::export::Stage;
use crate::review::faces::{Place, Track};
use crate::review::project::{Input, Masks, Project, Status};
use crate::review::suggestions;

/// The whole of it, with only the inputs that have changed since a revision.
pub(super) fn changes(project: &Project, since: u64, finder: Digest, export: Stage) -> Value {
    let records = normalised(&project.location.records);
    let state = project.state();
    let changed = state.inputs.iter().filter(|input| input.revision > since);
    json!({
        "id": Digest::of_path(&records),
        "records": records.to_string_lossy(),
        "output": project.job.output().map(|path| normalised(path).display().to_string()),
        "revision": state.revision,
        "edition": state.edition,
        "masks": Masks::from(state.masks),
        "problem": state.problem,
        "export": export,
        "inputs": Vec::from_iter(changed.map(|input| summary(input, finder))),
    })
}

fn summary(input: &Input, finder: Digest) -> Value {
    let faces = &input.faces;
    let kind = match faces.frames.len() {
        _ if input.is_video => "video",
        0 | 1 => "photo",
        _ if faces.is_moving() => "animation",
        _ => "pages",
    };
    let (status, message, expected) = match &input.status {
        Status::Waiting => ("waiting", None, None),
        Status::Searching(expected) => ("searching", None, *expected),
        Status::Ready => ("ready", input.notice.as_ref(), None),
        Status::Failed(reason) => ("failed", Some(reason), None),
    };
    let kept = faces.tracks.iter().filter(|track| track.mark.keep).count();
    let candidates = suggestions::known(input, finder);
    json!({
        "key": input.key,
        "name": input.name,
        "kind": kind,
        "status": status,
        "message": message,
        "frames": faces.frames.len(),
        "expectedFrames": expected,
        "hidden": faces.tracks.len() - kept,
        "kept": kept,
        "suggested": candidates.map(|all| suggestions::open_among(all, input, 0).len()),
        "isFollowing": !faces.unfollowed.is_empty(),
        "isChecked": input.is_checked(),
        "isListed": input.is_listed,
        "generation": input.note.generation,
        "revision": input.revision,
        "digest": faces.digest,
    })
}

pub(super) fn tracks(input: &Input, finder: Digest) -> Result<Value> {
    let faces = &input.faces;
    // A face that stands alone can be moved, and must then keep any fields of the user's own.
    let still = faces.frames.iter().take_while(|frame| frame.time.is_none());
    let texts: Vec<Vec<String>> = still.map(|frame| frame.faces()).collect::<Result<_>>()?;
    let view = |track: &Track| {
        let Place { frame, bbox } = track.place();
        let text = texts.get(frame).map(|texts| &texts[track.best.1]);
        json!({
            "number": track.number,
            "first": track.first,
            "last": track.last,
            "frame": frame,
            "box": bbox,
            "keep": track.mark.keep,
            "confidence": track.mark.confidence,
            "face": text.and_then(|text| serde_json::from_str::<Value>(text).ok()),
        })
    };
    let tracks = Vec::from_iter(faces.tracks.iter().map(view));
    Ok(json!({ "summary": summary(input, finder), "tracks": tracks }))
}

/// `null` for a frame that has no record yet.
pub(super) fn frame(input: &Input, number: usize) -> Value {
    let Some(frame) = input.faces.frames.get(number) else { return Value::Null };
    let view = |mark| json!({ "box": Place::of(number, mark).bbox, "track": mark.track });
    let faces = Vec::from_iter(frame.marks.iter().map(view));
    json!({ "width": frame.size.width, "height": frame.size.height, "faces": faces })
}
