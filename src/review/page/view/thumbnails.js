// Fetches small pictures as they scroll into view, and few at a time, so that edits never queue.

const AT_ONCE = 2;
const BLANK = "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>";

/** @type {Set<HTMLImageElement>} */
const waiting = new Set();
let loading = 0;

const observer = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting) waiting.add(/** @type {HTMLImageElement} */ (target));
    else waiting.delete(/** @type {HTMLImageElement} */ (target));
  }
  loadMore();
});

function loadMore() {
  for (const image of waiting) {
    if (loading >= AT_ONCE) return;
    if (image.onload) continue;
    waiting.delete(image);
    loading += 1;
    /** @param {boolean} isLoaded */
    const end = (isLoaded) => {
      image.onload = image.onerror = null;
      // One that failed is tried again when it next comes into view.
      if (isLoaded) observer.unobserve(image);
      else image.src = BLANK;
      loading -= 1;
      loadMore();
    };
    image.onload = () => end(true);
    image.onerror = () => end(false);
    image.src = image.dataset.route ?? "";
  }
}

/**
 * @param {HTMLElement} image
 * @param {string} route
 */
export function showWhenSeen(image, route) {
  if (image.dataset.route === route) return;
  image.dataset.route = route;
  observer.unobserve(image);
  observer.observe(image);
}

/** @param {HTMLElement} image */
export function forget(image) {
  observer.unobserve(image);
  waiting.delete(/** @type {HTMLImageElement} */ (image));
}
