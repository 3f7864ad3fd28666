"""How time and memory grow with the input, and how quickly input past a limit is refused."""

import gzip
import json
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

from parts.corpora import Corpus, Sentence, as_raw_text, write_columns
from parts.held import Argument, Held, Run, run
from parts.report import machine, parser, print_table, verdict

GROWTH = 10
SLACK = 1.5
"""Larger input fits the caches less well, which is no sign of a worse order."""
OUTPUTS = {
    "jsonl": "out.jsonl",
    "columns": "out.conll",
    "csv": "out.csv",
    "excel": "out.xlsx",
    "doccano": "doccano.jsonl",
    "label-studio": "out.json",
    "html": "out.html",
}
Row = list[str]


def one_document(path: Path, sentences: list[Sentence], size: int) -> Path:
    """Starts with an emoji, so that the offsets' unit has to be worked out from doccano's format."""
    texts, entities, length, written = ["🚚"], [], 2, 0
    while written < size:
        for text, spans in as_raw_text(sentences):
            if written < size:
                entities += [{"start": length + a, "end": length + b, "label": label} for a, b, label in spans]
                texts.append(text)
                length, written = length + len(text) + 1, written + len(text.encode()) + 1
    path.write_text(json.dumps({"text": "\n".join(texts), "entities": entities}) + "\n", encoding="utf-8")
    return path


def median_run(held: Held, *arguments: Argument) -> Run:
    return sorted((held.run(*arguments) for _ in range(3)), key=lambda one: one.seconds)[1]


def jobs(held: Held, source: Path, model: Path) -> Iterator[tuple[str, Run]]:
    scratch = held.work / "scratch.jsonl"
    for name, file in OUTPUTS.items():
        yield f"write {name}", median_run(held, "convert", source, "--to", name, "-o", held.work / file)
        if name != "html":
            yield f"read {name}", median_run(held, "convert", held.work / file, "-o", scratch)
    commands: dict[str, list[Argument]] = {
        "check": ["check", source],
        "tag": ["tag", model, source, "-o", scratch],
        "eval --html": ["eval", source, "--predictions", scratch, "--html", held.work / "out.html"],
        "redact": ["redact", model, source, "-o", scratch],
    }
    for name, command in commands.items():
        yield name, median_run(held, *command)


def growth_rows(held: Held, model: Path, make: Callable[[int], Path]) -> Iterator[Row]:
    small, large = (dict(jobs(held, make(times), model)) for times in (1, GROWTH))
    for name, one in small.items():
        many = large[name]
        worst = max(many.seconds / one.seconds, many.peak_megabytes / one.peak_megabytes)
        cells = [f"{job.seconds:.2f} s, {job.peak_megabytes:.0f} MB" for job in (one, many)]
        yield [name, *cells, verdict(worst <= SLACK * GROWTH)]


def write_repeated(path: Path, start: bytes, megabytes: int) -> None:
    with gzip.open(path, "wb") if path.suffix == ".gz" else path.open("wb") as file:
        file.write(start)
        for _ in range(megabytes):
            file.write(b"a" * (1 << 20))


def write_zip_bomb(path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book, book.open("xl/sharedStrings.xml", "w") as part:
        for _ in range(300):
            part.write(b" " * (1 << 20))


def limit_rows(held: Held) -> Iterator[Row]:
    nested = {"text": "a" * 100_000, "label": [[at, 100_000 - at, "P"] for at in range(50_000)]}
    cases: dict[str, tuple[str, Callable[[Path], object]]] = {
        "a record of 300 MB": ("a.jsonl", lambda path: write_repeated(path, b'{"text":"', 300)),
        "a text file of 300 MB": ("a.txt", lambda path: write_repeated(path, b"", 300)),
        "a million open brackets": ("a.json", lambda path: path.write_text("[" * 1_000_000)),
        "entities 50,000 deep": ("a.json", lambda path: path.write_text(json.dumps(nested))),
        "a million labels": ("a.conll", lambda path: path.write_text("".join(f"a B-{n}\n\n" for n in range(10**6)))),
        "gzip that grows 1,000 times": ("a.txt.gz", lambda path: write_repeated(path, b"", 300)),
        "a workbook that grows 1,000 times": ("a.xlsx", write_zip_bomb),
    }
    for name, (file, write) in cases.items():
        write(held.work / file)
        result = run(held.binary, "convert", held.work / file, status=1)
        (held.work / file).unlink()
        figure = f"{result.seconds:.2f} s, {result.peak_megabytes:.0f} MB"
        yield [name, figure, verdict(result.seconds < 1 and "limit" in result.messages)]


def main() -> None:
    arguments = parser(__doc__).parse_args()
    held, germeval = Held(arguments.held, arguments.work), Corpus(arguments.corpora / "germeval2014")
    model, sentences = held.model(germeval, 1), germeval.sentences("train")
    print(f"{machine()}\n")
    print_table(["Past a limit", "Refused after", "Within 1 s"], limit_rows(held))
    rows = growth_rows(held, model, lambda times: write_columns(held.work / "many.conll", sentences * times))
    print_table(["germeval2014 train", "once", f"{GROWTH} times", "Linear"], rows)
    rows = growth_rows(held, model, lambda times: one_document(held.work / "one.jsonl", sentences, times * 2_000_000))
    print_table(["One document", "2 MB", f"{2 * GROWTH} MB", "Linear"], rows)


if __name__ == "__main__":
    main()
