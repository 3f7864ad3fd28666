//! The envelope of model files and checkpoints. It stays the same in every format version:
//!
//! `magic (8) | version (u32) | header length (u64) | JSON header | safetensors | XXH3-128 of all before`

use held_nn::arrays::{Array, Arrays};
use safetensors::SafeTensors;
use safetensors::tensor::TensorView;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_128;

pub(crate) fn seal(magic: &[u8; 8], version: u32, header: &impl Serialize, arrays: &Arrays) -> Vec<u8> {
    let header = serde_json::to_vec(header).expect("headers hold only strings and numbers");
    let views = arrays.iter().map(|(name, array)| {
        (
            name,
            TensorView::new(array.dtype, array.shape.clone(), &array.bytes)
                .expect("arrays match their shapes"),
        )
    });
    let tensors = safetensors::serialize(views, None).expect("arrays match their shapes");
    let lengths = (version.to_le_bytes(), (header.len() as u64).to_le_bytes());
    let mut bytes = [&magic[..], &lengths.0, &lengths.1, &header, &tensors, &[0; 16]].concat();
    let (content, checksum) = bytes.split_last_chunk_mut::<16>().expect("just appended");
    *checksum = xxh3_128(content).to_le_bytes();
    bytes
}

/// An envelope whose checksum is right.
pub(crate) struct Sealed<'a> {
    pub version: u32,
    rest: &'a [u8],
}

/// Checks the envelope, or says what is wrong with it.
pub(crate) fn unseal<'a>(magic: &[u8; 8], bytes: &'a [u8]) -> Result<Sealed<'a>, String> {
    let intact = bytes
        .split_last_chunk::<16>()
        .filter(|(content, checksum)| xxh3_128(content).to_le_bytes() == **checksum);
    let content = intact.and_then(|(content, _)| content.strip_prefix(magic)?.split_first_chunk());
    let (version, rest) = content.ok_or("it is cut short or altered, so its checksum does not match")?;
    Ok(Sealed { version: u32::from_le_bytes(*version), rest })
}

impl<'a> Sealed<'a> {
    pub fn open<H: serde::Deserialize<'a>>(&self) -> Result<(H, Arrays<'a>), String> {
        let parts = self.rest.split_first_chunk().and_then(|(length, rest)| {
            rest.split_at_checked(usize::try_from(u64::from_le_bytes(*length)).ok()?)
        });
        let (header, tensors) = parts.ok_or("its header runs past its end")?;
        let header =
            serde_json::from_slice(header).map_err(|problem| format!("its header is invalid: {problem}"))?;
        let tensors = SafeTensors::deserialize(tensors)
            .map_err(|problem| format!("its tensors are invalid: {problem}"))?;
        let array = |(name, view): (String, TensorView<'a>)| {
            (name, Array { dtype: view.dtype(), shape: view.shape().to_vec(), bytes: view.data().into() })
        };
        Ok((header, tensors.tensors().into_iter().map(array).collect()))
    }
}
