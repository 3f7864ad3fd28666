"""How the package behaves towards the process that it lives in."""

import importlib.metadata
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import held
from conftest import COMMAND

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and POSIX signals")


def test_it_needs_and_imports_no_other_package(script, cli):
    assert all("extra ==" in need for need in importlib.metadata.requires("held-ner"))
    assert script("import held, sys; print(*{'numpy', 'pandas', 'pyspark', 'spacy'} & set(sys.modules))") == ""
    assert cli("--version").stdout == f"held {importlib.metadata.version('held-ner')}\n" == f"held {held.__version__}\n"
    assert "Usage: held" in cli("nonsense", status=2).stderr


def test_the_stubs_describe_the_native_module(tmp_path):
    done = subprocess.run([sys.executable, "-m", "mypy.stubtest", "held._held"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout.decode()


def test_threads_share_a_model(model, texts):
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(model.tag, texts * 3)) == list(model.tag_many(texts * 3))


@pytest.mark.parametrize("job", ["tag", "train"])
def test_other_threads_run_meanwhile(model, project, texts, job):
    """With no forced switches, the other thread gets a turn only if the job lets go of the GIL."""
    go, turns, path, interval = threading.Event(), [], str(project / "dev.jsonl"), sys.getswitchinterval()
    other = threading.Thread(target=lambda: turns.append(go.wait()))
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        model.tag(texts[-1] * 20) if job == "tag" else held.train(path, set={"epochs": 2}, quiet=True)
        assert turns == [True]
    finally:
        sys.setswitchinterval(interval)
        other.join()


@posix
def test_a_used_model_works_after_a_fork_while_other_threads_tag(script):
    code = """
import held, multiprocessing, threading
model, texts = held.load("model.held"), [one.text for one in held.read("test.jsonl")]
def work(_):
    trained = held.train("dev.jsonl", set={"epochs": 1}, quiet=True)
    return model.tag(texts[0]), list(model.tag_many(texts)), held.load("model.held").tag(texts[1]), trained.to_bytes()
expected, done = work(0), threading.Event()
def busy():
    while not done.is_set():
        list(model.tag_many(texts))
threading.Thread(target=busy, daemon=True).start()
with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
    print(pool.map(work, range(6), chunksize=1) == [expected] * 6)
done.set()
"""
    assert script(code) == "True"


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_the_thread_limit_holds(script):
    code = """
import held, os, time
model = held.load("model.held", threads=3)
time.sleep(0.2)
list(model.tag_many(["Ada"] * 1000))
print(len(os.listdir("/proc/self/task")))
"""
    assert script(code) == "4"


ENDLESS = """
import held
try:
    held.train("train.jsonl", output={output!r}, set={{"epochs": 100000, "patience": 0}})
except KeyboardInterrupt:
    print(len(held.load("model.held").tag("Ada").text))
"""


@posix
@pytest.mark.parametrize("how", ["library", "command"])
def test_ctrl_c_stops_training_and_leaves_a_checkpoint(project, tmp_path, how):
    output = str(tmp_path / "endless.held")
    command, ending = {
        "library": ([sys.executable, "-c", ENDLESS.format(output=output)], (0, "3\n")),
        "command": (
            [COMMAND, "train", "train.jsonl", "-o", output, "--set=epochs=100000", "--set=patience=0"],
            (130, ""),
        ),
    }[how]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell starts background jobs with Ctrl-C ignored, and Python leaves it so.
    listen = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command, cwd=project, **pipes, **listen) as child:
        try:
            assert any(line.startswith("epoch") for line in child.stderr)
            child.send_signal(signal.SIGINT)
            printed, _ = child.communicate(timeout=60)
        finally:
            child.kill()
    assert (child.returncode, printed) == ending
    assert [path.name for path in tmp_path.iterdir()] == ["endless.held.checkpoint"]


def test_all_sets_of_instructions_give_the_same_bytes_and_an_unknown_one_is_refused(cli, project, monkeypatch):
    def tag(cap, status=0):
        monkeypatch.setenv("HELD_SIMD", cap)
        return cli("tag", project / "model.held", project / "test.jsonl", status=status)

    assert len({tag(cap).stdout for cap in ("", "avx512", "avx-vnni", "avx2", "baseline")}) == 1
    assert "choose from: baseline, avx2" in tag("avx3", status=1).stderr
