// The WebAssembly module, which is the C library. `c/include/mtcnn.h` describes what it exports.

/** @import {Face, ImageLike, TrackedFace} from "./index.js" */
/** @typedef {Record<string, (...args: number[]) => number> & {memory: WebAssembly.Memory}} Exports */
/** @typedef {(bytes: ArrayBufferView) => number} Lend Copies bytes in, and gives their address. */

/** By the C library's error codes. */
const ERRORS = [Error, TypeError, TypeError, RangeError, Error, RangeError];
const RGBA = 2;
/** Of C's structs, in words of four bytes. */
export const WORDS = { options: 15, image: 13, face: 18 };
const KEYPOINTS = /** @type {const} */ ([
  "left_eye",
  "right_eye",
  "nose",
  "mouth_left",
  "mouth_right",
]);

/** One copy of the module, with its own memory, which goes when nothing refers to it. */
export class Instance {
  /** @param {WebAssembly.Instance} instance */
  constructor(instance) {
    this.exports = /** @type {Exports} */ (instance.exports);
  }

  /** It is replaced whenever it grows, so no view of it is kept. */
  get memory() {
    return this.exports.memory.buffer;
  }

  /**
   * What is lent lasts until `work` returns.
   * @template T
   * @param {(lend: Lend) => T} work
   */
  lending(work) {
    /** @type {[number, number][]} */
    const lent = [];
    try {
      return work(({ buffer, byteOffset, byteLength }) => {
        const address = this.exports.mtcnn_allocate(byteLength) >>> 0;
        if (!address) throw new RangeError(`there is no memory for ${byteLength} bytes`);
        lent.push([address, byteLength]);
        new Uint8Array(this.memory).set(new Uint8Array(buffer, byteOffset, byteLength), address);
        return address;
      });
    } finally {
      lent.forEach((block) => this.exports.mtcnn_deallocate(...block));
    }
  }

  /**
   * Calls a function that can fail.
   * @param {string} name
   * @param {number[]} args
   */
  call(name, ...args) {
    const status = this.exports[name](...args);
    if (status === 0) return;
    const text = new Uint8Array(this.memory, this.exports.mtcnn_last_error() >>> 0);
    throw new (ERRORS[status] ?? Error)(new TextDecoder().decode(text.slice(0, text.indexOf(0))));
  }

  /**
   * Calls one that gives a detector or a tracker through its last argument.
   * @param {string} name
   * @param {number[]} args
   */
  make(name, ...args) {
    return this.lending((lend) => {
      const result = lend(new Uint32Array(1));
      this.call(name, ...args, result);
      return new Uint32Array(this.memory, result, 1)[0];
    });
  }

  /**
   * Calls one that gives faces through its last argument.
   * @param {string} name
   * @param {number[]} args
   */
  find(name, ...args) {
    return this.lending((lend) => {
      const result = lend(new Uint32Array(2));
      this.call(name, ...args, result);
      const [items, count] = new Uint32Array(this.memory, result, 2);
      const faces = Array.from({ length: count }, (_, index) =>
        this.#faceAt(items + 4 * WORDS.face * index),
      );
      this.exports.mtcnn_faces_free(result);
      return faces;
    });
  }

  /**
   * @param {number} address
   * @returns {Face | TrackedFace}
   */
  #faceAt(address) {
    const [x, y, width, height, confidence, ...points] = new Float32Array(this.memory, address, 15);
    const keypoints = /** @type {Face["keypoints"]} */ (
      Object.fromEntries(
        KEYPOINTS.map((name, index) => [name, points.slice(2 * index, 2 * index + 2)]),
      )
    );
    const fields = new DataView(this.memory, address);
    const [rotation, track] = [fields.getUint16(60, true), Number(fields.getBigUint64(64, true))];
    return {
      box: [x, y, width, height],
      confidence,
      keypoints,
      ...(rotation > 0 && { rotation }),
      ...(track > 0 && { track, filled: fields.getUint8(62) > 0 }),
    };
  }
}

/**
 * @param {Lend} lend
 * @param {ImageLike} image
 * @returns {{image: number, pixels: number}} The addresses of its struct and its bytes.
 */
export function lendImage(lend, { data, width, height }) {
  const pixels = lend(data);
  const fields = new Uint32Array(WORDS.image);
  fields.set([pixels, width, height, 4 * width, RGBA]);
  return { image: lend(fields), pixels };
}
