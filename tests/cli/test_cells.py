"""Numbers and levels as people write them, in a training file and in one to predict."""

import pytest

from readings import codes, column, fit, refusal, types, values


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
