//! Jobs and records, as a Rust program uses them.

use mtcnn::batch::{Event, Existing, Job, Task};
use mtcnn::report::{Format, Record};
use mtcnn::{Cancel, Detector, Select};

use super::in_repository;

fn photos() -> Vec<std::path::PathBuf> {
    ["clean.png", "turned_2.png", "missing.png", "turned_3.png"]
        .map(|name| in_repository(&format!("tests/data/{name}")))
        .into()
}

#[test]
fn a_whole_file_appears_only_when_complete_and_a_cancelled_job_resumes() {
    for format in [Format::Coco, Format::Json, Format::Csv] {
        let folder = tempfile::tempdir().unwrap();
        let job = |detector: &Detector, name: &str, existing| {
            let job = Job::new(detector, Task::Detect).inputs(photos()).format(format);
            job.output(folder.path().join(name)).existing(existing)
        };
        let contents = |name: &str| std::fs::read_to_string(folder.path().join(name)).unwrap();
        job(&Detector::new(), "at_once", Existing::Refuse).run().unwrap();
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);

        std::fs::write(folder.path().join("results"), "the good file").unwrap();
        let cancel = Cancel::new();
        let mut run =
            job(&Detector::new().until(&cancel), "results", Existing::Overwrite).start().unwrap();
        assert!(matches!(run.next(), Some(Event::Record(_))));
        cancel.cancel();
        assert_eq!(run.finish().unwrap().left, 3);
        assert_eq!(contents("results"), "the good file");

        let summary = job(&Detector::new(), "results", Existing::Resume).run().unwrap();
        assert_eq!(summary.to_string(), "2 faces in 2 photos, 1 failed, 1 done before");
        assert_eq!(contents("results"), contents("at_once"));
        assert_eq!(job(&Detector::new(), "results", Existing::Resume).run().unwrap().photos, 0);
        assert_eq!(contents("results"), contents("at_once"));
        let error = job(&Detector::new(), "at_once", Existing::Resume).run().unwrap_err();
        assert_eq!(error.cause().remedy, Some(mtcnn::Remedy::Overwrite));
    }
}

#[test]
fn a_record_reads_back_as_it_was_written() {
    for (path, result) in Detector::new().detect_batch(photos()) {
        let record = Record::new(path, result);
        assert_eq!(serde_json::from_str::<Record>(&record.to_string()).unwrap(), record);
    }
}

#[test]
fn an_options_names_parse_and_display() {
    for name in Select::NAMES {
        assert_eq!(name.parse::<Select>().unwrap().to_string(), *name);
    }
    let error = "middle".parse::<Select>().unwrap_err().to_string();
    assert!(error.contains("\"center\"") && error.contains("\"middle\""), "{error}");
}

#[test]
fn an_error_has_the_one_that_led_to_it() {
    let error = Detector::new().detect_path("missing.png").unwrap_err();
    let source = std::error::Error::source(&error).unwrap().downcast_ref::<std::io::Error>();
    assert_eq!(source.unwrap().kind(), std::io::ErrorKind::NotFound);
}
