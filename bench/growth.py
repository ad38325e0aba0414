"""How time and memory grow: some of the jobs, each beside itself at a tenth of the size."""

from dataclasses import dataclass, replace

import inputs
from inputs import File
from jobs import JOBS, Job


@dataclass(frozen=True)
class Growth:
    title: str
    of: str  # what grows, and from how many
    small: Job
    large: Job


def growth(name: str, title: str, of: str, small: File | None = None) -> Growth:
    """The small input is a tenth of the large one's rows, unless it is given."""
    job = next(job for job in JOBS if job.name == name)
    assert isinstance(job.data, File)
    file = small or replace(job.data, rows=job.data.rows // 10)
    peer = next(iter(job.fast))  # one will do to check the answer
    lesser = replace(job, name=f"{name}-tenth", data=file, fast={peer: job.fast[peer]}, usual={})
    return Growth(title, of, lesser, job)


FEWER_COLUMNS = File("fewer-columns", 100_000, inputs.decimals(50))
FEWER_SHOPS = File("fewer-shops", 1_000_000, lambda rows: inputs.shop_sales(rows, (400, 88, 12)))
FEWER_OF_TWO = File("fewer-of-two", 1_000_000, lambda rows: inputs.shop_sales(rows, (400, 200, 12)))

GROWTHS = [
    growth("short", "`fit`", "500k rows"),
    growth("folds", "`evaluate --folds 10`", "500k rows"),
    growth("predict", "`predict` to a file", "500k rows"),
    growth("lad-bare", "`fit --loss absolute --se none`", "500k rows"),
    growth("wide", "`fit`, 100k rows", "50 columns", FEWER_COLUMNS),
    growth("levels", "`fit`, 1M rows", "400 levels", FEWER_SHOPS),
    growth("two-way", "`fit`, two factors, 1M rows", "400 and 200 levels", FEWER_OF_TWO),
    growth("absorbed-ring", "Three absorbed factors", "240k rows, and their levels"),
    growth("backtest", "Recursive backtest", "250 series of 800 days"),
    growth("each", "`fit --each`", "3,000 groups of 90 rows"),
    growth("files", "`fit`, a folder", "500 files of 100 rows"),
]
