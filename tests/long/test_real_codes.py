"""Debian's GROMACS and Quantum ESPRESSO, run as a new user would."""

import re
from pathlib import Path

import pytest

import views
from harness import Recording, require, run
from mpi_jobs import by_function, launcher, matched_messages, pairs
from yardsticks import monitored_pairs, monitoring, whole_stacks_pct

STEPS = 500
WATER_BOX = "/usr/share/gromacs/top/spc216.gro"
WATER = {
    "topol.top": """#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
water
[ molecules ]
SOL 864
""",
    "grompp.mdp": f"""integrator = md
dt = 0.002
nsteps = {STEPS}
coulombtype = PME
rcoulomb = 0.7
rvdw = 0.7
gen-vel = yes
gen-seed = 1
""",
}
PSEUDOPOTENTIALS = Path("/usr/share/espresso/pseudo")
SILICON = f"""&control
  calculation = 'scf', pseudo_dir = '{PSEUDOPOTENTIALS}', outdir = '.', disk_io = 'none'
/
&system
  ibrav = 2, celldm(1) = 10.2, nat = 2, ntyp = 1, ecutwfc = 60
/
&electrons
/
ATOMIC_SPECIES
Si 28.086 Si.pz-vbc.UPF
ATOMIC_POSITIONS alat
Si 0 0 0
Si 0.25 0.25 0.25
K_POINTS automatic
4 4 4 1 1 1
"""
# Open MPI's monitoring takes the messages inside its default all-to-all for the program's own.
PAIRWISE = ["--mca", "coll_tuned_use_dynamic_rules", 1, "--mca", "coll_tuned_alltoall_algorithm", 2,
            "--mca", "coll_tuned_alltoallv_algorithm", 2]


def succeed(*words, **options):
    result = run(*words, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def check_recording(recording, folder):
    assert recording.rows("SELECT complete, lost_events, traced_fraction FROM run") == [[1, 0, 1]]
    assert recording.value("SELECT sum(samples) FROM ranks") >= 100
    assert whole_stacks_pct(recording) >= 98
    assert pairs(recording) == matched_messages(recording) == monitored_pairs(folder)
    assert recording.rows("SELECT function FROM functions WHERE function GLOB '_Z*'") == []
    return views.read_all(recording)


@pytest.mark.parametrize("threads", [1, 2])
def test_gromacs(tmp_path, threads):
    gmx = [require("gmx_mpi"), "-quiet"]
    for name, text in WATER.items():
        (tmp_path / name).write_text(text)
    succeed(*gmx, "genconf", "-f", WATER_BOX, "-nbox", 4, 1, 1, "-o", "conf.gro", cwd=tmp_path)
    succeed(*gmx, "grompp", cwd=tmp_path)
    mpirun = [*launcher(2, "openmpi"), "--bind-to", "none"]
    mdrun = [*gmx, "mdrun", "-reprod", "-ntomp", threads, "-c"]
    options = {"cwd": tmp_path,
               "env": {"OMP_NUM_THREADS": str(threads), "OMP_WAIT_POLICY": "passive"}}
    succeed(*mpirun, *mdrun, "alone.gro", **options)
    recording = Recording(tmp_path / "out", *mpirun, *monitoring(tmp_path), *mdrun, "watched.gro",
                          **options)

    assert (tmp_path / "watched.gro").read_bytes() == (tmp_path / "alone.gro").read_bytes()
    shown = check_recording(recording, tmp_path)
    assert min(messages for _, _, messages, _ in pairs(recording)) > STEPS
    assert "gmx::LegacySimulator::do_md" in shown["callgraph"]
    assert "in ddSendrecv<gmx::BasicVector<float> >" in shown["mpi"]
    in_kernels = recording.rows("SELECT DISTINCT rank, thread FROM samples"
                                " WHERE stack GLOB '*;nbnxm_kernel_*'")
    assert sorted(rank for rank, _ in in_kernels) == [0] * threads + [1] * threads


def test_quantum_espresso(tmp_path):
    if not (PSEUDOPOTENTIALS / "Si.pz-vbc.UPF").exists():
        pytest.skip("quantum-espresso-data is not installed")
    (tmp_path / "si.in").write_text(SILICON)
    # The parallel solver for small matrices is what sends point-to-point messages.
    pw = [require("pw.x"), "-ndiag", 4, "-in", "si.in"]
    mpirun = [*launcher(4, "openmpi"), *PAIRWISE]
    alone = succeed(*mpirun, *pw, cwd=tmp_path)
    recording = Recording(tmp_path / "out", *mpirun, *monitoring(tmp_path), *pw, cwd=tmp_path)
    output = recording.result.stdout

    energies = re.compile(r"total energy += +(\S+) Ry")
    assert energies.findall(output) == energies.findall(alone) != []
    shown = check_recording(recording, tmp_path)
    # Call sites are the program's, not those of MPI's Fortran bindings.
    sites = [site for [site] in recording.rows("SELECT DISTINCT site FROM mpi_sites")]
    assert len(sites) > 50 and not [site for site in sites if "libmpi" in site]
    assert len(set(by_function(recording, "calls")["MPI_Alltoall"])) == 1
    assert "under __libc_start" not in shown["flat"]
