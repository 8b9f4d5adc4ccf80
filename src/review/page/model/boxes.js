// Arithmetic on boxes.

/** @import {Box, Place, Point, Size} from "../types.js" */

/** In the frame's pixels. */
const SMALLEST_SIDE = 2;
const ROUNDING = 0.025;

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/**
 * @param {Place} a
 * @param {Place} b
 */
export const isSamePlace = (a, b) =>
  a.frame === b.frame && a.box.every((side, index) => Math.abs(side - b.box[index]) < ROUNDING);

/** @param {Box} box */
export const centreOf = ([x, y, width, height]) => ({ x: x + width / 2, y: y + height / 2 });

/**
 * @param {Point} centre
 * @param {number} width
 * @param {number} height
 * @returns {Box}
 */
export const around = ({ x, y }, width, height) => [x - width / 2, y - height / 2, width, height];

/**
 * @param {Box} box
 * @param {Point} point
 * @param {number} [reach]
 */
export const contains = ([left, top, width, height], { x, y }, reach = 0) =>
  x >= left - reach && x <= left + width + reach && y >= top - reach && y <= top + height + reach;

/**
 * @param {Box} a
 * @param {Box} b
 */
export function iou(a, b) {
  const width = Math.min(a[0] + a[2], b[0] + b[2]) - Math.max(a[0], b[0]);
  const height = Math.min(a[1] + a[3], b[1] + b[3]) - Math.max(a[1], b[1]);
  const shared = Math.max(width, 0) * Math.max(height, 0);
  return shared / (a[2] * a[3] + b[2] * b[3] - shared);
}

/**
 * The part of a box that is in the frame, in hundredths of a pixel.
 * @param {Box} box
 * @param {Size} frame
 * @returns {Box | undefined}
 */
export function clipped([x, y, width, height], frame) {
  /** @param {number} value */
  const rounded = (value) => Math.round(value * 100) / 100;
  const left = rounded(Math.max(x, 0));
  const top = rounded(Math.max(y, 0));
  const across = rounded(Math.min(x + width, frame.width) - left);
  const down = rounded(Math.min(y + height, frame.height) - top);
  return Math.min(across, down) >= SMALLEST_SIDE ? [left, top, across, down] : undefined;
}
