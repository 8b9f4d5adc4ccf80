// Edits on their way to the server. The browser stores each until it is saved, so none is lost
// with the server or the tab.

import { Refusal, post, reasonOf } from "./api.js";
import { changed } from "./changes.js";
import { project, refresh } from "./project.js";

/** @import {Edit} from "../types.js" */

/** In milliseconds. */
const RETRY = 1000;
const PREFIX = `mtcnn-review/${project.job.id}/`;
/** The server's answer to an edit that can never be made. */
const IMPOSSIBLE = 422;

export const outbox = {
  /** @type {readonly Edit[]} Oldest first. Replaced whenever it changes. */
  edits: [],
  /** @type {string[]} What could not be done, and why, until the user has read it. */
  refusals: [],
  /** @type {(edit: Edit) => void} */
  onSaved: () => {},
};

let sending = Promise.resolve();
let count = 0;

/**
 * @template T
 * @param {(storage: Storage) => T} use
 */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    // It is full or forbidden. The tab still has the edit, and warns before it closes.
    return undefined;
  }
}

/** @param {Omit<Edit, "id">} change */
export function submit(change) {
  const id = `${Date.now()}-${String(count++).padStart(6, "0")}-${crypto.randomUUID()}`;
  /** @type {Edit} */
  const edit = { ...change, id };
  outbox.edits = [...outbox.edits, edit];
  withStorage((storage) => storage.setItem(PREFIX + id, JSON.stringify(edit)));
  changed();
  send();
  return edit;
}

/** @param {string} id */
export function withdraw(id) {
  outbox.edits = outbox.edits.filter((edit) => edit.id !== id);
  withStorage((storage) => storage.removeItem(PREFIX + id));
  changed();
}

/** Settles when every edit has been tried. */
export function send() {
  sending = sending.then(sendAll, sendAll);
  return sending;
}

async function sendAll() {
  /** An input's edits keep their order, and do not hold up another's. */
  const delayed = new Set();
  for (const edit of outbox.edits) {
    if (delayed.has(edit.key) || !outbox.edits.includes(edit)) continue;
    try {
      const { id, generation, steps, masks } = edit;
      edit.undoing = await (masks
        ? post("masks", masks)
        : post(`inputs/${edit.key}/edits`, { id, generation, steps }));
      // It is shown from here until the server's own account has it.
      await refresh();
      outbox.onSaved(edit);
      withdraw(id);
    } catch (failure) {
      if (failure instanceof Refusal && failure.status === IMPOSSIBLE) {
        outbox.refusals = [...outbox.refusals, `Not done: ${edit.label}, as ${failure.message}.`];
        withdraw(edit.id);
      } else {
        edit.delay = reasonOf(failure);
        delayed.add(edit.key);
      }
    }
  }
  changed();
}

/** Takes up what earlier tabs left unsaved, and leads those that are still open to this address. */
export function startSending() {
  const stored = withStorage((storage) => Object.entries(storage)) ?? [];
  const own = stored.filter(([name]) => name.startsWith(PREFIX)).sort();
  outbox.edits = own.map(([, text]) => JSON.parse(text));
  addEventListener("storage", ({ key, newValue }) => {
    // Another tab has saved it.
    if (key?.startsWith(PREFIX) && newValue === null) withdraw(key.slice(PREFIX.length));
  });

  const tabs = new BroadcastChannel(PREFIX);
  tabs.postMessage(location.pathname);
  tabs.addEventListener("message", ({ data }) => {
    const isAnotherToken = /^\/[0-9a-f]+\/$/.test(data) && data !== location.pathname;
    if (isAnotherToken) location.replace(data + location.hash);
  });
  addEventListener("beforeunload", (event) => {
    /** @param {Edit} edit */
    const isStored = (edit) => withStorage((storage) => storage.getItem(PREFIX + edit.id));
    if (!outbox.edits.every(isStored)) event.preventDefault();
  });
  setInterval(() => outbox.edits.some((edit) => edit.delay) && send(), RETRY);
  send();
}

/** @param {string} key */
export const unsavedSteps = (key) =>
  outbox.edits.filter((edit) => edit.key === key).flatMap((edit) => edit.steps);

export const chosenMasks = () =>
  outbox.edits.findLast((edit) => edit.masks)?.masks ?? project.job.masks;

/** @param {string} key */
export function isChecked(key) {
  const latest = unsavedSteps(key).findLast((step) => "check" in step);
  return latest ? latest.check : project.inputs.get(key)?.isChecked === true;
}
