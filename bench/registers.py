"""Learning from a register, from partial labels and for a new label, and knowing which rows to check."""

import json
import random
import shutil
import statistics
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path

from documents import PEOPLE, SEEDS, Row, rows_of, seeds_for
from parts.corpora import Corpus
from parts.held import Argument, Held, Report
from parts.new_label import vehicle_sentences
from parts.registers import Record, careless, clean, is_right, records, write_records, write_register
from parts.report import machine, parser, print_table


def names(labels: Sequence[str]) -> list[Argument]:
    return [word for label in labels for word in ("--names", label)]


def copy_of(held: Held, corpus: Corpus, kind: str) -> Corpus:
    """An empty folder with the corpus's tree."""
    folder = held.work / f"{corpus.name}-{kind}"
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(corpus.folder / "labels.toml", folder / "labels.toml")
    return Corpus(folder)


def from_register(held: Held, corpus: Corpus, kind: str) -> Corpus:
    """The train and dev splits as held reads them from a register."""
    labels, copy = PEOPLE[corpus.name], copy_of(held, corpus, kind)
    for split in ("train", "dev"):
        documents = records(corpus.file(split))
        rows = [clean(document, labels) for document in documents]
        register = copy.folder / f"register-{split}.csv"
        write_register(register, documents, rows if kind == "clean" else careless(rows), labels)
        held.run("convert", register, *names(labels), "-o", copy.folder / f"{split}.jsonl", "--force")
    return copy


def learning(held: Held, corpus: Corpus) -> Iterator[Row]:
    seeds = seeds_for(corpus)
    yield rows_of(held, corpus, "true spans", [held.model(corpus, seed) for seed in seeds])
    for kind in ("clean", "careless"):
        copy = from_register(held, corpus, kind)
        yield rows_of(held, corpus, f"a {kind} register", [held.model(copy, seed) for seed in seeds])


def filled(held: Held, model: Path, register: Path, labels: Sequence[str]) -> list[Record]:
    done = held.run("tag", model, register, *names(labels), "--rows", "documents")
    return [json.loads(line) for line in done.output.split("\n") if line]


def review(held: Held, corpus: Corpus, model: Path, split: str = "test") -> Row:
    labels, documents = PEOPLE[corpus.name], records(corpus.file(split))
    blank = write_register(held.work / "blank.csv", documents, [None] * len(documents), labels)
    rows = sorted(zip(filled(held, model, blank, labels), documents, strict=True), key=lambda pair: -pair[0]["score"])
    scored = [(row["score"], is_right(row, document, labels)) for row, document in rows]
    naming = [is_right(row, gold, labels) for row, gold in rows if any(row[label] != "-" for label in labels)]
    thirds = [scored[len(scored) * at // 3 : len(scored) * (at + 1) // 3] for at in range(3)]
    shares = [f"{100 * statistics.mean(some):.1f}" for some in (naming, naming[: len(naming) // 4])]
    means = (" / ".join(f"{100 * statistics.mean(side):.1f}" for side in zip(*one, strict=True)) for one in thirds)
    return [corpus.name, *shares, *means]


def disputes(held: Held, gvdb: Corpus, model: Path, split: str = "test") -> Row:
    """Each row is judged on its own, so all that name somebody are tried both swapped and as they are."""
    labels = PEOPLE[gvdb.name]
    documents = [one for one in records(gvdb.file(split)) if any(clean(one, labels).values())]
    shares = []
    for columns in (labels[::-1], labels):
        rows = [dict(zip(columns, clean(document, labels).values(), strict=True)) for document in documents]
        checked = filled(held, model, write_register(held.work / "typed.csv", documents, rows, labels), labels)
        shares.append(statistics.mean("disputed role" in row["check"] for row in checked))
    return [gvdb.name, *(f"{100 * share:.1f}" for share in shares)]


def as_records(held: Held, source: Path) -> list[Record]:
    return [json.loads(line) for line in held.run("convert", source).output.split("\n") if line]


def only(document: Record, labels: Sequence[str]) -> Record:
    return {**document, "entities": [entity for entity in document["entities"] if entity["label"] in labels]}


def labels_in(documents: Sequence[Record]) -> list[str]:
    return sorted({entity["label"] for document in documents for entity in document["entities"]})


def partial(held: Held, corpus: Corpus) -> Iterator[Row]:
    """Each half of train has every other label of the alphabet, which parts the roles of PERSON too."""
    train = as_records(held, corpus.file("train"))
    labels = labels_in(train)
    halves = [(document, labels[2 * at // len(train) :: 2]) for at, document in enumerate(train)]
    corpora = {"All labels": corpus}
    for name, kind in [("Half, with `annotated_for`", "halves"), ("Half, without", "unmarked")]:
        copy = corpora[name] = copy_of(held, corpus, kind)
        marked = (only(one, own) | ({"annotated_for": own} if kind == "halves" else {}) for one, own in halves)
        write_records(copy.folder / "train.jsonl", marked)
        write_records(copy.folder / "dev.jsonl", as_records(held, corpus.file("dev")))
    for name, own in corpora.items():
        models = (held.model(own, seed) for seed in (SEEDS[:1] if own.name.endswith("unmarked") else SEEDS))
        scores = [100 * held.cached_score(corpus.file("test"), model)["micro"]["f1"] for model in models]
        yield [name, f"{statistics.mean(scores):.1f}", ", ".join(f"{score:.1f}" for score in scores)]


def f1(report: Report, labels: Sequence[str]) -> str:
    scores = [score for label, score in report["labels"].items() if label in labels]
    total = sum(score["gold"] + score["predicted"] for score in scores)
    return f"{200 * sum(score['correct'] for score in scores) / total:.1f}"


def teach(held: Held, name: str, old: Path, tests: Sequence[Path], sentences: list[Record]) -> Row:
    """The `tests` are those of the old labels and of the new one."""
    train, new = write_records(held.work / "new-label.jsonl", sentences), labels_in(sentences)
    taught, alone = held.work / "taught.held", held.work / "alone.held"
    held.run("train", train, "--init", old, "-o", taught, "--force")
    held.run("train", train, "-o", alone, "--force")
    before, after = (held.evaluate(tests[0], "--model", model) for model in (old, taught))
    kept = [label for label in before["labels"] if label not in new]
    learned = (f1(held.evaluate(tests[1], "--model", model), new) for model in (taught, alone))
    return [name, f1(before, kept), f1(after, kept), *learned]


def new_label(held: Held, court: Corpus) -> Iterator[Row]:
    demo = held.work / "demo"
    held.run("demo", demo)
    for name, has_people in [("The demo; VEHICLE, in text without its entities", False), ("The same, with them", True)]:
        tests = [demo / "test.jsonl", write_records(held.work / "cars.jsonl", vehicle_sentences(300, 1, has_people))]
        yield teach(held, name, demo / "model.held", tests, vehicle_sentences(200, 0, has_people))
    new, copy = "STATUTE", copy_of(held, court, "without-one")
    splits = {split: as_records(held, court.file(split)) for split in ("train", "dev")}
    others = [label for label in labels_in(splits["train"]) if label != new]
    for split, documents in splits.items():
        write_records(copy.folder / f"{split}.jsonl", (only(document, others) for document in documents))
    sentences = [only(document, [new]) for document in random.Random(0).sample(splits["train"], 200)]
    yield teach(held, f"court-roles; {new}", held.model(copy, 1), [court.file("test")] * 2, sentences)


def speed(held: Held, gvdb: Corpus) -> Iterator[Row]:
    labels, documents = PEOPLE[gvdb.name], records(gvdb.file("test"))
    rows = careless([clean(document, labels) for document in documents])
    register = held.work / "large.csv"
    write_register(register, islice(cycle(documents), 100_000), islice(cycle(rows), 100_000), labels)
    jobs: dict[str, list[Argument]] = {
        "`convert --names`": ["convert", register, *names(labels)],
        "`tag`": ["tag", held.model(gvdb, 1), register],
    }
    for name, job in jobs.items():
        done = held.run(*job, "-o", "/dev/null")
        yield [name, f"{done.seconds:.0f}", f"{done.peak_megabytes:.0f}"]
    register.unlink()


def main() -> None:
    arguments = parser(__doc__).parse_args()
    held = Held(arguments.held, arguments.work)
    gvdb, muc4, court = (Corpus(arguments.corpora / name) for name in ("gvdb", "muc4", "court-roles"))
    print(f"{machine()}\n")
    if arguments.only != "speed":
        taught = (row for corpus in (gvdb, muc4) for row in learning(held, corpus))
        print_table(["Test split", "Trained on", "Precision", "Recall", "Row F1", "Each seed"], taught)
        models = {corpus: held.model(from_register(held, corpus, "clean"), 1) for corpus in (gvdb, muc4)}
        print_table(
            ["Rows", "Right, of those with a name", "Of their surest quarter", "Surest third", "Middle", "Last"],
            (review(held, corpus, model) for corpus, model in models.items()),
        )
        print_table(["Disputed", "Swapped rows", "Others"], [disputes(held, gvdb, models[gvdb])])
        print_table(["court-roles, trained on", "Test F1", "Each seed"], partial(held, court))
        print_table(["Model; new label", "Old labels before", "After", "New label", "Alone"], new_label(held, court))
    if arguments.only != "accuracy":
        print_table(["100,000 reports", "Seconds", "MB"], speed(held, gvdb))


if __name__ == "__main__":
    main()
