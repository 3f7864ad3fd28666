"""Who did what in whole reports: rows, groups, and what the stages for them cost."""

import json
import random
import statistics
import string
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from parts.corpora import Corpus
from parts.held import Argument, Held, Report
from parts.report import machine, parser, print_table

Row = list[str]
SEEDS = (1, 2, 3)
PEOPLE = {"gvdb": ["VICTIM", "SHOOTER"], "muc4": ["PerpInd", "PerpOrg", "Target", "Victim", "Weapon"]}
"""The labels whose rows count."""
ENCODERS: dict[str, list[Argument]] = {
    "gvdb": ["--encoder", "FacebookAI/roberta-base"],
    "muc4": ["--recipe", "accurate"],
}
FINDER: list[Argument] = ["--with", "hf:dslim/bert-base-NER", "--map", "PER=PERSON"]
UNPOOLED: list[Argument] = ["--set", "epochs=0", "--set", "pool_roles=false"]


def row_scores(report: Report, labels: Sequence[str]) -> list[float]:
    scores = [score for label, score in report["rows"]["labels"].items() if label in labels]
    right, given, wanted = (sum(score[count] for score in scores) for count in ("correct", "predicted", "gold"))
    return [100 * right / max(given, 1), 100 * right / wanted, 200 * right / (given + wanted)]


def rows_of(held: Held, corpus: Corpus, system: str, models: Sequence[Path], *options: Argument) -> Row:
    test = corpus.file("test")
    reports = (
        held.evaluate(test, "--predictions", held.tagged(test, one, *options), *corpus.tree_option()) for one in models
    )
    scores = [row_scores(report, PEOPLE[corpus.name]) for report in reports]
    means = [f"{statistics.mean(column):.1f}" for column in zip(*scores, strict=True)]
    return [corpus.name, system, *means, ", ".join(f"{f1:.1f}" for _, _, f1 in scores)]


def seeds_for(corpus: Corpus) -> Sequence[int]:
    """The smaller a corpus, the more a seed matters."""
    return SEEDS if corpus.name == "gvdb" else SEEDS[:2]


def unpooled(held: Held, corpus: Corpus, model: Path) -> Path:
    return held.model(corpus, 1, ["--init", model, *UNPOOLED])


def row_table(held: Held, corpora: Path) -> Iterator[Row]:
    for corpus in (Corpus(corpora / name) for name in PEOPLE):
        fast = [held.model(corpus, seed) for seed in seeds_for(corpus)]
        yield rows_of(held, corpus, "`fast`", fast)
        yield rows_of(held, corpus, "the same, mention by mention", [unpooled(held, corpus, one) for one in fast])
        if corpus.name == "gvdb":
            yield rows_of(held, corpus, "`fast`, trained `--with` a finder", [held.model(corpus, 1, FINDER)])
            yield rows_of(held, corpus, "`fast`, tagging `--with` a finder", fast[:1], *FINDER)
        yield rows_of(held, corpus, "`accurate`", [held.model(corpus, 1, ENCODERS[corpus.name])])


def group_row(held: Held, corpus: Corpus, label: str, model: Path) -> Row:
    """The model does not know the label that the mentions are given under, so only the rules count."""
    documents = [json.loads(line) for line in corpus.file("test").read_text(encoding="utf-8").split("\n") if line]
    gold, bare = held.work / "gold.jsonl", held.work / "bare.jsonl"
    for path, keys in [(gold, ["start", "end", "group"]), (bare, ["start", "end"])]:
        with path.open("w", encoding="utf-8") as file:
            for document in documents:
                own = (one for one in document["entities"] if one["label"] == label and "group" in one)
                entities = [{"label": "NAME", **{key: one[key] for key in keys}} for one in own]
                print(json.dumps({"text": document["text"], "entities": entities}), file=file)
    held.run("tag", model, bare, "--keep-spans", "-o", held.work / "grouped.jsonl", "--force")
    groups = held.evaluate(gold, "--predictions", held.work / "grouped.jsonl")["groups"]
    figures = [*(groups["unlike"][part] for part in ("precision", "recall", "f1")), groups["all"]["f1"]]
    return [corpus.name, *(f"{100 * figure:.1f}" for figure in figures)]


def crowd(path: Path, mentions: int) -> Path:
    """One report in which each of many fictional people is named in full and then by surname."""
    rng = random.Random(0)

    def word() -> str:
        return rng.choice(string.ascii_uppercase) + "".join(
            rng.choice("bdgklmnrst") + rng.choice("aeiou") for _ in "ab"
        )

    text, entities, start = [], [], 0
    for given, family in ((word(), word()) for _ in range(mentions // 2)):
        for name, rest in [(f"{given} {family}", ", 24, was shot. "), (family, " died. ")]:
            entities.append({"start": start, "end": start + len(name), "label": "PERSON"})
            text.append(name + rest)
            start += len(text[-1])
    path.write_text(json.dumps({"text": "".join(text), "entities": entities}))
    return path


def speed_table(held: Held, gvdb: Corpus) -> Iterator[Row]:
    pooled = held.model(gvdb, 1)
    models = [pooled, unpooled(held, gvdb, pooled)]
    texts: list[Argument] = [gvdb.file("test")] * 3
    turns = [
        [held.run("tag", one, *texts, "-o", "/dev/null", "--threads", 1).cpu_seconds for one in models]
        for _ in range(7)
    ]
    ratio = statistics.median(with_pooling / without for with_pooling, without in turns)
    yield ["Tagging gvdb with pooled roles, against mention by mention", f"{ratio:.2f} times as long"]
    ways: dict[str, list[Argument]] = {"names to find": [], "given mentions": ["--keep-spans"]}
    for (what, options), mentions in product(ways.items(), (10_000, 100_000)):
        report = crowd(held.work / "crowd.jsonl", mentions)
        done = held.run("tag", pooled, report, *options, "--rows", "groups", "--threads", 1)
        yield [f"One document with {mentions:,} {what}", f"{done.seconds:.2f} s, {done.peak_megabytes:.0f} MB"]


def main() -> None:
    arguments = parser(__doc__).parse_args()
    held, gvdb = Held(arguments.held, arguments.work), Corpus(arguments.corpora / "gvdb")
    print(f"{machine()}\n")
    if arguments.only != "speed":
        print_table(
            ["Test split", "Model", "Precision", "Recall", "Row F1", "Each seed"], row_table(held, arguments.corpora)
        )
        named = [("litbank-names", "PER"), ("tab", "PERSON")]
        groups = (
            group_row(held, Corpus(arguments.corpora / name), label, held.model(gvdb, 1)) for name, label in named
        )
        print_table(["Pairs of given names", "Unlike: precision", "Recall", "F1", "All: F1"], groups)
    if arguments.only != "accuracy":
        print_table(["One core", "Figure"], speed_table(held, gvdb))


if __name__ == "__main__":
    main()
