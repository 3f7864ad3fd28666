//! The `held` binary.

use std::process::ExitCode;

/// Training asks for the same large buffers on every step. This allocator hands them back without asking
/// the system, and aligned for vector instructions.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    held_cli::keep_freed_memory();
    held_cli::run(std::env::args_os()).into()
}
