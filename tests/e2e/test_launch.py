"""The job behaves as it does without ptsample, and ptsample's own failures are one clear line."""

import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest

from harness import ENV, PTSAMPLE, TIMEOUT_S, Recording, build, mpirun, ptsample, run


def start(folder, *command, flags=(), **options):
    options.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.Popen(
        [PTSAMPLE, "-o", folder, *flags, "--", *command], env=ENV, text=True,
        stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True, **options)


def test_streams_and_status_are_the_jobs(tmp_path):
    job = Recording(tmp_path / "out", "sh", "-c", "tr a-z A-Z; echo own >&2; exit 7",
                    input="typed\n", status=7)
    assert job.result.stdout == "TYPED\n"
    assert job.result.stderr.startswith("own\n")
    assert job.rows("SELECT exit_status, complete FROM run") == [[7, 1]]


def test_stdin_reaches_rank_0_through_mpirun(tmp_path):
    job = Recording(tmp_path / "out", *mpirun(1), "cat", input="typed\n")
    assert job.result.stdout == "typed\n"


@pytest.mark.parametrize("before", ["", "trap '' INT CHLD PIPE;", "exec <&- 7</dev/null;"])
def test_the_job_inherits_what_it_would_without_us(tmp_path, before):
    probe = "grep -E '^(SigIgn|SigBlk|Umask)' /proc/self/status"
    for number, command in enumerate([probe, "ls /proc/self/fd", "cat /proc/self/limits"]):
        bare = run("bash", "-c", f"{before} exec {command}")
        profiled = run("bash", "-c", f'{before} exec "$0" -o "$1" -- {command}', PTSAMPLE,
                       tmp_path / str(number))
        assert bare.stdout and (profiled.returncode, profiled.stdout) == (0, bare.stdout)


def test_a_rank_may_exit_from_a_handler_with_little_stack_left(tmp_path):
    program = build("signal_manners.c", tmp_path, "-pthread", "-Wl,-z,now")
    job = Recording(tmp_path / "out", *mpirun(1, "mpich"), program, "exits_in_handler")
    assert job.rows("SELECT exit_status FROM run") == [[0]]


def test_a_closed_stderr_does_not_put_the_summary_in_a_log(tmp_path):
    result = run("sh", "-c", 'exec "$0" -o "$1" -- sh -c "exit 3" 2>&-', PTSAMPLE, tmp_path / "out")
    assert result.returncode == 3
    assert ptsample("query", tmp_path / "out", "SELECT complete FROM run", "--format",
                    "csv").stdout.split() == ["complete", "1"]


def test_the_users_own_preload_stays_first(tmp_path):
    job = Recording(tmp_path / "out", "printenv", "LD_PRELOAD", env={"LD_PRELOAD": "libm.so.6"})
    assert job.result.stdout.startswith("libm.so.6:")


def test_a_job_killed_by_a_signal_kills_us_by_the_same_after_the_summary(tmp_path):
    job = Recording(tmp_path / "out", "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM)
    assert "Quality" in job.result.stderr
    assert job.value("SELECT exit_status FROM run") == 128 + signal.SIGTERM


@pytest.mark.parametrize("sender", ["terminal", "group", "process"])
def test_an_interrupt_reaches_the_job_exactly_once(tmp_path, sender):
    program = build("count_signals.c", tmp_path)
    terminal, device = pty.openpty()
    name = os.ttyname(device)
    # A session leader that opens a terminal makes it its controlling one.
    job = start(tmp_path / "out", program, preexec_fn=lambda: os.open(name, os.O_RDWR))
    assert job.stdout.readline() == "ready\n"
    if sender == "terminal":
        os.write(terminal, b"\x03")
    else:
        (os.killpg if sender == "group" else os.kill)(job.pid, signal.SIGINT)
    assert job.stdout.readline() == "interrupted\n"
    job.send_signal(signal.SIGUSR1)  # Relayed after any second SIGINT would have been.
    _, summary = job.communicate(timeout=TIMEOUT_S)
    os.close(terminal)
    os.close(device)
    assert job.returncode == 1
    assert "exit 1" in summary


def test_ctrl_c_ends_mpirun_as_it_does_without_us(tmp_path):
    command = [*mpirun(2), "sh", "-c", "echo ready; exec sleep 200"]
    bare = subprocess.Popen(command, env=ENV, text=True, stdin=subprocess.DEVNULL,
                            stdout=subprocess.PIPE, start_new_session=True)
    jobs = [bare, start(tmp_path / "out", *command)]
    for job in jobs:
        assert [job.stdout.readline() for _ in range(2)] == ["ready\n"] * 2
        os.killpg(job.pid, signal.SIGINT)
    for job in jobs:
        job.communicate(timeout=TIMEOUT_S)
    assert jobs[1].returncode == bare.returncode


def test_a_process_left_in_the_background_does_not_hold_us(tmp_path):
    job = Recording(tmp_path / "out", "sh", "-c", "sleep 200 >/dev/null 2>&1 & echo $!")
    os.kill(int(job.result.stdout), signal.SIGKILL)
    assert "warning" not in job.result.stderr


def test_default_folders_are_named_after_the_program_and_numbered(tmp_path):
    for _ in range(2):
        assert ptsample("--", *mpirun(1), "true", cwd=tmp_path).returncode == 0
    assert sorted(os.listdir(tmp_path)) == ["ptsample-true-1", "ptsample-true-2"]


def test_an_empty_folder_is_used_and_no_merge_leaves_only_logs(tmp_path):
    job = Recording(tmp_path, "true", flags=["--no-merge"])
    assert {path.suffix for path in tmp_path.iterdir()} == {".ptlog"}
    assert job.value("SELECT count(*) FROM ranks") == 1


def assert_refused(result, status, *words):
    assert (result.returncode, result.stdout) == (status, "")
    [line] = result.stderr.splitlines()
    assert line.startswith("ptsample: ") and "; " in line
    for word in words:
        assert word in line


def test_a_folder_that_is_not_empty_is_left_alone(tmp_path):
    (tmp_path / ".hidden").write_text("mine")
    assert_refused(ptsample("-o", tmp_path, "--", "echo", "ran"), 125, "not empty", "-o")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(".hidden", "mine")]


@pytest.mark.parametrize("folder", ["/proc/ptsample", "/dev/null", "/no/such/parent", "/sys/a\nb"])
def test_an_unwritable_folder_stops_the_job_from_starting(folder):
    assert_refused(ptsample("-o", folder, "--", "echo", "ran"), 125, folder.replace("\n", " "))


@pytest.mark.parametrize("command, status, cause", [
    ("no-such-program", 127, "PATH"),
    ("./missing", 127, "not found"),
    ("./data", 126, "Permission denied"),
    ("./script", 127, "interpreter"),
])
def test_a_command_that_cannot_run_leaves_nothing_behind(tmp_path, command, status, cause):
    (tmp_path / "data").write_text("text")
    (tmp_path / "script").write_text("#!/no/such/shell\n")
    (tmp_path / "script").chmod(0o755)
    assert_refused(ptsample("--", command, cwd=tmp_path), status, command, cause)
    assert sorted(os.listdir(tmp_path)) == ["data", "script"]


@pytest.mark.parametrize("words, status, cause", [
    (["--bogus", "--", "true"], 125, "--bogus"),
    (["--rate", "5", "-xyz", "--", "true"], 125, "-xyz"),
    (["--rate", "--", "true"], 125, "needs a value"),
    (["--rate", "0", "--", "true"], 125, "from 1 to"),
    (["--rate", "1e3", "--", "true"], 125, "whole number"),
    (["--trace", "some", "--", "true"], 125, "auto, all, off"),
    (["--sampler", "magic", "--", "true"], 125, "ebpf"),
    (["-o", "out", "mpirun", "-n", "2"], 125, "put -- before"),
    (["--"], 125, "no command"),
    (["mpirun", "-n", "2"], 2, "ptsample -- mpirun"),
    ([], 2, "--help"),
])
def test_a_wrong_call_gets_one_line(tmp_path, words, status, cause):
    assert_refused(ptsample(*words, cwd=tmp_path), status, cause)
    assert not list(Path(tmp_path).iterdir())


def test_help_goes_to_stdout():
    result = ptsample("--help")
    assert (result.returncode, result.stderr) == (0, "")
    assert "--rate" in result.stdout and "ptsample report" in result.stdout


@pytest.mark.parametrize("no_merge", ["--n", "--no", "--no-"])
def test_released_abbreviations_keep_their_meaning(tmp_path, no_merge):
    job = Recording(tmp_path, "true", flags=[no_merge, "--t", "off"])
    assert not (tmp_path / "profile.db").exists()
    assert job.value("SELECT trace FROM run") == "off"
