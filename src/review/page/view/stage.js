// Draws the picture and its boxes.

import { memo, onChange } from "../model/changes.js";
import { unsavedSteps } from "../model/outbox.js";
import { picture, updatePicture } from "../model/picture.js";
import { inView, selected } from "../model/selection.js";
import { isMoving, sheet } from "../model/sheet.js";
import { canvas, centre, fit, scale } from "./viewport.js";

/** @import {Box, Track} from "../types.js" */

/** The longer side of the picture that is fetched: while playing, as a rule, and when zoomed in. */
const SIDES = { playing: 1280, usual: 2048, whole: 6000 };
/** In screen pixels. */
const HANDLE = 4;

const hasAMouse = matchMedia("(any-pointer: fine)");
const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/** @type {(track: Track) => "suggested" | "kept" | "hidden"} */
export const stateOf = (track) =>
  track.isSuggestion ? "suggested" : track.keep ? "kept" : "hidden";

/** @param {string} name Of a variable of the style sheet. */
export const colourOf = (name) => getComputedStyle(canvas).getPropertyValue(`--${name}`);

function sideToFetch() {
  const { width = 0, height = 0 } = picture.shown?.key === sheet.key ? picture.shown : {};
  const longer = Math.max(width, height);
  if (sheet.isPlaying && longer > SIDES.playing) return SIDES.playing;
  const isCoarse = Math.min(longer, longer * scale() * devicePixelRatio) > SIDES.usual;
  return isCoarse ? SIDES.whole : SIDES.usual;
}

/**
 * @param {Box} box In the picture.
 * @returns {Box} On the canvas.
 */
function onCanvas([x, y, width, height]) {
  const [factor, middle] = [scale(), centre()];
  const left = canvas.clientWidth / 2 + (x - middle.x) * factor;
  const top = canvas.clientHeight / 2 + (y - middle.y) * factor;
  return [left, top, width * factor, height * factor];
}

/**
 * With a dark edge, so that it shows on any picture.
 * @param {Box} box
 * @param {string} colour
 * @param {{width?: number, dash?: number}} look
 */
function outline(box, colour, { width = 1.5, dash = 0 }) {
  context.setLineDash([]);
  Object.assign(context, { strokeStyle: "#0007", lineWidth: width + 2 });
  context.strokeRect(...box);
  context.setLineDash(dash ? [dash] : []);
  Object.assign(context, { strokeStyle: colour, lineWidth: width });
  context.strokeRect(...box);
}

/**
 * @param {Box} box
 * @param {string} text
 * @param {string} colour
 */
function tag([x, y, , height], text, colour) {
  context.font = "600 11px system-ui, sans-serif";
  const top = y >= 17 ? y - 17 : y + height;
  context.fillStyle = colour;
  context.fillRect(x - 1.5, top, context.measureText(text).width + 10, 17);
  context.fillStyle = "#111";
  context.fillText(text, x + 3.5, top + 12.5);
}

/** @param {Box} box */
function handles([x, y, width, height]) {
  context.fillStyle = "white";
  for (const across of [x, x + width]) {
    for (const down of [y, y + height]) {
      context.fillRect(across - HANDLE, down - HANDLE, 2 * HANDLE, 2 * HANDLE);
    }
  }
}

function drawBoxes() {
  const colours = {
    hidden: colourOf("hidden"),
    kept: colourOf("kept"),
    suggested: colourOf("suggested"),
  };
  const chosen = new Set(selected());
  // The picture lacks the masks of unsaved edits, so a tint stands in for them.
  const isTinted = sheet.view === "original" || unsavedSteps(sheet.key).length > 0;
  for (const { track, box } of inView()) {
    const [place, state] = [onCanvas(box), stateOf(track)];
    if (state === "hidden" && isTinted) {
      Object.assign(context, { fillStyle: colours.hidden, globalAlpha: 0.25 });
      context.fillRect(...place);
      context.globalAlpha = 1;
    }
    if (chosen.has(track)) outline(place, "white", { width: 5 });
    outline(place, colours[state], {
      width: track.keep ? 3 : 1.5,
      dash: track.isSuggestion ? 4 : 0,
    });
    const isGripped = chosen.has(track) && chosen.size === 1 && !isMoving() && !sheet.draft;
    if (isGripped && hasAMouse.matches) handles(place);
  }
  for (const { box } of inView().filter(({ track }) => track.keep)) {
    tag(onCanvas(box), "VISIBLE", colours.kept);
  }
  if (sheet.draft) {
    outline(onCanvas(sheet.draft.box), "white", { width: 2, dash: 5 });
    handles(onCanvas(sheet.draft.box));
  }
}

const draw = memo(
  () => {
    const where = [scale(), centre().x, centre().y, canvas.clientWidth, canvas.clientHeight];
    return [...where, inView(), selected(), sheet.view, sheet.draft];
  },
  () => {
    const [across, down] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
      Math.round(side * devicePixelRatio),
    );
    // Setting its size allocates it anew, which is too slow for every frame.
    if (canvas.width !== across || canvas.height !== down)
      Object.assign(canvas, { width: across, height: down });
    context.reset();
    if (!picture.shown) return;
    const { bitmap, width, height } = picture.shown;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.imageSmoothingQuality = sheet.isPlaying ? "low" : "high";
    context.drawImage(bitmap, ...onCanvas([0, 0, width, height]));
    if (sheet.view !== "preview") drawBoxes();
  },
);

const fitEachInput = memo(() => [sheet.key], fit);

onChange(() => {
  fitEachInput();
  updatePicture(sideToFetch());
  draw();
});
