"""Generated panels, and a slow forecaster to check Taut's against: a row at a time, by dictionary.

Time is in ticks of one step. A panel maps (shop, tick) to a row, and None is a missing cell.
"""

import csv
import io
import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta

import numpy as np
import pytest

# ---- Time


@dataclass(frozen=True)
class Clock:
    label: Callable  # a tick as a file has it
    span: Callable  # so many ticks as a formula or an option has them
    season: int | None
    unit: float  # a tick in the units of --gap


def after(start, **step):
    return lambda tick: str(start + tick * timedelta(**step))


def months_after(year, step):
    return lambda tick: str(date(year + tick * step // 12, tick * step % 12 + 1, 1))


CLOCKS = {
    "days": Clock(after(date(2024, 1, 20), days=1), "{}d".format, 7, 1),
    "steps": Clock(after(date(2024, 1, 20), days=1), str, 7, 1),
    "weeks": Clock(after(date(2020, 2, 7), weeks=1), "{}w".format, 52, 7),
    "hours": Clock(after(datetime(2024, 2, 26), hours=6), lambda n: f"{6 * n}h", 28, 0.25),
    "months": Clock(months_after(2015, 1), "{}m".format, 12, 31),
    "quarters": Clock(months_after(1995, 3), lambda n: f"{3 * n}m", 4, 92),
    "numbers": Clock(lambda tick: str(1000 + 5 * tick), str, None, 5),
}
DAYS = CLOCKS["days"]

# ---- Terms. Each has its text, and a value given a function that looks cells up.


@dataclass(frozen=True)
class Column:
    name: str

    def text(self, clock):
        return self.name

    def value(self, panel, shop, tick):
        return panel.get((shop, tick), {}).get(self.name)


@dataclass(frozen=True)
class Lag:
    of: object
    ticks: int

    def text(self, clock):
        return f"lag({self.of.text(clock)}, {clock.span(self.ticks)})"

    def value(self, panel, shop, tick):
        earlier = tick - self.ticks
        return self.of.value(panel, shop, earlier) if (shop, earlier) in panel else None


@dataclass(frozen=True)
class Mean:
    of: object
    ticks: int

    def text(self, clock):
        return f"moving_mean({self.of.text(clock)}, {clock.span(self.ticks)})"

    def value(self, panel, shop, tick):
        window = range(tick - self.ticks + 1, tick + 1)
        if not any((shop, t) in panel for t in range(window.start, -1, -1)):
            return None
        return mean(self.of.value(panel, shop, t) for t in window if (shop, t) in panel)


@dataclass(frozen=True)
class Fill:
    of: object
    filling: float

    def text(self, clock):
        return f"fill({self.of.text(clock)}, {self.filling})"

    def value(self, *place):
        found = self.of.value(*place)
        return self.filling if found is None else found


class Apply:
    """Arithmetic on other terms: Apply("abs({})", abs, X)."""

    def __init__(self, pattern, function, *arguments):
        self.pattern, self.function, self.arguments = pattern, function, arguments

    def text(self, clock):
        return self.pattern.format(*(argument.text(clock) for argument in self.arguments))

    def value(self, *place):
        values = [argument.value(*place) for argument in self.arguments]
        return None if None in values else self.function(*values)


X, Y = Column("x"), Column("y")
SCALES = {
    "{}": (float, lambda values: values),
    "log({})": (math.log, np.exp),
    "log1p({})": (math.log1p, np.expm1),
    "sqrt({})": (math.sqrt, np.square),
}


def log(term):
    return Apply("log({})", lambda value: math.log(value) if value > 0 else None, term)


def mean(values):
    present = [value for value in values if value is not None]
    return sum(present) / len(present) if present else None


# ---- Panels


def random_panel(seed, shops=4, ticks=70, holes=0.04):
    """Shops start and end at different times. `holes` is the share of absent rows, and of cells."""
    random = np.random.default_rng(seed)
    panel = {}
    for number in range(shops):
        first, end = random.integers(0, ticks // 4), ticks - random.choice([0, 0, 1, 4])
        level, memory = random.uniform(40, 90), 0
        for tick in range(first if number else 0, end if number else ticks):
            x, memory = random.normal(), 0.6 * memory + random.normal(0, 3)
            row = {"x": round(x, 3), "y": round(level + 3 * x + 4 * math.sin(tick) + memory, 3)}
            row |= {"w": int(random.integers(1, 5)), "open": int(random.random() > 0.15)}
            if (number, tick) == (0, ticks - 1):  # the test windows count back from this row
                row["open"] = 1
            elif random.random() < holes:
                continue
            elif random.random() < 2 * holes:
                row[random.choice(["x", "y"])] = None
            panel["abcdefghijklmnopqrstuvwxyz"[number % 26] + "z" * (number // 26), tick] = row
    return panel


def save(taut, panel, clock=DAYS, name="d.csv", columns=("x", "y", "w", "open")):
    """Writes the rows in an order that is shuffled, but the same each time."""
    places = list(panel)
    np.random.default_rng(0).shuffle(places)
    table = {"t": [clock.label(tick) for _, tick in places], "shop": [shop for shop, _ in places]}
    return taut.table(name, table | {c: [panel[place][c] for place in places] for c in columns})


def read_rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def by_place(text, clock=DAYS, column="prediction"):
    """The numbers that a column of Taut's output has, by (shop, tick)."""

    def moment(label):
        return float(label) if label.isdigit() else np.datetime64(label, "s")

    ticks = {moment(clock.label(tick)): tick for tick in range(400)}
    rows = [row for row in read_rows(text) if row[column] != "NA"]
    return {(row["shop"], ticks[moment(row["t"])]): float(row[column]) for row in rows}


def close_to(expected):
    return pytest.approx(expected, rel=1e-8, abs=1e-8)


# ---- Fitting and forecasting


@dataclass(frozen=True)
class Model:
    terms: list
    left: str = "{}"
    original: bool = False
    where: bool = False
    weights: bool = False
    each: bool = False

    def arguments(self, clock=DAYS):
        formula = f"{self.left.format('y')} ~ {' + '.join(t.text(clock) for t in self.terms)}"
        options = [formula, "--series", "shop", "--time", "t"]
        options += ["--original"] * self.original + ["--where", "open == 1"] * self.where
        return options + ["--weights", "w"] * self.weights + ["--each", "shop"] * self.each

    def counts(self, row):
        return row["y"] is not None and (row["open"] or not self.where)

    def weight(self, row):
        return row["w"] if self.weights else 1

    def actual(self, row):
        """The target in the units of the errors."""
        return row["y"] if self.original else SCALES[self.left][0](row["y"])

    def features(self, panel, place):
        values = [term.value(panel, *place) for term in self.terms]
        return None if None in values else [1, *values]


class Fit:
    """Least squares on the rows before the tick `end`: of one shop, or of all."""

    def __init__(self, model, panel, end=math.inf, shop=None):
        self.model = model
        places = [p for p in panel if p[1] < end and shop in (None, p[0])]
        found = {p: model.features(panel, p) for p in places if model.counts(panel[p])}
        self.rows = [panel[place] for place in found if found[place]]
        matrix = np.array([features for features in found.values() if features])
        target = np.array([SCALES[model.left][0](row["y"]) for row in self.rows])
        self.weights = np.array([model.weight(row) for row in self.rows])
        root = np.sqrt(self.weights)
        self.coefficients = np.linalg.lstsq(matrix * root[:, None], target * root)[0]
        self.residuals = target - matrix @ self.coefficients

    def left_side(self, panel, place):
        features = self.model.features(panel, place)
        return features and float(self.coefficients @ features)

    def reported(self, left_side):
        if not self.model.original:
            return left_side
        inverse = SCALES[self.model.left][1]
        return float(np.average(inverse(left_side + self.residuals), weights=self.weights))


def fit_shops(model, panel, end=math.inf):
    """The fit that predicts each shop."""
    shops = {shop for shop, _ in panel}
    if model.each:
        return {shop: Fit(model, panel, end, shop) for shop in shops}
    return dict.fromkeys(shops, Fit(model, panel, end))


def predict_unknown(fits, panel, unknown):
    """Erases the targets of these places, and then fills them with predictions in order of time."""
    known = panel | {place: panel[place] | {"y": None} for place in unknown}
    predictions = {}
    for place in sorted(unknown):
        fit = fits[place[0]]
        if (left_side := fit.left_side(known, place)) is not None:
            known[place]["y"] = float(SCALES[fit.model.left][1](left_side))
            predictions[place] = fit.reported(left_side)
    return predictions


@dataclass(frozen=True)
class Plan:
    """A backtest, in ticks."""

    test: int
    horizon: int | None = None
    folds: int = 1
    gap: int = 0
    season: int | None = None

    def arguments(self, panel, clock=DAYS):
        if clock.span is str:  # a bare --test counts rows
            options = ["--test-from", clock.label(self.cuts(panel)[0])]
        else:
            options = ["--test", clock.span(self.test)]
        options += ["--folds", self.folds] * (self.folds > 1)
        options += ["--gap", self.gap * clock.unit] * (self.gap > 0)
        for name, ticks in [("--horizon", self.horizon), ("--season", self.season)]:
            options += [name, clock.span(ticks)] if ticks else []
        return options

    def cuts(self, panel):
        end = max(tick for _, tick in panel) + 1
        return range(end - self.folds * self.test, end, self.test)

    def blocks(self, cut):
        length, end = self.horizon or self.test, cut + self.test
        return [range(start, min(start + length, end)) for start in range(cut, end, length)]


@dataclass(frozen=True)
class Scored:
    place: tuple
    fold: int
    step: int
    weight: float
    actual: float
    prediction: float
    naive: dict


def naive_forecasts(past, tick, origin, training_end, horizon, season):
    """`past` has a shop's values before the origin, by tick."""
    last = past[max(past)]
    seasons_ago = range(tick - season, -1, -season) if season else []
    recent = mean(value for t, value in past.items() if t >= origin - horizon)
    return {
        "last": last,
        "seasonal": next((past[t] for t in seasons_ago if t in past), last),
        "recent": last if recent is None else recent,
        "mean": mean(value for t, value in past.items() if t < training_end),
    }


def backtest(model, panel, plan, clock=DAYS):
    """The test rows that have a prediction."""
    scored = []
    horizon, season = plan.horizon or plan.test, plan.season or clock.season
    values = {place: model.actual(row) for place, row in panel.items() if model.counts(row)}
    for fold, cut in enumerate(plan.cuts(panel)):
        fits = fit_shops(model, panel, cut - plan.gap)
        for block in plan.blocks(cut):
            origin = block.start - plan.gap
            unknown = [place for place in panel if origin <= place[1] < block.stop]
            for place, prediction in predict_unknown(fits, panel, unknown).items():
                shop, tick = place
                if tick in block and place in values:
                    past = {t: v for (s, t), v in values.items() if s == shop and t < origin}
                    naive = naive_forecasts(past, tick, origin, cut - plan.gap, horizon, season)
                    step, weight = tick - origin + 1, model.weight(panel[place])
                    scored.append(
                        Scored(place, fold, step, weight, values[place], prediction, naive)
                    )
    return scored


def errors(scored, naive=None):
    """Some of the figures that the JSON has for these rows."""
    if not scored:
        return {"rows": 0}
    misses = np.array([r.actual - (r.naive[naive] if naive else r.prediction) for r in scored])
    weights = [row.weight for row in scored]
    means = {"mse": misses**2, "mae": abs(misses)}
    return {"rows": len(scored)} | {k: np.average(v, weights=weights) for k, v in means.items()}


def same_figures(found, expected):
    return {name: found[name] for name in expected} == close_to(expected)
