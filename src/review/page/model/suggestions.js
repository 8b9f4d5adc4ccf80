// The weak candidates in the frame in view.

import { get, pause } from "./api.js";
import { iou } from "./boxes.js";
import { changed, memo, onChange } from "./changes.js";
import { outbox, unsavedSteps } from "./outbox.js";
import { project } from "./project.js";
import { sheet } from "./sheet.js";
import { trackOf } from "./steps.js";

/** @import {Face, Step, Track} from "../types.js" */

/** A candidate with this IoU with a box is that box. */
const SAME_FACE = 0.3;
/** In milliseconds: how long a frame must stay in view to be searched. */
const DWELL = 250;

/** @type {{place: string, candidates: Track[]} | undefined} */
let found;
/** Stands for all that decided the last answer. */
let answered = "";
let isAsking = false;

const placeInView = () => `inputs/${sheet.key}/frames/${sheet.frame}`;
const question = () => `${placeInView()} ${sheet.input?.revision} ${project.server}`;

/**
 * @param {Track[]} candidates
 * @param {Step[]} steps
 */
function openAfter(candidates, steps) {
  const places = steps.flatMap((step) => {
    if ("dismiss" in step) return [step.dismiss];
    return "replace" in step && step.replace.after
      ? [{ ...step.replace, ...step.replace.after }]
      : [];
  });
  return candidates.filter(({ frame, box }) =>
    places.every((place) => place.frame !== frame || iou(place.box, box) < SAME_FACE),
  );
}

/** Undefined until they are known. */
export const suggestions = memo(
  () => [found, found?.place === placeInView(), outbox.edits],
  () =>
    found?.place === placeInView()
      ? openAfter(found.candidates, unsavedSteps(sheet.key))
      : undefined,
);

// Otherwise one that was dealt with would be back until the next answer.
outbox.onSaved = ({ key, steps }) => {
  if (found && key === sheet.key)
    found = { ...found, candidates: openAfter(found.candidates, steps) };
};

onChange(async () => {
  const asked = question();
  if (isAsking || asked === answered || sheet.isPlaying || sheet.input?.status !== "ready") return;
  isAsking = true;
  const { frame } = sheet;
  const place = placeInView();
  if (sheet.input.frames > 1) await pause(DWELL);
  if (asked === question()) {
    /** @type {Face[] | undefined} */
    const faces = await get(`${place}/suggestions`).catch(() => undefined);
    if (asked === question()) {
      answered = asked;
      const candidates = faces?.map((face) => ({ ...trackOf(frame, face), isSuggestion: true }));
      if (candidates) found = { place, candidates };
    }
  }
  isAsking = false;
  changed();
});
