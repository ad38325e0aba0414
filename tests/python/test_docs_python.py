"""The examples in the manual's Python pages run as they are written."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import taut

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize("page", ["docs/python.md", "docs/dask.md", "docs/forecasting.md"])
def test_a_pages_examples_run_in_order(page, tmp_path):
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    package_folder = Path(taut.__file__).absolute().parents[1]
    script = "\n".join([f"import sys; sys.path.insert(0, {str(package_folder)!r})", *blocks])
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout
