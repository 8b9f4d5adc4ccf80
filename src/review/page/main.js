// The page: its buttons and keys, and the photo that is open. Names only ever become text.

import { watchPointer } from "./pointer.js";
import { Sheet, request } from "./sheet.js";
import { View } from "./view.js";

/** @import {Box, Face} from "./sheet.js" */

/** In screen pixels. */
const NEW_FACE = 80;
const NUDGE = 4;
const PAN = 80;
const ZOOM = 1.4;

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const list = /** @type {HTMLSelectElement} */ (element("photos"));
const view = new View(/** @type {HTMLCanvasElement} */ (element("canvas")));
/** @type {{name: string, faces: number}[]} */
const photos = await (await request("photos")).json();
/** @type {Map<number, Sheet>} Those with edits, which keep their history. */
const edited = new Map();
let isPreviewing = false;
/** Stops what was asked for the photo before, so that holding a key down queues nothing. */
let opening = new AbortController();

/** @param {unknown} [failure] */
function showStatus(failure) {
  const unsaved = [...edited.values()].filter((sheet) => !sheet.isSaved).length;
  const progress = unsaved > 0 ? "Not saved yet" : edited.size > 0 ? "Saved" : "";
  const reason = failure instanceof Error ? failure.message : "";
  element("status").textContent = [unsaved > 0 || !reason ? progress : "", reason]
    .filter(Boolean)
    .join(": ");
  element("status").classList.toggle("failed", reason !== "");
}

/** @param {number} index */
function labelOf(index) {
  const { name, faces } = photos[index];
  return `${index + 1} of ${photos.length}: ${name} (${faces})`;
}

function showCounts() {
  const faces = view.sheet?.faces ?? [];
  const kept = faces.filter((face) => face.keep).length;
  element("hidden-count").textContent = String(faces.length - kept);
  element("kept-count").textContent = String(kept);
  element("suggested-count").textContent = String(view.sheet?.suggestions.length ?? 0);
  view.redraw();
}

/** @param {string} url */
async function pictureAt(url) {
  return createImageBitmap(await (await request(url)).blob());
}

/** @param {number} index */
async function open(index) {
  if (!(index >= 0 && index < photos.length)) return;
  list.selectedIndex = index;
  history.replaceState(null, "", `#${index + 1}`);
  opening.abort();
  const { signal } = (opening = new AbortController());
  view.picture?.close();
  view.sheet = view.picture = view.preview = view.selected = undefined;
  document.body.dataset.state = "loading";
  showCounts();
  try {
    await new Promise((resolve) => setTimeout(resolve, 40));
    if (signal.aborted) return;
    const loading = [edited.get(index) ?? Sheet.load(index), pictureAt(`photos/${index}/image`)];
    const [sheet, picture] = /** @type {[Sheet, ImageBitmap]} */ (await Promise.all(loading));
    if (signal.aborted) return;
    Object.assign(view, { sheet, picture });
    view.fit();
    showCounts();
    showStatus();
    await Promise.all([showPreview(), sheet.loadSuggestions()]);
    if (signal.aborted) return;
    showCounts();
    document.body.dataset.state = "ready";
  } catch (failure) {
    if (!signal.aborted) showStatus(failure);
  }
}

async function showPreview() {
  const sheet = view.sheet;
  const faces = sheet?.faces;
  await sheet?.save();
  const preview =
    sheet && isPreviewing ? await pictureAt(`photos/${sheet.index}/preview`) : undefined;
  if (view.sheet === sheet && sheet?.faces === faces) {
    view.preview = isPreviewing ? preview : undefined;
    view.redraw();
  }
}

function togglePreview() {
  isPreviewing = !isPreviewing;
  element("preview").ariaPressed = String(isPreviewing);
  showPreview().catch(showStatus);
}

/** @param {(sheet: Sheet) => Face | void} change Returns the face to select. */
function edit(change) {
  const sheet = view.sheet;
  if (!sheet) return;
  view.selected = change(sheet) ?? undefined;
  edited.set(sheet.index, sheet);
  photos[sheet.index].faces = sheet.faces.length;
  list.options[sheet.index].text = labelOf(sheet.index);
  showCounts();
  showStatus();
  showPreview().then(() => showStatus(), showStatus);
}

/** @param {Face | undefined} face A suggestion becomes hidden. */
function toggle(face) {
  view.selected = face;
  view.redraw();
  if (!face) return;
  edit((sheet) => {
    const toggled = { ...face, keep: sheet.faces.includes(face) && !face.keep ? true : undefined };
    sheet.replace(face, toggled);
    return toggled;
  });
}

/**
 * What was said of the old box, such as its keypoints, may not hold for the new one.
 * @param {Face | undefined} face
 * @param {Box} wanted
 */
function place(face, wanted) {
  const box = view.sheet?.clipped(wanted);
  if (!box) return;
  const placed = { ...face, box, confidence: undefined, keypoints: undefined };
  edit((sheet) => {
    sheet.replace(face, placed);
    return placed;
  });
}

function addInTheMiddle() {
  const side = NEW_FACE / view.scale;
  place(undefined, [view.centre.x - side / 2, view.centre.y - side / 2, side, side]);
}

function deleteSelected() {
  const face = view.selected;
  if (face) edit((sheet) => sheet.replace(face, undefined));
}

/** @param {number} step Faces are taken from left to right. */
function selectNext(step) {
  const faces = [...(view.sheet?.faces ?? []), ...(view.sheet?.suggestions ?? [])];
  faces.sort((a, b) => a.box[0] - b.box[0]);
  const place = view.selected ? faces.indexOf(view.selected) + step : Math.min(step, 0);
  view.selected = faces.at(place % faces.length);
  if (view.selected) view.reveal(view.selected.box);
  view.redraw();
}

/** @param {number} factor */
function zoom(factor) {
  const box = view.selected?.box;
  view.zoom(factor, box ? { x: box[0] + box[2] / 2, y: box[1] + box[3] / 2 } : view.centre);
}

/**
 * @param {number} across
 * @param {number} down
 * @param {boolean} isResize
 */
function arrow(across, down, isResize) {
  if (!view.selected) {
    if (across !== 0) open(list.selectedIndex + across);
    return;
  }
  /** @type {Box} */
  const box = [...view.selected.box];
  box[isResize ? 2 : 0] += (across * NUDGE) / view.scale;
  box[isResize ? 3 : 1] += (down * NUDGE) / view.scale;
  place(view.selected, box);
}

const buttons = {
  previous: () => open(list.selectedIndex - 1),
  next: () => open(list.selectedIndex + 1),
  "zoom-out": () => zoom(1 / ZOOM),
  fit: () => view.fit(),
  "zoom-in": () => zoom(ZOOM),
  delete: deleteSelected,
  undo: () => edit((sheet) => sheet.undo()),
  redo: () => edit((sheet) => sheet.redo()),
  preview: togglePreview,
};

/** @type {Record<string, ((isShifted: boolean) => unknown) | undefined>} */
const keys = {
  " ": () => toggle(view.selected),
  e: addInTheMiddle,
  delete: deleteSelected,
  backspace: deleteSelected,
  f: (isShifted) => selectNext(isShifted ? -1 : 1),
  escape: () => toggle(undefined),
  n: buttons.next,
  b: buttons.previous,
  pagedown: buttons.next,
  pageup: buttons.previous,
  home: () => open(0),
  end: () => open(photos.length - 1),
  arrowleft: (isShifted) => arrow(-1, 0, isShifted),
  arrowright: (isShifted) => arrow(1, 0, isShifted),
  arrowup: (isShifted) => arrow(0, -1, isShifted),
  arrowdown: (isShifted) => arrow(0, 1, isShifted),
  "+": buttons["zoom-in"],
  "=": buttons["zoom-in"],
  "-": buttons["zoom-out"],
  0: buttons.fit,
  w: () => view.pan(0, -PAN / view.scale),
  a: () => view.pan(-PAN / view.scale, 0),
  s: () => view.pan(0, PAN / view.scale),
  d: () => view.pan(PAN / view.scale, 0),
  u: buttons.undo,
  r: buttons.redo,
  p: togglePreview,
  "control z": (isShifted) => (isShifted ? buttons.redo() : buttons.undo()),
  "control y": buttons.redo,
};

addEventListener("keydown", (event) => {
  const name = (event.ctrlKey || event.metaKey ? "control " : "") + event.key.toLowerCase();
  const isForAControl =
    event.target === list || (event.target instanceof HTMLButtonElement && name === " ");
  if (keys[name] && !event.altKey && !isForAControl) {
    event.preventDefault();
    keys[name](event.shiftKey);
  }
});
addEventListener("beforeunload", (event) => {
  if ([...edited.values()].some((sheet) => !sheet.isSaved)) event.preventDefault();
});
for (const [id, action] of Object.entries(buttons)) {
  element(id).addEventListener("click", () => {
    action();
    view.canvas.focus();
  });
}
list.addEventListener("change", () => {
  open(list.selectedIndex);
  view.canvas.focus();
});
watchPointer(view, toggle, place);

const options = document.createDocumentFragment();
photos.forEach((_, index) => options.append(new Option(labelOf(index))));
list.append(options);
view.canvas.focus();
open(Math.min(Math.max(Number.parseInt(location.hash.slice(1)) || 1, 1), photos.length) - 1);
