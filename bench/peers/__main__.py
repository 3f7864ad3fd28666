"""Trains or runs one peer, and prints what that took as JSON.

Usage: python -m peers NAME train FOLDER CORPUS LANGUAGE   leaves FOLDER/model and FOLDER/test.jsonl
       python -m peers NAME pace CORPUS LANGUAGE           times an epoch on a sample
       python -m peers NAME tag FOLDER INPUT OUTPUT        tags the lines of INPUT, for a while at most
       python -m peers NAME label FOLDER INPUT OUTPUT      tags all documents of a JSON Lines file
       python -m peers NAME label_words FOLDER INPUT OUTPUT   the same, where each is a sentence with spaced tokens
"""

import importlib
import json
import re
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from itertools import accumulate, count
from pathlib import Path

from parts.corpora import Corpus, Sentence, Span, count_tokens, spans
from parts.retyping import read_documents

from .base import Peer

CLASSES = {
    "spacy": ("spacy_peers", "Recogniser"),
    "spancat": ("spacy_peers", "Categoriser"),
    "crfsuite": ("crfsuite", "Crfsuite"),
    "pytorch": ("bilstm", "Bilstm"),
}
PATIENCE_EPOCHS, PATIENCE_TOKENS = 3, 600_000
"""Training stops when dev F1 has not risen for both."""
TAGGING_SECONDS, TAGGING_LINES = 5, 200


def f1(gold: list[Sentence], predicted: list[list[Span]]) -> float:
    wanted = {(n, span) for n, sentence in enumerate(gold) for tags in sentence.columns for span in spans(tags)}
    found = {(n, span) for n, of_sentence in enumerate(predicted) for span in of_sentence}
    return 2 * len(wanted & found) / (len(wanted) + len(found))


def json_line(text: str, found: list[Span]) -> str:
    entities = [{"start": start, "end": end, "text": text[start:end], "label": label} for start, end, label in found]
    return json.dumps({"text": text, "entities": entities}, ensure_ascii=False) + "\n"


def write_predictions(path: Path, sentences: list[list[str]], predicted: list[list[Span]]) -> None:
    with path.open("w", encoding="utf-8") as file:
        for tokens, found in zip(sentences, predicted, strict=True):
            starts = [0, *accumulate(len(token) + 1 for token in tokens)]
            file.write(json_line(" ".join(tokens), [(starts[a], starts[b] - 1, label) for a, b, label in found]))


@dataclass
class Progress:
    """A training up to its best epoch."""

    epochs: int = 0
    dev: float = -1.0
    seconds: float = 0.0


def train(peer: Peer, folder: str, corpus: str, language: str) -> dict[str, float]:
    """The peer is given the corpus's own tokens. A training that was cut short goes on from its best epoch."""
    sentences, dev, test = (Corpus(Path(corpus)).sentences(split) for split in ("train", "dev", "test"))
    patience = max(PATIENCE_EPOCHS, PATIENCE_TOKENS / count_tokens(sentences))
    model, record = Path(folder, "model"), Path(folder, "progress.json")
    model.mkdir(parents=True, exist_ok=True)
    best, start = Progress(), time.process_time()
    peer.begin(sentences, language)
    if record.exists() and peer.resume(model):
        best = Progress(**json.loads(record.read_text()))
        start -= best.seconds
    for epoch in count(best.epochs + 1):
        peer.epoch()
        now = Progress(epoch, f1(dev, peer.predict([one.tokens for one in dev])), time.process_time() - start)
        print(f"epoch {epoch}: dev F1 {100 * now.dev:.2f}, {now.seconds:.0f} s", file=sys.stderr)
        if now.dev > best.dev:
            best = now
            peer.save(model)
            record.write_text(json.dumps(asdict(best)))
        if epoch - best.epochs >= patience or not peer.learns_in_epochs:
            break
    best_peer, words = type(peer)(), [sentence.tokens for sentence in test]
    best_peer.load(model)
    write_predictions(Path(folder, "test.jsonl"), words, best_peer.predict(words))
    return {"seconds": now.seconds, "epochs": epoch, "dev": best.dev}


def pace(peer: Peer, corpus: str, language: str) -> dict[str, float]:
    sentences = Corpus(Path(corpus)).sentences("train")
    sample = sentences[: len(sentences) * peer.sample_tokens // count_tokens(sentences)]
    peer.begin(sample, language)
    start = time.perf_counter()
    peer.epoch()
    return {"tokens": count_tokens(sample), "seconds": time.perf_counter() - start}


def tag(peer: Peer, folder: str, source: str, target: str) -> dict[str, float]:
    """The time leaves out starting and loading."""
    peer.load(Path(folder, "model"))
    start, lines, done = time.perf_counter(), Path(source).read_text(encoding="utf-8").split("\n")[:-1], 0
    with open(target, "w", encoding="utf-8") as output:
        while done < len(lines) and time.perf_counter() - start < TAGGING_SECONDS:
            texts = lines[done : done + TAGGING_LINES]
            output.writelines(map(json_line, texts, peer.tag(texts)))
            done += len(texts)
    return {"lines": done, "seconds": time.perf_counter() - start}


def label(peer: Peer, folder: str, source: str, target: str, at_spaces: bool = False) -> dict[str, float]:
    peer.load(Path(folder, "model"))
    texts = [text for text, _ in read_documents(Path(source))]
    found = peer.tag_pieces(texts, lambda text: [list(re.finditer(r"\S+", text))]) if at_spaces else peer.tag(texts)
    Path(target).write_text("".join(map(json_line, texts, found)), encoding="utf-8")
    return {"documents": len(texts)}


if __name__ == "__main__":
    name, job, *arguments = sys.argv[1:]
    module, class_name = CLASSES[name]
    if module == "spacy_peers":
        # spaCy imports these wherever they are installed, which would count in its start-up and memory.
        sys.modules["torch"] = sys.modules["transformers"] = None  # type: ignore[assignment]
    chosen = getattr(importlib.import_module(f"peers.{module}"), class_name)()
    jobs: dict[str, Callable[..., dict[str, float]]] = {"train": train, "pace": pace, "tag": tag, "label": label}
    jobs["label_words"] = partial(label, at_spaces=True)
    print(json.dumps(jobs[job](chosen, *arguments)))
