"""Runs `held serve` or `held annotate` on a free port of loopback."""

import http.client
import json
import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from .held import Argument, Held


@dataclass(frozen=True)
class Server:
    url: str
    process_id: int

    @property
    def address(self) -> tuple[str, int]:
        return "127.0.0.1", urlsplit(self.url).port or 0

    @property
    def token(self) -> str:
        return parse_qs(urlsplit(self.url).query).get("token", [""])[0]

    def fetch(self, method: str, path: str, body: object = None) -> bytes:
        connection = http.client.HTTPConnection(*self.address, timeout=120)
        headers = {"Authorization": f"Bearer {self.token}"}
        connection.request(method, path, None if body is None else json.dumps(body), headers)
        response = connection.getresponse()
        answer = response.read()
        if response.status >= 300:
            raise SystemExit(f"{method} {path}: {answer.decode()}")
        return answer

    def ask(self, method: str, path: str, body: object = None) -> Any:
        return json.loads(self.fetch(method, path, body))

    def under(self, token: str) -> "Server":
        """The same server, to whoever has this token."""
        return replace(self, url=f"{self.url.split('?')[0]}?token={token}")

    def megabytes(self, peak: bool = False) -> float:
        status = Path(f"/proc/{self.process_id}/status").read_text()
        return int(re.findall(rf"{'VmHWM' if peak else 'VmRSS'}:\s*(\d+)", status)[0]) * 1024 / 1e6


@contextmanager
def running(held: Held, *arguments: Argument, open_files: int | None = None) -> Iterator[Server]:
    command = [str(word) for word in (held.binary, *arguments, "--port", 0, "--quiet")]
    if open_files:
        command = ["sh", "-c", f'ulimit -n {open_files} && exec "$@"', "sh", *command]
    environment = {name: value for name, value in os.environ.items() if name != "HELD_TOKEN"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            url = process.stdout.readline().strip() if process.stdout else ""
            if not url:
                raise SystemExit(f"{' '.join(command)} did not start")
            yield Server(url, process.pid)
        finally:
            process.terminate()
