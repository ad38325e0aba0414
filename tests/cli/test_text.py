"""What a person reads in a terminal."""

import os
import pty
import re
import signal
import subprocess
import time
import unicodedata

import numpy as np
import pytest

from test_faults import FIT, LARGE_TABLE, wait_until_the_job_runs

TEXTBOOK = """\
Sales ~ Temperature + Rainfall          given coefficients, 5 rows

Split by Date   train   3 rows   2025-06-02 to 2025-06-04
                test    2 rows   2025-06-05 to 2025-06-06

              estimate
(Intercept)         20
Temperature         20
Rainfall            -5

                           MSE    RMSE     MAE      R²
train                    2,042    45.2    45.0    0.46
test                     2,125    46.1    45.0    0.41
baseline (mean)          9,478    97.4    76.7   -1.63
naive (last value)      26,100   161.6   150.0   -6.25
naive (7 days before)   26,100   161.6   150.0   -6.25
naive (recent mean)      9,225    96.0    75.0   -1.56

On later dates, expect a typical error (RMSE) in Sales of 46.1"""


def columns_of(text):
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.combining(c) > 0 for c in text)


def on_a_terminal(taut, *arguments, **env):
    screen, device = pty.openpty()
    subprocess.run([taut.program, *arguments], cwd=taut.folder, stdout=device, env=env, check=True)
    text = os.read(screen, 1 << 16).decode()
    os.close(device)
    os.close(screen)
    return text


def test_an_evaluation_reads_as_what_was_done_the_tables_and_the_verdict(taut):
    data = taut.examples / "five-days.csv"
    text = taut.output(
        "evaluate", data, "Sales ~ Temperature + Rainfall", "--test=2", "--coef=20,20,-5"
    )
    assert text.startswith(TEXTBOOK)
    assert ", 52% less than the best naive forecast: the recent mean.\n" in text


def test_the_verdict_owns_up_to_a_bad_model_and_to_unscored_rows(taut):
    taut.write("d.csv", "g,y\na,1\na,1\nb,9\nb,9\na,8\nb,2\na,8\nc,5\n")
    text = taut.output("evaluate", "d.csv", "y ~ g", "--last", "--test", 4)
    assert "2.3 times as much as predicting the mean" in text
    assert "leaves out 25% of the test rows" in text


def test_the_certificate_is_explained(taut):
    taut.write("d.csv", "x,y\n1,2\n2,4\n3,6\n4,8\n5,100\n")
    text = taut.output("fit", "d.csv", "y ~ x", "--loss", "absolute")
    assert "1 row lies above the fit, 0 below it and 4 on it" in text
    assert "total absolute error of 90" in text


@pytest.mark.parametrize("power", [-150, -9, -4, 0, 5, 13, 150])
def test_estimates_are_rounded_to_their_standard_errors_at_any_size(taut, power):
    x, noise = np.random.default_rng(1).normal(size=(2, 50))
    taut.table("d.csv", {"x": x, "y": (3 + 2 * x + noise) * 10.0**power})
    exact = taut.json("fit", "d.csv", "y ~ x")["coefficients"][1]
    line = re.search(r"^x .*", taut.output("fit", "d.csv", "y ~ x"), re.MULTILINE)[0]
    _, estimate, std_error, low, _, high, _ = line.replace(",", "").split()
    for shown, field in (
        (estimate, "estimate"),
        (std_error, "std_error"),
        (low, "low"),
        (high, "high"),
    ):
        assert abs(float(shown) - exact[field]) <= exact["std_error"] / 20
        assert len(shown) <= 9


def test_columns_line_up_under_names_in_any_script(taut):
    levels = ["A", "東京都", "Zürich", "q\u0307", "Αθήνα"]
    taut.table("d.csv", {"city": levels * 3, "y": np.arange(15) ** 2 % 11})
    lines = [line for line in taut.output("fit", "d.csv", "y ~ city").splitlines() if "[" in line]
    assert len(lines) == 4
    assert len({columns_of(line[: line.index(" to ")]) for line in lines}) == 1


# Unicode's Bidi_Control, its line breaks, and some of C0 and C1.
CONTROLS = "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\u2028\u2029"
CONTROLS += "\x1b\x9b\x7f\x08"
NASTY = f"a\x1b[2Jb{CONTROLS}c\nd"


@pytest.mark.parametrize(
    "line",
    [
        "fit d.csv y~g",
        "inspect d.csv",
        "evaluate d.csv y~1 --last --test=3 --by=g",
        "evaluate d.csv y~g --last --test=2",
        "fit e.csv y~x",
        "fit d.csv y~NASTY",
        "fit NASTY y~x",
        "NASTY",
    ],
)
def test_users_text_cannot_command_the_terminal(taut, line):
    taut.table("d.csv", {"g": ["A", "A", NASTY, NASTY, NASTY.upper()], "y": [1, 2, 4, 6, 7]})
    taut.table("e.csv", {"x": [1, 2, 3, NASTY, 5], "y": [1, 2, 4, 6, 7]})
    line = line.replace("~NASTY", "~`NASTY`")
    done = taut.run(*(word.replace("NASTY", NASTY) for word in line.split()))
    assert "2Jb" in done.stdout + done.stderr
    assert not set(CONTROLS) & set(done.stdout + done.stderr)


@pytest.mark.parametrize("line", ["predict m.json d.csv --keep=g", "inspect d.csv --json"])
def test_data_keeps_its_controls_except_on_a_terminal(taut, line):
    taut.table("d.csv", {"g": ["é", "é", NASTY, NASTY], "y": [1, 2, 4, 6]})
    taut.output("fit", "d.csv", "y ~ g", "--save=m.json")
    assert "\u202e" in taut.output(*line.split())
    shown = on_a_terminal(taut, *line.split())
    assert "2Jb" in shown
    assert "é" in shown
    assert not set(CONTROLS) & set(shown)


def test_a_message_with_bytes_that_are_not_utf8_is_still_text(taut):
    assert "a?2J: No such file" in taut.error("inspect", os.fsdecode(b"a\x9b2J"))


def test_errors_far_below_the_baselines_keep_their_digits(taut):
    x, noise = np.random.default_rng(2).normal(size=(2, 40))
    taut.table("d.csv", {"x": x, "y": 1e6 * x + 600 * noise})
    arguments = ["evaluate", "d.csv", "y ~ x", "--last"]
    shown = re.search(r"^test +(\S+)", taut.output(*arguments), re.MULTILINE)[1]
    exact = taut.json(*arguments)["test"]["mse"]
    assert float(shown.replace(",", "")) == pytest.approx(exact, rel=0.005)


def test_a_file_name_that_is_not_utf8_still_gives_json(taut):
    name = taut.write(os.fsdecode(b"caf\xe9.csv"), "x,y\n1,2\n2,4\n3,7\n")
    train = taut.write("train.csv", "x,y\n1,3\n2,4\n3,6\n")
    result = taut.json("evaluate", train, "y ~ x", "--test-file", name)
    assert result["split"]["file"] == "caf\ufffd.csv"


def test_colour_is_for_terminals_that_want_it(taut):
    arguments = ["fit", taut.write("d.csv", "x,y\n1,2\n2,4\n3,7\n"), "y ~ x"]
    assert "\x1b[1m" in on_a_terminal(taut, *arguments, TERM="xterm")
    assert "\x1b" not in on_a_terminal(taut, *arguments, TERM="xterm", NO_COLOR="1")
    assert "\x1b" not in on_a_terminal(taut, *arguments, TERM="dumb")
    assert "\x1b" not in taut.output(*arguments, env={"TERM": "xterm"})


def errors_of_a_slow_job(taut, terminal):
    """What reaches a terminal from a job that is held up for longer than the bar waits."""
    screen, device = pty.openpty()
    command = [taut.program, *FIT, "--loss=absolute", "--se=bootstrap"]
    with subprocess.Popen(
        command, cwd=taut.folder, stdout=subprocess.DEVNULL, stderr=device, env={"TERM": terminal}
    ) as process:
        wait_until_the_job_runs(process)
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.6)
        process.terminate()
        process.send_signal(signal.SIGCONT)
    os.write(device, b"$")
    text = b""
    while not text.endswith(b"$"):
        text += os.read(screen, 1 << 16)
    os.close(device)
    os.close(screen)
    return text.decode()


def test_a_slow_job_draws_a_bar_and_wipes_it(taut):
    taut.write("data.csv", LARGE_TABLE)
    bar = r"\rpass \d+  \[[# ]{30}\] +\d+%\x1b\[K"
    assert re.fullmatch(rf"({bar})+\r\x1b\[K\$", errors_of_a_slow_job(taut, "xterm"))
    assert errors_of_a_slow_job(taut, "dumb") == "$"


def test_notes_go_to_standard_error(taut):
    done = taut.run("fit", taut.write("d.csv", "x,y\n1,2\n2,4\n,5\n3,7\n"), "y ~ x")
    assert done.stderr.startswith("note: ")
    assert "note" not in done.stdout
    assert "3 of 4 rows" in done.stdout
