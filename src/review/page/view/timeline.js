// The timeline of a video, an animation or pages: a slider, over a bar for each track.

import { clamp } from "../model/boxes.js";
import { memo, onChange } from "../model/changes.js";
import { picture } from "../model/picture.js";
import { seek } from "../model/player.js";
import { selected } from "../model/selection.js";
import { isMoving, sheet, tracks } from "../model/sheet.js";
import { onAClock } from "../model/words.js";
import { element, setText } from "./dom.js";
import { colourOf, stateOf } from "./stage.js";

const MOST_LANES = 8;
/** A longer clip can be shown this many frames at a time. */
const CLOSE_UP = 900;

const slider = element("scrub", HTMLInputElement);
const bars = element("bars", HTMLCanvasElement);
const closeUp = element("close-up", HTMLInputElement);
/** The frames that it spans. */
let range = { first: 0, count: 1 };

/** A close-up stays where it is for as long as it has the frame in view. */
function moveRange() {
  const all = sheet.times.length;
  const count = closeUp.checked ? Math.min(CLOSE_UP, all) : all;
  const isInside = sheet.frame >= range.first && sheet.frame < range.first + count;
  const first =
    isInside && count === range.count ? range.first : sheet.frame - Math.floor(count / 2);
  range = { first: clamp(first, 0, all - count), count };
}

const drawBars = memo(
  () => [tracks(), selected(), range.first, range.count, bars.clientWidth],
  () => {
    const width = (bars.width = bars.clientWidth * devicePixelRatio);
    const height = (bars.height = bars.clientHeight * devicePixelRatio);
    const context = /** @type {CanvasRenderingContext2D} */ (bars.getContext("2d"));
    /** @type {number[]} The last frame that each lane has. */
    const ends = [];
    const placed = tracks().map((track) => {
      let lane = ends.findIndex((end) => end < track.first);
      if (lane < 0) lane = ends.length < MOST_LANES ? ends.length : ends.indexOf(Math.min(...ends));
      ends[lane] = track.last;
      return { track, lane };
    });
    const pitch = height / Math.max(ends.length, 3);
    const chosen = new Set(selected());
    const colours = { hidden: colourOf("hidden"), kept: colourOf("kept"), suggested: "" };
    const frameWidth = width / range.count;
    // What calls for a look is drawn last, so that nothing covers it.
    /** @param {(typeof placed)[0]} bar */
    const weight = ({ track }) => 2 * Number(chosen.has(track)) + Number(track.keep);
    for (const { track, lane } of placed.sort((a, b) => weight(a) - weight(b))) {
      const left = (track.first - range.first) * frameWidth;
      const length = Math.max((track.last - track.first + 1) * frameWidth - 1, 2);
      context.fillStyle = chosen.has(track) ? "white" : colours[stateOf(track)];
      context.fillRect(left, (lane + 0.15) * pitch, length, 0.7 * pitch);
    }
  },
);

function show() {
  const count = sheet.times.length;
  element("timeline").hidden = count < 2;
  element("editor").classList.toggle("many-frames", count > 1);
  if (count < 2) return;
  moveRange();
  Object.assign(slider, {
    min: range.first,
    max: range.first + range.count - 1,
    value: sheet.frame,
  });
  const frame = sheet.isPlaying ? (picture.shown?.frame ?? 0) : sheet.frame;
  const [now, end] = isMoving()
    ? [onAClock(sheet.times[frame], 2), onAClock(sheet.times[count - 1])]
    : [`Page ${frame + 1}`, count];
  setText(element("clock"), `${now} / ${end}`);
  if (!sheet.isPlaying) slider.ariaValueText = `${now} of ${end}`;
  element("playhead").style.left = `${(100 * (sheet.frame - range.first + 0.5)) / range.count}%`;
  element("close-up-label").hidden = count <= CLOSE_UP;
  element("play").hidden = !isMoving();
  element("play").ariaLabel = sheet.isPlaying ? "Pause" : "Play";
  element("play").classList.toggle("playing", sheet.isPlaying);
  drawBars();
}

onChange(show);
closeUp.addEventListener("change", show);
slider.addEventListener("input", () => seek(slider.valueAsNumber));
