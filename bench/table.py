"""Measurements as a Markdown table."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from jobs import Job

# By entrant: seconds, answer and bytes.
Record = dict[str, Any]

HEADINGS = ["Job", "Taut", "Fastest peer", "Usual peer", "Ratio", "Peak memory", "Agree"]
PAGE = Path(__file__).resolve().parents[1] / "docs/performance.md"


def significant(number: float) -> str:
    return f"{number:.{2 if number < 0.995 else 1 if number < 9.95 else 0}f}"


def duration(seconds: float) -> str:
    unit, per_second = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{significant(seconds * per_second)} {unit}"


@dataclass(frozen=True)
class Row:
    job: Job
    record: Record

    def fastest(self, names: Any) -> str | None:
        measured = [name for name in names if name in self.record]
        return min(measured, key=lambda name: self.record[name]["seconds"], default=None)

    def rival(self) -> str | None:
        return self.fastest(self.job.fast | self.job.usual)

    def agrees(self) -> bool | None:
        """None if there is nothing to compare with."""
        rival = self.rival()
        if not rival or "Taut" not in self.record or not self.record[rival]["answer"]:
            return None
        ours, theirs = (np.array(self.record[name]["answer"]) for name in ("Taut", rival))
        allowed = self.job.tolerance * np.abs(theirs).max()
        return ours.shape == theirs.shape and bool(np.abs(ours - theirs).max() <= allowed)

    def is_sound(self) -> bool:
        return "Taut" in self.record and self.agrees() is not False

    def peer_cell(self, name: str | None) -> str:
        return f"{name}, {duration(self.record[name]['seconds'])}" if name else "–"

    def cells(self) -> list[str]:
        taut, rival = self.record.get("Taut"), self.rival()
        ratio = self.record[rival]["seconds"] / taut["seconds"] if taut and rival else None
        return [
            self.job.title,
            duration(taut["seconds"]) if taut else "failed",
            self.peer_cell(rival),
            self.peer_cell(self.fastest(self.job.usual)),
            f"{significant(ratio)}×" if ratio else "–",
            f"{taut['bytes'] / 2**20:.0f} MiB" if taut else "–",
            {True: "yes", False: "NO", None: "–"}[self.agrees()],
        ]


def render(rows: list[Row]) -> str:
    lines = [HEADINGS, *(row.cells() for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def publish(rows: list[Row]) -> None:
    """Replaces the page's table of jobs."""
    page = PAGE.read_text(encoding="utf-8")
    page = re.sub(r"(?m)^\| Job .*\n(\|.*\n)*", lambda _: render(rows) + "\n", page, count=1)
    PAGE.write_text(page, encoding="utf-8")
