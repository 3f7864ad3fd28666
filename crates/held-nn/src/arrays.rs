//! Tensors as files hold them.

use std::borrow::Cow;
use std::collections::BTreeMap;

pub use safetensors::Dtype;

/// A tensor as it is stored, little-endian.
#[derive(Clone)]
pub struct Array<'a> {
    /// The type of its values.
    pub dtype: Dtype,
    /// The length of each axis.
    pub shape: Vec<usize>,
    /// The values, last axis first.
    pub bytes: Cow<'a, [u8]>,
}

/// Arrays by name.
pub type Arrays<'a> = BTreeMap<String, Array<'a>>;

impl<'a> Array<'a> {
    /// A copy of `values`.
    pub fn from_f32(shape: &[usize], values: &[f32]) -> Self {
        let bytes: Vec<[u8; 4]> = values.iter().map(|value| value.to_le_bytes()).collect();
        Self { dtype: Dtype::F32, shape: shape.to_vec(), bytes: bytes.into_flattened().into() }
    }

    /// The same, without a copy on a little-endian machine.
    pub fn view_f32(shape: &[usize], values: &'a [f32]) -> Self {
        if cfg!(target_endian = "big") {
            return Self::from_f32(shape, values);
        }
        Self { dtype: Dtype::F32, shape: shape.to_vec(), bytes: Cow::Borrowed(bytemuck::cast_slice(values)) }
    }

    /// A copy of `values`, on one axis.
    pub fn from_u64(values: &[u64]) -> Self {
        let bytes: Vec<[u8; 8]> = values.iter().map(|value| value.to_le_bytes()).collect();
        Self { dtype: Dtype::U64, shape: vec![values.len()], bytes: bytes.into_flattened().into() }
    }

    /// Signed bytes.
    pub fn from_i8(shape: &[usize], bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self { dtype: Dtype::I8, shape: shape.to_vec(), bytes: bytes.into() }
    }

    /// The bytes of `text`.
    pub fn from_text(text: &'a str) -> Self {
        Self { dtype: Dtype::U8, shape: vec![text.len()], bytes: text.as_bytes().into() }
    }

    /// The same, without a copy.
    pub fn borrowed(&self) -> Array<'_> {
        Array { dtype: self.dtype, shape: self.shape.clone(), bytes: Cow::Borrowed(&self.bytes) }
    }

    /// The same, with bytes of its own.
    pub fn into_owned(self) -> Array<'static> {
        Array { dtype: self.dtype, shape: self.shape, bytes: Cow::Owned(self.bytes.into_owned()) }
    }

    /// Its values, if they are of this type.
    pub fn f32s(&self) -> impl Iterator<Item = f32> {
        self.bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes))
    }

    /// Its values, if they are of this type.
    pub fn u64s(&self) -> impl Iterator<Item = u64> {
        self.bytes.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes))
    }
}

/// The arrays under names that start with `prefix`.
pub fn prefixed<'a>(prefix: &'a str, arrays: &'a Arrays) -> impl Iterator<Item = (String, Array<'a>)> {
    arrays.iter().map(move |(name, array)| (format!("{prefix}{name}"), array.borrowed()))
}

/// Takes out the arrays whose names start with `prefix`, and strips it.
pub fn take_prefixed(prefix: &str, arrays: &mut Arrays) -> Arrays<'static> {
    let taken = arrays.extract_if(.., |name, _| name.starts_with(prefix));
    taken.map(|(name, array)| (name[prefix.len()..].to_owned(), array.into_owned())).collect()
}

/// The array called `name`, if it has this type and, where one is given, this shape.
pub fn find<'a, 'b>(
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

/// The values of the f32 array called `name`, which must have this shape.
pub fn floats(arrays: &Arrays, name: &str, shape: &[usize]) -> Result<Vec<f32>, String> {
    Ok(find(arrays, name, Dtype::F32, Some(shape))?.f32s().collect())
}
