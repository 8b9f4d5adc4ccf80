// The canvas: which part of the photo it shows, and drawing that.

/** @import {Box, Face, Sheet} from "./sheet.js" */
/** @typedef {{x: number, y: number}} Point */

/** In screen pixels to one of the photo's. */
const LARGEST_SCALE = 32;

export class View {
  scale = 1;
  /** The photo's point at the middle of the canvas. */
  centre = { x: 0, y: 0 };
  /** @type {Sheet | undefined} */
  sheet;
  /** @type {ImageBitmap | undefined} */
  picture;
  /** @type {ImageBitmap | undefined} Drawn in place of the picture and its boxes. */
  preview;
  /** @type {Face | undefined} */
  selected;
  /** @type {Box | undefined} What is being dragged. */
  draft;
  #isDue = false;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    new ResizeObserver(() => this.redraw()).observe(canvas);
  }

  #fittingScale() {
    const { width, height } = this.sheet ?? { width: 1, height: 1 };
    return Math.min(this.canvas.clientWidth / width, this.canvas.clientHeight / height);
  }

  fit() {
    this.scale = this.#fittingScale();
    this.centre = { x: (this.sheet?.width ?? 0) / 2, y: (this.sheet?.height ?? 0) / 2 };
    this.redraw();
  }

  /**
   * @param {number} factor
   * @param {Point} fixed The photo's point that stays where it is.
   */
  zoom(factor, fixed) {
    const scale = Math.max(Math.min(this.scale * factor, LARGEST_SCALE), this.#fittingScale());
    const share = 1 - this.scale / scale;
    this.scale = scale;
    this.pan((fixed.x - this.centre.x) * share, (fixed.y - this.centre.y) * share);
  }

  /**
   * @param {number} across In the photo's pixels.
   * @param {number} down
   */
  pan(across, down) {
    this.centre = {
      x: Math.min(Math.max(this.centre.x + across, 0), this.sheet?.width ?? 0),
      y: Math.min(Math.max(this.centre.y + down, 0), this.sheet?.height ?? 0),
    };
    this.redraw();
  }

  /** @param {Box} box Is brought to the middle, unless all of it is in view. */
  reveal([x, y, width, height]) {
    const across = x + width / 2 - this.centre.x;
    const down = y + height / 2 - this.centre.y;
    const fitsAcross = (2 * Math.abs(across) + width) * this.scale <= this.canvas.clientWidth + 1;
    const fitsDown = (2 * Math.abs(down) + height) * this.scale <= this.canvas.clientHeight + 1;
    if (!fitsAcross || !fitsDown) this.pan(across, down);
  }

  /**
   * @param {MouseEvent} event
   * @returns {Point} In the photo.
   */
  pointOf(event) {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    return {
      x: this.centre.x + (event.clientX - left - width / 2) / this.scale,
      y: this.centre.y + (event.clientY - top - height / 2) / this.scale,
    };
  }

  /** At most once a frame, however often it is asked for. */
  redraw() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      this.#draw();
    });
  }

  #draw() {
    const { canvas, sheet } = this;
    const context = canvas.getContext("2d");
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const picture = this.preview ?? this.picture;
    if (!context || !sheet || !picture) return;
    context.translate(canvas.width / 2, canvas.height / 2);
    context.scale(this.scale * devicePixelRatio, this.scale * devicePixelRatio);
    context.translate(-this.centre.x, -this.centre.y);
    context.drawImage(picture, 0, 0, sheet.width, sheet.height);
    if (this.preview) return;

    const style = getComputedStyle(canvas);
    const pixel = 1 / this.scale;
    /**
     * @param {Box[]} boxes
     * @param {string} colour
     * @param {{fill?: number, dash?: number, width?: number}} look
     */
    const outline = (boxes, colour, { fill = 0, dash = 0, width = 2 }) => {
      context.strokeStyle = context.fillStyle = colour;
      context.lineWidth = width * pixel;
      context.setLineDash(dash ? [dash * pixel] : []);
      for (const box of boxes) {
        context.globalAlpha = fill;
        context.fillRect(...box);
        context.globalAlpha = 1;
        context.strokeRect(...box);
      }
    };
    /** @param {Face[]} faces */
    const boxesOf = (faces) => faces.map((face) => face.box);
    const hidden = sheet.faces.filter((face) => !face.keep);
    const kept = sheet.faces.filter((face) => face.keep);
    if (this.selected) outline([this.selected.box], "white", { width: 6 });
    outline(boxesOf(sheet.suggestions), style.getPropertyValue("--suggested"), { dash: 4 });
    outline(boxesOf(hidden), style.getPropertyValue("--hidden"), { fill: 0.35 });
    outline(boxesOf(kept), style.getPropertyValue("--kept"), { width: 3 });
    if (this.draft) outline([this.draft], "white", { dash: 3 });
  }
}
