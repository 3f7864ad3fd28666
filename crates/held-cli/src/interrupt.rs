//! Ctrl-C during training.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// What shells expect after Ctrl-C.
pub(crate) const EXIT_STATUS: u8 = 130;
/// Long enough to finish a checkpoint. Reading input looks at no flag, and is cut off after this.
const GRACE: Duration = Duration::from_secs(2);

/// A flag that Ctrl-C sets.
pub(crate) fn flag() -> &'static AtomicBool {
    static PRESSED: AtomicBool = AtomicBool::new(false);
    // Without the handler Ctrl-C ends the process at once, which harms no file either.
    let _ = ctrlc::set_handler(|| {
        PRESSED.store(true, Ordering::Relaxed);
        std::thread::sleep(GRACE);
        std::process::exit(EXIT_STATUS.into());
    });
    &PRESSED
}
