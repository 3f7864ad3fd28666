"""Pre-trained transformers: agreement with `transformers`, speed beside the peers, and the `accurate` recipe."""

import shutil
import statistics
from collections.abc import Iterator
from pathlib import Path

from parts import torch_encoder, word2vec
from parts.corpora import Corpus
from parts.held import Argument, Held, Training
from parts.report import machine, parser, print_table
from parts.torch_encoder import Ours

DEFAULT = "FacebookAI/xlm-roberta-base"
FAMILIES = (
    "google-bert/bert-base-german-cased",
    "google-bert/bert-base-multilingual-cased",
    "sentence-transformers/all-MiniLM-L6-v2",
    "distilbert/distilbert-base-multilingual-cased",
    "FacebookAI/roberta-base",
    DEFAULT,
)
CLASSIFIER = "dslim/bert-base-NER"
FROZEN: list[Argument] = ["--recipe", "accurate"]
TUNED: list[Argument] = [
    "--set=tuned_layers=10",
    "--set=epochs=4",
    "--set=learning_rate=0.0005",
    "--set=x.context_dropout=0.1",
]
SEED = 1
Row = list[str]


def lines(corpus: Corpus, count: int, sentences_each: int = 1) -> list[str]:
    texts = [" ".join(sentence.tokens) for sentence in corpus.sentences("dev")]
    return [" ".join(texts[at * sentences_each : (at + 1) * sentences_each]) for at in range(count)]


def agreement_rows(ours: Ours, germeval: Corpus) -> Iterator[Row]:
    for name in FAMILIES:
        same_pieces, largest, relative = torch_encoder.agreement(
            ours, name, lines(germeval, 10) + lines(germeval, 1, 8)
        )
        yield [name, "equal" if same_pieces else "different", f"{largest:.0e}", f"{relative:.0%}"]


def f1(held: Held, corpus: Corpus, model: Path, metric: str) -> float:
    return 100 * float(held.cached_score(corpus.file("test"), model)[metric]["f1"])


def f1_row(name: str, figure: float) -> Row:
    return [name, f"{figure:.2f}"]


def time_row(training: Training) -> Row:
    return ["its training, in processor time", f"{training.cpu_seconds / 60:.1f} min"]


def frozen_rows(held: Held, corpora: Path) -> Iterator[Row]:
    germeval = Corpus(corpora / "germeval2014")
    frozen = held.timed(germeval, SEED, FROZEN)
    yield f1_row("germeval2014, frozen, M1", f1(held, germeval, frozen.model, "m1"))
    yield time_row(frozen)
    yield ["its peak memory", f"{frozen.peak_megabytes / 1000:.1f} GB"]
    for corpus in (Corpus(corpora / "court-roles"), Corpus(corpora / "ulysses")):
        # Their test splits are small, so one seed says little.
        each = [f1(held, corpus, held.model(corpus, seed, FROZEN, threads=2), "micro") for seed in (1, 2, 3)]
        seeds = ", ".join(f"{figure:.1f}" for figure in each)
        yield f1_row(f"{corpus.name}, frozen, F1, mean of {seeds}", statistics.mean(each))


def tuned_rows(held: Held, corpora: Path) -> Iterator[Row]:
    germeval = Corpus(corpora / "germeval2014")
    tuned = held.timed(germeval, SEED, ["--init", held.timed(germeval, SEED, FROZEN).model, *TUNED])
    yield f1_row("the same, then fine-tuned, M1", f1(held, germeval, tuned.model, "m1"))
    yield f1_row("its outer level", f1(held, germeval, tuned.model, "outer"))
    yield time_row(tuned)


def precision_rows(held: Held, ours: Ours, germeval: Corpus) -> Iterator[Row]:
    rough = held.timed(germeval, SEED, FROZEN).model
    exact = rough.with_suffix(".f32.held")
    if not exact.exists():
        settings = ["--set", "epochs=0", "--set", "encoder_precision=f32"]
        held.train(germeval, exact, "--init", rough, "--encoder", DEFAULT, *settings)
    gap = f1(held, germeval, rough, "m1") - f1(held, germeval, exact, "m1")
    yield ["germeval2014, int8 less f32 under the same trained layers, M1", f"{gap:+.2f}"]
    if shutil.which("valgrind"):
        # valgrind hides AVX-512, and is too slow for a whole corpus.
        hidden = Ours(ours.binary, ours.work, ("valgrind", "--tool=none", "--quiet"))
        (_, native), (_, avx2) = (one.states(DEFAULT, "int8", 8, lines(germeval, 3)) for one in (ours, hidden))
        apart = float((native - avx2).abs().max())
        yield ["int8 states of three sentences, AVX2 against this CPU's best", f"{apart:g} apart"]


def teacher_text(corpora: Path, work: Path) -> Path:
    """All of the news and every third line of the rest, since the teacher needs seven minutes for a million tokens."""
    news, *others = (word2vec.read_text(path).splitlines() for path in word2vec.german_texts(corpora))
    path = work / "teacher.txt"
    path.write_text("\n".join(news + [line for text in others for line in text[::3]]), encoding="utf-8")
    return path


def teacher_rows(held: Held, corpora: Path) -> Iterator[Row]:
    germeval = Corpus(corpora / "germeval2014")
    unlabelled: list[Argument] = ["--unlabelled", teacher_text(corpora, held.work)]
    teacher: list[Argument] = ["--teacher", held.timed(germeval, SEED, FROZEN).model]
    models = [held.model(germeval, SEED, options, threads=2) for options in ([], unlabelled, [*unlabelled, *teacher])]
    alone, self_taught, taught = (f1(held, germeval, model, "m1") for model in models)
    yield f1_row("germeval2014, `fast`, M1", alone)
    yield f1_row("the same with `--unlabelled`", self_taught)
    yield f1_row("the same with a teacher too", taught)


def classifier_row(held: Held, corpus: Corpus) -> Row:
    gold = torch_encoder.write_predictions(CLASSIFIER, lines(corpus, 300), held.work / "transformers.jsonl")
    agreement = 100 * held.evaluate(gold, "--model", f"hf:{CLASSIFIER}")["micro"]["f1"]
    return [f"`hf:{CLASSIFIER}` against its entities in `transformers`, F1", f"{agreement:.2f}"]


def speed_rows(ours: Ours, germeval: Corpus) -> Iterator[Row]:
    for name, texts in (("sentences", lines(germeval, 120)), ("paragraphs", lines(germeval, 15, 8))):
        yield [name, *(f"{pace:,.0f}" for pace in torch_encoder.speeds(ours, DEFAULT, 8, texts).values())]


def main() -> None:
    arguments = parser(__doc__).parse_args()
    held, corpora = Held(arguments.held, arguments.work), arguments.corpora
    ours, germeval = Ours(held.binary.parent / "examples" / "states", held.work), Corpus(corpora / "germeval2014")
    print(f"{machine()}\n")
    if arguments.only != "speed":
        header = ["Last layer against `transformers`", "Pieces", "f32, largest difference", "int8, relative error"]
        print_table(header, agreement_rows(ours, germeval))
        parts = [
            frozen_rows(held, corpora),
            tuned_rows(held, corpora),
            precision_rows(held, ours, germeval),
            teacher_rows(held, corpora),
        ]
        rows = [row for part in parts for row in part] + [classifier_row(held, Corpus(corpora / "court-roles"))]
        print_table(["Test split", "Figure"], rows)
    if arguments.only != "accuracy":
        header = ["Pieces a second", "held", "PyTorch f32", "ONNX Runtime int8"]
        print_table(header, speed_rows(ours, germeval))


if __name__ == "__main__":
    main()
