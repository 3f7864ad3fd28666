"""An encoder as `transformers` and ONNX Runtime compute it, on one core, beside our own."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy
import onnxruntime
import torch
import transformers
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model

Windows = list[list[int]]
BATCH_PIECES = 512


@dataclass(frozen=True)
class Ours:
    """The `states` example of held-encoder."""

    binary: Path
    work: Path
    runner: tuple[str, ...] = ()

    def run(self, lines: list[str], *arguments: object) -> list[Any]:
        command = [str(word) for word in (*self.runner, self.binary, *arguments)]
        child = subprocess.run(command, input="\n".join(lines), stdout=subprocess.PIPE, encoding="utf-8", check=True)
        return [json.loads(line) for line in child.stdout.splitlines()]

    def states(self, name: str, precision: str, layers: int, lines: list[str]) -> tuple[Windows, torch.Tensor]:
        windows = self.run(lines, name, precision, layers, self.work / "states.f32")
        states = torch.from_numpy(numpy.fromfile(self.work / "states.f32", dtype="<f4"))
        return windows, states.view(sum(map(len, windows)), -1)


def load(name: str, **changes: int) -> Any:
    transformers.logging.set_verbosity_error()
    torch.set_num_threads(1)
    return transformers.AutoModel.from_pretrained(name, **changes).eval()


def agreement(ours: Ours, name: str, lines: list[str]) -> tuple[bool, float, float]:
    """Whether the pieces are equal; the last layer's largest difference in f32; its relative error in int8."""
    model, tokenizer = load(name), transformers.AutoTokenizer.from_pretrained(name)
    (windows, exact), (_, rough) = (
        ours.states(name, kind, model.config.num_hidden_layers, lines) for kind in ("f32", "int8")
    )
    with torch.inference_mode():
        theirs = torch.cat([model(torch.tensor([window])).last_hidden_state[0] for window in windows])
    same_pieces = windows == [tokenizer(" " + line)["input_ids"] for line in lines]
    spread = (theirs - theirs.mean(0)).norm()
    return same_pieces, float((exact - theirs).abs().max()), float((rough - theirs).norm() / spread)


def write_predictions(name: str, lines: list[str], path: Path) -> Path:
    """The entities of a token-classification model, each word taking the tag of its first piece."""
    tagger = transformers.pipeline("token-classification", name, aggregation_strategy="first")
    with path.open("w", encoding="utf-8") as file:
        for line in lines:
            entities = [
                {"start": one["start"], "end": one["end"], "label": one["entity_group"]} for one in tagger(line)
            ]
            print(json.dumps({"text": line, "entities": entities}), file=file)
    return path


def batches(windows: Windows) -> Iterator[torch.Tensor]:
    """Of equal length, so that the peers need no padding."""
    for length, group in groupby(sorted(windows, key=len), key=len):
        yield from torch.tensor(list(group)).split(max(1, BATCH_PIECES // length))


class LastStates(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, pieces: torch.Tensor, mask: torch.Tensor) -> Any:
        return self.model(input_ids=pieces, attention_mask=mask).last_hidden_state


def onnx_int8(name: str, layers: int, work: Path) -> Callable[[torch.Tensor], object]:
    """Fused by ONNX Runtime's optimiser for transformers, then quantised as its documentation advises."""
    final = work / f"{name.replace('/', '--')}-{layers}.int8.onnx"
    if not final.exists():
        plain, pieces = work / "plain.onnx", torch.ones(2, 8, dtype=torch.long)
        model = LastStates(load(name, num_hidden_layers=layers)).eval()
        model.model.set_attn_implementation("eager")
        sizes = (model.model.config.num_attention_heads, model.model.config.hidden_size)
        axes = {key: {0: "batch", 1: "length"} for key in ("pieces", "mask")}
        torch.onnx.export(
            model,
            (pieces, pieces.clone()),
            plain,
            input_names=list(axes),
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
        optimize_model(str(plain), "bert", *sizes).save_model_to_file(str(plain))
        quantize_dynamic(plain, final, extra_options={"DefaultTensorType": 1})
        plain.unlink()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(final, options)
    kinds = {given.name: numpy.int32 if "int32" in given.type else numpy.int64 for given in session.get_inputs()}
    return lambda batch: session.run(
        None,
        {
            key: (batch if key == "pieces" else torch.ones_like(batch)).numpy().astype(kind)
            for key, kind in kinds.items()
        },
    )


def speeds(ours: Ours, name: str, layers: int, lines: list[str]) -> dict[str, float]:
    """Pieces a second, the best of three turns each. Only ours includes cutting the text into pieces."""
    peers = {
        "PyTorch f32": load(name, num_hidden_layers=layers),
        "ONNX Runtime int8": onnx_int8(name, layers, ours.work),
    }
    times: dict[str, list[float]] = {system: [] for system in ("held", *peers)}
    for _ in range(3):
        *windows, seconds = ours.run(lines, name, "int8", layers)
        times["held"].append(seconds)
        for system, peer in peers.items():
            ready, start = list(batches(windows)), time.perf_counter()
            with torch.inference_mode():
                for batch in ready:
                    peer(batch)
            times[system].append(time.perf_counter() - start)
    return {system: sum(map(len, windows)) / min(seconds) for system, seconds in times.items()}
