"""Writes mlforecast.json: what mlforecast predicts for the generated shops of examples/.

mlforecast needs an older pandas than the tests use, so run this in an environment of its own.
"""

import json
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
from mlforecast import MLForecast
from mlforecast.lag_transforms import RollingMean
from sklearn.linear_model import LinearRegression

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
COLUMNS = {"id_col": "Shop", "time_col": "Date", "target_col": "Sales", "static_features": []}


def forecaster():
    means = {1: [RollingMean(28)], 7: [RollingMean(3)]}
    return MLForecast({"prediction": LinearRegression()}, "D", [1, 7], means)


def main():
    history = pd.read_csv(EXAMPLES / "shops.csv", parse_dates=["Date"]).astype({"Sales": float})
    future = pd.read_csv(EXAMPLES / "next-week.csv", parse_dates=["Date"])
    logged = history.assign(Sales=np.log(history["Sales"]))
    frames = {
        "folds": forecaster().cross_validation(history, n_windows=2, h=9, **COLUMNS),
        "blocks": forecaster().cross_validation(history, n_windows=3, h=4, refit=False, **COLUMNS),
        "logged": forecaster().cross_validation(logged, n_windows=1, h=10, **COLUMNS),
        "future": forecaster().fit(history, **COLUMNS).predict(7, X_df=future),
    }
    lines = [f'"version": "{version("mlforecast")}"']
    for name, frame in frames.items():
        predictions = frame.sort_values(["Shop", "Date"])["prediction"]
        lines.append(f'"{name}": {json.dumps([float(f"{p:.11g}") for p in predictions])}')
    Path(__file__).with_name("mlforecast.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
