// What the user can do to faces. Each is one step of the history, and is said in words.

import { clipped } from "./boxes.js";
import { record } from "./history.js";
import { picture } from "./picture.js";
import { inView, selected } from "./selection.js";
import { isEditable, isMoving, set, sheet } from "./sheet.js";
import { trackOf } from "./steps.js";
import { counted } from "./words.js";

/** @import {Box, Face, Span, Step, Track} from "../types.js" */

/** @type {(label: string, uncovers: boolean) => void} */
let announce = () => {};

/** @param {typeof announce} listener */
export function onEdit(listener) {
  announce = listener;
}

/**
 * @param {string} label
 * @param {Step[]} steps
 * @param {boolean} [uncovers]
 */
function edit(label, steps, uncovers = false) {
  if (!sheet.input || !isEditable() || steps.length === 0) return;
  record({ key: sheet.key, generation: sheet.input.generation, label, steps });
  announce(label, uncovers);
}

/** @param {Track} track @returns {Span} */
const whole = ({ frame, box, number }) => ({ at: { frame, box }, number });

/** @param {readonly Track[]} tracks */
export const named = (tracks) => counted(tracks.length, isMoving() ? "track" : "face");

/**
 * In a video, a box with no confidence is one that the server follows.
 * @param {number} frame
 * @param {Face} face
 * @returns {Step}
 */
const adding = (frame, face) => ({
  replace: { frame, before: null, after: isMoving() ? { box: face.box } : face },
});

/** @param {Track} track */
export const canBeHidden = (track) => track.keep || track.isSuggestion === true;

/** @param {Track} track */
export const canBeKept = (track) => !canBeHidden(track);

/** @param {readonly Track[]} tracks */
export function hide(tracks) {
  const kept = tracks.filter((track) => track.keep);
  const taken = tracks.filter((track) => track.isSuggestion);
  const steps = taken.map(({ frame, face, box }) => adding(frame, face ?? { box }));
  if (kept.length > 0) steps.push({ hide: kept.map(whole) });
  edit(`Hide ${named([...kept, ...taken])}`, steps);
  set({ selection: sheet.selection.map((track) => ({ ...track, isSuggestion: false })) });
}

/** @param {readonly Track[]} tracks */
export function keep(tracks) {
  const hidden = tracks.filter(canBeKept);
  if (hidden.length > 0) edit(`Keep ${named(hidden)} visible`, [{ keep: hidden.map(whole) }], true);
}

/** @param {readonly Track[]} tracks */
export function remove(tracks) {
  const faces = tracks.filter((track) => !track.isSuggestion);
  // A deleted face is not to come back as a suggestion either.
  const dismissed = tracks.filter((track) => track.first === track.last);
  /** @type {Step[]} */
  const steps = dismissed.map(({ frame, box }) => ({ dismiss: { frame, box } }));
  if (faces.length > 0) steps.push({ remove: faces.map(whole) });
  const what = faces.length > 0 ? named(tracks) : counted(tracks.length, "suggestion");
  edit(`Delete ${what}`, steps, faces.some(canBeKept));
  set({ selection: [] });
}

/**
 * @param {Box} wanted
 * @param {Track} [track] The face that is moved there. Without one, a new face is hidden there.
 */
export function place(wanted, track) {
  set({ draft: undefined });
  const box = picture.shown && clipped(wanted, picture.shown);
  if (!picture.shown || !box) return;
  const { frame } = picture.shown;
  if (!track || track.isSuggestion) {
    edit(isMoving() ? "Hide and follow a new box" : "Hide a new box", [adding(frame, { box })]);
    set({ selection: [] });
    return;
  }
  // What was said of the old box, such as its keypoints, may not hold for the new one.
  const said = { confidence: undefined, keypoints: undefined, keep: track.keep || undefined };
  const after = { ...track.face, ...said, box };
  edit("Move a box", [{ replace: { frame, before: track.box, after } }]);
  set({ selection: [trackOf(frame, after)] });
}

/** The one selected face, if it is in the picture that is shown. */
export function subject() {
  const [track, ...others] = selected();
  return others.length === 0 ? inView().find((own) => own.track === track) : undefined;
}

/** @param {"start" | "end"} side */
export function canTrim(side) {
  const track = subject()?.track;
  return (
    track !== undefined && (side === "start" ? track.first : track.last) !== picture.shown?.frame
  );
}

/**
 * What is cut from a kept track is hidden, since it may be someone else.
 * @param {"start" | "end"} side
 */
export function trim(side) {
  const own = subject();
  if (!own || !picture.shown || !canTrim(side)) return;
  const { keep, number } = own.track;
  const at = { frame: picture.shown.frame, box: own.box };
  const cut = [
    { at, number, ...(side === "start" ? { last: at.frame - 1 } : { first: at.frame + 1 }) },
  ];
  const label = `${side === "start" ? "Start" : "End"} a ${keep ? "visible" : "hidden"} track here`;
  edit(label, [keep ? { hide: cut } : { remove: cut }], !keep);
  set({ selection: [{ ...own.track, ...at }] });
}
