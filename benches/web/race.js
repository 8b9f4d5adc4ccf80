// The detectors of `in_browser.py`. Each takes a photo's ImageData, and gives its faces.

const PEERS = "/race/node_modules";
const STRIDES = [8, 16, 32];
/** YuNet's lowest score, and the IoU of its suppression. */
const FLOOR = 0.3;
const OVERLAP = 0.3;

function iou([ax, ay, aw, ah], [bx, by, bw, bh]) {
  const across = Math.max(Math.min(ax + aw, bx + bw) - Math.max(ax, bx), 0);
  const shared = across * Math.max(Math.min(ay + ah, by + bh) - Math.max(ay, by), 0);
  return shared / (aw * ah + bw * bh - shared);
}

async function ours() {
  const detector = await (await import("/package/index.js")).Detector.create();
  return (image) => detector.detect(image);
}

async function yunet() {
  const ort = await import(`${PEERS}/onnxruntime-web/dist/ort.wasm.min.mjs`);
  ort.env.wasm.numThreads = 1;
  const session = await ort.InferenceSession.create("/yunet/yunet_n_dynamic.onnx");
  return async ({ data, width, height }) => {
    const [across, down] = [width, height].map((side) => Math.ceil(side / 32) * 32);
    const area = across * down;
    const bgr = new Float32Array(3 * area);
    for (let y = 0, from = 0; y < height; y++) {
      for (let to = y * across; to < y * across + width; to++, from += 4) {
        bgr[to] = data[from + 2];
        bgr[area + to] = data[from + 1];
        bgr[2 * area + to] = data[from];
      }
    }
    const outputs = await session.run({ input: new ort.Tensor(bgr, [1, 3, down, across]) });
    const faces = [];
    STRIDES.forEach((stride, level) => {
      const [classes, objects, boxes] = [0, 3, 6].map(
        (own) => outputs[session.outputNames[own + level]].data,
      );
      const columns = across / stride;
      for (let cell = 0; cell < classes.length; cell++) {
        const confidence = Math.sqrt(classes[cell] * objects[cell]);
        if (confidence < FLOOR) continue;
        const [dx, dy, w, h] = boxes.subarray(4 * cell, 4 * cell + 4);
        const size = [Math.exp(w), Math.exp(h)];
        const corner = [
          (cell % columns) + dx - size[0] / 2,
          Math.floor(cell / columns) + dy - size[1] / 2,
        ];
        faces.push({ box: [...corner, ...size].map((side) => side * stride), confidence });
      }
    });
    const kept = [];
    for (const face of faces.sort((a, b) => b.confidence - a.confidence)) {
      if (kept.every(({ box }) => iou(box, face.box) <= OVERLAP)) kept.push(face);
    }
    return kept;
  };
}

/** MediaPipe's names for a detection's class, and for the score in that, are minified. */
function scoreIn(detection) {
  const label = Object.values(detection)
    .flat()
    .find((own) => "index" in own);
  return Object.entries(label).find(([name, own]) => name !== "index" && own > 0)[1];
}

/** Its full-range model, which needs WebGL and sees each photo at 192 pixels. */
async function mediapipe() {
  const folder = `${PEERS}/@mediapipe/face_detection`;
  await new Promise((onload, onerror) => {
    const src = `${folder}/face_detection.js`;
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
  const solution = new globalThis.FaceDetection({ locateFile: (name) => `${folder}/${name}` });
  // It aborts unless it starts with its short-range model.
  solution.setOptions({ model: "short" });
  await solution.initialize();
  solution.setOptions({ model: "full", minDetectionConfidence: FLOOR });
  let found = [];
  solution.onResults(({ detections }) => (found = detections));
  return async (image) => {
    await solution.send({ image });
    return found.map(({ boundingBox: { xCenter, yCenter, width, height }, ...others }) => ({
      box: [xCenter - width / 2, yCenter - height / 2, width, height].map(
        (share, index) => share * (index % 2 ? image.height : image.width),
      ),
      confidence: scoreIn(others),
    }));
  };
}

const makers = { ours, yunet, mediapipe };
const started = {};

/** Each takes its turn on the photo, after one run to warm up on the first. */
export async function race(names, address) {
  const blob = await (await fetch(address)).blob();
  const bitmap = await createImageBitmap(blob, { colorSpaceConversion: "none" });
  const context = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d");
  context.drawImage(bitmap, 0, 0);
  const image = context.getImageData(0, 0, bitmap.width, bitmap.height);
  const results = {};
  for (const name of names) {
    if (!started[name]) await (started[name] = await makers[name]())(image);
    const start = performance.now();
    const faces = await started[name](image);
    results[name] = { faces, milliseconds: performance.now() - start };
  }
  return results;
}
