"""Accuracy, speed and memory of the default recipe."""

import json
import os
import statistics
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from parts import scorers, speed
from parts.corpora import METRICS, Corpus, write_raw_gold
from parts.held import Held, run
from parts.report import machine, parser, print_table
from parts.word2vec import german_texts

SEEDS = (1, 2, 3)
# The slowest to train comes first.
CORPORA = ("germeval2014", "court-roles", "litbank", "ulysses")
TIMED = ("court-roles", "germeval2014")
SCAN_WIDTH = 64

Models = dict[str, list[Path]]
Row = list[str]


def in_f32(held: Held, corpus: Corpus, model: Path) -> Path:
    copy = model.with_suffix(".f32")
    if not copy.exists():
        held.train(corpus, copy, "--init", model, "--set", "epochs=0", "--set", "precision=f32")
    return copy


def accuracy(held: Held, corpora: Path, models: Models) -> Iterator[Row]:
    for name in CORPORA:
        corpus, metric = Corpus(corpora / name), METRICS[name]
        reports = [held.evaluate(corpus.file("test"), "--model", model) for model in models[name]]
        scores = [100 * report[metric]["f1"] for report in reports]
        mean, seeds = statistics.mean(scores), ", ".join(f"{score:.1f}" for score in scores)
        title = f"{name}, {'M1' if metric == 'm1' else 'F1'}"
        yield [title, f"{mean:.2f} ({seeds})"]
        exact = [held.evaluate(corpus.file("test"), "--model", in_f32(held, corpus, model)) for model in models[name]]
        cost = statistics.mean(100 * report[metric]["f1"] for report in exact) - mean
        yield [f"{title} with the same weights in f32", f"{cost:+.2f}"]
        if name in TIMED:
            raw = write_raw_gold(held.work / "raw.jsonl", corpus.sentences("test"))
            on_raw = statistics.mean(100 * held.evaluate(raw, "--model", m)[metric]["f1"] for m in models[name])
            yield [f"{title} on raw paragraphs", f"{on_raw - mean:+.2f}"]
        if name == "court-roles":
            macro = statistics.mean(100 * report["tokens"]["macro"]["f1"] for report in reports)
            yield [f"{name}, token-level macro F1", f"{macro:.2f}"]
            error = statistics.mean(report["calibration_error"] for report in reports)
            yield [f"{name}, calibration error", f"{error:.3f}"]
    distance = scorers.distance_from_seqeval(held, Corpus(corpora / "court-roles"), models["court-roles"][0])
    yield ["`held eval` against seqeval", f"{distance:.6f} apart"]
    distance = scorers.distance_from_official(held, Corpus(corpora / "germeval2014"))
    yield ["`held eval` against GermEval's scorer", f"{distance:.2f} apart"]


def multiply_adds(held: Held, corpus: Corpus, model: Path) -> dict[str, float]:
    """For each token, in the BiLSTM alone. Tagging has the projection cached; training has a backward pass."""
    recipe = json.loads(held.run("info", model, "--json").output)["recipe"]
    words = [word for sentence in corpus.sentences("train") for word in sentence.tokens]
    shard = recipe["batch_tokens"] // recipe["shards"]
    distinct = sum(len(set(words[at : at + shard])) for at in range(0, len(words), shard)) / len(words)
    gates = 3 if recipe["coupled_gates"] else 4
    is_cut = recipe["x"]["lean_cell"] and recipe["width"] % SCAN_WIDTH == 0
    recurrence, projection = (
        2 * gates * recipe["width"] * inputs
        for inputs in (SCAN_WIDTH if is_cut else recipe["width"], 3 * recipe["x"]["table_width"])
    )
    passes = 1 + (recipe["x"]["adversary"] > 0) / recipe["x"]["adversary_every"]
    return {"tagging": recurrence, "training": 3 * passes * (recurrence + distinct * projection)}


def speeds(held: Held, corpora: Path, models: Models) -> Iterator[Row]:
    in_floats, in_bytes = map(float, run(held.binary.parent / "examples" / "peak").output.split())
    yield ["peak of a matrix product", f"{in_bytes / 1e9:.0f} billion multiply-adds/s; {in_floats / 1e9:.0f} in f32"]
    for name in TIMED:
        corpus, model = Corpus(corpora / name), models[name][0]
        tagging = speed.on_one_and_two_cores(partial(speed.tagging, held, corpus, model))
        training = speed.on_one_and_two_cores(partial(speed.training, held, corpus))
        for job, (one, two) in [("tagging", tagging), ("training", training)]:
            share = one * multiply_adds(held, corpus, model)[job] / in_bytes
            yield [f"{name}, {job}: share of that peak", f"{share:.0%}"]
            yield [f"{name}, {job} on two cores", f"{two / one:.2f} times one"]
        start, size = 1000 * speed.start_seconds(held, corpus, model), model.stat().st_size / 1e6
        yield [f"{name}, start to first result", f"{start:.0f} ms"]
        yield [f"{name}, model size", f"{size:.1f} MB"]
    whole = held.train(Corpus(corpora / "germeval2014"), held.work / "timed.held", "--seed", 1, "--threads", 2)
    yield ["germeval2014, start to saved model on two cores", f"{whole.seconds:.0f} s"]
    yield ["germeval2014, memory to train", f"{whole.peak_megabytes:.0f} MB"]
    peak = speed.stream_megabytes(held, models["germeval2014"][0], german_texts(corpora))
    yield ["memory to tag the unlabelled German text", f"{peak:.0f} MB"]


def main() -> None:
    arguments = parser(__doc__).parse_args()
    held, corpora = Held(arguments.held, arguments.work), arguments.corpora
    names, seeds = (list(TIMED), SEEDS[:1]) if arguments.only == "speed" else (list(CORPORA), SEEDS)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = {name: [pool.submit(held.model, Corpus(corpora / name), seed) for seed in seeds] for name in names}
    models = {name: [job.result() for job in of_corpus] for name, of_corpus in jobs.items()}
    print(f"{machine()}\n")
    if arguments.only != "speed":
        print_table(["Test split, mean of three seeds", "held"], accuracy(held, corpora, models))
    if arguments.only != "accuracy":
        print_table(["Speed and memory", "held"], speeds(held, corpora, models))


if __name__ == "__main__":
    main()
