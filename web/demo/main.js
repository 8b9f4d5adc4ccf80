// The page: a photo or the camera goes to a worker, and what comes back is shown.

import { draw } from "./draw.js";
import { Helper } from "./helper.js";

/** @import {View} from "./worker.js" */

/** @param {string} selector */
const element = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
/** @param {string} selector */
const input = (selector) => /** @type {HTMLInputElement} */ (element(selector));

const canvas = /** @type {HTMLCanvasElement} */ (element("canvas"));
const save = input("#save");

let helper = new Helper();
/** @type {{name: string, type: string} | undefined} Of the copy, once a photo is shown. */
let copy;
/** @type {HTMLVideoElement | undefined} */
let camera;

const view = () => /** @type {View} */ (input("[name=view]:checked").value);

/** @param {unknown[]} faces */
const counted = (faces) => `${faces.length || "No"} face${faces.length === 1 ? "" : "s"}`;

/**
 * @param {string} text
 * @param {boolean} [isFailure]
 */
function say(text, isFailure = false) {
  if (element("#status").textContent !== text) element("#status").textContent = text;
  element("#status").classList.toggle("failed", isFailure);
}

/** Ends whatever was under way, so that a slow photo never holds up the next. */
function startAfresh() {
  helper.end();
  helper = new Helper();
  const stream = camera?.srcObject;
  if (stream instanceof MediaStream) stream.getTracks().forEach((track) => track.stop());
  camera = copy = undefined;
  save.disabled = canvas.hidden = true;
  element("#invitation").hidden = false;
  element("#camera").textContent = "Turn on the camera";
  say("");
}

/**
 * @param {string} what
 * @returns {(failure: Error) => void}
 */
const failed = (what) => (failure) => {
  startAfresh();
  say(`${what}: ${failure.message}`, true);
};

async function showPhoto() {
  const wanted = view();
  const shown = await helper.ask("show", wanted);
  element("#invitation").hidden = true;
  draw(canvas, shown, wanted);
  return shown.faces;
}

/**
 * @param {Blob | ImageBitmap} source
 * @param {string} name
 */
async function open(source, name) {
  startAfresh();
  say("Looking…");
  try {
    await helper.ask("glance", source);
    say(`${counted(await showPhoto())} so far. Looking for small and turned ones…`);
    const isPng = source instanceof Blob && source.type === "image/png";
    const stem = name.replace(/\.[^.]*$/, "");
    copy = {
      name: `${stem}-hidden.${isPng ? "png" : "jpg"}`,
      type: isPng ? "image/png" : "image/jpeg",
    };
    await helper.ask("search");
    const faces = await showPhoto();
    say(`${counted(faces)} found.${faces.length > 0 ? "" : " There is nothing to hide."}`);
    save.disabled = faces.length === 0;
  } catch (failure) {
    failed(`${name} could not be searched`)(/** @type {Error} */ (failure));
  }
}

async function film() {
  startAfresh();
  const video = (camera = Object.assign(document.createElement("video"), {
    muted: true,
    playsInline: true,
  }));
  element("#camera").textContent = "Turn off the camera";
  if (!isSecureContext) throw new Error("a browser allows that only over HTTPS");
  const stream = await navigator.mediaDevices.getUserMedia({
    video: { width: 640, facingMode: "user" },
  });
  // Something else may have been chosen while the browser was asking.
  if (camera !== video) return stream.getTracks().forEach((track) => track.stop());
  video.srcObject = stream;
  await video.play();
  while (camera === video) {
    const [wanted, own] = [view(), helper];
    const shown = await own.ask("follow", await createImageBitmap(video), wanted);
    element("#invitation").hidden = true;
    draw(canvas, shown, wanted);
    say(`${counted(shown.faces)} in view.`);
    save.disabled = false;
    await new Promise(requestAnimationFrame);
  }
}

/** The page then shows what was saved. A camera's frame is first searched as a photo would be. */
async function saveCopy() {
  if (view() === "boxes") input("[value=blur]").checked = true;
  if (camera) await open(await createImageBitmap(camera), "camera");
  if (!copy || save.disabled) return;
  const { name, type } = copy;
  const chosen = view();
  await showPhoto();
  const href = URL.createObjectURL(
    await helper.ask("encode", chosen === "boxes" ? "blur" : chosen, type),
  );
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  say(`Saved as ${name}. Look at it before you publish it.`);
}

/** @param {FileList | null | undefined} files */
function openFirst(files) {
  if (files?.length) open(files[0], files[0].name);
}

element("#choose").onclick = () => input("#file").click();
element("#file").onchange = () => {
  openFirst(input("#file").files);
  input("#file").value = "";
};
element("#sample").onclick = async () =>
  open(await (await fetch("sample.png")).blob(), "sample.png");
element("#camera").onclick = () =>
  camera ? startAfresh() : film().catch(failed("The camera could not be used"));
element("#view").onchange = () =>
  copy && showPhoto().catch(failed("The faces could not be hidden"));
save.onclick = () => saveCopy().catch(failed("The copy could not be saved"));
addEventListener("paste", (event) => openFirst(event.clipboardData?.files));
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop" && event instanceof DragEvent) openFirst(event.dataTransfer?.files);
  });
}
