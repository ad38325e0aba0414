"""When a run goes wrong, it says why, earlier files are untouched, and nothing is left behind."""

import gzip
import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

TABLE = "y,x,g\n" + "".join(f"{i * 37 % 101},{i % 89},{'abc'[i % 3]}\n" for i in range(3000))
LARGE_TABLE = TABLE + TABLE.partition("\n")[2] * 100
FIT = ["fit", "data.csv", "y ~ x + g"]
EVALUATE = ["evaluate", "data.csv", "y ~ x + g", "--random"]
PREDICT = ["predict", "model.json", "data.csv"]
EVERY_OUTPUT = ["--save=model.json", "--report=old", "--plots=plots"]


@pytest.fixture(autouse=True)
def earlier_files(taut, monkeypatch):
    taut.write("data.csv", TABLE)
    taut.write("old", "earlier work\n")
    taut.output("fit", "data.csv", "y ~ g", "--save=model.json")
    monkeypatch.setenv("TMPDIR", str(taut.folder))


def contents(taut):
    return {path.name: path.is_file() and path.read_bytes() for path in taut.folder.iterdir()}


def start(taut, *arguments, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.Popen([taut.program, *arguments], cwd=taut.folder, text=True, **streams)


def finish(process):
    """The exit status and standard error."""
    errors = process.communicate(timeout=300)[1]
    return process.returncode, errors


def in_shell(redirection):
    return ["sh", "-c", f'exec "$@" {redirection}', "sh"]


# ---- A full disk, for which a limit on file sizes stands in

SMALL_DISK = ["prlimit", "--fsize=200"]


@pytest.mark.parametrize(
    "arguments",
    [
        [*PREDICT, "-o", "old"],
        [*PREDICT, "-o", "new"],
        [*EVALUATE, "-o", "old"],
        [*FIT, "--save=model.json"],
        [*FIT, "--report=old"],
        [*FIT, "--plots=plots"],
    ],
    ids=" ".join,
)
def test_a_full_disk_costs_no_file(taut, arguments):
    before = contents(taut)
    message = taut.error(*arguments, under=SMALL_DISK)
    assert "File too large" in message
    assert arguments[-1].split("=")[-1] in message
    assert contents(taut) == before


def test_one_output_that_fails_spares_the_others(taut):
    before = contents(taut)
    assert "No space left" in taut.error(*FIT, "--save=model.json", "--report=/dev/full")
    assert contents(taut) == before


@pytest.mark.parametrize("arguments", [FIT, PREDICT, ["--help"]], ids=" ".join)
def test_a_full_standard_output_is_an_error(taut, arguments):
    assert "No space left" in taut.error(*arguments, under=in_shell(">/dev/full"))


def test_a_redirected_file_does_not_keep_half_of_the_predictions(taut):
    taut.error(*PREDICT, under=SMALL_DISK + in_shell(">new"))
    assert contents(taut)["new"] == b""


@pytest.mark.parametrize("path", ["-", "data.csv.gz"])
def test_no_room_for_a_temporary_copy_points_to_tmpdir(taut, path):
    taut.write("data.csv.gz", gzip.compress(LARGE_TABLE.encode(), 1))
    before = contents(taut)
    assert "TMPDIR" in taut.error("fit", path, "y ~ x", stdin=LARGE_TABLE, under=SMALL_DISK)
    assert contents(taut) == before


# ---- Pipes and signals


def test_a_closed_pipe_ends_the_run_quietly_with_its_files_whole(taut):
    reading, writing = os.pipe()
    os.close(reading)
    process = start(taut, *FIT, "--save=new", stdout=writing)
    os.close(writing)
    assert finish(process) == (-signal.SIGPIPE, "")
    assert taut.output("predict", "new", "data.csv").count("\n") == TABLE.count("\n")


def test_a_late_bad_row_sends_no_predictions_down_a_pipe(taut):
    taut.output(*FIT, "--save=model.json")
    taut.write("data.csv", LARGE_TABLE + "1,oops,a\n1,2,a\n")
    done = taut.run(*PREDICT)
    assert (done.returncode, done.stdout) == (1, "")
    assert "oops" in done.stderr


def wait_until_the_job_runs(process):
    """The command catches SIGTERM only while a job runs."""
    while process.poll() is None:
        status = Path(f"/proc/{process.pid}/status").read_text()
        if int(re.search(r"SigCgt:\s*(\w+)", status)[1], 16) & 1 << (signal.SIGTERM - 1):
            return
        time.sleep(0.001)
    pytest.fail("the job ended before it could be interrupted")


@pytest.fixture
def catchable_signals():
    """A shell starts background jobs, such as this test may be, with some signals ignored."""
    numbers = [n for n in (signal.SIGINT, signal.SIGHUP) if signal.getsignal(n) == signal.SIG_IGN]
    for number in numbers:
        signal.signal(number, lambda *_: None)
    yield
    for number in numbers:
        signal.signal(number, signal.SIG_IGN)


@pytest.mark.usefixtures("catchable_signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_costs_no_file(taut, number):
    taut.write("data.csv", LARGE_TABLE)
    before = contents(taut)
    process = start(taut, *FIT, "--loss=absolute", "--se=bootstrap", *EVERY_OUTPUT)
    wait_until_the_job_runs(process)
    process.send_signal(number)
    assert finish(process) == (-number, "")
    if number == signal.SIGKILL:
        (taut.folder / "plots").rmdir()
    assert contents(taut) == before


# ---- A fault between one output's rename and the next

THREE_OUTPUTS = [*EVALUATE, "-o", "old", "--report=new", "--save=model.json"]
needs_strace = pytest.mark.skipif(not shutil.which("strace"), reason="strace makes the faults")


def with_faults(*faults):
    return ["strace", "-o", os.devnull, *(f"--inject={fault}" for fault in faults)]


@needs_strace
@pytest.mark.resources
@pytest.mark.parametrize("no_links", [[], ["/^link$:error=EPERM"]], ids=["links", "no links"])
def test_a_failed_rename_takes_back_the_earlier_ones(taut, no_links):
    before = contents(taut)
    for turn in range(1, 6 if no_links else 4):
        faults = with_faults(f"/^rename:error=EIO:when={turn}", *no_links)
        assert "Input/output error" in taut.error(*THREE_OUTPUTS, under=faults)
        assert contents(taut) == before


@needs_strace
@pytest.mark.resources
@pytest.mark.usefixtures("catchable_signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("turn", [1, 2, 3])
def test_a_signal_waits_for_the_last_rename(taut, number, turn):
    done = taut.run(*THREE_OUTPUTS, under=with_faults(f"/^rename:signal={number.name}:when={turn}"))
    assert done.returncode == -number
    interrupted = contents(taut)
    taut.output(*THREE_OUTPUTS)
    assert interrupted == contents(taut)
    assert set(interrupted) == {"data.csv", "old", "new", "model.json"}


# ---- Memory and threads


@pytest.mark.resources
def test_a_lack_of_memory_is_an_error(taut):
    rows = range(8000)
    taut.table("data.csv", {"y": rows, "a": [i // 2 for i in rows], "b": [i % 3999 for i in rows]})
    before = contents(taut)
    cap = ["prlimit", f"--as={100 << 20}"]
    message = taut.error("fit", "data.csv", "y ~ factor(a) + factor(b)", *EVERY_OUTPUT, under=cap)
    assert "out of memory" in message
    assert contents(taut) == before


@pytest.mark.resources
def test_threads_that_cannot_start_are_done_without(taut):
    taut.write("data.csv", LARGE_TABLE)
    no_room_for_stacks = ["prlimit", f"--stack={1 << 30}", f"--as={1 << 29}"]
    assert taut.json(*FIT, "--threads=4", under=no_room_for_stacks) == taut.json(*FIT)


# ---- An input that changes


def evaluate_while(taut, change):
    """The test file is a named pipe, which holds the run back once the data has been opened."""
    os.mkfifo(taut.folder / "test.csv")
    process = start(taut, "evaluate", "data.csv", "y ~ x", "--test-file=test.csv", "--save=old")
    with (taut.folder / "test.csv").open("w") as pipe:
        change(taut.folder / "data.csv")
        pipe.write(TABLE)
    return finish(process)


@pytest.mark.parametrize(
    "text",
    [TABLE + "1,2,a\n", TABLE[:999], TABLE.replace("1", "2")],
    ids=["grown", "cut", "edited"],
)
def test_a_file_that_changes_is_refused(taut, text):
    os.utime(taut.folder / "data.csv", (0, 0))
    status, message = evaluate_while(taut, lambda path: path.write_text(text))
    assert status == 1
    assert "data.csv: the file changed" in message
    assert contents(taut)["old"] == b"earlier work\n"


def test_a_file_that_is_deleted_is_read_as_it_was(taut):
    assert evaluate_while(taut, Path.unlink)[0] == 0
    assert json.loads(contents(taut)["old"])["rows"] == 3000


# ---- Model files


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.99])
def test_a_model_that_is_cut_short_is_refused(taut, share):
    saved = contents(taut)["model.json"]
    taut.write("model.json", saved[: int(share * len(saved))])
    message = taut.error(*PREDICT)
    assert message.startswith("taut: model.json")
    assert "damaged" in message


@pytest.mark.parametrize("wrong", [None, "text", -1, [], {}], ids=repr)
def test_a_wrong_field_is_refused_or_does_not_matter(taut, wrong):
    usual = taut.output(*PREDICT, "--interval")
    saved = json.loads(contents(taut)["model.json"])
    for field in saved:
        taut.write("model.json", json.dumps(saved | {field: wrong}))
        done = taut.run(*PREDICT, "--interval")
        assert (done.returncode, done.stdout) in [(0, usual), (1, "")], field
        assert done.returncode == 0 or "model" in done.stderr


def test_a_newer_model_asks_for_a_newer_taut(taut):
    taut.write("model.json", json.dumps({"format": 1000, "anything": "else"}))
    message = taut.error(*PREDICT)
    assert "format 1000" in message
    assert "upgrade" in message


# ---- An output that is also an input


@pytest.mark.parametrize(
    ("arguments", "redirection"),
    [
        ([*PREDICT, "-o", "./data.csv"], ""),
        ([*PREDICT, "-o", "alias"], ""),
        ([*PREDICT, "-o", "symbolic"], ""),
        ([*PREDICT, "-o", "hard"], ""),
        (PREDICT, ">>data.csv"),
        ([*FIT, "--report=hard"], ""),
        (["fit", "-", "y ~ x", "--save=symbolic"], "<data.csv"),
        (["evaluate", "-", "y ~ x", "--test-file=data.csv", "-o", "data.csv"], ""),
    ],
)
def test_an_input_is_never_overwritten(taut, arguments, redirection):
    (taut.folder / "symbolic").symlink_to("data.csv")
    (taut.folder / "alias").symlink_to("model.json")
    (taut.folder / "hard").hardlink_to(taut.folder / "data.csv")
    before = contents(taut)
    message = taut.error(*arguments, status=2, stdin=TABLE, under=in_shell(redirection))
    assert "also an input" in message
    assert contents(taut) == before


def test_two_outputs_cannot_share_a_file(taut):
    assert "two outputs" in taut.error(*FIT, "--save=new", "--report=./new", status=2)
    assert "new" not in contents(taut)


@pytest.mark.parametrize("table", ["parts", "parts/*.csv"])
def test_each_file_of_a_table_is_an_input(taut, table):
    (taut.folder / "parts").mkdir()
    for part in range(40):
        taut.write(f"parts/{part}.csv", TABLE)
    evaluate = ["evaluate", table, "y ~ x"]
    assert "also an input" in taut.error(*evaluate, "-o", "parts/9.csv", status=2)
    assert "shares a file" in taut.error(*evaluate, "--test-file=parts/9.csv", status=2)
    assert (taut.folder / "parts/9.csv").read_text() == TABLE
    assert taut.json(*evaluate, "--test-file=data.csv")["train"]["rows"] == 40 * 3000
