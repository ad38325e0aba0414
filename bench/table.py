"""Measurements as a Markdown table."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from growth import Growth
from jobs import OURS, Job

# By entrant: seconds, answer and bytes.
Record = dict[str, Any]

HEADINGS = [
    "Job",
    "Taut",
    "Fastest peer",
    "Usual peer",
    "Ratio",
    "Peak memory",
    "Agree",
    "AVX2",
    "Baseline",
]
VERDICTS = {True: "yes", False: "NO", None: "–"}
ROOT = Path(__file__).resolve().parents[1]

# The rows that the README repeats, in its own words.
HEADLINES = {
    "short": "Least squares from a CSV file, 5M rows × 10",
    "folds": "Ten-fold cross-validation of that file",
    "lad-tall": "Exact least absolute deviations, 1M × 10",
}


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
        """On every kernel set. None if there is nothing to compare."""
        answers = {name: np.array(found["answer"]) for name, found in self.record.items()}
        judge = self.fastest(name for name in answers if name not in OURS and answers[name].size)
        if not judge or "Taut" not in answers:
            return None
        theirs = answers[judge]
        allowed = self.job.tolerance * np.abs(theirs).max()
        return all(
            ours.shape == theirs.shape and np.abs(ours - theirs).max() <= allowed
            for name, ours in answers.items()
            if name in OURS
        )

    def is_sound(self) -> bool:
        return "Taut" in self.record and self.agrees() is not False

    def peer_cell(self, name: str | None) -> str:
        return f"{name}, {self.time_cell(name)}" if name else "–"

    def time_cell(self, name: str) -> str:
        return duration(self.record[name]["seconds"]) if name in self.record else "–"

    def memory_cell(self) -> str:
        return f"{self.record['Taut']['bytes'] / 2**20:.0f} MiB" if "Taut" in self.record else "–"

    def cells(self) -> list[str]:
        taut, rival = self.record.get("Taut"), self.rival()
        ratio = self.record[rival]["seconds"] / taut["seconds"] if taut and rival else None
        return [
            self.job.title,
            duration(taut["seconds"]) if taut else "failed",
            self.peer_cell(rival),
            self.peer_cell(self.fastest(self.job.usual)),
            f"{significant(ratio)}×" if ratio else "–",
            self.memory_cell(),
            VERDICTS[self.agrees()],
            self.time_cell("AVX2 kernels"),
            self.time_cell("Baseline kernels"),
        ]

    def headline(self) -> str:
        _, taut, fastest, usual, _, memory, *_ = self.cells()
        return f"| {HEADLINES[self.job.name]} | {taut}, in {memory} | {fastest} | {usual} |"


def growth_cells(growth: Growth, small: Row, large: Row) -> list[str]:
    seconds = [row.record["Taut"]["seconds"] for row in (small, large) if "Taut" in row.record]
    verdicts = {small.agrees(), large.agrees()}
    return [
        growth.of,
        growth.title,
        f"{small.time_cell('Taut')} to {large.time_cell('Taut')}",
        f"{significant(seconds[1] / seconds[0])}×" if len(seconds) == 2 else "failed",
        f"{small.memory_cell()} to {large.memory_cell()}",
        VERDICTS[False if False in verdicts else None if None in verdicts else True],
    ]


def render(rows: list[Row]) -> str:
    return as_markdown([HEADINGS, *(row.cells() for row in rows)])


def render_growth(found: list[tuple[Growth, Row, Row]]) -> str:
    headings = ["Ten times", "Job", "Time", "Growth", "Peak memory", "Agree"]
    return as_markdown([headings, *(growth_cells(*each) for each in found)])


def as_markdown(lines: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def replace_lines(page: Path, pattern: str, lines: str) -> None:
    text = re.sub(pattern, lambda _: lines + "\n", page.read_text(encoding="utf-8"), count=1)
    page.write_text(text, encoding="utf-8")


def publish_growth(lines: str) -> None:
    replace_lines(ROOT / "docs/performance.md", r"(?m)^\| Ten times .*\n(\|.*\n)*", lines)


def publish(rows: list[Row]) -> None:
    replace_lines(ROOT / "docs/performance.md", r"(?m)^\| Job .*\n(\|.*\n)*", render(rows))
    for row in rows:
        if title := HEADLINES.get(row.job.name):
            replace_lines(ROOT / "README.md", rf"\| {re.escape(title)} .*\n", row.headline())
