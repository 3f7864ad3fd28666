"""Review before release, without a browser. The names are fictional."""

import hashlib
import json
import re
import sqlite3
from contextlib import closing
from datetime import datetime, timezone
from email.message import EmailMessage

import pytest

from servers import write_lines

PAGE = """<p>Zoë Quill met Tibor Vance. Quill left. Write to zoe@example.org.
<p title="Photo by Odile Marsh">See <a href="https://example.org/vance">this</a>."""


def mask(server, report, words, **fields):
    start = report["text"].index(words)
    added = {"start": start, "end": start + len(words), "label": "PERSON"}
    return save(server, report, added=added, **fields)


def save(server, report, **fields):
    change = {key: report["state"][key] for key in ("revision", "masks")} | fields
    report["state"] = server.ask("PUT", f"/page/reviews/{report['id']}", change)
    return [report["text"][one["start"] : one["end"]] for one in report["state"]["masks"]]


@pytest.mark.parametrize("is_uploaded", [False, True])
def test_the_copy_has_just_what_was_signed_off_in_the_page_and_in_the_command(start, cli, tmp_path, is_uploaded):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/Quill.html").write_text(PAGE, "cp1252")
    if is_uploaded:
        server = start("annotate", "cases.db")
        server.ask("POST", "/page/documents?name=Quill.html&encoding=windows-1252", PAGE.encode("cp1252"))
    else:
        server = start("annotate", "cases.db", "in", "--encoding", "windows-1252")
    reviewer = server.invite("Cy", may_review=True)
    report = reviewer.ask("GET", "/page/reviews/1")
    assert "Odile Marsh" in report["text"][report["body_end"] :]
    assert mask(reviewer, report, "Zoë Quill") == ["Zoë Quill", "Quill", "zoe@example.org"]
    assert reviewer.send("GET", "/page/reviews/1/copy")[0] == 400
    mask(reviewer, report, "Odile Marsh")
    mask(reviewer, report, "Tibor Vance", signs=True)
    copy = reviewer.ask("GET", "/page/reviews/1/copy")
    assert b"<p>[PERSON_1] met [PERSON_2]. [PERSON_1] left. Write to [EMAIL_1]." in copy
    assert not re.search(rb"(?i)quill|vance|odile|marsh|zoe", copy)
    cli("redact", "--reviewed", tmp_path / "cases.db", "-o", f"{tmp_path}/out/")
    assert [path.read_bytes() for path in (tmp_path / "out").glob("*.html")] == [copy]

    (signature,) = server.download("signatures.jsonl")
    text = reviewer.ask("GET", "/page/reviews/1/copy?as_text=true")
    assert (signature["signed_by"], signature["checksum"]) == ("Cy", hashlib.sha256(text).hexdigest())
    time = datetime.strptime(signature["time"], "%Y-%m-%dT%H:%M:%S%z")
    assert abs((datetime.now(timezone.utc) - time).total_seconds()) < 300
    assert server.ask("GET", "/page/reviews/1")["state"]["signature"] == signature
    server.ask("DELETE", "/page/documents/1")
    assert server.download("signatures.jsonl") == [signature | {"is_current": False}]
    assert not re.search(rb"(?i)quill|odile", (tmp_path / "cases.db").read_bytes())


def test_a_change_ends_the_signature_and_nothing_unsigned_gets_out(start, cli, tmp_path):
    record = {"text": "Ada Quill met Tibor. Quill left.", "entities": [{"start": 0, "end": 9, "label": "PERSON"}]}
    server = start("annotate", "cases.db", write_lines(tmp_path / "in.jsonl", [record]))
    report = server.ask("GET", "/page/reviews/1")
    assert save(server, report, signs=True) == ["Ada Quill", "Quill"]
    assert server.ask("GET", "/page/reviews/after/0")["id"] is None
    save(server, report, masks=report["state"]["masks"][:1])
    assert [(one["start"], one["end"]) for one in report["state"]["lookalikes"]] == [(21, 26)]
    assert mask(server, report, "Tibor") == ["Ada Quill", "Tibor"], "what was unmasked stays so"
    assert server.send("GET", "/page/reviews/1/copy")[0] == 400
    assert "no document" in cli("redact", "--reviewed", tmp_path / "cases.db", status=1).stderr
    assert server.send("PUT", "/page/reviews/1", {"revision": 1, "masks": [], "signs": True})[0] == 409
    for bad in [{"end": 99}, {"end": 0}, {"label": ""}]:
        masks = [{"start": 0, "end": 3, "label": "PERSON"} | bad]
        assert server.send("PUT", "/page/reviews/1", {"revision": 3, "masks": masks})[0] == 400
    assert [one["is_current"] for one in server.download("signatures.jsonl")] == [False]


def test_a_signature_is_void_if_the_file_now_reads_differently(start, cli, tmp_path):
    (tmp_path / "a.html").write_text("<p>Tibor left.")
    server = start("annotate", "cases.db", "a.html")
    mask(server, server.ask("GET", "/page/reviews/1"), "Tibor", signs=True)
    with closing(sqlite3.connect(tmp_path / "cases.db")) as database, database:
        database.execute("UPDATE files SET bytes = ?", [b"<p>Later, Tibor left."])
    assert server.send("GET", "/page/reviews/1/copy")[0] == 400
    assert server.ask("GET", "/page/reviews/1")["state"]["signature"] is None
    assert (
        "review it again"
        in cli("redact", "--reviewed", tmp_path / "cases.db", "-o", tmp_path / "b.html", status=1).stderr
    )


def test_a_mail_covers_its_attachments_and_a_later_mark_that_shows_ends_the_signature(start, cli, tmp_path):
    mail = EmailMessage()
    mail["Cc"], mail["Subject"] = "Desk <desk@example.org>", "A note"
    mail.set_content("Tibor was heard.")
    mail.add_attachment("Wendel saw Tibor and Odile.", filename="note.txt")
    (tmp_path / "Tibor Vance.eml").write_bytes(bytes(mail))
    (tmp_path / "labels.toml").write_text("PERSON = []")
    server = start("annotate", "cases.db", "Tibor Vance.eml", "--labels", "labels.toml")
    server.finish(2, (0, 6, 1))
    report = server.ask("GET", "/page/reviews/1")
    mask(server, report, "Cc")
    assert {"Cc", "Wendel", "Tibor"} <= set(mask(server, report, "Tibor", signs=True))
    assert (report["state"]["counts"], server.ask("GET", "/page/reviews/after/0")["id"]) == (
        {"signed": 1, "all": 1},
        None,
    )
    cli("redact", "--reviewed", tmp_path / "cases.db", "-o", f"{tmp_path}/out/")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["0000001-redacted-1.eml"]
    server.finish(2, (0, 6, 1), (11, 16, 1))
    assert server.download("signatures.jsonl")[0]["is_current"]
    server.finish(2, (0, 6, 1), (21, 26, 1))
    assert server.ask("GET", "/page/reviews/after/0")["id"] == 1


def test_a_file_that_is_only_done_loses_its_name_too(start, cli, tmp_path):
    (tmp_path / "from_odile_marsh.txt").write_text("Tibor was heard.")
    (tmp_path / "labels.toml").write_text("PERSON = []")
    server = start("annotate", "cases.db", "from_odile_marsh.txt", "--labels", "labels.toml")
    server.finish(1, (0, 5, 1))
    cli("redact", "--reviewed", tmp_path / "cases.db", "-o", f"{tmp_path}/out/")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["0000001-redacted-1.txt"]


def test_a_project_keeps_only_the_ids_that_cannot_hold_a_name(start, cli, tmp_path):
    references = ["case-17", "CR 17/2024", "Relatório 3", "r1", "3f2a9c1e-77ab-4d10-b1e2-0a9fdc3e5b77"]
    names = ["odile_marsh", "marsh-1", "Wu-2", "ADA1", "王-1", "19840312.txt", "O.M.", "OM", "O.M. 17"]
    names += ["1984/03/12", "19840312.doc", "120384", "123-45-6789", "07700 900123", "4111-1111-1111-1111"]
    records = [{"id": one, "text": f"Tibor was heard {at} times."} for at, one in enumerate(references + names)]
    (tmp_path / "in.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    (tmp_path / "labels.toml").write_text("PERSON = []")
    server = start("annotate", "cases.db", "in.jsonl", "--labels", "labels.toml")
    for number in range(1, len(records) + 1):
        server.finish(number, (0, 5, 1))
    cli("redact", "--reviewed", tmp_path / "cases.db", "-o", tmp_path / "out.jsonl")
    ids = [json.loads(line)["id"] for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert ids == references + [f"redacted-{number}" for number in range(6, len(records) + 1)]


def test_one_annotators_marks_are_masked_while_the_second_is_to_come(start, tmp_path):
    (tmp_path / "labels.toml").write_text("PERSON = []")
    texts = write_lines(tmp_path / "in.jsonl", ["Ada left"])
    server = start("annotate", "cases.db", texts, "--labels", "labels.toml", "--overlap", 1)
    colleague = server.invite("Cy")
    colleague.finish(colleague.next(), (0, 3, 1))
    assert save(server, server.ask("GET", "/page/reviews/1")) == ["Ada"]
