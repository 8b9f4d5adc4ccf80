// The list of inputs, with its search, its order and the count of what is left.

import { memo, onChange } from "../model/changes.js";
import { listed, openAt, openNext, setListing, uncheckedCount } from "../model/order.js";
import { isChecked, outbox } from "../model/outbox.js";
import { project } from "../model/project.js";
import { open, sheet } from "../model/sheet.js";
import { counted } from "../model/words.js";
import { copyOf, element, part, setChildren, setText } from "./dom.js";
import { showWhenSeen } from "./thumbnails.js";

/** @import {Input} from "../types.js" */

const KINDS = { photo: "", video: "Video", animation: "Animation", pages: "Pages" };

/** @type {Map<string, {row: HTMLElement, input?: Input, isChecked?: boolean}>} */
const rows = new Map();
const list = element("inputs");
const search = element("search", HTMLInputElement);
const order = element("order", HTMLSelectElement);

/** @param {Input} input */
export function searchOf({ status, frames, expectedFrames }) {
  if (status === "waiting") return "Waiting to be searched";
  const share = expectedFrames && Math.min(Math.floor((100 * frames) / expectedFrames), 99);
  return `Searching: ${share === null ? counted(frames, "frame") : `${share}%`}`;
}

/**
 * What is plain about it, and what calls for a look.
 * @param {Input} input
 */
function describe(input) {
  const { status, kind, hidden, kept, suggested } = input;
  if (status === "failed") return [KINDS[kind], "Cannot be read"];
  if (status !== "ready") return [searchOf(input), ""];
  const plain = [KINDS[kind], hidden && `${hidden} hidden`];
  const notable = [
    hidden + kept === 0 && "No face found",
    kept && `${kept} visible`,
    suggested && `${suggested} suggested`,
  ];
  return [plain, notable].map((parts) => parts.filter(Boolean).join(" · "));
}

/** @param {Input} input */
function rowOf(input) {
  const known = rows.get(input.key) ?? { row: copyOf("input-row") };
  const { row } = known;
  const now = { row, input, isChecked: isChecked(input.key) };
  if (known.input !== input || known.isChecked !== now.isChecked) {
    const [plain, notable] = describe(input);
    row.dataset.key = input.key;
    row.classList.toggle("checked", now.isChecked);
    part(row, "button").title = input.name;
    const path = input.name.split("/");
    setText(part(row, ".name"), path.pop() ?? "");
    setText(part(row, ".plain"), [path.join("/"), plain].filter(Boolean).join(" · "));
    setText(part(row, ".notable"), notable);
    setText(part(row, ".mark .unseen"), now.isChecked ? "Checked" : "Not checked");
    showWhenSeen(part(row, "img"), `inputs/${input.key}/thumbnail?${input.generation}`);
  }
  rows.set(input.key, now);
  return row;
}

const showRows = memo(
  () => [listed(), outbox.edits],
  () => {
    setChildren(list, listed().map(rowOf));
    element("no-match").hidden = listed().length > 0;
    const all = [...project.inputs.values()];
    const checked = all.filter((input) => isChecked(input.key)).length;
    const searched = all.filter(({ status }) => status === "ready" || status === "failed").length;
    const left = uncheckedCount();
    setText(element("left"), left > 0 ? `${left} left to check` : "All checked");
    setText(element("searched"), searched < all.length ? `${searched}/${all.length} searched` : "");
    Object.assign(element("checked-share"), { max: all.length, value: checked });
  },
);

/** Only one row is a stop for the Tab key. The arrows reach the others. */
const showCurrent = memo(
  () => [listed(), sheet.key],
  () => {
    const stop = listed().some(({ key }) => key === sheet.key) ? sheet.key : listed()[0]?.key;
    for (const [key, { row }] of rows) {
      const button = /** @type {HTMLElement} */ (row.firstElementChild);
      if (button.tabIndex === 0 || button.ariaCurrent || key === stop) {
        button.tabIndex = key === stop ? 0 : -1;
        button.ariaCurrent = key === sheet.key ? "true" : null;
      }
    }
  },
);

const revealCurrent = memo(
  () => [sheet.key],
  () => {
    const row = rows.get(sheet.key)?.row;
    row?.scrollIntoView({ block: "nearest" });
    if (row && list.contains(document.activeElement)) part(row, "button").focus();
  },
);

/** On a narrow screen the list takes the picture's place. @param {boolean} isShown */
export function showList(isShown) {
  document.body.classList.toggle("listing", isShown);
  element("files").ariaExpanded = String(isShown);
}

onChange(() => [showRows, showCurrent, revealCurrent].forEach((show) => show()));
search.addEventListener("input", () => setListing({ search: search.value }));
order.addEventListener("change", () => setListing({ order: order.value }));
search.addEventListener("keydown", ({ key }) => {
  if (key === "Enter") openAt(0);
  if (key === "Enter" || key === "Escape") toPicture();
});
list.addEventListener("click", ({ target }) => {
  const key = /** @type {HTMLElement} */ (target).closest("li")?.dataset.key;
  if (!key) return;
  open(key);
  toPicture();
});
list.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  openNext(step);
});

function toPicture() {
  showList(false);
  element("canvas").focus();
}
