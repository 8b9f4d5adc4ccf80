//! A page for checking and correcting what will be hidden, and for writing the copies. It is
//! served to this machine alone.
//!
//! ```no_run
//! use mtcnn::batch::{Job, Task};
//! use mtcnn::review::Review;
//!
//! let detector = mtcnn::Detector::new();
//! let suggester = mtcnn::Detector::builder().threshold(0.2).build()?;
//! let job = Job::new(&detector, Task::Anonymize(Default::default()));
//! let review = Review::of_job(job.inputs(["holiday"]).output("public"), &suggester, 0)?;
//! println!("{}", review.url());
//! review.serve();
//! # Ok::<(), mtcnn::Error>(())
//! ```

mod api;
mod edit;
mod export;
mod faces;
mod follow;
mod footage;
mod page;
mod pictures;
mod project;
mod search;
mod server;
mod suggestions;

use std::fmt;
use std::path::{Path, PathBuf};

use self::api::Api;
use self::project::Project;
use self::server::Server;
use crate::batch::{Halves, Job, Task};
use crate::decode::has_photo_extension;
use crate::render::AnonymizeOptions;
use crate::video::is_video;
use crate::{Cancel, Detector, Photo, Result};

/// How to [`Review::open`]. Start from `default()` and set fields.
#[derive(Debug, Clone, PartialEq, Default)]
#[non_exhaustive]
pub struct ReviewOptions {
    /// On 127.0.0.1. With 0, any free one.
    pub port: u16,
    /// Where the records' paths start.
    pub relative_to: PathBuf,
    /// How faces are hidden at first.
    pub preview: AnonymizeOptions,
}

/// A server on the loopback address, behind a random token. It serves only its own inputs.
pub struct Review {
    server: Server,
    api: Api,
}

impl Review {
    /// Starts to listen, for a job that anonymizes. What `suggester` finds is offered as well.
    ///
    /// Edits go to the job's [file of faces](Job::faces_from), or where it
    /// [saves its records](Job::save_records), or else to a file beside its output. With a `port`
    /// of 0, any free one is taken.
    pub fn of_job(job: Job, suggester: &Detector, port: u16) -> Result<Self> {
        let project = Project::open(Halves::of(job)?, suggester)?;
        // A browser keeps unsaved edits for the port at which they were made.
        let earlier = project.earlier_port().filter(|_| port == 0);
        let server = match earlier.and_then(|earlier| Server::listen(earlier).ok()) {
            Some(server) => server,
            None => Server::listen(port)?,
        };
        project.writer()?.set_port(server.port)?;
        Ok(Self { server, api: Api::new(project) })
    }

    /// Like [`of_job`](Self::of_job), for correcting a file of records and writing no copies.
    pub fn open(
        faces: impl AsRef<Path>,
        suggester: &Detector,
        options: ReviewOptions,
    ) -> Result<Self> {
        let mut job = Job::new(suggester, Task::Anonymize(options.preview));
        if !options.relative_to.as_os_str().is_empty() {
            job = job.relative_to(options.relative_to);
        }
        Self::of_job(job.faces_from(faces.as_ref()), suggester, options.port)
    }

    /// Whether a path is to be taken for records, being no folder, photo or video.
    pub fn is_records(path: impl AsRef<Path>) -> bool {
        let path = path.as_ref();
        let is_image = || crate::decode::Encoded::open(path, Photo::DEFAULT_MAX_PIXELS).is_ok();
        !(path.is_dir()
            || has_photo_extension(path)
            || is_image()
            || is_video(path, &Cancel::new()))
    }

    /// The page's address, with its token.
    pub fn url(&self) -> String {
        self.server.url()
    }

    /// The file that edits are saved to.
    pub fn records(&self) -> &Path {
        &self.api.project.location.records
    }

    /// Searches and answers until the job's detector is [cancelled](Detector::until).
    pub fn serve(&self) {
        let Api { project, exporter, .. } = &self.api;
        std::thread::scope(|scope| {
            scope.spawn(|| search::images(project));
            scope.spawn(|| search::videos(project));
            scope.spawn(|| follow::drawn_boxes(project));
            scope.spawn(|| exporter.work(project));
            self.server.serve(&project.detector().cancel, |call| self.api.answer(call));
        });
    }
}

impl fmt::Debug for Review {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Review").field("port", &self.server.port).finish_non_exhaustive()
    }
}
