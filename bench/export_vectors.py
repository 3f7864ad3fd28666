"""Writes the commonest words' vectors from a spaCy pipeline in word2vec's binary format."""

import argparse
from itertools import islice
from pathlib import Path

import numpy
from spacy.vocab import Vocab


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("pipeline", type=Path, help="the folder that holds the pipeline's vocab folder")
    options.add_argument("output", type=Path)
    options.add_argument("--words", type=int, default=100_000)
    arguments = options.parse_args()
    vocab = Vocab().from_disk(arguments.pipeline / "vocab")
    rows = ((vocab.strings[key], row) for key, row in vocab.vectors.key2row.items())
    chosen = list(islice(((word, row) for word, row in rows if word.split() == [word]), arguments.words))
    table = numpy.asarray(vocab.vectors.data, dtype="<f4")
    with arguments.output.open("wb") as file:
        file.write(f"{len(chosen)} {table.shape[1]}\n".encode())
        for word, row in chosen:
            file.write(word.encode() + b" " + table[row].tobytes() + b"\n")


if __name__ == "__main__":
    main()
