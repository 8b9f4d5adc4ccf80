//! Knowing a file by its contents, and without reading it again where that is safe.

use std::fs::Metadata;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::files::{open_regular, with_slashes};
use crate::{Photo, Result};

/// A file's clock can be this coarse, so a younger file could change again and keep its time.
const CLOCK_TICK: Duration = Duration::from_secs(2);
/// No edit that moves a face leaves every one of these rows alone.
const ROW_STEP: usize = 8;

/// A cryptographic hash, so that a published one gives nothing away.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Digest(#[serde(with = "hex::serde")] [u8; 16]);

impl Digest {
    /// It matches nothing, and stands for contents that are not known.
    pub const UNKNOWN: Self = Self([0; 16]);

    pub fn of(bytes: &[u8]) -> Self {
        Self::from(blake3::Hasher::new().update(bytes))
    }

    /// Of what this one is of, and then of more.
    pub fn followed_by(self, bytes: &[u8]) -> Self {
        Self::from(blake3::Hasher::new().update(&self.0).update(bytes))
    }

    pub fn of_path(path: &Path) -> Self {
        Self::of(with_slashes(path).as_os_str().as_encoded_bytes())
    }

    pub fn of_file(path: &Path) -> Result<Self> {
        Ok(Self::from(blake3::Hasher::new().update_reader(open_regular(path)?)?))
    }

    /// It stays the same when only the file's metadata changes.
    pub fn of_picture(photo: &Photo) -> Self {
        let pixels = photo.pixels();
        let mut hasher = blake3::Hasher::new();
        hasher.update(pixels.size().to_string().as_bytes());
        for y in (0..pixels.size().height).step_by(ROW_STEP) {
            hasher.update(pixels.row(y));
        }
        Self::from(&mut hasher)
    }
}

impl From<&mut blake3::Hasher> for Digest {
    fn from(hasher: &mut blake3::Hasher) -> Self {
        let mut bytes = [0; 16];
        hasher.finalize_xof().fill(&mut bytes);
        Self(bytes)
    }
}

/// A file's contents, and how to tell cheaply that they are still the same.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    pub digest: Digest,
    /// Of its length and times. These are hashed too, since a photo's time says when it was taken.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    stat: Option<Digest>,
}

impl Fingerprint {
    /// The file is read unless its length and times are those of `before`.
    pub fn of_file(path: &Path, before: Option<Self>) -> Result<Self> {
        // Taken first, so that a change during the reading shows next time.
        let stat = stat_of(&path.metadata()?);
        match before {
            Some(before) if stat.is_some() && before.stat == stat => Ok(before),
            _ => Ok(Self { digest: Digest::of_file(path)?, stat }),
        }
    }
}

impl From<Digest> for Fingerprint {
    fn from(digest: Digest) -> Self {
        Self { digest, stat: None }
    }
}

/// When a file came to be as it is. A copy can keep an old time of modification, but not this.
pub(super) fn time_of_change(file: &Metadata) -> Option<SystemTime> {
    #[cfg(unix)]
    let arrived = {
        use std::os::unix::fs::MetadataExt;
        let since = Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec() as u32);
        SystemTime::UNIX_EPOCH.checked_add(since)?
    };
    #[cfg(not(unix))]
    let arrived = file.created().ok()?;
    Some(arrived.max(file.modified().ok()?))
}

fn stat_of(file: &Metadata) -> Option<Digest> {
    let changed = time_of_change(file)?;
    let is_settled = changed.elapsed().is_ok_and(|age| age > CLOCK_TICK);
    let text = format!("{} {:?} {changed:?}", file.len(), file.modified().ok()?);
    is_settled.then(|| Digest::of(text.as_bytes()))
}
