// Finding and making elements. A name from a file only ever becomes text.

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [kind]
 */
export function element(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof (kind ?? HTMLElement))) throw new Error(`the page has no ${id}`);
  return /** @type {T} */ (found);
}

/** @param {string} id Of a `template`. */
export function copyOf(id) {
  const model = element(id, HTMLTemplateElement).content.firstElementChild;
  return /** @type {HTMLElement} */ (model?.cloneNode(true));
}

/**
 * @param {HTMLElement} whole
 * @param {string} selector
 */
export const part = (whole, selector) => /** @type {HTMLElement} */ (whole.querySelector(selector));

/**
 * A screen reader would say the same text again if it were set again.
 * @param {HTMLElement} target
 * @param {string} text
 */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/**
 * @param {HTMLElement} list
 * @param {string[]} lines
 */
export function setLines(list, lines) {
  const items = lines.map((line) =>
    Object.assign(document.createElement("li"), { textContent: line }),
  );
  setChildren(list, items);
}

/**
 * It moves only what is out of place, since an element that is moved loses the focus.
 * @param {HTMLElement} parent
 * @param {HTMLElement[]} children
 */
export function setChildren(parent, children) {
  /** @type {Set<Element>} */
  const wanted = new Set(children);
  [...parent.children].filter((child) => !wanted.has(child)).forEach((child) => child.remove());
  const focused = document.activeElement;
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = child.nextElementSibling;
    else parent.insertBefore(child, next);
  }
  if (focused instanceof HTMLElement && focused !== document.activeElement) {
    focused.focus({ preventScroll: true });
  }
}
