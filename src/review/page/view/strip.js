// The strip, with one picture for each face or track.

import { memo, onChange } from "../model/changes.js";
import { canBeHidden, hide, keep } from "../model/editing.js";
import { seek } from "../model/player.js";
import { candidatesAndTracks, select, selected } from "../model/selection.js";
import { isEditable, isMoving, sheet } from "../model/sheet.js";
import { onAClock } from "../model/words.js";
import { copyOf, element, part, setChildren, setText } from "./dom.js";
import { stateOf } from "./stage.js";
import { forget, showWhenSeen } from "./thumbnails.js";
import { canvas, reveal } from "./viewport.js";

/** @import {Track} from "../types.js" */
/** @typedef {{card: HTMLElement, track: Track, look?: string}} Card */

const STATES = { hidden: "Hidden", kept: "Visible", suggested: "Suggested" };

const strip = element("strip");
/** @type {Map<string, Card>} */
let cards = new Map();

/** @param {Track} track */
function when({ first, last }) {
  const [start = 0, end = 0] = [sheet.times[first], sheet.times[last]];
  if (isMoving() && end < 60) return `${start.toFixed(1)}–${end.toFixed(1)} s`;
  if (isMoving()) return `${onAClock(start)}–${onAClock(end)}`;
  return sheet.input?.kind === "pages" ? `Page ${first + 1}` : "";
}

/**
 * @param {Card} known
 * @param {number} place From 1.
 * @param {{isSelected: boolean, isStop: boolean}} role Only one card is a stop for the Tab key.
 */
function update(known, place, { isSelected, isStop }) {
  const { card, track } = known;
  const state = stateOf(track);
  const name = `${isMoving() ? "Track" : "Face"} ${place} ${when(track)}`.trim();
  const look = [name, state, isSelected, isStop, isEditable()].join();
  if (look === known.look) return;
  known.look = look;
  card.className = `card ${state}`;
  const [picture, tick, action] = [".picture", "input", ".action"].map((own) => part(card, own));
  const verb = canBeHidden(track) ? "Hide" : "Keep";
  Object.assign(picture, {
    ariaLabel: `${name}, ${STATES[state]}`,
    ariaPressed: String(isSelected),
  });
  Object.assign(tick, { ariaLabel: `Select ${name} too`, checked: isSelected });
  action.ariaLabel = verb === "Keep" ? `Keep ${name} visible` : `Hide ${name}`;
  action.ariaDisabled = String(!isEditable());
  setText(action, verb);
  setText(part(card, ".state"), STATES[state]);
  setText(part(card, ".when"), when(track));
  [picture, tick, action].forEach((control) => (control.tabIndex = isStop ? 0 : -1));
}

const showCards = memo(
  () => [candidatesAndTracks(), selected(), sheet.times, isEditable()],
  () => {
    const old = cards;
    const chosen = new Set(selected());
    const stop = selected().at(-1) ?? candidatesAndTracks()[0];
    cards = new Map();
    candidatesAndTracks().forEach((track, index) => {
      const route = `inputs/${sheet.key}/frames/${track.frame}/face/${track.box.join("/")}`;
      const name = cards.has(route) ? `${route} ${index}` : route;
      const known = {
        card: old.get(name)?.card ?? copyOf("card"),
        look: old.get(name)?.look,
        track,
      };
      if (!old.delete(name)) showWhenSeen(part(known.card, "img"), route);
      known.card.dataset.name = name;
      update(known, index + 1, { isSelected: chosen.has(track), isStop: track === stop });
      cards.set(name, known);
    });
    old.forEach(({ card }) => forget(part(card, "img")));
    const hadFocus = strip.contains(document.activeElement);
    setChildren(
      strip,
      [...cards.values()].map(({ card }) => card),
    );
    if (hadFocus && !strip.contains(document.activeElement)) canvas.focus();
  },
);

const revealSelected = memo(
  () => [sheet.selection],
  () => {
    if (selected().length !== 1) return;
    const card = [...cards.values()].find(({ track }) => track === selected()[0])?.card;
    card?.scrollIntoView({ inline: "nearest", block: "nearest" });
    const isElsewhere =
      strip.contains(document.activeElement) && !card?.contains(document.activeElement);
    if (card && isElsewhere) part(card, ".picture").focus();
  },
);

/**
 * Selects a track, and shows it where it is seen best.
 * @param {Track | undefined} track
 */
export function goTo(track) {
  if (!track) return;
  select(track);
  if (track.frame !== sheet.frame) seek(track.frame);
  reveal(track.box);
}

/** @param {number} step */
export function goToNext(step) {
  const all = candidatesAndTracks();
  const from = selected().at(-1);
  goTo(all.at((from ? all.indexOf(from) + step : Math.min(step, 0)) % all.length));
}

onChange(() => [showCards, revealSelected].forEach((show) => show()));

strip.addEventListener("click", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  const track = cards.get(target.closest("li")?.dataset.name ?? "")?.track;
  if (!track) return;
  if (target.closest(".action")) {
    // The second click of a double one would take the first back.
    if (event.detail < 2) (canBeHidden(track) ? hide : keep)([track]);
  } else if (target.matches("input")) {
    select(track, true);
  } else if (target.closest(".picture")) {
    if (event.shiftKey || event.ctrlKey || event.metaKey) select(track, true);
    else goTo(track);
  }
});

// The arrows move only the focus, so that several can be ticked.
strip.addEventListener("keydown", (event) => {
  const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
  const control = /** @type {HTMLElement} */ (event.target);
  const card = control.closest("li");
  if (!step || !card || sheet.draft) return;
  event.preventDefault();
  const next = step > 0 ? card.nextElementSibling : card.previousElementSibling;
  const kind = [".picture", "input", ".action"].find((own) => control.matches(own));
  if (next instanceof HTMLElement && kind) part(next, kind).focus();
});
