"""The Python peers. Each takes an input and returns the call to time, so set-up costs it nothing.

Libraries are imported inside the peer that uses them, since some are optional.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from inputs import SEMICOLON, Floats

Call = Callable[[], Any]

NUMBERS = ["x1", "x2", "x3", "x4", "x5"]
FACTORS = ["shop", "product", "region"]
SHOPS_FORMULA = f"y ~ {' + '.join(NUMBERS + FACTORS)}"
FIXED_EFFECTS = f"y ~ {' + '.join(NUMBERS)} | {' + '.join(FACTORS)}"
FOLDS = 10
LAGS, HORIZON, WINDOWS = [1, 7, 14, 28], 28, 5


def with_ones(features: Floats) -> Floats:
    return np.column_stack([np.ones(len(features)), features])


def solve_table(table: Floats) -> Floats:
    """Normal equations for the last column on the others and an intercept, with no copy."""
    sums = np.ones(len(table)) @ table
    gram = np.block([[len(table), sums], [sums[:, None], table.T @ table]])
    return np.asarray(np.linalg.solve(gram[:-1, :-1], gram[:-1, -1]), dtype=np.float64)


def residuals(table: Floats, coefficients: Floats) -> Floats:
    return np.asarray(table[:, -1] - coefficients[0] - table[:, :-1] @ coefficients[1:])


def rmse(errors: Floats) -> list[float]:
    return [float(np.sqrt(np.mean(np.square(errors))))]


def dialect(path: Path) -> tuple[str, str]:
    return (";", ",") if path.name.startswith(SEMICOLON.name) else (",", ".")


def read_numbers(path: Path) -> pl.DataFrame:
    if path.suffix == ".xlsx":
        return pl.read_excel(path)
    if path.suffix == ".parquet":
        return pl.read_parquet(path)
    if path.is_dir():
        return pl.read_csv(path / "*.csv")
    separator, decimal = dialect(path)
    return pl.read_csv(path, separator=separator, decimal_comma=decimal == ",")


# ---- Least squares on a file of numbers: the answer is the coefficients


def polars_numpy(path: Path) -> Call:
    return lambda: solve_table(read_numbers(path).to_numpy())


def polars_numpy_of_three(path: Path) -> Call:
    return lambda: solve_table(pl.read_parquet(path, columns=["x1", "x2", "y"]).to_numpy())


def pandas_sklearn(path: Path) -> Call:
    import pandas as pd
    from sklearn.linear_model import LinearRegression

    def fit() -> list[float]:
        separator, decimal = dialect(path)
        is_workbook = path.suffix == ".xlsx"
        frame = (
            pd.read_excel(path)
            if is_workbook
            else pd.read_csv(path, sep=separator, decimal=decimal)
        )
        model = LinearRegression().fit(frame.drop(columns="y"), frame["y"])
        return [model.intercept_, *model.coef_]

    return fit


# ---- Factors: the answer is the numbers' slopes, or the test RMSE


def read_shops(path: Path) -> pl.DataFrame:
    types: dict[str, Any] = dict.fromkeys(FACTORS, pl.Categorical) | {"date": pl.Date}
    return pl.read_csv(path, schema_overrides=types)


def tabmat_design(frame: pl.DataFrame) -> Any:
    import tabmat

    blocks = [tabmat.DenseMatrix(with_ones(frame.select(NUMBERS).to_numpy()))]
    for name in FACTORS:
        # polars shares one dictionary among columns; make each factor's codes start at 0.
        shared = frame[name].to_physical().to_numpy()
        present = np.bincount(shared) > 0
        codes = (np.cumsum(present, dtype=np.int32) - 1)[shared]
        levels = np.arange(present.sum())
        blocks.append(tabmat.CategoricalMatrix(codes, categories=levels, drop_first=True))
    return tabmat.SplitMatrix(blocks)


def tabmat_solve(design: Any, target: Floats, weights: Floats) -> Any:
    return np.linalg.solve(design.sandwich(weights), design.transpose_matvec(weights * target))


def tabmat_slopes(frame: pl.DataFrame) -> Any:
    fitted = tabmat_solve(tabmat_design(frame), frame["y"].to_numpy(), np.ones(len(frame)))
    return fitted[1 : 1 + len(NUMBERS)]


def polars_tabmat(path: Path) -> Call:
    return lambda: tabmat_slopes(read_shops(path))


def polars_fereg(path: Path) -> Call:
    import fereg

    return lambda: fereg.feols(FIXED_EFFECTS, data=read_shops(path), vcov="iid", lean=True).coef()


def polars_fereg_clustered(path: Path) -> Call:
    import fereg

    clusters = {"CRV1": "shop"}
    return lambda: fereg.feols(
        FIXED_EFFECTS, data=read_shops(path), vcov=clusters, lean=True
    ).coef()


def latest_fifth(dates: Any) -> Any:
    days = np.asarray(dates)
    cut = len(days) * 4 // 5
    return days >= np.partition(days, cut)[cut]


def polars_tabmat_by_time(path: Path) -> Call:
    def evaluate() -> list[float]:
        frame = read_shops(path)
        design, target = tabmat_design(frame), frame["y"].to_numpy()
        test = latest_fifth(frame["date"].to_physical())
        return rmse((target - design.matvec(tabmat_solve(design, target, 1.0 - test)))[test])

    return evaluate


def polars_fereg_by_time(path: Path) -> Call:
    import fereg

    def evaluate() -> list[float]:
        frame = read_shops(path)
        held_out = latest_fifth(frame["date"].to_physical())
        train, test = frame.filter(~held_out), frame.filter(held_out)
        model = fereg.feols(FIXED_EFFECTS, data=train, vcov="iid")
        return rmse(test["y"].to_numpy() - model.predict(test))

    return evaluate


def one_hot_regression() -> Any:
    from sklearn.compose import make_column_transformer
    from sklearn.linear_model import LinearRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    steps = ("passthrough", NUMBERS), (OneHotEncoder(drop="first"), FACTORS)
    return make_pipeline(make_column_transformer(*steps), LinearRegression())


def pandas_one_hot(path: Path) -> Call:
    import pandas as pd

    def fit() -> Any:
        frame = pd.read_csv(path)
        return one_hot_regression().fit(frame, frame["y"])[-1].coef_[: len(NUMBERS)]

    return fit


def pandas_one_hot_by_time(path: Path) -> Call:
    import pandas as pd

    def evaluate() -> list[float]:
        frame = pd.read_csv(path, parse_dates=["date"])
        held_out = latest_fifth(frame["date"])
        train, test = frame[~held_out], frame[held_out]
        return rmse(test["y"] - one_hot_regression().fit(train, train["y"]).predict(test))

    return evaluate


def frame_tabmat(frame: pl.DataFrame) -> Call:
    return lambda: tabmat_slopes(frame)


def frame_fereg(frame: pl.DataFrame) -> Call:
    import fereg

    return lambda: fereg.feols(FIXED_EFFECTS, data=frame, vcov="iid", lean=True).coef()


def statsmodels_formula(frame: pl.DataFrame) -> Call:
    from statsmodels.formula.api import ols

    table = frame.to_pandas()
    return lambda: ols(SHOPS_FORMULA, table).fit().params[NUMBERS]


# ---- Held-out error: the answer is the RMSE


def polars_numpy_random(path: Path) -> Call:
    def evaluate() -> list[float]:
        frame = read_numbers(path)
        held_out = pl.Series(np.random.default_rng(0).random(len(frame)) < 0.2)
        fitted = solve_table(frame.filter(~held_out).to_numpy())
        return rmse(residuals(frame.filter(held_out).to_numpy(), fitted))

    return evaluate


def polars_pinball_random(path: Path) -> Call:
    """Here it is the MAE."""
    from pinball import get_solver

    def evaluate() -> list[float]:
        table = read_numbers(path).to_numpy()
        held_out = np.random.default_rng(0).random(len(table)) < 0.2
        train = table[~held_out]
        fitted = get_solver("pfn").solve(with_ones(train[:, :-1]), train[:, -1], 0.5).coefficients
        return [np.abs(residuals(table[held_out], fitted)).mean()]

    return evaluate


def polars_numpy_folds(path: Path) -> Call:
    def evaluate() -> list[float]:
        table = read_numbers(path).to_numpy(order="c")
        fold = np.random.default_rng(0).integers(0, FOLDS, len(table))
        errors = [residuals(table[fold == k], solve_table(table[fold != k])) for k in range(FOLDS)]
        return rmse(np.concatenate(errors))

    return evaluate


def pandas_sklearn_folds(path: Path) -> Call:
    import pandas as pd
    from sklearn.linear_model import LinearRegression
    from sklearn.model_selection import KFold, cross_val_predict

    def evaluate() -> list[float]:
        table = pd.read_csv(path).to_numpy()
        folds = KFold(FOLDS, shuffle=True, random_state=0)
        features, target = table[:, :-1], table[:, -1]
        return rmse(target - cross_val_predict(LinearRegression(), features, target, cv=folds))

    return evaluate


def mlforecast_backtest(path: Path) -> Call:
    from mlforecast import MLForecast
    from sklearn.linear_model import LinearRegression

    def evaluate() -> list[float]:
        frame = pl.read_csv(path, schema_overrides={"date": pl.Date, "shop": pl.Categorical})
        forecaster = MLForecast({"fit": LinearRegression()}, "1d", LAGS, num_threads=-1)
        scored = forecaster.cross_validation(frame, WINDOWS, HORIZON, "shop", "date")
        return rmse((scored["y"] - scored["fit"]).to_numpy())

    return evaluate


# ---- Describing a file: the answer is the columns' standard deviations


def polars_describe(path: Path) -> Call:
    def describe() -> Any:
        frame = read_numbers(path)
        measures = ("std", "mean", "min", "max", "null_count")
        summary = frame.select(
            *(getattr(pl.all(), name)().name.suffix(name) for name in measures),
            *(pl.corr(name, "y") for name in frame.columns[:-1]),
        )
        return summary.row(0)[: frame.width]

    return describe


# ---- Prediction: the answer is in a file


def predictions_path(path: Path) -> Path:
    return path.with_name("predictions.csv")


def polars_line(coefficients: Floats) -> pl.Expr:
    intercept, *slopes = coefficients
    terms = (pl.col(f"x{i}") * slope for i, slope in enumerate(slopes, 1))
    return (pl.sum_horizontal(terms) + float(intercept)).alias("prediction")


def polars_predict(path: Path) -> Call:
    plan = pl.scan_csv(path).select(polars_line(polars_numpy(path)()))
    return lambda: plan.sink_csv(predictions_path(path))


def polars_predict_beside(path: Path) -> Call:
    plan = pl.scan_csv(path).with_columns(polars_line(polars_numpy(path)()))
    return lambda: plan.sink_csv(predictions_path(path))


def pandas_predict(path: Path) -> Call:
    import pandas as pd

    fitted = polars_numpy(path)()

    def predict() -> None:
        predicted = pd.read_csv(path).drop(columns="y") @ fitted[1:] + fitted[0]
        predicted.rename("prediction").to_csv(predictions_path(path), index=False)

    return predict
