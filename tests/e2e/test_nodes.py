"""The one command records every node that has a rank, however the ranks are started."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cluster import SCRIPT, assert_whole_halo, mpirun_on, script
from harness import BUILD, PTSAMPLE, Finished, Recording, build, mpirun, require, run

both_mpis = pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
REMOTE = ["node2", "node3"]
# Runs its arguments only in a process that has the user's library and variable.
CHECK_OWN = 'grep -q libanl /proc/$$/maps && [ "$MINE" = 1 ] && exec "$@"'


@pytest.fixture(scope="module")
def halo(tmp_path_factory):
    folder, built = tmp_path_factory.mktemp("halo"), {}

    def under(mpi):
        if mpi not in built:
            built[mpi] = build("report_halo.c", folder, mpi=mpi, name=mpi)
        return built[mpi]
    return under


def notes(job):
    return " ".join(text for [text] in job.rows("SELECT text FROM notes"))


def logs(job):
    return sorted(path.name for path in job.folder.glob("node-*"))


@both_mpis
def test_each_node_with_a_rank_gets_an_agent(cluster, tmp_path, halo, mpi):
    job = cluster.record(tmp_path / "out", *mpirun_on(REMOTE, mpi), halo(mpi))
    assert_whole_halo(job, REMOTE)
    assert "no end marker" not in job.result.stderr
    assert job.value("SELECT min(samples) FROM ranks") > 0


def test_ranks_that_race_start_one_agent_and_see_no_child(cluster, tmp_path):
    program = build("childless.c", tmp_path, mpi="mpich")
    job = cluster.record(tmp_path / "out", *mpirun_on(["node2"] * 5, "mpich"), program)
    assert logs(job) == ["node-node1.ptlog", "node-node2.ptlog"]
    assert job.rows("SELECT count(mpi_s), (SELECT complete FROM run) FROM ranks") == [[5, 1]]


def test_a_rank_starts_the_agent_unseen_by_a_sanitizer(cluster, tmp_path):
    program = build("wraps_libc.c", tmp_path, "-rdynamic")
    recording = cluster.record(tmp_path / "out", *mpirun_on(["node2"], "mpich"), program)
    assert recording.value("SELECT count(*) FROM nodes") == 2


def test_each_part_of_a_command_keeps_its_own_variables(cluster, tmp_path, halo):
    own = script(tmp_path / "own", CHECK_OWN)
    plain = script(tmp_path / "plain", '! grep -q libanl /proc/$$/maps && exec "$@"')
    job = cluster.record(
        tmp_path / "out", *mpirun_on(["node2"]), "-x", "MINE=1", "-x", "LD_PRELOAD=libanl.so.1",
        own, halo("openmpi"), ":", "-H", "node3", "-n", 1, plain, halo("openmpi"))
    assert_whole_halo(job, REMOTE)


@pytest.mark.parametrize("mpi, options", [
    ("openmpi", ["--mca", "mca_base_env_list", "MINE=1;LD_PRELOAD=libanl.so.1"]),
    ("openmpi", ["--tune", "tune"]),
    ("mpich", ["-genv", "MINE", "1", "-genv", "LD_PRELOAD", "libanl.so.1"]),
    ("mpich", ["-genvnone", "-env", "MINE=1", "-env", "LD_PRELOAD=libanl.so.1"]),
], ids=["list", "file", "genv", "genvnone"])
def test_the_users_variables_and_preload_arrive_beside_ours(cluster, tmp_path, halo, mpi, options):
    (tmp_path / "tune").write_text("-x MINE=1\n-x LD_PRELOAD=libanl.so.1\n")
    job = cluster.record(tmp_path / "out", *mpirun_on(REMOTE, mpi), *options,
                         script(tmp_path / "own", CHECK_OWN), halo(mpi), cwd=tmp_path)
    assert_whole_halo(job, REMOTE)


@both_mpis
def test_the_programs_own_words_are_left_alone(tmp_path, mpi):
    words = ["-x", "LD_PRELOAD=a", "-genv", "LD_PRELOAD", "b"]
    job = Recording(tmp_path / "out", *mpirun(1, mpi), "echo", *words)
    assert job.result.stdout.split() == words


def test_wrappers_that_assign_a_preload_and_the_users_fork_agent(cluster, tmp_path, halo):
    agent = script(tmp_path / "agent", 'MINE=1 LD_PRELOAD=libanl.so.1 "$@"')
    outer = script(tmp_path / "outer", 'export LD_PRELOAD=libm.so.6; "$@"')
    job = cluster.record(tmp_path / "out", outer, *mpirun_on(REMOTE), "--mca", "orte_fork_agent",
                         agent, script(tmp_path / "own", CHECK_OWN), halo("openmpi"))
    assert_whole_halo(job, REMOTE)


def test_two_jobs_on_one_node_keep_apart(cluster, tmp_path, halo):
    words = [*mpirun_on(REMOTE, "mpich"), halo("mpich")]
    with ThreadPoolExecutor() as pool:
        for job in pool.map(lambda name: cluster.record(tmp_path / name, *words), "ab"):
            assert_whole_halo(job, REMOTE)


def test_two_launches_in_one_script_are_two_worlds(cluster, tmp_path):
    program = build("init_finalize.c", tmp_path, mpi="mpich")
    job = cluster.record(tmp_path / "out", "sh", "-c", '"$@" true && "$@" $0 && "$@" $0', program,
                         *mpirun_on(REMOTE, "mpich"))
    assert job.rows("SELECT rank, world, host FROM ranks ORDER BY rank") == [
        [0, 0, "node2"], [1, 0, "node3"], [2, 1, "node2"], [3, 1, "node3"]]
    assert job.value("SELECT complete FROM run") == 1


def test_processes_spawned_on_other_nodes_are_recorded(cluster, tmp_path):
    program = build("shim/spawn.c", tmp_path, mpi="openmpi")
    job = cluster.record(tmp_path / "out", require("mpirun.openmpi"), "-H", "node1,node2,node3",
                         "-n", 1, program)
    assert job.rows("SELECT world, host FROM ranks ORDER BY rank") == [
        [0, "node1"], [1, "node2"], [1, "node3"]]
    assert job.rows("SELECT src, dst, bytes FROM pairs") == [[1, 2, 4]]


def test_ranks_in_pid_namespaces(cluster, tmp_path, halo):
    job = cluster.record(tmp_path / "out", *mpirun_on(["node1", "node2"], "mpich"), "unshare",
                         "--pid", "--fork", "--mount-proc", halo("mpich"),
                         env={"UCX_TLS": "sysv,self"})  # Over TCP, MPI_Finalize can hang.
    assert_whole_halo(job, ["node1", "node2"])
    assert job.rows("SELECT rank FROM functions WHERE function LIKE 'relax%' ORDER BY 1") == [
        [0], [1]]


def test_a_node_without_the_folder_keeps_its_log_and_says_where(cluster, tmp_path, halo):
    cluster.control("hide", "node3", tmp_path)
    job = cluster.record(tmp_path / "out", *mpirun_on(REMOTE, "mpich"), halo("mpich"))
    spare = Path(re.search(r"Rank 1 left no record.* copy (\S+)/node-\*", notes(job))[1])
    assert f"copy node3:{spare}/* there" in job.result.stderr
    assert job.rows("SELECT rank, (SELECT complete FROM run) FROM ranks") == [[0, 0]]
    shutil.move(spare / "node-node3.ptlog", job.folder)
    spare.rmdir()
    assert_whole_halo(job, REMOTE)
    (job.folder / "node-node2.ptlog").unlink()
    assert re.search("Rank 0 left no record.* node-node2.ptlog", notes(job))


@both_mpis
def test_a_node_without_ptsample_runs_its_ranks(cluster, tmp_path, halo, mpi):
    cluster.control("hide", "node3", BUILD)
    job = cluster.record(tmp_path / "out", *mpirun_on(REMOTE, mpi), halo(mpi))
    assert job.rows("SELECT src, dst, messages FROM pairs") == [[0, 1, 10]]
    assert "Rank 1 left no record" in notes(job)


def test_a_job_with_no_recorded_rank_is_not_called_complete(cluster, tmp_path):
    cluster.control("hide", "node3", BUILD)
    job = cluster.record(tmp_path / "out", *mpirun_on(["node3"], "mpich"), "true")
    assert "its ranks left no record" in notes(job)
    assert job.value("SELECT complete FROM run") == 0


def assert_sampled_without_mpi(job, hosts):
    assert job.rows("SELECT rank, host, mpi_s, compute_s FROM ranks ORDER BY rank") == [
        [rank, host, None, None] for rank, host in enumerate(hosts)]
    [[more], [less]] = job.rows(
        "SELECT self_s FROM functions WHERE function LIKE 'relax%' ORDER BY rank")
    assert more > 1.5 * less > 0
    assert "Ranks 0-1 made no MPI call that ptsample could see" in job.result.stderr


@pytest.fixture(scope="module")
def static_halo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("static")
    if "/" not in run("gcc", "-print-file-name=libmpich.a").stdout:
        pytest.skip("libmpich.a is not installed")
    ucx = [f"-l:lib{name}.so.0" for name in ("ucp", "uct", "ucs")]
    return build("report_halo.c", folder, "-l:libmpich.a", *ucx, "-lhwloc", "-lm",
                 "-Wl,--as-needed", mpi="mpich")


def test_ranks_without_the_preload_are_given_that_cure(tmp_path, halo):
    job = Recording(tmp_path / "out", *mpirun(2, "mpich"), "sh", "-c", 'env -u LD_PRELOAD "$0"; :',
                    halo("mpich"), flags=("--sampler", "timer"))
    assert "clears LD_PRELOAD" in notes(job)


def test_a_static_mpi_is_sampled_rank_by_rank(cluster, tmp_path, static_halo):
    job = cluster.record(tmp_path / "out", *mpirun_on(["node1", "node2"], "mpich"), static_halo)
    assert_sampled_without_mpi(job, ["node1", "node2"])


def test_an_unknown_mpi_is_sampled_rank_by_rank(cluster, tmp_path, halo):
    library = Path(re.search(r"/\S+/libmpich.so.12", run("ldd", halo("mpich")).stdout)[0])
    for source, name in [(library, "libmpich.so.99"), (halo("mpich"), "halo")]:
        (tmp_path / name).write_bytes(source.read_bytes().replace(b"mpich.so.12", b"mpich.so.99"))
    (tmp_path / "halo").chmod(0o755)
    job = cluster.record(tmp_path / "out", *mpirun_on(REMOTE, "mpich"), tmp_path / "halo",
                         env={"LD_LIBRARY_PATH": str(tmp_path)})
    assert_sampled_without_mpi(job, REMOTE)
    assert "libmpich.so.99 are not recorded: its ABI is unknown" in notes(job)


def as_each_rank(runner, launcher, folder, *command, status=0, **options):
    result = runner(*launcher, PTSAMPLE, "-o", folder, "--", *command, **options)
    assert result.returncode == status, result.stderr
    return Finished(folder, result)


@both_mpis
def test_ptsample_as_each_rank(cluster, tmp_path, halo, mpi):
    launcher = mpirun_on(REMOTE, mpi)
    job = as_each_rank(cluster.run, launcher, tmp_path / "out", halo(mpi))
    assert_whole_halo(job, REMOTE)
    assert job.result.stderr.count("2 ranks on 2 nodes") == job.result.stderr.count("Quality") == 1
    assert not list(job.folder.glob(".*"))
    before = {path: path.read_bytes() for path in job.folder.iterdir()}
    again = as_each_rank(cluster.run, launcher, job.folder, "echo", "ran", status=125)
    assert "not empty" in again.result.stderr and "ran\n" not in again.result.stdout
    assert {path: path.read_bytes() for path in job.folder.iterdir()} == before


@pytest.mark.parametrize("failing", [0, 2])
def test_as_each_rank_a_failure_passes_through_after_the_summary(tmp_path, failing):
    job = as_each_rank(run, mpirun(3), tmp_path / "out", "sh", "-c",
                       f"exit $((OMPI_COMM_WORLD_RANK == {failing} ? 7 : 0))", status=7)
    assert job.result.stderr.count("| exit 7") == 1
    assert job.rows("SELECT exit_status, (SELECT count(*) FROM ranks) FROM run") == [[7, 3]]


def test_as_each_rank_successive_commands_get_successive_folders(tmp_path):
    result = run(*mpirun(3, "mpich"), "sh", "-c", '"$0" -- true && "$0" -- true', PTSAMPLE,
                 cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    folders = sorted(tmp_path.iterdir())
    assert [folder.name for folder in folders] == ["ptsample-job-1", "ptsample-job-2"]
    for folder in folders:
        assert Finished(folder, result).value("SELECT count(*) FROM ranks") == 3


def test_as_each_rank_a_node_without_the_folder_runs_on(cluster, tmp_path):
    (tmp_path / "runs").mkdir()
    cluster.control("hide", "node3", tmp_path)
    job = as_each_rank(cluster.run, mpirun_on(REMOTE, "mpich"), tmp_path / "runs" / "out", "true")
    spare = Path(re.search(r"copy node3:(\S+)/\* there", job.result.stderr)[1])
    assert f"Rank 1 left no record. From each node that does not share this folder, copy {spare}/" \
        in notes(job)
    shutil.move(spare / "node-node3.ptlog", job.folder)
    spare.rmdir()
    assert job.rows("SELECT host FROM ranks ORDER BY rank") == [["node2"], ["node3"]]


def test_a_batch_script_is_not_a_rank(tmp_path):
    job = Recording(tmp_path / "out", "true",
                    env={"SLURM_PROCID": "0", "SLURM_NTASKS": "4", "SLURM_JOB_ID": "1"})
    assert job.rows("SELECT mpi_s, (SELECT complete FROM run) FROM ranks") == [[0, 1]]


def test_the_log_is_whole_though_the_agent_is_killed_with_the_step(cluster, tmp_path, halo):
    # The kernel kills all that is left in a PID namespace when its first process ends.
    rsh = script(tmp_path / "rsh", f'node=$1; shift; exec "{SCRIPT}" rsh {cluster.name} "$node" '
                                   'unshare --pid --fork --mount-proc "$@"')
    job = cluster.record(tmp_path / "out", *mpirun_on(REMOTE, "mpich"), "-launcher-exec", rsh,
                         script(tmp_path / "wrapper", '"$@"; true'), halo("mpich"),
                         env={"UCX_TLS": "sysv,self"})  # Over TCP, MPI_Finalize can hang.
    assert_whole_halo(job, REMOTE)
    assert job.value("SELECT min(samples) FROM ranks") > 0


@pytest.mark.parametrize("sampler", ["auto", "ebpf"])
def test_nodes_without_privileges_take_the_best_sampler_they_have(cluster, machine, sampler):
    as_user = " ".join(map(str, machine.limited_to("perf")))
    rsh = script(machine.home / "rsh", f'node=$1; shift; exec "{SCRIPT}" rsh {cluster.name} '
                                       f'"$node" {as_user} "$@"')
    job = cluster.record(machine.home / sampler, *mpirun_on(REMOTE, "mpich"), "-launcher-exec", rsh,
                         machine.program("report_halo.c", mpi="mpich"), program=machine.ptsample,
                         flags=["--sampler", sampler], cwd=machine.home, umask=0,
                         env={"UCX_TLS": "sysv,self"})
    assert_whole_halo(job, REMOTE)
    assert job.rows("SELECT sampler, samples > 0 FROM ranks JOIN nodes USING (host)") == [
        ["perf", 1]] * 2
    assert ("used the perf sampler instead of ebpf" in notes(job)) == (sampler == "ebpf")
