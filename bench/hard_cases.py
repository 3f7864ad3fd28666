"""The default settings on data unlike that which they were chosen on, beside CRFsuite. One seed each."""

import os
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate

from parts import speed
from parts.corpora import Corpus, Sentence, spans, write_columns, write_documents
from parts.held import Held
from parts.report import parser, print_table
from parts.rivals import Rival


def lower_case(sentence: Sentence) -> Sentence:
    return Sentence([token.lower() for token in sentence.tokens], sentence.columns)


def as_ideographs(sentence: Sentence) -> Sentence:
    """Each word becomes one or two of 3,000 Chinese characters, and each of those a token."""
    tokens, tags = [], []
    for word, tag in zip(sentence.tokens, sentence.columns[0], strict=True):
        number = zlib.crc32(word.lower().encode())
        own = [chr(0x4E00 + part % 3000) for part in (number, number >> 16)][: 1 + (len(word) > 3)]
        tokens += own
        tags += [tag, tag.replace("B-", "I-", 1)][: len(own)]
    return Sentence(tokens, [tags])


def with_many_labels(sentence: Sentence) -> Sentence:
    """Each label is split in seven by the entity's first letter."""
    tags = list(sentence.columns[0])
    for start, end, _ in spans(tags):
        tags[start:end] = [f"{tag}{ord(sentence.tokens[start].lower()[0]) % 7}" for tag in tags[start:end]]
    return Sentence(sentence.tokens, [tags])


# The title, the corpus, its training sentences, what is done to each, and what stands between tokens.
Case = tuple[str, str, int, Callable[[Sentence], Sentence], str]
CASES: list[Case] = [
    ("Many labels", "court-roles", 1000, with_many_labels, " "),
    ("No capitals", "court-roles", 1000, lower_case, " "),
    ("No capitals or spaces", "ulysses", 1477, as_ideographs, ""),
    ("Few documents", "court-roles", 200, lambda sentence: sentence, " "),
]


def copy_for(held: Held, case: Case) -> Corpus:
    return Corpus(held.work / case[0].lower().replace(" ", "-"))


def measure(held: Held, source: Corpus, case: Case) -> list[str]:
    title, _, size, change, between = case
    corpus = copy_for(held, case)
    corpus.folder.mkdir(parents=True, exist_ok=True)
    for split in ("train", "dev", "test"):
        sentences = [change(one) for one in source.sentences(split)[: size if split == "train" else None]]
        write_columns(corpus.folder / f"{split}.conll", sentences)
        documents = []
        for one in sentences:
            starts = [0, *accumulate(len(token + between) for token in one.tokens)]
            entities = [(starts[a], starts[b] - len(between), label) for a, b, label in spans(one.columns[0])]
            documents.append((between.join(one.tokens), entities))
        write_documents(corpus.folder / f"{split}.jsonl", documents)
    # As a new user would: without a tree or dev data.
    model = held.place(corpus, 1, ())
    if not model.exists():
        held.run("train", corpus.folder / "train.jsonl", "-o", model, "--seed", 1, "--threads", 1)
    reports = held.evaluate(corpus.folder / "test.jsonl", "--model", model), Rival("crfsuite", held, corpus).score()
    labels = {label for one in corpus.sentences("train") for _, _, label in spans(one.columns[0])}
    return [title, source.name, f"{size:,}", f"{len(labels)}", *(f"{100 * one['micro']['f1']:.1f}" for one in reports)]


def main() -> None:
    arguments = parser(__doc__, has_halves=False).parse_args()
    held = Held(arguments.held, arguments.work)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        rows = list(pool.map(lambda case: measure(held, Corpus(arguments.corpora / case[1]), case), CASES))
    for row, corpus in zip(rows, (copy_for(held, case) for case in CASES), strict=True):
        row.append(f"{speed.tagging(held, corpus, held.place(corpus, 1, ()), 1).tokens_a_second:,.0f}")
    print_table(["Test F1", "Made from", "Sentences", "Labels", "held", "CRFsuite", "held tags, tokens/s"], rows)


if __name__ == "__main__":
    main()
