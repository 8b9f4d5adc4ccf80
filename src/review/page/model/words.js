// Numbers and times, as the page says them.

/**
 * @param {number} count
 * @param {string} noun
 * @param {string} [plural]
 */
export const counted = (count, noun, plural = `${noun}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;

/**
 * As `1:05.52`.
 * @param {number} seconds
 * @param {number} [decimals]
 */
export function onAClock(seconds, decimals = 0) {
  const rounded = Math.round(seconds * 10 ** decimals) / 10 ** decimals;
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals > 0 ? decimals + 3 : 2, "0");
  return `${Math.floor(rounded / 60)}:${rest}`;
}

/** @param {string} text */
export const asSentence = (text) =>
  text.charAt(0).toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : ".");
