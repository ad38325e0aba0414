"""How the command reads a file, for the tests of files, cells and dates."""

import csv
import datetime
import io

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


def types(taut, content, *options):
    shown = taut.json("inspect", taut.write("d.csv", content), *options)
    return {each["name"]: each["type"] for each in shown["columns"]}
