use super::kernels::{Activation, Direct, Pool, Winograd};
use super::reference::{self, Plane, Random};
use super::*;
use crate::array::{Array, ArrayViewMut};

fn tensor(random: &mut Random, shape: [usize; 3]) -> Array<Lanes> {
    let values = (0..shape.iter().product()).map(|_| Lanes([(); LANES].map(|()| random.next())));
    Array::from_vec(&shape, values.collect()).unwrap()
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

/// Checks a kernel on many sizes and widths, with every instruction set that this CPU has.
fn check(
    kernel: usize,
    pool: Option<usize>,
    run: impl Fn(&Layer, Isa, ArrayView<Lanes>, ArrayViewMut<Lanes>),
) {
    let mut random = Random::new(7);
    let least = kernel + pool.unwrap_or(1) - 1;
    for (height, width) in
        (least..=13).flat_map(|h| (least..=13).map(move |w| (h, w))).chain([(24, 24), (least, 47)])
    {
        let (inputs, outputs) = (1 + random.below(9), 1 + random.below(18));
        let (layer, input) = (
            random.layer(inputs, outputs, kernel, pool),
            tensor(&mut random, [height, width, inputs]),
        );
        let expected: Vec<Plane> =
            (0..LANES).map(|index| reference::layer(&layer, &lane(&input.view(), index))).collect();
        for isa in [Isa::Portable, Isa::fastest()] {
            let shape = [layer.output_side(height), layer.output_side(width), outputs];
            let mut output = Array::full(&shape, Lanes([f32::NAN; LANES])).unwrap();
            run(&layer, isa, input.view(), output.view_mut());
            (0..LANES)
                .for_each(|index| assert_close(&lane(&output.view(), index), &expected[index]));
        }
    }
}

#[test]
fn winograd_matches_the_reference() {
    for (tile, pool, activation) in [
        (3, None, Activation::Prelu),
        (4, None, Activation::Prelu),
        (4, Some(2), Activation::PreluAndPool),
    ] {
        check(3, pool, |layer, isa, input, output| {
            Winograd::pack(layer, tile, activation).run(isa, input, output, &mut Vec::new());
        });
    }
}

#[test]
fn direct_convolution_matches_the_reference() {
    for (kernel, dense) in [(1, false), (2, false), (3, false), (3, true)] {
        check(kernel, None, |layer, isa, input, output| {
            Direct::pack(layer, dense, true).run(isa, input, output)
        });
    }
}

#[test]
fn pooling_before_prelu_matches_the_reference_with_negative_slopes() {
    for window in [2, 3] {
        check(3, Some(window), |layer, isa, input, output| {
            let mut raw =
                Array::zeros(&[input.shape()[0] - 2, input.shape()[1] - 2, layer.outputs()])
                    .unwrap();
            Winograd::pack(layer, 4, Activation::None).run(
                isa,
                input,
                raw.view_mut(),
                &mut Vec::new(),
            );
            Pool::new(window, &layer.slopes).run(isa, raw.view(), output);
        });
    }
}

fn sizes(stage: Stage) -> Vec<[usize; 3]> {
    let others = [[13, 12, 3], [12, 15, 3], [17, 31, 3], [40, 33, 3], [14, 101, 3], [64, 64, 3]];
    let own = [stage.input_size(), stage.input_size(), 3];
    [own].into_iter().chain(others.into_iter().filter(|_| stage == Stage::Propose)).collect()
}

#[test]
fn networks_of_any_width_match_the_reference() {
    let (mut random, mut workspace) = (Random::new(3), Workspace::default());
    for stage in Stage::ALL.repeat(3) {
        let network = random.network(stage);
        for (shape, isa) in
            sizes(stage).into_iter().flat_map(|s| [(s, Isa::Portable), (s, Isa::fastest())])
        {
            let (input, index) = (tensor(&mut random, shape), random.below(LANES));
            let output =
                Engine::new(&network, isa).run(input.view(), f32::MIN, &mut workspace).unwrap();
            assert_close(
                &lane(&output, index),
                &reference::network(&network, &lane(&input.view(), index)),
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
                .run(input.view(), f32::MIN, &mut ours)
                .unwrap();
            let expected = tract.run(input.view(), f32::MIN, &mut theirs).unwrap();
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
