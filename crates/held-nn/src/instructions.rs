//! Which vector instructions are used. `HELD_SIMD` caps them, so that one machine can test and time the lesser ones.

use std::sync::LazyLock;

use fearless_simd::Level;

const VARIABLE: &str = "HELD_SIMD";

/// Each includes those before it, as far as the processor has them.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Cap {
    /// What every processor of the architecture has.
    Baseline,
    Avx2,
    /// AVX-VNNI, or NEON's.
    DotProducts,
    Avx512,
}

const CAPS: [(&str, Cap); 5] = [
    ("baseline", Cap::Baseline),
    ("avx2", Cap::Avx2),
    ("avx-vnni", Cap::DotProducts),
    ("neon-dot", Cap::DotProducts),
    ("avx512", Cap::Avx512),
];

fn parse(name: &str) -> Result<Cap, String> {
    let known = CAPS.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|&(_, cap)| cap);
    known.or(name.is_empty().then_some(Cap::Avx512)).ok_or_else(|| {
        format!("{VARIABLE} is {name:?}; unset it, or choose from: {}", CAPS.map(|(name, _)| name).join(", "))
    })
}

static CAP: LazyLock<Result<Cap, String>> =
    LazyLock::new(|| parse(&std::env::var_os(VARIABLE).unwrap_or_default().to_string_lossy()));

/// Says what is wrong with `HELD_SIMD`, if anything.
pub fn check_instructions() -> Result<(), String> {
    CAP.clone().map(drop)
}

pub(crate) fn cap() -> Cap {
    *CAP.as_ref().unwrap_or(&Cap::Baseline)
}

#[inline]
pub(crate) fn level() -> Level {
    static LEVEL: LazyLock<Level> = LazyLock::new(|| match cap() {
        Cap::Baseline => Level::baseline(),
        #[cfg(target_arch = "x86_64")]
        Cap::Avx2 | Cap::DotProducts => Level::new().as_avx2().map_or(Level::new(), Level::Avx2),
        _ => Level::new(),
    });
    *LEVEL
}
