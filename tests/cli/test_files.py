"""Files as people save them: each reads as its clean twin does, or is refused with the cause."""

import csv
import datetime
import gzip
import io
import json
import os
import subprocess
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

CLEAN = "shop,x,y\na,1.5,3\nb,2,5.25\na,4,9\nb,-7,16\na,8,18\n"
ROWS = CLEAN.partition("\n")[2]
EPOCH = datetime.datetime(1970, 1, 1)


def fit(taut, content, *options, formula="y ~ ."):
    return taut.json("fit", taut.write("d.csv", content), formula, *options)


def refusal(taut, content, *options, formula="y ~ .", status=1):
    return taut.error("fit", taut.write("d.csv", content), formula, *options, status=status)


def codes(result):
    return [note["code"] for note in result.get("notes", [])]


def column(cells, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([["x", "y"], *([c, 1] for c in cells)])
    return text.getvalue()


def values(taut, cells, *options, delimiter=",", trained_on=("10", "20")):
    """The column x as numbers, through a model that predicts x itself. None is missing."""
    taut.write("train.csv", column(trained_on))
    taut.output("fit", "train.csv", "y ~ x", "--coef", "0,1", "--save", "m.json")
    data = taut.write("d.csv", column(cells, delimiter))
    lines = taut.output("predict", "m.json", data, *options).splitlines()[1:]
    return [None if line == "NA" else float(line) for line in lines]


def moments(taut, cells, *options):
    days = values(taut, cells, *options, trained_on=("2025-01-01", "2025-01-02"))
    return [str(EPOCH + datetime.timedelta(seconds=round(day * 86400))) for day in days]


TWINS = {
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("5.25", '"5,25"'),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "sep line": "sep=;\r\n" + CLEAN.replace(",", ";"),
    "sep line with a tab": "sep=\t\n" + CLEAN.replace(",", "\t"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.strip(),
    "end-of-file mark": CLEAN + "\x1a",
    "byte-order mark": "\ufeff" + CLEAN,
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16, big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip in two members": gzip.compress(CLEAN[:20].encode()) + gzip.compress(CLEAN[20:].encode()),
    "gzip with trailing zeros": gzip.compress(CLEAN.encode()) + bytes(300000),
    "aligned by spaces": "  " + CLEAN.replace(",", "   ").replace("\n", " \n "),
    "spaces and decimal commas": CLEAN.replace(",", "  ").replace(".", ","),
    "single spaces": CLEAN.replace(",", " "),
    "gzip of utf-16": gzip.compress(CLEAN.encode("utf-16")),
    "spaces": CLEAN.replace(",", " , "),
    "all quoted": '"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "spaces before quotes": CLEAN.replace("\na,", '\n "a" ,').replace(",x", ', "x"'),
    "blank lines": "\n\n" + CLEAN.replace("\n", "\n  \n", 2) + "\n\n",
    "rows of delimiters below": CLEAN + ",,\n" * 3000,
    "trailing delimiters": CLEAN.replace("\n", ",,\n"),
    "trailing delimiters in rows": "shop,x,y\n" + ROWS.replace("\n", ",\n"),
    "trailing delimiter in the header": "shop,x,y,\n" + ROWS,
    "one trailing delimiter": CLEAN.replace(",9\n", ",9,\n"),
}

SKIPPING = {
    "title": "Sales report\n\n" + CLEAN,
    "title with commas": "Sales, by shop, in 2025, final\n" + CLEAN,
    "title with a comma, over semicolons": "Sales, 2025\n" + TWINS["decimal commas"],
    "padded title": "Sales report,,\n,,\n" + CLEAN,
    "metadata": "Source,Tills\nExported,2025-06-01\n\n" + CLEAN,
    "padded metadata": "Source,Tills,\nExported,2025-06-01,\nRows,5,\n,,\n" + CLEAN,
    "comments": "# from the tills, by shop, daily\n# exported: 2025-06-01\n" + CLEAN,
    "many comments": "# about\n" * 90 + CLEAN,
    "group names": "Where,Figures,\n" + CLEAN,
    "units": "shop,x,y\n,kg,EUR\n" + ROWS,
    "units in brackets": "shop,x,y\n[name],[kg],\n" + ROWS,
    "three rows of header": "shop,x,y\nTicker,ZZ,ZZ\nshop,,\n" + ROWS,
    "names, units and types": "shop,x,y\n,kg,EUR\n,real,real\n" + ROWS,
    "another table": CLEAN + "\nyear,total\n2024,5\n2025,7\n",
    "another table with a title": CLEAN + ",,\nLast year,,\n" + CLEAN,
    "footer": CLEAN + "\nSource: tills\nAll figures are provisional\n",
    "padded footer": CLEAN + ",,\nSource: tills,,\n",
    "code fence": "```csv\n" + CLEAN + "```\n",
}


@pytest.mark.parametrize("form", [*TWINS, *SKIPPING])
def test_a_form_reads_as_the_clean_file(taut, form):
    clean, result = fit(taut, CLEAN), fit(taut, (TWINS | SKIPPING)[form])
    assert result["coefficients"] == clean["coefficients"]
    assert result["rows"] == clean["rows"]
    assert set(codes(result)) == ({"skipped_lines"} if form in SKIPPING else set())


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (CLEAN.replace(",", ":"), ["--delimiter", ":"]),
        (CLEAN.replace(",", " "), ["--delimiter", " "]),
        (CLEAN.replace(",", "\t"), ["--delimiter", "tab"]),
        ('a "stray,title,x\n1,2,3\n' + CLEAN, ["--skip", "2"]),
        (CLEAN.encode("utf-16-le"), ["--encoding", "UTF-16LE"]),
        (CLEAN.encode("cp037"), ["--encoding", "IBM037"]),
    ],
)
def test_options_settle_what_is_not_guessed(taut, content, options):
    assert fit(taut, content, *options)["coefficients"] == fit(taut, CLEAN)["coefficients"]


def test_a_file_without_a_header(taut):
    assert "--no-header" in refusal(taut, "1.5,3\n2,4\n4,8\n")
    result = fit(taut, "1.5,3\n2,4\n4,8\n", "--no-header", formula="V2 ~ V1")
    assert result["rows"]["used"] == 3
    assert result["coefficients"][1]["estimate"] == pytest.approx(2)


@pytest.mark.parametrize("title", ["Sales\n\n", "# about\n", "```\n"])
def test_one_column_may_have_a_title(taut, title):
    assert fit(taut, title + "y\n1\n2\n6\n", formula="y ~ 1")["coefficients"][0]["estimate"] == 3


def test_years_may_name_columns_below_a_title(taut):
    result = fit(taut, "GDP,,\nLand,1990,2000\na,1,2\nb,2,4\nc,5,10\n", formula="`2000` ~ `1990`")
    assert result["coefficients"][1]["estimate"] == pytest.approx(2)


@pytest.mark.parametrize("header", ['"x","y"', '"","x","y"', ",x,y"])
def test_row_names_take_no_name_from_a_column(taut, header):
    result = fit(taut, header + '\n"1",1,2\n"2",5,10\n"3",2,4\n')
    assert [(c["name"], round(c["estimate"])) for c in result["coefficients"][1:]] == [("x", 2)]


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_a_large_pipe_reads_as_a_file_and_leaves_nothing(taut, tmp_path_factory, compress):
    content = (CLEAN + ROWS * 40000).encode()
    folder = tmp_path_factory.mktemp("spool")
    piped = taut.json("fit", "-", "y ~ .", stdin=compress(content), env={"TMPDIR": str(folder)})
    assert piped == fit(taut, content)
    assert not list(folder.iterdir())


def test_gzip_members_with_long_headers_are_all_read(taut):
    member = io.BytesIO()
    with gzip.GzipFile("n" * 200, "wb", fileobj=member) as packed:
        packed.write(ROWS.encode())
    content = gzip.compress(CLEAN.encode()) + member.getvalue() * 3000
    assert fit(taut, content)["rows"]["used"] == 5 * 3001


def test_an_encoding_is_named_and_never_guessed(taut):
    content = (CLEAN + (ROWS * 5000).replace("a,", "caf\xe9,")).encode("latin1")
    message = refusal(taut, content)
    assert "d.csv:7:" in message
    assert "--encoding" in message
    assert fit(taut, content, formula="y ~ x")["rows"]["used"] == 25005
    names = [c["name"] for c in fit(taut, content, "--encoding", "latin1")["coefficients"]]
    assert "shop[café]" in names


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", ["empty"]),
        (b"PAR1\x15\x04\x15", ["Parquet", "Python package"]),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", [".xls", "CSV"]),
        (b"\x7fELF\x02\x01\x01\x00", ["binary"]),
        (b"<!DOCTYPE html>\n<html>", ["web page"]),
        (CLEAN.encode("utf-16-le"), ["--encoding"]),
        (CLEAN.encode("utf-16")[:-1], ["not valid", "UTF-16"]),
        (gzip.compress(CLEAN.encode())[:-6], ["cut short"]),
        (gzip.compress(CLEAN.encode())[:-8] + bytes(8), ["damaged"]),
        (CLEAN + "a,1,500,2\n" + ROWS, ["d.csv:7:", "4 fields"]),
        (CLEAN + "a,1\n", ["d.csv:7:", "2 fields"]),
        (CLEAN + "a,2,\na,1,500,\n" + ROWS, ["d.csv:8:", "4 fields"]),
        (CLEAN + '"a,1,2\n', ["d.csv:7:", "quote"]),
        (CLEAN + '"a,1,2\nb,2,3\n"a",1,2\n', ["d.csv:7:", "quote"]),
        ("shop,x,y\na,trace,\n" + ROWS, ["d.csv:2:", '"trace"', "--na trace"]),
        (CLEAN + 'a,"1,5",2\n' + ROWS, ["d.csv:7:", "--decimal"]),
        (CLEAN + '"a\nb",1,2\n\na,1,?!\na,oops,2\n', ["d.csv:10:", '"?!"']),
        ("x;y\n1.234;1\n2.345;2\n", ["d.csv:2:", "--decimal"]),
        ('x,y\n"1,234",1\n"2,345",2\n', ["d.csv:2:", "--decimal"]),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(taut, content, words):
    message = refusal(taut, content)
    assert all(word in message for word in words), message


@pytest.mark.parametrize(
    "option", ["--delimiter=ab", '--delimiter="', "--decimal=;", "--skip=x", "--encoding=elvish"]
)
def test_a_bad_option_is_bad_usage(taut, option):
    assert option.partition("=")[0] in refusal(taut, CLEAN, option, status=2)


@pytest.mark.parametrize(
    ("delimiter", "cells"),
    [
        (",", {"1,234.5": 1234.5, "1,234": 1234, "12,34,567": 1234567, "1'234.50": 1234.5}),
        (",", {"$1,200": 1200, "-$5": -5, "$-5": -5, "7": 7, "$ -": 0, "$ 3": 3}),
        (",", {"£7": 7, "-£1,000.5": -1000.5}),
        (",", {"USD 3": 3, "4 USD": 4}),
        (",", {"12.5%": 12.5, "-3 %": -3, "0": 0, "(2%)": -2}),
        (",", {"(4.5)": -4.5, "($1,000.00)": -1000, "6-": -6}),
        (",", {"\u22122.5": -2.5, "\uff11\uff12": 12, "+3": 3, ".5": 0.5, "5.": 5, "1E3": 1000}),
        (";", {"1.234,5": 1234.5, "1.234": 1234, "1\u00a0234,5 €": 1234.5, "1,5E+02": 150}),
        (";", {"0,125": 0.125, "1,250": 1.25, "R$ 2,5": 2.5}),
        (",", dict.fromkeys(["", "NA", "n/a", "NaN", "NULL", "?", "#DIV/0!", "#N/A"]) | {"1": 1}),
    ],
)
def test_numbers_as_people_write_them(taut, delimiter, cells):
    assert values(taut, cells, delimiter=delimiter) == list(cells.values())


@pytest.mark.parametrize("rows", [3, 5000])
@pytest.mark.parametrize(
    ("usual", "odd", "words"),
    [
        ("5%", "0.07", "holds percentages"),
        ("5%", "$5", "holds percentages"),
        ("0.07", "5%", "without a percent sign"),
        ("$5", "€7", "amounts in $"),
        ("£5", "$7", "amounts in £"),
    ],
)
def test_a_column_on_two_scales_is_refused(taut, rows, usual, odd, words):
    message = refusal(taut, column([usual] * rows + [odd] + [usual] * 2))
    assert f"d.csv:{rows + 2}:" in message
    assert words in message


@pytest.mark.parametrize("form", ["%b-%y", "%m/%Y", "%Y %b"])
def test_months_as_spreadsheets_show_them(taut, form):
    months = [datetime.datetime(1999 + i // 12, 1 + i % 12, 1) for i in range(40)]
    cells = [month.strftime(form) for month in months]
    assert moments(taut, cells) == list(map(str, months))
    assert len(fit(taut, column(cells), formula="y ~ x")["coefficients"]) == 2


@pytest.mark.parametrize("first", ["1.5", "2025-01-31"])
def test_a_repeated_header_is_named(taut, first):
    message = refusal(taut, column([first] * 3) * 2, formula="y ~ x")
    assert "d.csv:5:" in message
    assert "header" in message


@pytest.mark.parametrize("threads", ["1", "3"])
def test_a_sparse_column_is_typed_by_values_anywhere_in_a_long_file(taut, threads):
    """The quoted lines look like rows with a word in that column, and mislead a thread's guess."""
    rows = [f'{i % 7},{i % 5},"' + "1,2,a,word\n" * 20 + '",\n' for i in range(30000)]
    rows[0] = "1,2,a,\n" * 3000
    rows[9000:30000:5000] = [f"1,2,a,{cell}\n" for cell in ("2025-01-31", "NA", "7", "8", "9")]
    path = taut.write("d.csv", "x,y,text,late\n" + "".join(rows))
    message = taut.error("fit", path, "y ~ late", "--threads", threads)
    assert f"d.csv:{3002 + 8999 * 21}: " in message
    assert "holds numbers" in message


def test_totals_below_a_long_table_are_checked_against_all_of_it(taut):
    rows = [(i % 1009, i * i % 997) for i in range(400000)]
    table = "shop,x,y\n" + "".join(f"a,{x}.25,{y}\n" for x, y in rows)
    x, y = sum(x + 0.25 for x, _ in rows), sum(y for _, y in rows)
    assert "totals_row" in codes(fit(taut, f"{table}Total,{x},{y}\n", formula="y ~ x"))
    assert "d.csv:400002:" in refusal(taut, f"{table}Total,{x},{y + 1}\n", formula="y ~ x")


def test_a_whole_month_is_its_first_day(taut):
    assert moments(taut, ["2011-12", "2012-01", "Feb 2012", "March 2012"]) == [
        f"{month}-01 00:00:00" for month in ["2011-12", "2012-01", "2012-02", "2012-03"]
    ]
    months = column(f"2011-{month:02}" for month in range(1, 13))
    assert len(fit(taut, months, formula="y ~ x")["coefficients"]) == 2


@pytest.mark.parametrize(
    "cells",
    [
        ["2009-10", "2010-11", "2011-12"],
        ["1001-01", "1001-02", "1002-01"],
        ["MAR-10", "MAR-11", "MAR-12"],
    ],
)
def test_seasons_and_codes_are_not_months(taut, cells):
    assert len(fit(taut, column(cells * 2), formula="y ~ x")["coefficients"]) == 3


def test_a_month_among_days_is_refused(taut):
    content = column(["2024-01-05", "2024-01-06", "2024-01", "2024-01-08"])
    assert "d.csv:4:" in refusal(taut, content, formula="y ~ x")


def test_two_currencies_are_refused_after_rows_with_none(taut):
    assert "amounts in $" in refusal(taut, column(["1"] * 5000 + ["$5"] * 500 + ["€7", "2"]))


def test_a_missing_code_may_stand_among_percentages(taut):
    assert values(taut, ["-999", "-999", "5%"], "--na", "-999") == [None, None, 5]


@pytest.mark.parametrize("cell", ["1,23", "1.2.3", "(5", "--5", "5%%", "$5%", "1 2", "0x1F", "-"])
def test_a_near_miss_is_not_a_number(taut, cell):
    assert "d.csv:5:" in refusal(taut, column(["1.5", "2.5", "3.5", cell]))


def test_measurements_with_units_do_not_become_a_factor(taut):
    assert len(fit(taut, column(["1.5 kg", "2 kg", "2 kg"]))["coefficients"]) == 2
    assert len(fit(taut, column(f"{n}°C" for n in range(30)))["coefficients"]) == 2
    assert fit(taut, column(["36 months", "60 months"] * 2))["rows"]["used"] == 4


def test_a_numeric_missing_code_matches_by_value(taut):
    cells = ["-200", "-200,0", "1,5", "none"]
    got = values(taut, cells, "--na=-200", "--na", "none", delimiter=";")
    assert got == [None, None, 1.5, None]


@pytest.mark.parametrize(("evidence", "first"), [("0,5", 1.234), ("0.5", 1234)])
def test_a_late_cell_settles_the_decimal_mark(taut, evidence, first):
    got = values(taut, ["1,234"] + ["7"] * 300000 + [evidence], delimiter=";")
    assert (got[0], got[-1]) == (first, 0.5)


def test_columns_may_differ_in_their_decimal_marks(taut):
    result = fit(taut, "x;y\n1,5;3.0\n2,25;4.5\n4,125;8.250\n")
    assert result["coefficients"][1]["estimate"] == pytest.approx(2)


def test_a_column_whose_first_value_comes_late_gets_its_type(taut):
    result = fit(taut, "g,y\n" + ",1\n" * 100000 + "a,1\nb,4\nb,6\n", formula="y ~ g")
    assert (result["coefficients"][1]["name"], result["rows"]["used"]) == ("g[b]", 3)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2025-01-31", "2025/1/31", "2025.01.31", "31 Jan 2025", "31-JAN-25"], "01-31 00:00:00"),
        (["January 31st, 2025", "Fri, 31 Jan 2025", "31Jan2025", "31.1.2025"], "01-31 00:00:00"),
        (["1/31/25 2:30 PM", "1/31/2025 14:30", "1/31/2025 14:30:00"] * 2, "01-31 14:30:00"),
        (["2025-01-31T16:30+02:00", "2025-01-31 14:30:00.2Z"], "01-31 14:30:00"),
    ],
)
def test_dates_as_people_write_them(taut, monkeypatch, cells, expected):
    monkeypatch.setenv("TZ", "America/New_York")
    assert moments(taut, cells) == ["2025-" + expected] * len(cells)


@pytest.mark.parametrize(("evidence", "first"), [("13/01/2025", "02-01"), ("1/13/2025", "01-02")])
def test_the_whole_column_decides_between_day_and_month(taut, evidence, first):
    got = moments(taut, ["01/02/2025"] * 100000 + [evidence])
    assert (got[0][:10], got[-1][:10]) == ("2025-" + first, "2025-01-13")


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (["01.02.2025", "03.04.2025"], ["d.csv:2:", "'%d.%m.%Y'", "'%m.%d.%Y'"]),
        (["24/01/05", "24/01/06", "24/01/31"], ["d.csv:2:", "'%y/%m/%d'"]),
        (["Jan-30", "Jan-31", "Feb-01"], ["d.csv:2:", "'%b-%y'", "'%b-%d'"]),
        (["13/01/2025", "14/01/2025", "01/15/2025"], ["d.csv:4:", "day first"]),
        (["2025-02-27", "2025-02-28", "2025-02-29"], ["d.csv:4:", "2025-02-29"]),
    ],
)
def test_unclear_or_impossible_dates_are_refused(taut, cells, words):
    message = refusal(taut, column(cells), formula="y ~ x")
    assert all(word in message for word in words), message


@pytest.mark.parametrize(
    ("cell", "form"), [("01/02/2025", "%d/%m/%Y"), ("20250201", "%Y%m%d"), ("Feb 2025", "%b %Y")]
)
def test_a_date_format_settles_it(taut, cell, form):
    assert moments(taut, [cell], "--date-format", form) == ["2025-02-01 00:00:00"]


@pytest.mark.parametrize(
    ("cells", "options", "is_level"),
    [
        (("a", "NA"), [], True),
        (('"a"', '"NA"'), [], True),
        (('"a"', "NA"), [], False),
        (("a", "NA"), ["--na", "NA"], False),
    ],
)
def test_na_in_text_is_a_level_unless_r_wrote_it(taut, cells, options, is_level):
    result = fit(taut, 'g,y\n{0},1\n{0},2\n{1},4\n"b",6\n'.format(*cells), *options)
    assert result["rows"]["used"] == (4 if is_level else 3)
    assert ("na_level" in codes(result)) == is_level


def test_a_number_is_one_level_however_it_is_written(taut):
    result = fit(taut, "x,y\n2,1\n2.0,2\n02,3\n3,7\nmany,9\n", formula="y ~ factor(x)")
    assert [round(c["estimate"]) for c in result["coefficients"]] == [2, 5, 7]


@pytest.mark.parametrize(
    "last", ["Total,8.5,51.25", "TOTAL:,,51.3\n\n", "Total sales,1.7,51.25", ",,\nTotal,8.5,51.25"]
)
def test_a_totals_row_that_adds_up_is_left_out(taut, last):
    result = fit(taut, CLEAN + last)
    assert result["coefficients"] == fit(taut, CLEAN)["coefficients"]
    assert (codes(result), result["rows"]["read"]) == (["totals_row"], 5)


@pytest.mark.parametrize("below", ["Average,1.7,10.25\n", "Source: tills,,\n"])
def test_totals_are_found_above_an_average_or_a_remark(taut, below):
    result = fit(taut, CLEAN + "Total,8.5,51.25\n" + below)
    assert result["rows"] == fit(taut, CLEAN)["rows"]
    assert "totals_row" in codes(result)


def test_a_totals_row_that_does_not_add_up_is_queried(taut):
    message = refusal(taut, CLEAN + "Total,8.5,60\n")
    assert all(word in message for word in ["d.csv:7:", "51.25", "--where"]), message
    assert fit(taut, CLEAN + "Total,8.5,60\n", "--where", 'shop != "Total"')["rows"]["used"] == 5


@pytest.mark.parametrize(
    "last", ["Total,1,2\nb,1,2\nTotal,3,4\n", "a,1,2\nb,1,2\nTotal Recall,3,4\n"]
)
def test_a_level_called_total_is_data(taut, last):
    assert fit(taut, CLEAN + last)["rows"]["used"] == 8


@pytest.mark.parametrize("content", ["x\n1\n\n3\n\n", "x,z\n1,a\n,\n\n3,b\n"])
def test_an_empty_row_keeps_predictions_aligned(taut, content):
    values(taut, ["1"])
    assert taut.output("predict", "m.json", taut.write("n.csv", content)).split()[1:] == [
        "1",
        "NA",
        "3",
    ]


def test_inspect_shows_each_decision(taut):
    content = "Report\n\nday;price\n;EUR\n13.01.2025;1.234,5 €\n14.01.2025;2,5 €\nTotal;1.237 €\n"
    shown = json.dumps(taut.json("inspect", taut.write("d.csv", gzip.compress(content.encode()))))
    decisions = ["gzip", "semicolon", "line 3", "line 4", "day first", "decimal comma"]
    assert all(word in shown for word in [*decisions, "thousands", "currency", "totals"]), shown


@settings(max_examples=60)
@given(st.lists(st.text(' ,;"\n\r\tab1é', max_size=12), min_size=1, max_size=20))
def test_text_written_by_a_csv_library_comes_back_unchanged(taut, cells):
    taut.output("fit", taut.write("t.csv", CLEAN), "y ~ x", "--save", "m.json")
    with (taut.folder / "d.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("x", "note"), *enumerate(cells)])
    output = taut.output("predict", "m.json", "d.csv", "--keep", "note", "--verbatim")
    assert [row["note"] for row in csv.DictReader(io.StringIO(output, newline=""))] == cells


def test_results_do_not_depend_on_threads_when_quoted_lines_look_like_rows(taut, kernel):
    rows = "".join(f'{i},{2 * i + i % 3},"a\n9,9,b\n9,9,c",5" nail\n' for i in range(120000))
    results = [fit(taut, "x,y,memo,item\n" + rows, "--threads", n, formula="y ~ x") for n in (1, 3)]
    assert results[0] == results[1]
    assert results[0]["rows"]["read"] == 120000


def types(taut, content, *options):
    shown = taut.json("inspect", taut.write("d.csv", content), *options)
    return {each["name"]: each["type"] for each in shown["columns"]}


def days_between(taut, name, cells, *options):
    """From the first cell to the second, by the slope of a line through them."""
    content = f"{name},y\n{cells[0]},0\n{cells[1]},1\n"
    return 1 / fit(taut, content, *options, formula=f"y ~ `{name}`")["coefficients"][1]["estimate"]


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("20141013T093000", "2014-10-13 09:30:00"),
        ("20141013T0930+0200", "2014-10-13 07:30:00"),
        ("2015Q4", "2015-10-01 00:00:00"),
        ("Q2 2015", "2015-04-01 00:00:00"),
        ("2015M07", "2015-07-01 00:00:00"),
        ("2020-W53", "2020-12-28 00:00:00"),
        ("2025-W01-7", "2025-01-05 00:00:00"),
        ("9999-12-31", "9999-12-31 00:00:00"),
    ],
)
def test_periods_and_compact_stamps_are_dates(taut, cell, moment):
    assert moments(taut, [cell]) == [moment]
    assert types(taut, column([cell] * 2))["x"] == "date"


@pytest.mark.parametrize(
    ("name", "cells", "days"),
    [
        ("Date", [20241231, 20250102], 2),
        ("OrderDate", [45810, 45812.5], 2.5),
        ("month", [202412, 202502], 62),
        ("time", [202412312300, 202501010500], 0.25),
        ("timestamp", [1700000000, 1700043200], 0.5),
        ("timestamp", [1700000000000, 1700043200000], 0.5),
        ("price", [45810, 45812], 2),
    ],
)
def test_numbers_under_the_name_of_a_date(taut, name, cells, days):
    assert days_between(taut, name, cells) == pytest.approx(days)


@pytest.mark.parametrize("name", ["price", "Sales to date", "time", "update"])
def test_other_numbers_are_not_dates(taut, name):
    assert types(taut, f"{name},y\n45810,1\n45900,2\n")[name] == "number"


@pytest.mark.parametrize(
    "form", ["%G %V %u", "%Y %W %w", "%Y %U %a", "%Y/%j", "%y|%m|%d %I.%M %p", "%d %b %Y %Z"]
)
def test_a_format_reads_what_strftime_wrote(taut, monkeypatch, form):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    start = datetime.datetime(2019, 12, 20, tzinfo=datetime.UTC)
    days = [start + datetime.timedelta(days=i) for i in range(0, 2600, 3)]
    got = moments(taut, [day.strftime(form) for day in days], "--date-format", form)
    assert got == [str(day.replace(tzinfo=None)) for day in days]


def test_seconds_since_1970_do_not_depend_on_the_zone(taut, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    assert moments(taut, ["1700000000"], "--date-format", "%s") == ["2023-11-14 22:13:20"]
    assert types(taut, "t,y\n1700000000,5\n", "--date-format", "%s") == {"t": "date", "y": "number"}


@pytest.mark.parametrize("form", ["%Y %V", "%G-%m", "%W", "%Y %Q", "%Y%"])
def test_a_format_that_makes_no_date_is_refused(taut, form):
    assert "--date-format" in refusal(taut, CLEAN, "--date-format", form, status=2)


def test_a_zone_name_is_refused_with_a_way_out(taut):
    content = column(["2025-01-01 10:00 IST", "2025-01-02 10:00 IST"])
    assert "IST" in refusal(taut, content, "--date-format", "%F %R %Z", formula="y ~ x")
    assert types(taut, content, "--date-format", "%F %R IST")["x"] == "date"


@pytest.mark.parametrize("years", [(1960, 1989), (1928, 2021), (1951, 1966), (2025, 2055)])
@pytest.mark.parametrize("step", [1, -1])
def test_two_digit_years_make_one_run(taut, years, step):
    first, last = (datetime.datetime(year, 1, 13) for year in years)
    days = [first + datetime.timedelta(days=i) for i in range(0, (last - first).days, 3)][::step]
    assert moments(taut, [day.strftime("%m/%d/%y") for day in days]) == list(map(str, days))


def test_two_digit_years_that_fill_a_century_are_refused(taut):
    content = column(f"12/31/{year % 100:02}" for year in range(1920, 2025))
    assert "four digits" in refusal(taut, content, formula="y ~ x")


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y"])
def test_dates_that_a_spreadsheet_half_converted(taut, form):
    days = [datetime.datetime(2024, 3, 1) + datetime.timedelta(days=i) for i in range(50)]
    cells = [day.strftime("%Y-%d-%m" if day.day <= 12 else form) for day in days]
    assert moments(taut, cells) == list(map(str, days))
    assert "swapped_dates" in codes(fit(taut, column(cells), formula="y ~ x"))
    joined = [day.strftime("%Y-%m-%d" if day.day <= 12 else form) for day in days[:30]]
    assert moments(taut, joined) == list(map(str, days[:30]))


@pytest.mark.parametrize(
    "cells",
    [
        {"74 bhp": 74, "88.5 BHP": 88.5, "1,200 bhp": 1200, "7": 7, "-2.5bhp": -2.5},
        {"1 year": 1, "2 years": 2, "10 years": 10, "4 years": 4},
        {"950": 950, "1.2K": 1200, "3M": 3e6, "0.07bn": 7e7},
        {"$50K": 50000, "$75.5K": 75500},
        {"1:30": 1.5 / 24, "26:00": 26 / 24, "0:07": 7 / 1440, "2:41": 161 / 1440},
        {"0:00:09": 9 / 86400, "1:23.5": 83.5 / 86400, "3:00:00": 0.125, "0:01:01": 61 / 86400},
        {".": None, "..": None, "...": None, "4": 4},
    ],
)
def test_numbers_with_something_more(taut, cells):
    assert types(taut, column(cells))["x"] == "number"
    assert values(taut, cells) == [v and pytest.approx(v, rel=1e-14) for v in cells.values()]


@pytest.mark.parametrize(
    ("usual", "hint"), [("<0.5", "'<0.5'"), ("-", "--na='-'"), ("ND", "--na ND"), ("*", "'*'")]
)
def test_stand_ins_do_not_make_levels_of_numbers(taut, usual, hint):
    content = column([usual] * 30 + ["0.6", "1.25", "0.9", "2.2", "3.1", "1.4"])
    assert hint in refusal(taut, content)
    assert fit(taut, content, f"--na={usual}", formula="y ~ x")["rows"]["used"] == 6


def test_minutes_and_hours_are_not_mixed_up(taut):
    assert "h:mm:ss" in refusal(taut, column(["25:30", "52:11", "1:55:03", "4:01:40"]))


def test_two_units_are_refused_with_both(taut):
    message = refusal(taut, "fuel use,y\n" + "1.5 kmpl,1\n" * 2000 + "2.5 km/kg,2\n")
    assert all(word in message for word in ["d.csv:2002:", "kmpl", "km/kg", "factor(`fuel use`)"])


@pytest.mark.parametrize(
    "cells",
    [
        [f"{i}. Label" for i in range(20)],
        [f"{i} {name} St" for i, name in enumerate("ABCDEFGHIJKLMNOP")],
        [f"{row}{seat}" for row in range(9) for seat in "ABC"],
        [f"{hour}:00" for hour in range(24)],
        ["1Story", "1.5Fin", "2Story"],
        ["<18", "18-65", ">65"],
    ],
)
def test_labels_with_numbers_in_them_are_levels(taut, cells):
    assert types(taut, column(cells * 3))["x"] == "text"


def test_codes_that_are_one_number_are_pointed_out(taut):
    result = fit(taut, column(["1.1", "1.10", "1.2"] * 2), formula="y ~ factor(x)")
    assert "similar_levels" in codes(result)


@pytest.mark.parametrize("first", ["F,0.899,10.9", "Bob,34,12", "2025-01-01,1,2", "M,1,2"])
def test_a_first_row_of_data_is_not_lost(taut, first):
    label = "2025-01-02" if first[0] == "2" else "M"
    content = f"{first}\n{label},3,4\n{label},5,9\n"
    assert "--no-header" in refusal(taut, content)
    assert fit(taut, content, "--no-header", formula="V3 ~ V2")["rows"]["used"] == 3


@pytest.mark.parametrize("header", ["id,1,2", "land,2025,2024", ",14.5,2.25", "name,0,1"])
def test_numbers_may_name_columns(taut, header):
    assert len(types(taut, header + "\na,3,4\nb,5,9\n")) == 3


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (",x,x,y,y\n,mean,sd,mean,sd\nshop,,,,", "shop x_mean x_sd y_mean y_sd"),
        ("shop,x,,y,\n,mean,sd,mean,sd", "shop x_mean x_sd y_mean y_sd"),
        ("shop,x,,y,\nshop,mean,sd,mean,sd", "shop x_mean x_sd y_mean y_sd"),
        (",x,,y,\nshop,a,b,c,d", "shop a b c d"),
        ("where,x,x,y,y\nshop,a,b,c,d", "shop a b c d"),
        ("Price,a,b,c,d\nTicker,Z,Z,Z,Z\nshop,,,,", "shop a b c d"),
    ],
)
def test_rows_of_header_are_joined_where_names_need_it(taut, header, names):
    rows = "".join(f"s{i},{i},2.5,{i * i},4\n" for i in range(5))
    assert list(types(taut, f"{header}\n{rows}")) == names.split()
    assert taut.json("fit", "d.csv", f"{names.split()[1]} ~ 1")["rows"]["read"] == 5


def test_aligned_cells_may_hold_single_spaces(taut):
    content = "city name   x   y\nNew York    1   2.5\nRome        2   4\nSan Jose    4   9\n"
    assert types(taut, content) == {"city name": "text", "x": "number", "y": "number"}
    assert types(taut, "top speed\n74 mph\n80.5 mph\n") == {"top speed": "number"}


def test_another_table_can_be_read_as_the_note_says(taut):
    content = SKIPPING["another table"]
    assert "--skip 7" in fit(taut, content)["notes"][0]["message"]
    assert list(types(taut, content, "--skip", "7")) == ["year", "total"]


def test_standard_input_may_be_non_blocking(taut):
    reading, writing = os.pipe()
    os.set_blocking(reading, False)
    arguments = [taut.program, "fit", "-", "y ~ .", "--json"]
    with subprocess.Popen(arguments, stdin=reading, stdout=subprocess.PIPE) as process:
        time.sleep(0.2)
        os.write(writing, CLEAN.encode())
        os.close(writing)
        os.close(reading)
        assert json.load(process.stdout)["rows"]["used"] == 5


def predicted(taut, train, new, *options):
    """The new file's x, as read by a model that predicts x itself."""
    arguments = ["fit", taut.write("t.csv", train), "y ~ x", "--coef", "0,1", "--save", "m.json"]
    taut.output(*arguments, *options)
    done = taut.run("predict", "m.json", taut.write("n.csv", column(new)))
    return done.stderr if done.returncode else done.stdout.split()[1:]


@pytest.mark.parametrize(
    ("train", "options", "new", "expected"),
    [
        (["1.422,8", "2,5"], [], ["1.250", "7"], ["1250", "7"]),
        (["1.422,8", "2,5"], [], ["1.250", "7.5"], ["1.25", "7.5"]),
        (["3", "-200", "5"], ["--na=-200"], ["-200.0", "4"], ["NA", "4"]),
        (["3", "none", "5"], ["--na=none"], ["none", "none", "4"], ["NA", "NA", "4"]),
        (["13/01/1970", "14/01/1970"], [], ["01/02/1970"], ["31"]),
        (["13/01/1970", "14/01/1970"], [], ["01/02/1970", "01/14/1970"], ["1", "13"]),
        (["70/01/13", "70/01/14"], ["--date-format", "%y/%m/%d"], ["70/02/01"], ["31"]),
        (["12/31/39", "12/31/75"], [], ["12/31/49"], ["-7306"]),
        (["12%", "30%"], [], ["15", "1"], ["15", "1"]),
        (["$12", "$30"], [], ["USD 5", "7"], ["5", "7"]),
        (["900", "1.5K", "2M"], [], ["5K"], ["5000"]),
    ],
)
def test_a_model_settles_what_a_new_file_leaves_open(taut, train, options, new, expected):
    assert predicted(taut, column(train, ";"), new, *options) == expected


@pytest.mark.parametrize(
    ("train", "new", "words"),
    [
        (["12%", "30%"], ["0.12"], ["%", "fractions"]),
        (["0.12", "0.3"], ["12%"], ["%", "fractions"]),
        (["$12", "$30"], ["¥1200"], ["$", "¥"]),
        (["$12", "$30"], ["5"] * 2000 + ["¥1200"], ["$", "¥"]),
        (["1.5 km", "3 km"], ["2 miles"], ["km", "miles"]),
        (["50000", "70000"], ["50K"], ["K", "plain"]),
    ],
)
def test_another_scale_than_the_models_is_refused(taut, train, new, words):
    message = predicted(taut, column(train), new)
    assert all(word in message for word in words), message
