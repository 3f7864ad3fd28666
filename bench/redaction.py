"""What `held redact` hides, by words."""

import json
import os
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from parts.corpora import Corpus
from parts.held import Argument, Held
from parts.report import machine, parser, print_table

SEEDS = (1, 2, 3)
BUILTIN: list[Argument] = ["--with", "rules:builtin"]
GENERAL = "hf:dslim/bert-base-NER"
TITLES = ["mr", "mrs", "ms", "no", "nr", "about"]
DETERMINERS = ["the", "a", "an", "this", "that"]
LINKS = ["of", "in", "on", "at", "to", "for", "from", "by", "with", "between", "and", "or", "s"]
TIMES = ["until", "since", "during", "after", "before"]
HARMLESS = {*TITLES, *DETERMINERS, *LINKS, *TIMES}
"""These identify nobody, and TAB does not ask for them to be masked."""
SHARES = [("right", "needed"), ("right", "hidden"), ("clean", "documents"), ("safe", "people")]


def masking(gold: Path, key: Path) -> list[float]:
    """Recall and precision against each annotator's masks, and the shares of documents and people that do not show."""
    counts: Counter[str] = Counter()
    with gold.open(encoding="utf-8") as documents, key.open(encoding="utf-8") as keys:
        for document, line in zip(map(json.loads, documents), map(json.loads, keys), strict=True):
            masked = {at for one in line["replacements"] for at in range(one["start"], one["end"])}
            words = [word for word in re.finditer(r"\w+", document["text"]) if word[0].lower() not in HARMLESS]
            hidden = {word.start() for word in words if masked.issuperset(range(*word.span()))}
            starts = {word.start() for word in words}
            entities = document["entities"]
            secret = [one for one in entities if one.get("identifier_type") != "NO_MASK" and one.get("masked_by", 1)]
            for spans in document.get("masks") or [[(one["start"], one["end"]) for one in secret]]:
                needed = starts & {at for start, end in spans for at in range(start, end)}
                counts.update(right=len(needed & hidden), needed=len(needed), hidden=len(hidden))
            shown = starts - hidden
            are_hidden = [shown.isdisjoint(range(one["start"], one["end"])) for one in secret]
            people = defaultdict(list)
            for one, is_hidden in zip(secret, are_hidden, strict=True):
                if one["label"] == "PERSON" and "group" in one:
                    people[one["group"]].append(is_hidden)
            counts.update(documents=1, clean=all(are_hidden), people=len(people), safe=sum(map(all, people.values())))
    return [100 * counts[part] / counts[whole] for part, whole in SHARES if counts[whole]]


def row(held: Held, name: str, gold: Path, models: list[Path] | list[str], options: list[Argument]) -> list[str]:
    key, each = held.work / "key.jsonl", []
    for model in models:
        held.run("redact", model, gold, "-o", "/dev/null", "--key", key, "--force", *options)
        each.append(masking(gold, key))
    means = [f"{statistics.mean(figures):.1f}" for figures in zip(*each, strict=True)]
    return [name, *means, *[""] * (len(SHARES) - len(means))]


def fast_rows(held: Held, corpus: Corpus, gold: Path, options: list[Argument]) -> Iterator[list[str]]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        models = list(pool.map(lambda seed: held.model(corpus, seed), SEEDS))
    yield row(held, f"{corpus.name}, `fast`", gold, models, options)
    for recall in ("0.9", "0.95"):
        yield row(held, f"the same with `--recall {recall}`", gold, models, [*options, "--recall", recall])


def main() -> None:
    options = parser(__doc__, has_halves=False)
    options.add_argument("--split", choices=["dev", "test"], default="test")
    arguments = options.parse_args()
    held = Held(arguments.held, arguments.work)
    rows: list[list[str]] = []
    for name, flags in (("tab", BUILTIN), ("meddocan", [])):
        corpus = Corpus(arguments.corpora / name)
        gold = corpus.file(arguments.split)
        rows += fast_rows(held, corpus, gold, flags)
        accurate = held.model(corpus, SEEDS[0], ["--recipe", "accurate"], threads=2)
        rows.append(row(held, f"{name}, `accurate`", gold, [accurate], flags))
        if name == "tab":
            rows.append(row(held, f"tab, `{GENERAL}`", gold, [GENERAL], flags))
            fewer: list[Argument] = ["--map", "MISC=", "--map", "ORG="]
            rows.append(row(held, "the same with `--map MISC= --map ORG=`", gold, [GENERAL], flags + fewer))
    print(f"{machine()}\n")
    print_table(["Words", "Recall", "Precision", "Documents with nothing left", "People with no mention left"], rows)


if __name__ == "__main__":
    main()
