//! Photos and their mipmaps on the device, as bytes.
//!
//! A page is one buffer, and holds as many photos as fit. A photo too large for one is cut into
//! bands of rows, each with its own mipmaps.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Kernels;
use super::network::{Tensors, words};
use crate::array::{Commands, Device};
use crate::geometry::{Rect, Size};
use crate::imaging::{Scaling, View, mipmap_count};
use crate::model::Framing;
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

    /// Resamples each rectangle to a square, as one input of the current tensor. For a second
    /// look, it takes in a mirror the box that the network placed there, with this framing.
    pub fn sample(
        &self,
        crops: &[(&View, Rect)],
        side: usize,
        second_look: Option<Framing>,
        tensors: &Tensors,
        kernels: &Kernels,
        commands: &mut Commands,
    ) -> Result<()> {
        // Pages go in order, so a rectangle's first band is done first.
        let mut jobs: BTreeMap<usize, Vec<Vec<u32>>> = BTreeMap::new();
        for (input, &(image, rect)) in crops.iter().enumerate() {
            let rect = image.turn.undo_rect(rect, image.mipmaps.full().size());
            let (image, reach) = match second_look {
                // A mipmap's pixel is no larger than a step.
                None => (*image, (rect.height() / side as f64).max(1.0)),
                // Only the device knows which rows it will read.
                Some(_) => (image.mirrored(), f64::INFINITY),
            };
            let bands = self.bands_under(image.number, rect.top - reach..rect.bottom + reach);
            for (number, band) in bands.iter().enumerate() {
                let own = words([input, usize::from(number == 0)]);
                jobs.entry(band.page)
                    .or_default()
                    .push([&own, &*band.job(&image, rect, side)].concat());
            }
        }
        let framing = second_look.map_or([0.0; 2], |Framing { context, margin }| [context, margin]);
        for (page, jobs) in jobs {
            let mut parameters = words([side, jobs.len(), second_look.is_some().into()]).to_vec();
            parameters.extend(framing.map(|value| (value as f32).to_bits()));
            parameters.extend(jobs.concat());
            let buffers = [&self.pages[page], tensors.current.buffer(), tensors.places.buffer()];
            commands.dispatch(&kernels.sample, &parameters, &buffers, jobs.len() * side * side)?;
        }
        Ok(())
    }

    /// At least one, which fills in what lies outside the photo.
    fn bands_under(&self, photo: usize, rows: Range<f64>) -> &[Band] {
        let bands = &self.bands[photo];
        let holding = |y: f64| bands[1..].partition_point(|band| band.first_row as f64 <= y);
        let first = holding(rows.start);
        &bands[first..=holding(rows.end).max(first)]
    }
}

impl Band {
    /// As `Job` in `sample.wgsl`, from its `quarter_turns` on. The rectangle is before the turn.
    fn job(&self, image: &View, rect: Rect, side: usize) -> Vec<u32> {
        let photo = image.mipmaps.full();
        let Plane { start, size, channels } = self.planes[0];
        let mut job = words([
            image.turn.quarters(),
            usize::from(image.is_mirrored),
            start,
            self.first_row,
            size.height,
            self.planes.len() - 1,
            size.width,
            photo.size().height,
            channels,
        ])
        .to_vec();
        job.extend(words(photo.order().colours()));
        let [across, down] = [rect.width(), rect.height()].map(|length| length / side as f64);
        let geometry = [rect.left, rect.top, across, down, image.oversampling];
        job.extend(geometry.map(|value| (value as f32).to_bits()));
        let Scaling { gain, offset, black } = image.scaling;
        job.extend([gain, offset, black].map(f32::to_bits));
        job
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
