// Everything that a button or a key does, and when it can be done.

import { around, centreOf } from "../model/boxes.js";
import { onChange } from "../model/changes.js";
import * as editing from "../model/editing.js";
import { historyOf, takeBack } from "../model/history.js";
import { listed, openAt, openNext, placeInList, toggleChecked } from "../model/order.js";
import { isChecked } from "../model/outbox.js";
import { picture } from "../model/picture.js";
import { seek, stop, togglePlaying } from "../model/player.js";
import { selectAll, selected } from "../model/selection.js";
import { isEditable, isMoving, set, sheet, tracks } from "../model/sheet.js";
import { element, setText } from "./dom.js";
import { showList } from "./list.js";
import { say } from "./messages.js";
import { abandonGesture } from "./pointer.js";
import { goToNext } from "./strip.js";
import { canvas, centre, fit, scale, zoom } from "./viewport.js";

/** @import {Track} from "../types.js" */
/** @typedef {{run: () => unknown, can?: () => boolean, isOn?: () => boolean}} Command */

/** In screen pixels. */
const NEW_FACE = 80;
const ZOOM = 1.4;

const canEdit = () => isEditable() && !sheet.draft && picture.shown !== undefined;

/** @param {number} factor */
function zoomBy(factor) {
  const box = sheet.draft?.box ?? editing.subject()?.box;
  zoom(factor, box ? centreOf(box) : centre());
}

/**
 * Uncovering several at once is asked about first.
 * @param {(tracks: readonly Track[]) => void} action
 */
function uncover(action) {
  const chosen = selected();
  const hidden = chosen.filter(editing.canBeKept);
  if (hidden.length < 2) return action(chosen);
  const dialog = element("confirm", HTMLDialogElement);
  setText(element("confirm-title"), `Uncover ${editing.named(hidden)}?`);
  dialog.returnValue = "";
  dialog.onclose = () => dialog.returnValue === "uncover" && action(chosen);
  dialog.showModal();
}

/** @param {"undo" | "redo"} way @returns {Command} */
const stepping = (way) => ({
  can: () => canEdit(),
  run: async () => {
    const label = await takeBack(sheet.key, way);
    if (label) say(`${way === "undo" ? "Undone" : "Redone"}: ${label}`);
  },
});

/** @param {typeof sheet.view} view @returns {Command} */
const viewing = (view) => ({
  isOn: () => sheet.view === view,
  run: () => set({ view: sheet.view === view ? "masks" : view, draft: undefined }),
});

/** @param {"start" | "end"} side @returns {Command} */
const trimming = (side) => ({
  can: () => canEdit() && !sheet.isPlaying && editing.canTrim(side),
  run: () => editing.trim(side),
});

/** @param {typeof sheet.draft} draft */
function begin(draft) {
  stop();
  set({ draft });
  canvas.focus();
}

/** @type {Record<string, Command>} */
const commands = {
  files: { run: () => showList(!document.body.classList.contains("listing")) },
  search: {
    run: () => {
      showList(true);
      element("search").focus();
    },
  },
  help: { run: () => element("help", HTMLDialogElement).showModal() },
  previous: { can: () => placeInList() > 0, run: () => openNext(-1) },
  next: { can: () => placeInList() < listed().length - 1, run: () => openNext(1) },
  first: { run: () => openAt(0) },
  last: { run: () => openAt(listed().length - 1) },
  check: {
    // What the user has not seen is not checked.
    can: () =>
      sheet.input?.status === "ready" &&
      !sheet.input.isFollowing &&
      picture.shown !== undefined &&
      !sheet.draft,
    isOn: () => isChecked(sheet.key),
    run: () => toggleChecked() || say("Every file is checked. Now export the copies."),
  },
  masks: viewing("masks"),
  original: viewing("original"),
  preview: viewing("preview"),
  zoomIn: { run: () => zoomBy(ZOOM) },
  zoomOut: { run: () => zoomBy(1 / ZOOM) },
  fit: { run: fit },
  play: { run: togglePlaying },
  frameBack: { can: () => sheet.frame > 0, run: () => seek(sheet.frame - 1) },
  frameOn: { can: () => sheet.frame < sheet.times.length - 1, run: () => seek(sheet.frame + 1) },
  nextFace: { run: () => goToNext(1) },
  previousFace: { run: () => goToNext(-1) },
  selectAll: { can: () => tracks().length > 0, run: selectAll },
  hide: {
    can: () => canEdit() && selected().some(editing.canBeHidden),
    run: () => editing.hide(selected()),
  },
  keep: {
    can: () => canEdit() && selected().some(editing.canBeKept),
    run: () => uncover(editing.keep),
  },
  remove: { can: () => canEdit() && selected().length > 0, run: () => uncover(editing.remove) },
  trimStart: trimming("start"),
  trimEnd: trimming("end"),
  add: {
    can: canEdit,
    run: () => {
      set({ selection: [] });
      begin({ box: around(centre(), NEW_FACE / scale(), NEW_FACE / scale()) });
    },
  },
  adjust: {
    can: () => canEdit() && !isMoving() && editing.subject() !== undefined,
    run: () => begin({ box: selected()[0].box, of: selected()[0] }),
  },
  done: {
    can: () => sheet.draft !== undefined,
    run: () => {
      if (sheet.draft) editing.place(sheet.draft.box, sheet.draft.of);
      canvas.focus();
    },
  },
  cancel: {
    run: () => {
      const hadDraft = sheet.draft !== undefined;
      abandonGesture();
      set(hadDraft ? { draft: undefined } : { selection: [] });
      canvas.focus();
    },
  },
  undo: stepping("undo"),
  redo: stepping("redo"),
};

/** @param {string} name */
export function run(name) {
  if (commands[name].can?.() !== false) commands[name].run();
}

const buttons = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-command]")]);

for (const button of buttons) {
  const name = button.dataset.command ?? "";
  // Checking moves on, so the second click of a double one would check what was never seen.
  button.addEventListener("click", (event) => (name !== "check" || event.detail < 2) && run(name));
}

// After a click, the space bar is for playing, and must not press that button again.
element("editor").addEventListener("click", ({ target, detail }) => {
  const isOnAButton = detail > 0 && target instanceof Element && target.closest("button");
  if (isOnAButton && !document.querySelector("dialog[open]")) canvas.focus({ preventScroll: true });
});

onChange(() => {
  for (const button of buttons) {
    const name = button.dataset.command ?? "";
    const { can, isOn } = commands[name];
    const isSpent = (name === "undo" || name === "redo") && historyOf(sheet.key)[name].length === 0;
    // A button that is disabled outright would lose the keyboard's focus.
    button.ariaDisabled = String(can?.() === false || isSpent);
    if (isOn) button.ariaPressed = String(isOn());
  }
  setText(element("check-label"), isChecked(sheet.key) ? "Checked" : "Mark as checked");
  element("editor").classList.toggle("moving", isMoving());
  element("actions").hidden = sheet.draft !== undefined;
  element("drafting").hidden = sheet.draft === undefined;
  const chosen = selected();
  const state = chosen[0]?.isSuggestion ? "suggested" : chosen[0]?.keep ? "visible" : "hidden";
  const summary = `${editing.named(chosen)} selected${chosen.length === 1 ? `, ${state}` : ""}`;
  setText(element("selection"), chosen.length > 0 ? summary : "");
});
