"""Several annotators on one project, without a browser. The names are fictional."""

import json
import random
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

import held
from browsing import TREE
from servers import wait_until, write_lines

PERSON, SUSPECT, VICTIM, ORG, PLACE = range(1, 6)
CASES = Path(__file__).parents[2] / "crates/held-cli/tests/cases"


@pytest.fixture
def team(start, tmp_path):
    def run(count, *flags):
        (tmp_path / "labels.toml").write_text(TREE)
        texts = write_lines(tmp_path / "in.jsonl", [f"Ada robbed Bea in Leeds on day {day}" for day in range(count)])
        owner = start("annotate", "cases.db", texts, "--labels", "labels.toml", "--test-share", 0, *flags)
        return owner, owner.invite("Cy"), owner.invite("Dov")

    return run


def marks(document):
    return document.get("entities") and [(one["start"], one["end"], one["label"]) for one in document["entities"]]


@pytest.mark.parametrize(("overlap", "doubled"), [(0, 0), (0.25, 10), (1, 40)])
def test_just_the_share_goes_to_two_people_whatever_their_pace(team, overlap, doubled):
    people, chance, given = team(40, "--overlap", overlap), random.Random(overlap), []
    in_hand = {person: person.next() for person in people}
    while busy := [person for person in people if in_hand[person]]:
        person = chance.choice(busy)
        assert person.next() == in_hand[person], "an unfinished document stays theirs"
        given.append((person, in_hand[person]))
        person.finish(in_hand[person], (0, 3, SUSPECT))
        in_hand = {one: one.next() for one in people}
    assert len(set(given)) == len(given)
    assert Counter(Counter(number for _, number in given).values()) == +Counter({1: 40 - doubled, 2: doubled})
    assert people[0].status()["counts"]["done"] == 40


def test_nobody_sees_another_version_and_a_link_allows_only_annotating(team, project):
    owner, cy, dov = team(2, "--overlap", 0.5, "--init", project / "model.held")
    shared = cy.next()
    cy.finish(shared, (0, 3, SUSPECT))
    own = cy.next()
    assert owner.work(shared)["spans"] == [], "the owner may yet be the second"
    assert dov.send("GET", f"/page/documents/{shared}")[0] == 403
    assert dov.next() == shared
    assert dov.work(shared)["spans"] == []
    assert owner.send("GET", f"/page/documents/{shared}")[0] == 403
    assert [(hit["id"], hit["entities"]) for hit in dov.ask("GET", "/page/documents")["hits"]] == [(shared, 0)]
    for person in (owner, dov):
        assert not person.ask("GET", f"/page/documents?label={PERSON}")["hits"]
    wait_until(lambda: owner.status()["model"])
    assert cy.ask("GET", f"/page/documents/{own}/suggestions")
    assert [dov.ask("GET", f"/page/documents/{shared}/{kind}") for kind in ("suggestions", "hunches")] == [None, None]
    work = {"state": "done", "revision": 0, "spans": [], "rejected": []}
    refused = f"""GET documents/{own}, PUT documents/{own}, GET documents/{own}/suggestions, DELETE documents/{shared},
        POST documents, POST labels, DELETE labels/5, POST train, GET download/all.jsonl, GET download/model.held,
        GET team, POST team, DELETE team/2, PUT overlap, GET agreement, GET disputes/after/0, PUT disputes/1,
        GET slips, PUT slips/1, GET reviews/1, PUT reviews/1, GET reviews/1/copy,
        POST pass/end, POST documents/{shared}/settle"""
    for method, path in map(str.split, refused.split(",")):
        assert dov.send(method, f"/page/{path}", None if method == "GET" else work)[0] == 403, path


def test_a_link_outlives_a_restart_until_it_is_withdrawn_and_is_not_in_the_file(team, start, tmp_path):
    owner, cy, dov = team(1)
    span = {"start": 0, "end": 3, "label": SUSPECT}
    cy.save(cy.next(), spans=[span])
    identity = owner.status()["project"]
    owner.kill()
    assert cy.token.encode() not in (tmp_path / "cases.db").read_bytes()
    owner = start("annotate", "cases.db", "--annotator", "Eli")
    cy, dov = owner.under(cy.token), owner.under(dov.token)
    assert owner.send("GET", "/page/status", headers={"Held-Project": identity})[0] == 412, "another person's tab"
    assert (dov.next(), cy.work(1)["spans"]) == (None, [span])
    assert [owner.send("POST", "/page/team", {"name": name})[0] for name in (" CY", "Owner", "", "x" * 61)] == [400] * 4
    owner.ask("DELETE", "/page/team/2")
    assert cy.send("GET", "/page/status")[0] == 401
    assert (dov.next(), dov.work(1)["spans"]) == (1, [])
    owner.ask("DELETE", "/page/team/3")
    cy = owner.invite("cy")
    assert (cy.next(), cy.work(1)["spans"]) == (1, [span])


def test_commands_read_the_settled_the_agreed_or_the_only_version(team, cli, tmp_path):
    owner, cy, dov = team(4, "--overlap", 1)
    numbers = []
    for _ in range(4):
        numbers.append(cy.next())
        cy.finish(numbers[-1], (0, 3, SUSPECT), (11, 14, VICTIM))
    seen = []
    for label in (VICTIM, PERSON, SUSPECT):
        seen.append(dov.next())
        dov.finish(seen[-1], (11, 14, label), (0, 3, SUSPECT))
    agreed, settled, disputed = seen
    before = held.agree(tmp_path / "cases.db", quiet=True)
    dispute = owner.ask("GET", f"/page/disputes/after/{settled - 1}")
    assert (dispute["id"], [one["annotator"] for one in dispute["versions"]]) == (settled, ["Cy", "Dov"])
    choice = {"spans": [{"start": 0, "end": 3, "label": PERSON}], "revision": dispute["revision"]}
    assert owner.send("PUT", f"/page/disputes/{settled}", choice | {"of_versions": [1, 0]})[0] == 409
    owner.ask("PUT", f"/page/disputes/{settled}", choice | {"of_versions": [1, 1]})

    done = cli("convert", tmp_path / "cases.db")
    both = [(0, 3, "SUSPECT"), (11, 14, "VICTIM")]
    expected = dict.fromkeys(numbers, both) | {settled: [(0, 3, "PERSON")], disputed: None}
    assert {at: marks(json.loads(line)) for at, line in enumerate(done.stdout.splitlines(), 1)} == expected
    trained = cli("train", tmp_path / "cases.db", "--set", "epochs=1", "-o", tmp_path / "model.held")
    assert all("still in dispute" in one.stderr for one in (done, trained))
    assert owner.send("DELETE", f"/page/labels/{VICTIM}")[0] == 400

    versions = owner.download("annotators.jsonl")
    files = [
        write_lines(tmp_path / f"{name}.jsonl", [one for one in versions if one["annotator"] == name])
        for name in ("Cy", "Dov")
    ]
    of_files = json.loads(cli("agree", *files, "--labels", tmp_path / "labels.toml", "--json").stdout)
    assert before == of_files == owner.ask("GET", "/page/agreement")
    assert [level["f1"] for level in before["levels"]] == pytest.approx([1, 4 / 6])

    cy.finish(settled, (18, 23, PLACE))
    dov.finish(disputed, (0, 3, SUSPECT), (11, 14, VICTIM))
    assert [marks(owner.export()[at - 1]) for at in (settled, disputed, agreed)] == [[(0, 3, "PERSON")], both, both]


def test_what_the_owner_began_alone_stays_the_owners(start, tmp_path):
    (tmp_path / "labels.toml").write_text(TREE)
    owner = start("annotate", "cases.db", write_lines(tmp_path / "in.jsonl", ["Ada left"]), "--labels", "labels.toml")
    spans = [{"start": 0, "end": 3, "label": PERSON}]
    owner.save(1, spans=spans)
    assert not owner.status()["is_team"]
    assert owner.invite("Cy").next() is None
    assert owner.save(1, state="done", revision=1) == (200, {"revision": 2})
    assert [(one["annotator"], marks(one)) for one in owner.download("annotators.jsonl")] == [
        ("owner", [(0, 3, "PERSON")])
    ]


def test_a_late_label_is_unknown_in_finished_documents_until_someone_has_looked(team):
    owner, cy, dov = team(3, "--overlap", 0.4)
    first = cy.next()
    cy.finish(first, (0, 3, SUSPECT))
    shared = cy.next()
    cy.finish(shared, (18, 23, PLACE))
    assert dov.next() == shared
    date = owner.ask("POST", "/page/labels", {"name": "DATE", "parent": None})["id"]
    witness = owner.ask("POST", "/page/labels", {"name": "WITNESS", "parent": PERSON})["id"]
    owner.ask("POST", "/page/labels", {"id": PLACE, "name": "TOWN"})
    assert [owner.export()[at - 1]["annotated_for"] for at in (first, shared)] == [["PERSON", "ORG", "TOWN"]] * 2
    assert owner.status()["late"] == {"count": 1, "labels": [date, witness]}
    dov.finish(shared, (18, 23, PLACE), (27, 32, date))
    assert owner.ask("GET", "/page/agreement")["levels"][0]["f1"] == 1, "Cy could not have marked it"
    owner.ask("POST", f"/page/documents/{first}/pass", [date, witness])
    assert "annotated_for" not in owner.export()[first - 1]
    assert owner.status()["late"]["count"] == 0


def test_a_label_that_a_file_brings_is_late_only_for_work_in_the_page(start):
    server = start("annotate", "cases.db", "--test-share", 0)
    server.upload(
        "a.jsonl", [{"text": "Ada left", "entities": [{"start": 0, "end": 3, "label": "PERSON"}]}, "Bea in Leeds"]
    )
    server.finish(2, (0, 3, 1))
    server.upload("b.jsonl", [{"text": "To York", "entities": [{"start": 3, "end": 7, "label": "PLACE"}]}])
    assert [one.get("annotated_for") for one in server.export()] == [None, ["PERSON"], None]


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_project_is_copied_and_then_opens_whole(start, cli, tmp_path, version):
    def content(name):
        with closing(sqlite3.connect(name)) as database:
            return database.execute("PRAGMA user_version").fetchone(), list(database.iterdump())

    old = CASES / f"version-{version}.db"
    shutil.copyfile(old, tmp_path / "cases.db")
    (tmp_path / "cases.db.1.old").write_text("another file")
    server = start("annotate", "cases.db")
    assert "cases.db.2.old is the project as it was" in server.messages()
    assert not server.status()["is_team"]
    server.kill()
    start("annotate", "cases.db").kill()
    assert cli("convert", tmp_path / "cases.db").stdout == old.with_suffix(".jsonl").read_text("utf-8")
    assert content(tmp_path / "cases.db.2.old") == content(shutil.copyfile(old, tmp_path / "released"))
    assert (tmp_path / "cases.db.2.old").stat().st_mode & 0o077 == 0
    assert sorted(path.name for path in tmp_path.glob("*.old")) == ["cases.db.1.old", "cases.db.2.old"]
