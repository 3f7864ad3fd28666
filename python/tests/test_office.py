"""Parquet as pyarrow writes and reads it, and a PDF's pages. The names are fictional."""

import json

import pyarrow
import pyarrow.parquet

import held


def test_parquet_goes_from_pyarrow_and_back(cli, tmp_path):
    times = pyarrow.array([1704099600 * 10**9, None], pyarrow.timestamp("ns", "UTC"))
    table = pyarrow.table({"id": [7, 8], "text": ["Write to ada@a.example", "No"], "when": times})
    pyarrow.parquet.write_table(table, tmp_path / "in.parquet")
    cli("tag", "rules:builtin", tmp_path / "in.parquet", "-o", tmp_path / "out.parquet")
    first = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist()[0]
    assert (first["id"], first["start"], first["text"], first["score"]) == ("7", 9, "ada@a.example", 1.0)
    assert first["when"].startswith("2024-01-01 09:00:00")


def test_lists_of_tokens_and_tags_are_labelled_data(cli, tmp_path):
    table = pyarrow.table({"tokens": [["Ada", "Quill", "ran"]], "ner_tags": [["B-PER", "I-PER", "O"]]})
    pyarrow.parquet.write_table(table, tmp_path / "in.parquet")
    assert json.loads(cli("convert", tmp_path / "in.parquet").stdout)["entities"][0]["text"] == "Ada Quill"


def test_an_entity_of_a_pdf_has_its_page():
    (tagged,) = held.load("rules:builtin").tag_many([{"text": "a@a.example\f\fb@a.example", "pages": 3}])
    assert [entity.extra["page"] for entity in tagged.entities] == [1, 3]
