"""Correct digits on NIST's certified regressions, for Taut and for the tools that people use.

usage: digits.py TAUT FOLDER [RSCRIPT]

FOLDER holds .dat files of NIST's Statistical Reference Datasets (linear regression, analysis of
variance). A figure is the fewest correct digits among the coefficients; for an analysis of
variance it is that of the F statistic. Every tool has its default options.
"""

import json
import math
import subprocess
import sys
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np
import statsmodels.api as sm
from sklearn.linear_model import LinearRegression

HEADER_LINES = 60
CERTIFIED_DIGITS = 15


@dataclass
class Problem:
    table: str
    formula: str
    features: np.ndarray
    target: np.ndarray
    certified: list[str]
    intercept: bool = True
    anova: bool = False


def read(path: Path) -> Problem:
    lines = [line.split() for line in path.read_text().splitlines()]
    header = [words for words in lines[:HEADER_LINES] if words]
    rows = [words for words in lines[HEADER_LINES:] if words]
    numbers = np.array(rows, dtype=float)
    width = numbers.shape[1]
    names = ",".join(f"c{j}" for j in range(width))
    table = "\n".join([names, *map(",".join, rows)]) + "\n"
    estimates = {w[0]: w[1] for w in header if w[0].startswith("B") and w[0][1:].isdigit()}
    certified = list(estimates.values())
    if not certified:
        f = next(words[-1] for words in header if words[0] == "Between")
        dummies = (numbers[:, :1] == np.unique(numbers[:, 0])[1:]).astype(float)
        return Problem(table, "c1 ~ factor(c0)", dummies, numbers[:, 1], [f], anova=True)
    intercept = "B0" in estimates
    features, terms = numbers[:, 1:], ["."]
    if width == 2:
        powers = range(1, len(certified) + 1 - intercept)
        features, terms = features ** np.array(powers), [f"I(c1^{k})" for k in powers]
    formula = f"c0 ~ {int(intercept)} + {' + '.join(terms)}"
    return Problem(table, formula, features, numbers[:, 0], certified, intercept)


def run(command: list[str], problem: Problem) -> str:
    return subprocess.run(
        command, input=problem.table, capture_output=True, text=True, check=True
    ).stdout


def with_taut(program: str, problem: Problem) -> list[float]:
    fit = json.loads(run([program, "fit", "-", problem.formula, "--json"], problem))
    return [fit["f_statistic"]] if problem.anova else [c["estimate"] for c in fit["coefficients"]]


def with_r(rscript: str, problem: Problem) -> list[float]:
    compared = "summary(fit)$fstatistic[1]" if problem.anova else "coef(fit)"
    fit = f"lm({problem.formula}, read.csv(file('stdin')))"
    words = run(
        [rscript, "-e", f"fit <- {fit}; cat(sprintf('%.17g', {compared}))"], problem
    ).split()
    return [math.nan if word == "NA" else float(word) for word in words]


def with_statsmodels(problem: Problem) -> list[float]:
    design = sm.add_constant(problem.features) if problem.intercept else problem.features
    fit = sm.OLS(problem.target, design).fit()
    return [fit.fvalue] if problem.anova else list(fit.params)


def with_scikit_learn(problem: Problem) -> list[float]:
    fit = LinearRegression(fit_intercept=problem.intercept).fit(problem.features, problem.target)
    if not problem.anova:
        return [fit.intercept_] * problem.intercept + list(fit.coef_)
    r2 = fit.score(problem.features, problem.target)
    rows, width = problem.features.shape
    return [r2 / width / ((1 - r2) / (rows - width - 1))]


def digits(answers: list[float], problem: Problem) -> float:
    if not all(map(math.isfinite, answers)):
        return 0
    pairs = zip(answers, problem.certified, strict=True)
    worst = max(abs(Fraction(got) / Fraction(exact) - 1) for got, exact in pairs)
    return max(0, -math.log10(max(float(worst), 10.0**-CERTIFIED_DIGITS)))


def main(taut: str, folder: str, rscript: str = "Rscript") -> None:
    print("| Data set | Taut | R `lm` | statsmodels | scikit-learn |\n|---|--:|--:|--:|--:|")
    for path in sorted(Path(folder).glob("*.dat")):
        problem = read(path)
        answers = [
            with_taut(taut, problem),
            with_r(rscript, problem),
            with_statsmodels(problem),
            with_scikit_learn(problem),
        ]
        print(f"| {path.stem} |", *(f"{digits(answer, problem):.1f} |" for answer in answers))


if __name__ == "__main__":
    if not 3 <= len(sys.argv) <= 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
