// Requests to the server that sent this page.

export const STOPPED = "mtcnn review is not running";

export class Refusal extends Error {
  /**
   * @param {number} status Zero if nothing answered.
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * @param {string} route
 * @param {RequestInit} [options]
 */
export async function request(route, options) {
  const response = await fetch(route, options).catch(() => {
    throw new Refusal(0, STOPPED);
  });
  if (!response.ok) throw new Refusal(response.status, await response.text());
  return response;
}

/**
 * @param {string} route
 * @param {AbortSignal} [signal]
 */
export async function get(route, signal) {
  return (await request(route, { signal })).json();
}

/**
 * @param {string} route
 * @param {unknown} [value]
 */
export async function post(route, value = {}) {
  return (await request(route, { method: "POST", body: JSON.stringify(value) })).json();
}

/** @param {unknown} failure */
export const reasonOf = (failure) => (failure instanceof Error ? failure.message : String(failure));

/** @param {number} milliseconds */
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
