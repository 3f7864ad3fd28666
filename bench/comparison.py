"""held beside spaCy, CRFsuite and a PyTorch BiLSTM-CRF, each on one core."""

import os
import statistics
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import product
from operator import call
from pathlib import Path

from parts import speed
from parts.chart import chart
from parts.corpora import METRICS, Corpus
from parts.held import Held
from parts.report import machine, parser, print_table
from parts.rivals import TITLES, Rival

SEEDS, NESTED = (1, 2, 3), ("germeval2014", "litbank")
RECIPES = {"held": (), "held tiny": ("--recipe", "tiny")}


@dataclass(frozen=True)
class Figures:
    f1: float
    training_seconds: float
    training: float | None
    """Tokens a second, for a system that has epochs."""
    tagging: float
    start_seconds: float
    peak_megabytes: float
    model_megabytes: float

    def row(self) -> list[str]:
        return [
            f"{self.f1:.1f}",
            f"{self.training_seconds:,.0f} s",
            f"{self.training:,.0f}" if self.training else "",
            f"{self.tagging:,.0f}",
            f"{1000 * self.start_seconds:,.0f} ms",
            f"{self.peak_megabytes:,.0f} MB",
            f"{self.model_megabytes:.1f} MB",
        ]


def rivals(held: Held, corpus: Corpus, names: list[str]) -> list[Rival]:
    return [Rival(name, held, corpus) for name in names if name != "spancat" or corpus.name in NESTED]


def measure_held(held: Held, corpus: Corpus, options: tuple[str, ...]) -> Figures:
    models = [held.model(corpus, seed, options) for seed in SEEDS]
    reports = [held.evaluate(corpus.file("test"), "--model", model) for model in models]
    tagging = speed.tagging(held, corpus, models[0], 1)
    return Figures(
        statistics.mean(100 * report[METRICS[corpus.name]]["f1"] for report in reports),
        statistics.mean(held.timed(corpus, seed, options).cpu_seconds for seed in SEEDS),
        speed.training(held, corpus, 1, *options).tokens_a_second,
        tagging.tokens_a_second,
        speed.start_seconds(held, corpus, models[0]),
        tagging.peak_megabytes,
        models[0].stat().st_size / 1e6,
    )


def measure_rival(rival: Rival) -> Figures:
    tagging, sentence = rival.tagging(), speed.one_sentence(rival.held, rival.corpus)
    return Figures(
        100 * rival.score()[METRICS[rival.corpus.name]]["f1"],
        rival.train(),
        None if rival.name == "crfsuite" else rival.training_pace(),
        tagging.tokens_a_second,
        rival.tag(sentence).seconds,
        tagging.peak_megabytes,
        rival.megabytes(),
    )


def multiples(corpora: list[dict[str, Figures]]) -> Iterator[list[str]]:
    for title in RECIPES:
        pairs = [(systems[title], systems[TITLES["spacy"]]) for systems in corpora]
        yield [f"{title}, tagging", *(f"{own.tagging / peer.tagging:.0f}" for own, peer in pairs)]
        yield [f"{title}, training", *(f"{peer.training_seconds / own.training_seconds:.1f}" for own, peer in pairs)]


def main() -> None:
    options = parser(__doc__, has_halves=False)
    options.add_argument("--chart", type=Path, help="where to write the SVG [default: comparison.svg in --work]")
    options.add_argument("--peers", nargs="+", choices=list(TITLES), default=list(TITLES), help="[default: all]")
    arguments = options.parse_args()
    held, corpora = Held(arguments.held, arguments.work), [Corpus(arguments.corpora / name) for name in METRICS]
    trainings: list[Callable[[], object]] = [
        *(rival.train for corpus in corpora for rival in rivals(held, corpus, arguments.peers)),
        *(partial(held.timed, *job) for job in product(corpora, SEEDS, RECIPES.values())),
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(call, trainings))

    print(f"{machine()}\n")
    header = ["Training", "Tokens/s, training", "Tokens/s, tagging", "Start-up", "Memory", "Model"]
    results: dict[str, dict[str, Figures]] = {}
    for corpus in corpora:
        own = results[corpus.name] = {title: measure_held(held, corpus, flags) for title, flags in RECIPES.items()}
        own |= {TITLES[rival.name]: measure_rival(rival) for rival in rivals(held, corpus, arguments.peers)}
        metric = "M1" if METRICS[corpus.name] == "m1" else "F1"
        print_table([corpus.name, metric, *header], ([system, *figures.row()] for system, figures in own.items()))
    if "spacy" in arguments.peers:
        print_table(["Times as fast as spaCy's NER", *results], multiples(list(results.values())))
    panels = {name: {system: (one.tagging, one.f1) for system, one in of.items()} for name, of in results.items()}
    systems = [*RECIPES, *(TITLES[name] for name in arguments.peers)]
    (arguments.chart or held.work / "comparison.svg").write_text(chart(panels, systems))


if __name__ == "__main__":
    main()
