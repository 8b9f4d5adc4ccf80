// Which inputs are listed, in what order, and going from one to the next.

import { changed, memo } from "./changes.js";
import { isChecked, submit } from "./outbox.js";
import { project } from "./project.js";
import { open, sheet } from "./sheet.js";

/** @import {Input} from "../types.js" */

export const listing = { search: "", order: "doubt" };

const byName = new Intl.Collator(undefined, { numeric: true }).compare;
/** @type {Map<string, number>} As first found, so that an edit does not move an input. */
const doubts = new Map();

/** @param {Input} input */
function doubtOf({ key, status, kind, hidden, kept, suggested }) {
  const known = doubts.get(key);
  if (known !== undefined) return known;
  if (status !== "ready") return status === "failed" ? -2 : -1;
  const weak = kind === "photo" ? (suggested ?? 0) : 1;
  const doubt = (hidden + kept === 0 ? 1 : 0) + weak / (weak + 1);
  if (kind !== "photo" || suggested !== null) doubts.set(key, doubt);
  return doubt;
}

/** @param {string} text A Mac stores an accent apart from its letter. */
const plain = (text) => text.normalize().toLowerCase();

const inOrder = memo(
  () => [project.inputs, listing.order],
  () => {
    const inputs = [...project.inputs.values()].sort((a, b) => byName(a.name, b.name));
    return listing.order === "doubt" ? inputs.sort((a, b) => doubtOf(b) - doubtOf(a)) : inputs;
  },
);

export const listed = memo(
  () => [inOrder(), listing.search],
  () => inOrder().filter((input) => plain(input.name).includes(plain(listing.search.trim()))),
);

/** @param {Partial<typeof listing>} changes */
export function setListing(changes) {
  Object.assign(listing, changes);
  changed();
}

export const placeInList = () => listed().findIndex((input) => input.key === sheet.key);

/** @param {number} place */
export function openAt(place) {
  const input = listed()[place];
  if (input) open(input.key);
}

/** @param {number} step */
export const openNext = (step) => openAt(placeInList() + step);

export const uncheckedCount = () =>
  [...project.inputs.values()].filter((input) => input.status !== "failed" && !isChecked(input.key))
    .length;

/** Checking goes on to the next that is unchecked. Returns whether any is left. */
export function toggleChecked() {
  const { key, input } = sheet;
  if (input?.status !== "ready") return true;
  const check = !isChecked(key);
  const label = `${check ? "Check" : "Uncheck"} ${input.name}`;
  submit({ key, label, generation: input.generation, steps: [{ check }] });
  const from = placeInList() + 1;
  const rest = [...listed().slice(from), ...listed().slice(0, from)];
  const next = rest.find((own) => own.status !== "failed" && !isChecked(own.key));
  if (check && next) open(next.key);
  return uncheckedCount() > 0;
}
