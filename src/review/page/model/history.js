// Undo and redo, for each input by itself.

import { outbox, send, submit, withdraw } from "./outbox.js";

/** @import {Edit} from "../types.js" */

/** @type {Map<string, {undo: Edit[], redo: Edit[]}>} */
const histories = new Map();
let stepping = Promise.resolve("");

/** @param {string} key */
export function historyOf(key) {
  const history = histories.get(key) ?? { undo: [], redo: [] };
  histories.set(key, history);
  return history;
}

/** @param {Omit<Edit, "id">} change */
export function record(change) {
  const history = historyOf(change.key);
  history.undo.push(submit(change));
  history.redo = [];
}

/**
 * Gives the label of the edit that it took back, or an empty text.
 * @param {string} key
 * @param {"undo" | "redo"} way
 */
export function takeBack(key, way) {
  const history = historyOf(key);
  stepping = stepping.then(async () => {
    const opposite = way === "undo" ? history.redo : history.undo;
    const edit = history[way].pop();
    // Only the server can say what undoes an edit.
    await send();
    if (edit && outbox.edits.includes(edit)) {
      withdraw(edit.id);
      opposite.push({ ...edit, undoing: edit.steps });
    } else if (edit?.undoing) {
      const { label, generation, undoing } = edit;
      opposite.push(submit({ key, label, generation, steps: undoing }));
    } else {
      return "";
    }
    return edit.label;
  });
  return stepping;
}
