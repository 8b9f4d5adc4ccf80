// A picture on the canvas, with or without its faces' boxes.

/** @import {Shown, View} from "./worker.js" */

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Shown} shown
 * @param {View} view
 */
export function draw(canvas, { picture, faces }, view) {
  canvas.hidden = false;
  const fitting = Math.min(
    canvas.clientWidth / picture.width,
    canvas.clientHeight / picture.height,
  );
  const scale = fitting * devicePixelRatio;
  Object.assign(canvas, { width: picture.width * scale, height: picture.height * scale });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(scale, scale);
  context.imageSmoothingQuality = "high";
  context.drawImage(picture, 0, 0);
  picture.close();
  if (view !== "boxes") return;

  const pixel = 1 / fitting;
  Object.assign(context, { strokeStyle: "#4fd1b5", fillStyle: "white", lineWidth: 2 * pixel });
  for (const { box, keypoints } of faces) {
    context.beginPath();
    context.roundRect(...box, box[2] / 8);
    context.stroke();
    for (const [x, y] of Object.values(keypoints)) {
      context.beginPath();
      context.arc(x, y, Math.min(box[2] / 40, 3 * pixel), 0, 2 * Math.PI);
      context.fill();
    }
  }
}
