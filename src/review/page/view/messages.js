// What the page says of itself: whether edits are saved, what it is waiting for, and what was done.

import { STOPPED } from "../model/api.js";
import { changed, onChange } from "../model/changes.js";
import { onEdit } from "../model/editing.js";
import { listed, placeInList } from "../model/order.js";
import { outbox, unsavedSteps, withdraw } from "../model/outbox.js";
import { picture } from "../model/picture.js";
import { project } from "../model/project.js";
import { isMoving, sheet, tracks } from "../model/sheet.js";
import { suggestions } from "../model/suggestions.js";
import { asSentence, counted } from "../model/words.js";
import { element, setText } from "./dom.js";
import { searchOf } from "./list.js";

/** In milliseconds. */
const TOAST = 4000;

let toastTimer = 0;

/**
 * @param {string} text
 * @param {boolean} [isWarning]
 */
export function say(text, isWarning = false) {
  const toast = element("toast");
  toast.textContent = text;
  toast.classList.toggle("warning", isWarning);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.textContent = ""), TOAST);
}

onEdit((label, uncovers) =>
  say(uncovers ? `${label}. This uncovers what was hidden.` : label, uncovers),
);

function trouble() {
  const count = outbox.edits.length;
  const kept = `${counted(count, "edit is", "edits are")} kept in this browser`;
  const delay = outbox.edits.find((edit) => edit.delay)?.delay;
  if (project.server !== "running") {
    const advice =
      project.server === "stopped"
        ? `${STOPPED}. Run the same command again, and open the address that it prints.`
        : "mtcnn review was started again. Open the address that it printed.";
    return count > 0 ? `${advice} ${kept}, to be saved then.` : advice;
  }
  if (delay) return `${asSentence(delay)} ${kept}, to be saved as soon as that is possible.`;
  return project.job.problem ? asSentence(project.job.problem) : "";
}

function showSaving() {
  const count = outbox.edits.length;
  const problem = trouble();
  const status = element("saving");
  let text = count > 0 ? "Saving…" : "Saved";
  if (problem) text = count > 0 ? `${counted(count, "edit")} not saved` : "Cannot save";
  setText(status, text);
  status.title = `Edits are saved to ${project.job.records}`;
  status.classList.toggle("failed", problem !== "");
  element("trouble").hidden = !problem;
  element("discard").hidden = count === 0;
  setText(element("trouble-text"), problem);
  element("refusal").hidden = outbox.refusals.length === 0;
  setText(element("refusal-text"), outbox.refusals.join(" "));
}

/** What is said over the picture. */
function note() {
  const { input } = sheet;
  if (!input) return "";
  if (input.status === "failed")
    return `This file cannot be read, and will not be exported: ${input.message}`;
  if (picture.failure && project.server === "running") return asSentence(picture.failure);
  if (input.status !== "ready") return `${searchOf(input)}. You can edit when that is done.`;
  if (input.isFollowing) return "Following the new box through its shot…";
  const isUnsaved = unsavedSteps(sheet.key).length > 0 || outbox.edits.some((edit) => edit.masks);
  if (isUnsaved && trouble()) return "The masks do not show your unsaved edits yet.";
  if (sheet.view !== "preview") return input.message ? asSentence(input.message) : "";
  return isUnsaved || (!picture.isCurrent && !sheet.isPlaying) ? "Updating the preview…" : "";
}

function showInput() {
  const input = project.inputs.get(sheet.key);
  const place = placeInList() + 1;
  document.title = input ? `${input.name} · mtcnn review` : "mtcnn review";
  setText(element("name"), input?.name ?? "");
  setText(element("place"), place > 0 ? `${place} of ${listed().length}` : "");
  setText(element("note"), note());

  const isReady = sheet.input?.status === "ready";
  const isKnown = isReady || sheet.input?.status === "searching";
  const kept = tracks().filter((track) => track.keep).length;
  const suggested = suggestions()?.length;
  const where = (sheet.input?.frames ?? 0) > 1 ? " here" : "";
  const looking = isReady && !sheet.isPlaying && project.server === "running" && !picture.failure;
  setText(element("hidden-count"), isKnown ? `${tracks().length - kept} hidden` : "");
  setText(element("kept-count"), kept > 0 ? `${kept} visible` : "");
  setText(
    element("suggested-count"),
    suggested !== undefined ? `${suggested} suggested${where}` : looking ? "Looking for more…" : "",
  );
  const empty = isMoving()
    ? "No face was found. Play it to be sure."
    : "No face was found. Look closely.";
  setText(element("no-faces"), isReady && tracks().length + (suggested ?? 0) === 0 ? empty : "");

  const isSettled =
    isReady && picture.isCurrent && suggested !== undefined && !sheet.input?.isFollowing;
  element("editor").ariaBusy = String(!isSettled || outbox.edits.length > 0);
}

onChange(() => [showSaving, showInput].forEach((show) => show()));

element("discard").addEventListener("click", () => outbox.edits.forEach(({ id }) => withdraw(id)));
element("refusal-close").addEventListener("click", () => {
  outbox.refusals = [];
  changed();
});
