"""eBPF for ordinary users through setcap, and what stays closed to them."""

import errno
import json
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from guards import (FORBIDDEN, GRANT, OTHER, READABLE, USER, as_user, assert_readable,
                    assert_withheld, build_client, hide_in_btf)
from harness import BUILD, Recording, build, mpirun, needs_ebpf, require, run

pytestmark = needs_ebpf
MASKS = "0x7fffffff,0x80000000"
START = f"start=100,{MASKS}"
LOADER = "lib/ptsample/ptsample-loader"


@pytest.fixture(scope="module")
def site():
    """A copy of the build, as an administrator would set it up."""
    require("setcap")
    require("setpriv")
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
        pytest.skip("kernel.perf_event_paranoid is above 2")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if os.statvfs(folder).f_flag & os.ST_NOSUID:
            pytest.skip("the temporary folder is mounted nosuid")
        for part in ("bin", "lib"):
            shutil.copytree(BUILD / part, folder / part)
        build_client(folder)
        build("secret_holder.c", folder)
        build("known_shares.c", folder)
        assert run("chmod", "-R", "a+rX", folder).returncode == 0
        assert run(*GRANT.split(), folder / LOADER).returncode == 0
        yield folder


@pytest.fixture
def home(site):
    folder = Path(tempfile.mkdtemp(dir=site))
    os.chown(folder, USER, USER)
    return folder


def client(site, uid, *words):
    return [*as_user(uid), str(site / "loader_client"), str(site / LOADER), *map(str, words)]


def answers(*words, **options):
    result = run(*words, **options)
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def prepare(program, home, preparation):
    shutil.copy(program, home / "holder")
    assert run("sh", "-c", preparation, cwd=home).returncode == 0
    return home / "holder"


def watch(site, home, uid, preparation, *mode, verb="watch"):
    holder = prepare(site / "secret_holder", home, preparation)
    [found] = answers(*client(site, uid, verb, holder, *mode))
    return found


@contextmanager
def running(*words):
    """The process must end when its stdin closes."""
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as process:
        yield process


def record(site, home, *command, uid=USER, flags=(), **options):
    return Recording(home / "out", *command, flags=("--sampler", "ebpf", *flags), cwd=home,
                     program=(*as_user(uid), site / "bin/ptsample"), env={"HOME": str(home)},
                     **options)


def test_an_ordinary_user_gets_a_whole_profile(site, home):
    recording = record(site, home, site / "known_shares", 20, 0.6, flags=("--rate", "1999"))
    assert recording.rows("SELECT sampler, lost_samples FROM run") == [["ebpf", 0]]
    for function, seconds in json.loads(recording.result.stdout).items():
        assert recording.value(f"SELECT total_s FROM functions WHERE function = '{function}'"
                               ) == pytest.approx(seconds, rel=0.2)
    assert recording.value("SELECT 1.0 * complete_stacks / samples FROM ranks") > 0.98


def test_an_ordinary_user_records_ranks_and_keeps_them_private_by_umask(site, home):
    program = build("report_halo.c", home, mpi="openmpi")
    recording = record(site, home, *mpirun(2), program, flags=("--rate", "1999"), umask=0o077)
    assert recording.value("SELECT count(*) FROM ranks WHERE samples AND mpi_s") == 2
    assert recording.value("SELECT count(*) FROM samples WHERE site IS NOT NULL") > 0
    for path in [recording.folder, *recording.folder.iterdir()]:
        assert (path.stat().st_uid, path.stat().st_mode & 0o077) == (USER, 0), path


def test_a_setuid_program_shows_as_a_name_and_its_cpu_time(site, home):
    holder = prepare(site / "known_shares", home, FORBIDDEN["setuid"][0])
    # Long enough for the agent to forget a process that it takes for ended.
    recording = record(site, home, "sh", "-c", f"{holder} 1 2.2; true")
    assert recording.value("SELECT lost_samples FROM run") == 0
    assert recording.value("SELECT sum(cpu_s) FROM threads WHERE name = 'holder'"
                           ) == pytest.approx(2.2, rel=0.2)
    assert recording.rows("SELECT function FROM functions WHERE total_s > 0.1") == [["[system]"]]
    assert "holder is not yours to read" in " ".join(recording.report().split())


def test_root_sees_inside_a_setuid_program(site, home):
    holder = prepare(site / "known_shares", home, FORBIDDEN["setuid"][0])
    recording = record(site, home, "sh", "-c", f"{holder} 1 1; true", uid=0)
    assert recording.value("SELECT lost_samples FROM run") == 0
    assert recording.value("SELECT total_s FROM functions WHERE function = 'descend'"
                           ) == pytest.approx(1, rel=0.2)


@pytest.mark.parametrize("case", READABLE)
def test_a_user_reads_their_own_process(site, home, case):
    if case == "own_namespace" and run(*as_user(USER), "unshare", "-U", "true").returncode:
        pytest.skip("users cannot make namespaces here")
    assert_readable(watch(site, home, USER, *READABLE[case]))


@pytest.mark.parametrize("case", FORBIDDEN)
def test_a_followed_process_closes_when_it_changes(site, home, case):
    assert_withheld(watch(site, home, USER, *FORBIDDEN[case]))


def test_root_reads_any_process(site, home):
    assert_readable(watch(site, home, 0, FORBIDDEN["setuid"][0], "undumpable"))


def test_moving_the_consumer_uncovers_nothing(site, home):
    assert_withheld(watch(site, home, USER, *FORBIDDEN["undumpable"], verb="meddle"))


def test_only_root_sees_inside_exec(site, home):
    assert watch(site, home, 0, "true", "execs", 200)["in_exec"] > 0
    assert watch(site, home, USER, "true", "execs", 200)["in_exec"] == 0


def test_a_kernel_that_hides_the_dumpable_flag_serves_root_alone(site, home):
    hidden = hide_in_btf("exec_state", home)
    [refused] = answers(*hidden, *client(site, USER, "ask", START))
    [allowed] = answers(*hidden, *client(site, 0, "ask", START))
    assert refused["status"] == -errno.EOPNOTSUPP and "dumpable" in refused["text"]
    assert allowed["status"] == 0


def test_another_users_process_is_refused(site):
    with running(*as_user(OTHER), "sh", "-c", "echo; cat") as other:
        other.stdout.readline()
        _, refused = answers(*client(site, USER, "ask", START, f"follow={other.pid}"))
        _, allowed = answers(*client(site, OTHER, "ask", START, f"follow={other.pid}"))
    assert refused["status"] == -errno.EPERM and "belongs to another user" in refused["text"]
    assert allowed["status"] == 0


@pytest.mark.parametrize("request_, error", [
    (f"start=0,{MASKS}", errno.EINVAL), (f"start=10001,{MASKS}", errno.EINVAL),
    ("start=100,0,1", errno.EINVAL), ("start=100,3,1", errno.EINVAL),
    ("follow=0", errno.EPROTO), ("want=1,4096", errno.EPROTO),
])
def test_a_bad_first_request_is_refused(site, request_, error):
    [answer] = answers(*client(site, USER, "ask", request_))
    assert (answer["status"], answer["map"]) == (-error, "")


def test_requests_are_checked_and_only_the_ring_is_handed_out(site):
    expected = [
        (START, 0), ("verb=99", errno.EPROTO),
        ("follow=0,-64", 0), ("follow=0,-63", errno.EINVAL), (f"follow=0,{1 << 50}", errno.EINVAL),
        ("verb=1", errno.EBADF), ("want=1,4096", 0), ("want=1,4097", errno.EINVAL), ("verb=3", 0),
        ("count=0,1,1", 0), ("count=0,2,1", errno.EINVAL), ("count=4096,0,1", errno.EINVAL),
        ("count=0,0,0", errno.EBADF),
        ("thin=0", errno.EINVAL), ("thin=4", 0), ("thin=2", errno.EINVAL),
        (f"thin={1 << 40}", errno.EINVAL), (START, errno.EPROTO),
    ]
    got = answers(*client(site, USER, "ask", *(words for words, _ in expected)))
    assert [-answer["status"] for answer in got] == [error for _, error in expected]
    assert [answer["map"] for answer in got] == ["pts_records"] + [""] * (len(got) - 1)


def test_an_ordinary_user_gets_counters_with_each_sample(site, home):
    job = record(site, home, "sh", "-c", "i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done",
                 flags=("-e", "task-clock"))
    assert job.value("SELECT sum(value) / 1e9 FROM counters") == pytest.approx(
        job.value("SELECT sum(self_s) FROM functions"), rel=0.3)


@pytest.mark.skipif(os.cpu_count() < 2, reason="the first ring is the largest for one CPU")
def test_the_ring_can_only_double_within_its_limit(site):
    sizes = [8 << 20, 12 << 20, 512 << 20, 16 << 20, 16 << 20]
    _, *got = answers(*client(site, USER, "ask", f"start=1000,{MASKS}",
                              *(f"grow={size}" for size in sizes)))
    refused = (-errno.EINVAL, "")
    assert [(answer["status"], answer["map"]) for answer in got] == [
        refused, refused, refused, (0, "pts_records"), refused]


def test_the_loader_keeps_nothing_of_its_caller(site, home):
    (home / "libbpf.so.1").write_text("not a library")
    words = [*as_user(USER), "env", f"LD_LIBRARY_PATH={home}", "sh", "-c",
             'export LD_LIBRARY_PATH; exec "$0"', str(site / LOADER)]
    assert "run ptsample" in run(*words).stderr
    with running(*client(site, USER, "ask", START, "wait")) as agent:
        assert json.loads(agent.stdout.readline())["status"] == 0
        loader = Path("/proc", run(require("pgrep"), "-P", agent.pid).stdout.strip())
        assert [os.readlink(loader / name) for name in ("fd/1", "fd/2", "cwd")] == [
            "/dev/null", "/dev/null", "/"]
        assert run(*as_user(USER), "ls", loader / "fd").returncode != 0


def test_a_users_recordings_share_one_allowance(site):
    with running(*client(site, USER, "ask", f"start=9000,{MASKS}", "wait")) as first:
        assert json.loads(first.stdout.readline())["status"] == 0
        [refused] = answers(*client(site, USER, "ask", f"start=1001,{MASKS}"))
        [fits] = answers(*client(site, USER, "ask", f"start=1000,{MASKS}"))
        [others] = answers(*client(site, OTHER, "ask", f"start=1001,{MASKS}"))
    assert refused["status"] == -errno.EBUSY and "lower --rate" in refused["text"]
    assert (fits["status"], others["status"]) == (0, 0)


def test_a_new_rate_takes_and_gives_back_its_part_of_the_allowance(site):
    with running(*client(site, USER, "ask", f"start=9000,{MASKS}", "rate=7000", "wait")) as first:
        assert [json.loads(first.stdout.readline())["status"] for _ in range(2)] == [0, 0]
        got = answers(*client(site, USER, "ask", START, "rate=3001", "rate=3000", "rate=0",
                              "rate=10001"))
    assert [-answer["status"] for answer in got] == [
        0, errno.EBUSY, 0, errno.EINVAL, errno.EINVAL]


def test_a_rank_of_another_user_is_turned_away(site, home):
    program = build("init_finalize.c", home, mpi="mpich")
    recording = record(site, home, *as_user(USER), program, uid=0)
    assert recording.value("SELECT count(*) FROM mpi_calls") == 0
    assert "another user" in " ".join(recording.report().split())


IMPOSTOR = """
import socket, sys
listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
listener.bind("\\0ptsample-" + sys.argv[1])
listener.listen(100)
print(flush=True)
sys.stdin.read()
listener.setblocking(False)
try:
    while True:
        print(len(listener.accept()[0].recv(4096)))
except BlockingIOError:
    pass
"""


def test_nothing_is_said_to_another_users_agent(site, home):
    program = build("init_finalize.c", home, mpi="mpich")
    # Started as a rank, ptsample derives the job's name, so a first run tells that of the second.
    words = [*as_user(USER), "env", "PALS_RANKID=1", site / "bin/ptsample", "-o",
             home / "out", "--no-merge", "--", "sh", "-c"]
    job = run(*words, "echo $PTSAMPLE_JOB", cwd=home).stdout.strip()
    shutil.rmtree(home / "out")
    with running(*as_user(OTHER), "/usr/bin/python3", "-c", IMPOSTOR, job) as impostor:
        impostor.stdout.readline()
        result = run(*words, program, cwd=home)
        sizes = impostor.communicate()[0].split()
    assert result.returncode == 0 and "not recorded" in result.stderr, result.stderr
    assert set(sizes) == {"0"}
