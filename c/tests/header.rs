//! The header that is shipped is the one that the source gives.

use std::path::Path;

#[test]
fn the_header_is_up_to_date() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(root.join("src/lib.rs"));
    let mut generated = Vec::new();
    builder.generate().unwrap().write(&mut generated);
    let header = root.join("include/mtcnn.h");
    if std::env::var_os("MTCNN_BLESS").is_some() {
        std::fs::write(&header, &generated).unwrap();
    }
    assert_eq!(std::fs::read_to_string(header).unwrap(), String::from_utf8(generated).unwrap());
}
