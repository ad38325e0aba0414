"""Applying a fitted model to a table in memory. The fit is set-up, and is not timed."""

from typing import Any

import numpy as np
import polars as pl

from array_peers import numpy_normal_equations
from inputs import Floats, Problem
from peers import Call, polars_line, rmse, solve_table


def some_rows(_: Any, predictions: Any) -> Floats:
    return np.asarray(predictions, dtype=np.float64)[:: len(predictions) // 100]


def taut_predict_arrays(problem: Problem) -> Call:
    import taut

    model = taut.fit_arrays(*problem)
    return lambda: model.predict(problem[0])


def numpy_predict(problem: Problem) -> Call:
    fitted = numpy_normal_equations(problem)()
    return lambda: problem[0] @ fitted[1:] + fitted[0]


def sklearn_predict(problem: Problem) -> Call:
    from sklearn.linear_model import LinearRegression

    # Its own fit would only lengthen the set-up.
    fitted = numpy_normal_equations(problem)()
    model = LinearRegression()
    model.intercept_, model.coef_ = fitted[0], fitted[1:]
    return lambda: model.predict(problem[0])


def taut_predict_frame(frame: pl.DataFrame) -> Call:
    import taut

    model = taut.fit(frame, "y ~ .")
    return lambda: model.predict(frame)


def polars_predict(frame: pl.DataFrame) -> Call:
    line = polars_line(solve_table(frame.to_numpy()))
    return lambda: frame.lazy().select(line).collect(engine="streaming").to_series()


def taut_score(frame: pl.DataFrame) -> Call:
    import taut

    model = taut.fit(frame, "y ~ .")
    return lambda: [model.score(frame).test.rmse]


def polars_score(frame: pl.DataFrame) -> Call:
    error = pl.col("y") - polars_line(solve_table(frame.to_numpy()))
    plan = frame.lazy().select((error**2).mean().sqrt())
    return lambda: plan.collect(engine="streaming").row(0)


def numpy_score(frame: pl.DataFrame) -> Call:
    """It gets the frame as a matrix for free, as pandas would give it."""
    table = frame.to_numpy(order="fortran")
    fitted = solve_table(table)
    return lambda: rmse(table[:, -1] - (table[:, :-1] @ fitted[1:] + fitted[0]))
