"""Registers, partial labels and comparisons, on the demo's fictional reports."""

import json
import zipfile

import pandas
import pytest

import held

NAMES = {"VICTIM": "Vítima", "INVOLVED": "Envolvidos"}
FLAGS = [word for pair in NAMES.items() for word in ("--names", "=".join(pair))]
SMALL = {"epochs": 3, "width": 16}


@pytest.fixture(scope="module")
def rows(project):
    return pandas.read_csv(project / "register.csv").to_dict("records")


def test_a_data_frame_teaches_what_its_file_does(project, rows):
    options = {"names": NAMES, "labels": project / "labels.toml", "set": SMALL, "quiet": True}
    with pytest.warns(held.DataWarning):
        of_file, of_rows = (held.train(source, **options) for source in (project / "register.csv", rows))
    assert of_file.to_bytes() == of_rows.to_bytes()
    assert of_file.labels == ["INVOLVED", "PERSON", "VICTIM"]


def test_filling_equals_the_command_line_and_a_workbook_marks_just_the_new_cells(cli, model, project, rows, tmp_path):
    done = cli("tag", project / "model.held", project / "register.csv", *FLAGS, "--rows", "documents")
    filled = model.fill(project / "register.csv", names=NAMES, output=tmp_path / "filled.xlsx")
    assert filled == [json.loads(line) for line in done.stdout.splitlines()]
    cells = ("Vítima", "Envolvidos", "score", "check")
    in_memory = model.fill(rows[-12:], names=NAMES)
    assert [[row[key] for key in cells] for row in in_memory] == [[row[key] for key in cells] for row in filled[-12:]]
    sheet = zipfile.ZipFile(tmp_path / "filled.xlsx").read("xl/worksheets/sheet1.xml").decode()
    assert sheet.count(' s="2"') == 10 * len(NAMES)


def test_models_are_compared_and_folds_are_run_as_on_the_command_line(cli, model, project):
    test = project / "test.jsonl"
    same = held.evaluate(test, [model, project / "model.held"])["comparisons"][0]
    assert (same["spans"]["micro"]["interval"], same["changes"]) == ([0, 0], [])
    flags = [word for pair in SMALL.items() for word in ("--set", "=".join(map(str, pair)))]
    expected = json.loads(cli("eval", test, "--folds", 2, "--order-by", "id", *flags, "--json").stdout)
    records = [json.loads(line) for line in test.read_text("utf-8").splitlines()]
    report = held.evaluate(records, folds=2, order_by="id", training={"set": SMALL}, quiet=True)
    assert report["folds"] == expected["folds"]


def test_annotated_for_counts_in_memory_too(model, project):
    records = [json.loads(line) for line in (project / "test.jsonl").read_text("utf-8").splitlines()]
    marked = [{**record, "annotated_for": ["VICTIM"]} for record in records]
    assert list(held.evaluate(marked, model)["labels"]) == ["VICTIM"]
    assert list(held.evaluate(records, model, annotated_for=["LOCATION"])["labels"]) == ["LOC_DEATH", "LOC_RES"]
