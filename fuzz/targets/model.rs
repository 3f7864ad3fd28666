//! The model file. The checksum is set right, or nothing behind it would ever be reached.
#![no_main]

use held::Model;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut bytes = data.to_vec();
    if let Some((content, checksum)) = bytes.split_last_chunk_mut::<16>() {
        *checksum = xxhash_rust::xxh3::xxh3_128(content).to_le_bytes();
    }
    if let Ok(model) = Model::from_bytes(&bytes) {
        model.info();
        model.tag("Today Ada robbed Bea Quill at the bank of Harwick.").unwrap();
    }
});
