// One photo's faces: their edits, the history of those, and saving them.

/** @typedef {[number, number, number, number]} Box x, y, width and height */
/** @typedef {{box: Box, keep?: boolean, confidence?: number, keypoints?: object}} Face */

/** A suggestion with this IoU with a face is that face. */
const SAME_FACE = 0.3;
const SMALLEST_SIDE = 2;

/**
 * @param {string} url
 * @param {RequestInit} [options]
 */
export async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("mtcnn review is no longer running");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/**
 * @param {Box} a
 * @param {Box} b
 */
function iou(a, b) {
  const width = Math.min(a[0] + a[2], b[0] + b[2]) - Math.max(a[0], b[0]);
  const height = Math.min(a[1] + a[3], b[1] + b[3]) - Math.max(a[1], b[1]);
  const shared = Math.max(width, 0) * Math.max(height, 0);
  return shared / (a[2] * a[3] + b[2] * b[3] - shared);
}

/** Faces are never changed in place, so a list of them is a step in the history. */
export class Sheet {
  /** @type {Face[]} Those that overlap no face. */
  suggestions = [];
  /** @type {Face[]} */
  #candidates = [];
  /** @type {Face[][]} */
  #undone = [];
  /** @type {Face[][]} */
  #earlier = [];
  #saving = Promise.resolve();

  /**
   * @param {number} index
   * @param {{width: number, height: number, revision: number, faces: Face[]}} stored
   */
  constructor(index, stored) {
    this.index = index;
    this.width = stored.width;
    this.height = stored.height;
    this.revision = stored.revision;
    this.faces = stored.faces;
    this.savedFaces = stored.faces;
  }

  /** @param {number} index */
  static async load(index) {
    return new Sheet(index, await (await request(`photos/${index}/faces`)).json());
  }

  async loadSuggestions() {
    this.#candidates = await (await request(`photos/${this.index}/suggestions`)).json();
    this.#become(this.faces);
  }

  get isSaved() {
    return this.faces === this.savedFaces;
  }

  /**
   * Adds, replaces or deletes a face.
   * @param {Face | undefined} before
   * @param {Face | undefined} after
   */
  replace(before, after) {
    const faces = [...this.faces];
    const place = before ? faces.indexOf(before) : -1;
    if (place < 0 && !after) {
      this.#candidates = this.#candidates.filter((face) => face !== before);
      this.#become(this.faces);
      return;
    }
    faces.splice(place < 0 ? faces.length : place, 1, ...(after ? [after] : []));
    this.#earlier.push(this.faces);
    this.#undone = [];
    this.#become(faces);
  }

  undo() {
    this.#step(this.#earlier, this.#undone);
  }

  redo() {
    this.#step(this.#undone, this.#earlier);
  }

  /**
   * The part of a box that is in the photo, in hundredths of a pixel.
   * @param {Box} box
   * @returns {Box | undefined}
   */
  clipped([x, y, width, height]) {
    /** @param {number} value */
    const rounded = (value) => Math.round(value * 100) / 100;
    const left = rounded(Math.max(x, 0));
    const top = rounded(Math.max(y, 0));
    const across = rounded(Math.min(x + width, this.width) - left);
    const down = rounded(Math.min(y + height, this.height) - top);
    return Math.min(across, down) >= SMALLEST_SIDE ? [left, top, across, down] : undefined;
  }

  /** One request at a time, each with the faces as they are by then. */
  save() {
    const send = async () => {
      if (this.isSaved) return;
      const faces = this.faces;
      const body = JSON.stringify({ revision: this.revision, faces });
      const response = await request(`photos/${this.index}/faces`, { method: "PUT", body });
      this.revision = await response.json();
      this.savedFaces = faces;
    };
    this.#saving = this.#saving.then(send, send);
    return this.#saving;
  }

  /**
   * @param {Face[][]} from
   * @param {Face[][]} to
   */
  #step(from, to) {
    const faces = from.pop();
    if (faces) {
      to.push(this.faces);
      this.#become(faces);
    }
  }

  /** @param {Face[]} faces */
  #become(faces) {
    this.faces = faces;
    this.suggestions = this.#candidates.filter((candidate) =>
      faces.every((face) => iou(face.box, candidate.box) < SAME_FACE),
    );
  }
}
