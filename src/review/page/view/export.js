// The export: what it will do, its progress, and what it did.

import { get, post, reasonOf } from "../model/api.js";
import { changed, memo, onChange } from "../model/changes.js";
import { uncheckedCount } from "../model/order.js";
import { chosenMasks, outbox } from "../model/outbox.js";
import { onRefresh, project } from "../model/project.js";
import { counted } from "../model/words.js";
import { element, setLines, setText } from "./dom.js";
import { say } from "./messages.js";

/** @import {Remark, Report} from "../types.js" */

const dialog = element("export-dialog", HTMLDialogElement);
/** @type {Report | undefined} */
let report;
/** Whether the user has had the report of an export that ended. */
let isRead = false;
let failure = "";

const isRunning = () => ["waiting", "writing", "stopping"].includes(report?.stage ?? "");
const hasEnded = () => report?.stage === "done" || report?.stage === "stopped";

/** @param {Report} latest */
function take(latest) {
  const wasRunning = isRunning();
  report = latest;
  if (!wasRunning || !hasEnded()) return;
  isRead = false;
  if (!dialog.open) say(`${headline(latest)}. Export has the report.`, latest.failures.length > 0);
}

onRefresh(async () => {
  if (isRunning() || project.job.export !== (report?.stage ?? "none")) take(await get("export"));
});

/** @param {"start" | "overwrite" | "stop"} action */
async function ask(action) {
  failure = "";
  await post(`export/${action}`).then(take, (cause) => (failure = reasonOf(cause)));
  changed();
}

/** @param {Report} report */
function headline({ stage, failures, error }) {
  if (error) return "The export failed";
  if (stage === "stopped") return "The export was stopped";
  return failures.length > 0
    ? `Exported, but ${counted(failures.length, "file")} failed`
    : "Exported";
}

/** What the user should know before, and whether it keeps the export from starting. */
function cautions() {
  const inputs = [...project.inputs.values()];
  const unchecked = uncheckedCount();
  const kept = inputs.reduce((sum, input) => sum + input.kept, 0);
  const failed = inputs.filter((input) => input.status === "failed").length;
  const busy = inputs.filter((own) => own.isFollowing || !["ready", "failed"].includes(own.status));
  const { method, strength } = chosenMasks();
  return [
    unchecked &&
      `${unchecked} of ${counted(inputs.length, "file")} ${unchecked === 1 ? "is" : "are"} unchecked.`,
    kept && `${counted(kept, "face is", "faces are")} kept visible.`,
    failed && `${counted(failed, "file")} cannot be read, and will have no copy.`,
    busy.length &&
      `It will wait for ${counted(busy.length, "file that is", "files that are")} still being searched.`,
    method !== "solid" && strength < 1 && "At a strength under 1, a face may be recognised.",
    outbox.edits.length && "It cannot start until your edits are saved.",
  ].filter((line) => typeof line === "string");
}

/** @param {Remark[]} remarks */
const byName = (remarks) => remarks.map(({ name, message }) => `${name}: ${message}`);

/** @param {Report} report */
function showReport(report) {
  const { written, unchanged, unchecked, failures, warnings, error, edition } = report;
  const same =
    unchanged > 0 ? ` ${counted(unchanged, "copy was", "copies were")} up to date already.` : "";
  setText(
    element("export-text"),
    `${counted(written.length, "copy was", "copies were")} written.${same}`,
  );
  const lines = [
    error,
    unchecked && `${counted(unchecked, "file was", "files were")} unchecked.`,
    report.stage === "done" &&
      edition !== project.job.edition &&
      "You have made edits since, so export again.",
    failures.length && "A file that failed has no new copy. Do not publish an older one.",
  ];
  setLines(
    element("export-cautions"),
    lines.filter((line) => typeof line === "string"),
  );
  setLines(element("export-failures"), byName([...failures, ...warnings]));
  setLines(element("export-written"), written);
}

const showDialog = memo(
  () => [dialog.open, report, isRead, failure, project.inputs, project.job.edition, outbox.edits],
  () => {
    if (!dialog.open) return;
    const { output } = project.job;
    const ended = report && hasEnded() && !isRead ? report : undefined;
    const phase = !output ? "nowhere" : isRunning() ? "running" : ended ? "ended" : "plan";
    const titles = {
      nowhere: "Export",
      running: "Exporting…",
      plan: "Export copies with the faces hidden",
    };
    setText(
      element("export-title"),
      phase === "ended" && ended ? headline(ended) : titles[phase === "ended" ? "plan" : phase],
    );
    setText(element("export-output"), output ?? "");
    for (const part of dialog.querySelectorAll("[data-in]")) {
      if (part instanceof HTMLElement) part.hidden = !part.dataset.in?.split(" ").includes(phase);
    }
    if (ended) {
      showReport(ended);
      element("export-overwrite").hidden = !ended.failures.some((remark) => remark.isBlocked);
      element("export-files").hidden = ended.written.length === 0;
    } else if (report && phase === "running") {
      const { stage, done, total } = report;
      const progress = `${Math.floor(done)} of ${counted(total, "file")} done.`;
      setText(
        element("export-text"),
        stage === "waiting" ? "Waiting for the search to end." : progress,
      );
      Object.assign(element("export-progress"), { max: Math.max(total, 1), value: done });
    } else {
      setText(element("export-text"), "Your originals stay as they are.");
      setLines(element("export-cautions"), [...cautions(), ...(failure ? [failure] : [])]);
      element("export-start", HTMLButtonElement).disabled = outbox.edits.length > 0;
    }
    // The button that was pressed may have gone.
    if (!dialog.querySelector(":focus")?.checkVisibility()) element("export-close").focus();
  },
);

onChange(() => {
  const share = report?.total ? Math.floor((100 * report.done) / report.total) : 0;
  setText(element("export"), isRunning() ? `Exporting ${share}%` : "Export");
  showDialog();
});

element("export").addEventListener("click", () => {
  dialog.showModal();
  changed();
});
dialog.addEventListener("close", () => {
  isRead = hasEnded();
  changed();
});
element("export-close").addEventListener("click", () => dialog.close());
element("export-start").addEventListener("click", () => ask("start"));
element("export-overwrite").addEventListener("click", () => ask("overwrite"));
element("export-stop").addEventListener("click", () => ask("stop"));
