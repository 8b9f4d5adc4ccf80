// What the server sends and takes. `api/views.rs`, `edit/mod.rs` and `export.rs` have the other end.

/** x, y, width and height, in the frame's pixels. */
export type Box = [number, number, number, number];
export type Point = { x: number; y: number };
export type Size = { width: number; height: number };
/** A face as its record has it. */
export type Face = { box: Box; keep?: boolean; confidence?: number; keypoints?: object };
export type Place = { frame: number; box: Box };

export type Masks = { method: string; shape: string; grow: number; strength: number };
export type Stage = "none" | "waiting" | "writing" | "stopping" | "stopped" | "done";

export interface Input {
  key: string;
  name: string;
  kind: "photo" | "video" | "animation" | "pages";
  status: "waiting" | "searching" | "ready" | "failed";
  message: string | null;
  frames: number;
  expectedFrames: number | null;
  hidden: number;
  kept: number;
  /** Of a photo, once it has been searched for them. */
  suggested: number | null;
  isFollowing: boolean;
  isChecked: boolean;
  isListed: boolean;
  generation: number;
  revision: number;
  digest: string;
}

export interface Changes {
  id: string;
  records: string;
  output: string | null;
  revision: number;
  /** Rises with each change that would change a copy. */
  edition: number;
  masks: Masks;
  problem: string | null;
  export: Stage;
  inputs: Input[];
}

/** A face through its frames, and the place where it is seen best. A photo's have one frame. */
export interface Track extends Place {
  number: number | null;
  first: number;
  last: number;
  keep: boolean;
  confidence: number | null;
  /** Of one that has a single frame. */
  face: Face | null;
  isSuggestion?: boolean;
}

export interface FrameFaces extends Size {
  faces: { box: Box; track: number | null }[];
}

/** The track at a place: all of it, or the part between two frames. */
export interface Span {
  at: Place;
  first?: number | null;
  last?: number | null;
  /** Only the page reads this. */
  number?: number | null;
}

export type Step =
  | { replace: { frame: number; before: Box | null; after: Face | null } }
  | { keep: Span[] }
  | { hide: Span[] }
  | { remove: Span[] }
  | { dismiss: Place }
  | { recall: Place }
  | { check: boolean };

/** A change on its way to the server: of an input, or with `masks` of the whole job. */
export interface Edit {
  id: string;
  key: string;
  /** What it does, in words. */
  label: string;
  generation: number;
  steps: Step[];
  masks?: Masks;
  /** Why it is not saved yet. */
  delay?: string;
  /** Once it is saved. */
  undoing?: Step[];
}

export type Remark = { name: string; message: string; isBlocked: boolean };

export interface Report {
  stage: Stage;
  edition: number;
  done: number;
  total: number;
  unchecked: number;
  unchanged: number;
  written: string[];
  failures: Remark[];
  warnings: Remark[];
  error: string | null;
}
