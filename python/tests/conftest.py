"""The tests run on the sample project of `held demo`, whose reports and names are fictional."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import held
from browsing import TREE, press
from servers import Server, wait_until, write_lines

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


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture
def download(browser, downloads):
    """Gives the file with this name that an action downloads. Firefox does not tell Playwright of it."""

    def run(page, action, name):
        path = downloads / name
        path.unlink(missing_ok=True)
        if browser.browser_type.name == "chromium":
            with page.expect_download() as event:
                action()
            event.value.save_as(downloads / event.value.suggested_filename)
        else:
            action()
        wait_until(lambda: path.exists() and path.stat().st_size and not list(downloads.glob("*.part")), 30)
        return path

    return run


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, downloads):
    """The system's own. Playwright drives an ordinary Firefox through WebDriver BiDi."""
    with sync_playwright() as playwright:
        if request.param == "firefox":
            path = shutil.which("firefox-esr") or shutil.which("firefox")
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=path, downloads_path=downloads)
        else:
            yield playwright.chromium.launch(executable_path=shutil.which("chromium") or shutil.which("google-chrome"))


@pytest.fixture
def visit(browser):
    """Opens a tab. An error in a script, a breach of the page's policy or a request elsewhere fails the test."""
    context, faults = browser.new_context(), []

    def open_tab(server, fragment=""):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: server.origin not in sent.url and faults.append(sent.url))
        page.goto(server.url + fragment)
        return page

    yield open_tab
    context.close()
    assert not faults


@pytest.fixture
def annotate(start, visit, tmp_path):
    """A project of some texts, with the first one open."""

    def run(*texts, flags=("--labels", "labels.toml")):
        (tmp_path / "labels.toml").write_text(TREE)
        server = start("annotate", "cases.db", write_lines(tmp_path / "in.jsonl", texts), "--test-share", 0, *flags)
        page = visit(server, "#1")
        press(page)
        return server, page

    return run
