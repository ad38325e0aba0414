"""Workbooks, written here as the XML that spreadsheets save."""

import csv
import io
import random
import zipfile

import pytest

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
STYLES = (
    '<numFmts><numFmt numFmtId="164" formatCode="[$-409]d\\ mmm\\ yyyy;@"/>'
    '<numFmt numFmtId="165" formatCode="[Red]0.0&quot; days&quot;"/></numFmts>'
    '<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs>'
    + "".join(f'<xf numFmtId="{n}"/>' for n in (0, 14, 164, 165, 10, 20))
    + "</cellXfs>"
)
DATE, OWN_DATE, DAYS, PERCENT, TIME = range(1, 6)


def relations(targets):
    items = (
        f'<Relationship Id="r{i}" Type="{RELATIONS}/{kind}" Target="{target}"/>'
        for i, (kind, target) in enumerate(targets)
    )
    return f"<Relationships>{''.join(items)}</Relationships>"


def cell(value):
    if isinstance(value, str):
        return value if value.startswith("<") else f'<c t="inlineStr"><is><t>{value}</t></is></c>'
    number, style = value if isinstance(value, tuple) else (value, 0)
    return f'<c s="{style}"><v>{number}</v></c>'


def grid(*rows):
    return "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)


def workbook(
    taut, sheets, strings="", properties="", method=zipfile.ZIP_DEFLATED, merges=(), calc=""
):
    """`sheets` maps names to their rows' XML. A name that starts with _ is hidden."""
    listed = "".join(
        f'<sheet name="{name}" state="{"hidden" if name[0] == "_" else "visible"}" r:id="r{i}"/>'
        for i, name in enumerate(sheets)
    )
    targets = [("worksheet", f"/xl/sheets/{i}.xml") for i in range(len(sheets))]
    targets += [("styles", "styles.xml"), ("sharedStrings", "strings.xml")]
    parts = {
        "_rels/.rels": relations([("officeDocument", "xl/book.xml")]),
        "xl/_rels/book.xml.rels": relations(targets),
        "xl/book.xml": f'<workbook xmlns="{MAIN}" xmlns:r="{RELATIONS}">'
        f"<workbookPr {properties}/><sheets>{listed}</sheets><calcPr {calc}/></workbook>",
        "xl/styles.xml": f'<styleSheet xmlns="{MAIN}">{STYLES}</styleSheet>',
        "xl/strings.xml": f'<sst xmlns="{MAIN}">{strings}</sst>',
    }
    merged = "".join(f'<mergeCell ref="{cells}"/>' for cells in merges)
    for i, rows in enumerate(sheets.values()):
        parts[f"xl/sheets/{i}.xml"] = (
            f'<worksheet xmlns="{MAIN}"><sheetData>{rows}</sheetData>'
            f"<mergeCells>{merged}</mergeCells></worksheet>"
        )
    with zipfile.ZipFile(taut.folder / "b.xlsx", "w", method) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return "b.xlsx"


def line(slope):
    return grid(["x", "y"], *([x, slope * x] for x in (1, 2.125, 4)))


def slope(taut, book, *options):
    return round(taut.estimates("fit", book, "y ~ x", *options)["x"], 9)


def note(taut, book, code, formula="y ~ x"):
    notes = taut.json("fit", book, formula)["notes"]
    return " ".join(note["message"] for note in notes if note["code"] == code)


def formula(text, value=""):
    return f"<c><f>{text}</f><v>{value}</v></c>"


def shown(taut, cells, **parts):
    taut.output("fit", taut.write("t.csv", "x,y\n1,2\n2,4\n"), "y ~ x", "--save", "m.json")
    book = workbook(taut, {"Data": grid(["x", "c"], *([1, c] for c in cells))}, **parts)
    output = taut.output("predict", "m.json", book, "--keep", "c", "--verbatim")
    return [row["c"] for row in csv.DictReader(io.StringIO(output))]


def test_cells_read_as_the_sheet_shows_them(taut):
    strings = (
        "<si><t>plain</t></si>"
        '<si><r><t xml:space="preserve">in </t></r><r><t>runs</t></r><rPh><t>sound</t></rPh></si>'
    )
    cells = {
        '<c t="s"><v>0</v></c>': "plain",
        '<c t="s"><v>1</v></c>': "in runs",
        'a "b", c &amp; d_x000D_\ne_x005F_x000D_': 'a "b", c & d e_x000D_',
        '<c t="b"><v>1</v></c>': "TRUE",
        '<c t="e"><f>1/0</f><v>#DIV/0!</v></c>': "#DIV/0!",
        '<c t="str"><f>""</f><v></v></c>': "",
        "<c><f>1+1</f><v>2</v></c>": "2",
        "<c><v>2.2999999999999998</v></c>": "2.3",
        0.30000000000000004: "0.30000000000000004",
        1700000000000000001: "1700000000000000001",
        (45810, DATE): "2025-06-02",
        (45810.604166666664, OWN_DATE): "2025-06-02 14:30:00",
        (59, DATE): "1900-02-28",
        (61, DATE): "1900-03-01",
        (12, DAYS): "12",
        (0.07, PERCENT): "7%",
        ("7.0000000000000007E-2", PERCENT): "7%",
        (-12, PERCENT): "-1200%",
        (0, PERCENT): "0%",
        (0.75, TIME): "0.75",
        (1.5, TIME): "1.5",
        (45810.75, TIME): "2025-06-02 18:00:00",
        (2958465, DATE): "9999-12-31",
    }
    assert shown(taut, cells, strings=strings) == list(cells.values())


def test_stored_numbers_read_as_they_were_typed(taut):
    draw = random.Random(1)
    typed = [
        f"{draw.uniform(-1, 1) * 10 ** draw.randint(-3, 14):.{draw.randint(1, 17)}g}"
        for _ in range(3000)
    ]
    cells = shown(taut, [(f"{float(text):.17G}", 0) for text in typed])
    assert [float(text) for text in cells] == [float(text) for text in typed]
    for text, original in zip(cells, typed, strict=True):
        if "e" not in original and len(original.lstrip("-0.").replace(".", "")) <= 15:
            assert text == original


def test_dates_may_count_from_1904(taut):
    assert shown(taut, [(44348, DATE)], properties='date1904="true"') == ["2025-06-02"]


def test_a_table_may_stand_anywhere_and_errors_name_its_rows(taut):
    def table(last):
        rows = {2: ["Sales"], 4: ["x", "y"], 5: [1, 3], 6: [2, 6], 9: [4, 12], 10: [5, last]}
        start = '<c r="AB1"/>'
        return "".join(
            f'<row r="{r}">{start}{"".join(map(cell, c))}</row>' for r, c in rows.items()
        )

    result = taut.json("fit", workbook(taut, {"Data": table(15)}), "y ~ .")
    assert result["rows"] == {"read": 4, "used": 4, "dropped": 0}
    assert result["coefficients"][1]["estimate"] == pytest.approx(3)
    assert "b.xlsx:10:" in taut.error("fit", workbook(taut, {"Data": table("closed")}), "y ~ x")


def test_the_first_visible_table_is_read_unless_a_sheet_is_named(taut):
    sheets = {"Empty": "", "_old": line(9), "Cover": grid(["Sales"]), "A": line(2), "B": line(3)}
    book = workbook(taut, sheets)
    assert slope(taut, book) == 2
    assert '"A"' in note(taut, book, "sheet")
    assert [slope(taut, book, "--sheet", name) for name in ("b", "2", "_old")] == [3, 9, 9]
    assert '"Cover", "A", "B"' in taut.error("fit", book, "y ~ x", "--sheet", "C")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", 2.125, 4], [1.5, 2.125, 4]),
        (["1,5", "2,125", "1.234,5", "n/a", "1.000"], [1.5, 2.125, 1234.5, None, 1000]),
        (["1.5", "2,125", "1,234.5"], [1.5, 2125, 1234.5]),
        (["1,5", "2.5", 7], [1.5, 2.5, 7]),
        (["1.250", "2.125", 7], [1.25, 2.125, 7]),
        (["12,5 €", "3 €", "-0,25 €"], [12.5, 3, -0.25]),
    ],
)
def test_numbers_typed_as_text_may_have_either_decimal_mark(taut, cells, values):
    rows = [[x, 2 * (value or 0)] for x, value in zip(cells, values, strict=True)]
    assert slope(taut, workbook(taut, {"Data": grid(["x", "y"], *rows)})) == 2


def test_an_unclear_mark_is_settled_by_other_columns_or_by_the_user(taut):
    rows = [["x", "y"], ["1,250", 2.5], [2.125, 4.25], ["4,500", 9]]
    book = workbook(taut, {"Data": grid(*rows)})
    assert "b.xlsx:2:" in (message := taut.error("fit", book, "y ~ x")) and "--decimal" in message
    assert slope(taut, book, "--decimal", ",") == 2
    rows[1][1] = "2,5"
    assert slope(taut, workbook(taut, {"Data": grid(*rows)})) == 2


def test_commas_in_a_column_of_words_stay(taut):
    cells = ["1,5", "red", "green", "blue"]
    assert shown(taut, cells) == cells


@pytest.mark.parametrize(
    ("saved", "calc"),
    [
        ("<c><f>A2</f><v>0</v></c>", 'fullCalcOnLoad="1"'),
        ("<c><f>A2</f><v>0</v></c>", 'calcMode="manual" calcOnSave="0"'),
        ('<c t="str"><f>A2</f><v></v></c>', 'fullCalcOnLoad="true"'),
        ('<c t="str"><f>A2</f></c>', ""),
        ("<c><f>A2</f></c>", ""),
    ],
)
def test_a_formula_that_was_never_calculated_spoils_only_its_column(taut, saved, calc):
    rows = grid(["x", "z", "y"], [1, 5, 2], [2, saved, 4], [4, saved, 8], [8, 1, 16])
    book = workbook(taut, {"Data": rows}, calc=calc)
    assert "B3 was never calculated" in taut.error("fit", book, "y ~ z")
    assert slope(taut, book) == 2


def test_an_array_formula_that_was_never_calculated_spoils_all_its_columns(taut):
    array = '<c><f t="array" ref="B2:C3">A2:A3*{2,3}</f><v>0</v></c>'
    rows = grid(["x", "z", "y"], [1, array, 0], [2, 0, 0])
    book = workbook(taut, {"Data": rows}, calc='fullCalcOnLoad="1"')
    assert "C2 was never calculated" in taut.error("fit", book, "y ~ x")


def test_a_calculated_formula_may_be_zero(taut):
    rows = grid(["x", "y"], *([x, formula("A2*2", 2 * x)] for x in (0, 1, 5)))
    assert slope(taut, workbook(taut, {"Data": rows}, calc='fullCalcOnLoad="1"')) == 2
    rows = grid(["x", "y"], [0, formula("A2*2", 0)], [1, 2], [5, 10])
    assert slope(taut, workbook(taut, {"Data": rows})) == 2


@pytest.mark.parametrize(
    "summary",
    [
        [formula("SUM(A2:A4)"), formula("SUM(B2:B4)")],
        [formula("SUBTOTAL(9,$A$2:$A$4)", 3), formula("SUBTOTAL(9,B2:B4)", 99)],
        ["Spread", formula("_xlfn.STDEV.S(B2:B4)", 3.03)],
        ["Mean", formula("ROUND(AVERAGE(B2:B4),1)")],
        ["Last two", formula("SUM(B3:B4)")],
        ["Ends", formula("B2+B4")],
        ["All", formula("SUBTOTAL(109,Sales[y])", 99)],
    ],
)
def test_formulas_that_sum_up_their_column_are_no_row(taut, summary):
    book = workbook(taut, {"Data": line(2) + grid(summary, [9, 18])})
    assert slope(taut, book) == 2
    assert "Row 5 " in note(taut, book, "totals_row")


def test_running_sums_are_data(taut):
    rows = [
        [formula(f"MAX(A$1:A{n - 1})+1", n), formula(f"SUM(A$2:A{n})", n * n)] for n in (2, 3, 4)
    ]
    book = workbook(taut, {"Data": grid(["x", "y"], *rows, [7, formula("SUM(B2:B4)", 29)])})
    assert taut.json("fit", book, "y ~ x")["rows"]["used"] == 4


def test_hidden_rows_are_read_and_named(taut):
    hidden = grid([5, 10], [6, 12]).replace("<row>", '<row hidden="1">')
    book = workbook(taut, {"Data": line(2) + hidden + '<row hidden="1"/>'})
    assert taut.json("fit", book, "y ~ x")["rows"]["used"] == 5
    assert "2 rows of b.xlsx" in (message := note(taut, book, "hidden_rows")) and "row 5" in message
    assert not note(taut, workbook(taut, {"Data": line(2)}), "hidden_rows")


def test_merged_cells_fill_their_rows_but_a_title_stays_one(taut):
    blank = "<c/>"
    rows = [
        ["Trial", blank, blank, (45810, DATE)],
        ["dose", "x", "y", "z"],
        ['low, "a"', 1, 1, 7],
        [blank, 2, 3],
        [blank, 3, 2],
        ["high", 1, 9],
        [blank, 2, 8, 1],
    ]
    book = workbook(
        taut, {"Data": grid(*rows)}, merges=["A6:A7", "A1:C1", "D3:D5", "A3:A5", "C6:D6"]
    )
    taut.output("fit", book, "y ~ x", "--save", "m.json")
    output = taut.output("predict", "m.json", book, "--keep", "dose,z")
    filled = [(row["dose"], row["z"]) for row in csv.DictReader(io.StringIO(output))]
    assert filled == [('low, "a"', "7")] * 3 + [("high", "9"), ("high", "1")]


@pytest.mark.parametrize(
    ("rows", "word"),
    [
        (grid([1, "<c><f>A1*2</f><v/></c>"]), "B5 was never calculated"),
        (grid([1, '<c t="s"><v>7</v></c>']), "damaged"),
        (grid(['<c r="B5"><v>1</v></c>', '<c r="A5"><v>1</v></c>']), "damaged"),
        (grid(['<c r="ZZZZ5"><v>1</v></c>']), "damaged"),
        ('<row r="2"><c><v>1</v></c></row>', "damaged"),
        ("<row>", "damaged"),
    ],
)
def test_a_faulty_sheet_is_refused(taut, rows, word):
    assert word in taut.error("fit", workbook(taut, {"Data": line(2) + rows}), "y ~ x")


def test_a_workbook_may_come_through_a_pipe(taut):
    whole = (taut.folder / workbook(taut, {"Data": line(2)})).read_bytes()
    assert taut.json("fit", "-", "y ~ x", stdin=whole)["rows"]["used"] == 3


def test_other_archives_are_named(taut):
    whole = (taut.folder / workbook(taut, {"Data": line(2)})).read_bytes()
    assert "damaged" in taut.error("fit", taut.write("cut.xlsx", whole[:-40]), "y ~ x")
    with zipfile.ZipFile(taut.folder / "d.zip", "w") as archive:
        archive.writestr("d.csv", "x,y\n")
    assert "unzip" in taut.error("fit", "d.zip", "y ~ x")


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_changed_byte_is_noticed(taut, method):
    path = taut.folder / workbook(taut, {"Data": long_sheet()}, method=method)
    taut.output("fit", path.name, "y ~ x")
    changed = bytearray(path.read_bytes())
    middle = len(changed) // 2
    changed[middle if method else changed.index(b"<v>10<", middle) + 3] ^= 2
    assert "damaged" in taut.error("fit", taut.write("c.xlsx", bytes(changed)), "y ~ x")


def long_sheet(change=lambda _, row: row):
    """Rows enough for several threads, with gaps, and a last column that only late rows have."""
    rows = ['<row r="1">' + "".join(map(cell, ["x", "y", "z"])) + "</row>"]
    for n in range(2, 30000):
        cells = [n % 97, n * n % 101] + [1] * (n > 29000)
        if n % 1000:
            rows.append(change(n, f'<row r="{n}">{"".join(map(cell, cells))}</row>'))
    return "".join(rows)


@pytest.mark.parametrize(
    "change",
    [
        lambda _, row: row,
        lambda n, row: row + f"<!-- {row} -->" * (n > 9000),
        lambda n, row: row.replace(f' r="{n}"', "") if n > 9000 else row,
        lambda _, row: row.replace("><", ">\n\t<").replace('" ', '"  ').replace('">', '" >'),
        lambda _, row: row.replace('"', "'"),
        lambda n, row: row.replace("1<", "&#49;<") if n % 7000 == 1 else row,
        lambda _, row: row.replace("<v>", '<f t="a>b">A1&lt;2</f><y:z xmlns:y="u"/><v>'),
    ],
    ids=["plain", "comments", "no numbers", "spaces", "apostrophes", "references", "formulas"],
)
def test_a_long_sheet_reads_as_its_table_however_it_is_written(taut, change):
    workbook(taut, {"s": long_sheet(change)})
    rows = "".join(f"{n % 97},{n * n % 101}\n" for n in range(2, 30000) if n % 1000)
    expected = taut.estimates("fit", taut.write("t.csv", "x,y\n" + rows), "y ~ x")
    for threads in "13":
        assert taut.estimates("fit", "b.xlsx", "y ~ x", "--threads", threads) == expected


def test_text_late_in_a_long_sheet_keeps_its_characters(taut):
    late = f'<row r="20001">{cell(1)}{cell("&lt;a&gt; &amp;amp; &quot;é&apos;")}</row>'
    workbook(taut, {"s": long_sheet(lambda n, row: late if n == 20001 else row)})
    taut.output("fit", taut.write("t.csv", "x,w\n1,2\n2,4\n"), "w ~ x", "--save", "m.json")
    output = taut.output("predict", "m.json", "b.xlsx", "--keep", "y", "--verbatim")
    assert "<a> &amp; \"é'" in [row["y"] for row in csv.DictReader(io.StringIO(output))]


@pytest.mark.parametrize(
    ("late_row", "words"),
    [
        (f'<row r="20001">{cell("oops")}{cell(1)}</row>', "b.xlsx:20001:"),
        ('<row r="20001"><c><f>A1</f></c></row>', "b.xlsx:20001:"),
        (f'<row r="5">{cell(1)}</row>', "out of order"),
        ('<row r="20001"><c><v>1</c></v></row>', "damaged"),
        ('<row r="20001"><c><v>&one;</v></c></row>', "damaged"),
    ],
)
def test_a_late_fault_in_a_long_sheet_is_found(taut, late_row, words):
    workbook(taut, {"s": long_sheet(lambda n, row: late_row if n == 20001 else row)})
    assert words in taut.error("fit", "b.xlsx", "y ~ x", "--threads", "3")
