"""srun, against a real Slurm whose daemons listen only inside the test's own cluster."""

import os
import subprocess
import time

import pytest

from cluster import SCRIPT, assert_whole_halo, script
from generated import Generated
from harness import PTSAMPLE, TIMEOUT_S, Finished, build, require

NODES = ["node2", "node3"]
CONFIGURATION = """
ClusterName=test
SlurmctldHost=node1
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
TmpFS={folder}/%n
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=node[2-3] CPUs=2
PartitionName=all Nodes=ALL Default=YES
"""


@pytest.fixture
def slurm(cluster, tmp_path_factory):
    """The cluster, with srun working on it."""
    folder = tmp_path_factory.mktemp("slurm")
    configuration, key = folder / "slurm.conf", folder / "munge.key"
    configuration.write_text(CONFIGURATION.format(folder=folder))
    # slurmd insists on a plugin. This one touches nothing until it is used, which it never is.
    (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    key.write_bytes(os.urandom(64))
    key.chmod(0o600)
    munged = [require("munged"), "--foreground", "--force", f"--key-file={key}",
              *(f"--{option}={folder}/munge.{name}" for option, name in
                [("socket", "socket"), ("pid-file", "pid"), ("seed-file", "seed")])]
    commands = [("node1", munged), ("node1", [require("slurmctld"), "-D", "-f", configuration]),
                *((node, [require("slurmd"), "-D", "-f", configuration]) for node in NODES)]
    cluster.prefix += ["env", f"SLURM_CONF={configuration}"]
    with open(folder / "daemons.log", "w") as log:
        daemons = [subprocess.Popen([SCRIPT, "rsh", cluster.name, node, "exec", *words],
                                    stdin=subprocess.DEVNULL, stdout=log, stderr=log)
                   for node, words in commands]
    try:
        deadline = time.monotonic() + TIMEOUT_S
        while cluster.run(require("sinfo"), "-h", "-o", "%D %T").stdout != "2 idle\n":
            running = all(daemon.poll() is None for daemon in daemons)
            assert running and time.monotonic() < deadline, (folder / "daemons.log").read_text()
            time.sleep(0.2)
        yield cluster
    finally:
        for daemon in daemons:
            daemon.kill()
            daemon.wait()


def srun(mpi="mpich"):
    return [require("srun"), "-N", 2, "-n", 2, f"--mpi={'pmi2' if mpi == 'mpich' else 'pmix'}"]


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_srun(slurm, tmp_path, mpi):
    job = slurm.record(tmp_path / "out", *srun(mpi), build("report_halo.c", tmp_path, mpi=mpi))
    assert_whole_halo(job, NODES)
    assert job.value("SELECT min(samples) FROM ranks") > 0


def test_the_users_choice_of_variables_holds(slurm, tmp_path):
    halo = build("report_halo.c", tmp_path, mpi="mpich")
    show = script(tmp_path / "show", 'echo $MINE-$(/bin/grep -c -m 1 libanl /proc/$$/maps); "$@"')
    for number, (words, env, shown) in enumerate([
        (["--export=NONE"], {}, "-0"),
        (["--export", "MINE"], {}, "1-0"),
        (["--export=ALL,LD_PRELOAD=libanl.so.1"], {}, "1-1"),
        (["--export=LD_PRELOAD=libanl.so.1,MINE=2"], {}, "2-1"),
        ([], {"SLURM_EXPORT_ENV": "NONE"}, "-0"),
    ]):
        job = slurm.record(tmp_path / str(number), *srun(), *words, show, halo,
                           env={"MINE": "1", **env})
        assert job.result.stdout.split() == [shown] * 2, words
        assert_whole_halo(job, NODES)


def test_a_batch_script_with_each_way_to_launch(slurm, tmp_path):
    mpich = build("report_halo.c", tmp_path, mpi="mpich", name="mpich")
    openmpi = build("report_halo.c", tmp_path, mpi="openmpi", name="openmpi")
    batch = script(tmp_path / "batch", f"""set -e
        unset HYDRA_LAUNCHER HYDRA_LAUNCHER_EXEC OMPI_MCA_plm_rsh_agent
        "$1" -o srun -- srun --mpi=pmi2 "$2"
        srun --mpi=pmi2 "$1" -o each -- "$2"
        "$1" -o hydra -- {require("mpirun.mpich")} "$2"
        "$1" -o orte -- {require("mpirun.openmpi")} "$3"
        "$1" -o plain -- {require("mpirun.openmpi")} sleep 0.3""")
    result = slurm.run(require("sbatch"), "-N", 2, "--ntasks-per-node", 1, "-o", "log",
                       batch, PTSAMPLE, mpich, openmpi, cwd=tmp_path)
    assert slurm.run("srun", "-N", 2, "true").returncode == 0  # Queues behind it.
    log = (tmp_path / "log").read_text()
    assert (result.returncode, log.count("2 ranks on 2 nodes")) == (0, 5), log
    for name in ["srun", "each", "hydra", "orte"]:
        assert_whole_halo(Finished(tmp_path / name, result), NODES)


def test_tasks_without_mpi_are_told_apart_and_their_status_passes_through(slurm, tmp_path):
    job = slurm.record(tmp_path / "out", "srun", "-N", 2, "-n", 4, "sh", "-c", "exit 5", status=5)
    assert job.rows("SELECT rank, host, mpi_s FROM ranks ORDER BY rank") == [
        [rank, NODES[rank // 2], None] for rank in range(4)]


def test_a_merge_under_each_kind_of_srun(slurm, tmp_path):
    job = Generated(tmp_path / "out", 8, 6000, ranks_per_node=4)
    job.read("merge")
    plain = job.take_tables()
    for words, remarks in [(srun("mpich"), 0), (srun("openmpi"), 0),
                           (["srun", "-N", 2, "--mpi=none"], 1)]:
        result = slurm.run(*words, PTSAMPLE, "merge", job.folder)
        assert (result.returncode, result.stderr.count("in one process")) == (0, remarks), result
        assert job.take_tables() == plain
