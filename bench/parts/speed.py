"""Speed and memory. Tokens are counted as the corpus files count them."""

import os
import re
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .corpora import Corpus, Sentence, count_tokens, paragraphs, write_raw_lines
from .held import Argument, Held, run


@dataclass(frozen=True)
class Speed:
    tokens_a_second: float
    peak_megabytes: float


def on_cores(count: int) -> list[str]:
    """Goes before a command. Reading and writing have threads of their own, which must not find a further core."""
    return ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:count]))]


def raw_text(held: Held, corpus: Corpus) -> tuple[Path, list[list[Sentence]]]:
    """All splits, no sentence twice, and the sentences of each line."""
    sentences = [sentence for split in ("test", "dev", "train") for sentence in corpus.sentences(split)]
    return write_raw_lines(held.work / "raw.txt", sentences), paragraphs(sentences)


def one_sentence(held: Held, corpus: Corpus) -> Path:
    return write_raw_lines(held.work / "sentence.txt", corpus.sentences("test")[:1])


def start_seconds(held: Held, corpus: Corpus, model: Path) -> float:
    """The whole command on one sentence: the median of nine runs."""
    text = one_sentence(held, corpus)
    return statistics.median(held.run("tag", model, text, "--threads", 1).seconds for _ in range(9))


def tagging(held: Held, corpus: Corpus, model: Path, threads: int) -> Speed:
    """The whole command, from raw text to JSON Lines: the median of five runs."""
    (text, lines), output = raw_text(held, corpus), held.work / "tagged.jsonl"
    command: list[Argument] = [held.binary, "tag", model, text, "--lines", "-o", output, "--threads", threads]
    runs = [run(*on_cores(threads), *command) for _ in range(5)]
    seconds = statistics.median(one.seconds for one in runs)
    return Speed(sum(map(count_tokens, lines)) / seconds, max(one.peak_megabytes for one in runs))


def training(held: Held, corpus: Corpus, threads: int, *options: Argument) -> Speed:
    """Two epochs, with their dev scoring and a checkpoint."""
    result = held.train(corpus, held.work / "timed.held", "--set", "epochs=2", "--threads", threads, *options)
    seconds = statistics.mean(map(float, re.findall(r"^epoch.* ([\d.]+) s", result.messages, re.MULTILINE)))
    return Speed(count_tokens(corpus.sentences("train")) / seconds, result.peak_megabytes)


def on_one_and_two_cores(measure: Callable[[int], Speed]) -> tuple[float, float]:
    """Tokens a second: the medians of three turns each, taken in alternation because a machine's speed drifts."""
    turns = [[measure(threads).tokens_a_second for threads in (1, 2)] for _ in range(3)]
    one, two = map(statistics.median, zip(*turns, strict=True))
    return one, two


def stream_megabytes(held: Held, model: Path, texts: list[Path]) -> float:
    """The peak memory while tagging far more distinct words than the cache holds."""
    return held.run("tag", model, *texts, "--lines", "-o", os.devnull).peak_megabytes
