// The choice of method, shape and strength.

import { memo, onChange } from "../model/changes.js";
import { chosenMasks, submit } from "../model/outbox.js";
import { set, sheet } from "../model/sheet.js";
import { element, setText } from "./dom.js";

const form = element("masks-form", HTMLFormElement);
const strength = element("strength", HTMLInputElement);
const grow = element("grow", HTMLInputElement);

/** @param {string} name */
const choice = (name) => /** @type {RadioNodeList} */ (form.elements.namedItem(name));

function showValues() {
  const isSolid = choice("method").value === "solid";
  strength.disabled = isSolid;
  setText(element("strength-value"), `${strength.value}×`);
  setText(element("grow-value"), `${Math.round(100 * grow.valueAsNumber)}%`);
  element("weak").hidden = isSolid || strength.valueAsNumber >= 1;
}

onChange(
  memo(
    () => [JSON.stringify(chosenMasks())],
    () => {
      const masks = chosenMasks();
      choice("method").value = masks.method;
      choice("shape").value = masks.shape;
      for (const slider of [strength, grow]) {
        const value = Math.round(100 * (slider === grow ? masks.grow : masks.strength)) / 100;
        // The command may have been given more than the slider reaches.
        slider.max = String(Math.max(Number(slider.max), value));
        slider.value = String(value);
      }
      showValues();
    },
  ),
);

form.addEventListener("input", showValues);
form.addEventListener("change", ({ target }) => {
  const { name, value, type } = /** @type {HTMLInputElement} */ (target);
  const masks = { ...chosenMasks(), [name]: type === "range" ? Number(value) : value };
  submit({ key: "", label: "Change the masks", generation: 0, steps: [], masks });
  if (sheet.view === "original") set({ view: "masks" });
});
