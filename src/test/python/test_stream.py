"""`scheduler add --stream`, as a program in any language would use it."""

import json
import subprocess
from pathlib import Path

import pytest
from conftest import until

STREAM = ["scheduler", "add", "jobs.txt", "--stream"]


@pytest.fixture
def pool():
    Path("jobs.txt").touch(mode=0o600)
    with subprocess.Popen(["scheduler", "jobs.txt", "--commands", "--stay", "-j2"]) as run:
        until(lambda: list(Path().glob("jobs.txt.run/journal-*")))
        yield run
        run.terminate()


def results():
    return json.loads(subprocess.check_output(["scheduler", "results", "jobs.txt", "--format", "json"]))


@pytest.mark.usefixtures("pool")
def test_each_job_is_answered_as_it_ends():
    with subprocess.Popen(STREAM, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as stream:
        stream.stdin.write("until [ -e go ]; do sleep 0.02; done\necho quick\n")
        first = json.loads(stream.stdout.readline())
        Path("go").touch()
        second = json.loads(stream.communicate()[0])

    assert first == {**results()[1], "index": 1, "stdout": "quick\n"}
    assert (second["index"], second["state"], stream.returncode) == (0, "succeeded", 0)


@pytest.mark.usefixtures("pool")
def test_a_bad_line_costs_only_itself():
    lines = [
        "\ufeff# a comment",
        "",
        "cores=x -- true",
        "echo a \\",
        "b; exit 3",
        "after=nothing -- true",
        "x" * 200_000,
        "echo \0",
        "echo last",
    ]

    stream = subprocess.run(STREAM, input="\r\n".join(lines).encode(), stdout=subprocess.PIPE, check=True)

    answers = {answer["index"]: answer for answer in map(json.loads, stream.stdout.splitlines())}
    assert {index: answer["state"] for index, answer in answers.items()} == {
        **dict.fromkeys([2, 5, 6, 7], "not-started"),
        3: "failed",
        8: "succeeded",
    }
    assert (answers[3]["exit"], answers[3]["stdout"]) == (3, "a b\n")
    assert "cores=" in answers[2]["reason"]
    assert answers[2].keys() == answers[8].keys()


@pytest.mark.usefixtures("pool")
def test_jobs_outlive_a_stream_that_is_killed():
    with subprocess.Popen(STREAM, stdin=subprocess.PIPE, text=True, bufsize=1) as stream:
        stream.stdin.write("touch started; until [ -e go ]; do sleep 0.02; done\n")
        until(Path("started").exists)
        stream.kill()
    Path("go").touch()

    until(lambda: results()[0]["state"] == "succeeded")


def test_jobs_that_the_run_leaves_are_answered_too(pool):
    with subprocess.Popen(STREAM, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as stream:
        stream.stdin.write("cores=2 -- touch started; sleep 600\ntrue\n")
        until(Path("started").exists)
        pool.terminate()
        answers = stream.communicate()[0].splitlines()

    assert [json.loads(answer)["state"] for answer in answers] == ["interrupted", "pending"]
    assert stream.returncode == 75
