// What unsaved edits will make of an input's tracks, so that the page shows them at once.

import { isSamePlace } from "./boxes.js";

/** @import {Face, Place, Span, Step, Track} from "../types.js" */

/**
 * @param {number} frame
 * @param {Face} face
 * @returns {Track}
 */
export function trackOf(frame, face) {
  const { box, keep = false, confidence = null } = face;
  return { number: null, first: frame, last: frame, frame, box, keep, confidence, face };
}

/**
 * A step that the tracks have had already changes nothing.
 * @param {Track[]} tracks
 * @param {Step} step
 * @returns {Track[]}
 */
export function after(tracks, step) {
  if ("keep" in step) return inSpans(tracks, step.keep, (track) => [{ ...track, keep: true }]);
  if ("hide" in step) return inSpans(tracks, step.hide, (track) => [{ ...track, keep: false }]);
  if ("remove" in step) return inSpans(tracks, step.remove, () => []);
  if (!("replace" in step)) return tracks;
  const { frame, before, after: face } = step.replace;
  // A track that is being put back, a frame at a time, is left to the server.
  if (face && "track" in face) return tracks;
  const added = face && trackOf(frame, face);
  /** @param {Track} track */
  const stays = (track) =>
    !(before && track.number === null && isSamePlace(track, { frame, box: before })) &&
    !(added && isSamePlace(track, added));
  return [...tracks.filter(stays), ...(added ? [added] : [])];
}

/**
 * @param {Track[]} tracks
 * @param {Span[]} spans
 * @param {(part: Track) => Track[]} change
 */
function inSpans(tracks, spans, change) {
  const byNumber = Map.groupBy(spans, (span) => span.number ?? null);
  return tracks.flatMap((track) => {
    const span = byNumber.get(track.number)?.find(({ at }) => holds(track, at));
    if (!span) return [track];
    const first = Math.max(span.first ?? 0, track.first);
    const last = Math.min(span.last ?? Infinity, track.last);
    if (first > last) return [track];
    const rest = { ...track, ...span.at };
    return [
      ...(first > track.first ? [{ ...rest, last: first - 1 }] : []),
      ...change({ ...track, first, last }),
      ...(last < track.last ? [{ ...rest, first: last + 1 }] : []),
    ];
  });
}

/**
 * Whether a place of a face with this track's number is in this stretch of it.
 * @param {Track} track
 * @param {Place} place
 */
export function holds(track, place) {
  if (track.number === null) return isSamePlace(place, track);
  return track.first <= place.frame && place.frame <= track.last;
}
