"""What must hold once a file spans many units of work: the same bits, in the same memory."""

import numpy as np
import polars as pl
import pytest

FORMULA = "y ~ x0 + x1 + log(w) + shop + x2:region"
JOBS = {
    "fit": ["fit", FORMULA],
    "precise": ["fit", "y ~ x0 + I(x0 + x1/1000000) + region"],
    "robust": ["fit", FORMULA, "--weights", "w", "--se", "hc3", "--diagnostics"],
    "clustered": ["fit", FORMULA, "--se", "cluster:day"],
    "time": ["evaluate", FORMULA, "--time", "day", "--by", "region"],
    "folds": ["evaluate", FORMULA, "--random", "--folds", "5"],
    "groups": ["evaluate", "y ~ x0 + region", "--group", "shop"],
    "compare": ["compare", FORMULA, "y ~ x0", "--last"],
    "median": ["fit", "y ~ x0 + x1 + region", "--loss", "absolute"],
    "inspect": ["inspect", "--target", "y"],
}


def shop_rows(count):
    random = np.random.default_rng(0)
    columns = {f"x{i}": random.normal(i, 1, count).round(5) for i in range(3)}
    # Shops open one after another, so that threads meet new levels in an order of their own.
    shops = (random.random(count) * np.linspace(1, 60, count)).astype(int)
    return pl.DataFrame(
        columns
        | {
            "w": random.uniform(0.5, 2, count).round(2),
            "shop": pl.Series([f"shop {i}" for i in range(60)]).gather(shops),
            "region": pl.Series(["north", "east", "south"]).gather(random.integers(0, 3, count)),
            "day": np.datetime64("2024-01-01") + random.integers(0, 700, count),
            "y": columns["x0"] - columns["x1"] + shops + random.standard_t(4, count),
        }
    )


@pytest.fixture(scope="module")
def shops(tmp_path_factory):
    """About 30 MB."""
    path = tmp_path_factory.mktemp("shops") / "shops.csv"
    shop_rows(400_000).write_csv(path)
    yield path
    path.unlink()


@pytest.fixture(scope="module")
def many_shops(shops):
    """The same rows ten times over, which is far more than the memory allowed."""
    header, rows = shops.read_bytes().split(b"\n", 1)
    path = shops.with_name("many.csv")
    path.write_bytes(header + b"\n" + rows * 10)
    yield path
    path.unlink()


@pytest.mark.parametrize("job", JOBS)
def test_results_have_the_same_bits_on_any_number_of_threads(taut, shops, job):
    command, *options = JOBS[job]
    one, *more = (
        taut.output(command, shops, *options, "--json", "--threads", n) for n in (1, 2, 7)
    )
    assert more == [one, one]


def test_models_and_predictions_are_the_same_on_any_number_of_threads(taut, kernel, shops):
    def outputs(threads):
        taut.output("fit", shops, FORMULA, "--save", "m.json", "--threads", threads)
        predictions = taut.output("predict", "m.json", shops, "--interval", "--threads", threads)
        return (taut.folder / "m.json").read_text(), hash(predictions), predictions.count("\n")

    assert outputs(1) == outputs(5)


def column_store(path):
    """What a job of several scans may add: packed columns are smaller than their text."""
    return min(path.stat().st_size / 2**20, 256)


@pytest.mark.resources
@pytest.mark.parametrize("job", sorted(set(JOBS) - {"median"}))
def test_least_squares_stays_within_64_mib(taut, many_shops, job):
    command, *options = JOBS[job]
    one_scan = command == "fit" and "--se" not in options
    store = 0 if one_scan else column_store(many_shops)
    assert taut.peak_mebibytes(command, many_shops, *options) <= 64 + store


@pytest.mark.resources
def test_predicting_stays_within_64_mib(taut, shops, many_shops):
    taut.output("fit", shops, FORMULA, "--save", "m.json")
    assert taut.peak_mebibytes("predict", "m.json", many_shops, "-o", "out.csv") <= 64
    (taut.folder / "out.csv").unlink()


@pytest.mark.resources
@pytest.mark.parametrize("threads", [16, 256])
def test_a_hundred_columns_stay_within_64_mib_on_many_threads(taut, threads):
    cells = np.random.default_rng(1).normal(size=(200_000, 100)).round(2)
    pl.DataFrame(cells).write_csv(taut.folder / "wide.csv")
    job = ["evaluate", "wide.csv", "column_0 ~ .", "--folds", 10, "--threads", threads]
    assert taut.peak_mebibytes(*job) <= 64 + column_store(taut.folder / "wide.csv")
    (taut.folder / "wide.csv").unlink()


@pytest.mark.resources
@pytest.mark.parametrize(
    "job",
    [
        ["fit", "y ~ x0 | firm + day", "--se", "cluster:firm"],
        ["evaluate", "y ~ x0 + lag(y, 1d)", "--series", "firm", "--horizon", "2d"],
    ],
    ids=["absorbed", "lags"],
)
def test_what_grows_with_the_rows_need_not_fit_in_memory(taut, job):
    firm, day = np.indices((2000, 2000)).reshape(2, -1)
    x, noise = np.random.default_rng(2).normal(size=(2, len(day))).round(5)
    table = {"firm": firm, "day": np.datetime64("2020-01-01") + day, "x0": x, "y": x + noise}
    path = taut.folder / "panel.csv"
    pl.DataFrame(table).write_csv(path, float_precision=5)
    command = [job[0], path, *job[1:], "--threads", 2]
    half_the_file = ["prlimit", f"--data={path.stat().st_size // 2}"]
    assert taut.json(*command, under=half_the_file) == taut.json(*command)
    assert "TMPDIR" in taut.error(*command, under=half_the_file, env={"TMPDIR": "absent"})
    path.unlink()
