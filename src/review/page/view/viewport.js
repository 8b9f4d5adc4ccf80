// Which part of the picture the canvas shows.

import { centreOf, clamp } from "../model/boxes.js";
import { changed } from "../model/changes.js";
import { picture } from "../model/picture.js";
import { element } from "./dom.js";

/** @import {Box, Point} from "../types.js" */

/** In screen pixels to one of the picture's. */
const LARGEST_SCALE = 32;

export const canvas = element("canvas", HTMLCanvasElement);

/** Over what would just fit, and the middle as shares of the picture. Both outlast a resize. */
let zoomed = 1;
let middle = { x: 0.5, y: 0.5 };

const size = () => picture.shown ?? { width: 1, height: 1 };
const fitting = () =>
  Math.min(canvas.clientWidth / size().width, canvas.clientHeight / size().height) || 1;

export const scale = () => fitting() * zoomed;

/** The picture's point at the middle of the canvas. */
export const centre = () => ({ x: middle.x * size().width, y: middle.y * size().height });

export function fit() {
  zoomed = 1;
  pan(0, 0);
}

/**
 * The picture is never moved further than brings its edge in.
 * @param {number} across In the picture's pixels.
 * @param {number} down
 */
export function pan(across, down) {
  /** @type {(share: number, side: number, room: number) => number} */
  const kept = (share, side, room) => {
    const half = Math.min(room / (2 * side * scale()), 0.5);
    return clamp(share, half, 1 - half);
  };
  const { width, height } = size();
  middle = {
    x: kept(middle.x + across / width, width, canvas.clientWidth),
    y: kept(middle.y + down / height, height, canvas.clientHeight),
  };
  changed();
}

/**
 * @param {number} factor
 * @param {Point} fixed The picture's point that stays where it is.
 */
export function zoom(factor, fixed) {
  const before = zoomed;
  zoomed = clamp(zoomed * factor, 1, Math.max(LARGEST_SCALE / fitting(), 1));
  const share = 1 - before / zoomed;
  pan((fixed.x - centre().x) * share, (fixed.y - centre().y) * share);
}

/** @param {Box} box Is brought to the middle, unless all of it is in view. */
export function reveal(box) {
  const across = centreOf(box).x - centre().x;
  const down = centreOf(box).y - centre().y;
  const fitsAcross = (2 * Math.abs(across) + box[2]) * scale() <= canvas.clientWidth + 1;
  const fitsDown = (2 * Math.abs(down) + box[3]) * scale() <= canvas.clientHeight + 1;
  if (!fitsAcross || !fitsDown) pan(across, down);
}

/**
 * @param {{clientX: number, clientY: number}} event
 * @returns {Point} In the picture.
 */
export function pointOf({ clientX, clientY }) {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  return {
    x: centre().x + (clientX - left - width / 2) / scale(),
    y: centre().y + (clientY - top - height / 2) / scale(),
  };
}

new ResizeObserver(() => pan(0, 0)).observe(canvas);
