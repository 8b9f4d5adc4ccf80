//! The kernels against the naive reference and the host's resampler.

use super::list::List;
use super::network::{Listing, Wanted};
use super::*;
use crate::array::Array;
use crate::backend::cpu::{Cpu, Precision};
use crate::backend::{Batch, Hit, InTurn, Inspection, Level, Scan, SecondLook, Verdict};
use crate::geometry::{Rect, Size, Turn};
use crate::imaging::{Mipmaps, Scaling, View};
use crate::model::{FlipAugmentation, Framing};
use crate::network::reference::{self, Plan, Plane};
use crate::random::Random;
use crate::simd::Isa;
use crate::{Cancel, PixelOrder};

const THREE: Plan = Plan::kernel(3);
const AGAIN: SecondLook = SecondLook {
    rule: FlipAugmentation { doubt: 100.0, size: 0.0 },
    framing: Framing { context: 1.25, margin: 3.0 },
};

fn gpu() -> Gpu {
    Gpu::new(&Model::v1(), "").unwrap()
}

fn view<'a>(mipmaps: &'a Mipmaps, number: usize, turn: Turn, cancel: &'a Cancel) -> View<'a> {
    let scaling = Scaling { gain: 0.006, offset: -0.7, black: -1.0 };
    let oversampling = 1.0 + (number % 2) as f64;
    View { mipmaps, number, scaling, turn, is_mirrored: number >= 2, oversampling, cancel }
}

#[track_caller]
fn assert_close(found: &[f32], expected: &[f32]) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!((found - expected).abs() <= 1e-4, "{found} for {expected}");
    }
}

#[test]
#[ignore = "needs a GPU, or Mesa's software one"]
fn every_kind_of_layer_and_the_heads_agree_with_the_reference() {
    let gpu = gpu();
    let mut random = Random::new(3);
    let designs: [(usize, usize, &[Plan]); 5] = [
        (12, 17, &[THREE.pooled(2), THREE, THREE]),
        (24, 24, &[THREE.pooled(3), THREE.pooled(3), Plan::kernel(2), THREE]),
        (15, 23, &[THREE.strided(), THREE.strided(), Plan::kernel(1), THREE]),
        (12, 12, &[THREE.strided().padded(), THREE.padded(), THREE.strided().padded(), THREE]),
        (7, 7, &[Plan::kernel(7)]),
    ];
    for (own_side, side, plans) in designs.into_iter().cycle().take(20) {
        let network = random.network(own_side, plans);
        let count = 1 + random.below(5);
        let mut plane = || -> Plane {
            (0..side).map(|_| (0..side).map(|_| random.values(3, 1.0)).collect()).collect()
        };
        let planes: Vec<Plane> = (0..count).map(|_| plane()).collect();
        let cells: Vec<Vec<f32>> =
            planes.iter().flat_map(|plane| reference::network(&network, plane).concat()).collect();

        let on_device = DeviceNetwork::new(&network, &gpu.device).unwrap();
        let mut values: Vec<f32> =
            planes.concat().concat().iter().flat_map(|rgb| [rgb[0], rgb[1], rgb[2], 0.0]).collect();
        values.resize(count * on_device.largest_tensor(side), f32::NAN);
        let tensor = || gpu.device.upload(&Array::from(values.clone())).unwrap();
        let mut tensors = Tensors { current: tensor(), spare: tensor(), places: tensor() };
        let list = List::new(cells.len(), on_device.outputs, &gpu.device, &gpu.spares).unwrap();
        let floor = cells[0][0] - 0.01;
        let wanted = vec![Wanted { size: Size::square(side), floor }; count];
        let mut commands = Commands::new(&gpu.device);
        let listing = Listing { list: &list, first_cell: 0 };
        on_device.run(&gpu.kernels, &mut commands, &mut tensors, side, &wanted, listing).unwrap();

        let fetched = List::fetch(vec![list], &mut commands, &gpu.spares).unwrap().concat();
        let entries = fetched.chunks(1 + on_device.outputs);
        assert_eq!(entries.len(), cells.iter().filter(|cell| cell[0] >= floor).count());
        for entry in entries {
            let outputs: Vec<f32> = entry[1..].iter().copied().map(f32::from_bits).collect();
            assert_close(&outputs, &cells[entry[0] as usize]);
        }
    }
}

#[test]
#[ignore = "needs a GPU, or Mesa's software one"]
fn samples_for_both_looks_agree_with_the_hosts_even_across_bands() {
    const SIDE: usize = 9;
    let mut random = Random::new(5);
    let orders = [PixelOrder::Rgb, PixelOrder::Gray, PixelOrder::Bgra, PixelOrder::GrayAlpha];
    let bytes = orders.map(|order| random.bytes(131 * 103 * order.channels()));
    let photos: Vec<Pixels> = orders
        .iter()
        .zip(&bytes)
        .map(|(&order, own)| Pixels::new(own, 131, 103, order).unwrap())
        .collect();
    let mipmaps: Vec<Mipmaps> =
        photos.iter().map(|&photo| Mipmaps::new(photo, Isa::Portable)).collect();
    let cancel = Cancel::new();
    let views: Vec<View> = (0..16)
        .map(|index| view(&mipmaps[index % 4], index % 4, Turn::ALL[index / 4], &cancel))
        .collect();
    let mut crops = Vec::new();
    for image in views.iter().cycle().take(400) {
        let mut place = || f64::from(60.0 + 80.0 * random.next());
        let side = [3.0, 9.0, 14.0, 21.0, 45.0, 150.0][crops.len() % 6];
        crops.push((image, Rect::square(place(), place(), side)));
    }
    let places = random.values(4 * crops.len(), 0.5);
    let mut first = Vec::new();
    let mut second = Vec::new();
    for (&(image, rect), &place) in crops.iter().zip(places.as_chunks().0) {
        first.push(image.planes(rect, Size::square(SIDE)));
        let moved = AGAIN.crop_after(rect, &Verdict { place, ..Verdict::default() }).unwrap();
        second.push(image.mirrored().planes(moved, Size::square(SIDE)));
    }

    for page_bytes in [1 << 20, 9000] {
        let gpu = Gpu { page_bytes, ..gpu() };
        let loaded = gpu.load(&photos).unwrap();
        let tensor = || gpu.device.zeros(&[crops.len(), SIDE, SIDE, 4]).unwrap();
        let places = gpu.device.upload(&Array::from(places.clone())).unwrap();
        let tensors = Tensors { current: tensor(), spare: tensor(), places };
        let commands = &mut *loaded.commands.borrow_mut();
        for (framing, expected) in [(None, &first), (Some(AGAIN.framing), &second)] {
            loaded.photos.sample(&crops, SIDE, framing, &tensors, &gpu.kernels, commands).unwrap();
            commands.submit().unwrap();
            let found =
                tensors.current.download().unwrap().permute(&[0, 3, 1, 2]).unwrap().to_vec();
            for (expected, planes) in expected.iter().zip(found.chunks(4 * SIDE * SIDE)) {
                assert_close(&planes[..3 * SIDE * SIDE], expected);
            }
        }
    }
}

#[test]
#[ignore = "needs a GPU, or Mesa's software one"]
fn no_hit_is_lost_when_all_pass_or_the_tensors_are_small() {
    let bytes = Random::new(1).bytes(300 * 200 * 3);
    let photo = Pixels::new(&bytes, 300, 200, PixelOrder::Rgb).unwrap();
    let mipmaps = Mipmaps::new(photo, Isa::Portable);
    let cancel = Cancel::new();
    let image = view(&mipmaps, 0, Turn::default(), &cancel);
    let level = Level { region: Rect::of_size(photo.size()), size: photo.size() };
    let hits_on = |gpu: Gpu| {
        let hits = Mutex::new(Vec::new());
        let scans = [Scan { image: &image, level, floor: f32::NEG_INFINITY }];
        let keep = |_, found: Vec<Hit>| {
            hits.lock()
                .unwrap()
                .extend(found.iter().map(|hit| (hit.column, hit.row, hit.verdict.logit)));
            Ok(())
        };
        let loaded = gpu.load(&[photo]).unwrap();
        loaded.scan_all(&scans, &keep).unwrap();
        assert_eq!(loaded.traffic().waits, 1);
        hits.into_inner().unwrap()
    };
    let hits = hits_on(gpu());
    assert_eq!(hits.len(), 145 * 95);
    assert_eq!(hits, hits_on(Gpu { tensor_bytes: 1 << 18, ..gpu() }));
}

#[test]
#[ignore = "needs a GPU, or Mesa's software one"]
fn both_looks_are_the_hosts_after_one_wait_though_the_crops_take_turns() {
    let bytes = Random::new(2).bytes(300 * 200 * 3);
    let photo = Pixels::new(&bytes, 300, 200, PixelOrder::Rgb).unwrap();
    let mipmaps = Mipmaps::new(photo, Isa::Portable);
    let cancel = Cancel::new();
    let views = [0, 1].map(|turn| view(&mipmaps, 0, Turn::ALL[turn], &cancel));
    let square = |number: i32| Rect::square(f64::from(60 + 9 * number), 90.0, 50.0);
    let inspections =
        views.each_ref().map(|image| Inspection { image, crops: (0..5).map(square).collect() });
    let outputs_on = |networks: &dyn Batch| -> Vec<f32> {
        let looks = networks.inspect_twice(&inspections, AGAIN).unwrap();
        let passed = looks.iter().flat_map(|own| own.first.iter().chain(&own.second));
        passed.flat_map(|each| [each.crop as f32, each.verdict.place[0]]).collect()
    };

    let gpu = Gpu { tensor_bytes: 1 << 20, ..gpu() };
    let loaded = gpu.load(&[photo]).unwrap();
    let expected = outputs_on(&InTurn(&Cpu::new(&gpu.model, Precision::F32, Isa::Portable)));
    assert_eq!(expected.len(), 40);
    assert_close(&outputs_on(&loaded), &expected);
    assert_eq!(loaded.traffic().waits, 1);
}
