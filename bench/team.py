"""Five annotators at once: whether their marks outlive a server that is killed, and how long they wait."""

import http.client
import json
import os
import random
import signal
import sqlite3
import statistics
import threading
import time
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from parts.corpora import Corpus
from parts.held import Argument, Held
from parts.report import machine, parser, print_table
from parts.server import Server, running

ANNOTATORS = [f"Annotator {number}" for number in range(1, 6)]
KILLS, OVERLAP = 50, 0.2
DOCUMENTS, LABELLED, TIMED_SECONDS = 100_000, 3000, 90
PATIENCE_SECONDS = 60

Mark = tuple[str, int, int, int]
"""An annotator, a document, a start and an end."""


def new_project(held: Held, records: Iterable[dict[str, Any]], *options: Argument) -> tuple[Path, list[str]]:
    """The project, and the token of each annotator's link."""
    project, source = held.work / "team.db", held.work / "team.jsonl"
    project.unlink(missing_ok=True)
    source.write_text("".join(json.dumps(record) + "\n" for record in records))
    with running(held, "annotate", project, source, "--overlap", str(OVERLAP), *options) as server:
        return project, [server.ask("POST", "/page/team", {"name": name})["token"] for name in ANNOTATORS]


def unlabelled(corpus: Corpus, count: int) -> list[dict[str, Any]]:
    sentences = islice(cycle(corpus.sentences("train")), count)
    return [{"text": f"{number}. {' '.join(one.tokens)}"} for number, one in enumerate(sentences)]


class Outages:
    """Annotators go on as the page does: a request that gets no answer is sent again."""

    server: Server

    def __init__(self) -> None:
        self.is_over, self.is_saving = threading.Event(), threading.Event()
        self.resent = 0

    def ask(self, token: str, method: str, path: str, body: object = None) -> Any:
        deadline = time.monotonic() + PATIENCE_SECONDS
        for attempt in range(PATIENCE_SECONDS * 100):
            try:
                return self.server.under(token).ask(method, path, body)
            except (OSError, http.client.HTTPException):
                self.resent += attempt == 0 and method == "PUT"
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    def annotate(self, name: str, token: str) -> list[Mark]:
        """Returns the marks that the server has confirmed. Each annotator marks other words."""
        confirmed = []
        while not self.is_over.is_set() and (number := self.ask(token, "POST", "/page/next?tab=1")["id"]):
            path = f"/page/documents/{number}"
            document = self.ask(token, "GET", path)
            work, words = document["work"], document["tokens"][ANNOTATORS.index(name) :: len(ANNOTATORS)][:4]
            for start, end in words:
                work["spans"].append({"start": start, "end": end, "label": 1})
                work |= self.ask(token, "PUT", path, work)
                confirmed.append((name, number, start, end))
                self.is_saving.set()
            self.ask(token, "PUT", path, work | {"state": "done"})
        return confirmed


def kills(held: Held, corpus: Corpus) -> list[str]:
    project, tokens = new_project(held, unlabelled(corpus, 20_000), *corpus.tree_option())
    outages, chance = Outages(), random.Random(0)
    with ThreadPoolExecutor(len(ANNOTATORS)) as pool:
        try:
            for start in range(KILLS + 1):
                with running(held, "annotate", project) as outages.server:
                    if start == 0:
                        ledgers = pool.map(outages.annotate, ANNOTATORS, tokens)
                    outages.is_saving.clear()
                    if not outages.is_saving.wait(PATIENCE_SECONDS):
                        raise SystemExit("nothing is being saved")
                    time.sleep(chance.uniform(0, 0.3))
                    if start < KILLS:
                        os.kill(outages.server.process_id, signal.SIGKILL)
                    else:
                        outages.is_over.set()
                        confirmed = Counter(mark for ledger in ledgers for mark in ledger)
        finally:
            outages.is_over.set()
    with closing(sqlite3.connect(project)) as database:
        rows = database.execute(
            "SELECT name, document, spans FROM versions JOIN annotators ON id = annotator"
        ).fetchall()
    stored = Counter((name, at, one["start"], one["end"]) for name, at, spans in rows for one in json.loads(spans))
    people = Counter(Counter(at for _, at, _ in rows).values())
    faults = [
        len(confirmed.keys() - stored.keys()),
        stored.total() - len(stored),
        len(stored.keys() - confirmed.keys()),
    ]
    shared = ", ".join(f"{count:,} for {number}" for number, count in sorted(people.items()))
    return [*(f"{figure:,}" for figure in (KILLS, outages.resent, confirmed.total(), *faults)), shared]


def waits(server: Server, until: float) -> list[float]:
    """Milliseconds from sending Done to having the next document, where a model was training before and after."""

    def is_training() -> bool:
        return bool(server.ask("GET", "/page/status?tab=1")["learning"]["activity"]["name"] == "training")

    def next_document() -> Any:
        return server.ask("GET", f"/page/documents/{server.ask('POST', '/page/next?tab=1')['id']}")

    times, document, chance = [], next_document(), random.Random(server.token)
    while time.monotonic() < until:
        time.sleep(chance.uniform(0, 0.5))
        (start, end), was_training = document["tokens"][2 % len(document["tokens"])], is_training()
        work = document["work"] | {"state": "done", "spans": [{"start": start, "end": end, "label": 1}]}
        began = time.perf_counter()
        server.ask("PUT", f"/page/documents/{document['id']}", work)
        document = next_document()
        milliseconds = 1000 * (time.perf_counter() - began)
        server.ask("GET", f"/page/documents/{document['id']}/suggestions")
        server.ask("GET", f"/page/documents/{document['id']}/hunches")
        if was_training and is_training():
            times.append(milliseconds)
    return times


def delays(held: Held, corpus: Corpus) -> list[str]:
    lines = held.run("convert", corpus.file("train")).output.split("\n")[:LABELLED]
    records = [*map(json.loads, lines), *unlabelled(corpus, DOCUMENTS - LABELLED)]
    project, tokens = new_project(held, records, *corpus.tree_option())
    with running(held, "annotate", project) as server, ThreadPoolExecutor(len(tokens)) as pool:
        until = time.monotonic() + TIMED_SECONDS
        times = [one for own in pool.map(lambda token: waits(server.under(token), until), tokens) for one in own]
    figures = statistics.median(times), statistics.quantiles(times, n=100)[-1], max(times)
    return [f"{DOCUMENTS:,}", f"{len(times):,}", *(f"{figure:.0f} ms" for figure in figures)]


def main() -> None:
    arguments = parser(__doc__).parse_args()
    held, corpus = Held(arguments.held, arguments.work), Corpus(arguments.corpora / "court-roles")
    print(f"{machine()}\n")
    if arguments.only != "speed":
        header = ["Kills", "Saves sent again", "Confirmed marks", "Lost", "Doubled", "Under another name", "Documents"]
        print_table(header, [kills(held, corpus)])
    if arguments.only != "accuracy":
        print_table(
            ["Documents", "Turns while training", "Median", "99th percentile", "Slowest"], [delays(held, corpus)]
        )


if __name__ == "__main__":
    main()
