"""Arguments, help, and the pages that are generated from the same tables."""

import re
import shlex
import shutil
import subprocess

import pytest

from conftest import ROOT

COMMANDS = ["fit", "evaluate", "compare", "forecast", "predict", "score", "inspect"]
GENERATED = {"man": "docs/taut.1", "markdown": "docs/command.md", "bash": "cli/taut.bash"}


@pytest.fixture(autouse=True)
def data(taut):
    taut.write("d.csv", "x,y\n1,2\n2,4\n3,7\n4,8\n")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "a command is needed"),
        ("fitt d.csv y~x", '"fitt" is not a command'),
        ("fit d.csv", "too few arguments"),
        ("fit d.csv y /home/me x", "put the formula in quotes"),
        ("compare d.csv ./d.csv y~x", "put their pattern in quotes"),
        ("predict m.json d.csv ./d.csv", "too many files: d.csv and ./d.csv"),
        ("fit y~x d.csv", "the data comes first"),
        ("fit d.csv y~x --colour", "no option --colour"),
        ("fit d.csv y~x -x", "no option -x"),
        ("fit d.csv y~x -json", "two dashes: --json"),
        ("predict m.json d.csv -output=p.csv", "two dashes: --output"),
        ("fit d.csv y~x --save", "--save needs a value"),
        ("fit d.csv y~x --save --json", "--save needs a value"),
        ("fit d.csv y~x --save=", "--save has an empty value"),
        ("fit d.csv y~x --json=yes", "--json takes no value"),
        ("fit d.csv y~x --folds 5", "--folds does not apply to fit\nhint: it is for: evaluate"),
        ("predict m.json d.csv --json", "--json does not apply to predict"),
        ("fit d.csv y~x --where x>1 --where x<4", "join the conditions with &"),
        ("fit d.csv y~x --quantile 0", "between 0 and 1"),
        ("fit d.csv y~x --level 95", "between 0 and 1"),
        ("fit d.csv y~x --threads 0", "from 1 up"),
        ("fit d.csv y~x --seed 18446744073709551616", "whole number"),
        ("evaluate d.csv y~x --last --gap -1", "0 or more"),
        ("evaluate - y~x --test-file -", "both be standard input"),
        ("fit d.csv y~x" + " --na a" * 33, "at most 32"),
    ],
)
def test_bad_usage_is_explained(taut, line, message):
    assert message in taut.error(*line.split(), status=2)


def test_options_may_stand_anywhere(taut):
    shutil.copy(taut.folder / "d.csv", taut.folder / "-d.csv")
    usual = taut.output("fit", "d.csv", "y~x", "--level", "0.9")
    assert "90% interval" in usual
    assert taut.output("fit", "d.csv", "--level=90%", "y~x", env={"POSIXLY_CORRECT": "1"}) == usual
    assert taut.output("fit", "--level", ".9", "--", "-d.csv", "y~x") == usual


def test_version_names_the_kernel_set(taut):
    text = taut.output("--version", env={"TAUT_KERNEL": "baseline"})
    assert re.fullmatch(r"taut \d+\.\d+\.\d+ \(baseline kernels\)\n", text)


@pytest.mark.parametrize("command", COMMANDS)
def test_the_examples_in_help_run(taut, command):
    shutil.copy(taut.examples / "ice-cream.csv", taut.folder / "sales.csv")
    for name in ("tips.csv", "shops.csv", "next-week.csv"):
        shutil.copy(taut.examples / name, taut.folder)
    taut.output("fit", "tips.csv", "tip ~ .", "--save", "model.json")
    text = taut.output(command, "--help")
    assert text == taut.output("help", command)
    examples = re.findall(r"^  taut (.*)", text, re.MULTILINE)
    assert len(examples) >= 2
    for example in examples:
        taut.output(*shlex.split(example))


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_in_help_is_known(taut, command):
    values = {"": [], "Q": ["0.5"], "LEVEL": ["0.5"], "SHARE": ["0.5"]}
    options = re.findall(r"^  (--[a-z-]+) ?(\S*)", taut.output(command, "-h"), re.MULTILINE)
    words = [word for name, value in options for word in [name, *values.get(value, ["1"])]]
    assert len(options) > 10
    assert "too few arguments" in taut.error(command, *words, status=2)


@pytest.mark.parametrize(("kind", "path"), GENERATED.items())
def test_generated_pages_are_current(taut, kind, path):
    advice = f"run: build/taut --generate {kind} > {path}"
    assert (ROOT / path).read_text() == taut.output("--generate", kind), advice


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("taut ev", ["evaluate"]),
        ("taut evaluate d.csv --test", ["--test", "--test-from", "--test-file"]),
        ("taut fit d.csv --test", []),
        ("taut fit d.csv --se h", ["hc1", "hc3", "hac"]),
    ],
)
def test_bash_completes(typed, offered):
    script = (
        f"source {GENERATED['bash']}; COMP_WORDS=({typed}); COMP_CWORD={typed.count(' ')}; "
        '_taut; echo "${COMPREPLY[@]}"'
    )
    reply = subprocess.check_output(["bash", "-c", script], cwd=ROOT, text=True)
    assert reply.split() == offered
