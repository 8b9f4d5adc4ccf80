//! A page for checking and correcting a file of faces, served to this machine alone.
//!
//! ```no_run
//! use mtcnn::review::{Review, ReviewOptions};
//!
//! let suggester = mtcnn::Detector::builder().threshold(0.3).build()?;
//! let review = Review::open("faces.jsonl", &suggester, ReviewOptions::default())?;
//! println!("{}", review.url());
//! review.serve();
//! # Ok::<(), mtcnn::Error>(())
//! ```

mod document;
mod pictures;

use std::fmt;
use std::io::{Cursor, Read};
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use subtle::ConstantTimeEq;
use tiny_http::{Header, Method, Request, Response, Server};

use self::document::Document;
use self::pictures::Pictures;
use crate::error::{InFile, contain_panic};
use crate::render::AnonymizeOptions;
use crate::{Detector, Error, Result};

/// Enough that an edit is saved while pictures are being made.
const THREADS: usize = 6;
/// How often a wait looks for a cancellation.
const GLANCE: Duration = Duration::from_millis(100);
/// About 50,000 faces.
const MOST_BODY_BYTES: u64 = 16 << 20;
const HEADERS: [(&str, &str); 4] = [
    ("Content-Security-Policy", "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"),
    ("Referrer-Policy", "no-referrer"),
    ("X-Content-Type-Options", "nosniff"),
    // These are the faces that are to be hidden.
    ("Cache-Control", "no-store"),
];
const TEXT: &str = "text/plain; charset=utf-8";
const JSON: &str = "application/json";
const SCRIPT: &str = "text/javascript; charset=utf-8";
const FILES: [(&str, &str, &str); 6] = [
    ("", "text/html; charset=utf-8", include_str!("page/index.html")),
    ("page.css", "text/css; charset=utf-8", include_str!("page/page.css")),
    ("main.js", SCRIPT, include_str!("page/main.js")),
    ("pointer.js", SCRIPT, include_str!("page/pointer.js")),
    ("sheet.js", SCRIPT, include_str!("page/sheet.js")),
    ("view.js", SCRIPT, include_str!("page/view.js")),
];

/// How to [`Review::open`]. Start from `default()` and set fields.
#[derive(Debug, Clone, PartialEq, Default)]
#[non_exhaustive]
pub struct ReviewOptions {
    /// On 127.0.0.1. With 0, any free one.
    pub port: u16,
    /// Where the records' paths start.
    pub relative_to: PathBuf,
    /// How the preview hides faces.
    pub preview: AnonymizeOptions,
}

/// A server on the loopback address, behind a random token. It serves only the photos in its file.
pub struct Review {
    server: Server,
    port: u16,
    token: String,
    document: Mutex<Document>,
    pictures: Pictures,
}

struct Reply {
    status: u16,
    kind: &'static str,
    body: Vec<u8>,
}

impl Review {
    /// Reads a file of records, and starts to listen. What `suggester` finds is offered as well.
    pub fn open(
        faces: impl AsRef<Path>,
        suggester: &Detector,
        options: ReviewOptions,
    ) -> Result<Self> {
        let faces = faces.as_ref();
        options.preview.check()?;
        let document = Document::open(faces, &options.relative_to).in_file(faces)?;
        let server = Server::http((Ipv4Addr::LOCALHOST, options.port))
            .map_err(|cause| error!(Io, "cannot listen on port {}: {cause}", options.port))?;
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(|cause| error!(Io, "no random token: {cause}"))?;
        Ok(Self {
            port: server.server_addr().to_ip().map_or(options.port, |address| address.port()),
            server,
            token: hex::encode(secret),
            document: Mutex::new(document),
            pictures: Pictures::new(suggester, options.preview),
        })
    }

    /// The page's address, with its token.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    /// The records of frames, which the page does not show.
    pub fn frames_left_out(&self) -> usize {
        self.document().frames
    }

    /// Answers until the detector is [cancelled](Detector::until).
    pub fn serve(&self) {
        let work = || {
            while !self.pictures.detector.cancel.is_cancelled() {
                if let Ok(Some(request)) = self.server.recv_timeout(GLANCE) {
                    self.answer(request);
                }
            }
        };
        std::thread::scope(|scope| (0..THREADS).for_each(|_| drop(scope.spawn(work))));
    }

    fn answer(&self, mut request: Request) {
        let reply = match self.route_of(&request) {
            Some(route) => {
                contain_panic(|| self.reply(&route, &mut request)).unwrap_or_else(Reply::of_error)
            }
            None => Reply::text(403, "Use the whole address that `mtcnn review` printed."),
        };
        let headers = HEADERS.into_iter().chain([("Content-Type", reply.kind)]);
        let headers = headers.filter_map(|(name, value)| Header::from_bytes(name, value).ok());
        let len = Some(reply.body.len());
        let response = Response::new(
            reply.status.into(),
            headers.collect(),
            Cursor::new(reply.body),
            len,
            None,
        );
        // It fails only if the browser has moved on.
        let _ = request.respond(response);
    }

    /// What follows the token. Another site can make its own name lead here, so the name counts too.
    fn route_of(&self, request: &Request) -> Option<String> {
        let host = request.headers().iter().find(|header| header.field.equiv("Host"))?;
        let names = ["127.0.0.1", "localhost"].map(|name| format!("{name}:{}", self.port));
        let path = request.url().split('?').next()?;
        let (token, route) = path.strip_prefix('/')?.split_once('/')?;
        // Every byte is compared, so that the time tells nothing.
        let is_token = bool::from(token.as_bytes().ct_eq(self.token.as_bytes()));
        (is_token && names.contains(&host.value.to_string())).then(|| route.to_owned())
    }

    fn reply(&self, route: &str, request: &mut Request) -> Result<Reply> {
        let ok = |kind, body| Ok(Reply { status: 200, kind, body });
        let method = request.method().clone();
        if let Some((_, kind, text)) = FILES.iter().find(|(name, ..)| *name == route) {
            return ok(kind, text.as_bytes().to_vec());
        }
        if route == "photos" {
            return ok(JSON, self.document().listing().into_bytes());
        }
        let (index, part) =
            self.photo_in(route).ok_or_else(|| error!(NotFound, "there is no such page"))?;
        let path = self.document().path_of(index);
        match (method, part) {
            (Method::Get, "faces") => {
                let photo = self.pictures.load(&path)?;
                ok(JSON, self.document().faces(index, &photo)?.into_bytes())
            }
            (Method::Put, "faces") => {
                let mut body = String::new();
                request.as_reader().take(MOST_BODY_BYTES).read_to_string(&mut body)?;
                let photo = self.pictures.load(&path)?;
                ok(JSON, self.document().save(index, &body, &photo)?.to_string().into_bytes())
            }
            (Method::Get, "image") => ok("image/jpeg", self.pictures.original(&path)?),
            (Method::Get, "preview") => {
                let marks = self.document().marks(index)?;
                ok("image/jpeg", self.pictures.preview(&path, &marks)?)
            }
            (Method::Get, "suggestions") => ok(JSON, self.pictures.suggestions(&path)?),
            _ => Err(error!(NotFound, "there is no such page")),
        }
    }

    /// Photos are asked for by number, as in `photos/3/image`, and never by path.
    fn photo_in<'a>(&self, route: &'a str) -> Option<(usize, &'a str)> {
        let (index, part) = route.strip_prefix("photos/")?.split_once('/')?;
        Some((index.parse().ok().filter(|&index| index < self.document().len())?, part))
    }

    fn document(&self) -> MutexGuard<'_, Document> {
        self.document.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Reply {
    fn text(status: u16, message: &str) -> Self {
        Self { status, kind: TEXT, body: message.into() }
    }

    fn of_error(error: Error) -> Self {
        let status = match error {
            Error::NotFound(_) => 404,
            Error::OutputExists(_) => 409,
            Error::Io(_) | Error::Internal(_) => 500,
            _ => 422,
        };
        Self::text(status, &error.to_string())
    }
}

impl fmt::Debug for Review {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Review").field("port", &self.port).finish_non_exhaustive()
    }
}
