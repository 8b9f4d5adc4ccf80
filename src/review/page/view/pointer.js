// The mouse and fingers on the canvas. A click or a tap only selects. A finger edits only a draft.

import { around, contains } from "../model/boxes.js";
import { place, subject } from "../model/editing.js";
import { stop } from "../model/player.js";
import { inView, select } from "../model/selection.js";
import { isEditable, isMoving, set, sheet } from "../model/sheet.js";
import { canvas, pan, pointOf, scale, zoom } from "./viewport.js";

/** @import {Box, Point, Track} from "../types.js" */
/** @typedef {[boolean, boolean, boolean, boolean]} Edges Left, top, right and bottom. */
/**
 * @typedef {object} Gesture Without a grip, it pans.
 * @property {Point} start
 * @property {{box: Box, edges: Edges, of?: Track, endsAsAnEdit: boolean}} [grip]
 * @property {typeof sheet.draft} draft As it was before.
 * @property {Point} pressed On the screen.
 * @property {boolean} isDrag
 */

/** In screen pixels: how near a corner or an edge grips it, and how far a click may wander. */
const REACH = { mouse: 6, finger: 20 };
const SLOP = { mouse: 5, finger: 10 };
/** @type {Edges} */
const ALL = [true, true, true, true];

/** @type {Map<number, PointerEvent>} The latest event of each pointer that is down. */
const pointers = new Map();
/** @type {Gesture | undefined} */
let gesture;

/** @param {PointerEvent} event */
const kindOf = (event) => (event.pointerType === "mouse" ? "mouse" : "finger");

/**
 * The smallest box under a point, so that one inside another can be reached.
 * @param {Point} point
 * @param {number} reach
 */
function trackAt(point, reach) {
  const inside = inView().filter(({ box }) => contains(box, point));
  const near =
    inside.length > 0 ? inside : inView().filter(({ box }) => contains(box, point, reach));
  return near.sort((a, b) => a.box[2] * a.box[3] - b.box[2] * b.box[3]).at(0)?.track;
}

/**
 * The edges that a drag from a point moves. Outside the box only a corner grips, so that another
 * box can be drawn right beside it.
 * @param {Box} box
 * @param {Point} point
 * @param {number} reach
 * @returns {Edges | undefined}
 */
function edgesAt(box, point, reach) {
  const [left, top, width, height] = box;
  const inward = Math.min(reach, width / 4, height / 4);
  const { x, y } = point;
  /** @type {Edges} */
  const edges = [
    x < left + inward,
    y < top + inward,
    x > left + width - inward,
    y > top + height - inward,
  ];
  const count = edges.filter(Boolean).length;
  if (!contains(box, point, count === 2 ? reach : 0)) return undefined;
  return count === 0 ? ALL : edges;
}

/**
 * @param {PointerEvent} event
 * @returns {Gesture["grip"]}
 */
function gripAt(event) {
  if (event.button > 0 || event.shiftKey || !isEditable()) return undefined;
  const [point, isMouse, { draft }] = [pointOf(event), kindOf(event) === "mouse", sheet];
  const chosen = isMouse && !isMoving() ? subject() : undefined;
  const held = draft ?? (chosen && { box: chosen.box, of: chosen.track });
  const edges = held && edgesAt(held.box, point, REACH[kindOf(event)] / scale());
  if (held && edges) return { ...held, edges, endsAsAnEdit: !draft };
  if (draft ? draft.of : !isMouse) return undefined;
  return { box: [point.x, point.y, 0, 0], edges: [false, false, true, true], endsAsAnEdit: true };
}

/** @param {Gesture["grip"]} grip */
function cursorFor(grip) {
  if (!grip) return "grab";
  if (grip.box[2] === 0) return "crosshair";
  if (grip.edges === ALL) return "move";
  const [left, top, right, bottom] = grip.edges;
  return `${top ? "n" : ""}${bottom ? "s" : ""}${left ? "w" : ""}${right ? "e" : ""}-resize`;
}

/**
 * @param {{box: Box, edges: Edges}} grip
 * @param {Point} start
 * @param {Point} end
 * @returns {Box}
 */
function dragged({ box: [x, y, width, height], edges }, start, end) {
  const moves = [end.x - start.x, end.y - start.y];
  const [left, top, right, bottom] = [x, y, x + width, y + height].map(
    (edge, index) => edge + (edges[index] ? moves[index % 2] : 0),
  );
  return [
    Math.min(left, right),
    Math.min(top, bottom),
    Math.abs(right - left),
    Math.abs(bottom - top),
  ];
}

/** Nothing comes of what was under way. */
export function abandonGesture() {
  if (gesture) set({ draft: gesture.draft });
  gesture = undefined;
}

/**
 * @param {PointerEvent} before
 * @param {PointerEvent} now
 * @param {PointerEvent} other
 */
function pinch(before, now, other) {
  /** @param {PointerEvent} own */
  const span = (own) => Math.max(Math.hypot(own.x - other.x, own.y - other.y), 1);
  zoom(
    span(now) / span(before),
    pointOf({ clientX: (now.x + other.x) / 2, clientY: (now.y + other.y) / 2 }),
  );
  pan((before.x - now.x) / 2 / scale(), (before.y - now.y) / 2 / scale());
}

canvas.addEventListener("pointerdown", (event) => {
  stop();
  abandonGesture();
  pointers.set(event.pointerId, event);
  canvas.setPointerCapture(event.pointerId);
  if (pointers.size > 1) return;
  const pressed = { x: event.x, y: event.y };
  gesture = {
    start: pointOf(event),
    grip: gripAt(event),
    draft: sheet.draft,
    pressed,
    isDrag: false,
  };
});

canvas.addEventListener("pointermove", (event) => {
  const before = pointers.get(event.pointerId);
  if (!before) {
    canvas.style.cursor = cursorFor(gripAt(event));
    return;
  }
  pointers.set(event.pointerId, event);
  const other = [...pointers.values()].find((own) => own !== event);
  if (other) return pinch(before, event, other);
  if (!gesture) return;
  const { start, grip, pressed } = gesture;
  gesture.isDrag ||= Math.hypot(event.x - pressed.x, event.y - pressed.y) > SLOP[kindOf(event)];
  if (!gesture.isDrag) return;
  const point = pointOf(event);
  if (grip) set({ draft: { box: dragged(grip, start, point), of: grip.of } });
  else pan(start.x - point.x, start.y - point.y);
});

canvas.addEventListener("pointerup", (event) => {
  if (!gesture) return;
  const { start, grip, isDrag } = gesture;
  const { draft } = sheet;
  gesture = undefined;
  if (isDrag) {
    if (grip?.endsAsAnEdit && draft) place(draft.box, draft.of);
  } else if (draft) {
    set({ draft: { ...draft, box: around(start, draft.box[2], draft.box[3]) } });
  } else if (event.button === 0 && sheet.view !== "preview") {
    const isAdded = event.shiftKey || event.ctrlKey || event.metaKey;
    select(trackAt(start, REACH[kindOf(event)] / scale()), isAdded);
  }
});

canvas.addEventListener("lostpointercapture", (event) => {
  pointers.delete(event.pointerId);
  abandonGesture();
});

// Otherwise a quick swipe starts a fling, and the next tap on a button only stops that.
canvas.addEventListener("touchstart", (event) => event.preventDefault());
canvas.addEventListener("contextmenu", (event) => event.preventDefault());
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoom(Math.exp(-event.deltaY / (event.ctrlKey ? 100 : 400)), pointOf(event));
});
