"""What the default recipe loses on text as people type it, and its F1 on the clean text of every corpus."""

import os
import statistics
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from parts import retyping
from parts.corpora import Corpus, write_documents
from parts.held import Held
from parts.report import machine, parser, print_table
from parts.retyping import Document

SEEDS = (1, 2, 3)
PEOPLE = {
    "germeval2014": ["PER"],
    "court-roles": ["PERSON", "PETITIONER", "RESPONDENT", "JUDGE", "WITNESS", "OTHER_PERSON"],
    "meddocan": [],
    "tab": ["PERSON"],
    "ulysses": [],
}
"""The corpora, the slowest to train first. Each has the label whose names are put in lists, and then its roles."""


def documents_of(held: Held, corpus: Corpus, split: str) -> list[Document]:
    path = held.work / f"{corpus.name}-{split}.jsonl"
    held.run("convert", corpus.file(split), "-o", path, "--force")
    return retyping.read_documents(path)


def mean_f1(held: Held, models: list[Path], documents: Iterable[Document], *options: str) -> float:
    gold = write_documents(held.work / "retyped.jsonl", documents)
    return statistics.mean(100 * float(held.evaluate(gold, "--model", one, *options)["micro"]["f1"]) for one in models)


def losses(held: Held, models: list[Path], documents: list[Document]) -> Iterator[str]:
    clean = mean_f1(held, models, documents)
    yield f"{clean:.1f}"
    for change in retyping.CHANGES.values():
        yield f"{mean_f1(held, models, retyping.changed(documents, change)) - clean:+.1f}"


def names_in_lists(held: Held, models: list[Path], documents: list[Document], people: list[str]) -> Iterator[str]:
    """A list does not show a role, so only the root label counts."""
    root, *roles = people
    merged = [word for role in roles for word in ("--map", f"{role}={root}")]
    for style in retyping.LISTS:
        yield f"{mean_f1(held, models, retyping.lists(documents, set(people), style), *merged):.1f}"


def main() -> None:
    options = parser(__doc__, has_halves=False)
    options.add_argument("--split", choices=["dev", "test"], default="test")
    arguments = options.parse_args()
    held = Held(arguments.held, arguments.work)
    corpora = [Corpus(arguments.corpora / name) for name in PEOPLE]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = {corpus: [pool.submit(held.model, corpus, seed) for seed in SEEDS] for corpus in corpora}
    changed, listed = {}, {}
    for corpus in corpora:
        models = [job.result() for job in jobs[corpus]]
        documents = documents_of(held, corpus, arguments.split)
        changed[corpus.name] = list(losses(held, models, documents))
        if people := PEOPLE[corpus.name]:
            listed[corpus.name] = list(names_in_lists(held, models, documents, people))
    print(f"{machine()}\n")
    print_table(["F1", *changed], zip(["Clean", *retyping.CHANGES], *changed.values(), strict=True))
    print_table(["Names in a list, F1", *listed], zip(retyping.LISTS, *listed.values(), strict=True))


if __name__ == "__main__":
    main()
