//! ONNX and Caffe files, and the engine on whatever they accept.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    mtcnn::internal::parse_as_model(bytes);
});
