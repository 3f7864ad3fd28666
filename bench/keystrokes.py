"""The key presses and clicks that lead from a model's suggestions to the gold marks."""

import json
import shutil
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import Page, sync_playwright

from parts.corpora import Corpus
from parts.held import Held
from parts.report import parser, print_table
from parts.server import running

ROOT = Path(__file__).parents[1]
COUNT = "async (given) => (await import('/source/bench/parts/annotator.js')).count(...given)"


def row(held: Held, corpus: Corpus, split: str, page: Page) -> list[str]:
    documents = [json.loads(line) for line in held.run("convert", corpus.file(split)).output.split("\n") if line]
    project, source = held.work / "keystrokes.db", held.work / "keystrokes.jsonl"
    project.unlink(missing_ok=True)
    source.write_text("".join(json.dumps({"id": at, "text": one["text"]}) + "\n" for at, one in enumerate(documents)))
    options = [*corpus.tree_option(), "--init", held.model(corpus, 1), "--test-share", "0"]
    with running(held, "annotate", project, source, *options) as server:
        page.goto(server.url)
        page.wait_for_selector("#text mark.suggested, #learning:text('Trains again')")
        ids = {label["name"]: label["id"] for label in server.ask("GET", "/page/status")["labels"]}
        counts = []
        for number, document in enumerate(documents, 1):
            gold = [
                {"start": one["start"], "end": one["end"], "label": ids[one["label"]]} for one in document["entities"]
            ]
            counts.append(page.evaluate(COUNT, [number, gold]))
    marks, before, after = map(sum, zip(*counts, strict=True))
    return [corpus.name, f"{len(documents):,}", f"{marks:,}", f"{before:,}", f"{after:,}", f"{1 - after / before:.1%}"]


def main() -> None:
    options = parser(__doc__, has_halves=False)
    options.add_argument("--split", choices=["dev", "test"], default="test")
    arguments = options.parse_args()
    held = Held(arguments.held, arguments.work)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium") or shutil.which("google-chrome"))
        page = browser.new_page()
        page.route(
            "**/source/**",
            lambda route: route.fulfill(path=ROOT / urlsplit(route.request.url).path.removeprefix("/source/")),
        )
        rows = [row(held, Corpus(arguments.corpora / name), arguments.split, page) for name in ("gvdb", "tab")]
    print_table(["Corpus", "Documents", "Marks", "Actions without the shortcuts", "With them", "Saved"], rows)


if __name__ == "__main__":
    main()
