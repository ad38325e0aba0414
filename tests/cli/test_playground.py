"""The playground in Chromium, used as a person would use it, against the command's numbers."""

import random
import re

import pytest

from browser import PAGES, Browser, Page, needs_pages

PAGE = PAGES / "playground.html"
pytestmark = needs_pages

STRAY = (1.8, 9.2)
SHIFT = 8


class Playground(Page):
    def __init__(self, browser, width=1200):
        super().__init__(browser, PAGE, width)
        self.wait_for("document.querySelector('.points circle')")

    def points(self, kind=""):
        labels = self.each(f".points circle{kind}", "e.ariaLabel")
        return [tuple(map(float, re.match(r"x ([^,]+), y ([^,]+)", s).groups())) for s in labels]

    def place_of(self, point):
        return self.centres(".points circle")[self.points().index(point)]

    def numbers(self):
        return {name: float(value) for name, value in self.each("data", "[e.id, e.value]") if value}

    def line(self, loss):
        return [self.numbers()[f"{loss}-{name}"] for name in ["intercept", "slope"]]

    def load(self, path):
        self.browser.evaluate("lesson.textContent = ''")
        self.choose_file(path)
        self.wait_for("lesson.textContent")
        return self.text("#lesson")


@pytest.fixture(scope="module")
def browser():
    with Browser() as opened:
        yield opened


@pytest.fixture
def page(browser):
    browser.call("Emulation.setTouchEmulationEnabled", enabled=False)
    yield Playground(browser)
    assert browser.complaints() == []
    assert browser.requests() == [PAGE.as_uri()]


def assert_matches_the_command(page, taut):
    held_out = page.points(".held-out")
    sets = {"train": page.points(":not(.held-out)")} | ({"test": held_out} if held_out else {})
    for name, points in sets.items():
        taut.write(name, "x,y\n" + "".join(f"{x},{y}\n" for x, y in points))
    expected = {}
    for loss in ["squared", "absolute"]:
        fit = taut.json("fit", "train", "y ~ x", "--loss", loss, "--save", "model")
        for name, row in zip(["intercept", "slope"], fit["coefficients"], strict=True):
            expected[f"{loss}-{name}"] = row["estimate"]
        for name in sets:
            errors = taut.json("score", "model", name)["test"]
            expected |= {f"{loss}-{name}Mse": errors["mse"], f"{loss}-{name}Mae": errors["mae"]}
    expected |= {side: fit["certificate"][side] for side in ["above", "on", "below"]}
    assert page.numbers() == pytest.approx(expected, rel=1e-11, abs=1e-13)

    intercept, slope = page.line("absolute")
    marked = page.points(".on-line")
    assert len(marked) == expected["on"]
    assert [y for _, y in marked] == pytest.approx([intercept + slope * x for x, _ in marked])


@pytest.mark.parametrize("preset", ["Outlier", "High leverage", "Held out", "Tidy"])
def test_presets_have_the_commands_numbers(page, taut, preset):
    page.click("#presets button", preset)
    assert page.text("[aria-pressed=true]") == preset
    assert_matches_the_command(page, taut)


def test_dragging_an_outlier_moves_least_squares_alone(page, taut):
    squared, absolute = page.line("squared"), page.line("absolute")
    drawn = page.each(".line", "e.getAttribute('d')")
    count = len(page.points())
    page.drag(page.place_of(STRAY), down=150)
    assert len(page.points()) == count
    assert STRAY not in page.points()
    assert page.line("squared")[1] > squared[1] + 0.05
    assert page.line("absolute") == pytest.approx(absolute, rel=1e-14)
    assert page.each(".line", "e.getAttribute('d')")[0] != drawn[0]
    assert_matches_the_command(page, taut)


def test_the_drawn_line_passes_through_its_marked_points(page):
    path = page.each(".line.absolute", "e.getAttribute('d')")[0]
    x0, y0, x1, y1 = map(float, re.split("[ML ]", path)[1:])
    marks = page.each(".points .on-line", "[e.cx.baseVal.value, e.cy.baseVal.value]")
    assert len(marks) >= 2
    for x, y in marks:
        assert y == pytest.approx(y0 + (y1 - y0) * (x - x0) / (x1 - x0), abs=0.01)


def test_residuals_are_drawn_for_the_chosen_line(page):
    count = len(page.points())
    for choice, counts in [("absolute", [0, count]), ("none", [0, 0]), ("squared", [count, 0])]:
        page.click(f"input[value={choice}]")
        assert page.each(".residuals", "e.getAttribute('d').split('V').length - 1") == counts


def test_the_mouse_adds_holds_out_and_removes_points(page, taut):
    page.click("#presets button", "Empty")
    middle = page.centres(".paper")[0]
    page.drag(middle)
    page.drag(middle | {"y": middle["y"] + 60})
    first = page.points()[0]
    assert first == pytest.approx((5, 5), abs=0.03)
    assert "differ in x" in page.text("#problem")
    assert page.numbers() == {}
    for right, down in [(-200, 90), (150, -70), (260, -40)]:
        page.drag({"x": middle["x"] + right, "y": middle["y"] + down})
    assert_matches_the_command(page, taut)

    page.click("#held-out")
    page.drag(middle, modifiers=SHIFT)
    assert page.points(".held-out") == [first, page.points()[-1]]
    assert_matches_the_command(page, taut)
    page.click("#remove")
    assert len(page.points()) == 4
    assert first not in page.points()


def test_holding_out_the_rightmost_fifth_and_taking_it_back(page, taut):
    page.click("#hold-many")
    assert sorted(page.points(".held-out")) == sorted(page.points())[-3:]
    assert_matches_the_command(page, taut)
    page.click("#hold-many")
    assert page.points(".held-out") == []


def test_the_keyboard_does_everything(page, taut):
    before = page.points()
    page.press(*["Tab"] * 7, "n", "n", "n", "p", "ArrowRight")
    page.press("ArrowDown", modifiers=SHIFT)
    assert set(page.points()) ^ set(before) == {STRAY, (1.9, 8.2)}
    page.press("h")
    assert page.points(".held-out") == [(1.9, 8.2)]
    assert_matches_the_command(page, taut)
    page.press("Delete", "a", "ArrowUp")
    assert set(page.points()) ^ set(before) == {STRAY, (5, 5.1)}

    page.press("Tab", "Tab", "Tab")
    page.browser.call("Input.insertText", text="250")
    page.press("Tab")
    assert (5, 250) in page.points()
    assert page.place_of((5, 250))["y"] > page.each(".paper", "e.getBoundingClientRect().top")[0]
    assert_matches_the_command(page, taut)


def test_a_finger_drags_and_taps_on_a_phone(page, taut):
    page.browser.call("Emulation.setTouchEmulationEnabled", enabled=True)
    page = Playground(page.browser, width=360)
    assert page.browser.evaluate("document.documentElement.scrollWidth") == 360
    before = page.points()
    start = page.place_of(STRAY)
    page.touch(*({"x": start["x"] + 15, "y": start["y"] + down} for down in [0, 30, 60]))
    page.wait_for("document.getElementById('point-y').value < 7.5")
    (moved,) = set(page.points()) - set(before)
    assert moved[0] == STRAY[0]

    page.touch({"x": start["x"] + 200, "y": start["y"] + 200})
    page.wait_for(f"document.querySelectorAll('.points circle').length == {len(before) + 1}")
    assert_matches_the_command(page, taut)


@pytest.mark.parametrize(
    "content",
    [
        "heat,sales\n20.5,1200\n25,1410.25\n-3,800\n31,1900\n",
        "\ufeffheat;sales\r\n20,5;1200\r\n25;1410,25\r\n\r\n-3;800\r\n31;1900\r\n;\r\n",
        "heat\tsales\r20.5\t1.2e3\r25\t1410.25\r7\tNA\r-3\t800\r31\t1900",
        '"a; b",heat,sales\n"x,\n""y""","20.5",1200\n12" z, 25 ,1410.25\n,-3,800\n,31,1900\n,4,\n',
        'heat,sales\n20.5%,"$1,200.00"\n25%,"$1,410.25"\n-3%,$800\n31%,"$1,900.00"\n',
        "20.5,1200\n25,1410.25\n-3,800\n31,1900\n",
    ],
)
def test_files_load_however_they_were_saved(page, taut, content):
    page.load(taut.folder / taut.write("d.csv", content))
    assert page.points() == [(20.5, 1200), (25, 1410.25), (-3, 800), (31, 1900)]
    assert_matches_the_command(page, taut)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "empty"),
        ("x,y\n1,2\n2,5\n3,trace\n", '"trace" on line 4'),
        ('x,y\n1,"1,200"\n3,"2,500"\n', '"1,200" may be a decimal mark'),
        ("x,y\n1,2\n3,1,200\n", "3: this row has 3 fields"),
        (b"PK\x03\x04\x14\x00,\x00", "damaged"),
    ],
)
def test_a_bad_file_is_explained_and_costs_no_points(page, taut, content, words):
    before = page.points()
    assert words in page.load(taut.folder / taut.write("d.csv", content))
    assert page.points() == before


def test_columns_can_be_chosen_and_their_names_stay_text(page, taut):
    name = "<script>alert(1)</script>"
    taut.table("d.csv", {"a": [1, 2, 3, 5], "b": [2, 1, 4, 4], name: [7, None, 9, 8]})
    page.load(taut.folder / "d.csv")
    page.browser.evaluate("document.getElementById('column-y').focus()")
    page.browser.call("Input.dispatchKeyEvent", type="char", text="<")
    page.wait_for("lesson.textContent.includes('missing')")
    assert page.points() == [(1, 7), (3, 9), (5, 8)]
    assert page.each(".axes .name", "e.textContent") == ["a", name]
    assert "missing cell: 1 row" in page.text("#lesson")


def test_a_long_file_is_sampled_and_says_so(page, taut):
    rng = random.Random(0)
    x = [1_700_000_000 + 60 * row for row in range(6000)]
    taut.table("d.csv", {"x": x, "y": [v / 1e5 + rng.gauss(0, 1) for v in x]})
    assert "sample of 2,000" in page.load(taut.folder / "d.csv")
    assert [point[0] for point in page.points()] == x[::3]
    assert_matches_the_command(page, taut)


@pytest.mark.parametrize(
    "rows",
    [
        "1,5\n2,5\n3,5\n",
        "1,2\n2,4\n3,6\n3,6\n",
        "0,0\n1,1\n",
        "1e-90,3e120\n2e-90,1e120\n4e-90,8e120\n",
        "1,0\n1.000000001,9\n1.000000003,4\n",
    ],
)
def test_degenerate_and_extreme_points_are_drawn(page, taut, rows):
    page.load(taut.folder / taut.write("d.csv", "x,y\n" + rows))
    assert not re.search("NaN|Infinity", page.each("main", "e.innerHTML")[0])
    assert len(page.each(".axes .up", "e.textContent")) >= 2
    assert page.numbers()["on"] >= 2
