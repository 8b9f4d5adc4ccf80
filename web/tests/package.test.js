// Run where the package is installed, beside `photo.rgba`: the astronaut, at 512x512.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { Detector, Tracker } from "mtcnn-native";

const photo = { data: readFileSync("photo.rgba"), width: 512, height: 512 };
const [native] = JSON.parse(readFileSync("native.json")).faces;
const detector = await Detector.create();

const numbers = (face) => [...face.box, face.confidence, ...Object.values(face.keypoints).flat()];

test("it gives the native face", () => {
  const [face, ...others] = detector.detect(photo);
  assert.deepEqual(
    [Object.keys(face), Object.keys(face.keypoints), others],
    [Object.keys(native), Object.keys(native.keypoints), []],
  );
  numbers(face).forEach((value, index) =>
    assert.ok(Math.abs(value - numbers(native)[index]) < 0.1),
  );
});

test("each option takes effect", async () => {
  const found = async (options, image = photo) => (await Detector.create(options)).detect(image);
  assert.deepEqual(await found({ minFace: 400 }), []);
  assert.deepEqual(await found({ maxFace: 20 }), []);
  assert.deepEqual(await found({ threshold: 1 }), []);
  const turned = {
    ...photo,
    data: new Uint8Array(new Uint32Array(Uint8Array.from(photo.data).buffer).reverse().buffer),
  };
  assert.equal((await found({ anyRotation: true }, turned))[0].rotation, 180);
  assert.equal((await found({ forAnonymizing: true }, turned))[0].rotation, 180);

  const model = ["p", "r", "o"].map((stage) => readFileSync(`v1/${stage}net.onnx`));
  const [other] = await found({ model });
  assert.ok(
    Math.abs(other.box[0] - native.box[0]) < 15 &&
      other.box[0] !== detector.detect(photo)[0].box[0],
  );
  const wasm = readFileSync("node_modules/mtcnn-native/dist/mtcnn.wasm");
  assert.equal((await found({ wasm })).length, 1);
});

test("a tracker keeps a face's number as it moves", () => {
  const tracker = new Tracker(detector, { every: 2 });
  const frames = [0, 1, 2].map((frame) => {
    const data = photo.data.subarray(4 * 512 * 4 * frame).subarray(0, 4 * 512 * 400);
    return tracker.track({ data, width: 512, height: 400 }, frame / 25)[0];
  });
  assert.deepEqual(
    frames.map(({ track, filled }) => [track, filled]),
    [
      [1, false],
      [1, true],
      [1, false],
    ],
  );
  assert.ok(Math.abs(frames[0].box[1] - frames[2].box[1] - 8) < 2);
});

test("hiding makes a copy, and spares a face that is kept", () => {
  const faces = detector.detect(photo);
  for (const method of ["blur", "pixelate", "solid"]) {
    assert.deepEqual(detector.detect(detector.anonymize(photo, faces, { method })), [], method);
  }
  assert.deepEqual(
    Buffer.from(detector.anonymize(photo, [{ ...faces[0], keep: true }]).data),
    photo.data,
  );
});

test("a mistake is an error that names it, and spoils nothing", async () => {
  for (const [source, reason] of [
    [undefined, /give \{data/],
    ["photo.jpg", /give \{data/],
    [{ ...photo, width: 511 }, /1046528 RGBA bytes/],
    [{ ...photo, data: new Float32Array(512 * 512) }, /Uint8Array/],
    [{ data: new Uint8Array(), width: 0, height: 0 }, /no pixels/],
  ]) {
    assert.throws(() => detector.detect(source), reason);
  }
  assert.throws(() => detector.anonymize(photo, [{ box: [900, 0, 9, 9] }]), /covers none/);
  assert.throws(() => detector.anonymize(photo, [], { method: "smudge" }), /smudge/);
  assert.throws(() => new Tracker(detector).track(photo, NaN), /time/);
  assert.throws(() => new Detector().detect(photo), /Detector.create/);
  await assert.rejects(Detector.create({ minface: 20 }), /minface is not an option/);
  await assert.rejects(Detector.create({ threshold: 0 }), RangeError);
  await assert.rejects(Detector.create({ threshold: 2 }), RangeError);
  await assert.rejects(Detector.create({ model: Array(3).fill(new Uint8Array(9)) }), /pnet.onnx/);
  assert.equal(detector.detect(photo).length, 1);
});
