// Fetches small pictures as they scroll into view, and few at a time, so that edits never queue.

const AT_ONCE = 2;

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
    waiting.delete(image);
    loading += 1;
    image.src = image.dataset.route ?? "";
    image
      .decode()
      // One that failed is tried again when it next comes into view.
      .then(
        () => observer.unobserve(image),
        () => image.removeAttribute("src"),
      )
      .finally(() => {
        loading -= 1;
        loadMore();
      });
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
