"""Rules and redaction from Python, over HTTP, and in the annotation page."""

import json

import pytest
from jsonschema import validate

import held
from servers import write_lines

TEXT = "Renato Valadão matou Iara Monteiro. Iara tinha o e-mail iara@x.example."


def test_python_and_the_server_redact_as_the_command_does(model, project, cli, start, tmp_path):
    record = {"id": "monteiro-7", "text": TEXT}
    source = tmp_path / "in.jsonl"
    source.write_text(json.dumps(record))
    written = json.loads(cli("redact", project / "model.held", source, "--key", tmp_path / "key").stdout)
    key = json.loads((tmp_path / "key").read_text("utf-8"))
    assert "[EMAIL_1]" in written["text"]
    assert "onteiro" not in json.dumps(written)

    redacted = model.redact(record | {"unit": "North"})
    assert (redacted.to_dict(), redacted.key) == (written, key)
    assert "Iara" not in repr(redacted)

    server = start("serve", project / "model.held")
    assert server.ask("POST", "/v1/redact", record) == written
    answer = server.ask("POST", "/v1/redact", record | {"key": True})
    assert answer == written | {"key": key}
    description = server.ask("GET", "/openapi.json")
    validate(answer, {"$ref": "#/components/schemas/Redacted", "components": description["components"]})
    several = server.ask("POST", "/v1/redact", {"texts": [TEXT, ""], "style": "black", "only": ["EMAIL"]})
    assert several == {"documents": [{"text": TEXT.replace("iara@x.example", "█████")}, {"text": ""}]}
    for wrong in ({"unit": "North"}, {"style": "red"}, {"only": ["NOBODY"]}, {"recall": 95}):
        assert server.send("POST", "/v1/redact", record | wrong)[0] == 400


@pytest.mark.parametrize("style", ["placeholder", "surrogate", "black"])
def test_a_redaction_is_restored(model, tmp_path, style):
    assert model.redact(TEXT, style=style).restore() == TEXT
    source, hidden, back, key = (tmp_path / name for name in ("in.txt", "out.txt", "back.txt", "key"))
    source.write_text(TEXT, "utf-8")
    counts = held.redact(source, model, output=hidden, key=key, style=style)
    assert "Iara" not in hidden.read_text("utf-8")
    assert held.restore(hidden, key=key, output=back) == {"documents": 1, "mentions": counts["mentions"], "edited": 0}
    assert back.read_text("utf-8") == TEXT


def test_a_changed_list_counts_at_once_and_an_unsure_recall_warns(tmp_path):
    (tmp_path / "r.toml").write_text("[[rule]]\nlabel = 'PERSON'\nlist = 'staff.txt'")
    builtin = held.load("rules:builtin")
    for name, expected in [("Ada Quill", "[PERSON_1] met Bea"), ("Bea", "Ada Quill met [PERSON_1]")]:
        (tmp_path / "staff.txt").write_text(name)
        redacted = builtin.redact("Ada Quill met Bea", with_=f"rules:{tmp_path / 'r.toml'}")
        assert (redacted.text, redacted.restore("So [PERSON_1]")) == (expected, f"So {name}")
    with pytest.warns(held.DataWarning, match="measured no recall"):
        builtin.redact(TEXT, recall=0.9)


def test_the_page_suggests_from_rules_and_what_was_done_there_is_applied(start, cli, tmp_path):
    (tmp_path / "r.toml").write_text("[[rule]]\nlabel = 'OFFICER'\nwords = ['Ada Quill']")
    source = write_lines(tmp_path / "in.jsonl", ["Ada Quill met Bea", "Dov left"])
    server = start("annotate", "cases.db", source, "--with", "rules:r.toml", "--test-share", 0)
    spans = [one["span"] for one in server.ask("GET", "/page/documents/1/suggestions")]
    assert spans == [{"start": 0, "end": 9, "label": server.label_ids()["OFFICER"]}]
    server.save(1, state="done", spans=spans)
    assert cli("redact", "--reviewed", tmp_path / "cases.db", "--to", "text").stdout == "[OFFICER_1] met Bea\n"
