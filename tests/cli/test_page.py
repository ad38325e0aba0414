"""taut.html in Chromium, used as a person would use it, against the command."""

import csv
import http.server
import io
import random
import shutil
import threading

import pytest

from browser import needs_pages
from page import PATH, TautPage, assert_matches_the_command, drop, houses, open_browser, open_page

pytestmark = needs_pages
browser = pytest.fixture(open_browser, scope="module", name="browser")
page = pytest.fixture(open_page, name="page")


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


@pytest.mark.parametrize("horizon", ["", "3d"])
def test_blanks_that_a_forecast_leaves_out_are_counted_and_can_be_predicted(page, taut, horizon):
    text = (taut.examples / "ice-cream.csv").read_text() + "2026-01-01,5,1,\n2026-01-02,5,1,\n"
    drop(page, taut, text)
    page.run()
    assert page.problems() == ""
    drop(page, taut, text.replace("2024-01-02,5.0,1.7,212", "2024-01-02,5.0,1.7,"))
    page.type("#formula", "Sales ~ weekday(Date)")
    page.click("#model-details summary")
    page.type("[name=horizon]", horizon)
    page.run()
    assert page.problems().startswith("1 blank row got no prediction")
    page.click("#left-out button")
    page.wait_for("predicted.checkVisibility()")
    days = [row[3] for row in page.cells("#predicted-rows")[1:]]
    assert days == ["2024-01-02", "2026-01-01", "2026-01-02"]
    assert page.problems() == ""


def test_a_log_that_cannot_be_undone_is_fitted_as_it_is(page, taut):
    drop(page, taut, houses())
    page.type("#formula", "log(Price / Area) ~ Town")
    page.run()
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
