"""Tagging against release 0.1.0, with each set of instructions."""

import os
import shutil
import statistics
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from parts import speed
from parts.corpora import Corpus
from parts.held import Argument, Held, run
from parts.report import cpu_info, machine, parser, print_table

RELEASE = "53217fe"
TURNS = 9
TIMED = ("court-roles", "germeval2014")
TINY = ("--recipe", "tiny")
# The release knows no HELD_SIMD, so its source is changed.
CAP = ("LazyLock::new(Level::new)", "LazyLock::new(|| Level::new().as_avx2().map_or(Level::new(), Level::Avx2))")


def release(work: Path, is_capped: bool) -> Held:
    folder = work / "release"
    binary = folder / ("held-avx2" if is_capped else "held")
    if not binary.exists():
        (source := folder / "source").mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=Path(__file__).parents[1])
        subprocess.run(["tar", "-xm"], input=archive, cwd=source, check=True)
        if is_capped:
            kernels = source / "crates/held-nn/src/kernels.rs"
            kernels.write_text(kernels.read_text(encoding="utf-8").replace(*CAP), encoding="utf-8")
        build = ["cargo", "build", "--release", "--locked", "-p", "held-cli", "--target-dir", "target"]
        subprocess.run(build, cwd=source, check=True)
        shutil.copy(source / "target/release/held", binary)
    return Held(binary, folder)


def speeds(held: Held, corpus: Corpus) -> Iterator[list[str]]:
    old = release(held.work, False)
    if not (old_model := old.work / f"{corpus.name}.held").exists():
        old.train(corpus, old_model, "--seed", 1)
    fast, tiny, (text, _) = held.model(corpus, 1), held.model(corpus, 1, TINY), speed.raw_text(held, corpus)

    def tag(binary: Held, model: Path, cap: str = "", threads: int = 1) -> tuple[float, float]:
        (output := held.work / "tagged.jsonl").unlink(missing_ok=True)
        command: list[Argument] = [binary.binary, "tag", model, text, "--lines", "-o", output, "--threads", threads]
        done = run(*speed.on_cores(threads), *command, environment={**os.environ, "HELD_SIMD": cap})
        return done.seconds, done.peak_megabytes

    # Each row's baseline runs just before it, because a machine's speed drifts.
    released = partial(tag, old, old_model)
    pairs = [
        ("`fast`, against the release", released, partial(tag, held, fast)),
        ("`tiny`, against the release", released, partial(tag, held, tiny)),
        ("`fast` on two cores, against one", partial(tag, held, fast), partial(tag, held, fast, "", 2)),
    ]
    if "avx512_vnni" in cpu_info():
        capped = partial(tag, release(held.work, True), old_model)
        pairs += [
            ("`fast` with AVX-VNNI, against the release with AVX2", capped, partial(tag, held, fast, "avx-vnni")),
            ("`fast` with AVX2, against the same", capped, partial(tag, held, fast, "avx2")),
            ("`tiny` with AVX2, against the same", capped, partial(tag, held, tiny, "avx2")),
        ]
    for title, baseline, own in pairs:
        turns = [(baseline(), own()) for _ in range(TURNS)]
        ratio = statistics.median(before / after for (before, _), (after, _) in turns)
        yield [corpus.name, title, f"{ratio:.2f}", f"{max(megabytes for _, (_, megabytes) in turns):.0f} MB"]


def main() -> None:
    arguments = parser(__doc__, has_halves=False).parse_args()
    held = Held(arguments.held, arguments.work)
    rows = [row for name in TIMED for row in speeds(held, Corpus(arguments.corpora / name))]
    print(f"{machine()}\n")
    print_table(["Corpus", "Tagging", "Times as fast", "Peak memory"], rows)


if __name__ == "__main__":
    main()
