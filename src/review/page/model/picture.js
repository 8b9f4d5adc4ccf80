// The picture in view. One is fetched at a time, so scrubbing skips to the latest that is wanted.

import { get, reasonOf, request } from "./api.js";
import { changed } from "./changes.js";
import { project } from "./project.js";
import { sheet } from "./sheet.js";

/** @import {FrameFaces} from "../types.js" */
/** @typedef {FrameFaces & {key: string, frame: number, bitmap: ImageBitmap}} Picture */

export const picture = {
  /** @type {Picture | undefined} */
  shown: undefined,
  /** Whether that, or the failure, is what is wanted. */
  isCurrent: false,
  failure: "",
};

/** Stands for all that decided the last picture that was fetched. */
let fetched = "";
/** @type {{key: string, stop: AbortController} | undefined} */
let fetching;

/** @param {number} side The most pixels that are of use along the longer side. */
export function updatePicture(side) {
  const { key, frame, input, view } = sheet;
  if (fetching && fetching.key !== key) fetching.stop.abort();
  if (picture.shown?.key !== key) picture.shown = undefined;
  const route = `inputs/${key}/frames/${frame}`;
  const version = view === "original" ? "original" : "hidden";
  // A video's faces grow all the time while it is searched, but not in the frames that it has.
  const faces = input?.status === "searching" ? "" : input?.digest;
  const masks = view === "original" ? "" : project.job.masks;
  const wanted = JSON.stringify([route, side, faces, masks, input?.generation, project.server]);
  picture.isCurrent = wanted === fetched && !fetching;
  if (!input) picture.failure = "";
  if (!input || fetching || picture.isCurrent) return;

  const stop = new AbortController();
  const { signal } = stop;
  fetching = { key, stop };
  const bitmap = request(`${route}/${version}/${side}`, { signal })
    .then((response) => response.blob())
    .then((blob) => createImageBitmap(blob));
  Promise.all([bitmap, get(`${route}/faces`, signal)])
    .then(([bitmap, faces]) => {
      picture.shown?.bitmap.close();
      const { width, height } = bitmap;
      picture.shown = { width, height, faces: [], ...faces, key, frame, bitmap };
      picture.failure = "";
    })
    .catch((failure) => (picture.failure = signal.aborted ? "" : reasonOf(failure)))
    .finally(() => {
      fetched = signal.aborted ? "" : wanted;
      fetching = undefined;
      changed();
    });
}
