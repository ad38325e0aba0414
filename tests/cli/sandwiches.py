"""A generated panel, and its covariances of every kind from the textbook formulas."""

import io

import numpy as np
import pandas as pd


def panel(rows=900, towns=4, seed=0):
    """Firms on days, unbalanced, out of order and with gaps in time. Errors go with both."""
    random = np.random.default_rng(seed)
    firm, day = random.integers(90, size=rows), random.integers(120, size=rows)
    x = random.normal(size=rows) + random.normal(size=90)[firm] + np.sin(day / 5)
    noise = random.normal(size=rows) * (1 + (x > 0)) + random.normal(size=90)[firm]
    return pd.DataFrame(
        {
            "y": 3 + x + noise + np.cos(day / 4),
            "x": x + 50,
            "z": random.normal(size=rows),
            "town": [f"t{town:03}" for town in random.integers(towns, size=rows)],
            "kind": random.choice(["a", "b", "c"], size=rows),
            "weight": random.uniform(0.1, 5, size=rows),
            "firm": firm,
            "day": pd.Timestamp("1969-11-20") + pd.to_timedelta(day + 30 * (day > 70), "D"),
        }
    )


def write(taut, table, name="d.csv"):
    return taut.write(name, table.to_csv(index=False))


def columns_of(table, names):
    """The model matrix that coefficients' names describe."""

    def part(name):
        column, _, level = name.rstrip("]").partition("[")
        return 1.0 if name == "(Intercept)" else table[column] == level if level else table[column]

    ones = np.ones(len(table))
    return np.column_stack(
        [np.prod([ones * part(piece) for piece in name.split(":")], axis=0) for name in names]
    )


class Oracle:
    """The textbook's formulas, with whole matrices."""

    def __init__(self, table, result, kind, weighted=False):
        self.names = [row["name"] for row in result["coefficients"]]
        self.matrix = matrix = columns_of(table, self.names)
        self.weights = weights = table["weight"].to_numpy() if weighted else np.ones(len(table))
        rows, count = matrix.shape
        self.bread = bread = np.linalg.inv(matrix.T * weights @ matrix)
        self.estimates = bread @ (matrix.T * weights @ table["y"])
        self.residuals = table["y"].to_numpy() - matrix @ self.estimates
        self.hat = weights * np.sum(matrix @ bread * matrix, axis=1)
        self.degrees = rows - count
        scores = matrix * (weights * self.residuals)[:, None]
        if kind == "classical":
            self.covariance = bread * (weights @ self.residuals**2) / self.degrees
            return
        if kind in ("hc1", "hc3"):
            scores /= (1 - self.hat[:, None]) if kind == "hc3" else np.sqrt(self.degrees / rows)
            meat = scores.T @ scores
        else:
            meat, groups = self.summed_meat(table, scores, kind)
            meat *= groups / (groups - 1) * (rows - 1) / self.degrees
            self.degrees = groups - 1
        self.covariance = bread @ meat @ bread

    @staticmethod
    def summed_meat(table, scores, kind):
        def sums(*by):
            return pd.DataFrame(scores).groupby([table[b].to_numpy() for b in by]).sum().to_numpy()

        name, _, setting = kind.partition(":")
        if name == "hac":
            times = sums("day")
            lags = int(setting or len(times) ** 0.25)
            apart = abs(np.subtract.outer(range(len(times)), range(len(times))))
            return times.T @ np.maximum(1 - apart / (lags + 1), 0) @ times, len(times)
        ways = [sums(column) for column in setting.split(",")]
        meat = sum(way.T @ way for way in ways)
        if len(ways) == 2:
            both = sums(*setting.split(","))
            meat -= both.T @ both
        return meat, min(map(len, ways))

    def row(self, weights):
        return np.array([weights.get(name, 0) for name in self.names], dtype=float)

    def f(self, rows, constants=0):
        misses = rows @ self.estimates - constants
        return misses @ np.linalg.solve(rows @ self.covariance @ rows.T, misses) / len(rows)


def predicted(taut, *arguments):
    return pd.read_csv(io.StringIO(taut.output("predict", "m.json", *arguments))).to_numpy().T
