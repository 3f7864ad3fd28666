"""Starts `held serve` or `held annotate` on a free port of loopback, and talks to it."""

import copy
import http.client
import json
import os
import subprocess
import tempfile
import time
from urllib.parse import parse_qs, urlsplit


class Server:
    def __init__(self, command, folder, token=None):
        self.log = tempfile.TemporaryFile("w+", encoding="utf-8")  # noqa: SIM115 (`stop` closes it)
        environment = {**os.environ, "HELD_TOKEN": token} if token else None
        self.process = subprocess.Popen(
            [str(word) for word in command],
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=self.log,
            text=True,
            env=environment,
        )
        self.url = self.process.stdout.readline().strip()
        assert self.url.startswith("http://127.0.0.1:"), self.messages()
        self.port = urlsplit(self.url).port
        self.origin = f"http://127.0.0.1:{self.port}/"
        self.token = token or parse_qs(urlsplit(self.url).query).get("token", [""])[0]

    def messages(self):
        self.log.seek(0)
        return self.log.read()

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    def send(self, method, path, body=None, headers=None):
        """The status, and the answer: parsed if it is JSON."""
        connection = self.connect()
        try:
            content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
            connection.request(method, path, content, {"Authorization": f"Bearer {self.token}", **(headers or {})})
            response = connection.getresponse()
            answer = response.read()
        finally:
            connection.close()
        is_json = response.getheader("Content-Type") == "application/json"
        return response.status, json.loads(answer) if is_json else answer

    def ask(self, method, path, body=None):
        status, answer = self.send(method, path, body)
        assert 200 <= status < 300, answer
        return answer

    def status(self):
        return self.ask("GET", "/page/status?tab=test")

    def label_ids(self):
        return {label["name"]: label["id"] for label in self.status()["labels"]}

    def work(self, number):
        return self.ask("GET", f"/page/documents/{number}")["work"]

    def save(self, number, **changes):
        return self.send("PUT", f"/page/documents/{number}", {**self.work(number), **changes})

    def under(self, token):
        """The same server, to whoever has this token."""
        guest = copy.copy(self)
        guest.token, guest.url = token, f"{self.origin}?token={token}"
        return guest

    def invite(self, name, **rights):
        return self.under(self.ask("POST", "/page/team", {"name": name, **rights})["token"])

    def next(self, tab="test"):
        return self.ask("POST", f"/page/next?tab={tab}")["id"]

    def finish(self, number, *spans):
        """Each span is a start, an end and a label's id."""
        marks = [{"start": start, "end": end, "label": label} for start, end, label in spans]
        assert self.save(number, state="done", spans=marks)[0] == 200

    def download(self, name):
        return [json.loads(line) for line in self.ask("GET", f"/page/download/{name}").split(b"\n")[:-1]]

    def upload(self, name, records):
        return self.ask("POST", f"/page/documents?name={name}", as_lines(records).encode())

    def export(self):
        return self.download("all.jsonl")

    def wait_for_model(self):
        def is_trained():
            status = self.status()
            assert not status["learning"]["problem"]
            return (status["model"] or {}).get("is_current") and status["learning"]["activity"]["name"] == "resting"

        wait_until(is_trained)

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def stop(self):
        if self.process.poll() is None:
            self.kill()
        self.log.close()


def wait_until(is_true, seconds=120):
    deadline = time.monotonic() + seconds
    while not is_true():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def as_lines(records):
    return "".join(json.dumps({"text": one} if isinstance(one, str) else one) + "\n" for one in records)


def write_lines(path, records):
    path.write_text(as_lines(records))
    return path
