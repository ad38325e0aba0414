"""Generated panels, and their fits with a column for every absorbed level."""

import io

import numpy as np
import pandas as pd


def panel(seed, workers=60):
    """Unbalanced, in three regions that nobody leaves, with some workers seen only once."""
    rng = np.random.default_rng(seed)
    worker = np.repeat(np.arange(workers), rng.integers(1, 7, workers))
    rows = len(worker)
    table = pd.DataFrame({"worker": worker, "region": worker % 3})
    table["firm"] = [
        f"f{r}-{k}" for r, k in zip(table.region, rng.geometric(0.35, rows), strict=True)
    ]
    table["year"] = 2010 + rng.integers(6, size=rows)
    table["g"] = rng.choice(["a", "b", "c"], rows)
    table["w"] = rng.choice([0.5, 1, 2, 30], rows)
    table["x"] = (rng.normal(size=rows) + worker / 20).round(3)
    table["z"] = (rng.normal(size=rows) + table.year).round(3)
    table["school"] = worker % 7
    noise = rng.normal(size=rows) * (1 + table.region)
    table["y"] = (table.x - table.z / 2 + np.sin(worker) + noise).round(3)
    return table.sample(frac=1, random_state=seed, ignore_index=True) if seed % 2 else table


def save(taut, table, name="d.csv"):
    return taut.write(name, table.to_csv(index=False))


def codes(table, factor):
    return table.groupby(factor.split(":")).ngroup().to_numpy()


def dummies(table, factors):
    return np.hstack([np.eye(codes(table, f).max() + 1)[codes(table, f)] for f in factors])


def without_singletons(table, factors):
    while True:
        sizes = [np.bincount(codes(table, f))[codes(table, f)] for f in factors]
        if np.min(sizes) > 1:
            return table
        table = table[np.min(sizes, axis=0) > 1]


def summed(scores, keys):
    return pd.DataFrame(scores).groupby(keys).sum().to_numpy()


def dense_fit(table, features, factors, se="classical", weighted=False):
    table = without_singletons(table, factors)
    root = np.sqrt(table.w.to_numpy())[:, None] if weighted else np.ones((len(table), 1))
    d, columns = dummies(table, factors) * root, table[[*features, "y"]].to_numpy(float) * root
    within = columns - d @ np.linalg.lstsq(d, columns, rcond=1e-10)[0]
    x, y = within[:, :-1], within[:, -1]
    bread = np.linalg.inv(x.T @ x)
    slopes = bread @ x.T @ y
    residuals = y - x @ slopes
    scores, n, k = x * residuals[:, None], len(y), len(features) + d.shape[1] - len(factors) + 1
    fit = {"slopes": slopes, "df": n - k, "within_r2": 1 - residuals @ residuals / (y @ y)}
    kind, _, rest = se.partition(":")
    if kind == "classical":
        return fit | {"covariance": bread * (residuals @ residuals) / (n - k)}
    if kind == "hc1":
        return fit | {"covariance": bread @ scores.T @ scores @ bread * n / (n - k)}
    ways = rest.split(",") if kind == "cluster" else ["year"]
    for factor in factors if kind == "cluster" else []:
        if any(table.groupby(codes(table, factor))[way].nunique().max() == 1 for way in ways):
            k -= codes(table, factor).max()
    sums = [summed(scores, codes(table, way)) for way in ways]
    meat = sum(s.T @ s for s in sums)
    if len(ways) == 2:
        both = summed(scores, codes(table, ":".join(ways)))
        meat -= both.T @ both
    for lag in range(1, int(rest) + 1) if kind == "hac" else []:
        cross = sums[0][lag:].T @ sums[0][:-lag]
        meat += (1 - lag / (int(rest) + 1)) * (cross + cross.T)
    g = min(map(len, sums))
    return fit | {"covariance": bread @ meat @ bread * g / (g - 1) * (n - 1) / (n - k)}


def column(result, field="estimate"):
    return [row[field] for row in result["coefficients"]]


def predictions(taut, table):
    done = taut.output("predict", "m.json", save(taut, table, "new.csv"))
    return pd.read_csv(io.StringIO(done), skip_blank_lines=False).prediction.to_numpy()


FACTORS = [
    ["worker"],
    ["firm", "worker"],
    ["worker", "firm", "year"],
    ["worker", "firm", "g", "region:year"],
]
