// The package's public names. Its type declarations are made from these comments.

/// <reference lib="dom" preserve="true" />

import { compile } from "./load.js";
import { Instance, WORDS, lendImage } from "./module.js";
import { pixelsOf } from "./pixels.js";

/** @typedef {[x: number, y: number, width: number, height: number]} Box In the source's own pixels. */
/** @typedef {[x: number, y: number]} Point */
/** @typedef {{data: Uint8Array | Uint8ClampedArray, width: number, height: number}} ImageLike RGBA. */
/** @typedef {ImageLike | CanvasImageSource} Source */

/**
 * @typedef {object} Face
 * @property {Box} box
 * @property {number} confidence From 0 to 1.
 * @property {Record<"left_eye" | "right_eye" | "nose" | "mouth_left" | "mouth_right", Point>} keypoints
 * @property {number} [rotation] If it was found turned: 90, 180 or 270 degrees clockwise.
 */

/**
 * `track` is the same in every frame. `filled` says that the tracker placed it, and not the detector.
 * @typedef {Face & {track: number, filled: boolean}} TrackedFace
 */

/**
 * @typedef {object} DetectorOptions
 * @property {number} [minFace] In pixels: by default 12. A larger one is much faster.
 * @property {number} [maxFace] In pixels.
 * @property {number} [threshold] Faces are reported from this confidence up.
 * @property {boolean} [anyRotation] Also searches at 90, 180 and 270 degrees.
 * @property {boolean} [forAnonymizing] Leans the defaults towards smaller, less sure and turned faces.
 * @property {[Uint8Array, Uint8Array, Uint8Array]} [model] Your own pnet, rnet and onet.onnx.
 * @property {URL | string | BufferSource | WebAssembly.Module} [wasm] If it is not beside this script.
 */

/**
 * @typedef {object} AnonymizeOptions
 * @property {"blur" | "pixelate" | "solid"} [method]
 * @property {"ellipse" | "box"} [shape]
 * @property {number} [grow] The share by which each box grows first.
 * @property {number} [strength] By default 1. Under that, a face may be recognised.
 */

const METHODS = ["blur", "pixelate", "solid"];
const SHAPES = ["ellipse", "box"];

/** @type {WeakMap<Detector | Tracker, {instance: Instance, handle: number}>} */
const insides = new WeakMap();

/** @param {Detector | Tracker} owner */
function insideOf(owner) {
  const inside = insides.get(owner);
  if (!inside) throw new TypeError("make a detector with `await Detector.create()`");
  return inside;
}

/** @param {object} others What is left of some options. */
function refuse(others) {
  const [name] = Object.keys(others);
  if (name) throw new TypeError(`${name} is not an option`);
}

/**
 * The C library takes zero for a default, so a real zero is refused here.
 * @param {string} name
 * @param {number | undefined} value
 */
function positive(name, value) {
  if (value === undefined || (typeof value === "number" && value > 0)) return value ?? 0;
  throw new RangeError(`${name} is a number above 0, not ${JSON.stringify(value)}`);
}

/**
 * @param {string[]} names
 * @param {string} name
 */
function oneOf(names, name) {
  if (!names.includes(name)) throw new RangeError(`${name} is not one of ${names.join(", ")}`);
  return names.indexOf(name);
}

/** Finds faces. Its memory is freed when nothing refers to it or to its trackers. */
export class Detector {
  /** @private */
  constructor() {}

  /** @param {DetectorOptions} [options] */
  static async create(options = {}) {
    const { minFace, maxFace, threshold, anyRotation, forAnonymizing, model, wasm, ...others } =
      options;
    refuse(others);
    const fields = new Uint32Array(WORDS.options);
    const numbers = Object.entries({ minFace, maxFace, threshold });
    new Float32Array(fields.buffer).set(numbers.map((entry) => positive(...entry)));
    new Uint8Array(fields.buffer).set([anyRotation ? 1 : 0, forAnonymizing ? 1 : 0], 16);
    if (model && (model.length !== 3 || !model.every(ArrayBuffer.isView))) {
      throw new TypeError("a model is three Uint8Arrays: pnet.onnx, rnet.onnx and onet.onnx");
    }
    const instance = new Instance(await WebAssembly.instantiate(await compile(wasm)));
    const handle = instance.lending((lend) => {
      if (model)
        fields[6] = lend(Uint32Array.from(model.flatMap((file) => [lend(file), file.byteLength])));
      return instance.make("mtcnn_detector_new", lend(fields));
    });
    const detector = new Detector();
    insides.set(detector, { instance, handle });
    return detector;
  }

  /**
   * The most confident comes first.
   * @param {Source} source
   * @returns {Face[]}
   */
  detect(source) {
    const { instance, handle } = insideOf(this);
    return instance.lending((lend) =>
      instance.find("mtcnn_detect", handle, lendImage(lend, pixelsOf(source)).image),
    );
  }

  /**
   * A copy with these faces hidden, but for those with `keep`. A detector misses some: look at it.
   * @param {Source} source
   * @param {{box: Box, confidence?: number, keep?: boolean}[]} faces
   * @param {AnonymizeOptions} [options]
   * @returns {{data: Uint8ClampedArray<ArrayBuffer>, width: number, height: number}}
   */
  anonymize(source, faces, options = {}) {
    const { method = "blur", shape = "ellipse", grow = 0, strength = 1, ...others } = options;
    refuse(others);
    const masks = [oneOf(METHODS, method), oneOf(SHAPES, shape), grow, strength];
    const rows = faces.flatMap(({ box: [x, y, across, down], confidence = 0, keep }) => [
      x,
      y,
      across,
      down,
      confidence,
      keep ? 1 : 0,
    ]);
    const { instance } = insideOf(this);
    const { data, width, height } = pixelsOf(source);
    return instance.lending((lend) => {
      const { image, pixels } = lendImage(lend, { data, width, height });
      instance.call(
        "mtcnn_anonymize",
        image,
        lend(Float32Array.from(rows)),
        faces.length,
        ...masks,
      );
      return {
        data: new Uint8ClampedArray(instance.memory, pixels, data.length).slice(),
        width,
        height,
      };
    });
  }
}

/** @type {FinalizationRegistry<{instance: Instance, handle: number}>} */
const trackers = new FinalizationRegistry(({ instance, handle }) =>
  instance.exports.mtcnn_tracker_free(handle),
);

/** Follows faces through the frames of a video or a camera. */
export class Tracker {
  /**
   * @param {Detector} detector
   * @param {{every?: number}} [options] With `every`, only each such frame is searched.
   */
  constructor(detector, { every, ...others } = {}) {
    refuse(others);
    const { instance, handle } = insideOf(detector);
    const frames = Math.ceil(positive("every", every));
    const inside = { instance, handle: instance.make("mtcnn_tracker_new", handle, frames) };
    insides.set(this, inside);
    trackers.register(this, inside);
  }

  /**
   * The faces in the next frame. A new size, or an earlier time, is a cut.
   * @param {Source} frame
   * @param {number} [time] In seconds, from any start. By default it is now, as suits a camera.
   * @returns {TrackedFace[]}
   */
  track(frame, time = performance.now() / 1000) {
    const { instance, handle } = insideOf(this);
    const faces = instance.lending((lend) =>
      instance.find("mtcnn_track", handle, lendImage(lend, pixelsOf(frame)).image, time),
    );
    return /** @type {TrackedFace[]} */ (faces);
  }
}
