import copy
import itertools
import pickle
import random
from html.parser import HTMLParser

import pandas
import pytest

import held


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, []),
        ({"min_score": 0.99}, ["--min-score", "0.99"]),
        ({"map": {"VICTIM": "V", "PARENTS": None}}, ["--map", "VICTIM=V", "--map", "PARENTS="]),
    ],
)
def test_tagging_equals_the_command_line(model, texts, cli_tag, options, flags):
    expected = cli_tag(texts, *flags)
    assert sum(len(one["entities"]) for one in expected) > 100
    assert [model.tag(text, **options).to_dict() for text in texts] == expected
    for threads in (None, 1, 3):
        assert [one.to_dict() for one in model.tag_many(texts, threads=threads, **options)] == expected


def test_kept_spans_get_the_roles_that_the_command_line_gives(model, project, cli_tag):
    records = [one.to_dict() | {"unit": [1, None]} for one in held.read(project / "test.jsonl")]
    for entity in (entity for record in records for entity in record["entities"]):
        entity["label"] = "PER" if entity["label"] in ("VICTIM", "PARENTS", "INVOLVED") else entity["label"]
    before = copy.deepcopy(records)
    tagged = [one.to_dict() for one in model.tag_many(records, keep_spans=True, map={"PER": "PERSON"})]
    assert tagged == cli_tag(records, "--keep-spans", "--map", "PER=PERSON")
    assert records == before
    with pytest.warns(held.DataWarning, match="does not know") as warnings:
        list(model.tag_many(records, keep_spans=True))
    assert [one.filename for one in warnings] == [__file__]


def test_offsets_slice_any_string(model, texts):
    odd, rng, found = (
        ["\ud800", "\udfff", "\ud83d\ude00", "😀", "\r\n", "\0", "\ufeff", "\u200f", "e\u0301"],
        random.Random(1),
        0,
    )
    for text in texts[:60]:
        for _ in range(8):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(odd) + text[at:]
        document = model.tag(text)
        twin = model.tag("".join("\ufffd" if 0xD800 <= ord(one) < 0xE000 else one for one in text))
        assert document.text == text
        assert [(one.start, one.end) for one in document.entities] == [(one.start, one.end) for one in twin.entities]
        assert all(text[one.start : one.end] == one.text for one in document.entities)
        assert model.tag(document, keep_spans=True).text == text and document._repr_html_()
        found += len(document.entities)
    assert found > 100


@pytest.mark.parametrize("bad", [None, float("nan"), pandas.NA, 7, b"bytes", {"text": None}])
def test_a_bad_text_is_located_after_those_before_it(model, texts, bad):
    with pytest.raises(TypeError):
        model.tag(bad)
    tagged = model.tag_many([*texts[:40], bad, "later"])
    assert [one.text for one in itertools.islice(tagged, 40)] == texts[:40]
    with pytest.raises(TypeError, match="document 41"):
        next(tagged)


def test_wrong_usage_is_refused_at_the_call(model):
    for texts in ("one text", {"text": "a"}, pandas.DataFrame({"text": ["a"]}), None):
        with pytest.raises(TypeError):
            model.tag_many(texts)
    for options in ({"min_score": 1.5}, {"min_score": float("nan")}, {"threads": 0}):
        with pytest.raises(ValueError, match=next(iter(options))):
            model.tag_many([], **options)


def test_tag_many_reads_a_bounded_way_into_an_endless_source(model, texts):
    counter = itertools.count()
    tagged = model.tag_many(texts[0] for _ in counter)
    assert next(counter) == 0
    assert len(list(itertools.islice(tagged, 1000))) == 1000
    assert next(counter) < 1000 + (2 << 20) / len(texts[0])


def test_models_and_documents_pickle_under_their_public_names(model, project, texts):
    limited = held.load(project / "model.held", threads=1)
    assert (project / "model.held").read_bytes() in pickle.dumps(limited)
    twin = pickle.loads(pickle.dumps(limited))
    assert (twin.threads, twin.tag(texts[0])) == (1, model.tag(texts[0]))
    documents = [model.tag(texts[0]), *held.read(project / "dev.jsonl")]
    assert pickle.loads(pickle.dumps(documents)) == documents
    assert b"held._" not in pickle.dumps([limited, documents])


def test_pandas_gets_a_row_for_each_entity(model, texts):
    documents = list(model.tag_many({"id": f"r{at}", "text": text} for at, text in enumerate(["", *texts[:5]])))
    table = held.to_pandas(documents)
    expected = [(one.id, entity.text, entity.score) for one in documents for entity in one.entities]
    assert list(zip(table.id, table.text, table.score, strict=True)) == expected
    assert sorted(set(table.document)) == [1, 2, 3, 4, 5]
    assert documents[0].to_pandas().empty and list(documents[0].to_pandas()) == list(table)


def test_documents_survive_pandas_and_parquet(model, project, tmp_path):
    documents = [*model.tag_many(held.read(project / "dev.jsonl")), held.Document("unchecked", id="last")]
    assert list(pandas.DataFrame(held.read(project / "dev.jsonl"))) == ["text", "entities", "id", "extra"]
    pandas.DataFrame([one.to_dict() for one in documents]).to_parquet(tmp_path / "table")
    records = pandas.read_parquet(tmp_path / "table").to_dict("records")
    assert [held.Document.from_dict(one).entities for one in records] == [one.entities for one in documents]
    named = [{"id": id, "text": "a", "entities": [held.Entity(0, 1, "X")]} for id in (2**60 + 1, None)]
    assert held.to_pandas(named).id.tolist() == [2**60 + 1, None]


def test_text_and_path_follow_changes_to_an_entity():
    entity = held.Entity(0, 3, "VICTIM", path=["PERSON", "VICTIM"])
    first, second = held.Document("Ada ran", [entity]), held.Document("Bea ran", [entity])
    assert [one.entities[0].text for one in (first, second)] == ["Ada", "Bea"]
    first.entities[0].end, first.entities[0].label = 2, "OTHER"
    first.entities.append(held.Entity(4, 7, "VERB"))
    assert [(one["text"], one["path"]) for one in first.to_dict()["entities"]] == [("Ad", ["OTHER"]), ("ran", ["VERB"])]


def test_a_notebook_shows_text_and_labels_as_text():
    class Page(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append((tag, dict(attributes).get("data-label")))

        def handle_data(self, data):
            shown.append("" if tags[-1][0] == "style" else data)

    text, tags, shown = "<script>a</script> & b", [], []
    Page().feed(held.Document(text, [held.Entity(8, 9, "IN"), held.Entity(0, 18, '"><b>')])._repr_html_())
    assert "".join(shown) == text
    assert tags == [("style", None), ("div", None), ("p", None), ("mark", '"><b>'), ("mark", "IN")]


def test_tables_of_groups_and_documents_are_those_of_held_tag(model, texts, cli_tag):
    records = [{"id": f"r{at}", "text": text, "unit": "north"} for at, text in enumerate(texts)]
    tagged = pickle.loads(pickle.dumps(list(model.tag_many(records))))
    groups = held.to_pandas(tagged, rows="groups").assign(document=lambda table: table.document + 1)
    assert groups.to_dict("records") == cli_tag(records, "--rows", "groups")
    assert groups.mentions.max() > 1
    rows = cli_tag(records, "--rows", "documents")
    assert model.fill(records) == rows
    names = [{key: value for key, value in row.items() if key not in ("score", "check")} for row in rows]
    assert held.to_pandas(tagged, rows="documents").to_dict("records") == names
    assert "group" not in held.to_pandas(tagged)
    with pytest.raises(ValueError, match="entities, groups, documents"):
        held.to_pandas(tagged, rows="people")


def test_with_adds_the_spans_that_held_tag_adds(model, texts, cli_tag, tmp_path):
    marked = [held.Document(f"A vítima {at}", [held.Entity(2, 8, "WORD")]) for at in range(60)]
    other = held.train(marked, set={"epochs": 5, "width": 8}, output=tmp_path / "other.held", quiet=True)
    texts = [marked[0].text, *texts[:5]]
    expected = cli_tag(texts, "--with", tmp_path / "other.held", "--map", "WORD=NOUN")
    assert "NOUN" in [entity["label"] for entity in expected[0]["entities"]]
    for given in (other, [tmp_path / "other.held"]):
        assert [one.to_dict() for one in model.tag_many(texts, with_=given, map={"WORD": "NOUN"})] == expected
    assert held.evaluate(marked, model, with_=other)["labels"]["WORD"]["recall"] > 0.9
