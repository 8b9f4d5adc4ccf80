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
    Model::built_in().export(folder.path()).unwrap();
    assert_eq!(Model::load(folder.path()).unwrap(), Model::built_in());
    assert!(Model::built_in().to_onnx().concat().len() < 4_000_000);
}

#[test]
fn missing_swapped_and_cut_off_files_are_named() {
    let (folder, [pnet, _, onet]) = (tempfile::tempdir().unwrap(), Model::built_in().to_onnx());
    assert!(refusal(folder.path()).contains("it holds neither"));
    std::fs::write(folder.path().join("pnet.onnx"), &pnet).unwrap();
    assert!(refusal(folder.path()).ends_with("rnet.onnx: this file of the model is missing"));
    std::fs::write(folder.path().join("rnet.onnx"), onet).unwrap();
    assert!(refusal(folder.path()).contains("rnet.onnx: layer"));
    for len in (0..pnet.len()).step_by(997).chain(pnet.len() - 80..pnet.len()) {
        std::fs::write(folder.path().join("pnet.onnx"), &pnet[..len]).unwrap();
        assert!(refusal(folder.path()).contains("pnet.onnx: it is cut off"), "at {len}");
    }
}

#[test]
fn a_graph_that_the_engine_would_misread_is_refused() {
    let [pnet, rnet, onet] = Model::built_in().to_onnx();
    for (from, to, words) in [
        (&b"PRelu"[..], &b"Round"[..], "\"Round\""),
        (b"ceil_mode\x18\x01", b"ceil_mode\x18\x00", "ceil_mode"),
    ] {
        let (at, mut changed) =
            (pnet.windows(from.len()).position(|window| window == from).unwrap(), pnet.clone());
        changed[at..at + to.len()].copy_from_slice(to);
        assert!(
            Model::from_onnx([&changed, &rnet, &onet]).unwrap_err().to_string().contains(words)
        );
    }
}

#[test]
fn a_damaged_graph_is_refused_or_runs() {
    let (pnet, mut next) = (read("models/v1/pnet.onnx"), noise(9));
    let accepted = (0..1500).map(|at| {
        let mut damaged = pnet.clone();
        damaged[at] = next();
        mtcnn::internal::parse_as_model(&damaged)
    });
    assert!((1..1500).contains(&accepted.sum::<usize>()));
}

#[test]
#[ignore = "needs MTCNN_TEST_DATA"]
fn the_authors_files_load_export_and_are_refused_when_cut_off() {
    let (source, folder) = (test_data("models/zhang2016"), tempfile::tempdir().unwrap());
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
