"""Times Taut beside its peers, checks that they agree, and prints a table.

Peers are slow, so their times and answers are kept beside the inputs. R's peers run when Rscript
(or the program that RSCRIPT names) has data.table, fixest, quantreg and glmnet. mlforecast needs an
older pandas, so it runs in the Python that MLFORECAST_PYTHON names.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import table
from growth import GROWTHS
from jobs import JOBS, OURS, OWN_FIT, Job

HERE = Path(__file__).resolve().parent
# Some machines set these for old builds of OpenBLAS, and they slow NumPy down.
HANDICAPS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
PYTHONS = {"mlforecast": os.environ.get("MLFORECAST_PYTHON", sys.executable)}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"of: {' '.join(job.name for job in JOBS)}")
    add("--data", type=Path, default=HERE.parent / "build/bench", help="folder for 5 GB of inputs")
    add("--scale", type=float, default=1.0, help="multiplies the number of rows")
    add(
        "--measure",
        choices=["taut", "missing", "all", "none"],
        default="missing",
        help=(
            "taut's best kernels alone; Taut and the peers with no time yet (default); all; "
            "or none, to reprint"
        ),
    )
    add("--skip-usual", action="store_true", help="do not time the usual peers, which are slow")
    add("--growth", action="store_true", help="the table of growth with size, instead")
    add("--publish", action="store_true", help="write the figures into the docs and README")
    options = parser.parse_args()
    if unknown := set(options.rows) - {job.name for job in JOBS}:
        parser.error(f"there is no row {', '.join(sorted(unknown))}")
    if options.publish and options.scale != 1:
        parser.error("--publish is for the full scale")
    if options.publish and options.growth and options.rows:
        parser.error("--growth --publish is for all the rows")
    return options


def record_path(job: Job, options: argparse.Namespace) -> Path:
    return Path(options.data, f"times-{job.name}-{options.scale:g}.json")


def read_record(job: Job, options: argparse.Namespace) -> table.Record:
    path = record_path(job, options)
    stored = json.loads(path.read_text()) if path.exists() else {}
    return {name: stored[name] for name in job.entrants if name in stored}


def measure(job: Job, name: str, options: argparse.Namespace) -> Any:
    """The entrant's measurement, or None if it cannot run."""
    environment = {key: value for key, value in os.environ.items() if key not in HANDICAPS}
    python = PYTHONS.get(name, sys.executable)
    done = subprocess.run(
        [python, HERE / "measure.py", job.name, name, options.data, str(options.scale)],
        env=environment | OURS.get(name, {}),
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        reason = done.stderr if name in OURS else done.stderr.strip().rpartition("\n")[2]
        print(f"{job.name}: {name} did not run: {reason}", file=sys.stderr)
        return None
    found = json.loads(done.stdout.splitlines()[-1])
    print(f"{job.name}: {name} took {table.duration(found['seconds'])}", file=sys.stderr)
    return found


def update_record(job: Job, options: argparse.Namespace) -> table.Row:
    record = read_record(job, options)
    names = list(OURS | job.fast if options.skip_usual or options.growth else job.entrants)
    due = {
        "taut": [name for name in names if name in ("Taut", OWN_FIT)],
        "missing": [name for name in names if name in (*OURS, OWN_FIT) or name not in record],
        "all": names,
        "none": [],
    }
    for name in due[options.measure]:
        if options.growth and name in OURS and name != "Taut":
            continue
        record.pop(name, None)
        if found := measure(job, name, options):
            record[name] = found
        record_path(job, options).write_text(json.dumps(record))
    return table.Row(job, record)


def is_chosen(job: Job, options: argparse.Namespace) -> bool:
    return job.name in options.rows or not options.rows


def run_jobs(options: argparse.Namespace) -> list[table.Row]:
    rows = [update_record(job, options) for job in JOBS if is_chosen(job, options)]
    print(table.render(rows))
    if options.publish:
        table.publish([table.Row(job, read_record(job, options)) for job in JOBS])
    return rows


def run_growths(options: argparse.Namespace) -> list[table.Row]:
    found = [
        (growth, update_record(growth.small, options), update_record(growth.large, options))
        for growth in GROWTHS
        if is_chosen(growth.large, options)
    ]
    lines = table.render_growth(found)
    print(lines)
    if options.publish:
        table.publish_growth(lines)
    return [row for _, *pair in found for row in pair]


def main() -> int:
    options = parse_options()
    options.data.mkdir(parents=True, exist_ok=True)
    rows = run_growths(options) if options.growth else run_jobs(options)
    return 0 if all(row.is_sound() for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
