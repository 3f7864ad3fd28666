import json
import sqlite3
import warnings

import pytest

import held

TREE = {"PERSON": ["VICTIM", "PARENTS", "INVOLVED"], "LOCATION": ["LOC_DEATH", "LOC_RES"]}
BRIEF = {"set": {"epochs": 1}, "quiet": True}
NESTED = "1\tTU\tB-ORG\tO\n2\tDarmstadt\tI-ORG\tB-LOC\n3\tin\tO\tO\n4\tHessen\tB-LOC\tB-LOC\n"


def test_training_gives_the_bytes_of_the_command_line(cli, project, tmp_path, capsys):
    train, dev, tree = project / "test.jsonl", project / "dev.jsonl", project / "labels.toml"
    flags = ["--set", "epochs=2", "--set", "dropout=0.1", "--seed", 3, "--map", "PARENTS=FAMILY"]
    cli("train", train, "--dev", dev, "--labels", tree, "-o", tmp_path / "cli.held", *flags)
    options = {"set": {"epochs": 2, "dropout": 0.1}, "seed": 3, "map": {"PARENTS": "FAMILY"}}
    held.train([train], output=tmp_path / "own.held", dev=str(dev), labels=tree, **options)
    assert "epoch   2" in capsys.readouterr().err
    records = (one.to_dict() for one in held.read(dev))
    in_memory = held.train(held.read(train), dev=records, labels=TREE, threads=1, quiet=True, **options)
    assert capsys.readouterr().err == ""
    assert (tmp_path / "cli.held").read_bytes() == (tmp_path / "own.held").read_bytes() == in_memory.to_bytes()
    assert in_memory.info() == json.loads(cli("info", tmp_path / "cli.held", "--json").stdout)


def test_unlabelled_text_is_read_on_the_callers_thread_and_equals_a_file(model, project, texts, tmp_path):
    archive, path = texts[:60] * 5, tmp_path / "archive.jsonl"
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in archive))
    # SQLite refuses every other thread.
    rows = sqlite3.connect(":memory:").execute("select value from json_each(?)", [json.dumps(archive)])
    streamed = held.train(project / "dev.jsonl", unlabelled=(text for (text,) in rows), teacher=model, **BRIEF)
    filed = held.train(project / "dev.jsonl", unlabelled=[path], teacher=project / "model.held", **BRIEF)
    assert streamed.info()["unlabelled_tokens"] > 1000 and streamed.to_bytes() == filed.to_bytes()
    with pytest.raises(ValueError, match="a file's name"):
        held.train(project / "dev.jsonl", unlabelled=[str(path)], **BRIEF)
    with pytest.raises(ZeroDivisionError):
        held.train(project / "dev.jsonl", unlabelled=(str(1 / at) for at in range(-999, 1)), **BRIEF)


def test_scores_equal_those_of_the_command_line(cli, model, project, tmp_path):
    gold = project / "test.jsonl"
    expected = json.loads(cli("eval", gold, "--model", project / "model.held", "--json").stdout)
    assert held.evaluate(gold, model, html=tmp_path / "scores.html") == expected
    assert held.evaluate(held.read(gold), predictions=model.tag_many(held.read(gold)), labels=TREE) == expected
    assert (tmp_path / "scores.html").read_text("utf-8").startswith("<!doctype html>")


def test_a_document_that_was_read_keeps_its_levels_and_its_line_but_takes_changes(cli, tmp_path):
    path = tmp_path / "nested.tsv"
    path.write_text(NESTED)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", held.DataWarning)
        gold, changed = held.read(path), held.read(path)
    expected = json.loads(cli("eval", path, "--predictions", path, "--json").stdout)
    assert held.evaluate(gold, predictions=gold)["m1"] == expected["m1"] and expected["m1"]["gold"] == 4
    changed[0].entities[0].label = "PER"
    assert held.evaluate(gold, predictions=changed)["m1"]["correct"] == 2
    changed[0].entities[-1].end = 99
    with pytest.raises(ValueError, match=r"nested\.tsv, line 4.*past the text"):
        held.evaluate(gold, predictions=changed)


def test_reading_takes_the_flags_of_the_command_line(cli, project, tmp_path):
    table, tags = tmp_path / "cases.dat", tmp_path / "tags.jsonl"
    table.write_bytes("no;-note;story\n1;x;Café\n2;y;Tea\n".encode("windows-1252"))
    tags.write_text('{"tokens":["Ada","ran"],"ner_tags":[1,0]}\n')
    for path, options, flags in [
        (
            table,
            {"from_": "csv", "text_column": "-note", "encoding": "windows-1252"},
            "--from=csv --text-column=-note --encoding=windows-1252",
        ),
        (tags, {"tag_names": ["O", "B-PER"], "map": {"PER": "P"}, "sheet": None}, "--tag-names=O,B-PER --map=PER=P"),
        (project / "new.txt", {"lines": True, "skip_bad": False}, "--lines"),
        (project / "dev.jsonl", {"labels": TREE}, f"--labels={project / 'labels.toml'}"),
    ]:
        expected = [json.loads(line) for line in cli("convert", path, *flags.split()).stdout.splitlines()]
        assert expected and [one.to_dict() for one in held.read(path, **options)] == expected
    with pytest.raises(ValueError, match="possible values: jsonl"):
        held.read(table, from_="rtf")
    with pytest.raises(TypeError, match="text_column"):
        held.read(table, column="story")


def test_errors_are_ordinary_and_have_the_messages_of_the_command_line(cli, project, tmp_path):
    bad, dev, out = tmp_path / "bad.jsonl", project / "dev.jsonl", tmp_path / "out.held"
    bad.write_text('{"text":"a"}\n{"text":"b","entities":[{"start":0,"end":9,"label":"X"}]}\n')
    for kind, call, words in [
        (FileNotFoundError, lambda: held.load(out), ["info", out]),
        (ValueError, lambda: held.load(bad), ["info", bad]),
        (ValueError, lambda: held.read(bad), ["convert", bad]),
        (ValueError, lambda: held.train(dev, set={"epoch": 1}), ["train", dev, "-o", out, "--set", "epoch=1"]),
        (ValueError, lambda: held.train(bad, output=bad), ["train", bad, "-o", bad]),
    ]:
        with pytest.raises(kind) as raised:
            call()
        assert cli(*words, status=1).stderr == f"error: {raised.value}\n"
    with pytest.warns(held.DataWarning, match="line 2"):
        assert len(held.read(bad, skip_bad=True)) == 1


@pytest.mark.parametrize(
    ("documents", "options", "problem"),
    [
        ([], {}, "no "),
        ([{"text": "a", "entities": [{"start": 0, "end": 1}]}], {}, "document 1: the key 'label'"),
        ([{"text": "a"}, held.Document("a", [held.Entity(0, 5, "X")])], {}, "document 2.*past the text"),
        ([{"text": "a", "entities": [{"start": -1, "end": 1, "label": "X"}]}], {}, "document 1.*from 0 up"),
        ([held.Document("a", [])], {"labels": {"A": ["B"], "B": ["A"]}}, "cycle"),
        ([held.Document("a", [])], {"labels": {"A": "BC"}}, "list"),
        ([held.Document("a", [])], {"resume": True}, "output"),
        ([held.Document("a", [])], {"offsets": "utf-16"}, "for reading files"),
        ([held.Document("a", [])], {"dev": ["dev.jsonl"]}, "dev: item 1 is a text or a path"),
        ([held.Document("a", [])], {"unlabelled": ["misspelt.txt"]}, "pathlib"),
        (
            [{"text": "😀 Ada ran", "entities": [{"start": 3, "end": 6, "label": "X", "text": "Ada"}]}],
            {},
            "covers 'da '",
        ),
    ],
)
@pytest.mark.filterwarnings("ignore::held.DataWarning")
def test_bad_training_data_in_memory_is_refused(documents, options, problem):
    with pytest.raises((TypeError, ValueError), match=problem):
        held.train(documents, **options, **BRIEF)


def test_an_entitys_own_keys_and_the_mark_of_test_data_pass_through_python(model, project):
    entities = [{"start": 0, "end": 4, "label": "PERSON", "id": 7, "group": "1"}]
    (entity,) = model.tag({"text": "Iara fugiu.", "entities": entities}, keep_spans=True).to_dict()["entities"]
    assert (entity["id"], entity["group"]) == (7, "1")
    records = [one.to_dict() | {"held_out": at >= 20} for at, one in enumerate(held.read(project / "test.jsonl"))]
    with pytest.warns(held.DataWarning, match="test set"):
        assert held.train(records, dev=project / "dev.jsonl", **BRIEF).info()["documents"] == 20


def test_saving_refuses_a_labelled_corpus_unless_forced(model, project, tmp_path):
    path = tmp_path / "gold.jsonl"
    path.write_bytes((project / "dev.jsonl").read_bytes())
    with pytest.raises(ValueError, match="holds labelled documents"):
        model.save(path)
    model.save(path, force=True)
    assert path.read_bytes() == model.to_bytes()
