"""measure.py JOB ENTRANT FOLDER SCALE: times one entrant, alone in a process, and prints JSON."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from entrants import Process
from growth import GROWTHS
from jobs import JOBS
from peers import Call

RSCRIPT = os.environ.get("RSCRIPT", "Rscript")


def best_time(call: Call) -> tuple[float, Any]:
    """The best of three runs: more if they take under half a second, fewer if over three."""
    best, spent, runs = float("inf"), 0.0, 0
    while spent < 0.5 or (runs < 3 and spent < 3):
        start = time.perf_counter()
        answer = call()
        seconds = time.perf_counter() - start
        best, spent, runs = min(best, seconds), spent + seconds, runs + 1
    return best, answer


def peak_resident_bytes() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def time_python(call: Call) -> dict[str, Any]:
    """The memory is a program's peak, or what a call adds to that of its input."""
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = peak_resident_bytes()
    seconds, answer = best_time(call)
    if isinstance(call, Process):
        return {"seconds": seconds, "answer": call.read(answer), "bytes": call.peak_bytes()}
    return {"seconds": seconds, "answer": answer, "bytes": peak_resident_bytes() - before}


def time_r(peer: str, data: Any) -> dict[str, Any]:
    command = [RSCRIPT, str(Path(__file__).with_name("peers.R")), peer]
    with tempfile.NamedTemporaryFile() as matrix:
        if isinstance(data, Path):
            command.append(str(data))
        else:
            np.column_stack(data).tofile(matrix.name)
            command += [matrix.name, str(data[0].shape[1] + 1)]
        output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    seconds, *answer = map(float, output.splitlines()[-1].split())
    return {"seconds": seconds, "answer": answer}


def measure(job_name: str, entrant_name: str, folder: str, scale: str) -> dict[str, Any]:
    jobs = [*JOBS, *(growth.small for growth in GROWTHS)]
    job = next(job for job in jobs if job.name == job_name)
    entrant = job.entrants[entrant_name]
    data = job.data.load(Path(folder), float(scale))
    found = time_r(entrant, data) if isinstance(entrant, str) else time_python(entrant(data))
    return found | {"answer": [float(number) for number in job.comparable(data, found["answer"])]}


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:])))
