"""Works the annotation page as a person does."""

from playwright.sync_api import expect

# The labels get the keys 1 to 5 in this order.
TREE = 'PERSON = ["SUSPECT", "VICTIM"]\nORG = []\nPLACE = []'
MARKUP = "<img src=x onerror=document.title=1><b>"
# The left and right of the first place where some letters are drawn, found without the page's own offsets.
BOX_OF = """letters => {
  const walker = document.createTreeWalker(document.getElementById("text"), NodeFilter.SHOW_TEXT);
  while (walker.nextNode() && !walker.currentNode.data.includes(letters));
  const [range, at] = [new Range(), walker.currentNode.data.indexOf(letters)];
  range.setStart(walker.currentNode, at);
  range.setEnd(walker.currentNode, at + letters.length);
  const {left, right, top, bottom} = range.getBoundingClientRect();
  return {left, right, y: (top + bottom) / 2};
}"""

HEADER = ("open-team", "open-review", "open-settling")

expect.set_options(timeout=15_000)


def press(page, keys=""):
    expect(page.locator("#document[aria-busy=false]")).to_be_visible()
    for key in keys.split():
        page.keyboard.press(key.replace("Right", "ArrowRight").replace("Left", "ArrowLeft"))


def saved(server, page, number=1):
    """The entities in the project once the page says that they are there, as their text and label."""
    expect(page.locator("#saved")).to_have_text("Saved")
    document = server.ask("GET", f"/page/documents/{number}")
    names = {number: name for name, number in server.label_ids().items()}
    spans = sorted(document["work"]["spans"], key=lambda span: (span["start"], -span["end"]))
    return [(document["text"][span["start"] : span["end"]], names[span["label"]]) for span in spans]


def drag(page, letters, inset=2):
    box = page.evaluate(BOX_OF, letters)
    page.mouse.move(box["left"] + inset, box["y"])
    page.mouse.down()
    page.mouse.move(box["right"] - inset, box["y"], steps=3)
    page.mouse.up()


def click(page, letters):
    box = page.evaluate(BOX_OF, letters)
    page.mouse.click((box["left"] + box["right"]) / 2, box["y"])


def open_screen(page, button, name):
    """Reaches a button of the desk with Tab alone."""
    for _ in range(200):
        if page.evaluate("document.activeElement.id") == button:
            break
        page.keyboard.press("Shift+Tab" if button in HEADER else "Tab")
    expect(page.locator(f"#{button}")).to_be_focused()
    page.keyboard.press("Enter")
    return press_on(page, name)


def press_on(page, screen, keys=""):
    """Each key waits until the screen has answered the one before."""
    ready = page.locator(f"dialog#{screen}[open][aria-busy=false]")
    for key in keys.split():
        expect(ready).to_be_visible()
        page.keyboard.press(key.replace("Right", "ArrowRight").replace("Left", "ArrowLeft"))
    expect(ready).to_be_visible()
    return ready


def double_click(page, selector):
    """Firefox does not count the clicks that Playwright makes."""
    page.click(selector)
    page.dispatch_event(selector, "click", {"detail": 2})
