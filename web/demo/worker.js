// All of the searching and hiding, away from the page's thread.

import { Detector, Tracker } from "../src/index.js";

/** @import {AnonymizeOptions, Face} from "../src/index.js" */
/** @typedef {"boxes" | NonNullable<AnonymizeOptions["method"]>} View */
/** @typedef {{picture: ImageBitmap, faces: Face[]}} Shown */
/** @typedef {typeof tasks} Tasks */

/** A first look is for faces from this share of the longer side, and a camera's from these pixels. */
const FIRST_LOOK = 1 / 40;
const CAMERA_FACE = 36;

const thorough = Detector.create({ forAnonymizing: true });
/** @type {Tracker | undefined} */
let tracker;
let photo = new ImageData(1, 1);
/** @type {Face[]} */
let found = [];

/** @param {ImageBitmap} bitmap It is closed. */
function contextWith(bitmap) {
  const context = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d", {
    willReadFrequently: true,
  });
  if (!context) throw new Error("this picture is too large for this browser");
  context.drawImage(bitmap, 0, 0);
  bitmap.close();
  return context;
}

/** @param {ImageBitmap} bitmap */
function pixelsOf(bitmap) {
  const { width, height } = bitmap;
  return contextWith(bitmap).getImageData(0, 0, width, height);
}

/**
 * @param {ImageData} image
 * @param {Face[]} faces
 * @param {View} view
 * @returns {Promise<Shown>}
 */
async function shown(image, faces, view) {
  const { data, width, height } =
    view === "boxes" ? image : (await thorough).anonymize(image, faces, { method: view });
  return { picture: await createImageBitmap(new ImageData(data, width, height)), faces };
}

const tasks = {
  /** Finds a photo's larger faces, at once. @param {Blob | ImageBitmap} source */
  async glance(source) {
    photo = pixelsOf(source instanceof Blob ? await createImageBitmap(source) : source);
    const minFace = Math.max(FIRST_LOOK * Math.max(photo.width, photo.height), 12);
    found = (await Detector.create({ minFace })).detect(photo);
  },

  /** Finds all that `mtcnn anonymize` would hide in it. */
  async search() {
    found = (await thorough).detect(photo);
  },

  /** @param {View} view */
  show: (view) => shown(photo, found, view),

  /**
   * @param {Exclude<View, "boxes">} view
   * @param {string} type
   */
  async encode(view, type) {
    const { picture } = await shown(photo, found, view);
    return contextWith(picture).canvas.convertToBlob({ type, quality: 0.92 });
  },

  /**
   * @param {ImageBitmap} frame
   * @param {View} view
   */
  async follow(frame, view) {
    tracker ??= new Tracker(await Detector.create({ minFace: CAMERA_FACE }));
    const image = pixelsOf(frame);
    return shown(image, tracker.track(image), view);
  },
};

addEventListener("message", async ({ data: [name, ...args], ports: [port] }) => {
  try {
    port.postMessage({ result: await Reflect.apply(Reflect.get(tasks, name), tasks, args) });
  } catch (failure) {
    port.postMessage({ failure: failure instanceof Error ? failure.message : String(failure) });
  }
});
