"""Checks `held eval` against seqeval, and against GermEval's official figures."""

import json
from pathlib import Path

from seqeval.metrics import classification_report

from .corpora import Corpus, Sentence, read_columns, write_columns
from .held import Held

OFFICIAL = {"m1": 80.46, "m2": 81.49, "outer": 82.46, "inner": 55.85}
"""What GermEval's own scorer gives for scored-example.tsv."""


def tags_of(tokens: list[str], line: str) -> list[str]:
    """BIO tags for the tokens that start inside a predicted entity."""
    entities = json.loads(line)["entities"]
    tags, start, previous = [], 0, None
    for token in tokens:
        entity = next((e for e in entities if e["start"] <= start < e["end"]), None)
        tags.append("O" if entity is None else ("I-" if entity is previous else "B-") + entity["label"])
        start, previous = start + len(token) + 1, entity
    return tags


def distance_from_seqeval(held: Held, corpus: Corpus, model: Path) -> float:
    """The largest difference in any precision, recall or F1, in points, on a flat corpus."""
    gold = corpus.sentences("test")
    lines = held.run("tag", model, corpus.file("test")).output.rstrip("\n").split("\n")
    predicted = [Sentence(s.tokens, [tags_of(s.tokens, line)]) for s, line in zip(gold, lines, strict=True)]
    ours = held.evaluate(corpus.file("test"), "--predictions", write_columns(held.work / "tags.conll", predicted))
    rows = {**ours["labels"], "micro avg": ours["micro"], "macro avg": ours["macro"]}
    tags = [[sentence.columns[0] for sentence in side] for side in (gold, predicted)]
    theirs = classification_report(*tags, output_dict=True, zero_division=0)
    del theirs["weighted avg"]
    keys = {"precision": "precision", "recall": "recall", "f1": "f1-score"}
    return 100 * max(float(abs(rows[row][a] - theirs[row][b])) for row in theirs for a, b in keys.items())


def distance_from_official(held: Held, germeval: Corpus) -> float:
    example = read_columns(germeval.folder / "scored-example.tsv")
    gold = write_columns(held.work / "gold.tsv", (Sentence(s.tokens, s.columns[:2]) for s in example))
    predicted = write_columns(held.work / "predicted.tsv", (Sentence(s.tokens, s.columns[2:]) for s in example))
    report = held.evaluate(gold, "--predictions", predicted, *germeval.tree_option())
    return max(abs(100 * float(report[metric]["f1"]) - figure) for metric, figure in OFFICIAL.items())
