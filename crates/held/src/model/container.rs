//! The envelope of model files and checkpoints. It stays the same in every format version:
//!
//! `magic (8) | version (u32) | header length (u64) | JSON header | safetensors | XXH3-128 of all before`

use std::borrow::Cow;
use std::collections::BTreeMap;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_128;

/// A tensor as it is stored, little-endian.
#[derive(Clone)]
pub(crate) struct Array<'a> {
    dtype: Dtype,
    shape: Vec<usize>,
    pub bytes: Cow<'a, [u8]>,
}

pub(crate) type Arrays<'a> = BTreeMap<String, Array<'a>>;

impl<'a> Array<'a> {
    pub fn from_f32(shape: &[usize], values: &[f32]) -> Self {
        let bytes: Vec<[u8; 4]> = values.iter().map(|value| value.to_le_bytes()).collect();
        Self { dtype: Dtype::F32, shape: shape.to_vec(), bytes: bytes.into_flattened().into() }
    }

    pub fn from_u64(values: &[u64]) -> Self {
        let bytes: Vec<[u8; 8]> = values.iter().map(|value| value.to_le_bytes()).collect();
        Self { dtype: Dtype::U64, shape: vec![values.len()], bytes: bytes.into_flattened().into() }
    }

    pub fn from_i8(shape: &[usize], bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self { dtype: Dtype::I8, shape: shape.to_vec(), bytes: bytes.into() }
    }

    pub fn from_text(text: &'a str) -> Self {
        Self { dtype: Dtype::U8, shape: vec![text.len()], bytes: text.as_bytes().into() }
    }

    pub fn borrowed(&self) -> Array<'_> {
        Array { dtype: self.dtype, shape: self.shape.clone(), bytes: Cow::Borrowed(&self.bytes) }
    }

    pub fn into_owned(self) -> Array<'static> {
        Array { dtype: self.dtype, shape: self.shape, bytes: Cow::Owned(self.bytes.into_owned()) }
    }

    pub fn f32s(&self) -> impl Iterator<Item = f32> {
        self.bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes))
    }

    pub fn u64s(&self) -> impl Iterator<Item = u64> {
        self.bytes.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes))
    }
}

/// The arrays under names that start with `prefix`.
pub(crate) fn prefixed<'a>(prefix: &'a str, arrays: &'a Arrays) -> impl Iterator<Item = (String, Array<'a>)> {
    arrays.iter().map(move |(name, array)| (format!("{prefix}{name}"), array.borrowed()))
}

/// Takes out the arrays whose names start with `prefix`, and strips it.
pub(crate) fn take_prefixed(prefix: &str, arrays: &mut Arrays) -> Arrays<'static> {
    let taken = arrays.extract_if(.., |name, _| name.starts_with(prefix));
    taken.map(|(name, array)| (name[prefix.len()..].to_owned(), array.into_owned())).collect()
}

/// The array called `name`, if it has this type and, where one is given, this shape.
pub(crate) fn find<'a, 'b>(
    arrays: &'a Arrays<'b>,
    name: &str,
    dtype: Dtype,
    shape: Option<&[usize]>,
) -> Result<&'a Array<'b>, String> {
    let fits = |array: &&Array| array.dtype == dtype && shape.is_none_or(|shape| array.shape == shape);
    arrays
        .get(name)
        .filter(fits)
        .ok_or_else(|| format!("the tensor {name} is missing or has the wrong shape"))
}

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
