"""The pages, in Chromium and Firefox. The names in the texts are fictional."""

import json
import re
import shutil
from functools import partial

import pytest
from playwright.sync_api import expect

import held
from browsing import BOX_OF, MARKUP, click, double_click, drag, press, saved
from servers import write_lines


def test_from_raw_text_to_a_trained_model(start, visit, download, cli, tmp_path):
    server = start("annotate", "cases.db", "--test-share", 0.2)
    page, names = visit(server), ["Ada", "Bea", "Dov", "Eli", "Fay", "שרה"]
    (tmp_path / "raw.txt").write_bytes("".join(f"😀 {a} robbed {b} today\r\n" for a in names for b in names).encode())
    page.click("#add-first")
    page.set_input_files("#files", tmp_path / "raw.txt")
    page.check("#by-lines")
    page.click("#add")
    for name, parent in [("PERSON", None), ("SUSPECT", "PERSON"), ("VICTIM", "PERSON")]:
        page.click("#add-label")
        page.fill("#label-name", name)
        if parent:
            page.select_option("#label-parent", label=parent)
        page.press("#label-name", "Enter")
        expect(page.locator("#label-editor")).to_be_hidden()
    for done in range(1, 21):
        # Words that are suggested already take the label all the same.
        press(page, "Home Right 2 Right Right 3 Enter")
        if page.locator("#hint.urgent").is_visible():
            page.keyboard.press("Enter")
        expect(page.locator("#progress")).to_contain_text(f"{done} of 36")
    server.wait_for_model()
    expect(page.locator("#score")).to_contain_text("F1 100.0 on 8 test entities")
    assert page.locator("#chart circle").count() >= 1

    press(page, "s")
    expect(page.locator("#progress")).to_contain_text("1 skipped")
    expect(page.locator("mark.suggested")).to_have_count(2)
    number, words = int(page.url.split("#")[1]), page.inner_text("#text").split()
    press(page, "a a")
    assert saved(server, page, number) == [(words[1], "SUSPECT"), (words[3], "VICTIM")]

    page.click("#open-downloads")
    for file in ("model.held", "all.jsonl"):
        download(page, partial(page.click, f'[data-file="{file}"]'), file).rename(tmp_path / file)
    found = held.load(tmp_path / "model.held").tag("😀 Fay robbed שרה today").entities
    assert [(one.start, one.end, one.label) for one in found] == [(2, 5, "SUSPECT"), (13, 16, "VICTIM")]
    assert (tmp_path / "all.jsonl").read_text("utf-8") == cli("convert", tmp_path / "cases.db").stdout
    assert "robbed" not in server.messages()


def test_the_mouse_marks_at_the_right_offsets(annotate):
    text = "👩‍👩‍👧 🇩🇪 e\u0301 Anna Berg\r\n\r\n𝒳 TU Darmstadt\rראיתי את שרה כהן אתמול\r\nقال 😀 محمد علي في Kassel\n"  # noqa: RUF001
    server, page = annotate(text)
    wanted = [
        ("Anna Berg", "SUSPECT"),
        ("TU Darmstadt", "ORG"),
        ("Darmstadt", "PLACE"),
        ("שרה כהן", "VICTIM"),
        ("محمد علي", "PERSON"),
        ("Kassel", "PLACE"),
    ]
    for letters, label in wanted:
        drag(page, letters)
        page.locator("#labels .label", has_text=label).click()
    assert saved(server, page) == wanted
    page.reload()
    expect(page.locator("#text mark")).to_have_text([letters for letters, _ in wanted])
    expect(page.locator('mark[data-label="ORG"] > mark[data-label="PLACE"]')).to_have_count(1)

    click(page, "שרה")
    page.keyboard.down("Shift")
    click(page, "אתמול")
    page.keyboard.up("Shift")
    click(page, "Darmstadt")
    page.click("#remove")
    assert saved(server, page) == [*wanted[:2], ("שרה כהן אתמול", "VICTIM"), *wanted[4:]]


def test_a_click_in_an_entity_nests_another_kind_and_changes_a_role(annotate):
    server, page = annotate("Anna Berg of TU Darmstadt")
    press(page, "Home Shift+Right 1 End Shift+Left 4")
    for letters, key in [("Darmstadt", "5"), ("Berg", "3")]:
        click(page, letters)
        press(page, key)
    assert saved(server, page) == [("Anna Berg", "VICTIM"), ("TU Darmstadt", "ORG"), ("Darmstadt", "PLACE")]


def test_a_click_in_the_last_row_does_not_scroll(annotate):
    _, page = annotate("A line\n" * 100)
    frame = page.locator("#text").bounding_box()
    page.mouse.click(page.evaluate(BOX_OF, "line")["left"] + 3, frame["y"] + frame["height"] - 25)
    expect(page.locator("#hint")).to_contain_text("line")
    assert page.evaluate("document.getElementById('text').scrollTop") == 0


def test_an_edge_steps_over_a_whole_neighbour_and_makes_no_twin(annotate):
    server, page = annotate("Police of New York came")
    press(page, "Home Right Right Shift+Right 5 Home 4 Shift+Right Shift+Right")
    assert saved(server, page) == [("Police of New York", "ORG"), ("New York", "PLACE")]
    press(page, "Home 4 Shift+Right Shift+Right")
    assert [text for text, _ in saved(server, page)] == ["Police of New York came", "Police of New York", "New York"]


def test_back_returns_to_the_document_in_hand_and_undo_outlives_it(annotate):
    server, page = annotate("Ada left", *[f"Text {number}" for number in range(20)])
    press(page, "Home 1 End 5 Enter")
    expect(page.locator("#text")).to_contain_text("Text")
    in_hand = page.inner_text("#text")
    press(page, "b")
    expect(page.locator("#state")).to_have_text("done")
    press(page, "z")
    assert saved(server, page) == [("Ada", "PERSON")]
    press(page, "Home Tab Shift+Tab")
    expect(page.locator("#open-help")).to_be_focused()
    page.click("#done")
    expect(page.locator("#text")).to_have_text(in_hand)


def test_an_entity_over_two_lines_is_one_and_is_found_by_its_parent_label(annotate):
    entities = [{"start": 0, "end": 11, "label": "VICTIM"}]
    server, page = annotate({"text": "Zoe\u0308 \r\nBerg fell", "entities": entities})
    expect(page.locator("#text mark[data-label]")).to_have_text(["Berg"])
    query = f"/page/documents?words=zo%C3%AB+berg&label={server.label_ids()['PERSON']}"
    assert server.ask("GET", query)["hits"][0]["excerpt"] == ["", "Zoe\u0308 \r\nBerg", " fell"]


def test_a_suggestion_waits_to_be_seen_and_goes_when_it_is_corrected(annotate, tmp_path):
    (tmp_path / "r.toml").write_text("[[rule]]\nlabel = 'PERSON'\nwords = ['Ada', 'Bea']")
    server, page = annotate("so\n" * 100 + "Ada Bea Bea Bea Marsh", flags=("--with", "rules:r.toml"))
    expect(page.locator("mark.suggested")).to_have_count(4)
    expect(page.locator("mark.chosen")).to_have_count(0)
    press(page, "End Shift+Left 1 Home Tab")
    double_click(page, "#accept")
    assert saved(server, page) == [("Ada", "PERSON"), ("Bea Marsh", "PERSON")]
    expect(page.locator("mark.suggested")).to_have_count(2)


def test_labels_cannot_differ_only_in_case(annotate):
    _, page = annotate("Ada left")
    page.click("#add-label")
    page.fill("#label-name", "Place")
    page.press("#label-name", "Enter")
    expect(page.locator("#label-problem")).to_contain_text("PLACE")


def test_one_key_gives_a_person_a_role_and_one_click_joins_or_parts(annotate):
    server, page = annotate("Ada Quill fell. Quill and QUILL and Sparrow, but no quill")
    press(page, "Home Shift+Right 1 Right Right Right 1")
    expect(page.locator("mark.suggested")).to_have_text(["QUILL"])
    press(page, "Shift+Digit3")
    expect(page.locator("#people li")).to_have_text([re.compile("Ada QuillVICTIM .3")])
    assert saved(server, page) == [(name, "VICTIM") for name in ("Ada Quill", "Quill", "QUILL")]

    def groups():
        saved(server, page)
        spans = sorted(server.work(1)["spans"], key=lambda span: span["start"])
        return [json.loads(span["keys"])["group"] for span in spans]

    click(page, "Sparrow")
    press(page, "3")
    page.get_by_role("button", name="Join").click()
    expect(page.locator("#people li")).to_have_text([re.compile("VICTIM .4")])
    assert len(set(groups())) == 1
    click(page, "QUILL")
    page.get_by_role("button", name="Part").click()
    expect(page.locator("#people li")).to_have_count(2)
    assert [group == groups()[0] for group in groups()] == [True, True, False, True]
    press(page, "z")
    expect(page.locator("#people li")).to_have_count(1)


def test_a_drag_takes_whole_words_unless_alt_is_down(annotate):
    server, page = annotate("in Nordhessen und Darmstadt")
    drag(page, "hessen")
    press(page, "5")
    page.keyboard.down("Alt")
    drag(page, "stadt", inset=1)
    page.keyboard.up("Alt")
    press(page, "5")
    assert saved(server, page) == [("Nordhessen", "PLACE"), ("stadt", "PLACE")]


def test_a_long_paragraph_is_shown_whole_and_keeps_its_offsets(annotate):
    text = "😀 Nothing happened here. " * 200 + "Then came Ada"
    server, page = annotate(text)
    assert page.locator("#text > div").count() > 1
    press(page, "End 1")
    drag(page, "Then came")
    press(page, "4")
    assert saved(server, page) == [("Then came", "ORG"), ("Ada", "PERSON")]
    assert page.text_content("#text") == text


def test_a_whole_document_by_keyboard(annotate):
    server, page = annotate("😀 Anna Berg of TU Darmstadt\r\nrobbed שרה כהן there", "Another")
    anna, school, town = ("Anna Berg", "PERSON"), ("TU Darmstadt", "ORG"), ("Darmstadt", "PLACE")
    steps = [
        ("Right Right Shift+Right 1", [anna]),
        ("Right Right Shift+Right 4 Left 5", [anna, school, town]),
        ("Shift+Tab Shift+Tab 2", [("Anna Berg", "SUSPECT"), school, town]),
        ("Shift+Left", [("Anna", "SUSPECT"), school, town]),
        ("Alt+Shift+Left", [("😀 Anna", "SUSPECT"), school, town]),
        ("z z z", [anna, school, town]),
        ("y Control+z Tab x", [anna, town]),
        ("z Home Right Right Shift+Right 5", [anna, school, town]),  # it would cross
        ("End Left Shift+Left l v i c Enter", [anna, school, town, ("שרה כהן", "VICTIM")]),
        (
            "Home ArrowDown l D E E D Enter ArrowDown Enter",
            [anna, school, town, ("robbed", "DEED"), ("שרה כהן", "VICTIM")],
        ),
    ]
    for keys, expected in steps:
        press(page, keys)
        expect(page.locator("#text mark:not([data-label=''])")).to_have_count(len(expected))
        assert saved(server, page) == expected, keys
    press(page, "Enter")
    expect(page.locator("#text")).to_have_text("Another")
    press(page, "s")
    expect(page.locator("#empty")).to_be_visible()
    assert [server.work(number)["state"] for number in (1, 2)] == ["done", "skipped"]
    page.keyboard.press("/")
    page.keyboard.type("darmstadt\n")
    expect(page.locator("#state")).to_have_text("done")
    expect(page.locator("#text mark")).to_have_count(5)


def test_suggestions_are_saved_only_when_accepted(annotate, project, model, texts):
    found = [(one.text, one.label) for one in model.tag(texts[0]).entities]
    server, page = annotate(texts[0], flags=("--init", project / "model.held"))
    expect(page.locator("mark.suggested")).to_have_count(len(found))
    press(page, "Enter")
    expect(page.locator("#hint")).to_contain_text("suggestions are open")
    assert (saved(server, page), server.work(1)["state"]) == ([], "unseen")
    press(page, "x a")
    assert saved(server, page) == found[1:2]
    page.reload()
    expect(page.locator("mark.suggested")).to_have_count(len(found) - 2)
    press(page, "Shift+A")
    assert saved(server, page) == found[1:]


def test_two_tabs_never_overwrite_each_other_unknowingly(annotate, visit):
    server, first = annotate("Ada met Bea")
    second = visit(server, "#1")
    press(second)
    # Without the status, the second tab hears of the change only when it saves.
    second.route("**/page/status*", lambda route: route.abort())
    expect(second.locator("#problem")).to_be_visible()
    press(first, "Home 1 Enter")
    expect(first.locator("#progress")).to_contain_text("1 of 1")
    first.click("#see-all")
    first.click("#hits button")
    assert saved(server, first) == [("Ada", "PERSON")]
    press(second, "End 1")
    expect(second.locator("#conflict")).to_contain_text("changed in another tab")
    assert saved(server, first) == [("Ada", "PERSON")]
    second.click("#keep-mine")
    assert saved(server, second) == [("Bea", "PERSON")]
    assert server.work(1)["state"] == "done"
    expect(first.locator("#text mark")).to_have_text(["Bea"])
    expect(first.locator("#hint")).to_contain_text("changed in another tab")


def test_a_change_waits_for_its_own_project(annotate, start, visit, tmp_path):
    server, page = annotate("Ada met Bea")
    server.kill()
    press(page, "Home 1 End 3")
    expect(page.locator("#saved")).to_contain_text("Not saved")
    shutil.copyfile(tmp_path / "cases.db", tmp_path / "other.db")
    other = start("annotate", "other.db", port=server.port)
    expect(page.locator("dialog[open]")).to_contain_text("token")
    page.keyboard.type(other.url + "\n")
    expect(page.locator("#saved")).to_contain_text("Another project")
    assert other.work(1)["spans"] == []
    other.kill()
    again = start("annotate", "cases.db", port=server.port)
    visit(again)
    assert saved(again, page) == [("Ada", "PERSON"), ("Bea", "VICTIM")]


def test_a_second_enter_finishes_nothing_and_undo_takes_back_the_first(annotate):
    server, page = annotate("Ada left", "Another", "A third")
    page.evaluate("performance.now = () => 0")
    press(page, "Enter")
    expect(page.locator("#text")).not_to_have_text("Ada left")
    press(page, "Enter")
    expect(page.locator("#hint")).to_contain_text("next document")
    assert server.status()["counts"]["done"] == 1
    press(page, "z")
    expect(page.locator("#text")).to_have_text("Ada left")
    expect(page.locator("#progress")).to_contain_text("0 of 3")
    press(page, "Enter")
    expect(page.locator("#text")).not_to_have_text("Ada left")
    page.evaluate("performance.now = () => 1000")
    press(page, "Enter")
    expect(page.locator("#progress")).to_contain_text("2 of 3")


def test_a_first_role_asks_what_the_entities_are_and_no_tab_undoes_a_rename(annotate):
    server, page = annotate({"text": "Ada met Bea", "entities": [{"start": 0, "end": 3, "label": "ORG"}]})
    page.get_by_label("Edit PLACE").click()
    server.ask("POST", "/page/labels", {"id": server.label_ids()["PLACE"], "name": "SITE"})
    page.select_option("#label-parent", label="ORG")
    page.press("#label-name", "Enter")
    expect(page.locator("#label-problem")).to_contain_text("used in 1 document")
    page.select_option("#label-meaning", "own")
    page.press("#label-name", "Enter")
    expect(page.locator("#label-editor")).to_be_hidden()
    assert b'ORG = ["ORG", "SITE"]' in server.ask("GET", "/page/download/labels.toml")
    assert "partial" not in server.export()[0]["entities"][0]


def test_a_conflict_is_shown_and_settled(annotate):
    copies = [{"id": 7, "text": "Ada met Bea", "entities": [{"start": 0, "end": 3, "label": "SUSPECT"}]}]
    copies.append(copies[0] | {"entities": [{"start": 8, "end": 11, "label": "VICTIM"}]})
    server, page = annotate("Another", *copies)
    page.click("#open-conflict")
    expect(page.locator("#rival")).to_contain_text(re.compile("Only here: .*Ada.* as SUSPECT. Only there: .*Bea"))
    page.click("#open-rival")
    expect(page.locator("#text mark")).to_have_text(["Bea"])
    page.click("#settle")
    expect(page.locator("#open-conflict")).to_be_hidden()
    assert [entity["text"] for one in server.export() for entity in one.get("entities", [])] == ["Bea"]


def test_pasted_text_is_text_and_a_file_takes_the_chosen_encoding(start, visit, tmp_path):
    server, pasted = start("annotate", "cases.db"), "Take I-95\nExit B-12"
    (tmp_path / "polish.txt").write_bytes("Paweł Wąsik".encode("cp1250"))
    page = visit(server)
    page.click("#add-first")
    page.fill("#pasted", pasted)
    page.set_input_files("#files", tmp_path / "polish.txt")
    page.select_option("#encoding", "windows-1250")
    page.click("#add")
    expect(page.locator("#progress")).to_contain_text("0 of 2")
    assert [one["text"] for one in server.export()] == [pasted, "Paweł Wąsik"]


def test_a_register_is_uploaded_and_stays_annotated_for_its_columns_under_their_new_names(start, visit, tmp_path):
    server = start("annotate", "cases.db")
    (tmp_path / "register.csv").write_text("id,Vítima,text\n1,QUILL,So Ada Quill fell.\n2,,So Bea fell.\n", "utf-8")
    page = visit(server)
    page.click("#add-first")
    page.set_input_files("#files", tmp_path / "register.csv")
    page.fill("#name-columns", "VICTIM=Vítima")
    page.click("#add")
    expect(page.locator("#progress")).to_contain_text("1 of 2")
    server.ask("POST", "/page/labels", {"id": 1, "name": "HARMED"})
    done, waiting = server.export()
    assert ([entity["text"] for entity in done["entities"]], done["annotated_for"]) == (["Ada Quill"], ["HARMED"])
    assert "entities" not in waiting and "annotated_for" not in waiting


@pytest.mark.parametrize("files", [["all.jsonl"], ["all.jsonl", "done.jsonl", "labels.toml"]])
def test_the_page_restores_its_own_downloads(start, visit, project, tmp_path, files):
    waiting = write_lines(tmp_path / "in.jsonl", ["Ada left"])
    old = start("annotate", "old.db", project / "test.jsonl", waiting, "--labels", project / "labels.toml")
    downloads = {file: old.ask("GET", f"/page/download/{file}") for file in files}
    old.kill()
    new = start("annotate", "new.db", "--seed", 5)
    page = visit(new)
    page.click("#add-first")
    page.set_input_files(
        "#files", [{"name": name, "mimeType": "text/plain", "buffer": downloads[name]} for name in files]
    )
    page.click("#add")
    expect(page.locator("#progress")).to_contain_text("60 of 61")
    assert {file: new.ask("GET", f"/page/download/{file}") for file in files} == downloads


def test_slips_of_the_hand_change_nothing(annotate):
    server, page = annotate("Ada left New York.", "Another", "A third")
    box = page.evaluate(BOX_OF, "York")
    page.mouse.click(box["right"] - 1, box["y"])
    press(page, "5 Home 1 Tab Tab")
    expect(page.locator("#done")).to_be_focused()
    assert saved(server, page) == [("Ada", "PERSON"), ("York", "PLACE")]
    page.dblclick("#done", delay=200)
    expect(page.locator("#progress")).to_contain_text("1 of 3")
    press(page, "b")
    expect(page.locator("#state")).to_have_text("done")
    assert server.status()["counts"]["done"] == 1


def test_undoing_back_to_a_removed_label_can_be_undone_too(annotate):
    server, page = annotate("Ada met Bea")
    press(page, "Home 4 x")
    page.get_by_label("Edit ORG").click()
    page.click("#remove-label")
    expect(page.locator("#label-editor")).to_be_hidden()
    press(page, "z")
    expect(page.locator("#conflict")).to_contain_text("was removed")
    press(page, "y End 5")
    assert saved(server, page) == [("Bea", "PLACE")]


def test_a_deleted_document_leaves_the_file(annotate, tmp_path):
    _, page = annotate("A wrong upload", "Another")
    page.on("dialog", lambda question: question.accept())
    page.click("#delete")
    expect(page.locator("#text")).to_have_text("Another")
    assert b"wrong upload" not in (tmp_path / "cases.db").read_bytes()


def test_markup_stays_text_and_a_renamed_label_keeps_its_spans(annotate):
    entities = [{"start": 0, "end": 8, "label": "ORG"}, {"start": 5, "end": 12, "label": "PLACE"}]
    server, page = annotate({"id": MARKUP, "text": MARKUP, "entities": entities})
    page.get_by_label("Edit ORG").click()
    page.fill("#label-name", MARKUP.replace(" ", "/"))
    page.press("#label-name", "Enter")
    expect(page.locator("#text mark").first).to_have_attribute("data-label", MARKUP.replace(" ", "/"))
    assert saved(server, page) == [(MARKUP[:8], MARKUP.replace(" ", "/")), (MARKUP[5:12], "PLACE")]
    press(page, "Tab l Escape /")
    expect(page.locator("#hits")).to_contain_text(MARKUP)
    assert page.text_content("#text") == MARKUP
    assert page.locator("img[src=x]").count() == 0


def test_the_page_of_serve_asks_for_the_token_and_shows_entities(start, visit, project, model, texts):
    page, text = visit(start("serve", project / "model.held", token="0123456789abcdef")), f"😀 {MARKUP}\n{texts[0]}"
    for token, title in [("wrong", "needs its token"), ("0123456789abcdef", "is wrong")]:
        expect(page.locator("dialog")).to_contain_text(title)
        page.keyboard.type(token + "\n")
    page.fill("#input", text)
    page.press("#input", "Control+Enter")
    expect(page.locator("#text mark")).to_have_text([one.text for one in model.tag(text).entities])
    assert page.locator("#text > div").all_text_contents() == text.split("\n")


def test_a_row_of_the_page_of_entities_lights_up_its_own_mentions(browser, cli, tmp_path):
    text = f"Quill {MARKUP} robbed Marsh. Quill ran."
    places = [(0, "1"), (text.index("Marsh"), "2"), (text.rindex("Quill"), "1")]
    entities = [{"start": start, "end": start + 5, "label": "PERSON", "group": group} for start, group in places]
    write_lines(tmp_path / "in.jsonl", [{"text": text, "entities": entities}] * 2)
    cli("convert", tmp_path / "in.jsonl", "-o", tmp_path / "out.html")
    page = browser.new_page()
    page.goto((tmp_path / "out.html").as_uri())
    lit = "marks => marks.map(mark => getComputedStyle(mark).outlineStyle == 'solid')"
    page.keyboard.press("Tab")
    assert page.eval_on_selector_all("article mark", lit) == [True, False, True, False, False, False]
    expect(page.locator("tr:focus")).to_contain_text(f"Quill {MARKUP} robbed Marsh.")
    page.locator("article mark").nth(4).click()
    assert page.eval_on_selector_all("article mark", lit) == [False, False, False, False, True, False]
    page.close()
