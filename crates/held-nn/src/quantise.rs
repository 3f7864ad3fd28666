//! Rows in eight bits, each with a scale of its own.

/// Appends `row` to `bytes` as whole numbers from -127 to 127, and returns the scale that restores it.
pub fn quantise(row: &[f32], bytes: &mut Vec<u8>) -> f32 {
    let scale = row.iter().fold(0.0f32, |top, value| top.max(value.abs())) / 127.0;
    bytes.extend(row.iter().map(|value| (value / scale).round() as i8 as u8));
    scale
}

/// `row = scale × bytes`
pub fn restore(bytes: &[u8], scale: f32, row: &mut [f32]) {
    for (value, &byte) in row.iter_mut().zip(bytes) {
        *value = scale * f32::from(byte as i8);
    }
}
