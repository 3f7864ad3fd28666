"""What a list of names is worth with and without labels, and how fast rules are."""

import json
import random
from collections.abc import Iterator
from pathlib import Path

from parts import retyping
from parts.corpora import Corpus, write_documents
from parts.held import Argument, Held
from parts.report import machine, parser, print_table
from parts.retyping import Document

ROLES = {"PETITIONER", "RESPONDENT", "JUDGE", "WITNESS", "OTHER_PERSON"}
TEACHER: list[Argument] = [
    "--teacher",
    "hf:dslim/bert-base-NER",
    "--map=PER=PERSON",
    "--map=LOC=",
    "--map=ORG=",
    "--map=MISC=",
]
LISTED = 0.5
"""The share of the people whom the list has."""
SCANNED_BYTES = 20_000_000
HOSTILE = ["1", "1 ", "1.", "+1 (", "a@", "a.", "AB12 ", "www.", "3 May ", "tel 12 "]
Row = list[str]


def people_of(held: Held, corpus: Corpus, split: str) -> list[Document]:
    """With every role as PERSON, and no other entity."""
    path = held.work / f"{corpus.name}-{split}.jsonl"
    held.run("convert", corpus.file(split), "-o", path, "--force")
    documents = retyping.read_documents(path)
    return [(text, [(a, b, "PERSON") for a, b, label in spans if label in ROLES]) for text, spans in documents]


def write_rules(work: Path, name: str, entries: list[str]) -> str:
    (work / f"{name}.txt").write_text("\n".join(entries), encoding="utf-8")
    (work / f"{name}.toml").write_text(f'[[rule]]\nlabel = "PERSON"\nlist = "{name}.txt"\n')
    return f"rules:{work / name}.toml"


def accuracy_rows(held: Held, corpus: Corpus, split: str) -> Iterator[Row]:
    train, scored = people_of(held, corpus, "train"), people_of(held, corpus, split)
    names = sorted({text[start:end].casefold() for text, spans in train + scored for start, end, _ in spans})
    listed = set(random.Random(0).sample(names, int(LISTED * len(names))))
    rules = write_rules(held.work, "people", sorted(listed))
    gold = write_documents(held.work / "people-gold.jsonl", scored)
    few = write_documents(held.work / "people-few.jsonl", train[:1000])
    archive = write_documents(held.work / "people-archive.jsonl", [(text, []) for text, _ in train])

    def trained(name: str, *options: Argument) -> Path:
        path = held.work / f"people-{name}-{split}.held"
        if not path.exists():
            held.run("train", *options, "--seed", 1, "-o", path)
        return path

    def row(name: str, model: Argument, *options: Argument) -> Row:
        tagged = [json.loads(line)["entities"] for line in held.run("tag", model, gold, *options).output.splitlines()]
        unlisted = [
            any((one["start"], one["end"]) == (start, end) for one in found)
            for (text, spans), found in zip(scored, tagged, strict=True)
            for start, end, _ in spans
            if text[start:end].casefold() not in listed
        ]
        f1 = held.evaluate(gold, "--model", model, *options)["micro"]["f1"]
        return [name, f"{100 * f1:.1f}", f"{100 * sum(unlisted) / len(unlisted):.1f}"]

    yield row("The list alone", rules)
    yield row("No labels: the list and the archive", trained("first", "--unlabelled", archive, "--with", rules))
    yield row("the same with a teacher", trained("taught", "--unlabelled", archive, "--with", rules, *TEACHER))
    yield row("1,000 labelled sentences", trained("plain", few))
    yield row("the same, tagging with the list", trained("plain", few), "--with", rules)
    yield row("the same, trained with the list", trained("features", few, "--with", rules))


def speed_rows(held: Held, corpora: Path) -> Iterator[Row]:
    def pace(texts: list[str], size: int) -> float:
        copies = size // sum(len(text.encode()) for text in texts) + 1
        path = write_documents(held.work / "scanned.jsonl", [(text, []) for text in texts] * copies)
        done = held.run("tag", "rules:builtin", path, "--threads", 1, "-o", "/dev/null")
        return copies * sum(len(text.encode()) for text in texts) / done.cpu_seconds / 1e6

    for name in ("tab", "meddocan"):
        texts = [text for text, _ in retyping.read_documents(Corpus(corpora / name).file("test"))]
        yield [f"`held tag rules:builtin` on {name}", f"{pace(texts, SCANNED_BYTES):.0f} MB a second"]
    for size in (1, 8):
        slowest = min(pace([unit * (size * 1_000_000 // len(unit))], 0) for unit in HOSTILE)
        yield [f"the slowest of {len(HOSTILE)} hostile texts of {size} MB", f"{slowest:.1f} MB a second"]
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghilmnoprstuéã", k=chance.randint(4, 9))).title() for _ in range(50_000)]
    rules = write_rules(held.work, "million", [" ".join(chance.choices(words, k=3)) for _ in range(1_000_000)])
    loaded = held.run("info", rules)
    yield ["Loading a list of a million names", f"{loaded.seconds:.1f} s, {loaded.peak_megabytes:.0f} MB"]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--split", choices=["dev", "test"], default="test")
    arguments = options.parse_args()
    held = Held(arguments.held, arguments.work)
    print(f"{machine()}\n")
    if arguments.only != "speed":
        rows = accuracy_rows(held, Corpus(arguments.corpora / "court-roles"), arguments.split)
        print_table(["People in court-roles", "F1", "Recall of those on no list"], list(rows))
    if arguments.only != "accuracy":
        print_table(["One core", "Figure"], speed_rows(held, arguments.corpora))


if __name__ == "__main__":
    main()
