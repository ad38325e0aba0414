"""The F test under robust errors, and what levels and clusters do to those errors."""

import numpy as np
import pytest
import scipy.stats
from numpy.testing import assert_allclose

from test_inference import KINDS, field, hidden_from, note, reference, shops


def dummies(levels):
    return levels[:, None] == np.unique(levels)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("rows", "towns", "intercept", "weighted"),
    [
        (300, 3, True, False),
        (300, 3, False, True),
        (900, 30, True, True),
        (900, 30, False, False),
        (3000, 140, True, False),
        (60_000, 3, True, True),
        (60_000, 30, True, False),
    ],
)
def test_the_f_test_is_walds_under_the_chosen_errors(taut, kind, rows, towns, intercept, weighted):
    table = shops(rows, shop_count=min(rows // 5, 400))
    table["town"] = np.random.default_rng(1).integers(towns, size=rows)
    formula = f"y ~ {int(intercept)} + factor(town) + I(x + 1000) + z"
    options = ["--se", kind, *["--weights", "weight"] * weighted]
    result = taut.json("fit", taut.table("d.csv", table), formula, *options)
    matrix = np.column_stack([dummies(table["town"]), table["x"] + 1000, table["z"]]).astype(float)
    if intercept:
        matrix[:, 0] = 1
    weights = table["weight"] if weighted else 1.0
    model = reference(table["y"], matrix, kind, weights, table["shop"])
    expected = model.f_test(np.eye(towns + 2)[int(intercept) :])
    assert result["f_statistic"] == pytest.approx(expected.fvalue, rel=1e-6)
    assert result["f_degrees"] == expected.df_num
    assert result["f_p_value"] == pytest.approx(expected.pvalue, rel=1e-3, abs=1e-300)


@pytest.mark.parametrize("rows", [400, 60_000])
@pytest.mark.parametrize("slopes", [3, 30])
@pytest.mark.parametrize("spare_clusters", [-1, 0, 1])
def test_an_f_test_needs_more_clusters_than_slopes(taut, rows, slopes, spare_clusters):
    table = shops(rows, shop_count=slopes + spare_clusters)
    table["town"] = np.random.default_rng(1).integers(slopes, size=rows)
    taut.table("d.csv", table)
    result = taut.json("fit", "d.csv", "y ~ x + factor(town)", "--se", "cluster:shop")
    assert (field(result, "std_error") > 0).all()
    assert (result["f_statistic"] is not None) == (spare_clusters > 0)
    assert (result["f_p_value"] is not None) == (spare_clusters > 0)


@pytest.mark.parametrize("kind", ["hc3", "cluster:shop"])
def test_the_f_test_rejects_a_true_null_one_time_in_twenty(taut, kind):
    trials, rows = 200, 400
    rng = np.random.default_rng(5)
    shop = np.arange(rows) // 5
    rejected = dict.fromkeys(["classical", kind], 0)
    for _ in range(trials):
        x, z, noise = rng.normal(size=(3, rows))
        if kind.startswith("cluster"):
            x, y = x[shop] + 0.3 * x, noise[shop] + 0.3 * noise
        else:
            y = noise * abs(x)
        taut.table("d.csv", {"y": y.round(3), "x": x.round(3), "z": z.round(3), "shop": shop})
        for se in rejected:
            rejected[se] += taut.json("fit", "d.csv", "y ~ x + z", "--se", se)["f_p_value"] < 0.05
    least, most = scipy.stats.binom.interval(0.999, trials, 0.05)
    assert least <= rejected[kind] <= most < rejected["classical"]


@pytest.mark.parametrize(("count", "noted"), [(2, True), (29, True), (30, False)])
def test_few_clusters_are_pointed_out(taut, count, noted):
    taut.table("d.csv", shops(600, shop_count=count))
    message = note(taut.json("fit", "d.csv", "y ~ x", "--se", "cluster:shop"), "few_clusters")
    assert (f"only {count} clusters" in message) == noted


@pytest.mark.parametrize(("lags", "noted"), [(8, False), (9, True), (39, True)])
def test_lags_that_span_much_of_the_times_are_pointed_out(taut, lags, noted):
    x, y = np.random.default_rng(0).normal(size=(2, 40))
    taut.table("d.csv", {"y": y, "x": x, "t": np.arange(40)})
    result = taut.json("fit", "d.csv", "y ~ x", "--se", f"hac:{lags}", "--time", "t")
    assert ("spans much of the 40 values" in note(result, "few_clusters")) == noted


@pytest.mark.parametrize("people", [20, 200, 2000])
@pytest.mark.parametrize(
    "terms",
    ["x + post + factor(id)", "0 + factor(id) + x + post", "factor(town) + factor(id) + x + post"],
)
@pytest.mark.parametrize("cluster", ["id", "town"])
def test_a_panel_of_two_periods_has_the_errors_of_its_differences(taut, people, terms, cluster):
    rng = np.random.default_rng(people)
    x, noise = rng.normal(size=(2, 2, people)).round(3)
    y = (x + noise + rng.normal(size=people) + [[0], [1]]).round(3)
    ids = np.tile(np.arange(people), 2)
    table = {"id": ids, "town": ids // 2, "post": np.repeat([0, 1], people)}
    taut.table("d.csv", table | {"x": x.ravel(), "y": y.ravel()})
    command = ["fit", "d.csv", f"y ~ {terms}", "--se", f"cluster:{cluster}"]
    errors = taut.estimates(*command, field="std_error")
    changes = np.column_stack([np.ones(people), x[1] - x[0]])
    model = reference(y[1] - y[0], changes, "cluster", groups=table[cluster][:people])
    # The same sandwich, with the correction of twice the rows and one more column.
    correction = (2 * people - 1) / (2 * people - 3) / ((people - 1) / (people - 2))
    assert_allclose([errors.pop("post"), errors.pop("x")], model.bse * correction**0.5, rtol=1e-9)
    assert set(errors.values()) == {None}


def test_one_level_in_two_clusters_ends_the_nesting(taut):
    table = shops(20_000, shop_count=40)
    table["town"] = table["shop"].copy()
    table["town"][-1] = (table["town"][-1] + 1) % 40
    taut.table("d.csv", table)
    command = ["fit", "d.csv", "y ~ x + factor(town)", "--se", "cluster:shop"]
    matrix = np.column_stack([table["x"], dummies(table["town"])])
    expected = reference(table["y"], matrix, "cluster", groups=table["shop"]).bse[0]
    assert taut.estimates(*command, field="std_error")["x"] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("se", ["hc1", "cluster:shop"])
@pytest.mark.parametrize("towns", [3, 30])
@pytest.mark.parametrize("rare", [0, 1])
@pytest.mark.parametrize(
    ("terms", "rare_rows"),
    [("x + town", 1), ("0 + town + x", 1), ("x + town", 2), ("x * town", 2), ("x * town", 3)],
)
def test_an_estimate_that_rests_on_a_lone_row_has_no_error(taut, se, towns, rare, terms, rare_rows):
    """The rare town is the reference, or the one after it."""
    table = shops(600, shop_count=50)
    town = np.random.default_rng(2).choice(np.delete(np.arange(towns), rare), 600)
    town[:rare_rows], table["shop"][:rare_rows] = rare, range(rare_rows)
    taut.table("d.csv", table | {"town": [f"t{level:02}" for level in town]})
    result = taut.json("fit", "d.csv", f"y ~ {terms}", "--se", se)
    x, levels = table["x"][:, None], dummies(town)
    columns = [levels, x] if terms[0] == "0" else [np.ones(600), x, levels[:, 1:]]
    matrix = np.column_stack(columns + [x * levels[:, 1:]] * ("*" in terms))
    model = reference(table["y"], matrix, se, groups=table["shop"])
    hidden = hidden_from(model, table["shop"] if se != "hc1" else None)
    assert hidden.any() == (rare_rows <= 1 + ("*" in terms))
    assert_allclose(field(result, "std_error"), np.where(hidden, np.nan, model.bse), rtol=1e-8)
    assert bool(note(result, "no_std_errors")) == hidden.any()
    assert result["f_statistic"] is None or not hidden.any()


@pytest.mark.parametrize("lone", [(0, 0), (0, 1), (1, 0), (2, 1)])
def test_a_lone_row_in_a_crossing_takes_the_errors_of_its_contrasts(taut, lone):
    rng = np.random.default_rng(4)
    cells = [lone] + [(a, b) for a in range(3) for b in range(2) if (a, b) != lone] * 6
    (a, b), y = np.array(cells).T, rng.normal(size=len(cells)).round(3)
    taut.table("d.csv", {"a": a, "b": b, "y": y})
    result = taut.json("fit", "d.csv", "y ~ factor(a) * factor(b)", "--se", "hc1")
    matrix = np.column_stack([a >= 0, a == 1, a == 2, b, (a == 1) * b, (a == 2) * b])
    model = reference(y, matrix, "hc1")
    assert_allclose(field(result, "std_error"), np.where(hidden_from(model), np.nan, model.bse))


@pytest.mark.parametrize("intercept", [True, False])
def test_hc3_with_enough_columns_to_be_multiplied_as_matrices(taut, intercept):
    random = np.random.default_rng(3)
    numbers = np.round(random.normal(1, 1, size=(3001, 53)), 2)
    level = random.integers(3, size=3001)
    y = np.round(numbers[:, 0] * random.normal(size=3001), 2)
    columns = {"y": y, "g": [f"g{code}" for code in level]}
    columns |= {f"x{j}": column for j, column in enumerate(numbers.T)}
    result = taut.json("fit", taut.table("d.csv", columns), f"y ~ {int(intercept)} + .", "--se=hc3")
    matrix = np.column_stack([dummies(level), numbers])
    if intercept:
        matrix[:, 0] = 1
    assert_allclose(field(result, "std_error"), reference(y, matrix, "hc3", 1.0, None).bse, 1e-9)


@pytest.mark.parametrize("effects", ["", " | shop + week", " + factor(shop) + factor(week)"])
@pytest.mark.parametrize("treated", [1, 2])
@pytest.mark.parametrize("flipped", [False, True])
def test_a_lone_treated_cluster_gives_no_error_as_a_number_either(taut, effects, treated, flipped):
    rng = np.random.default_rng(0)
    shop, week = np.divmod(np.arange(40_000), 1000)
    trial = ((shop >= 40 - treated) & (week >= 500)) ^ flipped
    x = rng.normal(size=len(shop)).round(3)
    y = x + rng.normal(size=80)[2 * shop + (week >= 500)] + rng.normal(size=len(shop))
    table = {"shop": shop, "week": week // 100, "trial": trial.astype(int), "x": x, "y": y}
    formula = f"y ~ trial + x{effects}"
    result = taut.json("fit", taut.table("d.csv", table), formula, "--se", "cluster:shop")
    errors = {row["name"]: row["std_error"] for row in result["coefficients"]}
    assert (errors["trial"] is None) == (treated == 1)
    assert errors["x"] > 0
