//! The GPU back end beside the native one. These need a GPU, or Mesa's software one.

use mtcnn::array::Device;
use mtcnn::batch::{Existing, Job, Task};
use mtcnn::{Backend, Detection, Detector, DetectorBuilder, Model};

use super::{in_repository, iou, test_data};

fn on_gpu(builder: DetectorBuilder) -> Detector {
    builder.backend(Backend::Gpu).build().unwrap()
}

/// How many of the native faces the GPU finds, and how many there are.
fn agreement(builder: DetectorBuilder, photos: &[std::path::PathBuf]) -> [usize; 2] {
    let all = |detector: Detector| -> Vec<Detection> {
        detector.detect_batch(photos).map(|(_, result)| result.unwrap()).collect()
    };
    let mut counts = [0; 2];
    for (native, gpu) in all(builder.clone().build().unwrap()).iter().zip(all(on_gpu(builder))) {
        let is_found = |face: &&mtcnn::Face| gpu.iter().any(|own| iou(own.bbox, face.bbox) >= 0.95);
        counts[0] += native.iter().filter(is_found).count();
        counts[1] += native.len();
    }
    counts
}

#[test]
#[ignore = "needs a GPU"]
fn both_models_find_the_native_faces_at_any_turn() {
    let photos = ["tests/data/clean.png", "docs/faces.jpg"].map(in_repository);
    for model in [crate::V1, "v2"] {
        let [found, all] = agreement(
            Detector::builder().model_from(model).min_face(40).any_rotation(true),
            &photos,
        );
        assert!(found == all && all >= 3, "{model}: {found} of {all}");
    }
}

#[test]
#[ignore = "needs a GPU and MTCNN_TEST_DATA"]
fn it_finds_the_native_faces_in_wider_photos() {
    let photos = mtcnn::find_photos(test_data("wider-dev/images")).photos;
    let sample: Vec<_> = photos.into_iter().step_by(25).collect();
    for model in ["v2".into(), test_data("models/zhang2016")] {
        let [found, all] =
            agreement(Detector::builder().model(Model::load(&model).unwrap()), &sample);
        println!("{}: {found} of {all}", model.display());
        assert!(found * 100 >= all * 98 && all > 50, "{found} of {all}");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_batch_waits_three_times_and_gives_what_single_photos_do() {
    let detector = on_gpu(Detector::builder().timed(true));
    let photos =
        ["assets/astronaut.png", "Cargo.toml", "assets/grace_hopper.jpg"].map(in_repository);
    let mut run = Job::new(&detector, Task::Detect).inputs(&photos).start().unwrap();
    for (event, path) in run.by_ref().zip(&photos) {
        assert_eq!(
            event,
            mtcnn::batch::Event::Record(mtcnn::report::Record::new(
                path,
                detector.detect_path(path)
            ))
        );
    }
    let timings = run.finish().unwrap().timings.to_string();
    assert!(timings.ends_with("1 batches, 3 waits for the device"), "{timings}");
    let decoding = timings.lines().find(|line| line.contains("decode")).unwrap();
    assert!(!decoding.ends_with(" 0.00 ms"), "a batch's decoding is counted: {timings}");
}

#[test]
#[ignore = "needs a GPU"]
fn a_lost_device_ends_the_job_and_leaves_its_photos_to_resume() {
    let folder = tempfile::tempdir().unwrap();
    let results = folder.path().join("faces.jsonl");
    // By its number, it is a device of this test's own.
    let builder = Detector::builder().adapter("0");
    let job = |detector: &Detector, input: &str| {
        Job::new(detector, Task::Detect)
            .inputs([in_repository(input)])
            .output(&results)
            .existing(Existing::Resume)
            .run()
    };
    let detector = on_gpu(builder.clone());
    job(&detector, "assets/astronaut.png").unwrap();
    mtcnn::internal::lose_device(detector.device().unwrap());
    let error = job(&detector, "assets").unwrap_err();
    assert!(error.kind() == "device" && error.to_string().contains("lost"), "{error}");
    let summary = job(&on_gpu(builder), "assets").unwrap();
    assert_eq!([summary.done_before, summary.photos, summary.failed], [1, 1, 0]);
    assert!(Device::named("no such card").unwrap_err().to_string().contains("there are 0: "));
}
