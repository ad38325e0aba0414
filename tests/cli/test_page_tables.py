"""taut.html with tables as people have them, and the ways out of their errors."""

import gzip

import pytest

from browser import needs_pages
from page import as_workbook, assert_matches_the_command, drop, houses, open_browser, open_page

pytestmark = needs_pages
browser = pytest.fixture(open_browser, scope="module", name="browser")
page = pytest.fixture(open_page, name="page")

HEAT = "Heat,Sales\n" + "".join(f"{i},{3 * i + i * i % 7}\n" for i in range(1, 41))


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
