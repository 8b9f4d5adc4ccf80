//! The kernels and the engine, against the naive reference and against tract.

use std::sync::Arc;

use super::engine::Source;
use super::kernels::{Band, Direct, Pool, Ring, Strided, Winograd};
use super::step::{Scratch, Step};
use super::*;
use crate::array::Array;
use crate::geometry::Turn;
use crate::imaging::{Mipmaps, Scaling};
use crate::network::Layer;
use crate::network::reference::{self, Plan, Plane};
use crate::random::Random;
use crate::{PixelOrder, Pixels};

const NAN: Lanes = Lanes([f32::NAN; LANES]);
const THREE: Plan = Plan::kernel(3);
const TWO: Plan = Plan::kernel(2);
const ONE: Plan = Plan::kernel(1);

fn tensor(random: &mut Random, size: Size, channels: usize) -> Array<Lanes> {
    let values = (0..size.area() * channels).map(|_| Lanes([(); LANES].map(|()| random.next())));
    Array::from_vec(&[size.height, channels, size.width], values.collect()).unwrap()
}

/// One lane of `[height, channels, width]`.
fn planar_lane(tensor: &Array<Lanes>, index: usize) -> Plane {
    lane(&tensor.view().permute(&[0, 2, 1]).unwrap(), index)
}

/// One lane of `[height, width, channels]`.
fn lane(tensor: &ArrayView<Lanes>, index: usize) -> Plane {
    let values = tensor.map(|value| value.0[index]).to_vec();
    let channels = tensor.shape()[2];
    let rows = values.chunks(tensor.shape()[1] * channels);
    rows.map(|row| row.chunks(channels).map(<[f32]>::to_vec).collect()).collect()
}

#[track_caller]
fn assert_close(found: &Plane, expected: &Plane) {
    let shape = |plane: &Plane| [plane.len(), plane[0].len(), plane[0][0].len()];
    assert_eq!(shape(found), shape(expected));
    for (found, expected) in found.concat().concat().iter().zip(expected.concat().concat()) {
        assert!((found - expected).abs() <= 1e-4, "{found} for {expected}");
    }
}

/// Runs one unpadded step over a whole tensor, whose gaps and unwritten values are NaN.
fn run_step(step: &Step, isa: Isa, (input, from): (Vec<Lanes>, Ring)) -> (Vec<Lanes>, Ring) {
    let ring = step.output(from, step.pace());
    let made = step.pace().made;
    let to = Ring { capacity: ring.height.next_multiple_of(made), stride: ring.stride + 1, ..ring };
    let mut output = vec![NAN; to.len()];
    for top in (0..to.height).step_by(made) {
        let band = Band { input: &input, from, output: &mut output, to, top };
        step.run(isa, band, &mut Scratch::default());
    }
    (output, to)
}

/// Checks a kernel on many sizes and widths.
fn check_kernel(plan: Plan, pack: impl Fn(&Arc<Layer>, Isa) -> Step) {
    let mut random = Random::new(7);
    let least = plan.kernel + plan.pool.unwrap_or(1) - 1;
    let mut sizes = vec![Size::square(24)];
    sizes.extend((14..=47).map(|width| Size { width, height: least + 1 }));
    sizes.push(Size { width: 47, height: least });
    for height in least..=13 {
        sizes.extend((least..=13).map(|width| Size { width, height }));
    }
    for size in sizes {
        // Small tensors can afford enough channels for every size of panel.
        let breadth = if size.area() < 48 { 2 } else { 1 };
        let inputs = 1 + random.below(9 * breadth);
        let outputs = 1 + random.below(18 * breadth);
        let layer = Arc::new(random.layer(inputs, outputs, plan));
        let input = tensor(&mut random, size, inputs);
        let expected: Vec<Plane> =
            (0..LANES).map(|index| reference::layer(&layer, &planar_lane(&input, index))).collect();
        for isa in Isa::available() {
            let pool = plan.pool.map(|window| Step::Pool(Pool::new(window, &layer.slopes)));
            let steps: Vec<Step> = [pack(&layer, isa)].into_iter().chain(pool).collect();
            let start = (input.to_vec(), Ring::whole([size.height, inputs, size.width]));
            let (values, ring) = steps.iter().fold(start, |input, step| run_step(step, isa, input));
            let lines = values.chunks(ring.stride).take(ring.height * ring.channels);
            let values = lines.flat_map(|line| &line[..ring.width]).copied().collect();
            let output = Array::from_vec(&[ring.height, outputs, ring.width], values).unwrap();
            for (index, expected) in expected.iter().enumerate() {
                assert_close(&planar_lane(&output, index), expected);
            }
        }
    }
}

#[test]
fn winograd_matches_the_reference() {
    for tile in [3, 4] {
        check_kernel(THREE, |layer, isa| Step::Winograd(Winograd::pack(layer, tile, isa)));
    }
}

#[test]
fn direct_convolution_matches_the_reference() {
    for plan in [ONE, TWO, THREE, TWO.pooled(2)] {
        check_kernel(plan, |layer, _| Step::Direct(Direct::new(layer)));
    }
}

#[test]
fn strided_convolution_matches_the_reference() {
    check_kernel(THREE.strided(), |layer, isa| Step::Strided(Strided::pack(layer, isa)));
}

#[test]
fn pooling_before_prelu_matches_the_reference_with_negative_slopes() {
    for window in [2, 3] {
        check_kernel(THREE.pooled(window), |layer, isa| {
            Step::Winograd(Winograd::pack(layer, 4, isa))
        });
    }
}

/// Checks three networks of this design, whose widths are random, on inputs of these sizes.
fn check_network(side: usize, plans: &[Plan], sizes: &[Size]) {
    let mut random = Random::new(side as u64);
    let mut workspace = Workspace::default();
    let inputs = if sizes.len() > 1 { Inputs::Tiles } else { Inputs::Crops };
    for _ in 0..3 {
        let network = random.network(side, plans);
        for &size in sizes {
            for isa in Isa::available() {
                let engine = Engine::new(&network, inputs, isa);
                // Nothing that an earlier run left in the workspace may reach a result.
                let junk = Array::full(&[size.height + 4, 3, size.width + 4], NAN).unwrap();
                engine.run(&mut junk.view(), f32::MIN, &mut workspace).unwrap();

                let input = tensor(&mut random, size, 3);
                let output = engine.run(&mut input.view(), f32::MIN, &mut workspace).unwrap();
                let index = random.below(LANES);
                let expected = reference::network(&network, &planar_lane(&input, index));
                assert_close(&lane(&output, index), &expected);
            }
        }
    }
}

/// A window's own size, and tiles of many shapes.
fn tile_sizes(side: usize) -> Vec<Size> {
    let extras = [(0, 0), (0, 1), (3, 0), (19, 5), (21, 28), (89, 2), (52, 52)];
    extras.map(|(across, down)| Size { width: side + across, height: side + down }).into()
}

#[test]
fn pooled_networks_of_any_width_and_depth_match_the_reference() {
    check_network(12, &[THREE.pooled(2), THREE, THREE], &tile_sizes(12));
    check_network(12, &[THREE.pooled(2), TWO, ONE, Plan::kernel(4)], &tile_sizes(12));
    let of_crops: [(usize, &[Plan]); 6] = [
        (24, &[THREE.pooled(3), THREE.pooled(3), TWO, THREE]),
        (24, &[Plan::kernel(24)]),
        (24, &[Plan::kernel(5).pooled(2), THREE, THREE.pooled(3), ONE.pooled(2), TWO]),
        (24, &[THREE, THREE, THREE.pooled(2), THREE.pooled(2), THREE.pooled(2)]),
        (48, &[THREE.pooled(3), THREE.pooled(3), THREE.pooled(2), TWO, THREE]),
        (48, &[ONE.pooled(3), THREE.pooled(2), THREE.pooled(3), THREE, TWO]),
    ];
    for (side, plans) in of_crops {
        check_network(side, plans, &[Size::square(side)]);
    }
}

#[test]
fn strided_and_padded_networks_match_the_reference() {
    let same = THREE.padded();
    let half = THREE.padded().strided();
    check_network(31, &[THREE.strided(), THREE.strided(), THREE, THREE, THREE], &tile_sizes(31));
    let of_crops: [(usize, &[Plan]); 5] = [
        (24, &[half, same, half, same, half, THREE]),
        (48, &[half, same, half, same, same, half, same, same, half, THREE]),
        (13, &[same, same, half, THREE, same, half, half, same, TWO]),
        (22, &[THREE.pooled(2), same, half, ONE, half, half, half, same]),
        (9, &[same, THREE.strided(), same, Plan::kernel(4)]),
    ];
    for (side, plans) in of_crops {
        check_network(side, plans, &[Size::square(side)]);
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn every_vector_kernel_of_x86_gives_the_same_bits() {
    let mut random = Random::new(3);
    let mut workspace = Workspace::default();
    for model in [Model::v1(), Model::v2()] {
        for stage in Stage::ALL {
            let extra = if stage == Stage::Propose { 100 } else { 0 };
            let input =
                tensor(&mut random, Size::square(model.network(stage).input_side + extra), 3);
            let mut run = |isa: Isa| {
                let engine = engine_for(&model, stage, isa);
                engine.run(&mut input.view(), f32::MIN, &mut workspace).unwrap().to_vec()
            };
            let expected = run(Isa::fastest());
            for isa in Isa::available().into_iter().skip(1) {
                assert!(run(isa) == expected, "{} of {}", stage.name(), isa.name());
            }
        }
    }
}

fn random_rectangle(random: &mut Random, image: Size) -> Rect {
    let left = f64::from(random.next() + 0.5) * image.width as f64 / 2.0;
    let top = f64::from(random.next() + 0.5) * image.height as f64 / 2.0;
    let width = 1.0 + random.below(150) as f64;
    let height = 1.0 + random.below(150) as f64;
    Rect { left, top, right: left + width, bottom: top + height }
}

#[test]
fn the_sampler_puts_each_rectangle_in_its_lane_at_every_turn_and_mirrored() {
    let mut random = Random::new(11);
    let mut scratch = SamplerScratch::default();
    let cancel = crate::Cancel::new();
    let orders = [PixelOrder::Gray, PixelOrder::Rgb, PixelOrder::Bgr, PixelOrder::Rgba];
    for (order, isa) in orders.into_iter().zip([Isa::Portable, Isa::fastest()].repeat(2)) {
        let bytes = random.bytes(101 * 120 * order.channels());
        let mipmaps = Mipmaps::new(Pixels::new(&bytes, 101, 120, order).unwrap(), isa);
        for (turn, is_mirrored) in Turn::ALL.into_iter().flat_map(|t| [(t, false), (t, true)]) {
            let image = View {
                number: 0,
                mipmaps: &mipmaps,
                scaling: Scaling::FIXED,
                turn,
                is_mirrored,
                oversampling: 1.0,
                cancel: &cancel,
            };
            let size = Size { width: 1 + random.below(20), height: 1 + random.below(20) };
            let count = 1 + random.below(LANES);
            let rectangles: Vec<Rect> =
                (0..count).map(|_| random_rectangle(&mut random, image.size())).collect();

            let mut samples = Samples::new(image, &rectangles, size, isa, &mut scratch);
            let mut values = vec![NAN; 3 * size.area()];
            for (y, row) in values.chunks_mut(3 * size.width).enumerate() {
                samples.write_row(y, row, size.width);
            }
            let found = Array::from_vec(&samples.shape(), values).unwrap();
            let planes = found.view().permute(&[1, 0, 2]).unwrap();
            for (index, &rectangle) in rectangles.iter().enumerate() {
                let found = lane(&planes, index).concat().concat();
                assert_close(&vec![vec![found]], &vec![vec![image.planes(rectangle, size)]]);
            }
        }
    }
}

#[cfg(feature = "tract")]
mod against_tract {
    use super::*;
    use crate::backend::tract::Tract;

    fn numbers(verdict: &Verdict) -> Vec<f32> {
        [&[verdict.logit][..], &verdict.place, &verdict.landmarks].concat()
    }

    fn assert_agrees(model: &Model) {
        let mut random = Random::new(5);
        let mut workspace = Workspace::default();
        let tract = Tract::new(model).unwrap();
        for stage in Stage::ALL {
            let mut sizes = tile_sizes(model.network(stage).input_side);
            if stage != Stage::Propose {
                sizes.truncate(1);
            }
            for size in sizes {
                let input = tensor(&mut random, size, 3);
                let index = random.below(LANES);
                let planes = lane(&input.view().permute(&[1, 0, 2]).unwrap(), index);
                let expected = tract.run(stage, &planes.concat().concat(), size).unwrap();
                let expected = vec![expected.iter().map(numbers).collect()];
                for isa in Isa::available() {
                    let engine = engine_for(model, stage, isa);
                    let output = engine.run(&mut input.view(), f32::MIN, &mut workspace).unwrap();
                    let verdicts = lane(&output, index).concat().into_iter().map(Verdict::new);
                    assert_close(&vec![verdicts.map(|each| numbers(&each)).collect()], &expected);
                }
            }
        }
    }

    #[test]
    fn built_in_networks_agree() {
        assert_agrees(&Model::v1());
        assert_agrees(&Model::v2());
    }

    #[test]
    #[ignore = "needs MTCNN_TEST_DATA"]
    fn the_authors_networks_agree() {
        let data = std::env::var_os("MTCNN_TEST_DATA").expect("MTCNN_TEST_DATA");
        assert_agrees(&Model::load(std::path::Path::new(&data).join("models/zhang2016")).unwrap());
    }
}
