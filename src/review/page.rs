//! The page's own files, which are built in.

macro_rules! files {
    ($($name:literal),+ $(,)?) => { &[$(($name, include_str!(concat!("page/", $name)))),+] };
}

const FILES: &[(&str, &str)] = files![
    "icons.svg",
    "index.html",
    "main.js",
    "model/api.js",
    "model/boxes.js",
    "model/changes.js",
    "model/editing.js",
    "model/history.js",
    "model/order.js",
    "model/outbox.js",
    "model/picture.js",
    "model/player.js",
    "model/project.js",
    "model/selection.js",
    "model/sheet.js",
    "model/steps.js",
    "model/suggestions.js",
    "model/words.js",
    "style/controls.css",
    "style/editor.css",
    "style/layout.css",
    "view/commands.js",
    "view/dom.js",
    "view/export.js",
    "view/keys.js",
    "view/list.js",
    "view/masks.js",
    "view/messages.js",
    "view/pointer.js",
    "view/stage.js",
    "view/strip.js",
    "view/thumbnails.js",
    "view/timeline.js",
    "view/viewport.js",
];

/// Its media type and its text.
pub(super) fn file(route: &str) -> Option<(&'static str, &'static str)> {
    let name = if route.is_empty() { "index.html" } else { route };
    let (_, text) = FILES.iter().find(|(own, _)| *own == name)?;
    let kind = match name.rsplit('.').next()? {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Some((kind, text))
}
