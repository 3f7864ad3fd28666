//! The envelope of model files and checkpoints. It stays the same in every format version:
//!
//! `magic (8) | version (u32) | header length (u64) | JSON header | safetensors | XXH3-128 of all before`

use std::cmp::Reverse;
use std::convert::Infallible;

use held_nn::arrays::{Array, Arrays};
use safetensors::SafeTensors;
use safetensors::tensor::{Metadata, TensorInfo, TensorView};
use serde::Serialize;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

pub(crate) fn seal(magic: &[u8; 8], version: u32, header: &impl Serialize, arrays: &Arrays) -> Vec<u8> {
    let mut bytes = Vec::new();
    let Ok(()) = seal_in_pieces::<Infallible>(magic, version, header, arrays, |piece| {
        bytes.extend_from_slice(piece);
        Ok(())
    });
    bytes
}

/// The same without a copy of the arrays, which `safetensors::serialize` would make.
pub(crate) fn seal_in_pieces<E>(
    magic: &[u8; 8],
    version: u32,
    header: &impl Serialize,
    arrays: &Arrays,
    mut write: impl FnMut(&[u8]) -> Result<(), E>,
) -> Result<(), E> {
    let header = serde_json::to_vec(header).expect("headers hold only strings and numbers");
    // The widest types come first, so that every tensor is aligned.
    let mut arrays: Vec<(&String, &Array)> = arrays.iter().collect();
    arrays.sort_by_key(|(_, array)| Reverse(array.dtype));
    let index = tensor_index(&arrays);
    let [header_length, index_length] = [&header, &index].map(|part| (part.len() as u64).to_le_bytes());
    let start = [&magic[..], &version.to_le_bytes(), &header_length, &header, &index_length, &index];
    let mut checksum = Xxh3::new();
    for piece in start.into_iter().chain(arrays.iter().map(|(_, array)| &*array.bytes)) {
        checksum.update(piece);
        write(piece)?;
    }
    write(&checksum.digest128().to_le_bytes())
}

/// The JSON that safetensors has before its data.
fn tensor_index(arrays: &[(&String, &Array)]) -> Vec<u8> {
    let mut end = 0;
    let entries = arrays.iter().map(|&(name, Array { dtype, shape, bytes })| {
        end += bytes.len();
        (
            name.clone(),
            TensorInfo { dtype: *dtype, shape: shape.clone(), data_offsets: (end - bytes.len(), end) },
        )
    });
    let metadata = Metadata::new(None, entries.collect()).expect("arrays match their shapes");
    let mut index = serde_json::to_vec(&metadata).expect("it holds only strings and numbers");
    index.resize(index.len().next_multiple_of(8), b' ');
    index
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tensors_are_laid_out_as_the_safetensors_crate_does_it() {
        let arrays = Arrays::from([
            ("a".into(), Array::from_text("odd")),
            ("b".into(), Array::view_f32(&[2, 1], &[1.5, -2.0])),
            ("c".into(), Array::from_u64(&[7; 300])),
            ("d".into(), Array::from_f32(&[2, 1], &[1.5, -2.0])),
            ("e".into(), Array::from_i8(&[0], Vec::new())),
        ]);
        let views = arrays
            .iter()
            .map(|(name, one)| (name, TensorView::new(one.dtype, one.shape.clone(), &one.bytes).unwrap()));
        let sealed = seal(b"12345678", 3, &[9], &arrays);
        let opened = unseal(b"12345678", &sealed).unwrap();
        assert_eq!(opened.version, 3);
        assert_eq!(opened.rest[8 + "[9]".len()..], safetensors::serialize(views, None).unwrap());
        let (header, read): ([u8; 1], _) = opened.open().unwrap();
        assert_eq!((header, &read["b"].bytes), ([9], &read["d"].bytes));
    }
}
