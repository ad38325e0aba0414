"""taut.html in Chromium, with the things that a person does to it and some tables to give it."""

import csv
import io
import random
import re
import shlex
import shutil

import pytest

from browser import PAGES, Browser, Page
from test_workbooks import grid, workbook

PATH = PAGES / "taut.html"
NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)")
PASTE = {"key": "v", "modifiers": 2, "commands": ["paste"]}


class TautPage(Page):
    def __init__(self, browser, width=1100):
        super().__init__(browser, PATH, width)

    def is_shown(self, selector):
        return any(self.each(selector, "e.checkVisibility()"))

    def wait_for_table(self):
        self.wait_for("document.querySelector('#summary b, #table-problems .failure')")

    def wait_for_answer(self):
        self.wait_for(
            "document.activeElement.id == 'result-heading'"
            " || document.querySelector('#model-problems .failure')"
        )

    def drop(self, path):
        self.browser.evaluate("summary.textContent = ''")
        data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
        for kind in ["dragEnter", "dragOver", "drop"]:
            self.browser.call("Input.dispatchDragEvent", type=kind, x=300, y=60, data=data)
        self.wait_for_table()

    def paste(self, text):
        self.browser.call("Browser.grantPermissions", permissions=["clipboardSanitizedWrite"])
        self.click("#paste")
        self.browser.evaluate(f"navigator.clipboard.writeText({text!r})")
        self.browser.call("Input.dispatchKeyEvent", type="keyDown", **PASTE)
        self.wait_for_table()

    def try_example(self):
        self.click("#example")
        self.wait_for_table()

    def type(self, selector, text):
        self.click(selector)
        self.browser.evaluate("document.activeElement.select()")
        self.browser.call("Input.insertText", text=text)

    def pick(self, selector, value):
        """Move through a menu with the arrow keys."""
        values = self.each(f"{selector} option", "e.value")
        steps = values.index(value) - self.each(selector, "e.selectedIndex")[0]
        self.each(selector, "e.focus()")
        self.press(*["ArrowDown"] * steps, *["ArrowUp"] * -steps)

    def run(self):
        self.click("#run")
        self.wait_for_answer()

    def problems(self):
        return " ".join(self.each(".problems p", "e.textContent"))

    def ways_out(self):
        return self.each(".problems button", "e.textContent")

    def cells(self, selector):
        return self.each(f"{selector} tr", "[...e.cells].map(cell => cell.textContent)")

    def commands(self):
        return [shlex.split(line) for line in self.text("#command").splitlines()]

    def in_report(self, expression):
        return self.browser.evaluate(f"(document => {expression})(report.contentDocument)")

    def finished_downloads(self):
        states = [event["state"] for event in self.browser.heard("Page.downloadProgress")]
        return states.count("completed")

    def wait_for_downloads(self, count):
        while self.finished_downloads() < count:
            self.browser.receive()

    def download(self, folder):
        """Click each download, and return what arrives in the folder, by name."""
        assert self.is_shown("#downloads"), self.problems()
        folder.mkdir(exist_ok=True)
        self.browser.call("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(folder))
        for link in ["predictions", "report", "model"]:
            before = self.finished_downloads()
            self.click(f"#get-{link}")
            self.wait_for_downloads(before + 1)
        return {path.name: path.read_text(encoding="utf-8") for path in folder.iterdir()}


def open_browser():
    with Browser() as opened:
        yield opened


def open_page(browser):
    """A fresh page, which must neither complain nor make a request."""
    yield TautPage(browser)
    assert browser.complaints() == []
    assert set(browser.requests()) == {PATH.as_uri()}


def drop(page, taut, content, name="d.csv"):
    page.drop(taut.folder / taut.write(name, content))


def assert_matches_the_command(page, taut):
    """The commands that the page shows write the files that it offers."""
    downloads = page.download(taut.folder / "downloads")
    assert set(downloads) == {"predictions.csv", "report.html", "model.json"}
    for command in page.commands():
        taut.output(*command[1:], env={"TAUT_KERNEL": "baseline"})
    for name, text in downloads.items():
        ours = NUMBER.split(text)
        theirs = NUMBER.split((taut.folder / name).read_text(encoding="utf-8"))
        assert ours[::2] == theirs[::2], name
        numbers = [[float(number) for number in parts[1::2]] for parts in (ours, theirs)]
        assert numbers[0] == pytest.approx(numbers[1], rel=1e-9, abs=1e-9), name
    assert page.each("#report", "e.srcdoc") == [downloads["report.html"]]
    shutil.rmtree(taut.folder / "downloads")
    return downloads


def houses(blank=(), gaps=()):
    rng = random.Random(1)
    lines = ["Street,Area,Town,Price"]
    for row in range(60):
        area, town = rng.randrange(40, 200), rng.choice(["Ås", "Bø", "Mo"])
        price = "" if row in blank else round(3 * area + 50 * (town == "Mo") + rng.gauss(0, 9))
        lines.append(f'"{row}, ""High"" St",{"" if row in gaps else area},{town},{price}')
    return "\n".join(lines) + "\n"


def as_workbook(taut, text):
    rows = csv.reader(io.StringIO(text))
    sheet = grid(*([int(cell) if cell.isdigit() else cell for cell in row] for row in rows))
    return (taut.folder / workbook(taut, {"Sheet": sheet})).read_bytes()
