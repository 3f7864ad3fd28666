"""Accuracy, speed and memory of the default recipe, each beside its target."""

import os
import statistics
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from parts import scorers, speed
from parts.corpora import Corpus, write_raw_gold
from parts.held import Held
from parts.report import machine, parser, print_table, verdict
from parts.word2vec import german_texts

SEEDS = (1, 2, 3)
# The corpus, its metric, the best peer's figure, and the target. The slowest to train comes first.
ACCURACY = [
    ("germeval2014", "m1", 71.06, 71.5),
    ("court-roles", "micro", 82.1, 82.5),
    ("litbank", "micro", 61.0, 65.0),
    ("ulysses", "micro", 73.4, 74.0),
]
LANGUAGES = {"court-roles": "en", "germeval2014": "de"}

Models = dict[str, list[Path]]
Row = list[str]


def accuracy(held: Held, corpora: Path, models: Models) -> Iterator[Row]:
    for name, metric, peer, target in ACCURACY:
        corpus = Corpus(corpora / name)
        reports = [held.evaluate(corpus.file("test"), "--model", model) for model in models[name]]
        scores = [100 * report[metric]["f1"] for report in reports]
        mean, seeds = statistics.mean(scores), ", ".join(f"{score:.1f}" for score in scores)
        title = f"{name}, {'M1' if metric == 'm1' else 'F1'}"
        yield [title, f"{mean:.2f} ({seeds})", f"{target} (best peer {peer})", verdict(mean >= target)]
        if name in LANGUAGES:
            raw = write_raw_gold(held.work / "raw.jsonl", corpus.sentences("test"))
            on_raw = statistics.mean(100 * held.evaluate(raw, "--model", m)[metric]["f1"] for m in models[name])
            figure = f"{on_raw:.2f} ({on_raw - mean:+.2f})"
            yield [f"{title} on raw paragraphs", figure, "within 1.5", verdict(on_raw >= mean - 1.5)]
        if name == "court-roles":
            error = statistics.mean(report["calibration_error"] for report in reports)
            yield [f"{name}, calibration error", f"{error:.3f}", "0.04 or less", verdict(error <= 0.04)]
    distance = scorers.distance_from_seqeval(held, Corpus(corpora / "court-roles"), models["court-roles"][0])
    yield ["`held eval` against seqeval", f"{distance:.6f} apart", "equal", verdict(distance < 1e-9)]
    distance = scorers.distance_from_official(held, Corpus(corpora / "germeval2014"))
    yield ["`held eval` against GermEval's scorer", f"{distance:.2f} apart", "within 0.15", verdict(distance <= 0.15)]


def speeds(held: Held, corpora: Path, models: Models) -> Iterator[Row]:
    for name, language in LANGUAGES.items():
        corpus = Corpus(corpora / name)
        spacy = speed.spacy_speeds(corpus, language)
        tagging = [speed.tagging(held, corpus, models[name][0], threads) for threads in (1, 2)]
        training = [speed.training(held, corpus, threads) for threads in (1, 2)]
        for job, (one, two), target in [("tagging", tagging, 20), ("training", training, 6)]:
            lead, gain = one.tokens_a_second / spacy[job], two.tokens_a_second / one.tokens_a_second
            figure = f"{one.tokens_a_second:,.0f} tokens/s, {lead:.1f} times spaCy's {spacy[job]:,.0f}"
            yield [f"{name}, {job} on one core", figure, f"{target} times", verdict(lead >= target)]
            yield [f"{name}, {job} on two cores", f"{gain:.2f} times one", "1.7 times", verdict(gain >= 1.7)]
        if name == "germeval2014":
            peak = max(one.peak_megabytes for one in training)
            yield [f"{name}, memory to train", f"{peak:.0f} MB", "under 1,000 MB", verdict(peak < 1000)]
    peak = speed.stream_megabytes(held, models["germeval2014"][0], german_texts(corpora))
    yield ["memory to tag the unlabelled German text", f"{peak:.0f} MB", "under 300 MB", verdict(peak < 300)]


def main() -> None:
    arguments = parser(__doc__).parse_args()
    held, corpora = Held(arguments.held, arguments.work), arguments.corpora
    names, seeds = (list(LANGUAGES), SEEDS[:1]) if arguments.only == "speed" else ([a[0] for a in ACCURACY], SEEDS)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = {name: [pool.submit(held.model, Corpus(corpora / name), seed) for seed in seeds] for name in names}
    models = {name: [job.result() for job in of_corpus] for name, of_corpus in jobs.items()}
    print(f"{machine()}\n")
    if arguments.only != "speed":
        print_table(["Test split, mean of three seeds", "held", "Target", ""], accuracy(held, corpora, models))
    if arguments.only != "accuracy":
        print_table(["Speed and memory", "held", "Target", ""], speeds(held, corpora, models))


if __name__ == "__main__":
    main()
