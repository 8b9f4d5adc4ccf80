//! Loading, exporting and refusing weights.

use mtcnn::{Error, Model};

use super::*;

fn refusal(folder: &Path) -> String {
    let error = Model::load(folder).unwrap_err();
    assert!(matches!(error, Error::InvalidModel(_)), "{error:?}");
    error.to_string()
}

#[test]
fn an_export_loads_as_the_same_model_and_fits_the_size_limit() {
    let folder = tempfile::tempdir().unwrap();
    for (name, model) in [(crate::V1, crate::v1()), ("v2", Model::v2())] {
        assert_eq!(Model::load(name).unwrap(), model);
        model.export(folder.path()).unwrap();
        assert_eq!(Model::load(folder.path()).unwrap(), model);
        assert!(model.to_onnx().concat().len() < 4_000_000);
    }
}

#[test]
fn format_two_refuses_metadata_that_is_missing_wrong_or_mixed() {
    let [pnet, rnet, onet] = Model::v2().to_onnx();
    let refusal_of = |pnet: &[u8]| Model::from_onnx([pnet, &rnet, &onet]).unwrap_err().to_string();
    for (from, to, words) in [
        (&b"mtcnn.format\x12\x012"[..], &b"mtcnn.format\x12\x013"[..], "needs a newer release"),
        (b"mtcnn.size\x12\x0231", b"mtcnn.size\x12\x0232", "its layers see 31"),
        (b"mtcnn.scale_factor\x12\x030", b"mtcnn.scale_factor\x12\x037", "is not a number from"),
        (b"mtcnn.score_size", b"mtcnn.score_SIZE", "lacks the metadata mtcnn.score_size"),
    ] {
        let at = pnet.windows(from.len()).position(|window| window == from).unwrap();
        let changed = [&pnet[..at], to, &pnet[at + from.len()..]].concat();
        assert!(refusal_of(&changed).contains(words), "{}", refusal_of(&changed));
    }
    assert!(refusal_of(&crate::v1().to_onnx()[0]).contains("another model format"));
    for len in pnet.len() - 300..pnet.len() {
        assert!(Model::from_onnx([&pnet[..len], &rnet, &onet]).is_err(), "at {len}");
    }
}

#[test]
fn the_name_of_the_first_model_says_how_to_load_its_files() {
    assert!(refusal("v1".as_ref()).contains("`--model DIR`"));
}

#[test]
fn missing_swapped_and_cut_off_files_are_named() {
    for (model, swapped) in
        [(crate::v1(), "rnet.onnx: layer"), (Model::v2(), "rnet.onnx: a rnet has heads")]
    {
        let folder = tempfile::tempdir().unwrap();
        let [pnet, _, onet] = model.to_onnx();
        assert!(refusal(folder.path()).contains("it holds neither"));
        std::fs::write(folder.path().join("pnet.onnx"), &pnet).unwrap();
        assert!(refusal(folder.path()).ends_with("rnet.onnx: this file of the model is missing"));
        std::fs::write(folder.path().join("rnet.onnx"), onet).unwrap();
        assert!(refusal(folder.path()).contains(swapped));
        for len in (0..pnet.len()).step_by(997).chain(pnet.len() - 80..pnet.len()) {
            std::fs::write(folder.path().join("pnet.onnx"), &pnet[..len]).unwrap();
            assert!(refusal(folder.path()).contains("pnet.onnx: it is cut off"), "at {len}");
        }
    }
}

#[test]
fn a_graph_that_the_engine_would_misread_is_refused() {
    let [pnet, rnet, onet] = crate::v1().to_onnx();
    for (from, to, words) in [
        (&b"PRelu"[..], &b"Round"[..], "\"Round\""),
        (b"ceil_mode\x18\x01", b"ceil_mode\x18\x00", "ceil_mode"),
    ] {
        let at = pnet.windows(from.len()).position(|window| window == from).unwrap();
        let mut changed = pnet.clone();
        changed[at..at + to.len()].copy_from_slice(to);
        assert!(
            Model::from_onnx([&changed, &rnet, &onet]).unwrap_err().to_string().contains(words)
        );
    }
}

#[test]
fn damage_to_a_weight_is_run_and_damage_to_the_graph_is_refused_or_run() {
    let pnet = read("tests/released/v1/pnet.onnx");
    let place_of =
        |text: &[u8]| pnet.windows(text.len()).position(|window| window == text).unwrap();
    let is_accepted = |at: usize, byte: u8| {
        let mut damaged = pnet.clone();
        damaged[at] = byte;
        mtcnn::internal::parse_as_model(&damaged) > 0
    };
    assert!(!is_accepted(place_of(b"Conv"), b'X'));
    assert!(!is_accepted(place_of(b"layer2.weight"), b'X'));
    // The middle of the file is all weights, and no byte of 1 makes one infinite.
    assert!((0..8).all(|offset| is_accepted(pnet.len() / 2 + offset, 1)));
    let mut next = noise(9);
    for at in 0..1500 {
        is_accepted(at, next());
    }
}

/// A protobuf field of bytes.
fn field(number: u32, contents: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    prost::encoding::bytes::encode(number, &contents.to_vec(), &mut bytes);
    bytes
}

fn caffe_layer(name: &str, blobs: &[(&[u64], Vec<f32>)]) -> Vec<u8> {
    let mut layer = field(1, name.as_bytes());
    for (dims, values) in blobs {
        let mut shape = Vec::new();
        prost::encoding::uint64::encode_packed(1, dims, &mut shape);
        let data: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        layer.extend(field(7, &[field(5, &data), field(7, &shape)].concat()));
    }
    field(100, &layer)
}

/// Two channels in every layer, and a first kernel whose weights count from 1.
fn caffe_network(kernels: &[u64], heads: &[u64]) -> Vec<u8> {
    let counting = |dims: &[u64]| (1..=dims.iter().product::<u64>()).map(|n| n as f32).collect();
    let mut file = Vec::new();
    for (number, &kernel) in (1..).zip(kernels) {
        let dims = [2, if number == 1 { 3 } else { 2 }, kernel, kernel];
        file.extend(caffe_layer(
            &format!("conv{number}"),
            &[(&dims, counting(&dims)), (&[2], vec![0.5; 2])],
        ));
        file.extend(caffe_layer(&format!("PReLU{number}"), &[(&[2], vec![0.25; 2])]));
    }
    for (number, &width) in (1..).zip(heads) {
        let name = format!("conv{}-{number}", kernels.len() + 1);
        file.extend(caffe_layer(
            &name,
            &[(&[width, 2], counting(&[width, 2])), (&[width], counting(&[width]))],
        ));
    }
    file
}

#[test]
fn caffe_files_load_with_their_kernels_transposed() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes| std::fs::write(folder.path().join(name), bytes).unwrap();
    write("det1.caffemodel", caffe_network(&[3, 3, 3], &[2, 4]));
    write("det2.caffemodel", caffe_network(&[3, 3, 2, 3], &[2, 4]));
    write("det3.caffemodel", caffe_network(&[3, 3, 3, 2, 3], &[2, 4, 10]));
    let model = Model::load(folder.path()).unwrap();
    assert_eq!(model.thresholds(), [0.6, 0.7, 0.7]);
    let upright = [1.0, 4.0, 7.0, 2.0, 5.0, 8.0, 3.0, 6.0, 9.0].map(f32::to_le_bytes).concat();
    for file in model.to_onnx() {
        assert!(file.windows(upright.len()).any(|window| window == upright));
    }
    write("det2.caffemodel", caffe_network(&[3, 3, 2, 3], &[2]));
    assert!(refusal(folder.path()).contains("det2.caffemodel: layer conv5-2 is missing"));
}

#[test]
#[ignore = "needs MTCNN_TEST_DATA"]
fn the_authors_files_load_export_and_are_refused_when_cut_off() {
    let source = test_data("models/zhang2016");
    let folder = tempfile::tempdir().unwrap();
    let model = Model::load(&source).unwrap();
    assert_eq!(model.thresholds(), [0.6, 0.7, 0.7]);
    std::fs::write(
        folder.path().join("det1.caffemodel"),
        &std::fs::read(source.join("det1.caffemodel")).unwrap()[..9000],
    )
    .unwrap();
    assert!(refusal(folder.path()).contains("det1.caffemodel: it is cut off"));
    model.export(folder.path()).unwrap();
    assert_eq!(Model::load(folder.path()).unwrap(), model);
}
