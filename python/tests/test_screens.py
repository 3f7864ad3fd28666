"""The screens for teams and for review, by keyboard alone, in Chromium and Firefox. The names are fictional."""

import random

from playwright.sync_api import expect

from browsing import BOX_OF, MARKUP, click, drag, open_screen, press, press_on, saved
from servers import wait_until, write_lines

PERSON, SUSPECT, VICTIM, ORG, PLACE = range(1, 6)


def labelled(server):
    return [[(one["text"], one["label"]) for one in document.get("entities", [])] for document in server.export()]


def test_one_who_works_alone_sees_no_team_until_a_link_is_made(annotate, visit):
    server, page = annotate("Ada robbed Bea", "Eli robbed Fay")
    expect(page.locator("#open-team")).to_have_text("Invite")
    open_screen(page, "open-team", "team")
    expect(page.locator(".for-team:visible, #open-settling:visible")).to_have_count(0)
    page.keyboard.type(f"{MARKUP}\n")
    expect(page.locator("#link")).to_be_focused()
    colleague = server.under(page.input_value("#link").split("token=")[1])
    other = visit(colleague)
    press(other, "Home 2")
    assert saved(colleague, other, 2) == [("Eli", "SUSPECT")]
    expect(other.locator("#person")).to_have_text(MARKUP)
    expect(other.locator(".for-owner:visible, .for-reviewer:visible")).to_have_count(0)

    page.bring_to_front()
    page.once("dialog", lambda question: question.accept())
    press_on(page, "team", "Tab Enter")
    expect(page.locator("#members")).not_to_contain_text("Withdraw")
    expect(page.locator("#person")).to_have_text("owner")
    expect(other.locator("dialog[open]")).to_contain_text("This link is no longer valid")


def test_a_key_settles_each_difference_and_the_team_sees_its_agreement(annotate, tmp_path):
    text = "😀 Ada Quill robbed Bea at TU Leeds in York"
    server, page = annotate({"text": "Done", "entities": []}, text, flags=("--labels", "labels.toml", "--overlap", 1))
    cy, dov = server.invite("Cy"), server.invite("Dov")
    cy.finish(cy.next(), (2, 11, SUSPECT), (19, 22, VICTIM), (26, 34, ORG), (38, 42, PLACE))
    dov.finish(dov.next(), (2, 5, SUSPECT), (19, 22, SUSPECT), (29, 34, PLACE), (38, 42, PLACE))
    expect(page.locator("#open-settling")).to_have_text("Settle 1 dispute")
    open_screen(page, "open-settling", "settling")
    expect(page.locator("#settling mark.chosen")).to_have_text(["Ada Quill", "Ada"])
    expect(press_on(page, "settling", "2 z 1 3")).to_contain_text("difference 2 of 3")
    expect(press_on(page, "settling", "2 0")).to_contain_text("Nothing is in dispute")
    assert labelled(server)[1] == [("Ada Quill", "SUSPECT"), ("Bea", "SUSPECT"), ("York", "PLACE")]
    press_on(page, "settling", "z 3")
    assert labelled(server)[1][2:4] == [("TU Leeds", "ORG"), ("Leeds", "PLACE")]
    page.keyboard.press("Escape")
    expect(page.locator("#open-settling")).to_be_hidden()
    open_screen(page, "open-team", "team")
    expect(page.locator("#agreement tr").nth(1).locator("td").nth(2)).to_have_text("50.0")
    expect(page.locator("#agreement")).to_contain_text("SUSPECT and VICTIM")


def test_the_quick_pass_asks_finished_documents_about_a_late_label(annotate):
    done = [
        {"text": f"Ada left on {day}", "entities": [{"start": 0, "end": 3, "label": "SUSPECT"}]}
        for day in ("Monday", "foot")
    ]
    server, page = annotate("Waiting", *done)
    server.ask("POST", "/page/labels", {"name": "DATE", "parent": None})
    expect(page.locator("#pass-reason")).to_contain_text("2 finished documents")
    page.focus("#start-pass")
    page.keyboard.press("Enter")
    expect(page.locator("#question")).to_contain_text("DATE")
    expect(page.locator("#text mark.muted")).to_have_text("Ada")
    press(page, "End 6 Enter")
    expect(page.locator("#text")).to_contain_text("foot")
    assert ["annotated_for" in one for one in server.export()] == [False, False, True]
    press(page, "Home Enter")
    expect(page.locator("#text")).to_have_text("Waiting")
    expect(page.locator("#pass-offer")).to_be_hidden()
    assert labelled(server)[1:] == [[("Ada", "SUSPECT"), ("Monday", "DATE")], [("Ada", "SUSPECT")]]
    assert not any("annotated_for" in one for one in server.export())


def test_likely_slips_are_corrected_or_upheld_by_a_key(annotate):
    names = ["Ada", "Bea", "Dov", "Eli", "Fay", "Gil", "Hal", "Ivy", "Jan"]

    def robbery(at, text):
        labels = ["VICTIM" if at in (3, 40) else "SUSPECT", "VICTIM"]
        return {
            "text": text,
            "entities": [{"start": at, "end": at + 3, "label": one} for at, one in zip((0, 11), labels, strict=True)],
        }

    server, page = annotate(
        *(robbery(at, text) for at, text in enumerate(f"{a} robbed {b} today" for a in names for b in names))
    )
    open_screen(page, "open-slips", "slips")
    press_on(page, "slips", "Enter")
    wait_until(lambda: server.ask("GET", "/page/slips")["state"] == "found")

    def doubted():
        return [one["slip"]["document"] for one in server.ask("GET", "/page/slips")["slips"]]

    first, second, *rest = doubted()
    assert {first, second} == {4, 41}
    expect(page.locator("#slips")).to_contain_text("Make it SUSPECT")
    press_on(page, "slips", "0")
    assert len(labelled(server)[first - 1]) == 1
    press_on(page, "slips", "z 2 1")
    assert [labelled(server)[at - 1][0][1] for at in (first, second)] == ["SUSPECT", "VICTIM"]
    assert doubted() == rest


def test_a_report_is_masked_signed_off_and_downloaded_in_its_own_format(start, visit, download, tmp_path):
    (tmp_path / "a.html").write_text("<p>Quill met Tibor in Leeds. Quill wrote to a@example.org.")
    (tmp_path / "rules.toml").write_text('[[rule]]\nlabel = "PLACE"\npattern = "Leeds"')
    server = start(
        "annotate", "cases.db", "a.html", write_lines(tmp_path / "b.jsonl", [MARKUP]), "--with", "rules:rules.toml"
    )
    page = visit(server)
    press(page)
    open_screen(page, "open-review", "review")
    masks = page.locator("#review .mask")
    assert [one.get_attribute("data-label") for one in masks.all()] == ["[PLACE_1]", "[EMAIL_1]"]
    press_on(page, "review", "Home a Right Right a z Tab x")
    expect(masks).to_have_text(["Quill", "Quill", "a@example.org"])
    expect(page.locator("#review .doubt")).to_have_text("Leeds")
    press_on(page, "review", "d Enter")
    expect(page.locator("#review-hint")).to_contain_text("1 doubtful place can still be read")
    press_on(page, "review", "Enter")
    expect(page.locator("#review-signature")).to_contain_text("Signed off by")
    copy = download(page, lambda: press_on(page, "review", "d"), "redacted-1.html")
    assert "<p>[MASKED_1] met Tibor in Leeds. [MASKED_1] wrote to [EMAIL_1]." in copy.read_text()
    press_on(page, "review", "s")
    expect(page.locator("#review-body")).to_have_text(MARKUP)
    expect(page.locator("#review-progress")).to_have_text("1 of 2 signed off")
    press_on(page, "review", "b n a")
    expect(page.locator("#review-signature")).to_have_text("Not signed off")


def test_a_click_in_a_row_gives_a_person_the_other_role(annotate):
    entities = [{"start": start, "end": start + 3, "label": "SUSPECT"} for start in (0, 10)]
    server, page = annotate({"text": "Ada left. Ada fell.", "entities": entities})
    page.hover("#people li")
    page.click("#people .role")
    assert saved(server, page) == [("Ada", "VICTIM")] * 2


def test_a_row_that_looks_the_same_stays_and_acts_on_the_present_mentions(annotate):
    roles = {0: "SUSPECT", 10: "SUSPECT", 20: "VICTIM"}
    entities = [{"start": start, "end": start + 3, "label": role} for start, role in roles.items()]
    server, page = annotate({"text": "Ada left. Ada fell. Ada ran.", "entities": entities})
    press(page, "Tab Tab")
    row = page.locator("#people li.current").element_handle()
    with page.expect_response("**/groups"):
        press(page, "3")
    assert saved(server, page) == [("Ada", role) for role in ("SUSPECT", "VICTIM", "VICTIM")]
    row.hover()
    page.get_by_title("Make all mentions SUSPECT").click()
    assert saved(server, page) == [("Ada", "SUSPECT")] * 3


def test_the_search_for_overlaps_finds_what_looking_at_every_extent_does(annotate):
    _, page = annotate("Ada")
    chance = random.Random(0)
    extents = [(start, start + chance.choice([1, 2, 5, 40])) for start in chance.choices(range(300), k=240)]
    known, asked = extents[:40], extents[40:]
    search = """async (lists) => {
      const [known, asked] = lists.map((pairs) => pairs.map(([start, end]) => ({ start, end })));
      return asked.map((await import("/assets/annotate/words.js")).overlapsAmong(known));
    }"""
    for (start, end), found in zip(asked, page.evaluate(search, [known, asked]), strict=True):
        wanted = [one for one in known if one[0] < end and start < one[1]]
        assert sorted((one["start"], one["end"]) for one in found) == sorted(wanted)


def test_a_drag_corrects_a_suggestion_and_a_right_click_removes_one(annotate, tmp_path):
    (tmp_path / "rules.toml").write_text('[[rule]]\nlabel = "ORG"\npattern = "TU Leeds|Acme|Zed"')
    server, page = annotate(
        "TU Leeds sued Acme Ltd and Zed at noon", flags=("--labels", "labels.toml", "--with", "rules:rules.toml")
    )
    suggested = page.locator("mark.suggested")
    expect(suggested).to_have_count(3)
    drag(page, "Leeds")
    press(page, "5")
    box = page.evaluate(BOX_OF, "Zed")
    page.mouse.click(box["left"] + 5, box["y"], button="right")
    click(page, "noon")
    first, last = (page.evaluate(BOX_OF, word) for word in ("Acme", "Ltd"))
    page.mouse.move(first["left"] + 2, first["y"])
    page.mouse.down()
    page.mouse.move(last["right"] - 2, last["y"], steps=3)
    page.mouse.up()
    expect(suggested).to_have_text(["TU Leeds", "Acme Ltd"])
    assert saved(server, page) == [("Leeds", "PLACE")]
    press(page, "Shift+Enter")
    expect(page.locator("#empty")).to_be_visible()
    assert labelled(server) == [[("TU Leeds", "ORG"), ("Leeds", "PLACE"), ("Acme Ltd", "ORG")]]
