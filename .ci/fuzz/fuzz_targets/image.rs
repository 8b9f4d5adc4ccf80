//! Image files: the sniffing, segments, directories, pixel shuffling and progressive rewriting.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    mtcnn::internal::decode_unguarded(bytes);
});
