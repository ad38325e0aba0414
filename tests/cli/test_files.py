"""Files as people save them: each reads as its clean twin does, or is refused with the cause."""

import csv
import gzip
import io
import json
import os
import subprocess
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from readings import CLEAN, ROWS, codes, column, fit, refusal, types, values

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


@pytest.mark.parametrize("first", ["1.5", "2025-01-31"])
def test_a_repeated_header_is_named(taut, first):
    message = refusal(taut, column([first] * 3) * 2, formula="y ~ x")
    assert "d.csv:5:" in message
    assert "header" in message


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
