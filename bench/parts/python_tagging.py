"""The Python package at work, each job in a process of its own: `python -m parts.python_tagging JOB MODEL ...`"""

import json
import random
import resource
import statistics
import string
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path

import held

WORDS_A_TEXT = 20


def many(model: held.Model, path: str, threads: str) -> None:
    with open(path, encoding="utf-8", newline="\n") as lines:
        deque(model.tag_many((line.removesuffix("\n") for line in lines), threads=int(threads)), maxlen=0)


def one(model: held.Model, path: str) -> list[float]:
    """Seconds for a text of 30 words that the model has not seen: the median, and the 99th percentile."""
    words, seconds = Path(path).read_text("utf-8").split(), []
    for start in range(0, 2000 * 30, 30):
        text, began = " ".join(words[start : start + 30]), time.perf_counter()
        model.tag(text)
        seconds.append(time.perf_counter() - began)
    return [statistics.median(seconds), statistics.quantiles(seconds, n=100)[-1]]


def distinct_words(count: int) -> Iterator[str]:
    """Each ends in its own number, written in letters."""
    rng, digits = random.Random(count), str.maketrans(string.digits, "qxzjkvwyfp")
    return ("".join(rng.choices(string.ascii_letters, k=3)) + str(at).translate(digits) for at in range(count))


def memory(model: held.Model) -> list[float]:
    """Peak megabytes after each of five million distinct words."""
    texts, peaks = map(" ".join, zip(*[distinct_words(5_000_000)] * WORDS_A_TEXT, strict=True)), []
    for done, _ in enumerate(model.tag_many(texts), start=1):
        if done * WORDS_A_TEXT % 1_000_000 == 0:
            peaks.append(
                resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
            )
    return peaks


if __name__ == "__main__":
    jobs: dict[str, Callable[..., object]] = {"many": many, "one": one, "memory": memory}
    print(json.dumps(jobs[sys.argv[1]](held.load(sys.argv[2]), *sys.argv[3:])))
