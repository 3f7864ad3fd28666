"""Runs the peers, each in a process of its own on one core, and keeps the models that they trained."""

import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .corpora import Corpus, count_tokens
from .held import Argument, Held, Report, Run, run
from .speed import Speed, raw_text

TITLES = {
    "spacy": "spaCy NER",
    "spancat": "spaCy SpanCategorizer",
    "crfsuite": "CRFsuite",
    "pytorch": "PyTorch BiLSTM-CRF",
}


@dataclass(frozen=True)
class Rival:
    name: str
    held: Held
    corpus: Corpus

    @property
    def folder(self) -> Path:
        return self.held.work / "peers" / f"{self.name}-{self.corpus.name}"

    def run(self, *arguments: Argument) -> Run:
        one_core = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "BLIS_NUM_THREADS"], "1")
        environment = {**os.environ, **one_core, "PYTHONPATH": str(Path(__file__).parent.parent)}
        return run(sys.executable, "-m", "peers", self.name, *arguments, environment=environment)

    def train(self) -> float:
        """Its seconds of CPU time. It is trained again only if its folder is removed."""
        record = self.folder / "cost.json"
        if not record.exists():
            print(f"training {self.folder.name}", file=sys.stderr)
            record.write_text(self.run("train", self.folder, self.corpus.folder, self.corpus.language).output)
        return float(json.loads(record.read_text())["seconds"])

    def score(self) -> Report:
        self.train()
        predictions: list[Argument] = ["--predictions", self.folder / "test.jsonl"]
        return self.held.evaluate(self.corpus.file("test"), *predictions, *self.corpus.tree_option())

    def tag(self, text: Path) -> Run:
        return self.run("tag", self.folder, text, self.folder / "tagged.jsonl")

    def evaluate(self, gold: Path, *options: Argument, at_spaces: bool = False) -> Report:
        """On raw text, which it cuts into tokens itself, or only `at_spaces`."""
        self.train()
        self.run(
            "label_words" if at_spaces else "label", self.folder, gold, predictions := self.folder / "labelled.jsonl"
        )
        return self.held.evaluate(gold, "--predictions", predictions, *options)

    def tagging(self) -> Speed:
        """On the start of the text that held gets, without starting and loading."""
        self.train()
        text, lines = raw_text(self.held, self.corpus)
        result = self.tag(text)
        done: dict[str, Any] = json.loads(result.output)
        return Speed(sum(map(count_tokens, lines[: done["lines"]])) / done["seconds"], result.peak_megabytes)

    def training_pace(self) -> float:
        """Tokens a second in an epoch over a sample, without dev scoring."""
        done = json.loads(self.run("pace", self.corpus.folder, self.corpus.language).output)
        return float(done["tokens"] / done["seconds"])

    def megabytes(self) -> float:
        return sum(path.stat().st_size for path in (self.folder / "model").rglob("*") if path.is_file()) / 1e6
