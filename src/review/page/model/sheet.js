// The input that is open: its tracks, the frame in view, and what is selected.

import { get } from "./api.js";
import { changed, memo } from "./changes.js";
import { outbox, unsavedSteps } from "./outbox.js";
import { onRefresh, project, refresh } from "./project.js";
import { after } from "./steps.js";

/** @import {Box, Input, Track} from "../types.js" */

/** In seconds: how long browsers show a frame of an animation that gives no time. */
const UNTIMED_FRAME = 0.1;

export const sheet = {
  key: "",
  /** @type {Input | undefined} As it was when its tracks were read. */
  input: undefined,
  /** @type {Track[]} */
  savedTracks: [],
  /** @type {number[]} In seconds, for each frame. */
  times: [],
  frame: 0,
  isPlaying: false,
  /** @type {"masks" | "original" | "preview"} */
  view: "masks",
  /** @type {readonly Track[]} As they were when they were chosen. */
  selection: [],
  /** @type {{box: Box, of?: Track} | undefined} A box that is being placed, and is no edit yet. */
  draft: undefined,
};

/** @param {string} key */
export function open(key) {
  if (key === sheet.key) return;
  Object.assign(sheet, { key, input: undefined, savedTracks: [], times: [], frame: 0 });
  Object.assign(sheet, { isPlaying: false, selection: [], draft: undefined });
  history.replaceState(null, "", `#${key}`);
  changed();
  refresh();
}

onRefresh(async () => {
  const { key } = sheet;
  const latest = project.inputs.get(key);
  if (!latest || latest.revision <= (sheet.input?.revision ?? -1)) return;
  /** @type {{summary: Input, tracks: Track[]}} */
  const { summary, tracks } = await get(`inputs/${key}/tracks`);
  const hasNewFrames = summary.frames > 1 && summary.frames !== sheet.times.length;
  const times = hasNewFrames ? rising(await get(`inputs/${key}/times`)) : sheet.times;
  if (key !== sheet.key) return;
  const frame = Math.min(sheet.frame, Math.max(summary.frames - 1, 0));
  Object.assign(sheet, { input: summary, savedTracks: tracks, times, frame });
});

/** @param {(number | null)[]} times */
function rising(times) {
  let latest = -UNTIMED_FRAME;
  return times.map(
    (time) => (latest = time !== null && time > latest ? time : latest + UNTIMED_FRAME),
  );
}

/** With the edits that are not saved yet. They are in the order of time, and then from the left. */
export const tracks = memo(
  () => [sheet.savedTracks, outbox.edits],
  () =>
    unsavedSteps(sheet.key)
      .reduce(after, sheet.savedTracks)
      .toSorted((a, b) => a.first - b.first || a.box[0] - b.box[0]),
);

export const isMoving = () => sheet.input?.kind === "video" || sheet.input?.kind === "animation";

/** The preview shows no boxes, so nothing in it can be edited. */
export const isEditable = () => sheet.input?.status === "ready" && sheet.view !== "preview";

/** @param {Partial<typeof sheet>} changes */
export function set(changes) {
  Object.assign(sheet, changes);
  changed();
}
