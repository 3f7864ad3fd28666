"""Trains gensim's word2vec on tokenised text. It runs in a process of its own, and prints its seconds.

Usage: python -m parts.gensim_vectors TOKENS OUTPUT THREADS SETTINGS_AS_JSON
"""

import json
import sys
import time

from gensim.models import Word2Vec


def main(tokens: str, output: str, threads: int, settings: dict[str, float]) -> None:
    start = time.perf_counter()
    # `corpus_file` is its fastest input, and the only one that scales with threads.
    model = Word2Vec(
        corpus_file=tokens,
        sg=1,
        workers=threads,
        vector_size=settings["width"],
        window=settings["window"],
        negative=settings["negatives"],
        min_count=settings["min_count"],
        epochs=settings["epochs"],
        sample=settings["sample"],
        alpha=settings["learning_rate"],
    )
    model.wv.save_word2vec_format(output, binary=True)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), json.loads(sys.argv[4]))
