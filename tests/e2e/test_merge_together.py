"""mpirun ptsample merge: the same tables, whatever starts it, and no hang or litter."""

import fcntl
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from cluster import mpirun_on
from generated import Generated, paced
from harness import BUILD, PTSAMPLE, build, mpirun, ptsample, run
from mpi_jobs import each_mpi

RANK = "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}"
ALONE = "ptsample: merging in one process: "


@pytest.fixture(scope="module")
def merged(tmp_path_factory):
    job = Generated(tmp_path_factory.mktemp("together") / "out", 8, 6000, ranks_per_node=4)
    assert ptsample("merge", job.folder).returncode == 0
    job.plain = job.take_tables()
    assert len(job.plain["ranks"]) == 8 and job.plain["_clock_knots"]
    job.files = sorted(job.folder.iterdir())
    return job


@pytest.fixture
def job(merged):
    yield merged
    assert sorted(merged.folder.iterdir()) == merged.files


def own_lines(result):
    return [line for line in result.stderr.splitlines() if line.startswith("ptsample:")]


def assert_merged(job, result, why=None):
    assert result.returncode == 0, result.stderr
    assert [line.startswith(ALONE) and why in line for line in own_lines(result)] == (
        [True] if why else [])
    assert job.take_tables() == job.plain


@each_mpi
@pytest.mark.parametrize("processes", [1, 3])
def test_the_tables_are_those_of_a_plain_merge(job, mpi, processes):
    assert_merged(job, run(*mpirun(processes, mpi), PTSAMPLE, "merge", job.folder))


@each_mpi
def test_a_failure_in_one_process_is_told_once(job, tmp_path, mpi):
    """Process 1 has a copy of the folder, so it fails only once the shares' files are made."""
    (tmp_path / "0").symlink_to(job.folder.parent)
    shutil.copytree(job.folder, tmp_path / "1" / "out")
    result = run(*mpirun(2, mpi), "sh", "-c", f'cd {RANK} && exec "$0" merge out', PTSAMPLE,
                 cwd=tmp_path)
    [line] = own_lines(result)
    assert result.returncode == 1
    assert "process 1 on " in line and "where all nodes see it" in line


def test_each_process_may_have_a_recording_of_its_own(job, tmp_path):
    for name in "01":
        shutil.copytree(job.folder, tmp_path / name)
    result = run(*mpirun(2, "mpich"), "sh", "-c", f'exec "$0" merge {RANK}', PTSAMPLE, cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    assert len(list(tmp_path.glob("*/profile.db"))) == 2


def test_nodes_share_the_work_and_one_that_lacks_the_folder_is_named(cluster, job):
    words = [PTSAMPLE, "merge", job.folder]
    for mpi in ["openmpi", "mpich"]:
        assert_merged(job, cluster.run(*mpirun_on(["node2", "node3"], mpi), *words))
    cluster.control("hide", "node3", job.folder.parent)
    result = cluster.run(*mpirun_on(["node2", "node3"], "mpich"), *words)
    [line] = own_lines(result)
    assert result.returncode == 1 and f"on node3: cannot see {job.folder}" in line


@pytest.mark.parametrize("variable, size, why", [
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "offers no MPI"),
    ("PMI_RANK", "PMI_SIZE", "do not form one world"),
])
def test_without_a_world_any_process_merges_and_the_first_says_why(job, variable, size, why):
    assert_merged(job, ptsample("merge", job.folder, env={variable: "1", size: "2"}))
    assert_merged(job, ptsample("merge", job.folder, env={variable: "0", size: "2"}), why)


def test_without_a_world_a_process_waits_for_one_that_merges_already(job):
    folder = os.open(job.folder, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    with subprocess.Popen([PTSAMPLE, "merge", job.folder], stdin=subprocess.DEVNULL,
                          env={"SLURM_PROCID": "1", "SLURM_STEP_NUM_TASKS": "2"}) as second:
        while second.poll() is None and f"READ {second.pid} " not in " ".join(
                Path("/proc/locks").read_text().split()):
            time.sleep(0.01)
        waited = second.returncode is None
        os.close(folder)
    assert waited and second.returncode == 0 and not (job.folder / "profile.db").exists()


@each_mpi
def test_a_script_may_merge_in_any_one_process_and_start_mpi_afterwards(job, tmp_path, mpi):
    program = build("init_finalize.c", tmp_path, mpi=mpi)
    assert_merged(job, run(*mpirun(2, mpi), "sh", "-c", f'[ {RANK} = 0 ] || "$@"; {program}', "sh",
                           PTSAMPLE, "merge", job.folder))


def test_without_a_relay_one_process_merges(job, tmp_path):
    shutil.copytree(BUILD / "bin", tmp_path / "bin")
    result = run(*mpirun(2, "mpich"), tmp_path / "bin" / "ptsample", "merge", job.folder)
    assert_merged(job, result, "built without mpich")


def test_a_process_that_waits_in_vain_merges_alone(job, tmp_path):
    result = run(*mpirun(2, "mpich"), "sh", "-c", f'[ {RANK} = 1 ] || exec "$@"', "sh",
                 *paced(tmp_path, 10_000), PTSAMPLE, "merge", job.folder)
    assert own_lines(result) == [ALONE + "the others did not join within 20 s; run it in all"]
    assert job.take_tables() == job.plain


@pytest.mark.parametrize("env", [
    {"SLURM_PROCID": "0", "SLURM_NTASKS": "4"},
    {"SLURM_PROCID": "0", "SLURM_PTY_PORT": "1", "PMI_RANK": "0", "PMI_SIZE": "4"},
], ids=["batch script", "shell of srun"])
def test_a_shell_under_slurm_merges_plainly(job, env):
    assert_merged(job, ptsample("merge", job.folder, env=env))
