"""The rows of the table: what each job reads, who runs it, and how their answers are compared."""

import platform
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import absorbed
import applying
import array_peers
import each
import entrants
import inputs
import lasso
import peers
from entrants import command, estimates, held_out_rmse, numbers_slopes
from inputs import Arrays, File, Frame, heavy_tailed
from peers import SHOPS_FORMULA

# A function from the input to the call to time, or the name of a peer in peers.R.
Entrant = Callable[[Any], peers.Call] | str

# Taut is timed on each of these kernel sets, with these environment variables.
OURS = {"Taut": {}, "Baseline kernels": {"TAUT_KERNEL": "baseline"}}
if platform.machine() == "x86_64":
    OURS["AVX2 kernels"] = {"TAUT_KERNEL": "avx2"}

# A yardstick that changes with the build, and so is timed again whenever Taut is.
OWN_FIT = "Taut's least-squares `fit`"


def as_given(_: Any, answer: Any) -> Any:
    return answer


def mean_absolute_error(data: Path | inputs.Problem, coefficients: Any) -> list[float]:
    """Median fits need not be unique, so their losses are compared."""
    table = pl.read_csv(data).to_numpy() if isinstance(data, Path) else np.column_stack(data)
    return [np.abs(peers.residuals(table, np.asarray(coefficients))).mean()]


def some_predictions(path: Path, _: Any) -> list[float]:
    written = pl.read_csv(peers.predictions_path(path))["prediction"]
    return [*written.gather_every(len(written) // 100), written[-1]]


@dataclass(frozen=True)
class Job:
    name: str
    title: str
    data: File | Arrays | Frame
    taut: Entrant
    fast: dict[str, Entrant]
    usual: dict[str, Entrant]
    comparable: Callable[[Any, Any], Any] = as_given
    tolerance: float = (
        1e-8  # against the fastest peer that answers, relative to the answer's largest number
    )

    @property
    def entrants(self) -> dict[str, Entrant]:
        return dict.fromkeys(OURS, self.taut) | self.fast | self.usual


def numbers(name: str, title: str, file: File, tolerance: float = 1e-8) -> Job:
    fast: dict[str, Entrant] = {"polars + NumPy": peers.polars_numpy}
    usual: dict[str, Entrant] = {"pandas + scikit-learn": peers.pandas_sklearn}
    taut = command("fit", estimates, "y ~ .")
    return Job(name, f"`fit`, {title}", file, taut, fast, usual, tolerance=tolerance)


def factors(name: str, title: str, file: File) -> Job:
    return Job(
        name,
        f"`fit`, {title}",
        file,
        command("fit", numbers_slopes, SHOPS_FORMULA),
        {
            "polars + tabmat": peers.polars_tabmat,
            "data.table + fixest": "fixest",
            "polars + fereg": peers.polars_fereg,
        },
        {"pandas + scikit-learn": peers.pandas_one_hot},
    )


def parquet(name: str, title: str, file: File) -> Job:
    fast: dict[str, Entrant] = {"polars + NumPy": peers.polars_numpy}
    return Job(name, f"`taut.fit`, Parquet, {title}", file, entrants.parquet("y ~ ."), fast, {})


def least_squares(name: str, title: str, data: Arrays) -> Job:
    fast: dict[str, Entrant] = {"NumPy": array_peers.numpy_normal_equations}
    usual: dict[str, Entrant] = {"scikit-learn": array_peers.sklearn_least_squares}
    return Job(name, f"`fit_arrays`, {title}", data, entrants.arrays(), fast, usual)


def median(name: str, title: str, data: Arrays, methods: str) -> Job:
    """`methods` are those in the running on this shape. pinball-qr has all but pfnb."""
    usual: dict[str, Entrant] = {"statsmodels": array_peers.statsmodels_quantile}
    fast = dict(usual) if data.make is inputs.tied else {}  # where it beats the others
    for method in methods.split():
        fast[f"quantreg `{method}`"] = method
        if method != "pfnb":
            fast[f"pinball-qr `{method}`"] = array_peers.pinball(method)
    return Job(
        name,
        f"LAD on arrays, {title}",
        data,
        entrants.arrays(loss="absolute"),
        fast,
        usual,
        mean_absolute_error,
    )


def tuned_lasso(name: str, title: str, data: Arrays, fastest: str) -> Job:
    """Each entrant draws its own folds, and so may choose a λ a few steps from the others'."""
    rivals: dict[str, Entrant] = {
        "`LassoCV`": partial(lasso.sklearn_lasso, 1),
        "`LassoCV(n_jobs=-1)`": partial(lasso.sklearn_lasso, -1),
        "`cv.glmnet`": "cv_glmnet",
    }
    return Job(
        name,
        f"Lasso, tuned by ten folds, {title}",
        data,
        entrants.arrays(penalty="lasso"),
        {peer: call for peer, call in rivals.items() if fastest in peer},
        {peer: call for peer, call in rivals.items() if fastest not in peer},
        tolerance=0.05,
    )


def median_of_file(name: str, *options: str) -> Job:
    return Job(
        name,
        f"`fit {' '.join(options)}`, 5M × 10",
        inputs.SHORT,
        command("fit", estimates, "y ~ .", *options),
        {"data.table + quantreg `pfn`": "fread_pfn"},
        {},  # statsmodels takes over a minute
        mean_absolute_error,
    )


LAD = ("--loss", "absolute")
LAGGED = "y ~ " + " + ".join(f"lag(y, {days}d)" for days in peers.LAGS)
BACKTEST = ("--series", "shop", "--test", f"{peers.HORIZON}d", "--folds", str(peers.WINDOWS))


def absorbing(name: str, title: str, careers: absorbed.Careers) -> list[Job]:
    title = f"three absorbed factors, clustered, 2.4M rows, {title}"
    rows, make = 2_400_000, absorbed.workers(careers)
    return [
        Job(
            f"absorbed-{name}",
            f"`fit`, {title}",
            File(f"workers-{name}", rows, make),
            absorbed.taut_file,
            {"polars + fereg": absorbed.polars_fereg},
            {},
        ),
        Job(
            f"absorbed-{name}-frame",
            f"`taut.fit`, polars frame, {title}",
            Frame(rows, make),
            absorbed.taut_frame,
            {"fereg": absorbed.fereg_frame},
            {},
        ),
    ]


JOBS = [
    numbers("short", "short decimals, 5M × 10", inputs.SHORT),
    numbers("mixed", "integers and mixed places, 4M × 14", inputs.MIXED),
    numbers("semicolon", "semicolons and decimal commas, 5M × 10", inputs.SEMICOLON),
    numbers("full", "17-digit decimals, 1M × 20", inputs.FULL),
    numbers("wide", "wide, 100k × 500", inputs.WIDE),
    # It is the peer that keeps few digits here.
    numbers("precise", "nearly collinear, 4.2M × 10", inputs.COLLINEAR, tolerance=1e-3),
    numbers("exponents", "exponents, 2M × 10", inputs.EXPONENTS),
    numbers("gzip", "gzip, 1M × 10", inputs.GZIP),
    numbers("workbook", "a workbook, 100k × 10", inputs.WORKBOOK),
    Job(
        "files",
        "`fit`, a folder of 5,000 files of 100 × 10",
        inputs.SMALL_FILES,
        command("fit", estimates, "y ~ ."),
        {"polars + NumPy": peers.polars_numpy},
        {},
    ),
    factors("factors", "three text factors, 3M rows", inputs.FACTORS),
    factors("quoted", "the same, quoted with CRLF", inputs.QUOTED),
    factors("levels", "one factor of 4,000 levels, 1M rows", inputs.MANY_SHOPS),
    Job(
        "clusters",
        "`fit`, the same, with clustered errors",
        inputs.MANY_SHOPS,
        command("fit", numbers_slopes, SHOPS_FORMULA, "--se", "cluster:shop"),
        {"polars + fereg": peers.polars_fereg_clustered},
        {},
    ),
    factors("two-way", "factors of 4,000 and 2,000 levels, 1M rows", inputs.MANY_OF_TWO),
    *absorbing("random", "firms at random", absorbed.at_random),
    *absorbing("ring", "firms on a ring", absorbed.on_a_ring),
    *absorbing("seldom", "firms seldom left", absorbed.seldom_left),
    Job(
        "each",
        "`fit --each`, 30,000 groups of 90 × 3",
        inputs.OWN_LINES,
        each.taut,
        {"polars + NumPy": each.polars_numpy},
        {},
    ),
    Job(
        "time",
        "`evaluate --time`, three factors, unsorted dates",
        inputs.FACTORS,
        command("evaluate", held_out_rmse, SHOPS_FORMULA, "--time", "date"),
        {
            "polars + tabmat": peers.polars_tabmat_by_time,
            "polars + fereg": peers.polars_fereg_by_time,
        },
        {"pandas + scikit-learn": peers.pandas_one_hot_by_time},
    ),
    Job(
        "random",
        "`evaluate`, at random, 5M × 10",
        inputs.SHORT,
        command("evaluate", held_out_rmse, "y ~ ."),
        {"polars + NumPy": peers.polars_numpy_random},
        {},
        tolerance=5e-2,  # each holds out other rows, and the noise has heavy tails
    ),
    Job(
        "folds",
        "`evaluate --folds 10`, 5M × 10",
        inputs.SHORT,
        command("evaluate", held_out_rmse, "y ~ .", "--folds", str(peers.FOLDS)),
        {"polars + NumPy": peers.polars_numpy_folds},
        {"pandas + scikit-learn": peers.pandas_sklearn_folds},
        tolerance=1e-4,  # each draws its own folds
    ),
    Job(
        "backtest",
        "Recursive backtest, 2,500 series × 800 days, 4 lags, 5 windows",
        inputs.DAILY,
        command("evaluate", held_out_rmse, LAGGED, *BACKTEST),
        {"mlforecast": peers.mlforecast_backtest},
        {},
    ),
    Job(
        "predict",
        "`predict` to a file, 5M × 10",
        inputs.SHORT,
        entrants.predict(),
        {"polars": peers.polars_predict},
        {"pandas": peers.pandas_predict},
        some_predictions,
    ),
    Job(
        "keep",
        "`predict --keep all`, 5M × 10",
        inputs.SHORT,
        entrants.predict("--keep", "all"),
        {"polars": peers.polars_predict_beside},
        {},
        some_predictions,
    ),
    Job(
        "inspect",
        "`inspect`, 5M × 10",
        inputs.SHORT,
        command("inspect", entrants.standard_deviations, "--target", "y"),
        {"polars": peers.polars_describe},
        {},
    ),
    median_of_file("lad-file", *LAD),
    median_of_file("lad-bare", *LAD, "--se", "none"),
    Job(
        "lad-evaluate",
        "`evaluate --loss absolute`, 5M × 10",
        inputs.SHORT,
        command("evaluate", entrants.held_out_mae, "y ~ .", *LAD),
        {OWN_FIT: command("fit", None, "y ~ ."), "pinball-qr": peers.polars_pinball_random},
        {},
        tolerance=1e-2,  # each holds out other rows
    ),
    Job(
        "lad-levels",
        "`fit --loss absolute`, 3,000 levels, 100k rows",
        inputs.SMALL_SHOPS,
        command("fit", entrants.objective, "y ~ x1 + x2 + x3 + x4 + x5 + shop", *LAD),
        {"data.table + quantreg `sfn`": "fread_sfn"},
        {},
    ),
    Job(
        "small",
        "`fit`, 300 × 5, beside only reading the file",
        inputs.SMALL,
        command("fit", estimates, "y ~ ."),
        {"`cat`": entrants.cat, "pandas + scikit-learn": peers.pandas_sklearn},
        {},
    ),
    Job(
        "frame",
        "`taut.fit`, polars frame with factors, 1M rows",
        Frame(1_000_000, inputs.few_shops),
        entrants.data_frame,
        {"tabmat": peers.frame_tabmat, "fereg": peers.frame_fereg},
        {"statsmodels": peers.statsmodels_formula},
    ),
    parquet("parquet", "4M × 14", inputs.PARQUET),
    parquet("row-groups", "5,000 row groups of 100 × 10", inputs.TINY_GROUPS),
    Job(
        "few-columns",
        "`taut.fit`, Parquet, 3 columns of 1,000, 50k rows",
        inputs.WIDE_PARQUET,
        entrants.parquet("y ~ x1 + x2"),
        {"polars + NumPy": peers.polars_numpy_of_three},
        {},
    ),
    Job(
        "predict-arrays",
        "`Model.predict`, arrays, 1M × 10",
        Arrays(1_000_000, 10, inputs.gaussian),
        applying.taut_predict_arrays,
        {"NumPy": applying.numpy_predict},
        {"scikit-learn": applying.sklearn_predict},
        applying.some_rows,
    ),
    Job(
        "predict-frame",
        "`Model.predict`, polars frame, 1M × 10",
        Frame(1_000_000, inputs.decimals(10)),
        applying.taut_predict_frame,
        {"polars": applying.polars_predict},
        {},
        applying.some_rows,
    ),
    Job(
        "score-frame",
        "`Model.score`, polars frame, 1M × 10",
        Frame(1_000_000, inputs.decimals(10)),
        applying.taut_score,
        {"polars": applying.polars_score, "NumPy": applying.numpy_score},
        {},
    ),
    Job(
        "tiny",
        "`fit_arrays`, with standard errors, 100 × 5",
        Arrays(100, 5, inputs.gaussian),
        entrants.arrays_with_errors,
        {"statsmodels": array_peers.statsmodels_with_errors},
        {},
    ),
    least_squares("thousands", "3,000 × 10", Arrays(3000, 10, inputs.gaussian)),
    least_squares("squat", "1,000 × 100", Arrays(1000, 100, inputs.gaussian)),
    least_squares("square", "2,000 × 1,000", Arrays(2000, 1000, inputs.gaussian)),
    least_squares("tall", "10M × 10", Arrays(10_000_000, 10, inputs.gaussian)),
    least_squares("fortran", "10M × 10 by columns", Arrays(10_000_000, 10, inputs.column_major)),
    least_squares("modest", "10k × 100", Arrays(10_000, 100, inputs.gaussian)),
    least_squares("medium", "1M × 100", Arrays(1_000_000, 100, inputs.gaussian)),
    least_squares("broad", "90k × 1,100", Arrays(90_000, 1100, inputs.gaussian)),
    tuned_lasso("lasso-tall", "400k × 70", Arrays(400_000, 70, lasso.sparse), "LassoCV"),
    tuned_lasso("lasso-broad", "9,000 × 900", Arrays(9000, 900, lasso.sparse), "LassoCV"),
    tuned_lasso("lasso-wide", "600 × 3,000", Arrays(600, 3000, lasso.sparse), "glmnet"),
    median("lad-small", "1,000 × 5", Arrays(1000, 5, heavy_tailed), "br fn pfn pfnb"),
    median("lad-line", "1M × 1", Arrays(1_000_000, 1, heavy_tailed), "pfn pfnb"),
    median("lad-tall", "1M × 10", Arrays(1_000_000, 10, heavy_tailed), "pfn pfnb"),
    Job(
        "lad-errors",
        "LAD on arrays, with standard errors, 1M × 10",
        Arrays(1_000_000, 10, heavy_tailed),
        entrants.median_errors,
        {"pinball-qr `pfn` + NumPy": array_peers.pinball_errors},
        {"quantreg `summary`": "pfn_nid"},
        tolerance=1e-4,  # the peer's three fits are near a vertex, not on it
    ),
    median("lad-skewed", "skewed, 1M × 10", Arrays(1_000_000, 10, inputs.skewed), "pfn pfnb"),
    median("lad-medium", "100k × 50", Arrays(100_000, 50, heavy_tailed), "pfn pfnb"),
    median("lad-wide", "20k × 200", Arrays(20_000, 200, heavy_tailed), "fn pfnb"),
    median("lad-ties", "full of ties, 1M × 21", Arrays(1_000_000, 21, inputs.tied), "fn"),
]
