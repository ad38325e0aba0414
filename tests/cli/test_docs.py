"""The manual's commands run and print what it shows, and its links lead somewhere.

A page's `sh` and `console` blocks run in order, in one folder, from the first that reads a file in
examples/. Of their commands, only those that start with `taut` run.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.md")])


def examples(page):
    """Pairs of a command and the lines shown as its output."""
    found = []
    for language, block in re.findall(r"(?ms)^```(sh|console)\n(.*?)^```", page.read_text("utf-8")):
        for line in block.replace("\\\n", "").splitlines():
            if language == "sh" or line.startswith("$ "):
                found.append((line.removeprefix("$ ").removeprefix("build/"), []))
            elif line.strip() not in ("", "..."):
                found[-1][1].append(line)
    runnable = [example for example in found if example[0].startswith("taut ")]
    while runnable and "examples/" not in runnable[0][0]:
        del runnable[0]
    return runnable


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=name_of)
def test_commands_run_and_print_what_is_shown(taut, page):
    (taut.folder / "examples").symlink_to(taut.examples)
    for command, shown in examples(page):
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=taut.folder,
            env=os.environ | {"PATH": f"{taut.program.parent}:{os.environ['PATH']}"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            check=False,
        )
        shows_an_error = any(line.startswith("taut: ") for line in shown)
        assert (done.returncode != 0) == shows_an_error, f"{command}\n{done.stdout}"
        printed = " ".join(done.stdout.split())
        for line in shown:
            assert " ".join(line.split()) in printed, f"{command}\n{done.stdout}"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_to_files(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    links = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []
