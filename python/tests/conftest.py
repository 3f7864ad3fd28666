"""The tests run on the sample project of `held demo`, whose reports and names are fictional."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import held
from servers import Server

COMMAND = Path(sys.executable).with_name("held")


@pytest.fixture(scope="session")
def cli():
    def run(*arguments, status=0):
        done = subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", timeout=300)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def project(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    cli("demo", folder)
    return folder


@pytest.fixture(scope="session")
def model(project):
    return held.load(project / "model.held")


@pytest.fixture(scope="session")
def texts(project):
    reports = [json.loads(line)["text"] for line in (project / "test.jsonl").read_text("utf-8").splitlines()]
    return [*reports, "", " ", f"😀\r\n{reports[0]} e\u0301 שלום\0 {reports[1]}", " ".join(reports)]


@pytest.fixture(scope="session")
def cli_tag(cli, project, tmp_path_factory):
    """The records that `held tag` writes for some texts or records."""

    def tag(items, *flags):
        path = tmp_path_factory.mktemp("tag") / "input.jsonl"
        path.write_text("".join(json.dumps({"text": one} if isinstance(one, str) else one) + "\n" for one in items))
        return [json.loads(line) for line in cli("tag", project / "model.held", path, *flags).stdout.split("\n")[:-1]]

    return tag


@pytest.fixture(scope="session")
def script(project):
    """Runs code in a Python of its own, inside the project. A hang fails the test."""

    def run(code):
        done = subprocess.run([sys.executable, "-c", code], cwd=project, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run


@pytest.fixture
def start(tmp_path):
    """Starts a server in the test's own folder. It is ended with the test."""
    servers = []

    def run(*arguments, port=0, token=None):
        servers.append(Server([COMMAND, *arguments, "--port", port], tmp_path, token))
        return servers[-1]

    yield run
    for server in servers:
        server.stop()
