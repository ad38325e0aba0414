"""Keywords come from the table of options, and the files that they name change together."""

import inspect
import re
import subprocess
import sys
import typing
from pathlib import Path

import numpy as np
import pytest

import taut
from taut._spelling import keyword_of

ROOT = Path(__file__).resolve().parents[2]
TABLE = {"x": np.arange(40.0), "y": np.arange(40.0) + np.arange(40) ** 2 % 7}
JOBS = [taut.fit, taut.evaluate, taut.compare, taut.inspect, taut.Model.predict, taut.Model.score]

pytestmark = pytest.mark.filterwarnings("ignore::taut.NoteWarning")


def keywords(job):
    parameters = inspect.signature(job).parameters.values()
    return {each.name for each in parameters if each.kind == each.KEYWORD_ONLY}


@pytest.mark.parametrize("job", [*JOBS, taut.forecast])
def test_a_job_has_the_keywords_of_its_command(job):
    manual = (ROOT / "docs/command.md").read_text()
    rows = re.findall(r"(?m)^\| `(?:-\w, )?--([\w-]+).* \| ([a-z, ]+) \|$", manual)
    options = {keyword_of(name) for name, jobs in rows if jobs == "all" or job.__name__ in jobs}
    shared = keywords(job) - {"predictions"}
    assert shared - {"charts", "will_save"} == options - {"json", "help", "target"}
    assert set(re.findall(r"(?m)^(\w+) : ", job.__doc__)) == shared


@pytest.mark.parametrize("job", [*JOBS, taut.fit_arrays])
def test_a_job_takes_its_own_defaults_and_refuses_other_jobs_keywords(job):
    model = taut.fit(TABLE, "y ~ x")
    values = {"self": model, "data": TABLE, "formula": "y ~ x", "formulas": "y ~ x"}
    values |= {"X": TABLE["x"], "y": TABLE["y"]}
    signature = inspect.signature(job)
    call = signature.bind(**{name: values[name] for name in signature.parameters if name in values})
    call.apply_defaults()
    job(*call.args, **call.kwargs)
    for word in typing.get_type_hints(taut.Options).keys() - keywords(job):
        with pytest.raises(
            taut.Error, match=f"{job.__name__} has no option {word}\nhint: it is for"
        ):
            job(*call.args, **{word: True})


def test_the_stub_for_editors_is_current():
    tool, stub = "tools/write_keyword_stub.py", "python/taut/_keywords.pyi"
    made = subprocess.check_output([sys.executable, ROOT / tool], text=True)
    assert (ROOT / stub).read_text() == made, f"run: python {tool} > {stub}"


@pytest.mark.parametrize(
    "faulty", [{"report": "absent/r.html"}, {"report": "/dev/full"}, {"report": "m"}]
)
def test_one_output_that_fails_spares_the_others(faulty, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("m").write_text("earlier")
    with pytest.raises(taut.Error, match=faulty["report"]):
        taut.evaluate(TABLE, "y ~ x", output="p.csv", save="m", **faulty)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"m": "earlier"}


def test_a_name_that_promises_another_format_is_refused(tmp_path):
    model = taut.fit(TABLE, "y ~ x")
    with pytest.raises(taut.Error, match=r"name it .*next\.csv"):
        model.predict(TABLE, output=tmp_path / "next.xlsx")
    with pytest.raises(taut.Error, match=r"name it .*model\.json"):
        model.save(tmp_path / "model.pkl")
    with pytest.raises(taut.Error, match=r"name it .*report\.html"):
        model.report(tmp_path / "report.pdf")
    assert not list(tmp_path.iterdir())


def test_each_file_of_a_table_is_an_input(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text("x,y\n1,2\n2,5\n3,6\n")
    with pytest.raises(taut.Error, match="would overwrite the input"):
        taut.evaluate(tmp_path / "*.csv", "y ~ x", output=tmp_path / "b.csv")
    with pytest.raises(taut.Error, match="a part of it"):
        taut.evaluate(tmp_path, "y ~ x", test_file=tmp_path / "b.csv")


def test_weights_may_be_an_array():
    weights = 1 + np.arange(40) % 3
    named = taut.fit(TABLE | {"w": weights}, "y ~ x", weights="w")
    np.testing.assert_array_equal(taut.fit(TABLE, "y ~ .", weights=weights).coef, named.coef)
    with pytest.raises(taut.Error, match="add the weights to both tables"):
        taut.evaluate(TABLE, "y ~ x", weights=weights, test_file=dict(TABLE))
