"""--report and --plots: the charts' geometry from their SVG, and the page in Chromium."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest

from browser import Browser

ROW_CHARTS = {"predicted-actual", "residuals", "normal-quantiles", "coefficients"}
TRAIN, TEST = "#0072b2", "#e0700a"
SALES = "Sales ~ Temperature"

# The visible labels that leave their chart, or touch one another.
MISPLACED_LABELS = """[...document.querySelectorAll('svg')].flatMap(svg => {
    const frame = svg.getBoundingClientRect();
    const labels = [...svg.querySelectorAll('text')].map(t => [t, t.getBoundingClientRect()]);
    const touch = (a, b) => a.left < b.right && b.left < a.right
        && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
    return labels.filter(([text, box]) => box.width && (
        box.left < frame.left - 15 || box.right > frame.right + 15
        || labels.some(([other, place]) => other !== text && touch(box, place))
    )).map(([text]) => text.textContent);
})"""


@pytest.fixture(scope="module")
def browser():
    with Browser() as running:
        yield running


class Plot:
    """A chart read back into the data's units, through its own tick labels."""

    def __init__(self, path):
        root = ElementTree.parse(path).getroot()
        self.paths = root.findall("{*}path")
        self.scales = []
        for anchor, coordinate, drop in (("middle", "x", 0), ("end", "y", 4.55)):
            ticks = [
                (float(label.get(coordinate)) - drop, float(label.text.replace(",", "")))
                for label in root.findall("{*}text")
                if label.get("text-anchor") == anchor and re.fullmatch(r"-?[\d,.]+", label.text)
            ]
            # A label at an end of the x scale may have moved inwards.
            self.scales.append(np.polyfit(*np.transpose(ticks[1:-1] if ticks[3:] else ticks), 1))

    def points(self, **attributes):
        """Of the matching paths, less the legend's samples."""
        outlines = [p.get("d") for p in self.paths if attributes.items() <= p.attrib.items()]
        pixels = np.array(re.findall(r"[ML]([\d.]+) ([\d.]+)", "".join(outlines)), dtype=float)
        pixels = pixels[pixels[:, 1] > (55 if pixels[:, 1].min() < 55 else 0)]
        return np.transpose([np.polyval(self.scales[i], pixels[:, i]) for i in (0, 1)])


def plots(taut, *arguments):
    taut.output(*arguments, "--plots", "plots")
    return {path.stem: path for path in (taut.folder / "plots").iterdir()}


def holds(points, point, within):
    return (np.abs(points - point) <= within).all(axis=1).any()


@pytest.mark.parametrize(
    ("arguments", "more"),
    [
        (["fit", "Sales ~ Temperature + Rainfall"], set()),
        (["fit", SALES, "--solver", "gd"], {"fitted-line", "gradient-descent"}),
        (["fit", "Sales ~ ns(Temperature, 3) + ns(Date, 4)"], {"spline", "spline-2"}),
        (["evaluate", SALES, "--quantile", 0.9], {"fitted-line", "over-time"}),
        (["evaluate", "Sales ~ .", "--random", "--folds", 5], {"folds"}),
        (["evaluate", "Sales ~ .", "--curve"], {"over-time", "learning-curve"}),
        (["compare", "Sales ~ .", "Sales ~ Rainfall"], {"over-time", "comparison"}),
    ],
)
def test_each_job_gets_the_charts_that_apply(taut, browser, arguments, more):
    data = taut.examples / "ice-cream.csv"
    drawn = plots(taut, arguments[0], data, *arguments[1:], "--report", "r.html")
    assert set(drawn) == ROW_CHARTS | more
    for width in (1200, 360):
        browser.open(taut.folder / "r.html", width)
        assert set(
            browser.evaluate("[...document.querySelectorAll('figure')].map(f => f.id)")
        ) == set(drawn)
        assert browser.requests() == [(taut.folder / "r.html").as_uri()]
        assert browser.complaints() == []
        assert browser.evaluate("document.documentElement.scrollWidth") <= width
        assert browser.evaluate(MISPLACED_LABELS) == []


def test_a_splines_curve_and_dots_are_about_its_average(taut):
    rng = np.random.default_rng(4)
    x, z = np.arange(40.0), rng.normal(size=40)
    y = 5 * np.sin(x / 8) + 3 * z + rng.normal(size=40)
    arguments = ["fit", taut.table("d.csv", {"x": x, "z": z, "y": y}), "y ~ ns(x, 4) + z"]
    plot = Plot(plots(taut, *arguments, "--save", "m.json")["spline"])
    rest = y - taut.estimates(*arguments)["z"] * z
    dots = plot.points(stroke=TRAIN)
    assert dots[dots[:, 0].argsort()] == pytest.approx(np.c_[x, rest - rest.mean()], abs=0.05)
    line = plot.points(**{"stroke-linejoin": "round"})
    new = taut.table("new.csv", {"x": line[:, 0], "z": 0 * line[:, 0]})
    heights = np.array(taut.output("predict", "m.json", new).split()[1:], float)
    assert line[:, 1] == pytest.approx(heights - rest.mean(), abs=0.05)


def test_the_dots_line_and_band_are_where_the_numbers_say(taut):
    x = np.arange(40.0)
    y = 30 + 0.05 * (x - 12) ** 2 + np.random.default_rng(5).normal(0, 3, 40)
    taut.table("d.csv", {"x": x, "y": y})
    drawn = plots(taut, "evaluate", "d.csv", "y ~ poly(x, 2)", "--last", "--save", "m.json")
    plot = Plot(drawn["fitted-line"])
    for colour, rows in ((TRAIN, slice(32)), (TEST, slice(32, 40))):
        dots = plot.points(stroke=colour)
        assert dots[dots[:, 0].argsort()] == pytest.approx(np.c_[x, y][rows], abs=0.05)
    curve = np.polyfit(x[:32], y[:32], 2)
    line = plot.points(**{"stroke-linejoin": "round"})
    assert line[:, 1] == pytest.approx(np.polyval(curve, line[:, 0]), abs=0.08)
    _, low, high = np.loadtxt(
        taut.output("predict", "m.json", "-", "--interval", stdin="x\n19.5\n").splitlines()[1:],
        delimiter=",",
    )
    band = plot.points(opacity=".07")
    assert holds(band, (19.5, low), 0.05) and holds(band, (19.5, high), 0.05)
    residuals = Plot(drawn["residuals"]).points(stroke=TEST)[:, 1]
    assert np.sort(residuals) == pytest.approx(np.sort((y - np.polyval(curve, x))[32:]), abs=0.05)


@pytest.mark.parametrize("command", ["fit", "evaluate"])
def test_a_large_table_is_sampled_but_keeps_its_extremes(taut, command):
    random = np.random.default_rng(6)
    x = random.integers(0, 1000, 600_000)
    y = x + random.integers(-20, 20, len(x))
    x[[1234, 300_000, 555_555]], y[[1234, 300_000, 555_555]] = [500, 1500, 100], [3000, 990, 900]
    arguments = [command, taut.table("d.csv", {"x": x, "y": y}), "y ~ x"]
    plot = Plot(plots(taut, *arguments, "--report", "r.html", "--threads", 1)["fitted-line"])
    dots = plot.points(fill="none")
    assert holds(dots, (500, 3000), 3) and holds(dots, (1500, 990), 3)
    if command == "evaluate":
        assert holds(dots, (100, 900), 3)
    page = (taut.folder / "r.html").read_text()
    assert len(page) < 500_000
    assert "a random sample" in page
    assert taut.output(*arguments, "--report", "-", "--threads", 3) == page
    assert taut.json(*arguments, "--report", "r.html") == taut.json(*arguments)


def test_names_and_levels_stay_text(taut, browser):
    levels = [
        "!",
        "<script>alert(1)</script>",
        '"><img src=x>',
        "a&amp;b",
        "東京" * 40,
        "\x01\uffff",
    ]
    taut.table("d.csv", {"</title><b>": levels * 5, "<i>": np.arange(30) ** 2 % 17})
    drawn = plots(taut, "fit", "d.csv", "`<i>` ~ .", "--report", "r.html")
    labels = "".join(ElementTree.parse(drawn["coefficients"]).getroot().itertext())
    browser.open(taut.folder / "r.html", 360)
    assert browser.evaluate("document.querySelectorAll('script, img, i').length") == 0
    assert browser.complaints() == []
    assert browser.evaluate(MISPLACED_LABELS) == []
    for text in (labels, browser.evaluate("document.querySelector('body').innerText")):
        assert all(f"</title><b>[{level}]" in text for level in levels[1:5])


def test_folded_notes_are_printed(taut, browser):
    taut.table("d.csv", {name: [1, 2, 4, 3, 9, 7, 8, 5] for name in "abcdef"} | {"y": range(8)})
    taut.output("fit", "d.csv", "y ~ .", "--report", "r.html")
    browser.open(taut.folder / "r.html")
    shown = "document.querySelector('details li').checkVisibility()"
    assert not browser.evaluate(shown)
    browser.call("Emulation.setEmulatedMedia", media="print")
    printed = browser.evaluate(shown)
    browser.call("Emulation.setEmulatedMedia", media="")
    assert printed


def test_five_hundred_coefficients_stay_legible(taut, browser):
    shops = np.arange(2004) % 501
    taut.table("d.csv", {"shop": shops, "y": shops + np.arange(2004) % 7})
    taut.output("fit", "d.csv", "y ~ factor(shop)", "--report", "r.html")
    browser.open(taut.folder / "r.html", 360)
    assert "the largest 30 of 500" in browser.evaluate("document.body.innerText")
    assert browser.evaluate("document.querySelectorAll('tr').length") > 501
    assert browser.evaluate(MISPLACED_LABELS) == []


@pytest.mark.parametrize(
    "rows",
    [
        "1,5\n2,5\n3,5\n4,5\n",
        "1,1\n1,2\n1,4\n2,3\n",
        "1e200,1e-90\n3e200,2e-90\n4e200,7e-90\n5e200,0\n",
        "1,1\n2,2\n",
    ],
)
def test_degenerate_data_still_draws(taut, rows):
    drawn = plots(taut, "evaluate", taut.write("d.csv", "x,y\n" + rows), "y ~ x", "--time", "x")
    assert "over-time" in drawn
    for path in drawn.values():
        assert ElementTree.parse(path).getroot().findall("{*}path")
        assert not re.search(r"nan|inf\b", path.read_text())


def test_the_chart_in_the_readme_is_current(taut):
    """Remake it with this test's command."""
    drawn = plots(
        taut, "evaluate", taut.examples / "ice-cream.csv", "Sales ~ Temperature + Rainfall"
    )
    assert drawn["over-time"].read_text() == (taut.examples / "../docs/ice-cream.svg").read_text()


def test_a_peak_is_not_averaged_away(taut):
    sales = 100 + np.arange(9000) % 7
    sales[3000] = 900
    data = taut.table("d.csv", {"t": np.arange(9000), "y": sales})
    plot = Plot(plots(taut, "evaluate", data, "y ~ 1", "--time", "t")["over-time"])
    assert holds(plot.points(fill="#8b949e"), (3000, 900), within=(30, 5))


@pytest.mark.parametrize("width", [360, 1000])
def test_a_forecasts_page_fits_and_keeps_labels_as_text(taut, browser, width):
    shops = (taut.examples / "shops.csv").read_text().replace("Kiosk", "<script>alert(1)</script>")
    line = ("forecast", taut.write("d.csv", shops), "Sales ~ Shop", "--series", "Shop")
    taut.output(*line, "--horizon", "7d", "--report", "r.html")
    browser.open(taut.folder / "r.html", width)
    assert browser.evaluate("document.scripts.length") == 0
    assert browser.evaluate("document.documentElement.scrollWidth") <= width
    assert browser.evaluate(MISPLACED_LABELS) == []
