"""Annotates a corpus through `held annotate`, with its gold labels as the answers."""

import json
import random
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .corpora import Corpus, count_tokens, write_columns
from .held import Held
from .server import Server, running

FIRST_TOKENS, GROWTH = 3000, 1.3
"""A model is trained at these sizes. The page trains three times as often, which would take hours."""


@dataclass(frozen=True)
class Point:
    sentences: int
    tokens: int
    model: Path


@dataclass(frozen=True)
class Simulation:
    held: Held
    corpus: Corpus
    seed: int

    @property
    def folder(self) -> Path:
        folder = self.held.place(self.corpus, self.seed, ()).with_suffix(".queue")
        folder.mkdir(exist_ok=True)
        return folder

    def random_order(self, size: int) -> Point:
        """Trained as the page trains: without dev data, and on different sentences."""
        distinct = list({tuple(one.tokens): one for one in self.corpus.sentences("train")}.values())
        sample, model = random.Random(self.seed).sample(distinct, size), self.folder / f"random-{size}.held"
        if not model.exists():
            source = write_columns(self.folder / "random.conll", sample)
            self.held.run("train", source, *self.corpus.tree_option(), "-o", model, "--seed", self.seed, "--threads", 1)
        return Point(size, count_tokens(sample), model)

    def queue_order(self, landmarks: list[int]) -> Iterator[Point]:
        """A point for each round, the last ones just below `landmarks` tokens. A run that was cut off goes on."""
        sentences = self.corpus.sentences("train")
        records = self.held.run("convert", self.corpus.file("train")).output.split("\n")[:-1]
        gold = {one["text"]: (one, len(s.tokens)) for one, s in zip(map(json.loads, records), sentences, strict=True)}
        project, source = self.folder / "project.db", self.folder / "texts.jsonl"
        source.write_text("".join(json.dumps({"text": text}) + "\n" for text in gold))
        options = [*self.corpus.tree_option(), "--test-share", 0, "--seed", self.seed, "--threads", 1]
        rounds = [int(landmarks[0] / GROWTH**back) for back in range(30, 0, -1)]
        for limit in [*(tokens for tokens in rounds if tokens >= FIRST_TOKENS), *landmarks]:
            model = self.folder / f"queue-{limit}.held"
            if not model.exists():
                with running(
                    self.held, "annotate", project, *([] if project.exists() else [source]), *options
                ) as server:
                    answer(server, gold, limit)
                # The server began to train in the middle of the round. After a restart it trains on all of it.
                with running(self.held, "annotate", project, "--threads", 1) as server:
                    wait_for_model(server)
                    model.with_suffix(".json").write_text(json.dumps(effort(server, gold)))
                    model.write_bytes(server.fetch("GET", "/page/download/model.held"))
            done, tokens = json.loads(model.with_suffix(".json").read_text())
            yield Point(done, tokens, model)


Gold = dict[str, tuple[dict[str, Any], int]]
"""For each text, its labelled document and its number of tokens."""


def effort(server: Server, gold: Gold) -> tuple[int, int]:
    lines = server.fetch("GET", "/page/download/done.jsonl").split(b"\n")[:-1]
    return len(lines), sum(gold[json.loads(line)["text"]][1] for line in lines)


def wait_for_model(server: Server) -> dict[str, Any]:
    """Until it has learnt all that is done, and has ranked the queue."""
    while True:
        status: dict[str, Any] = server.ask("GET", "/page/status?tab=bench")
        if status["learning"]["problem"]:
            raise SystemExit(status["learning"]["problem"])
        is_current = status["model"]["is_current"] if status["model"] else not status["counts"]["done"]
        if is_current and status["learning"]["activity"]["name"] == "resting":
            return status
        time.sleep(0.1)


def answer(server: Server, gold: Gold, limit: int) -> None:
    ids = {label["name"]: label["id"] for label in wait_for_model(server)["labels"]}
    _, tokens = effort(server, gold)
    while True:
        path = f"/page/documents/{server.ask('POST', '/page/next?tab=bench')['id']}"
        document = server.ask("GET", path)
        labelled, size = gold[document["text"]]
        tokens += size
        if tokens > limit:
            return
        for name in {one["label"] for one in labelled["entities"]} - ids.keys():
            ids[name] = server.ask("POST", "/page/labels", {"name": name, "parent": None})["id"]
        spans = [{"start": one["start"], "end": one["end"], "label": ids[one["label"]]} for one in labelled["entities"]]
        server.ask("PUT", path, {**document["work"], "state": "done", "spans": spans})
