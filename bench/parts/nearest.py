"""Times the search for the nearest word, through `held tag`."""

import random
import re
from collections import Counter
from pathlib import Path

from .held import Held
from .word2vec import read_text

WORDS = 500_000
QUERIES = 3000


def vocabulary(texts: list[Path], chance: random.Random) -> list[str]:
    """The texts' words by frequency, filled up with compounds of them."""
    counts: Counter[str] = Counter()
    for path in texts:
        counts.update(re.findall(r"[^\W\d_]+", read_text(path)))
    words = dict.fromkeys(word for word, _ in counts.most_common(WORDS))
    parts = [word for word in words if len(word) < 8]
    while len(words) < WORDS:
        words[chance.choice(parts) + chance.choice(parts).lower()] = None
    return list(words)


def misspell(word: str, edits: int, chance: random.Random) -> str:
    for _ in range(edits):
        at, letter = chance.randrange(len(word)), chance.choice("abcdefghiklmnoprstuwzäöü")
        word = word[:at] + chance.choice(["", letter, letter + word[at]]) + word[at + 1 :]
    return word


def milliseconds_a_word(held: Held, texts: list[Path], edits: list[int]) -> list[float]:
    """The time that unknown words add, over a run that builds the index for a single one."""
    chance = random.Random(0)
    words = vocabulary(texts, chance)
    vectors, data, model, text = (held.work / f"nearest.{end}" for end in ("vec", "conll", "held", "txt"))
    vectors.write_text("".join(f"{word} 1.0 {rank % 7}.5\n" for rank, word in enumerate(words)), encoding="utf-8")
    data.write_text(f"{words[0]} B-X\n{words[1]} O\n", encoding="utf-8")
    settings = ["--set", "epochs=1", "--set", "min_documents=1"]
    held.run("train", data, "-o", model, "--recipe", "blstm-crf", "--vectors", vectors, *settings)

    def seconds(queries: list[str]) -> float:
        text.write_text(" ".join(queries), encoding="utf-8")
        return min(held.run("tag", model, text, "--threads", 1).seconds for _ in range(2))

    known, long_words = set(words), [word for word in words[:100_000] if len(word) > 4]
    baseline, times = seconds([*words[:QUERIES], "qqqq"]), []
    for count in edits:
        typos = {misspell(word, count, chance) for word in chance.sample(long_words, QUERIES)}
        unknown = sorted(typo for typo in typos if typo not in known and typo.lower() not in known)
        times.append(1000 * (seconds(unknown) - baseline) / len(unknown))
    return times
