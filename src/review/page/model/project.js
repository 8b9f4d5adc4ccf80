// The job as the server has it, kept up to date by asking what has changed.

import { Refusal, get, pause } from "./api.js";
import { changed } from "./changes.js";

/** @import {Changes, Input} from "../types.js" */

/** In milliseconds. */
const POLL = 500;

export const project = {
  /** @type {Omit<Changes, "inputs">} */
  job: await get("changes/18446744073709551615"),
  /** @type {ReadonlyMap<string, Input>} Replaced whenever one changes. */
  inputs: new Map(),
  /** @type {"running" | "stopped" | "restarted"} */
  server: "running",
};

/** @type {(() => Promise<void>)[]} */
const dependants = [];
let revision = 0;
let refreshing = Promise.resolve();

/** @param {() => Promise<void>} load Brings something else up to date, as part of a refresh. */
export function onRefresh(load) {
  dependants.push(load);
}

async function takeChanges() {
  try {
    const { inputs, ...job } = /** @type {Changes} */ (await get(`changes/${revision}`));
    Object.assign(project, { job, server: "running" });
    revision = job.revision;
    if (inputs.length > 0) {
      const all = new Map(project.inputs);
      for (const input of inputs) {
        if (input.isListed) all.set(input.key, input);
        else all.delete(input.key);
      }
      project.inputs = all;
    }
    await Promise.all(dependants.map((load) => load()));
  } catch (failure) {
    if (!(failure instanceof Refusal)) throw failure;
    if (failure.status === 0) project.server = "stopped";
    if (failure.status === 403) project.server = "restarted";
  }
  changed();
}

/** One at a time, so that an old answer never follows a new one. */
export function refresh() {
  refreshing = refreshing.then(takeChanges, takeChanges);
  return refreshing;
}

export async function keepRefreshing() {
  for (;;) {
    await pause(POLL);
    await refresh().catch(reportError);
  }
}
