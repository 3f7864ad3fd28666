"""Runs the `held` binary, and keeps the models that it trained."""

import hashlib
import json
import re
import subprocess
import sys
import tempfile
import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from .corpora import Corpus

Argument = str | int | Path
Report = dict[str, Any]
TRAINING: defaultdict[Path, threading.Lock] = defaultdict(threading.Lock)
"""Two jobs may need the same model at once."""


@dataclass(frozen=True)
class Run:
    output: str
    messages: str
    seconds: float
    peak_megabytes: float
    cpu_seconds: float


@dataclass(frozen=True)
class Training:
    model: Path
    cpu_seconds: float
    peak_megabytes: float


def run(*command: Argument, environment: dict[str, str] | None = None, status: int = 0) -> Run:
    words = [str(word) for word in command]
    with tempfile.NamedTemporaryFile("r") as report:
        measured = [sys.executable, "-IS", str(Path(__file__).with_name("measure.py")), report.name, *words]
        child = subprocess.run(measured, capture_output=True, encoding="utf-8", env=environment, check=False)
        figures = [float(figure) for figure in report.read().split()]
    if figures[:1] != [status]:
        raise SystemExit(f"{' '.join(words)} failed:\n{child.stderr}")
    return Run(child.stdout, child.stderr, figures[1], figures[2] / 1e6, figures[3])


@dataclass(frozen=True)
class Held:
    binary: Path
    work: Path

    def run(self, *arguments: Argument) -> Run:
        return run(self.binary, *arguments)

    def evaluate(self, gold: Path, *arguments: Argument) -> Report:
        report: Report = json.loads(self.run("eval", gold, "--json", *arguments).output)
        return report

    def train(self, corpus: Corpus, model: Path, *options: Argument) -> Run:
        files = [corpus.file("train"), "--dev", corpus.file("dev"), *corpus.tree_option()]
        return self.run("train", *files, "-o", model, *options)

    def model(self, corpus: Corpus, seed: int, options: Sequence[Argument] = (), threads: int = 1) -> Path:
        """Trains, unless the model is there already. A run that was cut off goes on."""
        path = self.place(corpus, seed, options)
        with TRAINING[path]:
            if not path.exists():
                print(f"training {path.name}", file=sys.stderr)
                is_fresh = not path.with_suffix(".held.checkpoint").exists()
                done = self.train(corpus, path, "--seed", seed, "--threads", threads, "--resume", *options)
                path.with_suffix(".log").write_text(
                    " ".join(map(str, options)) + "\n" + done.messages, encoding="utf-8"
                )
                if is_fresh and threads == 1:
                    path.with_suffix(".cost").write_text(json.dumps([done.cpu_seconds, done.peak_megabytes]))
        return path

    def timed(self, corpus: Corpus, seed: int, options: Sequence[Argument] = ()) -> Training:
        """On one thread. A model whose training was not timed in one go is trained again."""
        path = self.place(corpus, seed, options)
        if not path.with_suffix(".cost").exists():
            for stale in (path, path.with_suffix(".held.checkpoint")):
                stale.unlink(missing_ok=True)
        return Training(path, *json.loads(self.model(corpus, seed, options).with_suffix(".cost").read_text()))

    def cached_score(self, gold: Path, model: Path) -> Report:
        """For models that tag slowly. The score is kept for as long as the model and the gold file stay the same."""
        digest = hashlib.sha256(gold.read_bytes() + model.read_bytes()).hexdigest()[:12]
        record = model.with_suffix(f".{digest}.json")
        if not record.exists():
            record.write_text(json.dumps(self.evaluate(gold, "--model", model)))
        report: Report = json.loads(record.read_text())
        return report

    def tagged(self, texts: Path, model: Path, *options: Argument) -> Path:
        """The model's entities, which are kept in the same way."""
        digest = hashlib.sha256(texts.read_bytes() + model.read_bytes() + repr(options).encode()).hexdigest()[:12]
        output = model.with_suffix(f".{digest}.jsonl")
        if not output.exists():
            self.run("tag", model, texts, "-o", output, *options)
        return output

    def place(self, corpus: Corpus, seed: int, options: Sequence[Argument]) -> Path:
        (self.work / "models").mkdir(parents=True, exist_ok=True)
        return self.work / "models" / f"{corpus.name}-{seed}-{self.fingerprint(corpus, tuple(options))}.held"

    @cache  # noqa: B019 (it lives as long as the process)
    def fingerprint(self, corpus: Corpus, options: Sequence[Argument]) -> str:
        """The data, and the losses of a short training, which change with the training code and no other."""
        with tempfile.TemporaryDirectory() as folder:
            sample = corpus.sample(Path(folder))
            files = [sample, *corpus.tree_option(), "-o", Path(folder, "sample.held")]
            # The sample stands in for the unlabelled text too.
            brief = [sample if flag == "--unlabelled" else word for flag, word in pairwise(["", *options])]
            losses = re.findall(r"loss \S+", self.run("train", *files, *brief, "--set", "epochs=3").messages)
        data = b"".join(corpus.file(split).read_bytes() for split in ("train", "dev"))
        return hashlib.sha256(data + repr([losses, *map(str, options)]).encode()).hexdigest()[:12]
