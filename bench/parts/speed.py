"""Speed and memory. Tokens are counted as the corpus files count them."""

import json
import os
import re
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .corpora import Corpus, count_tokens, write_raw_lines
from .held import Held, run


@dataclass(frozen=True)
class Speed:
    tokens_a_second: float
    peak_megabytes: float


def spacy_speeds(corpus: Corpus, language: str) -> dict[str, Any]:
    one_core = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "BLIS_NUM_THREADS"], "1")
    environment = {**os.environ, **one_core, "PYTHONPATH": str(Path(__file__).parent.parent)}
    output = run(sys.executable, "-m", "parts.spacy_speed", corpus.folder, language, environment=environment).output
    speeds: dict[str, Any] = json.loads(output)
    return speeds


def tagging(held: Held, corpus: Corpus, model: Path, threads: int) -> Speed:
    """The whole command on all splits as raw text, no sentence twice: the median of five runs."""
    sentences = [sentence for split in ("test", "dev", "train") for sentence in corpus.sentences(split)]
    text, output = write_raw_lines(held.work / "raw.txt", sentences), held.work / "tagged.jsonl"
    runs = [held.run("tag", model, text, "--lines", "-o", output, "--threads", threads) for _ in range(5)]
    seconds = statistics.median(one.seconds for one in runs)
    return Speed(count_tokens(sentences) / seconds, max(one.peak_megabytes for one in runs))


def training(held: Held, corpus: Corpus, threads: int) -> Speed:
    """Two epochs, with their dev scoring and checkpoints."""
    result = held.train(corpus, held.work / "timed.held", "--set", "epochs=2", "--threads", threads)
    seconds = statistics.mean(map(float, re.findall(r"^epoch.* ([\d.]+) s", result.messages, re.MULTILINE)))
    return Speed(count_tokens(corpus.sentences("train")) / seconds, result.peak_megabytes)


def stream_megabytes(held: Held, model: Path, texts: list[Path]) -> float:
    """The peak memory while tagging far more distinct words than the cache holds."""
    return held.run("tag", model, *texts, "--lines", "-o", os.devnull).peak_megabytes
