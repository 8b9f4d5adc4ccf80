// The keyboard. A key edits only what is selected, and an arrow only a draft.

import { skip } from "../model/player.js";
import { set, sheet } from "../model/sheet.js";
import { run } from "./commands.js";
import { pan, reveal, scale } from "./viewport.js";

/** @import {Box} from "../types.js" */

/** In screen pixels, and in seconds. */
const NUDGE = 4;
const PAN = 80;
const SKIP = 1;

/** @type {Record<string, string | undefined>} These may be held down. */
const REPEATING = {
  n: "next",
  b: "previous",
  pagedown: "next",
  pageup: "previous",
  f: "nextFace",
  "shift f": "previousFace",
  "+": "zoomIn",
  "=": "zoomIn",
  "-": "zoomOut",
};

/** @type {Record<string, string | undefined>} */
const SINGLE = {
  home: "first",
  end: "last",
  "/": "search",
  "?": "help",
  0: "fit",
  o: "original",
  p: "preview",
  " ": "play",
  escape: "cancel",
  "control a": "selectAll",
  c: "check",
  h: "hide",
  k: "keep",
  delete: "remove",
  backspace: "remove",
  "[": "trimStart",
  "]": "trimEnd",
  e: "add",
  m: "adjust",
  enter: "done",
  u: "undo",
  r: "redo",
  "control z": "undo",
  "control shift z": "redo",
  "control y": "redo",
};

/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
/** @type {Record<string, [number, number] | undefined>} */
const PANS = { a: [-1, 0], d: [1, 0], w: [0, -1], s: [0, 1] };

/**
 * @param {[number, number]} direction
 * @param {boolean} isShifted
 */
function arrow([across, down], isShifted) {
  if (sheet.draft) {
    const step = NUDGE / scale();
    /** @type {Box} */
    const box = [...sheet.draft.box];
    if (isShifted) {
      box[2] = Math.max(box[2] + across * step, step);
      box[3] = Math.max(box[3] + down * step, step);
    } else {
      box[0] += across * step;
      box[1] += down * step;
    }
    set({ draft: { ...sheet.draft, box } });
    reveal(box);
  } else if (across !== 0 && sheet.times.length < 2) {
    run(across > 0 ? "next" : "previous");
  } else if (across !== 0) {
    if (isShifted) skip(across * SKIP);
    else run(across > 0 ? "frameOn" : "frameBack");
  }
}

/**
 * Whether a key is meant for what has the focus.
 * @param {KeyboardEvent} event
 */
function isForAControl({ target, key }) {
  if (!(target instanceof Element)) return false;
  if (target.closest("dialog, select, input[type=search]")) return true;
  if (document.querySelector(":popover-open")) return true;
  if (target.matches("input[type=range]")) return /^(Arrow|Page|Home|End)/.test(key);
  return target.matches("button, input, summary") && (key === " " || key === "Enter");
}

addEventListener("keydown", (event) => {
  // AltGr, which some keyboards need for a bracket, counts as both Ctrl and Alt.
  const isTyped = event.getModifierState("AltGraph") || (event.altKey && /^[[\]]$/.test(event.key));
  if (event.defaultPrevented || isForAControl(event) || (event.altKey && !isTyped)) return;
  const key = event.key.toLowerCase();
  const control = (event.ctrlKey || event.metaKey) && !isTyped ? "control " : "";
  const name = control + (event.shiftKey && /^[a-z]$/.test(key) ? "shift " : "") + key;
  const [direction, panning, command] = [ARROWS[name], PANS[name], REPEATING[name] ?? SINGLE[name]];
  if (direction) arrow(direction, event.shiftKey);
  else if (panning) pan((panning[0] * PAN) / scale(), (panning[1] * PAN) / scale());
  else if (!command) return;
  else if (!event.repeat || name in REPEATING) run(command);
  event.preventDefault();
});
