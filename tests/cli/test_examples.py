"""The example tables are what their generators make."""

import shutil
import subprocess
import sys

import pytest


@pytest.mark.parametrize(("script", "name"), [("ice_cream", "ice-cream"), ("tips", "tips")])
def test_generators_print_the_examples(taut, script, name):
    printed = subprocess.check_output([sys.executable, taut.examples / f"make_{script}.py"])
    assert printed == (taut.examples / f"{name}.csv").read_bytes()


@pytest.mark.parametrize(
    ("script", "names"),
    [("shops", "shops next-week"), ("houses", "houses for-sale"), ("trial", "trial")],
)
def test_generators_write_the_examples(taut, script, names):
    copy = shutil.copy(taut.examples / f"make_{script}.py", taut.folder)
    subprocess.run([sys.executable, copy], check=True)
    for name in (f"{name}.csv" for name in names.split()):
        assert (taut.folder / name).read_bytes() == (taut.examples / name).read_bytes()
