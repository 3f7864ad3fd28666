"""held beside its peers on the whole job: rows in whole reports, redaction, and text as people type it."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from as_typed import documents_of, mean_f1
from documents import PEOPLE, row_scores, rows_of, seeds_for
from parts import retyping
from parts.corpora import Corpus, Sentence, write_columns, write_documents
from parts.held import Held, run
from parts.report import machine, parser, print_table
from parts.rivals import TITLES, Rival
from peers.base import split
from redaction import BUILTIN, masking, row

SEEDS = (1, 2, 3)
PEERS = ("spacy", "crfsuite")
CHANGES = ("Capitals", "Lower case", "One letter in fifty misread", "Wrapped at 60 columns")
Row = list[str]


def sentences_of(document: retyping.Document) -> Iterator[Sentence]:
    """Of entities that overlap, the first and longest counts."""
    text, entities = document
    for tokens in split(text):
        tags = ["O"] * len(tokens)
        for start, end, label in sorted(entities, key=lambda span: (span[0], -span[1])):
            inside = [at for at, token in enumerate(tokens) if token.start() < end and start < token.end()]
            if all(tags[at] == "O" for at in inside):
                for at in inside:
                    tags[at] = ("B-" if at == inside[0] else "I-") + label
        yield Sentence([token[0] for token in tokens], [tags])


def in_sentences(held: Held, corpus: Corpus) -> Corpus:
    """A copy in the form that the peers learn from."""
    (folder := held.work / f"{corpus.name}-sentences").mkdir(exist_ok=True)
    for part in ("train", "dev", "test"):
        documents = retyping.read_documents(corpus.file(part))
        write_columns(folder / f"{part}.conll", (one for document in documents for one in sentences_of(document)))
    shutil.copyfile(corpus.folder / "labels.toml", folder / "labels.toml")
    return Corpus(folder)


def who_did_what(held: Held, corpus: Corpus) -> Iterator[Row]:
    yield rows_of(held, corpus, "held", [held.model(corpus, seed) for seed in seeds_for(corpus)])[:-1]
    report = Rival("crfsuite", held, in_sentences(held, corpus)).evaluate(corpus.file("test"), *corpus.tree_option())
    yield [corpus.name, TITLES["crfsuite"], *(f"{score:.1f}" for score in row_scores(report, PEOPLE[corpus.name]))]


def redaction(held: Held, tab: Corpus, pipeline: str) -> Iterator[Row]:
    gold, key = tab.file("test"), held.work / "presidio.jsonl"
    yield row(held, "held, trained on tab", gold, [held.model(tab, seed) for seed in SEEDS], BUILTIN)
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parent)}
    run(sys.executable, "-m", "peers.presidio", pipeline, gold, key, environment=environment)
    yield ["Presidio, with no training", *(f"{figure:.1f}" for figure in masking(gold, key))]


def as_typed(held: Held, corpus: Corpus) -> Iterator[Row]:
    clean = documents_of(held, corpus, "test")
    copies = [clean, *(retyping.changed(clean, retyping.CHANGES[name]) for name in CHANGES)]
    models = [held.model(corpus, seed) for seed in SEEDS]
    yield [corpus.name, "held", *(f"{mean_f1(held, models, copy):.1f}" for copy in copies)]
    for rival in (Rival(name, held, corpus) for name in PEERS):
        golds = (write_documents(held.work / "retyped.jsonl", copy) for copy in copies)
        # CRFsuite has no tokeniser, and loses up to 15 points with one that is unlike the corpus's.
        reports = (rival.evaluate(gold, *corpus.tree_option(), at_spaces=rival.name == "crfsuite") for gold in golds)
        scores = (100 * report["micro"]["f1"] for report in reports)
        yield [corpus.name, TITLES[rival.name], *(f"{score:.1f}" for score in scores)]


def main() -> None:
    options = parser(__doc__, has_halves=False)
    options.add_argument("--pipeline", required=True, help="the folder of spaCy's en_core_web_lg, for Presidio")
    arguments = options.parse_args()
    held, corpora = Held(arguments.held, arguments.work), arguments.corpora
    print(f"{machine()}\n")
    rows = (one for name in PEOPLE for one in who_did_what(held, Corpus(corpora / name)))
    print_table(["Rows", "System", "Precision", "Recall", "F1"], rows)
    header = ["Words of tab", "Recall", "Precision", "Documents with nothing left", "People with no mention left"]
    print_table(header, redaction(held, Corpus(corpora / "tab"), arguments.pipeline))
    rows = (one for name in ("court-roles", "germeval2014") for one in as_typed(held, Corpus(corpora / name)))
    print_table(["F1", "System", "Clean", *CHANGES], rows)


if __name__ == "__main__":
    main()
