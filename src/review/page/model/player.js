// Playing and seeking. The server decodes every frame, so the codec makes no difference.

import { clamp } from "./boxes.js";
import { picture } from "./picture.js";
import { isMoving, set, sheet } from "./sheet.js";

/** In seconds: the most that is skipped between two pictures. A slower machine plays slower. */
const LONGEST_SKIP = 0.2;

const lastFrame = () => Math.max(sheet.times.length - 1, 0);

/** @param {number} time */
export function frameAt(time) {
  let [low, high] = [0, lastFrame()];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (sheet.times[middle] <= time) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** @param {number} frame */
export function seek(frame) {
  set({ frame: clamp(frame, 0, lastFrame()), isPlaying: false, draft: undefined });
}

/** @param {number} seconds */
export function skip(seconds) {
  const frame = frameAt(sheet.times[sheet.frame] + seconds);
  seek(frame === sheet.frame ? frame + Math.sign(seconds) : frame);
}

/** It stops on the picture that the user sees, and not on one that is on its way. */
export function stop() {
  if (sheet.isPlaying) seek(picture.shown?.frame ?? sheet.frame);
}

let plays = 0;

export function togglePlaying() {
  if (sheet.isPlaying || !isMoving() || lastFrame() === 0) return stop();
  set({ frame: sheet.frame < lastFrame() ? sheet.frame : 0, isPlaying: true, draft: undefined });
  const play = ++plays;
  let time = sheet.times[sheet.frame];
  let before = performance.now();
  const tick = () => {
    if (!sheet.isPlaying || play !== plays) return;
    const now = performance.now();
    const [shownAt, nextAt = shownAt] = sheet.times.slice(sheet.frame, sheet.frame + 2);
    time = Math.min(time + (now - before) / 1000, Math.max(shownAt + LONGEST_SKIP, nextAt));
    before = now;
    if (picture.isCurrent && (picture.failure || sheet.frame === lastFrame())) stop();
    else if (picture.isCurrent && frameAt(time) > sheet.frame) set({ frame: frameAt(time) });
    requestAnimationFrame(tick);
  };
  requestAnimationFrame(tick);
}
