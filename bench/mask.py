"""HELD's Disambiguation Mask over a pre-trained finder, as in the paper, and over a perfect one."""

import json
import statistics
from collections.abc import Iterator
from pathlib import Path

from parts.corpora import Corpus
from parts.held import Argument, Held, Report
from parts.report import machine, parser, print_table

FINDER: list[Argument] = ["--encoder", "FacebookAI/roberta-base"]


def without_roles(source: Path, target: Path) -> Path:
    """Only the root labels stay."""
    with source.open(encoding="utf-8", newline="\n") as lines, target.open("w", encoding="utf-8") as file:
        for document in map(json.loads, lines):
            spans = sorted({(one["start"], one["end"], one["path"][0]) for one in document["entities"]})
            entities = [{"start": start, "end": end, "label": root} for start, end, root in spans]
            print(json.dumps({"text": document["text"], "entities": entities}), file=file)
    return target


def figures(report: Report) -> list[str]:
    tokens = statistics.mean(score["f1"] for score in report["tokens"]["labels"].values() if score["gold"] > 0)
    return [f"{100 * figure:.1f}" for figure in (tokens, report["micro"]["f1"], report["levels"][0]["micro"]["f1"])]


def rows(held: Held, corpus: Corpus) -> Iterator[list[str]]:
    test, tree = corpus.file("test"), corpus.tree_option()
    tagger = held.model(corpus, 1, ["--recipe", "blstm-crf"])
    yield [corpus.name, "`blstm-crf` alone", *figures(held.evaluate(test, "--model", tagger))]
    gold = held.work / "gold.jsonl"
    held.run("convert", test, *tree, "-o", gold, "--force")
    finders = {
        "its own spans": held.tagged(test, tagger),
        "a pre-trained finder's": held.tagged(test, held.model(corpus, 1, FINDER)),
        "the true spans": gold,
    }
    for name, spans in finders.items():
        masked = held.work / "masked.jsonl"
        held.run(
            "tag", tagger, without_roles(spans, held.work / "spans.jsonl"), "--keep-spans", "-o", masked, "--force"
        )
        yield [corpus.name, f"the mask over {name}", *figures(held.evaluate(test, "--predictions", masked, *tree))]


def main() -> None:
    arguments = parser(__doc__, has_halves=False).parse_args()
    held = Held(arguments.held, arguments.work)
    print(f"{machine()}\n")
    table = (row for name in ("court-roles", "gvdb") for row in rows(held, Corpus(arguments.corpora / name)))
    print_table(["Test split", "Roles from", "Token macro F1", "Span F1", "Span F1 of root labels"], table)


if __name__ == "__main__":
    main()
