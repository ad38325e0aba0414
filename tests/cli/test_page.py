"""taut.html in Chromium, used as a person would use it, against the command."""

import csv
import gzip
import http.server
import io
import random
import shutil
import threading

import pytest

from browser import Browser, needs_pages
from page import PATH, TautPage, as_workbook, assert_matches_the_command, drop, houses

pytestmark = needs_pages

HEAT = "Heat,Sales\n" + "".join(f"{i},{3 * i + i * i % 7}\n" for i in range(1, 41))


@pytest.fixture(scope="module")
def browser():
    with Browser() as opened:
        yield opened


@pytest.fixture
def page(browser):
    yield TautPage(browser)
    assert browser.complaints() == []
    assert set(browser.requests()) == {PATH.as_uri()}


# ---- The file ----


def test_the_page_is_small_and_linked_with_the_playground(page):
    assert PATH.stat().st_size < 2_000_000
    (link,) = page.each("footer a", "e.getAttribute('href')")
    assert f'href="{PATH.name}"' in (PATH.parent / link).read_text(encoding="utf-8")


def test_the_policy_lets_no_request_leave(browser, tmp_path):
    heard = []

    class Listener(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(self.path)
            self.send_error(404)

    def try_to_reach(port):
        browser.evaluate(f"""(async () => {{
            const send = (name) => fetch(`http://127.0.0.1:{port}/${{name}}`).catch(() => {{}});
            await send("page");
            const script = `(${{send}})("worker").then(() => postMessage(0))`;
            const worker = new Worker(URL.createObjectURL(new Blob([script])));
            await new Promise((resolve) => worker.onmessage = resolve);
            const image = Object.assign(new Image(), {{src: "http://127.0.0.1:{port}/image"}});
            await image.decode().catch(() => {{}});
        }})()""")

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Listener) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        TautPage(browser)
        try_to_reach(server.server_port)
        assert heard == []
        (tmp_path / "open.html").write_text("<p>No policy")
        browser.open(tmp_path / "open.html")
        try_to_reach(server.server_port)
        assert heard == ["/page", "/worker", "/image"]
        server.shutdown()


# ---- The job ----


def test_the_example_gives_the_commands_report_and_a_model_that_opens(page, taut):
    shutil.copy(taut.examples / "ice-cream.csv", taut.folder)
    page.try_example()
    assert page.text("#summary") == "ice-cream.csv has 731 rows and 4 columns."
    assert [row[:2] for row in page.cells("#columns")[1:3]] == [
        ["Date", "date"],
        ["Temperature", "number"],
    ]
    page.run()
    assert page.commands()[0][3] == "Sales ~ Temperature + Rainfall + weekday(Date)"
    assert page.in_report("document.querySelectorAll('figure').length") >= 4
    taut.write("downloaded.json", assert_matches_the_command(page, taut)["model.json"])
    assert taut.json("score", "downloaded.json", "ice-cream.csv")["test"]["rmse"] < 31

    page.click("#suggestions button", "Test on 52w")
    page.wait_for_answer()
    assert "52w" in page.commands()[0]


def test_controls_write_the_formula_and_follow_an_edit(page, taut):
    shutil.copy(taut.examples / "ice-cream.csv", taut.folder)
    page.try_example()
    page.pick("#target", "Rainfall")
    page.click("#features label", "Day of the week")
    page.click("#features label", "Month of the year")
    assert page.commands()[0][3] == "Rainfall ~ Temperature + Sales + month(Date)"
    page.run()

    page.type("#formula", "log(Sales) ~ poly(Temperature, 2)+Rainfall")
    assert not page.is_shown("#result-step")
    assert page.each("#target", "e.value") == ["Sales"]
    assert page.each("#features label:not([hidden]) :checked", "e.value") == ["Rainfall"]
    page.run()
    assert "--original" in page.commands()[0]
    assert_matches_the_command(page, taut)


def test_blank_dates_to_come_are_forecast_for_each_shop(page, taut):
    future = (taut.examples / "next-week.csv").read_text().splitlines()[1:]
    drop(page, taut, (taut.examples / "shops.csv").read_text() + ",\n".join([*future, ""]))
    page.run()
    assert "Predict each blank row by itself" in page.ways_out()
    page.click(".problems button", "Each Shop is a series of its own")
    page.wait_for_answer()
    assert page.commands()[0][1] == "forecast"
    assert assert_matches_the_command(page, taut)["predictions.csv"].count("\n") == 1 + len(future)


def test_numbered_shops_are_levels_once_they_are_series(page, taut):
    text = (taut.examples / "shops.csv").read_text()
    for number, shop in enumerate(["Airport", "Harbour", "Kiosk", "Market"]):
        text = text.replace(shop, str(number))
    drop(page, taut, text)
    page.click("#model-details summary")
    page.pick("[name=series]", "Shop")
    assert page.commands()[0][3] == "Sales ~ factor(Shop) + Temp + Promo + weekday(Date)"
    page.run()
    assert_matches_the_command(page, taut)


def test_further_dates_are_forecast_from_the_calendar(page, taut):
    shutil.copy(taut.examples / "ice-cream.csv", taut.folder)
    page.try_example()
    page.click("#model-details summary")
    page.type("[name=horizon]", "14d")
    page.run()
    assert "needs the future of Temperature" in page.problems()
    page.type("#formula", "Sales ~ weekday(Date) + lag(Sales, 1d)")
    page.run()
    assert "2026-01-14" in assert_matches_the_command(page, taut)["predictions.csv"]


def test_blank_rows_without_dates_are_predicted_and_shown(page, taut):
    drop(page, taut, houses(blank=[0, 17, 59]))
    page.run()
    written = assert_matches_the_command(page, taut)["predictions.csv"]
    blanks = [row for row in csv.DictReader(io.StringIO(written)) if not row["Price"]]
    headings, *shown = page.cells("#predicted-rows")
    assert headings == ["prediction", "low", "high", "Street", "Area", "Town", "Price"]
    assert [row[3] for row in shown] == [f'{row}, "High" St' for row in [0, 17, 59]]
    for row, blank in zip(shown, blanks, strict=True):
        expected = [float(blank[name]) for name in headings[:3]]
        assert [float(cell) for cell in row[:3]] == pytest.approx(expected, abs=0.051)


def test_a_blank_in_the_past_is_predicted_too(page, taut):
    text = (taut.examples / "ice-cream.csv").read_text()
    drop(page, taut, text.replace("2024-01-02,5.0,1.7,212", "2024-01-02,5.0,1.7,"))
    page.run()
    assert [row[3] for row in page.cells("#predicted-rows")] == ["Date", "2024-01-02"]
    assert_matches_the_command(page, taut)


@pytest.mark.parametrize("tick", ["#logarithm", "[name=loss]", "[name=impute]"])
def test_each_further_choice_is_the_commands(page, taut, tick):
    drop(page, taut, houses(blank=[3, 4], gaps=[4, 9, 30]))
    page.pick("#target", "Price")
    before = page.commands()
    page.click("#model-details summary")
    page.click(tick)
    assert page.commands() != before
    page.run()
    assert_matches_the_command(page, taut)
    assert (page.cells("#predicted-rows")[2][0] != "none") == (tick == "[name=impute]")


def test_absorbed_effects_predict_without_intervals(page, taut):
    drop(page, taut, houses(blank=[3]))
    page.type("#formula", "Price ~ Area | Town")
    page.run()
    assert_matches_the_command(page, taut)
    assert page.cells("#predicted-rows")[0][:2] == ["prediction", "Street"]


def test_many_columns_take_a_penalty(page, taut):
    rng = random.Random(2)
    columns = {f"x{i}": [round(rng.gauss(0, 1), 2) for _ in range(60)] for i in range(80)}
    y = [None] + [round(5 * x + rng.gauss(0, 1), 2) for x in columns["x7"][1:]]
    page.drop(taut.folder / taut.table("d.csv", columns | {"y": y}))
    page.click("#tick-none")
    assert page.commands()[0][3] == "y ~ 1"
    page.click("#tick-all")
    assert page.commands()[0][3] == "y ~ ."
    page.click("#model-details summary")
    page.pick("[name=penalty]", "lasso")
    page.run()
    assert_matches_the_command(page, taut)
    assert float(page.cells("#predicted-rows")[1][0].replace("−", "-")) == pytest.approx(
        5 * columns["x7"][0], abs=1.5
    )


# ---- Tables as people have them ----


def test_pasted_cells_are_read(page, taut):
    cells = "Größe (m²)\tPreis\r\n" + "".join(
        f"{i},5\t{i * i % 11 + 1}.200,00 €\r\n" for i in range(30)
    )
    page.paste(cells)
    page.run()
    taut.write("pasted.tsv", cells)
    assert page.commands()[0][3] == "Preis ~ `Größe (m²)`"
    assert_matches_the_command(page, taut)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("d.xlsx", as_workbook),
        ("d.csv.gz", lambda _, text: gzip.compress(text.encode())),
        ("utf 16.txt", lambda _, text: text.encode("utf-16")),
        ("-it's.csv", lambda _, text: text.replace("Å", "A\u030a", 5).replace("Mo", "Mo\xa0", 5)),
    ],
)
def test_other_forms_of_a_table_give_the_same_predictions(page, taut, name, save):
    text = houses(blank=[58, 59])
    drop(page, taut, text)
    page.run()
    expected = [row[:3] for row in page.cells("#predicted-rows")]
    drop(page, taut, save(taut, text), name)
    page.run()
    assert [row[:3] for row in page.cells("#predicted-rows")] == expected
    if name[0] != "-":
        assert_matches_the_command(page, taut)
    taut.output(*page.commands()[0][1:])


def test_a_long_text_is_recoded_whole_and_a_bad_byte_is_placed(page, taut):
    text = "x,店,y\n" + "".join(f"{i},{'東京😀' * (1 + i % 3)},{i % 7}\n" for i in range(40_000))
    drop(page, taut, text.encode("utf-16"))
    assert "40,000 rows" in page.text("#summary")
    assert page.cells("#columns")[2][-1].startswith("3 levels")
    data = text.encode("utf-16")
    cut = data.index(b"\n\0", 700_000)
    drop(page, taut, data[:cut] + b"\0\xdc" + data[cut:])
    assert f"Byte {cut + 1:,} is not valid" in page.problems()


def test_markup_in_names_and_cells_stays_text(page, taut):
    name = "<img src=x onerror=alert(1)> `&amp;' \\"
    levels = ["</td><script>alert(2)</script>", "<i>$&</i>"]
    columns = {name: levels * 20, "<u>y</u>": [i * i % 13 for i in range(39)] + [None]}
    page.drop(taut.folder / taut.table("<s>.csv", columns))
    assert page.each("#features label:not([hidden])", "e.textContent") == [name]
    assert page.cells("#columns")[1][0] == name
    page.run()
    assert page.cells("#predicted-rows")[1][3] == levels[1]
    assert_matches_the_command(page, taut)
    assert "<u>y</u>" in page.in_report("document.querySelector('h1').textContent")
    assert page.in_report("document.querySelectorAll('img, script, i, u, s').length") == 0
    page.type("#formula", "`<u>y</u>` ~ `<img>`")
    page.run()
    assert '"<img>"' in page.problems()
    assert page.each("main :is(img, script, :not(h2) > i, u, s)", "e.outerHTML") == []


# ---- Errors ----

DECIMALS = "Heat;Sales\n" + "".join(f"{i};{i * i % 9 + 1},{100 + i}\n" for i in range(30))
DATES = "Day,Heat,Sales\n" + "".join(
    f"{day:02}/{month:02}/2025,{day},{day * month % 11}\n"
    for month in range(1, 5)
    for day in range(1, 11)
)


@pytest.mark.parametrize(
    ("content", "place", "way_out", "option"),
    [
        (DECIMALS, "line 2", "The decimal mark is a comma", ["--decimal", ","]),
        (DATES, "line ", "The day comes first", ["--date-format", "%d/%m/%Y"]),
        (HEAT + "41,don't know\n", "line 42", "Treat “don't know” as missing", ["don't know"]),
        (HEAT + "-x.,7\n", "line 42", "Treat “-x.” as missing", ["--na=-x."]),
        (
            houses().encode("cp1252"),
            "line ",
            "Read it as Western text from Windows",
            ["windows-1252"],
        ),
        (
            "20.5,70\n" + HEAT.split("\n", 1)[1],
            "line 1",
            "There is no row of names",
            ["--no-header"],
        ),
    ],
    ids=["decimal", "dates", "word", "dash", "encoding", "header"],
)
def test_an_error_has_its_line_and_a_way_out(page, taut, content, place, way_out, option):
    drop(page, taut, content)
    assert place in page.problems().lower()
    page.click(".problems button", way_out)
    page.wait_for("document.activeElement.id == 'columns'")
    assert page.problems() == ""
    page.run()
    assert set(option) <= set(page.commands()[0])
    assert_matches_the_command(page, taut)


def test_a_way_out_of_a_failed_job_runs_it_again(page, taut):
    drop(page, taut, HEAT + "closed,7\n")
    page.run()
    assert "line 42" in page.text("#model-problems").lower()
    page.press("Enter")
    page.wait_for_answer()
    assert_matches_the_command(page, taut)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "save it as csv, or as .xlsx"),
        (b"PK\x03\x04" + bytes(600), "damaged"),
        ("a,b\nx,y\nz,w\n", "no column holds numbers"),
    ],
    ids=["empty", "xls", "cut", "words"],
)
def test_a_file_that_cannot_serve_is_explained(page, taut, content, words):
    page.try_example()
    drop(page, taut, content)
    assert words in page.problems().lower()
    assert not page.is_shown("#model-step")


def test_past_the_stated_size_it_points_to_the_command(page, taut):
    limit = int(page.text("#limit"))
    with (taut.folder / "huge.csv").open("wb") as file:
        file.truncate(limit * 10**6 + 1)
    page.drop(taut.folder / "huge.csv")
    assert f"{limit} MB" in page.problems()
    assert "taut command" in page.problems()


def test_a_long_job_shows_progress_and_can_be_cancelled(page, taut):
    rng = random.Random(3)
    rows = "".join(f"{i},{rng.randrange(900)},{rng.random():.3f}\n" for i in range(20_000))
    drop(page, taut, "x,g,y\n" + rows * 20)
    page.type("#formula", "y ~ factor(g) * poly(x, 4)")
    page.click("#run")
    page.wait_for("!busy.hidden && progress.value > 0")
    page.click("#cancel")
    assert not page.is_shown("#busy, #result-step")
    page.type("#formula", "y ~ x")
    page.run()
    assert "400,000 rows" in page.in_report("document.body.textContent")


# ---- Other hands and screens ----


def test_the_keyboard_does_the_whole_job(page, taut):
    def tab_to(selector):
        for _ in range(20):
            page.press("Tab")
            if page.browser.evaluate(f"document.activeElement.matches({selector!r})"):
                return
        pytest.fail(f"Tab does not reach {selector}")

    tab_to("#example")
    page.press("Enter")
    page.wait_for_table()
    tab_to("[value=Rainfall]")
    page.press(" ")
    tab_to("#model-details summary")
    page.press("Enter")
    tab_to("[name=time]")
    page.press("ArrowDown")
    tab_to("#run")
    page.press("Enter")
    page.wait_for_answer()
    assert page.commands()[0][3:5] == ["Sales ~ Temperature + weekday(Date)", "--random"]
    page.browser.call(
        "Browser.setDownloadBehavior", behavior="allow", downloadPath=str(taut.folder)
    )
    tab_to("#get-model")
    page.press("Enter")
    page.wait_for_downloads(1)
    assert taut.json("score", "model.json", taut.examples / "ice-cream.csv")["test"]["r2"] > 0.9


def test_it_fits_a_phone(page, taut):
    page = TautPage(page.browser, width=360)
    drop(page, taut, houses(blank=[5]).replace("Area", "Area_" * 20))
    for summary in ["#reading-details summary", "#model-details summary"]:
        page.click(summary)
    page.run()
    assert page.browser.evaluate("document.documentElement.scrollWidth") == 360
    root = "document.documentElement"
    assert page.in_report(f"{root}.scrollWidth <= {root}.clientWidth")
    assert page.in_report(f"{root}.scrollHeight <= {root}.clientHeight + 1")
    assert_matches_the_command(page, taut)
