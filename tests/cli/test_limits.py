"""Each limit in docs/limits.md: just inside it a job runs, and past it the job is refused, within
2 GB of memory and with the culprit named."""

import gzip
import zipfile

import pytest

pytestmark = pytest.mark.resources

MIB = 1 << 20
CAPPED = ["prlimit", "--as=2000000000"]
SMALL_TABLE = "y,x\n" + "".join(f"{i * i % 7},{i}\n" for i in range(10))


def refusal(taut, *arguments, **how):
    return taut.error(*arguments, "--threads=2", under=CAPPED, **how)


def result(taut, *arguments, **how):
    return taut.json(*arguments, "--threads=2", under=CAPPED, **how)


def wide_table(taut, columns, rows=3):
    lines = [",".join(["y"] + [f"x{c}" for c in range(1, columns)])]
    lines += [",".join(str((c + 2) ** 3 * r**2 % 97) for c in range(columns)) for r in range(rows)]
    return taut.write("wide.csv", "\n".join(lines))


def table_of_levels(taut, rows, **counts):
    """A factor for each keyword, with that many levels."""
    factors = {name: [f"l{i % count}" for i in range(rows)] for name, count in counts.items()}
    numbers = {"y": [i * i % 101 for i in range(rows)], "x": [i % 13 for i in range(rows)]}
    return taut.table("levels.csv", numbers | factors)


# ---- Files


@pytest.mark.parametrize("quote", ["", '"'])
def test_row_length(taut, quote):
    def table(length):
        return taut.write("t.csv", f"y,x,t\n1,1,a\n2,3,{quote}{'a' * length}{quote}\n4,4,a\n")

    assert result(taut, "fit", table(15 * MIB), "y ~ x")["rows"]["used"] == 3
    message = refusal(taut, "fit", table(17 * MIB), "y ~ x")
    assert "t.csv:3:" in message
    assert "16 MiB" in message


def test_an_endless_line(taut):
    assert "16 MiB" in refusal(taut, "inspect", "/dev/zero")


def test_columns(taut):
    assert result(taut, "fit", wide_table(taut, 100_000), "y ~ x99999")["rows"]["used"] == 3
    assert "100,001 columns" in refusal(taut, "fit", wide_table(taut, 100_001), "y ~ x1")


def test_gzip_expansion(taut):
    header, megabytes = gzip.compress(b"y,x\n"), gzip.compress(b"1,2\n3,5\n" * MIB)
    taut.write("t.gz", header + megabytes)
    assert result(taut, "fit", "t.gz", "y ~ x")["rows"]["used"] == 2 * MIB
    taut.write("t.gz", header + megabytes * 1000)
    assert "t.gz: it expands to over 512 MiB" in refusal(taut, "fit", "t.gz", "y ~ x")


def workbook(taut, pieces):
    """The least that makes a workbook, around these pieces of a sheet."""
    link = '<Relationships><Relationship Id="a" Type="/{}" Target="{}"/></Relationships>'
    with zipfile.ZipFile(
        taut.folder / "t.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as book:
        book.writestr("_rels/.rels", link.format("officeDocument", "book.xml"))
        book.writestr("book.xml", '<workbook><sheet name="S" id="a"/></workbook>')
        book.writestr("_rels/book.xml.rels", link.format("worksheet", "sheet.xml"))
        with book.open("sheet.xml", "w") as sheet:
            for piece in ["<sheetData>", *pieces, "</sheetData>"]:
                sheet.write(piece.encode())
    return "t.xlsx"


def test_workbook_expansion(taut):
    rows = [f"<row><c><v>{i}</v></c><c><v>{i * i}</v></c></row>" for i in range(5)]
    fit = ["V1 ~ V2", "--no-header"]
    assert result(taut, "fit", workbook(taut, [*rows, " " * MIB]), *fit)["rows"]["used"] == 5
    message = refusal(taut, "fit", workbook(taut, rows + [" " * MIB] * 300), *fit)
    assert "t.xlsx: the workbook expands" in message


def test_model_size(taut):
    with (taut.folder / "model.json").open("w") as model:
        model.truncate(1025 * MIB)
    message = refusal(taut, "predict", "model.json", "-", stdin=SMALL_TABLE)
    assert "model.json" in message
    assert "1024 MiB" in message


# ---- Formulas


@pytest.mark.parametrize(
    ("formula", "inside", "past", "words"),
    [
        (lambda n: f"y ~ {'(' * n}x{')' * n}", 98, 50_000, "nested more than 100"),
        (lambda n: f"y ~ I(x{' + x' * n})", 490, 20_000, "more than 500 operations"),
        (lambda n: f"y ~ poly(x > 4, {n})", 50, 51, "from 1 to 50"),
    ],
    ids=["nesting", "chain", "degree"],
)
def test_formula_shape(taut, formula, inside, past, words):
    assert result(taut, "fit", "-", formula(inside), stdin=SMALL_TABLE)["rows"]["used"] == 10
    assert words in refusal(taut, "fit", "-", formula(past), stdin=SMALL_TABLE)


def test_operations(taut):
    groups = ("+".join(f"(x/{100 * i + j})^64" for j in range(90)) for i in range(1, 90))
    formula = f"y ~ I(({')+('.join(groups)}))"
    assert "40,000 operations" in refusal(taut, "fit", "-", formula, stdin=SMALL_TABLE)


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y ~ .^100", "10,000 terms"),
        ("y ~ . * . * .", "10,000 terms"),
        (
            "y ~ poly(x1, 50):poly(x2, 50):poly(x3, 50)",
            "poly(x3, 50) the model has more than 8,000",
        ),
        ("y ~ factor(x1 > 50):.", "terms with a factor"),
    ],
)
def test_terms(taut, formula, words):
    assert words in refusal(taut, "fit", wide_table(taut, 1100), formula)


# ---- Models


def test_design_columns(taut):
    assert "more than 8,000 columns" in refusal(taut, "fit", wide_table(taut, 8002), "y ~ .")


def test_a_factor_near_the_limit_is_fitted_saved_and_applied(taut):
    table = table_of_levels(taut, 20_000, shop=7990)
    fit = result(taut, "fit", table, "y ~ x + shop", "--save=model.json")
    assert len(fit["coefficients"]) == 7991
    score = result(taut, "score", "model.json", table)
    assert score["test"]["mse"] == pytest.approx(fit["train"]["mse"])
    assert 0.9 < score["test"]["coverage"] <= 1


def test_two_large_factors_are_saved_without_intervals(taut):
    table = table_of_levels(taut, 20_000, shop=2003, item=1009)
    result(taut, "fit", table, "y ~ x + shop + item", "--save=model.json")
    assert result(taut, "score", "model.json", table)["test"].get("coverage") is None
    assert "2,000" in refusal(taut, "predict", "model.json", table, "--interval")


@pytest.mark.parametrize("command", [["fit"], ["evaluate", "--folds=10"]], ids=" ".join)
def test_too_many_levels(taut, command):
    table = table_of_levels(taut, 300_000, customer=300_000, a=3907, b=3911, c=2003)
    for formula, culprit in [("customer", '"customer"'), ("a:b", '"a:b"'), ("a + b + c", "levels")]:
        message = refusal(taut, *command, table, f"y ~ x + {formula}")
        assert culprit in message
        assert "8,000" in message


def test_columns_that_are_not_features_may_have_many_values(taut):
    table = table_of_levels(taut, 300_000, customer=150_000, shop=100_000)
    assert result(taut, "fit", table, "y ~ x", "--se=cluster:customer")["rows"]["used"] == 300_000
    assert result(taut, "evaluate", table, "y ~ x", "--group=customer")["test"]["rows"] == 60_000
    assert result(taut, "inspect", table)["rows"]["read"] == 300_000
    assert '"customer"' in refusal(taut, "evaluate", table, "y ~ x", "--by=customer")


def test_new_levels_do_not_stop_predictions(taut):
    taut.output("fit", table_of_levels(taut, 20, shop=2), "y ~ shop", "--save=model.json")
    lines = taut.output("predict", "model.json", table_of_levels(taut, 50_000, shop=50_000)).split()
    assert len(lines) == 1 + 50_000
    assert lines.count("NA") == 50_000 - 2


# ---- Evaluation


def test_folds(taut):
    evaluate = ["evaluate", table_of_levels(taut, 500), "y ~ x"]
    assert len(result(taut, *evaluate, "--folds=100")["folds"]) == 100
    assert "100" in refusal(taut, *evaluate, "--folds=101", status=2)


def test_formulas_compared(taut):
    compare = ["compare", table_of_levels(taut, 500)]
    formulas = [f"y ~ log(x + {i})" for i in range(1, 52)]
    assert len(result(taut, *compare, *formulas[:50])["models"]) == 50
    assert "50" in refusal(taut, *compare, *formulas, status=2)
