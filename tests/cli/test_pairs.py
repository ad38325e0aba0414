"""What must hold whichever two options are combined, on generated tables.

A new option needs one row in SETTINGS or in EXTRAS. TAUT_PAIRS=2000 tries that many tables.
"""

import csv
import io
import itertools
import json
import os
import re
import shlex
from dataclasses import dataclass

import numpy as np
import pytest

SEEDS = range(int(os.environ.get("TAUT_PAIRS", "40")))

FITTING = ("fit", "evaluate", "compare")
ONE_MODEL = ("fit", "evaluate")
SPLITTING = ("evaluate", "compare")

# Options that say what to compute, and the jobs that take them.
SETTINGS = {
    "--loss absolute": FITTING,
    "--quantile 0.8": FITTING,
    "--weights w": FITTING,
    "--penalty lasso": FITTING,
    "--penalty ridge --lambda 0.1": FITTING,
    "--penalty elastic --alpha 0.2 --lambda 1se": FITTING,
    "--solver gd": FITTING,
    "--each h": FITTING,
    "--impute": FITTING,
    "--se hc1": FITTING,
    "--se hc3": FITTING,
    "--se cluster:shop": FITTING,
    "--se cluster:shop,k": FITTING,
    "--se hac": FITTING,
    "--se none": FITTING,
    "--level 0.8": FITTING,
    "--seed 7": FITTING,
    "--where k!=1": FITTING,
    "--na g2": FITTING,
    "--time t": SPLITTING,
    "--time stamp": SPLITTING,
    "--random": SPLITTING,
    "--group shop": SPLITTING,
    "--last": SPLITTING,
    "--test 30%": SPLITTING,
    "--test 9": SPLITTING,
    "--test 20d": SPLITTING,
    "--test 1m": SPLITTING,
    "--test-from 2024-06-01": SPLITTING,
    "--test-file test.csv": SPLITTING,
    "--gap 3": SPLITTING,
    "--folds 3": SPLITTING,
    "--folds loo": SPLITTING,
    "--refit": SPLITTING,
    "--series nth": FITTING,
    "--horizon 7 --series nth": SPLITTING,
    "--season 5 --series nth": SPLITTING,
}

# Options that may add fields to the result, but must change none.
EXTRAS = {
    "--diagnostics": ("fit",),
    "--anova": ONE_MODEL,
    "--covariance": ONE_MODEL,
    "--curve": ("evaluate",),
    "--by shop": ("evaluate",),
    "--by g": ("evaluate",),
    "--by weekday(day)": ("evaluate",),
    "--by I(z>1)": ("evaluate",),
    "--output held.csv": ("evaluate",),
    "--output kept.csv --keep all": ("evaluate",),
    "--original": FITTING,
    "--save model.json": ONE_MODEL,
    "--report report.html": FITTING,
    "--plots plots": FITTING,
    "--threads 1": FITTING,
    "--threads 3": FITTING,
    "--where one==1": FITTING,
    "--where t>=0": FITTING,
    "--na nothing": FITTING,
}
ADDED_FIELDS = ("diagnostics", "anova", "covariance", "curve", "by")
ADDED_NOTES = {"--anova": "no_test", "--by": "poor_coverage", "--save": "stale_model"}

TERMS = ["x", "z", "g", "h", "x:g", "g:h", "twice", "flat", "poly(k,2)", "factor(k)", "day"]
TERMS += ["fill(z,0)", "fourier(day,2,30d)", "pmax(z,1)", "ns(z,3)", "ns(k,2):h"]
ABSORBED = {"x": " | shop", "z": " | shop + k", "h": " | shop + nth + g:k"}  # by the first term
FEATURES = ["x", "z", "twice", "flat", "g", "h"]

# What a table can rightly be refused for.
DATA_REASONS = re.compile(
    "no test row can be scored|no rows are left|did not converge|beyond the range of a double"
    "|holds plain numbers|no row is as late|has enough|cannot be tuned"
)


def generate(rng, rows, wild):
    """A table as lists of cells. A `wild` one has gaps, rare levels and extreme magnitudes."""
    t = np.sort(rng.integers(0, 200, rows))
    x, z = rng.integers(-400, 400, rows), rng.normal(t / 50, 1).round(3)
    levels = rng.choice([3, 30]) if wild else 3
    g = rng.integers(levels, size=rows)
    y = (x / 100 + z + g % 3 + rng.standard_t(4, rows)).round(4)
    x_unit, y_unit = rng.choice(["", "", "e-2", "e-120", "e140"], 2) if wild else ("", "")
    offset = rng.choice([0, 0, 10**9]) if wild else 0
    table = {
        "day": np.datetime64("2024-01-01") + t,
        "t": t,
        "stamp": 1_700_000_000_000_000_000 + t,
        "nth": np.arange(rows) - np.searchsorted(t, t),  # of its day's rows
        "one": np.ones(rows, int),
        "k": rng.integers(5, size=rows),
        "shop": [f"s{shop}" for shop in rng.integers(12, size=rows)],
        "w": rng.choice([0, 0.5, 1, 1, 2, 40] if wild else [1, 2], rows),
        "x": [f"{value + offset}{x_unit}" for value in x],
        "twice": [f"{2 * value + 5}{x_unit}" for value in x],
        "flat": np.full(rows, 0.1),
        "z": z,
        "g": [f"g{level}" for level in g],
        "h": rng.choice(["u", "v", "rare"], rows, p=[0.6, 0.38, 0.02] if wild else None),
        "y": [f"{value:.4f}{y_unit}" for value in y],
    }
    order = rng.permutation(rows) if rng.random() < 0.5 else range(rows)
    table = {name: [str(cells[row]) for row in order] for name, cells in table.items()}
    for name in rng.choice(["y", "z", "g", "w", "shop"], 2) if wild else []:
        table[name] = [cell if rng.random() > 0.08 else "" for cell in table[name]]
    return table


def flag(option):
    return option.split()[0]


def words(options):
    """What two settings share, such as the series that both need, is said once."""
    phrases = dict.fromkeys(re.split(" (?=--)", " ".join(options)))
    return " ".join(phrases).split()


def taken_by(job, options):
    return [option for option, jobs in options.items() if job in jobs]


@dataclass
class Case:
    """A generated table, with a formula and a pair of settings that `job` accepts on it."""

    taut: object
    rng: np.random.Generator
    table: dict
    job: str
    formula: str = ""
    settings: tuple = ()
    result: dict | None = None

    @classmethod
    def draw(cls, taut, seed, job, without=()):
        rng = np.random.default_rng(seed)
        # The longest are past the size up to which every sum is exact, and span several units.
        rows = rng.choice([40, 150, 1500, 30_000], p=[0.3, 0.4, 0.25, 0.05])
        case = cls(taut, rng, generate(rng, rows + 30, wild=True), job)
        taut.table("test.csv", {name: cells[rows:] for name, cells in case.table.items()})
        case.table = {name: cells[:rows] for name, cells in case.table.items()}
        taut.table("d.csv", case.table)
        choices = [option for option in taken_by(job, SETTINGS) if option not in without]
        while case.result is None:
            case.formula = case.draw_formula()
            case.settings = tuple(rng.choice(choices, 2, replace=False).tolist())
            case.result = case.run()
        return case

    def draw_formula(self):
        terms = self.rng.choice(TERMS, self.rng.integers(1, 5), replace=False)
        absorbed = ABSORBED.get(terms[0], "")
        return f"y ~ {int(self.rng.random() < 0.85)} + {' + '.join(terms)}{absorbed}"

    def run(self, *more, job=None, formulas=None):
        """The result, or None after a refusal that has a reason."""
        options = [*self.settings, *more]
        command = [job or self.job, "d.csv", *(formulas or [self.formula]), *words(options)]
        print("taut", shlex.join(command))
        done = self.taut.run(*command, "--json")
        if done.returncode == 0:
            return json.loads(done.stdout, parse_constant=pytest.fail)
        assert not done.stdout
        if done.returncode == 1:
            assert DATA_REASONS.search(done.stderr), (command, done.stderr)
        else:
            assert_names_an_option(done, options)
        return None

    def text_of(self, name):
        return (self.taut.folder / name).read_text()

    def held_out(self):
        return list(csv.DictReader(io.StringIO(self.text_of("held.csv"))))

    def scored_lines(self, formula):
        self.run("--output held.csv", formulas=[formula])
        return {row["line"] for row in self.held_out() if row["prediction"] != "NA"}


def assert_names_an_option(done, options):
    assert done.returncode == 2, (options, done.stderr)
    assert any(flag(option) in done.stderr for option in options), (options, done.stderr)


def leaves(value, path=""):
    """Every number and text of a result, by its path."""
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for key, item in items for k, v in leaves(item, f"{path}/{key}").items()}


def assert_same(got, expected):
    """Sums in another order round differently, so a figure may differ in its last digits."""
    got, expected = leaves(got), leaves(expected)
    assert not {path: (got | expected)[path] for path in got.keys() ^ expected.keys()}
    for path, value in expected.items():
        unitless = path.endswith(("p_value", "r2", "skill", "statistic", "standardized"))
        if isinstance(value, float):
            assert got[path] == pytest.approx(value, rel=1e-8, abs=1e-9 * unitless), path
        else:
            assert got[path] == value, path


@pytest.mark.parametrize("job", FITTING)
def test_every_pair_works_or_is_refused_by_name(taut, job):
    rng = np.random.default_rng(0)
    taut.table("d.csv", generate(rng, 120, wild=False))
    taut.table("test.csv", generate(rng, 30, wild=False))
    formulas = ["y ~ x + g", "y ~ z"][: 1 + (job == "compare")]
    pairs = list(itertools.combinations(taken_by(job, SETTINGS | EXTRAS), 2))
    worked = 0
    for pair in pairs:
        done = taut.run(job, "d.csv", *formulas, *words(pair))
        worked += done.returncode == 0
        if done.returncode != 0:
            assert_names_an_option(done, pair)
    assert worked > 0.75 * len(pairs)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("job", FITTING)
def test_more_output_or_a_filter_that_keeps_every_row_changes_nothing(taut, job, seed):
    case = Case.draw(taut, seed, job)
    given = {flag(option) for option in case.settings}
    extras = [option for option in taken_by(job, EXTRAS) if flag(option) not in given]
    pairs = [(a, b) for a, b in itertools.combinations(extras, 2) if flag(a) != flag(b)]
    for pair in case.rng.choice(pairs, 4, replace=False).tolist():
        result = case.run(*pair)
        if result is None:
            assert {"--curve", "--diagnostics", "--anova", "--covariance"} & set(pair)
            continue
        added = {ADDED_NOTES.get(flag(option)) for option in pair}
        kept = [
            {key: value for key, value in each.items() if key not in ADDED_FIELDS}
            | {"notes": [note for note in each["notes"] if note["code"] not in added]}
            for each in (result, case.result)
        ]
        assert_same(*kept)


@pytest.mark.parametrize("option", taken_by("evaluate", SETTINGS | EXTRAS))
def test_original_units_go_with_every_option(taut, option):
    rng = np.random.default_rng(1)
    for name, rows in {"d.csv": 150, "test.csv": 30}.items():
        table = generate(rng, rows, wild=False)
        taut.table(name, table | {"y": np.exp(5 + np.array(table["y"], float) / 5)})
    command = ["evaluate", "d.csv", "log(y) ~ x + z", *option.replace("--original", "").split()]
    command += ["--random"] * ("loo" in option)
    logged = taut.run(*command, "--json")
    if logged.returncode != 0:
        assert taut.run(*command, "--original").stderr == logged.stderr
        return
    result, logged = taut.json(*command, "--original"), json.loads(logged.stdout)
    assert result["coefficients"] == logged["coefficients"]
    for part in ["train", "test"]:
        assert result[part]["rows"] == logged[part]["rows"]
        # Near y, an error in log(y) is that share of y.
        assert 100 < result[part]["rmse"] / logged[part]["rmse"] < 1000


def spoil(case, rows, names):
    """Gives those cells wild values. A missing target stays so, since the split counts targets."""
    for name, row in itertools.product(names, rows):
        wild = ["new", "g1", "u", ""] if name in "gh" else ["0", "-7.25", "1e90", ""]
        if case.table[name][row] or name != "y":
            case.table[name][row] = str(case.rng.choice(wild[: 3 if name == "y" else 4]))
    case.taut.table("d.csv", case.table)


@pytest.mark.parametrize("seed", SEEDS)
def test_held_out_cells_change_nothing_that_was_fitted(taut, seed):
    every_row_is_fitted = ["--refit", "--folds 3", "--folds loo", "--test-file test.csv"]
    case = Case.draw(taut, seed, "evaluate", without=every_row_is_fitted)
    case.run("--output held.csv", "--save before.json")
    rows = [int(row["line"]) - 2 for row in case.held_out() if row["prediction"] != "NA"]
    spoil(case, rows[1:], ["y", *case.rng.choice(FEATURES, 2)])
    after = case.run("--save after.json")
    for key in ["coefficients", "train"]:
        assert_same(after[key], case.result[key])
    models = [json.loads(case.text_of(name)) for name in ["before.json", "after.json"]]
    for key in ["levels", "ranges", "splines", "indicators"]:
        assert models[0].get(key) == models[1].get(key)
    assert_same(models[0].get("fills"), models[1].get("fills"))
    assert_same(after["baseline"]["prediction"], case.result["baseline"]["prediction"])


@pytest.mark.parametrize("seed", SEEDS)
def test_a_saved_model_predicts_the_held_out_rows_as_the_evaluation_did(taut, seed):
    case = Case.draw(taut, seed, "evaluate", without=["--refit", "--folds 3", "--folds loo"])
    case.run("--output held.csv", "--save model.json")
    data = "test.csv" if "--test-file test.csv" in case.settings else "d.csv"
    predictions = taut.output("predict", "model.json", data).split()
    for row in case.held_out():
        assert predictions[int(row["line"]) - 1] == row["prediction"], row


@pytest.mark.parametrize("seed", SEEDS)
def test_a_comparison_is_made_of_separate_evaluations(taut, seed):
    case = Case.draw(taut, seed, "evaluate")
    formulas = list(dict.fromkeys([case.formula, case.draw_formula(), case.formula + " + t"]))
    alone = {formula: case.run(formulas=[formula]) for formula in formulas}
    together = case.run(job="compare", formulas=formulas)
    if together is None:
        assert None in alone.values() or not set.intersection(*map(case.scored_lines, formulas))
        return
    for model in together["models"]:
        own = alone[model["formula"]]
        for key in ["coefficients", "rows", "train"]:
            assert_same(model[key], own[key])
        # The gap and the test set count the rows that every model can use.
        assert_same(model["split"] | {"gap_rows": 0}, own["split"] | {"gap_rows": 0})
        if model["test"]["rows"] == own["test"]["rows"]:
            assert_same(model["baseline"], own["baseline"])
            for key in ["mse", "mae", "r2", "skill", "rmse_high", "coverage"]:
                assert_same({key: model["test"].get(key)}, {key: own["test"].get(key)})
