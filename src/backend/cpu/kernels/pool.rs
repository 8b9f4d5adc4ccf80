//! A maximum pool of stride 2.

use std::array::from_fn;

use super::{Band, Pace, Scratch, Step};
use crate::network::pooled;
use crate::simd::{Isa, Kernel, LANES, Lanes, Simd};

pub(crate) struct Pool {
    /// 2 or 3.
    pub window: usize,
    pub pitch: usize,
}

impl Step for Pool {
    fn name(&self) -> &'static str {
        "pool"
    }

    fn pace(&self) -> Pace {
        Pace { read: self.window, advance: 2, ..Pace::ROW_BY_ROW }
    }

    fn side_after(&self, side: usize) -> usize {
        pooled(side, self.window)
    }

    fn pitch(&self) -> usize {
        self.pitch
    }

    fn multiply_adds(&self) -> usize {
        0
    }

    fn run(&self, isa: Isa, band: Band, _: &mut Scratch) {
        match self.window {
            2 => isa.run(Job::<2>(band)),
            _ => isa.run(Job::<3>(band)),
        }
    }
}

struct Job<'a, const SIDE: usize>(Band<'a>);

impl<const SIDE: usize> Kernel for Job<'_, SIDE> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, s: S) {
        let Band { input, from, output, to, top } = self.0;
        let vectors = to.pitch / LANES;
        // A window that hangs over the edge repeats its last row or column.
        let rows: [usize; SIDE] =
            from_fn(|y| from.read_at((2 * top + y).min(from.size.height - 1)));
        let targets = output[to.write_at(top)..].chunks_mut(to.line).take(to.images);
        for (image, target) in targets.enumerate() {
            let lines: [&[Lanes]; SIDE] =
                rows.map(|row| input[row + image * from.line..][..from.line].as_chunks().0);
            let pixels = target.as_chunks_mut().0.chunks_exact_mut(vectors).take(to.size.width);
            for (x, pixel) in pixels.enumerate() {
                let columns: [usize; SIDE] =
                    from_fn(|i| (2 * x + i).min(from.size.width - 1) * vectors);
                for (vector, target) in pixel.iter_mut().enumerate() {
                    let mut largest = s.load(&lines[0][columns[0] + vector]);
                    for i in 1..SIDE * SIDE {
                        largest =
                            s.max(largest, s.load(&lines[i / SIDE][columns[i % SIDE] + vector]));
                    }
                    s.store(largest, target);
                }
            }
        }
    }
}
