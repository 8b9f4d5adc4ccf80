use std::sync::Arc;

use super::kernels::{Band, Direct, Pool, Ring, Winograd};
use super::reference::{self, Plane, Random};
use super::step::{Scratch, Step};
use super::*;
use crate::array::Array;

const NAN: Lanes = Lanes([f32::NAN; LANES]);

fn tensor(random: &mut Random, shape: [usize; 3]) -> Array<Lanes> {
    let values = (0..shape.iter().product()).map(|_| Lanes([(); LANES].map(|()| random.next())));
    Array::from_vec(&shape, values.collect()).unwrap()
}

/// One lane of `[height, channels, width]`.
fn planar_lane(tensor: &Array<Lanes>, index: usize) -> Plane {
    lane(&tensor.view().permute(&[0, 2, 1]).unwrap(), index)
}

fn lane(tensor: &ArrayView<Lanes>, lane: usize) -> Plane {
    let (values, shape) = (tensor.map(|value| value.0[lane]).to_vec(), tensor.shape());
    values
        .chunks(shape[1] * shape[2])
        .map(|row| row.chunks(shape[2]).map(<[f32]>::to_vec).collect())
        .collect()
}

#[track_caller]
fn assert_close(found: &Plane, expected: &Plane) {
    let shape = |plane: &Plane| [plane.len(), plane[0].len(), plane[0][0].len()];
    assert_eq!(shape(found), shape(expected));
    for (found, expected) in found.concat().concat().iter().zip(expected.concat().concat()) {
        assert!((found - expected).abs() <= 1e-4, "{found} for {expected}");
    }
}

/// Runs one step over a whole tensor, whose gaps and unwritten values are NaN.
fn run_step(step: &Step, isa: Isa, (input, from): (Vec<Lanes>, Ring)) -> (Vec<Lanes>, Ring) {
    let (ring, made) = (step.output(from, step.pace()), step.pace().made);
    let to = Ring { capacity: ring.height.next_multiple_of(made), stride: ring.stride + 1, ..ring };
    let mut output = vec![NAN; to.len()];
    for top in (0..to.height).step_by(made) {
        step.run(
            isa,
            Band { input: &input, from, output: &mut output, to, top },
            &mut Scratch::default(),
        );
    }
    (output, to)
}

/// Checks a kernel on many sizes and widths, with every instruction set that this CPU has.
fn check(kernel: usize, pool: Option<usize>, pack: impl Fn(&Arc<Layer>) -> Step) {
    let mut random = Random::new(7);
    let least = kernel + pool.unwrap_or(1) - 1;
    for (height, width) in
        (least..=13).flat_map(|h| (least..=13).map(move |w| (h, w))).chain([(24, 24), (least, 47)])
    {
        let (inputs, outputs) = (1 + random.below(9), 1 + random.below(18));
        let (layer, shape) =
            (Arc::new(random.layer(inputs, outputs, kernel, pool)), [height, inputs, width]);
        let input = tensor(&mut random, shape);
        let expected: Vec<Plane> =
            (0..LANES).map(|index| reference::layer(&layer, &planar_lane(&input, index))).collect();
        let pool = pool.map(|window| Step::Pool(Pool::new(window, &layer.slopes)));
        let steps: Vec<Step> = [pack(&layer)].into_iter().chain(pool).collect();
        for isa in [Isa::Portable, Isa::fastest()] {
            let start = (input.to_vec(), Ring::whole(shape));
            let (values, ring) = steps.iter().fold(start, |input, step| run_step(step, isa, input));
            let lines = values.chunks(ring.stride).take(ring.height * ring.channels);
            let values = lines.flat_map(|line| &line[..ring.width]).copied().collect();
            let output = Array::from_vec(&[ring.height, outputs, ring.width], values).unwrap();
            (0..LANES)
                .for_each(|index| assert_close(&planar_lane(&output, index), &expected[index]));
        }
    }
}

#[test]
fn winograd_matches_the_reference() {
    for tile in [3, 4] {
        check(3, None, |layer| Step::Winograd(Winograd::pack(layer, tile)));
    }
}

#[test]
fn direct_convolution_matches_the_reference() {
    for (kernel, pool) in [(1, None), (2, None), (3, None), (2, Some(2))] {
        check(kernel, pool, |layer| Step::Direct(Direct::new(layer)));
    }
}

#[test]
fn pooling_before_prelu_matches_the_reference_with_negative_slopes() {
    for window in [2, 3] {
        check(3, Some(window), |layer| Step::Winograd(Winograd::pack(layer, 4)));
    }
}

fn sizes(stage: Stage) -> Vec<[usize; 3]> {
    let others = [[13, 3, 12], [12, 3, 15], [17, 3, 31], [40, 3, 33], [14, 3, 101], [64, 3, 64]];
    let own = [stage.input_size(), 3, stage.input_size()];
    [own].into_iter().chain(others.into_iter().filter(|_| stage == Stage::Propose)).collect()
}

#[test]
fn networks_of_any_width_and_depth_match_the_reference() {
    let (mut random, mut workspace) = (Random::new(3), Workspace::default());
    let mut networks: Vec<_> =
        Stage::ALL.repeat(3).into_iter().map(|s| random.network(s)).collect();
    let unusual: [(Stage, &[_]); 5] = [
        (Stage::Propose, &[(3, Some(2)), (2, None), (1, None), (4, None)]),
        (Stage::Refine, &[(24, None)]),
        (Stage::Refine, &[(5, Some(2)), (3, None), (3, Some(3)), (1, Some(2)), (2, None)]),
        (Stage::Refine, &[(3, None), (3, None), (3, Some(2)), (3, Some(2)), (3, Some(2))]),
        (Stage::Output, &[(1, Some(3)), (3, Some(2)), (3, Some(3)), (3, None), (2, None)]),
    ];
    networks.extend(unusual.map(|(stage, plan)| random.network_of(stage, plan)));
    for network in networks {
        let stage = network.stage;
        for (shape, isa) in
            sizes(stage).into_iter().flat_map(|s| [(s, Isa::Portable), (s, Isa::fastest())])
        {
            let (input, index) = (tensor(&mut random, shape), random.below(LANES));
            let engine = Engine::new(&network, isa);
            // Nothing that an earlier run left in the workspace may reach a result.
            let junk = Array::full(&[shape[0], 3, shape[2]], NAN).unwrap();
            engine.run(&mut junk.view(), f32::MIN, &mut workspace).unwrap();
            let output = engine.run(&mut input.view(), f32::MIN, &mut workspace).unwrap();
            assert_close(
                &lane(&output, index),
                &reference::network(&network, &planar_lane(&input, index)),
            );
        }
    }
}

#[cfg(feature = "tract")]
fn assert_agrees_with_tract(model: &crate::Model) {
    let (mut random, mut ours, mut theirs) =
        (Random::new(5), Workspace::default(), Workspace::default());
    for stage in Stage::ALL {
        let tract = crate::model::tract::Tract::new(model.network(stage)).unwrap();
        for (shape, isa) in
            sizes(stage).into_iter().flat_map(|s| [(s, Isa::Portable), (s, Isa::fastest())])
        {
            let input = tensor(&mut random, shape);
            let found = Engine::new(model.network(stage), isa)
                .run(&mut input.view(), f32::MIN, &mut ours)
                .unwrap();
            let expected = tract.run(&mut input.view(), f32::MIN, &mut theirs).unwrap();
            (0..LANES)
                .for_each(|index| assert_close(&lane(&found, index), &lane(&expected, index)));
        }
    }
}

#[cfg(feature = "tract")]
#[test]
fn built_in_networks_agree_with_tract() {
    assert_agrees_with_tract(&crate::Model::built_in());
}

#[cfg(feature = "tract")]
#[test]
#[ignore = "needs MTCNN_TEST_DATA"]
fn the_authors_networks_agree_with_tract() {
    let data =
        std::path::PathBuf::from(std::env::var_os("MTCNN_TEST_DATA").expect("MTCNN_TEST_DATA"));
    assert_agrees_with_tract(&crate::Model::load(data.join("models/zhang2016")).unwrap());
}
