//! Shows an encoder to `bench/encoders.py`: `states NAME int8|f32 LAYERS [STATES] < LINES`
//!
//! It prints each window's pieces as a JSON list, and then the seconds that one core took from text to states. All
//! windows' states go to the file STATES, as little-endian f32.

use std::error::Error;
use std::io::{Write, stdin};
use std::time::Instant;

use held_encoder::{Checkpoint, Purpose};
use held_nn::Workers;

/// As in the `held` binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const WINDOW: (usize, Purpose) = (512, Purpose::Classifier);

fn main() -> Result<(), Box<dyn Error + Send + Sync>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [name, precision, layers, output @ ..] = &arguments[..] else {
        return Err("usage: states NAME int8|f32 LAYERS [STATES] < LINES".into());
    };
    let (layers, lines) = (layers.parse()?, stdin().lines().collect::<Result<Vec<_>, _>>()?);
    let lines: Vec<&str> = lines.iter().map(String::as_str).collect();
    Workers::new(1)?.run(|| {
        let encoder =
            Checkpoint::open(name.as_ref(), &mut |_, _, _| Ok(()))?.encoder(layers, precision == "int8")?;
        let mut file = output.first().map(std::fs::File::create).transpose()?;
        for line in &lines {
            let (pieces, layout) = encoder.lay_out(line, WINDOW.0, WINDOW.1);
            for window in layout.windows.into_iter().map(|rows| &pieces[rows]) {
                println!("{window:?}");
                if let Some(file) = &mut file {
                    let states = encoder.states(&[window], layers);
                    file.write_all(
                        &states.values().iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>(),
                    )?;
                }
            }
        }
        if file.is_none() {
            let start = Instant::now();
            std::hint::black_box(encoder.encode(&lines, layers, WINDOW));
            println!("{}", start.elapsed().as_secs_f64());
        }
        Ok(())
    })
}
