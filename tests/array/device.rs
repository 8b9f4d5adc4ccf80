//! Arrays on a device, against those on the host. These need a GPU, or Mesa's software one.

use std::sync::LazyLock;

use mtcnn::array::{ArrayError, BinaryOp, Device, DeviceArray, OutOfRange};

use super::*;

static DEVICE: LazyLock<Device> = LazyLock::new(|| Device::new().unwrap());

type Outcome<T> = Result<T, ArrayError>;

/// The same strided view on both sides: every other element of each axis, backwards.
fn views((values, _): &Pair) -> (Array<f32>, DeviceArray) {
    let host = values.map(|value| value as f32);
    let backwards = vec![Index::interval(None, None, -2); host.ndim()];
    let doubled: Vec<usize> = host.shape().iter().map(|side| 2 * side).collect();
    let mut wide = DEVICE.zeros(&doubled).unwrap();
    wide.assign(&backwards, &DEVICE.upload(&host).unwrap()).unwrap();
    (host, wide.slice(&backwards).unwrap())
}

#[track_caller]
fn assert_agree(device: Outcome<DeviceArray>, host: Outcome<Array<f32>>) {
    match (device.and_then(|array| array.download()), host) {
        (Ok(found), Ok(expected)) => {
            assert_eq!(found.shape(), expected.shape());
            let close =
                |(a, b): (f32, f32)| a == b || (a - b).abs() < 1e-4 || a.is_nan() && b.is_nan();
            assert!(
                found.to_vec().into_iter().zip(expected.to_vec()).all(close),
                "{found:?} is not {expected:?}"
            );
        }
        (found, expected) => assert_eq!(found.err(), expected.err()),
    }
}

fn operations() -> impl Strategy<Value = BinaryOp> {
    use BinaryOp::*;
    prop::sample::select(&[
        Add,
        Subtract,
        Multiply,
        Divide,
        Remainder,
        ReverseSubtract,
        ReverseDivide,
        Minimum,
        Maximum,
    ])
}

fn indices() -> impl Strategy<Value = Vec<Index>> {
    let end = || prop::option::of(-6..6_isize);
    let interval = (end(), end(), -3..4_isize)
        .prop_map(|(start, end, step)| Index::interval(start, end, step));
    vec(
        prop_oneof![
            (-3..3_isize).prop_map(Index::Point),
            interval,
            Just(Index::NewAxis),
            Just(Index::All)
        ],
        0..4,
    )
}

fn modes() -> impl Strategy<Value = OutOfRange> {
    prop::sample::select(&[OutOfRange::Wrap, OutOfRange::Clip, OutOfRange::Refuse])
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    #[ignore = "needs a GPU"]
    fn element_wise_operations_broadcast_alike(left in pairs(), right in pairs(), op in operations()) {
        let (a, on_a) = views(&left);
        let (b, on_b) = views(&right);
        assert_agree(on_a.apply(op, &on_b), a.apply(op, &b));
        assert_agree(on_a.apply(op, -2.5), a.apply(op, -2.5));
        assert_agree(on_a.maximum(f32::NAN), a.maximum(f32::NAN));
        assert_agree(on_a.negated().unwrap().minimum(1.0), (-&a).minimum(1.0));
        assert_agree(on_a.abs().unwrap().sqrt(), Ok(a.abs().sqrt()));
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn slices_are_read_and_assigned_alike(pair in pairs(), indices in indices()) {
        let (mut host, mut device) = views(&pair);
        assert_agree(device.slice(&indices), host.slice(&indices).map(|view| view.to_owned()));
        if let Ok(part) = device.slice(&indices) {
            let mirror = vec![Index::interval(None, None, -1); part.shape().len()];
            let values = host.slice(&indices).unwrap().slice(&mirror).unwrap().to_owned();
            host.assign(&indices, &values).unwrap();
            device.assign(&indices, &part.slice(&mirror).unwrap()).unwrap();
            assert_agree(Ok(device.clone()), Ok(host.clone()));
        }
        assert_agree(device.assign(&indices, 7.0).map(|()| device), host.assign(&indices, 7.0).map(|()| host));
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn take_and_pick_read_alike((pair, axis) in pairs_with_axis(), listed in vec(-7..7_i64, 0..6), mode in modes()) {
        let (host, device) = views(&pair);
        let mut others = host.shape().to_vec();
        others.remove(axis);
        let picked = counting(&others).map(|place| place * 5 % 9 - 4);
        let axis = axis as isize;
        assert_agree(device.take(axis, &listed, mode), host.take(axis, &listed, mode));
        match host.pick(axis, &picked, mode) {
            Ok(expected) => assert_agree(device.pick(axis, &picked, mode), Ok(expected)),
            Err(_) => assert!(matches!(device.pick(axis, &picked, mode), Err(ArrayError::IndexOutOfRange { .. }))),
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn mixing_devices_and_running_out_of_memory_are_errors() {
    let ours = DEVICE.zeros(&[3]).unwrap();
    let theirs = Device::new().unwrap().zeros(&[3]).unwrap();
    assert_eq!(ours.maximum(&theirs).unwrap_err(), ArrayError::MixedDevices);
    assert_eq!(
        DEVICE.zeros(&[1 << 40]).unwrap_err(),
        ArrayError::OutOfDeviceMemory { bytes: 4 << 40 }
    );
    // More threads than one row of workgroups has.
    let long = DEVICE.zeros(&[3_000_000]).unwrap().apply(BinaryOp::Add, 1.0).unwrap();
    assert_eq!(long.download().unwrap().sum(), 3e6);
}
