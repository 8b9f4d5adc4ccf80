//! The rewritten file against the original, whole and damaged.

use std::path::{Path, PathBuf};

use super::Progressive;
use crate::Photo;
use crate::random::Random;

fn rewritten(bytes: &[u8]) -> Option<Vec<u8>> {
    Progressive::parse(bytes)?.into_baseline()
}

fn samples() -> impl Iterator<Item = Vec<u8>> {
    let names = ["progressive", "progressive_422", "progressive_cmyk", "progressive_restarts"];
    names.into_iter().map(|name| std::fs::read(format!("tests/data/{name}.jpg")).unwrap())
}

#[test]
fn the_baseline_file_has_the_same_pixels() {
    for bytes in samples() {
        let baseline = rewritten(&bytes).unwrap();
        assert!(Progressive::parse(&baseline).is_none());
        assert_eq!(Photo::from_bytes(&baseline).unwrap(), Photo::from_bytes(&bytes).unwrap());
    }
}

#[test]
fn a_cut_off_file_is_left_to_the_decoder() {
    for bytes in samples() {
        for len in (0..bytes.len() - 4).step_by(7) {
            assert!(rewritten(&bytes[..len]).is_none());
            assert!(rewritten(&[&bytes[..len], &[0xFF, 0xD9]].concat()).is_none(), "{len}");
        }
    }
}

#[test]
fn changed_bytes_never_cause_a_panic_and_are_mostly_noticed() {
    let mut random = Random::new(4);
    let mut noticed = 0;
    for bytes in samples() {
        for _ in 0..1000 {
            let mut changed = bytes.clone();
            changed[random.below(bytes.len())] = random.below(256) as u8;
            noticed += usize::from(rewritten(&changed).is_none());
        }
    }
    assert!(noticed > 2000, "{noticed}");
}

#[test]
#[ignore = "needs MTCNN_TEST_DATA"]
fn files_from_other_programs_keep_their_pixels() {
    let data = PathBuf::from(std::env::var_os("MTCNN_TEST_DATA").expect("MTCNN_TEST_DATA"));
    let is_rewritten = |path: &Path| {
        let baseline = rewritten(&std::fs::read(path).unwrap());
        let same = |bytes: &Vec<u8>| assert_eq!(Photo::from_bytes(bytes), Photo::open(path));
        baseline.inspect(same).is_some()
    };
    let paths = walkdir::WalkDir::new(data).into_iter().map(|entry| entry.unwrap().into_path());
    assert!(paths.filter(|path| path.is_file() && is_rewritten(path)).count() > 0);
}
