"""A pattern or a folder is one table. The oracle is the same rows in a single file."""

import csv
import gzip
import io
import random

import pytest

from test_workbooks import grid, workbook

FORMULA = "y ~ x + shop"


def draw_rows(count, seed=1):
    draw = random.Random(seed)
    shops = ["north", "a, b; c", 'the "old" one', "two\nlines"]
    return [
        {"x": draw.randint(-999, 999) / 4, "shop": draw.choice(shops), "y": draw.randint(0, 99) / 2}
        for _ in range(count)
    ]


def as_text(rows, names=("x", "shop", "y"), mark=".", **dialect):
    out = io.StringIO()
    writer = csv.writer(out, **{"lineterminator": "\n", **dialect})
    writer.writerow(names)
    writer.writerows([str(row[name.lower()]).replace(".", mark) for name in names] for row in rows)
    return out.getvalue()


def save(taut, files):
    for name, content in files.items():
        (taut.folder / name).parent.mkdir(parents=True, exist_ok=True)
        taut.write(name, content)


def notes(taut, *arguments):
    return " ".join(note["message"] for note in taut.json("fit", *arguments)["notes"])


WAYS = [
    as_text,
    lambda rows: as_text(rows, ("y", "X", "shop")),
    lambda rows: as_text(rows, lineterminator="\r\n").rstrip(),
    lambda rows: as_text(rows, lineterminator="\r", quoting=csv.QUOTE_ALL),
    lambda rows: as_text(rows, mark=",", delimiter=";"),
    lambda rows: as_text(rows, ("shop", "y", "x"), delimiter="\t"),
    lambda rows: as_text(rows).encode("utf-16"),
    lambda rows: as_text(rows).encode("utf-8-sig"),
    lambda rows: gzip.compress(as_text(rows).encode()),
    lambda rows: gzip.compress(as_text(rows, ("y", "x", "shop")).encode()),
    lambda rows: "Sales report\n\n" + as_text(rows) + "\nGenerated data\n",
    lambda rows: as_text(rows) + f"{sum(r['x'] for r in rows)},Total,{sum(r['y'] for r in rows)}\n",
]


@pytest.mark.parametrize("seed", range(12))
def test_files_however_written_read_as_one_file_in_natural_order(taut, seed):
    draw = random.Random(seed)
    parts = [draw_rows(draw.randint(20, 60), seed * 100 + i) for i in range(11)]
    ways = [WAYS[seed], *draw.sample(WAYS, 2)]
    save(taut, {f"s/part-{i}.csv": draw.choice(ways)(rows) for i, rows in enumerate(parts)})
    whole = taut.write("whole.csv", as_text([row for rows in parts for row in rows]))
    taut.output("fit", whole, FORMULA, "--save", "m.json")
    expected = taut.output("predict", "m.json", whole, "--keep", "shop")
    for data in ("s", "s/", "s/part-*.csv"):
        assert taut.output("predict", "m.json", data, "--keep", "shop") == expected
    assert taut.estimates("fit", "s", FORMULA) == pytest.approx(
        taut.estimates("fit", whole, FORMULA)
    )


def test_large_files_give_the_bits_of_one_file_on_any_threads(taut):
    rows = draw_rows(150_000)
    save(taut, {f"s/{i}.csv": as_text(rows[i * 30_000 : (i + 1) * 30_000]) for i in range(5)})
    expected = taut.estimates("evaluate", taut.write("whole.csv", as_text(rows)), FORMULA)
    for threads in "13":
        assert taut.estimates("evaluate", "s", FORMULA, "--threads", threads) == expected


def test_files_that_are_alike_need_no_copy(taut):
    save(taut, {f"s/{i}.csv": as_text(draw_rows(100_000)) for i in range(2)})
    nowhere = {"TMPDIR": "no such folder"}
    assert taut.json("fit", "s", FORMULA, env=nowhere)["rows"]["used"] == 200_000


def test_a_workbook_may_be_among_them(taut):
    book = workbook(taut, {"Data": grid(["y", "x"], [2.25, 1.125], [8, 4])})
    taut.write("a.csv", "x;y\n1,5;3\n2,125;4,25\n")
    assert book == "b.xlsx"
    result = taut.json("fit", "[ab].*", "y ~ x")
    assert result["rows"]["used"] == 4
    assert result["coefficients"][1]["estimate"] == pytest.approx(2)
    workbook(taut, {"Data": grid(["y", "x"], [2, 1], [8, "<c><f>A3/2</f></c>"])})
    assert "b.xlsx:3:" in taut.error("fit", "[ab].*", "y ~ x")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("x;y\n1,250;2,500\n3,125;6,250\n", "x;y\n1,5;3\n2;4\n"),
        ("x,y\n01/02/2024,0\n02/02/2024,2\n", "x,y\n13/02/2024,24\n"),
        ("x,y\n,1\n,2\n", "x,y\n1,2\n2,4\n4,8\n"),
        ("x,y\n", "x,y\n1,2\n2,4\n4,8\n"),
        ("", "x,y\n1,2\n2,4\n4,8\n"),
    ],
    ids=["decimal mark", "order of dates", "empty column", "no rows", "no bytes"],
)
def test_a_file_that_is_unclear_alone_is_settled_by_the_others(taut, first, second):
    for names in ("ab", "ba"):
        save(taut, {f"s/{names[0]}.csv": first, f"s/{names[1]}.csv": second})
        assert taut.estimates("fit", "s", "y ~ x")["x"] == pytest.approx(2)


@pytest.mark.parametrize("way", WAYS[:-1])
@pytest.mark.parametrize("rows", [30, 3000])
def test_an_error_names_the_file_and_its_own_line(taut, way, rows):
    faulty = draw_rows(rows)
    faulty[-5] = {**faulty[-5], "y": "oops"}
    save(taut, {"s/1.csv": as_text(draw_rows(50)), "s/2.csv": way(draw_rows(70))})
    save(taut, {"s/3.csv": way(faulty), "s/4.csv": as_text(draw_rows(9))})
    place = taut.error("fit", "s/3.csv", FORMULA).split()[1]
    assert place.startswith("s/3.csv:") and place[8].isdigit()
    assert taut.error("fit", "s", FORMULA).split()[1] == place


def test_a_column_that_a_file_lacks_matters_only_if_it_is_used(taut):
    save(taut, {"s/a.csv": "x,y\n1,2\n2,4\n", "s/b.csv": "z,x,y\n1,3,6\n5,4,8\n"})
    assert taut.estimates("fit", "s", "y ~ x")["x"] == pytest.approx(2)
    assert "z (not in s/a.csv)" in notes(taut, "s", "y ~ . - z")
    assert 's/a.csv: there is no column "z"' in taut.error("fit", "s", "y ~ .")


def test_notes_name_the_file_and_do_not_pile_up(taut):
    save(taut, {f"s/{i}.csv": f"Report\n\nx,y\n{i},1\n3,{i}\n" for i in range(30)})
    save(taut, {"s/README.md": "Generated", "s/.hidden.csv": "a\n", "s/~$open.xlsx": "lock"})
    said = notes(taut, "s", "y ~ x")
    assert "s/0.csv" in said and "s/9.csv" not in said and "28 more" in said and "README" in said


def test_a_name_that_looks_like_a_pattern_is_a_name_first(taut):
    table = "x,y\n1,{0}\n2,{0}\n3,{0}\n".format
    save(taut, {"d[1].csv": table(5), "d1.csv": table(6), "*.csv": table(7)})
    save(taut, {"f[1]/a.csv": table(1), "f[1]/b.csv": table(3), "f1/a.csv": table(9)})
    for path, mean in {"d[1].csv": 5, "*.csv": 7, "f[1]": 2, "f[1]/*.csv": 2}.items():
        assert taut.estimates("fit", path, "y ~ 1")["(Intercept)"] == pytest.approx(mean)


def test_folders_that_are_partitions_are_looked_into(taut):
    table = "x,y\n1,2\n2,4\n"
    save(taut, {"s/year=1/a.csv": table, "s/year=2/day=1/a.csv": table, "s/old/a.csv": table})
    assert taut.json("fit", "s", "y ~ x")["rows"]["used"] == 4
    assert "s/old/" in notes(taut, "s", "y ~ x")


def test_a_total_on_top_of_a_file_is_left_out_and_lines_stay_true(taut):
    rows = draw_rows(30)
    total = {"shop": "Total", **{name: sum(row[name] for row in rows) for name in "xy"}}
    save(taut, {"s/1.csv": as_text([total, *rows]), "s/2.csv": as_text([total, *rows], "yx")})
    assert taut.json("fit", "s", "y ~ x")["rows"]["used"] == 60
    place = taut.error("fit", "s/1.csv", "y ~ log(x)").split()[1]
    assert place[8].isdigit() and taut.error("fit", "s", "y ~ log(x)").split()[1] == place


def test_what_would_lose_or_repeat_rows_is_refused(taut):
    table = "x,y\n1,2\n2,4\n"
    save(taut, {"s/a.csv": table, "s/a.csv.gz": gzip.compress(table.encode()), "t/u/a.csv": table})
    assert "'s/*.csv.gz'" in taut.error("fit", "s", "y ~ x")
    assert "'t/*/*.csv'" in taut.error("fit", "t", "y ~ x")
    assert "*/" in taut.error("fit", "**/*.csv", "y ~ x", status=2)
    assert "no file" in taut.error("fit", "s/*.tsv", "y ~ x")


@pytest.mark.resources
def test_there_may_be_more_files_than_descriptors(taut):
    for i in range(600):
        text = f"x,y\n{i},{2 * i}\n".encode()
        taut.write(f"{i}.csv", gzip.compress(text) if i % 2 else text)
    result = taut.json("fit", "*.csv", "y ~ x", "--threads", "3", under=["prlimit", "--nofile=32"])
    assert result["rows"]["used"] == 600
