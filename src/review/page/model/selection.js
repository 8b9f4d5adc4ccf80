// Which faces are in view, and which are selected. Selecting never changes a face.

import { memo } from "./changes.js";
import { picture } from "./picture.js";
import { set, sheet, tracks } from "./sheet.js";
import { holds } from "./steps.js";
import { suggestions } from "./suggestions.js";

/** @import {Box, Track} from "../types.js" */

/** All that can be selected. */
export const candidatesAndTracks = memo(
  () => [tracks(), suggestions()],
  () => [...tracks(), ...(suggestions() ?? [])],
);

export const selected = memo(
  () => [candidatesAndTracks(), sheet.selection],
  () => {
    const chosen = Map.groupBy(sheet.selection, (own) => own.number);
    return candidatesAndTracks().filter((track) =>
      chosen
        .get(track.number)
        ?.some((own) => !own.isSuggestion === !track.isSuggestion && holds(track, own)),
    );
  },
);

/** The boxes of the picture that is shown, each with its track. */
export const inView = memo(
  () => [candidatesAndTracks(), picture.shown],
  () => {
    const { frame = -1, faces = [] } = picture.shown ?? {};
    const present = candidatesAndTracks().filter(
      ({ first, last }) => first <= frame && frame <= last,
    );
    return present.flatMap((track) => {
      const own =
        track.number === null ? [track] : faces.filter((face) => face.track === track.number);
      return own.map(({ box }) => /** @type {{track: Track, box: Box}} */ ({ track, box }));
    });
  },
);

/**
 * @param {Track | undefined} track
 * @param {boolean} [isAdded] If so, the others stay selected, and this one is toggled.
 */
export function select(track, isAdded = false) {
  const others = isAdded ? selected().filter((own) => own !== track) : [];
  const isToggledOff = isAdded && others.length < selected().length;
  set({ selection: track && !isToggledOff ? [...others, track] : others, draft: undefined });
}

/** With all selected already, it selects none. */
export function selectAll() {
  const isAll = selected().filter((track) => !track.isSuggestion).length === tracks().length;
  set({ selection: isAll ? [] : tracks(), draft: undefined });
}
