// The model says that it has changed, and every view then draws itself from it.

/** @type {(() => void)[]} */
const views = [];
let isDue = false;

/** @param {() => void} view */
export function onChange(view) {
  views.push(view);
}

/** The views draw once, however often this is called in one event. */
export function changed() {
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    views.forEach((view) => view());
  });
}

/**
 * A function that does its work again only when one of its inputs is another.
 * @template T
 * @param {() => unknown[]} inputs
 * @param {() => T} work
 * @returns {() => T}
 */
export function memo(inputs, work) {
  /** @type {{inputs: unknown[], result: T} | undefined} */
  let last;
  return () => {
    const now = inputs();
    if (!last?.inputs.every((input, index) => input === now[index])) {
      last = { inputs: now, result: work() };
    }
    return /** @type {{result: T}} */ (last).result;
  };
}
