"""`scripts/install-tools`, with a PATH that holds only stand-ins."""

import os
import pty
import shutil
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "install-tools"
NEW_JAVA = "echo 'openjdk version \"21.0.1\"' >&2"


class Machine:
    """It has Java 11 and no Chromium. Its apt-get keeps a log, and installs both."""

    def __init__(self, folder):
        self.folder = folder
        self.log = folder / "log"
        for name in ("env", "cp"):
            (folder / name).symlink_to(shutil.which(name))
        for name in ("cargo", "cc", "python3", "firefox"):
            self.add(name, "")
        self.add("id", "echo 1000")
        self.add("sudo", '"$@"')
        self.add("java", "echo 'openjdk version \"11.0.2\"' >&2")
        self.add("new", NEW_JAVA)
        self.add("apt-get", 'echo "$*" >>log; [ "$1" = update ] || { cp new java; cp new chromium; }')

    def add(self, name, code):
        (self.folder / name).write_text(f"#!/bin/sh\n{code}\n")
        (self.folder / name).chmod(0o700)

    def run(self, stdin=subprocess.DEVNULL):
        environment = {"PATH": str(self.folder)}
        return subprocess.run(
            [SCRIPT], stdin=stdin, cwd=self.folder, env=environment, capture_output=True, text=True, timeout=60
        )


def test_what_is_missing_or_too_old_is_installed_once(tmp_path):
    machine = Machine(tmp_path)
    assert [machine.run().returncode, machine.run().returncode] == [0, 0]
    assert machine.log.read_text() == "update\ninstall -y --no-install-recommends default-jre-headless chromium\n"


@pytest.mark.parametrize(("answer", "installs"), [(b"\n", True), (b"y\n", True), (b"n\n", False), (b"\x04", False)])
def test_a_terminal_is_asked_first(tmp_path, answer, installs):
    machine = Machine(tmp_path)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    done = machine.run(terminal)
    os.close(keyboard)
    os.close(terminal)
    assert "chromium with apt-get?" in done.stderr
    assert (done.returncode == 0) == machine.log.exists() == installs


@pytest.mark.parametrize("absent", ["apt-get", "sudo", None])
def test_what_cannot_be_installed_is_named(tmp_path, absent):
    machine = Machine(tmp_path)
    machine.add("apt-get", "")
    if absent:
        (tmp_path / absent).unlink()
    done = machine.run()
    assert done.returncode == 1 and "need Java 17 or later, Chromium" in done.stderr.splitlines()[-1]
