//! Path lists, result files to resume, and `--faces` files.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    mtcnn::internal::parse_as_text(bytes);
});
