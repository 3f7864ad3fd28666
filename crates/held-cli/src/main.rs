//! The `held` binary.

use std::process::ExitCode;

/// Training asks for the same large buffers on every step. This allocator hands them back without asking
/// the system, and aligned for vector instructions.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // In milliseconds. Memory that goes back to the system sooner is soon asked for again, page by page.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 10_000);
    held_cli::run(std::env::args_os()).into()
}
