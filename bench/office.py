"""Word, ODT, HTML, PDF, mail and Parquet against plain text. It needs LibreOffice, poppler and qpdf."""

import json
import re
import shutil
import time
import unicodedata
from collections import Counter
from difflib import SequenceMatcher
from itertools import accumulate
from pathlib import Path
from typing import Any

from parts import office_files as files
from parts.corpora import Corpus
from parts.held import Held, run
from parts.office_files import output_of, words
from parts.report import machine, parser, print_table

KINDS = ["txt", "docx", "odt", "html", "pdf", "eml", "parquet"]
COPIED = ["docx", "html", "pdf", "eml"]
SHORTEST_INSIDE = 6
"""A shorter text, or one without a letter, occurs by chance among a file's numbers and markup."""
Record = dict[str, Any]


def records(lines: str) -> list[Record]:
    return [json.loads(line) for line in lines.split("\n") if line]


def spans(document: Record) -> set[tuple[int, int, str]]:
    """Counted in letters and digits from the end, which no layout and no header changes."""
    before = [0, *accumulate(int(c.isalnum()) for c in document["text"])]
    return {
        (before[-1] - before[one["start"]], before[-1] - before[one["end"]], one["label"])
        for one in document["entities"]
    }


def f1(gold: list[Record], found: list[Record]) -> float:
    """A mail's headers have no gold labels, and so do not count."""
    pairs = []
    for one, other in zip(gold, found, strict=True):
        length = sum(map(str.isalnum, one["text"]))
        pairs.append((spans(one), {span for span in spans(other) if span[1] < length}))
    return 200 * sum(len(one & other) for one, other in pairs) / sum(len(one) + len(other) for one, other in pairs)


def occurrences(name: str, text: str) -> int:
    return len(re.findall(r"(?<![^\W_])" + r"\s*".join(map(re.escape, name.split())) + r"(?![^\W_])", text))


def in_order(wanted: list[str], shown: list[str]) -> int:
    return sum(block.size for block in SequenceMatcher(None, wanted, shown, autojunk=False).get_matching_blocks())


def judge(held: Held, model: Path, folder: Path, read: list[Record]) -> list[str]:
    """How many masked texts still show, and the share of the other words that do."""
    out, key = folder.with_name(f"{folder.name}-redacted"), folder.with_name("key.jsonl")
    shutil.rmtree(out, ignore_errors=True)
    held.run("redact", model, folder, "-o", f"{out}/", "--key", key, "--force")
    copies = sorted(out.iterdir())
    counts: Counter[str] = Counter()
    lines, texts = records(key.read_text(encoding="utf-8")), files.shown(copies, folder.with_name("shown"))
    for document, line, copy, shown in zip(read, lines, copies, texts, strict=True):
        rest = intended = document["text"]
        for one in reversed(line["replacements"]):
            rest = f"{rest[: one['start']]} {rest[one['end'] :]}"
            intended = intended[: one["start"]] + one["placeholder"] + intended[one["end"] :]
        insides = files.insides(copy)
        for name in {one["text"] for one in line["replacements"] if len(one["text"]) > 2}:
            is_telling = len(name) >= SHORTEST_INSIDE and any(map(str.isalpha, name))
            found = max(occurrences(name, shown), occurrences(name, insides) if is_telling else 0)
            if found > occurrences(name, intended):
                print(f"{copy} shows {name!r}")
                counts["leaks"] += 1
        counts.update(
            masked=len(line["replacements"]), words=len(words(rest)), kept=in_order(words(rest), words(shown))
        )
    return [f"{counts['leaks']} of {counts['masked']:,}", f"{100 * counts['kept'] / counts['words']:.1f}"]


def accuracy(held: Held, corpus: Corpus, model: Path, count: int) -> list[list[str]]:
    gold, rows = records(corpus.file("test").read_text(encoding="utf-8"))[:count], []
    for kind in KINDS:
        folder = files.write_as(kind, [one["text"] for one in gold], held.work / f"office-{corpus.name}-{count}")
        found = records(held.run("tag", model, folder).output)
        safety = judge(held, model, folder, found) if kind in COPIED else ["", ""]
        rows.append([f"{corpus.name}, {kind}", f"{f1(gold, found):.1f}", *safety])
    return rows


def against_poppler(held: Held, pdfs: list[Path]) -> list[list[str]]:
    read = records(held.run("convert", *pdfs, "--skip-bad", "--to", "jsonl").output)
    counts: Counter[str] = Counter()
    for document in read:
        texts = [document["text"], output_of("pdftotext", document["id"], "-").decode()]
        ours, theirs = (Counter(words(unicodedata.normalize("NFKC", text))) for text in texts)
        counts.update(both=(ours & theirs).total(), theirs=theirs.total())

    def seconds(*before: str | Path, after: tuple[str, ...] = ()) -> float:
        def once() -> float:
            start = time.perf_counter()
            for document in read:
                output_of(*before, document["id"], *after)
            return time.perf_counter() - start

        return min(once() for _ in range(5))

    speed = seconds("pdftotext", after=("-",)) / seconds(held.binary, "convert", "--to", "jsonl")
    share = 100 * counts["both"] / counts["theirs"]
    return [
        [f"{len(read)} PDFs of many programs", f"{share:.1f}% of `pdftotext`'s words, at {speed:.1f} times its speed"]
    ]


def scaling(held: Held, model: Path, work: Path) -> list[list[str]]:
    whole, hundred, thousand = (work / name for name in ("whole.pdf", "100.pdf", "1000.pdf"))
    output_of("qpdf", "--empty", "--pages", *sorted((work / "pdf").glob("*.pdf")) * 20, "--", whole)
    rows = []
    for path in (hundred, thousand):
        output_of("qpdf", "--empty", "--pages", whole, f"1-{path.stem}", "--", path)
    for job, output in (("tag", "out.jsonl"), ("redact", "out.pdf")):
        runs = [held.run(job, model, path, "-o", work / output, "--force") for path in (hundred, thousand)]
        costs = [f"{one.seconds:.1f} s and {one.peak_megabytes:.0f} MB" for one in runs]
        rows.append([f"`held {job}` on 100 and 1,000 pages", "; ".join(costs)])
    return rows


def refusals(held: Held, work: Path) -> list[list[str]]:
    paths = files.hostile(work / "docx/0000.docx", work / "pdf/0000.pdf", work / "hostile")
    runs = [run(held.binary, "convert", path, "--to", "jsonl", status=1) for path in paths]
    worst = f"{max(one.seconds for one in runs):.1f} s and {max(one.peak_megabytes for one in runs):.0f} MB at most"
    return [[f"Refusing {len(runs)} files that are cut, swell or nest", worst]]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--documents", type=int, default=50, help="of each test set")
    options.add_argument("--pdfs", type=Path, help="a folder of PDFs, to compare with pdftotext")
    arguments = options.parse_args()
    held = Held(arguments.held, arguments.work)
    corpora = [Corpus(arguments.corpora / name) for name in ("tab", "meddocan")]
    print(f"{machine()}\n")
    if arguments.only != "speed":
        rows = [row for one in corpora for row in accuracy(held, one, held.model(one, 1), arguments.documents)]
        print_table(["", "F1", "Masked texts that still show", "Other words that do, in order"], rows)
    if arguments.only != "accuracy":
        work = held.work / f"office-tab-{arguments.documents}"
        texts = [one["text"] for one in records(corpora[0].file("test").read_text(encoding="utf-8"))]
        for kind in ("docx", "pdf"):
            files.write_as(kind, texts[: arguments.documents], work)
        rows = against_poppler(held, sorted(arguments.pdfs.glob("*.pdf"))) if arguments.pdfs else []
        print_table(["Job", "Result"], rows + scaling(held, held.model(corpora[0], 1), work) + refusals(held, work))


if __name__ == "__main__":
    main()
