// The mouse on the canvas: a click, a drag that adds, moves or resizes, a pan, and the wheel.

/** @import {Box, Face} from "./sheet.js" */
/** @import {Point, View} from "./view.js" */
/** @typedef {{left: boolean, top: boolean, right: boolean, bottom: boolean}} Edges */
/** @typedef {{start: Point, face?: Face, edges: Edges, isPan: boolean, isDrag: boolean}} Gesture */

/** In screen pixels: how near an edge grips it, and how far a click may wander. */
const GRIP = 5;
const SLOP = 4;

/**
 * The smallest box under a point, so that one inside another can be reached.
 * @param {View} view
 * @param {Point} point
 */
function faceAt(view, { x, y }) {
  const grip = GRIP / view.scale;
  const faces = [...(view.sheet?.faces ?? []), ...(view.sheet?.suggestions ?? [])];
  /** @param {number} reach */
  const within = (reach) =>
    faces.filter(({ box: [left, top, width, height] }) => {
      const isAcross = x >= left - reach && x <= left + width + reach;
      return isAcross && y >= top - reach && y <= top + height + reach;
    });
  const inside = within(0);
  const near = inside.length > 0 ? inside : within(grip);
  return near.sort((a, b) => a.box[2] * a.box[3] - b.box[2] * b.box[3]).at(0);
}

/**
 * The edges that a drag from this point moves: all four from the middle of a box.
 * @param {View} view
 * @param {Point} point
 * @param {Face | undefined} face
 * @returns {Edges}
 */
function edgesAt(view, { x, y }, face) {
  if (!face) return { left: false, top: false, right: true, bottom: true };
  const [left, top, width, height] = face.box;
  const grip = Math.min(GRIP / view.scale, width / 4, height / 4);
  const edges = {
    left: x < left + grip,
    top: y < top + grip,
    right: x > left + width - grip,
    bottom: y > top + height - grip,
  };
  const isInside = !Object.values(edges).includes(true);
  return isInside ? { left: true, top: true, right: true, bottom: true } : edges;
}

/** @param {Edges} edges */
function cursorFor({ left, top, right, bottom }) {
  if (left && right) return "pointer";
  return `${top ? "n" : ""}${bottom ? "s" : ""}${left ? "w" : ""}${right ? "e" : ""}-resize`;
}

/**
 * @param {Gesture} gesture
 * @param {Point} end
 * @returns {Box}
 */
function dragged({ start, face, edges }, end) {
  const [x, y, width, height] = face?.box ?? [start.x, start.y, 0, 0];
  const left = x + (edges.left ? end.x - start.x : 0);
  const top = y + (edges.top ? end.y - start.y : 0);
  const right = x + width + (edges.right ? end.x - start.x : 0);
  const bottom = y + height + (edges.bottom ? end.y - start.y : 0);
  return [
    Math.min(left, right),
    Math.min(top, bottom),
    Math.abs(right - left),
    Math.abs(bottom - top),
  ];
}

/**
 * @param {View} view
 * @param {(face: Face | undefined) => void} onClick
 * @param {(face: Face | undefined, box: Box) => void} onDrag
 */
export function watchPointer(view, onClick, onDrag) {
  const canvas = view.canvas;
  /** @type {Gesture | undefined} */
  let gesture;

  canvas.addEventListener("pointerdown", (event) => {
    const start = view.pointOf(event);
    const face = faceAt(view, start);
    // The preview shows no boxes, so nothing in it can be edited by accident.
    const isPan = event.button !== 0 || event.shiftKey || view.preview !== undefined;
    gesture = { start, face, edges: edgesAt(view, start, face), isPan, isDrag: false };
    canvas.setPointerCapture(event.pointerId);
  });

  canvas.addEventListener("pointermove", (event) => {
    const point = view.pointOf(event);
    if (!gesture) {
      const face = faceAt(view, point);
      canvas.style.cursor = face ? cursorFor(edgesAt(view, point, face)) : "crosshair";
    } else if (gesture.isPan) {
      view.pan(gesture.start.x - point.x, gesture.start.y - point.y);
    } else {
      const distance = Math.hypot(point.x - gesture.start.x, point.y - gesture.start.y);
      gesture.isDrag ||= distance * view.scale > SLOP;
      view.draft = gesture.isDrag ? dragged(gesture, point) : undefined;
      view.redraw();
    }
  });

  canvas.addEventListener("pointerup", (event) => {
    if (gesture?.isDrag) onDrag(gesture.face, dragged(gesture, view.pointOf(event)));
    else if (gesture && !gesture.isPan) onClick(gesture.face);
  });

  canvas.addEventListener("lostpointercapture", () => {
    gesture = view.draft = undefined;
    view.redraw();
  });

  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    view.zoom(Math.exp(-event.deltaY / 400), view.pointOf(event));
  });
}
