// Starts the page. `model/` knows the job and its edits, and each module of `view/` shows a part.

import { onChange } from "./model/changes.js";
import { listed } from "./model/order.js";
import { startSending } from "./model/outbox.js";
import { keepRefreshing, project, refresh } from "./model/project.js";
import { open, sheet } from "./model/sheet.js";
// The stage asks for the picture, so it comes before the views that tell whether that has come.
import "./view/stage.js";
import "./view/export.js";
import "./view/keys.js";
import "./view/masks.js";
import "./view/timeline.js";
import { canvas } from "./view/viewport.js";

await refresh();
onChange(() => {
  document.body.classList.toggle("single", project.inputs.size === 1);
  if (!project.inputs.has(sheet.key) && listed().length > 0) open(listed()[0].key);
});
const remembered = location.hash.slice(1);
open(project.inputs.has(remembered) ? remembered : (listed()[0]?.key ?? ""));
canvas.focus();
startSending();
keepRefreshing();
