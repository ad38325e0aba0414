"""What a model remembers of its training rows: how they were written, and how far they reached."""

import pytest

from test_inference import note

# The training table, the options that read it, new cells of x, and what they stand for.
READINGS = {
    "decimal comma": (
        "x;y\n1.000,5;1000,5\n2,5;2,5\n7,25;7,25\n",
        [],
        ["1.250", "2.100"],
        [1250, 2100],
    ),
    "plain numbers": (
        "x;y\n1.000,5;1000,5\n2,5;2,5\n7,25;7,25\n",
        [],
        ["1250.5", "3"],
        [1250.5, 3],
    ),
    "thousands": ('x,y\n"1,000.5",1000.5\n2.5,2.5\n7,7\n', [], ["1,250", "2,100"], [1250, 2100]),
    "missing code": (
        "x,y\n1,1\n2,2\n-200,6\n4,4\n",
        ["--na=-200"],
        ["3", "-200", "1"],
        [3, None, 1],
    ),
    "day first": (
        "x,y\n01/01/2024,0\n11/01/2024,10\n21/01/2024,20\n",
        [],
        ["01/02/2024", "02/02/2024"],
        [31, 32],
    ),
    "date format": (
        "x,y\n2024|01|01,0\n2024|11|01,10\n2024|21|01,20\n",
        ["--date-format", "%Y|%d|%m"],
        ["2024|01|02", "2024|02|02"],
        [31, 32],
    ),
    "percentages": ("x,y\n10%,1\n20%,2\n50%,5\n", [], ["30%", "45%"], [3, 4.5]),
    "currency": ("x,y\n$10,1\n$20,2\n$50,5\n", [], ["30", "45"], [3, 4.5]),
}


def write_new(taut, cells, targets):
    return taut.write("new.tsv", "x\ty\n" + "".join(map("{}\t{}\n".format, cells, targets)))


@pytest.mark.parametrize("case", READINGS)
def test_new_cells_are_read_as_the_training_cells_were(taut, case):
    table, options, cells, expected = READINGS[case]
    taut.output("fit", taut.write("d.csv", table), "y ~ x", "--save", "m.json", *options)
    write_new(taut, cells, [round(value or 0) + 2 for value in expected])
    printed = taut.output("predict", "m.json", "new.tsv").split()[1:]
    assert [None if p == "NA" else float(p) for p in printed] == pytest.approx(expected)
    misses = [round(value) + 2 - value for value in expected if value]
    for command in [["score", "m.json"], ["evaluate", "d.csv", "y ~ x", *options, "--test-file"]]:
        test = taut.json(*command, "new.tsv")["test"]
        assert test["rows"] == len(misses)
        assert test["mae"] == pytest.approx(sum(misses) / len(misses))


@pytest.mark.parametrize(
    ("trained", "cell", "words"),
    [("{}%", "0.12", ["%"]), ("${}", "¥1200", ["$", "¥"])],
)
def test_another_scale_is_refused(taut, trained, cell, words):
    taut.table("d.csv", {"x": map(trained.format, [10, 20, 50]), "y": [1, 2, 6]})
    taut.output("fit", "d.csv", "y ~ x", "--save", "m.json")
    write_new(taut, [cell, cell], [1, 2])
    for job in [
        ["predict", "m.json"],
        ["score", "m.json"],
        ["evaluate", "d.csv", "y ~ x", "--test-file"],
    ]:
        message = taut.error(*job, "new.tsv")
        assert all(word in message for word in ['"x"', *words])


@pytest.mark.parametrize("unit", ["", "e-200", "e200"])
@pytest.mark.parametrize("terms", ["x", "x:g"])
@pytest.mark.parametrize(
    ("cells", "far"), [([1, 39], 0), ([1, 41], 1), ([-1, 20, 75], 2), ([20] * 5000 + [75], 1)]
)
def test_values_beyond_half_the_training_range_get_a_note(taut, unit, terms, cells, far):
    def write(name, values):
        table = {"x": [f"{value}{unit}" for value in values], "y": range(len(values))}
        return taut.table(name, table | {"g": ["ab"[row % 2] for row in table["y"]]})

    taut.output("fit", write("d.csv", [10, 14, 21, 30]), f"y ~ {terms}", "--save", "m.json")
    messages = [
        taut.run("predict", "m.json", write("new.csv", cells)).stderr,
        note(taut.json("score", "m.json", "new.csv"), "extrapolation"),
    ]
    for message in messages:
        assert ("far outside" in message) == (far > 0)
        assert not far or f"{far} of {len(cells):,} rows" in message
        assert not far or f"x reaches {float(f'{cells[-1]}{unit}'):g}" in message


def test_only_fitted_rows_set_the_range_and_only_predicted_ones_are_held_to_it(taut):
    taut.write("d.csv", "x,w,y\n1,1,1\n2,1,3\n900,1,\n800,0,5\n3,1,4\n700,1,9\n")
    options = ["--weights", "w", "--last", "--test", 1]
    taut.output("evaluate", "d.csv", "y ~ x", *options, "--save", "m.json")
    assert "against 1 to 3" in taut.run("predict", "m.json", "d.csv").stderr
    assert "far outside" not in taut.run("predict", "m.json", "d.csv", "--where", "x < 9").stderr
