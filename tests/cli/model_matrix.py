"""Random formulas and tables, and their model matrices built the slow, obvious way.

The rules are R's, and this builder gives the same columns as R 4.5's model.matrix. A formula is a
tree: a variable's label, or (operator, left, right).
"""

import itertools
import math
from datetime import date, timedelta

import numpy as np

WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]


def waves(label, pairs, position, period):
    return {
        f"{label}[{wave.__name__}{k}]": wave(2 * math.pi * (k * position % period) / period)
        for k in range(1, pairs + 1)
        for wave in (math.sin, math.cos)
    }


def days(d):
    return (d - date(1970, 1, 1)).days


# For each variable: the columns that it reads, and its named numbers for one row. Only fill() reads
# `v`, which may be missing.
NUMBERS = {
    "x": ("x", lambda x: {"x": x}),
    "z": ("z", lambda z: {"z": z}),
    "log(w)": ("w", lambda w: {"log(w)": math.log(w)}),
    "sqrt(abs(z))": ("z", lambda z: {"sqrt(abs(z))": math.sqrt(abs(z))}),
    "I(x/w - z^2)": ("xwz", lambda x, w, z: {"I(x/w - z^2)": x / w - z**2}),
    "poly(w, 2)": ("w", lambda w: {"w": w, "w^2": w**2}),
    "sin(x)": ("x", lambda x: {"sin(x)": math.sin(x)}),
    "cos(2 * z)": ("z", lambda z: {"cos(2 * z)": math.cos(2 * z)}),
    "pmin(x, w)": ("xw", lambda x, w: {"pmin(x, w)": min(x, w)}),
    "pmax(z, -1)": ("z", lambda z: {"pmax(z, -1)": max(z, -1)}),
    "fill(v, 2)": ("v", lambda v: {"fill(v, 2)": 2 if v is None else v}),
    "fill(v, z)": ("vz", lambda v, z: {"fill(v, z)": z if v is None else v}),
    "day(d)": ("d", lambda d: {"day(d)": d.day}),
    "fourier(d, 2)": ("d", lambda d: waves("fourier(d, 2)", 2, days(d), 365.25)),
    "fourier(d, 1, 10d)": ("d", lambda d: waves("fourier(d, 1, 10d)", 1, days(d), 10)),
    "fourier(w, 1, 2.7)": ("w", lambda w: waves("fourier(w, 1, 2.7)", 1, w, 2.7)),
}
# For each factor: the columns that it reads, and a row's sort key and level.
FACTORS = {
    "a": ("a", lambda a: (a, a)),
    "b": ("b", lambda b: (b, b)),
    "factor(k)": ("k", lambda k: (k, str(k))),
    "weekday(d)": ("d", lambda d: (d.weekday(), WEEKDAYS[d.weekday()])),
    "quarter(d)": ("d", lambda d: ((d.month + 2) // 3,) * 2),
    "week(d)": ("d", lambda d: (d.isocalendar().week,) * 2),
}
VARIABLES = NUMBERS | FACTORS


def random_table(random):
    """Rows as dicts. A few cells are None, and some combinations of levels may never occur."""
    rows = []
    for _ in range(random.choice([60, 200, 700])):
        row = {
            "x": round(random.gauss(1, 2), 3),
            "z": random.gauss(0, 1),
            "w": round(random.uniform(0.2, 4), 2),
            "v": random.choice([None, round(random.gauss(0, 3), 2)]),
            "a": random.choices(["north", "South", "é, w"], [6, 3, 2])[0],
            "b": random.choice(["no", "yes"]),
            "k": random.choice([-1, 2, 10]),
            "d": date(2025, 1, 3) + timedelta(7 * random.randrange(50) + random.choice([0, 2, 3])),
        }
        row["y"] = round(row["x"] - row["z"] * len(row["a"]) + row["k"] + random.gauss(0, 1), 4)
        rows.append({name: None if random.random() < 0.01 else cell for name, cell in row.items()})
    return rows


def random_tree(random, depth):
    if depth == 0 or random.random() < 0.2:
        return random.choice(list(VARIABLES))
    left, right = random_tree(random, depth - 1), random_tree(random, depth - 1)
    operator = random.choice("++++**::-^")
    return ("^", ("+", left, right), 2) if operator == "^" else (operator, left, right)


def spell(tree):
    return (
        f"({spell(tree[1])} {tree[0]} {spell(tree[2])})" if isinstance(tree, tuple) else str(tree)
    )


def mentions(tree):
    if isinstance(tree, tuple):
        return list(dict.fromkeys(mentions(tree[1]) + mentions(tree[2])))
    return [tree] if isinstance(tree, str) else []


def expand(tree):
    if isinstance(tree, str):
        return [frozenset([tree])]
    operator, left = tree[0], expand(tree[1])
    right = left if operator == "^" else expand(tree[2])
    products = [a | b for a in left for b in right]
    terms = {
        "+": left + right,
        "-": [term for term in left if term not in right],
        "*": left + right + products,
        ":": products,
        "^": products,
    }
    return list(dict.fromkeys(terms[operator]))


def used_variables(tree):
    return [name for name in mentions(tree) if any(name in term for term in expand(tree))]


def complete_rows(rows, tree):
    needed = {"y"}.union(*(VARIABLES[name][0] for name in used_variables(tree))) - {"v"}
    return [row for row in rows if all(row[column] is not None for column in needed)]


def variable_columns(rows, name, every_level):
    reads, compute = VARIABLES[name]
    values = [compute(*(row[column] for column in reads)) for row in rows]
    if name in NUMBERS:
        return [(label, np.array([value[label] for value in values])) for label in values[0]]
    levels = sorted(set(values))[0 if every_level else 1 :]
    return [(f"{name}[{level[1]}]", np.array([v == level for v in values])) for level in levels]


def model_matrix(rows, tree, intercept):
    """A list of (name, column)."""
    columns = [("(Intercept)", np.ones(len(rows)))] if intercept else []
    terms = sorted(expand(tree), key=len)
    needs_constant = not intercept
    for index, term in enumerate(terms):
        parts = []
        for name in (name for name in mentions(tree) if name in term):
            margin = term - {name}
            spanned = not margin or any(margin <= earlier for earlier in terms[:index])
            parts.append(variable_columns(rows, name, needs_constant or not spanned))
            needs_constant &= name not in FACTORS
        # The first variable varies fastest.
        for combination in itertools.product(*reversed(parts)):
            labels, factors = zip(*reversed(combination), strict=True)
            columns.append((":".join(labels), np.prod(factors, axis=0, dtype=float)))
    return columns
