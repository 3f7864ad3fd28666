"""The names are fictional."""

import inspect
import shutil

import pytest
import spacy

import held

REPORT = "Na noite de sábado, Renato Valadão matou Iara Monteiro a facadas na Rua dos Sabiás."
pytestmark = pytest.mark.filterwarnings("error::held.DataWarning")


def pipeline(path, **config):
    nlp = spacy.blank("pt")
    nlp.add_pipe("held", config={"model": str(path), **config})
    return nlp


def marks(spans):
    return [(span.start_char, span.end_char, span.label_) for span in spans]


def test_spacy_finds_the_component_by_itself(script):
    code = f"""
import spacy
nlp = spacy.blank("pt")
nlp.add_pipe("held", config={{"model": "model.held"}})
print(*[span.label_ for span in nlp({REPORT!a}).ents])
"""
    assert script(code) == "INVOLVED VICTIM LOC_DEATH"


@pytest.mark.parametrize("processes", [1, 2])
def test_spans_are_all_entities_and_ents_the_outer_ones(model, project, texts, processes):
    nlp, deepest = pipeline(project / "model.held"), 0
    nlp("")
    for doc, expected in zip(nlp.pipe(texts, n_process=processes), model.tag_many(texts), strict=True):
        assert marks(doc.spans["held"]) == [(one.start, one.end, one.label) for one in expected.entities]
        assert marks(doc.ents) == [(one.start, one.end, one.label) for one in expected.entities if one.depth == 0]
        assert [one["score"] for one in doc.spans["held"].attrs["entities"]] == [one.score for one in expected.entities]
        deepest = max([deepest, *(one.depth for one in expected.entities)])
    assert deepest > 0


def test_entities_inside_one_token_are_widened_with_a_warning(project):
    doc = spacy.tokens.Doc(spacy.blank("pt").vocab, words=[REPORT], spaces=[False])
    with pytest.warns(held.DataWarning, match="widened"):
        pipeline(project / "model.held")(doc)
    assert len(doc.ents) == 1
    assert [one["text"] for one in doc.spans["held"].attrs["entities"]][:2] == ["Renato Valadão", "Iara Monteiro"]


def test_it_gives_roles_to_the_entities_of_an_earlier_component(project):
    nlp = spacy.blank("pt")
    names = {"sábado": "DATE", "Renato Valadão": "PER", "Iara Monteiro": "PER", "facadas": "MISC"}
    nlp.add_pipe("entity_ruler").add_patterns(
        [{"label": label, "pattern": name, "id": name} for name, label in names.items()]
    )
    renaming = {"PER": "PERSON", "MISC": None}
    nlp.add_pipe("held", config={"model": str(project / "model.held"), "keep_spans": True, "map": renaming})
    with pytest.warns(held.DataWarning, match="does not know the label DATE"):
        found = [(span.text, span.label_, span.id_) for span in nlp(REPORT).ents]
    roles = {"sábado": "DATE", "Renato Valadão": "INVOLVED", "Iara Monteiro": "VICTIM"}
    assert found == [(name, role, name) for name, role in roles.items()]
    nlp.replace_pipe(
        "held", "held", config={"model": str(project / "model.held"), "keep_spans": True, "map": {"PER": "TYPO"}}
    )
    with pytest.warns(held.DataWarning, match="does not know the label TYPO"):
        nlp("Iara Monteiro")
    with pytest.warns(held.DataWarning, match="add held after"):
        pipeline(project / "model.held", keep_spans=True)(REPORT)


def test_a_saved_pipeline_needs_no_model_file(project, tmp_path):
    path = shutil.copy(project / "model.held", tmp_path / "gone.held")
    nlp = pipeline(path, spans_key="sc")
    nlp.to_disk(tmp_path / "saved")
    path.unlink()
    for twin in (spacy.load(tmp_path / "saved"), pipeline(path, spans_key="sc").from_bytes(nlp.to_bytes())):
        found, expected = twin(REPORT), nlp(REPORT)
        assert marks(found.spans["sc"]) == marks(expected.spans["sc"]) != []
    # spaCy probes a new component's attributes, in an order that changes from run to run.
    unread = pipeline(path)
    assert inspect.getmembers(unread.get_pipe("held"))
    with pytest.raises(FileNotFoundError, match=r"gone\.held"):
        unread(REPORT)


def test_spacy_can_score_it(project):
    nlp = pipeline(project / "model.held")
    gold = {"entities": [(20, 34, "INVOLVED"), (41, 54, "PARENTS")]}
    scores = nlp.evaluate([spacy.training.Example.from_dict(nlp.make_doc(REPORT), gold)])
    assert (scores["ents_p"], scores["ents_r"]) == pytest.approx((1 / 3, 1 / 2))
