//! Photos and their mipmaps on the device, as bytes.
//!
//! A page is one buffer, and holds as many photos as fit. A photo too large for one is cut into
//! bands of rows, each with its own mipmaps.

use std::collections::BTreeMap;

use super::Kernels;
use super::network::words;
use crate::array::{Commands, Device, DeviceArray};
use crate::geometry::{Rect, Size};
use crate::imaging::{View, mipmap_count};
use crate::{Pixels, Result};

/// A mipmap's pixel is one word.
const HALF_CHANNELS: usize = 4;

pub(super) struct Photos {
    pages: Vec<wgpu::Buffer>,
    /// For each photo, from the top.
    bands: Vec<Vec<Band>>,
}

struct Band {
    page: usize,
    first_row: usize,
    /// The photo's own rows, and then each mipmap's.
    planes: Vec<Plane>,
}

#[derive(Clone, Copy)]
struct Plane {
    /// In bytes, from the page's start.
    start: usize,
    size: Size,
    channels: usize,
}

impl Plane {
    fn end(&self) -> usize {
        (self.start + self.size.area() * self.channels).next_multiple_of(4)
    }
}

fn planes_from(start: usize, size: Size, channels: usize, mipmaps: usize) -> Vec<Plane> {
    let half = |plane: &Plane| {
        Some(Plane {
            start: plane.end(),
            size: plane.size.map(|side| side.div_ceil(2)),
            channels: HALF_CHANNELS,
        })
    };
    std::iter::successors(Some(Plane { start, size, channels }), half).take(1 + mipmaps).collect()
}

impl Photos {
    /// The mipmaps are only recorded in `commands`.
    pub fn upload(
        photos: &[Pixels],
        page_bytes: usize,
        device: &Device,
        kernels: &Kernels,
        commands: &mut Commands,
    ) -> Result<Self> {
        let mut page_ends = Vec::new();
        let bands: Vec<Vec<Band>> =
            photos.iter().map(|photo| lay_out(photo, page_bytes, &mut page_ends)).collect();
        let pages = page_ends.iter().map(|&end| device.buffer(end as u64));
        let pages = pages.collect::<std::result::Result<Vec<_>, _>>()?;
        for (photo, band) in photos
            .iter()
            .zip(&bands)
            .flat_map(|(photo, own)| own.iter().map(move |band| (photo, band)))
        {
            let page = &pages[band.page];
            let full = band.planes[0];
            let mut bytes = Vec::with_capacity(full.end() - full.start);
            (0..full.size.height)
                .for_each(|y| bytes.extend_from_slice(photo.row(band.first_row + y)));
            bytes.resize(full.end() - full.start, 0);
            device.write(page, full.start as u64, &bytes);
            commands.traffic.bytes_up += bytes.len() as u64;
            for [source, half] in band.planes.array_windows() {
                let parameters = words([
                    source.start,
                    source.channels,
                    source.size.width,
                    source.size.height,
                    half.start / 4,
                ]);
                commands.dispatch(&kernels.halve, &parameters, &[page], half.size.area())?;
            }
        }
        Ok(Self { pages, bands })
    }

    /// Resamples each rectangle to a square, as one input of `tensor`.
    pub fn sample(
        &self,
        crops: &[(&View, Rect)],
        side: usize,
        tensor: &DeviceArray,
        kernels: &Kernels,
        commands: &mut Commands,
    ) -> Result<()> {
        // Pages go in order, so a rectangle's first band is done first.
        let mut jobs: BTreeMap<usize, Vec<Vec<u32>>> = BTreeMap::new();
        for (input, (image, rect)) in crops.iter().enumerate() {
            for (page, job) in self.jobs_for(input, image, *rect, side) {
                jobs.entry(page).or_default().push(job);
            }
        }
        for (page, jobs) in jobs {
            let parameters = [words([side, jobs.len()]).to_vec(), jobs.concat()].concat();
            let buffers = [&self.pages[page], tensor.buffer()];
            commands.dispatch(&kernels.sample, &parameters, &buffers, jobs.len() * side * side)?;
        }
        Ok(())
    }

    /// As `Job` in `sample.wgsl`, for each band that the rectangle may touch, with its page.
    fn jobs_for(
        &self,
        input: usize,
        image: &View,
        rect: Rect,
        side: usize,
    ) -> Vec<(usize, Vec<u32>)> {
        let photo = image.mipmaps.full();
        let bands = &self.bands[image.number];
        let rect = image.turn.undo_rect(rect, photo.size());
        let ratio = rect.width().min(rect.height()) / side as f64 / image.oversampling;
        let level = ((ratio as usize).max(1).ilog2() as usize).min(bands[0].planes.len() - 1);
        let rect = rect.scaled(0.5_f64.powi(level as i32));
        let whole = photo.size().map(|side| side.div_ceil(1 << level));
        let scaling = image.scaling;
        let geometry =
            [rect.left, rect.top, rect.width() / side as f64, rect.height() / side as f64];
        let floats = geometry.map(|value| value as f32).into_iter().chain([
            scaling.gain,
            scaling.offset,
            scaling.black,
        ]);

        let mut jobs = Vec::new();
        for (number, band) in bands.iter().enumerate() {
            let plane = band.planes[level];
            let first_row = band.first_row >> level;
            let is_above = ((first_row + plane.size.height) as f64) < rect.top - 1.0
                && number + 1 < bands.len();
            let is_below = first_row as f64 > rect.bottom + 1.0 && !jobs.is_empty();
            if is_above || is_below {
                continue;
            }
            let is_first = usize::from(jobs.is_empty());
            let mut job = words([
                input,
                is_first,
                image.turn.quarters(),
                usize::from(image.is_mirrored),
                plane.start,
                first_row,
                plane.size.height,
                whole.width,
                whole.height,
                plane.channels,
            ])
            .to_vec();
            job.extend(words(photo.order().colours()));
            job.extend(floats.clone().map(f32::to_bits));
            jobs.push((band.page, job));
        }
        jobs
    }
}

/// No two bands of a photo share a page, since their jobs would add to one input at once.
fn lay_out(photo: &Pixels, page_bytes: usize, page_ends: &mut Vec<usize>) -> Vec<Band> {
    let size = photo.size();
    let channels = photo.order().channels();
    let mipmaps = mipmap_count(size);
    let planes = |start: usize, rows: usize| {
        planes_from(start, Size { height: rows, ..size }, channels, mipmaps)
    };
    let end_of = |planes: &[Plane]| planes[mipmaps].end();
    // So many rows make one of the coarsest mipmap.
    let unit = 1 << mipmaps;
    let band_rows = unit * (page_bytes / end_of(&planes(0, unit))).max(1);

    let mut bands = Vec::new();
    for first_row in (0..size.height).step_by(band_rows) {
        let rows = band_rows.min(size.height - first_row);
        let shared = page_ends
            .last()
            .filter(|&&end| first_row == 0 && end_of(&planes(end, rows)) <= page_bytes);
        let planes = planes(shared.copied().unwrap_or(0), rows);
        if shared.is_some() {
            page_ends.pop();
        }
        page_ends.push(end_of(&planes));
        bands.push(Band { page: page_ends.len() - 1, first_row, planes });
    }
    bands
}
