"""Outputs of every kind appear whole or not at all. Full disks and signals are in test_faults."""

import json
import stat
from decimal import Decimal

import pytest

ROWS = 400_000  # enough predictions to pass what is held in memory


@pytest.fixture(autouse=True)
def model(taut):
    taut.write("d.csv", "x,y\n1,2\n2,4\n4,7\n5,8\n")
    taut.output("fit", "d.csv", "y ~ x", "--save", "m.json")


def names(taut):
    return sorted(path.name for path in taut.folder.iterdir())


def in_shell(taut, line):
    """Run a line of bash, in which $0 is the command."""
    return taut.run(under=["bash", "-c", line], env={"TMPDIR": str(taut.folder)})


def write_long(taut, ending=""):
    taut.write("long.csv", "x\n" + "0.7234567890123\n" * ROWS + ending)


@pytest.mark.parametrize(
    "redirection", ["", "| cat", "> new.csv; cat new.csv", "-o /dev/stdout", "-o -", "-o >(cat)"]
)
def test_predictions_reach_any_kind_of_output(taut, redirection):
    write_long(taut)
    lines = in_shell(taut, f"$0 predict m.json long.csv {redirection}").stdout.splitlines()
    assert len(lines) == 1 + ROWS
    assert set(lines) == {"prediction", lines[1]}


@pytest.mark.parametrize(
    "line",
    [
        "echo old; $0 predict m.json long.csv",
        "{ echo old; $0 predict m.json long.csv; } > out; cat out",
        "echo old > out; $0 predict m.json long.csv >> out; cat out",
        "echo old > out; $0 predict m.json long.csv -o out; cat out",
    ],
)
def test_a_late_error_leaves_no_partial_predictions(taut, line):
    write_long(taut, "oops\n1\n")
    done = in_shell(taut, line)
    assert f"long.csv:{ROWS + 2}:" in done.stderr
    assert done.stdout == "old\n"
    assert set(names(taut)) <= {"d.csv", "long.csv", "m.json", "out"}


def test_a_failed_run_makes_none_of_its_outputs(taut):
    taut.error("fit", "d.csv", "y ~ z", "--save", "n.json", "--report", "r.html", "--plots", "p")
    assert "no/r.html" in taut.error("fit", "d.csv", "y~x", "--save=n.json", "--report=no/r.html")
    assert names(taut) == ["d.csv", "m.json"]


def test_replacing_keeps_the_mode_and_the_link(taut):
    private, link = taut.folder / "m.json", taut.folder / "link"
    private.chmod(0o600)
    link.symlink_to("m.json")
    taut.output("fit", "d.csv", "x ~ y", "--save", "link")
    assert link.is_symlink()
    assert stat.S_IMODE(private.stat().st_mode) == 0o600
    assert "x ~ y" in private.read_text()


def test_an_output_sent_to_standard_output_has_it_alone(taut):
    saved = taut.output("fit", "d.csv", "y ~ x", "--save", "-")
    assert json.loads(saved) == json.loads((taut.folder / "m.json").read_text())


@pytest.mark.parametrize("other", ["--json", "--report=-"])
def test_two_outputs_cannot_share_standard_output(taut, other):
    assert "two outputs" in taut.error("fit", "d.csv", "y ~ x", "--save=-", other, status=2)


def test_json_has_the_shortest_digits_and_leaves_text_alone(taut):
    name = 'a\\"0.10000000000000001\\'
    taut.table("e.csv", {name: [1, 2, 4, 5], "y": [2e-30, 4e-30, 7e-30, 8e-30]})
    literals = []
    found = json.loads(taut.output("fit", "e.csv", "y ~ .", "--json"), parse_float=literals.append)
    assert found["coefficients"][1]["name"] == name
    assert "0.95" in literals
    assert all(Decimal(literal) == Decimal(repr(float(literal))) for literal in literals)


def test_long_piped_output_says_where_it_could_not_wait(taut):
    write_long(taut)
    assert "TMPDIR" in taut.error("predict", "m.json", "long.csv", env={"TMPDIR": "absent"})


@pytest.mark.parametrize(
    "path",
    [
        *["/dev/stdout", "/dev/fd/1", "/dev/./stdout", "/proc/self/fd/1", "/proc/thread-self/fd/1"],
        *["/proc/$$/fd/1", "link", "chain", "folder/1"],
    ],
)
def test_a_log_is_added_to_however_its_descriptor_is_spelt(taut, path):
    (taut.folder / "link").symlink_to("/dev/stdout")
    (taut.folder / "chain").symlink_to("link")
    (taut.folder / "folder").symlink_to("/dev/fd")
    taut.write("log", "before\n")
    done = in_shell(taut, f"{{ $0 predict m.json d.csv -o {path}; echo after; }} >> log")
    assert done.stderr == ""
    predictions = taut.output("predict", "m.json", "d.csv")
    assert (taut.folder / "log").read_text() == f"before\n{predictions}after\n"


def test_a_link_to_standard_output_has_it_alone(taut):
    (taut.folder / "link").symlink_to("/dev/stdout")
    assert json.loads(taut.output("fit", "d.csv", "y ~ x", "--save=link"))["formula"] == "y ~ x"


def in_container(taut, line):
    """Run a line of bash with mounts of its own, where m.json is mounted as box/m.json."""
    if taut.run("--version", under=["unshare", "-rm"]).returncode != 0:
        pytest.skip("this system allows no private mounts")
    (taut.folder / "box").mkdir()
    taut.write("box/m.json", "")
    return taut.run(under=["unshare", "-rm", "bash", "-ec", line])


MOUNT = "mount --bind m.json box/m.json"
READ_ONLY_BOX = "mount --bind box box; mount -o remount,bind,ro box"


@pytest.mark.parametrize("mounts", [MOUNT, f"{READ_ONLY_BOX}; {MOUNT}"])
@pytest.mark.parametrize("formula", ["y~1", "y~poly(x,2)"])
def test_a_mounted_file_is_saved_onto(taut, mounts, formula):
    done = in_container(taut, f"{mounts}; $0 fit d.csv '{formula}' --save box/m.json")
    assert done.returncode == 0, done.stderr
    assert (taut.folder / "m.json").read_text() == taut.output("fit", "d.csv", formula, "--save=-")
    assert [path.name for path in (taut.folder / "box").iterdir()] == ["m.json"]


def test_a_mounted_file_is_restored_when_another_output_fails(taut):
    before = (taut.folder / "m.json").read_text()
    full_log = "mkdir disk; mount -t tmpfs -o size=4k none disk; head -c 4096 /dev/zero > disk/log"
    done = in_container(
        taut, f"{MOUNT}; {full_log}; $0 fit d.csv y~1 --save box/m.json >> disk/log"
    )
    assert "No space left" in done.stderr
    assert (taut.folder / "m.json").read_text() == before


@pytest.mark.parametrize(
    ("option", "name", "advice"),
    [
        ("-o", "next.xlsx", "next.csv"),
        ("-o", "next.PARQUET", "next.csv"),
        ("-o", "next.csv.gz", "next.csv"),
        ("-o", "next.tsv", "next.csv"),
        ("-o", "next.json", "next.csv"),
        ("--save", "model.pkl", "model.json"),
        ("--report", "report.pdf", "report.html"),
    ],
)
def test_a_name_that_promises_another_format_is_refused_at_once(taut, option, name, advice):
    message = taut.error("evaluate", "absent.csv", "y ~ x", option, name, status=2)
    assert message.endswith(f"hint: name it {advice}\n")


@pytest.mark.parametrize("name", ["p", "p.txt", "P.CSV", "p.xlsx.csv", "p.2025", "./p"])
def test_other_names_are_taken(taut, name):
    taut.output("predict", "m.json", "d.csv", "-o", name)
    assert (taut.folder / name).read_text().startswith("prediction\n")


@pytest.mark.parametrize(
    ("rows", "cause"),
    [("c,1\nd,2\n", "never saw"), ("a,\nb,\n", "missing"), ("c,1\na,\n", "never saw")],
)
def test_a_run_with_no_prediction_at_all_fails_and_keeps_the_earlier_ones(taut, rows, cause):
    taut.write("g.csv", "g,x,y\na,1,1\na,2,2\nb,4,5\nb,3,7\n")
    taut.output("fit", "g.csv", "y ~ g + x", "--save=m.json")
    taut.write("p.csv", "earlier\n")
    assert cause in taut.error(
        "predict", "m.json", taut.write("new.csv", "g,x\n" + rows), "-o", "p.csv"
    )
    assert (taut.folder / "p.csv").read_text() == "earlier\n"


def test_rows_that_a_condition_leaves_out_need_no_prediction(taut):
    assert taut.output("predict", "m.json", "d.csv", "--where=x > 9") == "prediction\n" + "NA\n" * 4
