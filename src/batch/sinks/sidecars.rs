//! Face regions in an XMP sidecar for each photo.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::{Config, Frame, Medium, Names, Sink, Source, Target, Work, Writer};
use crate::decode::Embedded;
use crate::error::InFile;
use crate::files::{is_dash, open_regular};
use crate::report::{Format, Sidecar};
use crate::{Error, Result};

pub(super) struct Sidecars;

struct SidecarWriter {
    source: Source,
}

impl Sink for Sidecars {
    fn target(&self, config: &Config, named: &[PathBuf]) -> Result<Option<Target>> {
        if let Some(folder) = &config.output {
            return Target::folder(folder, named).map(Some);
        }
        let has_dash = named.iter().any(|path| is_dash(path));
        ensure!(
            !has_dash,
            InvalidOption,
            "standard input has no folder for a sidecar: give an output"
        );
        Ok(Some(Target::Beside))
    }

    fn names(&self, place: PathBuf, _: &Source) -> Names {
        Names::Single(place.with_added_extension("xmp"))
    }

    fn open(&self, source: &Source, medium: Medium, _: &mut Work) -> Result<Box<dyn Writer>> {
        medium.check_photo(Format::Xmp)?;
        Ok(Box::new(SidecarWriter { source: source.clone() }))
    }

    fn merges_files(&self) -> bool {
        true
    }
}

impl Writer for SidecarWriter {
    fn write(&mut self, mut frame: Frame, work: &mut Work) -> Result<()> {
        if !frame.findings.left_out {
            frame.findings.output = self.add_regions(&frame, work)?;
        }
        work.findings.push(frame.findings);
        Ok(())
    }
}

impl SidecarWriter {
    /// Returns the sidecar's path as shown, unless it had nothing to gain.
    fn add_regions(&self, frame: &Frame, work: &mut Work) -> Result<Option<String>> {
        let path = work.path(1);
        let boxes = frame.marks.iter().map(|mark| mark.visible_in(&frame.photo));
        let boxes = boxes.collect::<Result<Vec<_>>>().map_err(|error| frame.blame(error))?;
        if boxes.is_empty() {
            return Ok(None);
        }
        // Photo managers read this sidecar in place of the others, and its regions in place of the
        // photo's. So a new one starts as a copy of another, and every one has all of their regions.
        let mut packets = Vec::new();
        for other in [path.clone()].into_iter().chain(self.other_sidecars()) {
            packets.extend(contents_of(&other)?.map(|contents| (other, contents)));
        }
        let mut sidecar = match packets.first() {
            Some((first, contents)) => Sidecar::new(contents, &frame.photo).in_file(first)?,
            None => Sidecar::new(&[], &frame.photo)?,
        };
        for (other, contents) in &packets {
            sidecar.inherit(contents).in_file(other)?;
        }
        if let Some(packet) = Embedded::in_file(&self.source.bytes()?).xmp
            && sidecar.inherit(&packet).is_err()
        {
            work.note("its own XMP is malformed, so no region was taken from it");
        }
        sidecar.add_faces(&boxes).in_file(&path)?;
        if !sidecar.is_changed && path.exists() {
            return Ok(None);
        }
        // A link is written through, and stays a link.
        let real = if path.is_symlink() { path.canonicalize().in_file(&path)? } else { path };
        work.stage(&real, sidecar.text().as_bytes()).map(Some)
    }

    /// `photo.jpg.xmp` and `photo.xmp`, beside the photo.
    fn other_sidecars(&self) -> impl Iterator<Item = PathBuf> {
        let photo = Some(&self.source.path).filter(|photo| !is_dash(photo));
        let with = |photo: &PathBuf, ending| {
            [photo.with_added_extension(ending), photo.with_extension(ending)]
        };
        photo.into_iter().flat_map(move |photo| [with(photo, "xmp"), with(photo, "XMP")]).flatten()
    }
}

fn contents_of(path: &Path) -> Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    match open_regular(path) {
        Err(Error::NotFound(_)) => Ok(None),
        file => file.in_file(path)?.read_to_end(&mut bytes).map(|_| Some(bytes)).in_file(path),
    }
}
