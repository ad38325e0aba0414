"""A row's own figures: the interval for the mean, its residual and its leverage."""

import numpy as np
import pandas as pd
import pytest
import scipy.stats
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

from sandwiches import Oracle, panel, predicted, write


@pytest.mark.parametrize("kind", ["classical", "none", "hc3", "cluster:firm", "hac"])
@pytest.mark.parametrize("towns", [3, 30])
def test_a_saved_model_gives_the_means_interval_residuals_and_leverages(taut, kind, towns):
    table = panel(1500, towns)
    fit = ["fit", write(taut, table), "y ~ x + town", "--weights=weight", "--se", kind]
    result = taut.json(*fit, "--save=m.json")
    oracle = Oracle(table, result, kind.replace("none", "classical"), weighted=True)
    new = write(taut, table[["x", "town"]], "new.csv")
    prediction, low, high = predicted(taut, new, "--interval=mean", "--level=0.9")
    errors = np.sqrt(np.sum(oracle.matrix @ oracle.covariance * oracle.matrix, axis=1))
    reach = scipy.stats.t.ppf(0.95, oracle.degrees) * errors
    assert_allclose([prediction - low, high - prediction], [reach, reach], rtol=1e-6)
    assert_allclose(*predicted(taut, "d.csv", "--quantity=residual"), oracle.residuals, atol=1e-8)
    assert_allclose(*predicted(taut, "d.csv", "--quantity=leverage"), oracle.hat, rtol=1e-7)


def test_the_means_interval_for_each_level_a_quantile_and_original_units(taut):
    table = panel().assign(y=lambda table: np.exp(table["y"] / 9))
    data, origin = write(taut, table), taut.write("new.csv", "x,town\n0,t001\n")
    for options in (["--quantile=0.7"], ["--each=town"]):
        result = taut.json("fit", data, "y ~ x", *options, "--save=m.json")
        intercept = (result["each"][1] if "each" in result else result)["coefficients"][0]
        expected = [intercept[field] for field in ("estimate", "low", "high")]
        assert_allclose(predicted(taut, origin, "--interval=mean")[:, 0], expected)

    result = taut.json("fit", data, "log(y) ~ x", "--original", "--save=m.json")
    intercept = result["coefficients"][0]
    prediction, low, high = predicted(taut, origin, "--interval=mean")[:, 0]
    assert np.log(high / low) == pytest.approx(intercept["high"] - intercept["low"])
    assert prediction == pytest.approx(np.sqrt(high * low))
    residuals = table["y"].to_numpy() - predicted(taut, data)
    assert_allclose(predicted(taut, data, "--quantity=residual"), residuals, atol=1e-12)


@pytest.mark.parametrize(
    ("column", "options"),
    [("firm", ["--se=cluster:firm"]), ("day", ["--se=hac", "--weights=weight"])],
)
def test_leave_one_out_scores_the_rows_that_could_not_be_fitted(taut, column, options):
    table = panel(70)
    table.loc[:14, column] = None
    command = ["evaluate", write(taut, table), "y ~ x", "--random", "--folds=loo"]
    result = taut.json(*command, *options, "--level=0.6", "-o", "out.csv")
    weights = table["weight"].to_numpy() if column == "day" else np.ones(70)
    misses, baseline, inside = [], [], []
    for row in range(70):
        others = np.setdiff1d(range(15, 70), row)
        fit = smf.wls("y ~ x", table.iloc[others], weights=weights[others]).fit()
        new = fit.get_prediction(table[row : row + 1], weights=weights[row : row + 1])
        low, high = new.conf_int(obs=True, alpha=0.4)[0]
        misses.append(table["y"][row] - new.predicted_mean[0])
        baseline.append(table["y"][row] - np.average(table["y"][others], weights=weights[others]))
        inside.append(low <= table["y"][row] <= high)
    assert_allclose(pd.read_csv(taut.folder / "out.csv")["residual"], misses)
    assert result["test"]["mse"] == pytest.approx(np.average(np.square(misses), weights=weights))
    assert result["baseline"]["mse"] == pytest.approx(np.average(np.square(baseline), 0, weights))
    assert result["test"]["coverage"] == pytest.approx(np.mean(inside))
