"""The command line and the tables of every benchmark."""

import argparse
import os
import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path


def parser(description: str | None, has_halves: bool = True) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    options.add_argument("corpora", type=Path, help="the folder that holds a folder for each corpus")
    options.add_argument("--held", type=Path, required=True, help="the binary")
    options.add_argument("--work", type=Path, required=True, help="where models and scratch files are kept")
    if has_halves:
        options.add_argument("--only", choices=["accuracy", "speed"], help="measure only this")
    return options


def cpu_info() -> str:
    return Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""


def machine() -> str:
    info = cpu_info()
    name = re.search(r"model name\s*: (.*)", info)
    vectors = next((label for flag, label in [("avx512f", ", AVX-512"), ("avx2", ", AVX2")] if flag in info), "")
    return f"{name[1] if name else platform.machine()}{vectors}, {os.cpu_count()} cores"


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |")
    print(flush=True)
