"""Runs `held serve` or `held annotate` on a free port of loopback."""

import http.client
import json
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .held import Argument, Held


@dataclass(frozen=True)
class Server:
    url: str
    process_id: int

    @property
    def address(self) -> tuple[str, int]:
        return "127.0.0.1", urlsplit(self.url).port or 0

    def fetch(self, method: str, path: str, body: object = None) -> bytes:
        connection = http.client.HTTPConnection(*self.address, timeout=120)
        connection.request(method, path, None if body is None else json.dumps(body))
        response = connection.getresponse()
        answer = response.read()
        if response.status >= 300:
            raise SystemExit(f"{method} {path}: {answer.decode()}")
        return answer

    def ask(self, method: str, path: str, body: object = None) -> Any:
        return json.loads(self.fetch(method, path, body))

    def megabytes(self) -> float:
        return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{self.process_id}/status").read_text())[0]) * 1024 / 1e6


@contextmanager
def running(held: Held, *arguments: Argument) -> Iterator[Server]:
    command = [str(word) for word in (held.binary, *arguments, "--port", 0, "--quiet")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip() if process.stdout else ""
            if not url:
                raise SystemExit(f"{' '.join(command)} did not start")
            yield Server(url, process.pid)
        finally:
            process.terminate()
