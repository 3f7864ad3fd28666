//! What stands for a name in a redacted text, such as `[VICTIM_1]`.

/// The placeholder with this `label` and `number`.
pub fn placeholder(label: &str, number: usize) -> String {
    format!("[{label}_{number}]")
}

/// The label and the number of each in `text`.
pub fn placeholders(text: &str) -> impl Iterator<Item = (&str, usize)> {
    text.split('[').skip(1).filter_map(|rest| {
        let (label, number) = rest.split_once(']')?.0.rsplit_once('_')?;
        Some((label, number.parse().ok()?))
    })
}
