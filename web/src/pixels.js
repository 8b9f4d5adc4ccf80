// The pixels of whatever the caller has.

/** @import {ImageLike, Source} from "./index.js" */

/** Each kind of source has its true size under one of these names. */
const SIZES = [
  ["naturalWidth", "naturalHeight"],
  ["videoWidth", "videoHeight"],
  ["displayWidth", "displayHeight"],
  ["width", "height"],
];

/** @type {OffscreenCanvasRenderingContext2D | null | undefined} */
let context;

/**
 * @param {Source} source
 * @returns {ImageLike}
 */
export function pixelsOf(source) {
  const fields = /** @type {Record<string, unknown>} */ (Object(source));
  const [width, height] = SIZES.find(([name]) => name in fields)?.map((name) => fields[name]) ?? [];
  if (!Number.isInteger(width) || !Number.isInteger(height)) {
    throw new TypeError(
      "give {data, width, height}, or in a browser an image, a canvas or a video",
    );
  }
  const size = /** @type {{width: number, height: number}} */ ({ width, height });
  if (size.width <= 0 || size.height <= 0) {
    throw new TypeError(`a ${width}x${height} image has no pixels: wait until it has loaded`);
  }
  if (!("data" in fields) && "OffscreenCanvas" in globalThis) {
    return drawn(/** @type {CanvasImageSource} */ (source), size);
  }
  const { data } = fields;
  const length = 4 * size.width * size.height;
  const isBytes = ArrayBuffer.isView(data) && "length" in data && data.length === data.byteLength;
  if (!isBytes || data.byteLength !== length) {
    throw new TypeError(
      `the data of a ${width}x${height} image is a Uint8Array of ${length} RGBA bytes`,
    );
  }
  return /** @type {ImageLike} */ ({ data, ...size });
}

/**
 * @param {CanvasImageSource} source
 * @param {{width: number, height: number}} size
 */
function drawn(source, { width, height }) {
  context ??= new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  if (!context) throw new Error("this browser gives no canvas to draw on");
  Object.assign(context.canvas, { width, height });
  try {
    context.drawImage(source, 0, 0, width, height);
    return context.getImageData(0, 0, width, height);
  } catch (failure) {
    // An image from another site has spoilt it for good.
    context = undefined;
    throw failure;
  }
}
