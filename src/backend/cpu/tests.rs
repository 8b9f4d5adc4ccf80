//! The kernels and the engine, against the naive reference and against tract.

use super::kernels::{Direct, Number, Step, Strided, Winograd};
use super::*;
use crate::geometry::Turn;
use crate::imaging::{Mipmaps, Scaling};
use crate::network::Layer;
use crate::network::reference::{self, Plan, Plane};
use crate::random::Random;
use crate::simd::LANES;
use crate::{PixelOrder, Pixels};

const PRECISIONS: [Precision; 2] = [Precision::F32, Precision::I16];
const THREE: Plan = Plan::kernel(3);
const TWO: Plan = Plan::kernel(2);
const ONE: Plan = Plan::kernel(1);

/// Images of one size.
struct Images(Vec<Plane>);

impl Images {
    fn of(count: usize, size: Size, mut value: impl FnMut() -> f32) -> Self {
        let mut row = |_| (0..size.width).map(|_| vec![value(), value(), value()]).collect();
        Self((0..count).map(|_| (0..size.height).map(&mut row).collect()).collect())
    }

    /// Each image's outputs, with so many channels.
    fn through(
        &mut self,
        engine: &Engine,
        workspace: &mut Workspace,
        channels: usize,
    ) -> Vec<Plane> {
        let mut planes = vec![Plane::new(); self.0.len()];
        engine.run(self, workspace, |outputs| {
            for (image, plane) in planes.iter_mut().enumerate() {
                plane.push(outputs.cells(image).map(|cell| cell[..channels].to_vec()).collect());
            }
        });
        planes
    }
}

impl Source for Images {
    fn images(&self) -> usize {
        self.0.len()
    }

    fn size(&self) -> Size {
        Size { width: self.0[0][0].len(), height: self.0[0].len() }
    }

    fn write_row(&mut self, y: usize, row: &mut [f32], line: usize) {
        for (image, line) in self.0.iter().zip(row.chunks_mut(line)) {
            let values = image[y].concat();
            line[..values.len()].copy_from_slice(&values);
            line[values.len()..][..4].fill(f32::NAN);
        }
    }
}

/// For values of about 1.
fn tolerance(precision: Precision) -> f32 {
    if precision == Precision::F32 { 1e-4 } else { 5e-3 }
}

#[track_caller]
fn assert_close(found: &Plane, expected: &Plane, precision: Precision) {
    let shape = |plane: &Plane| [plane.len(), plane[0].len(), plane[0][0].len()];
    assert_eq!(shape(found), shape(expected));
    for (found, expected) in found.concat().concat().iter().zip(expected.concat().concat()) {
        assert!((found - expected).abs() <= tolerance(precision), "{found} for {expected}");
    }
}

#[derive(Clone, Copy)]
enum Method {
    Direct,
    Strided,
    Winograd3,
    Winograd4,
}

/// Each layer by its own method, whatever the engine would choose.
fn engine_of(layers: &[(Layer, Method)], precision: Precision, isa: Isa) -> Engine {
    fn pack<T: Number>(layer: &Layer, method: Method, pitch: usize, isa: Isa) -> Box<dyn Step> {
        match method {
            Method::Direct => Box::new(Direct::<T>::pack(layer, pitch, isa)),
            Method::Strided => Box::new(Strided::<T>::pack(layer, pitch, isa)),
            Method::Winograd3 => Box::new(Winograd::<T, 3>::pack(layer, isa)),
            Method::Winograd4 => Box::new(Winograd::<T, 4>::pack(layer, isa)),
        }
    }
    let pack = if precision == Precision::F32 { pack::<f32> } else { pack::<i16> };
    let mut steps = Vec::new();
    for (layer, method) in layers {
        plan::add_layer(&mut steps, layer, |pitch| pack(layer, *method, pitch, isa));
    }
    Engine::of_steps(steps, isa)
}

/// Checks a kernel on many sizes and widths, as the first layer and after one.
fn check_kernel(plan: Plan, method: Method) {
    let mut random = Random::new(7);
    let mut workspace = Workspace::default();
    let least = plan.kernel + plan.pool.unwrap_or(1) - 1;
    let mut sizes = vec![Size::square(24)];
    sizes.extend((14..=59).map(|width| Size { width, height: least + 1 }));
    for height in least..=13 {
        sizes.extend((least..=13).map(|width| Size { width, height }));
    }
    for size in sizes {
        // Small tensors can afford enough channels for every size of panel.
        let breadth = if size.area() < 48 { 4 } else { 1 };
        let mut layers = Vec::new();
        let mut inputs = 3;
        if random.below(4) > 0 {
            inputs = 1 + random.below(10 * breadth);
            layers.push((random.layer(3, inputs, ONE), Method::Direct));
        }
        let outputs = 1 + random.below(20 * breadth);
        layers.push((random.layer(inputs, outputs, plan), method));
        let mut images = Images::of(1 + random.below(3), size, || random.next());
        let by_definition = |image: &Plane| {
            layers.iter().fold(image.clone(), |plane, (layer, _)| reference::layer(layer, &plane))
        };
        let expected: Vec<Plane> = images.0.iter().map(by_definition).collect();
        for (isa, precision) in every_variant() {
            let found =
                images.through(&engine_of(&layers, precision, isa), &mut workspace, outputs);
            for (found, expected) in found.iter().zip(&expected) {
                assert_close(found, expected, precision);
            }
        }
    }
}

fn every_variant() -> impl Iterator<Item = (Isa, Precision)> {
    Isa::available().into_iter().flat_map(|isa| PRECISIONS.map(|precision| (isa, precision)))
}

#[test]
fn winograd_matches_the_reference() {
    for method in [Method::Winograd3, Method::Winograd4] {
        check_kernel(THREE, method);
        check_kernel(THREE.padded(), method);
    }
}

#[test]
fn strided_winograd_matches_the_reference() {
    check_kernel(THREE.strided(), Method::Strided);
    check_kernel(THREE.strided().padded(), Method::Strided);
}

#[test]
fn direct_convolution_matches_the_reference() {
    for plan in [ONE, TWO, THREE, TWO.pooled(2), THREE.strided(), THREE.strided().padded()] {
        check_kernel(plan, Method::Direct);
    }
}

#[test]
fn pooling_matches_the_reference_with_negative_slopes() {
    for window in [2, 3] {
        check_kernel(THREE.pooled(window), Method::Winograd4);
    }
}

#[test]
fn no_sum_of_integers_overflows_when_every_term_is_as_large_as_can_be() {
    let even = |inputs: usize, outputs: usize, plan: Plan| {
        let layer = Random::new(1).layer(inputs, outputs, plan);
        let share = ((inputs * plan.kernel * plan.kernel) as f32).recip();
        Layer { weights: layer.weights.view().map(|_| share), bias: vec![0.0; outputs], ..layer }
    };
    let methods = [
        (Method::Direct, THREE, 12),
        (Method::Strided, THREE.strided(), 6),
        (Method::Winograd3, THREE, 12),
        (Method::Winograd4, THREE, 12),
    ];
    for (method, plan, side) in methods {
        for channels in [1, 2, 7, 24, 80] {
            let layers =
                [(even(3, channels, ONE), Method::Direct), (even(channels, 1, plan), method)];
            for isa in Isa::available() {
                let engine = engine_of(&layers, Precision::I16, isa);
                let mut white = Images::of(1, Size::square(14), || 1.0);
                let found = white.through(&engine, &mut Workspace::default(), 1);
                assert_close(&found[0], &vec![vec![vec![1.0]; side]; side], Precision::I16);
            }
        }
    }
}

/// Checks three networks of this design, whose widths are random, on inputs of these sizes.
fn check_network(side: usize, plans: &[Plan], sizes: &[Size]) {
    const OUTPUTS: usize = 15;
    let mut random = Random::new(side as u64);
    let mut workspace = Workspace::default();
    let inputs = if sizes.len() > 1 { Inputs::Tiles } else { Inputs::Crops };
    for _ in 0..3 {
        let network = random.network(side, plans);
        for &size in sizes {
            let mut images = Images::of(3, size, || random.next());
            let index = random.below(3);
            let expected = reference::network(&network, &images.0[index]);
            for (isa, precision) in every_variant() {
                let engine = Engine::new(&network, inputs, precision, isa);
                // Nothing that an earlier run left in the workspace may reach a result.
                let mut junk = Images::of(4, size.map(|side| side + 4), || f32::NAN);
                junk.through(&engine, &mut workspace, OUTPUTS);

                let found = images.through(&engine, &mut workspace, OUTPUTS);
                assert_close(&found[index], &expected, precision);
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
    for (model, precision) in &[
        (Model::v1(), Precision::F32),
        (Model::v2(), Precision::F32),
        (Model::v2(), Precision::I16),
    ] {
        for stage in Stage::ALL {
            let extra = if stage == Stage::Propose { 100 } else { 0 };
            let size = Size::square(model.network(stage).input_side + extra);
            let mut images = Images::of(5, size, || random.next());
            let mut run =
                |isa| images.through(&engine_for(model, stage, *precision, isa), &mut workspace, 5);
            let expected = run(Isa::fastest());
            for isa in Isa::available().into_iter().skip(1) {
                assert!(run(isa) == expected, "{} of {}", stage.name(), isa.name());
            }
        }
    }
}

#[test]
fn a_crop_gives_the_same_bits_alone_and_beside_far_brighter_ones() {
    let mut random = Random::new(4);
    let mut workspace = Workspace::default();
    for (isa, precision) in every_variant() {
        let engine = engine_for(&Model::v2(), Stage::Refine, precision, isa);
        let mut alone = Images::of(1, Size::square(24), || 0.1 * random.next());
        let mut batch = Images::of(7, Size::square(24), || 50.0 * random.next());
        batch.0[4] = alone.0[0].clone();
        let expected = alone.through(&engine, &mut workspace, 5);
        assert_eq!(batch.through(&engine, &mut workspace, 5)[4], expected[0]);
    }
}

/// `[colour][row][column]`
fn planes_of(image: &Plane) -> Vec<f32> {
    let pixels = image.concat();
    (0..3).flat_map(|colour| pixels.iter().map(move |pixel| pixel[colour])).collect()
}

fn random_rectangle(random: &mut Random, image: Size) -> Rect {
    let left = f64::from(random.next() + 0.5) * image.width as f64 / 2.0;
    let top = f64::from(random.next() + 0.5) * image.height as f64 / 2.0;
    let width = 1.0 + random.below(150) as f64;
    let height = 1.0 + random.below(150) as f64;
    Rect { left, top, right: left + width, bottom: top + height }
}

#[test]
fn the_sampler_gives_each_rectangle_at_every_turn_and_mirrored() {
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
            let line = 3 * size.width + LANES;
            let mut found = vec![Plane::new(); count];
            for y in 0..size.height {
                let mut row = vec![f32::NAN; count * line];
                samples.write_row(y, &mut row, line);
                for (plane, line) in found.iter_mut().zip(row.chunks(line)) {
                    plane.push(line.chunks(3).take(size.width).map(<[f32]>::to_vec).collect());
                }
            }
            for (found, &rectangle) in found.iter().zip(&rectangles) {
                let expected = vec![vec![image.planes(rectangle, size)]];
                assert_close(&vec![vec![planes_of(found)]], &expected, Precision::F32);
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
                let mut images = Images::of(1, size, || random.next());
                let expected = tract.run(stage, &planes_of(&images.0[0]), size).unwrap();
                let expected = vec![expected.iter().map(numbers).collect()];
                let outputs = if stage == Stage::Output { 15 } else { 5 };
                for isa in Isa::available() {
                    let engine = engine_for(model, stage, Precision::F32, isa);
                    let cells = images.through(&engine, &mut workspace, outputs)[0].concat();
                    let found = cells.into_iter().map(|cell| numbers(&Verdict::new(cell)));
                    assert_close(&vec![found.collect()], &expected, Precision::F32);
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
