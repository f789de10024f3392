"""Set-up as a user meets it: scripts/deps, scripts/demo, make install and make dist."""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from exports import Otf2
from harness import BUILD, ROOT, Finished, needs_ebpf, ptsample, require, run
from recipes import stored_job
from yardsticks import lammps

GLIBC = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1",
         "ld-linux-x86-64.so.2"}
NOBODY = 65534


def make(*words, folder=ROOT):
    result = run("make", "-s", f"-j{os.cpu_count()}", "-C", folder, *words)
    assert result.returncode == 0, result.stderr
    return result.stdout


def assert_profiles_lammps(prefix, folder):
    result = run(prefix / "bin" / "ptsample", "-o", "out", "--", *lammps(2, 20), cwd=folder)
    assert result.returncode == 0, result.stderr
    assert "PairLJCut::compute" in result.stderr
    result = run(prefix / "bin" / "ptsample", "query", folder / "out",
                 "SELECT src, dst FROM pairs ORDER BY src", "--format", "json")
    assert json.loads(result.stdout) == [{"src": 0, "dst": 1}, {"src": 1, "dst": 0}]
    assert Finished(folder / "out").value("SELECT count(*) FROM topology") == os.cpu_count()


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """An installation that was staged with DESTDIR, and then moved."""
    folder = tmp_path_factory.mktemp("install")
    stage = folder / "it's a stage"
    make("install", f"DESTDIR={stage}", "PREFIX=/opt/my tools")
    assert list(folder.glob("*/*/*")) == [stage / "opt" / "my tools"]
    return (stage / "opt" / "my tools").rename(folder / "moved")


@needs_ebpf
def test_a_moved_installation_profiles_lammps(installed, tmp_path):
    assert_profiles_lammps(installed, tmp_path)


def test_man_finds_the_installed_page(installed):
    page = run(require("man"), "-w", "-M", installed / "share" / "man", "ptsample")
    assert page.stdout == f"{installed}/share/man/man1/ptsample.1\n"


def test_the_documents_are_installed(installed):
    for name in ("LICENSE", "README.md", "docs/install.md", "docs/report.png"):
        assert (installed / "share/doc/ptsample" / name).read_bytes() == (ROOT / name).read_bytes()


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    require("dpkg-query")
    for library in ("liblzma.a", "libbz2.a"):
        if run("cc", f"-print-file-name={library}").stdout.strip() == library:
            pytest.skip(f"{library} is not installed")
    tarball = ROOT / make("dist").splitlines()[-1].removeprefix("Wrote ")
    folder = tmp_path_factory.mktemp("dist") / "my programs"
    folder.mkdir()
    assert run("tar", "-xf", tarball, "-C", folder).returncode == 0
    [top] = folder.iterdir()
    return top


@needs_ebpf
def test_the_unpacked_tarball_profiles_lammps(unpacked, tmp_path):
    assert_profiles_lammps(unpacked, tmp_path)


def test_the_tarball_calibrates(unpacked, tmp_path):
    result = run(unpacked / "bin" / "ptsample", "calibrate", "-o", tmp_path / "one.ini", "--",
                 require("mpirun.mpich"), "-n", 1)
    assert "ranks_per_node = 1" in result.stdout, result.stderr


def test_a_folder_in_the_build_is_not_taken_for_dependencies(tmp_path):
    """scripts/test-long leaves such folders, with Open MPI 5."""
    (tmp_path / "activate.d").mkdir()
    assert "bin/ptsample" in make("--dry-run", f"BUILD={tmp_path}")


def test_the_tarball_exports_otf2(unpacked, tmp_path):
    if run("pkg-config", "--atleast-version=3", "otf2").returncode:
        pytest.skip("OTF2 is not installed")
    job = stored_job(tmp_path)
    result = run(unpacked / "bin" / "ptsample", "export", job.folder, "--format", "otf2", "-o",
                 tmp_path / "trace")
    assert result.returncode == 0, result.stderr
    assert Otf2(tmp_path / "trace").messages()


def test_the_markers_sources_are_in_the_installation_and_the_tarball(installed, unpacked):
    for name in ("include/ptsample.h", "include/ptsample.f90"):
        source = (ROOT / "mpi-shim" / name).read_text()
        assert (installed / name).read_text() == (unpacked / name).read_text() == source


def test_the_tarball_has_the_screen_of_top(unpacked):
    if run("pkg-config", "--exists", "ncursesw").returncode:
        pytest.skip("ncurses is not installed")
    assert "Keys: " in run(unpacked / "lib" / "ptsample" / "ptsample-top", "--help").stdout


def test_the_tarball_finds_its_groups(unpacked):
    assert "  flops  " in run(unpacked / "bin" / "ptsample", "events").stdout


def test_the_tarball_needs_only_glibc(unpacked):
    binaries = [*unpacked.glob("bin/*"), *unpacked.glob("lib/ptsample/*ptsample-*")]
    assert {"ptsample", "ptsample-agent", "ptsample-loader", "libptsample-mpi.so"} <= {
        path.name for path in binaries}
    for mpi in ("openmpi", "mpich"):
        private = unpacked / "lib" / "ptsample"
        assert (private / f"ptsample-relay-{mpi}").exists() == (
            private / f"libptsample-{mpi}.so").exists()
    for path in binaries:
        dynamic = run("readelf", "--dynamic", path).stdout
        needed = set(re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic))
        if path.name in ("ptsample", "ptsample-agent"):
            [(name, found)] = re.findall(r"(libZydis\S+) => (.+) \(", run("ldd", path).stdout)
            assert Path(found).samefile(unpacked / "lib" / "ptsample" / name)
            needed.remove(name)
        else:
            assert "$ORIGIN" not in dynamic, path
        assert "libc.so.6" in needed and needed <= GLIBC, path


def test_the_tarball_carries_notices_and_the_source_to_relink(unpacked, tmp_path):
    documents = unpacked / "share" / "doc" / "ptsample"
    guide = (documents / "licences" / "README").read_text()
    for library in ("bpf", "dw", "elf", "iberty", "inih", "jansson", "pfm4", "sqlite3", "zstd",
                    "zydis"):
        assert "Copyright" in (documents / "licences" / f"lib{library}-dev.txt").read_text()
        assert re.search(rf"apt-get source \S+=\S+ +# lib{library}-dev", guide)
    assert run("tar", "-xf", documents / "source.tar.gz", "-C", tmp_path).returncode == 0
    [source] = tmp_path.iterdir()
    assert "-Bstatic" in make("--dry-run", "dist", "BUILD=build", folder=source)


@pytest.fixture
def bare_machine():
    """Runs scripts/deps as an ordinary user, with no dpkg and only the given programs on PATH."""
    with tempfile.TemporaryDirectory() as name:  # pytest's own folders are closed to other users.
        folder = Path(name)
        folder.chmod(0o777)
        script = shutil.copy(ROOT / "scripts" / "deps", folder)
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}

        def deps(*groups, programs):
            for program, body in programs.items():
                (folder / program).write_text(f'#!/bin/sh\ncd "{folder}"\n{body}\n')
                (folder / program).chmod(0o755)
            result = run(require("bash"), script, *groups, env={"PATH": name}, cwd=name, **user)
            log = folder / "log"
            return result, log.read_text().splitlines() if log.exists() else []

        yield deps


ALL_BUT_CLANG = {"cc": "true", "make": "true", "pkg-config": "true", "python3": "true"}
APT = {"apt-get": 'echo "$DEBIAN_FRONTEND $*" >>log'}


@pytest.mark.parametrize("tools", [{}, APT, {**APT, "sudo": "exit 1"}],
                         ids=["no apt", "no sudo", "sudo refuses"])
def test_deps_without_root_lists_what_is_missing_and_changes_nothing(bare_machine, tools):
    result, apt_calls = bare_machine(programs={**ALL_BUT_CLANG, **tools})
    assert result.returncode == 1
    assert "apt-get install clang libopenmpi-dev openmpi-bin\n" in result.stderr
    assert "dnf install clang openmpi-devel openmpi\n" in result.stderr
    assert apt_calls == []


def test_deps_succeeds_quietly_when_nothing_is_missing(bare_machine):
    result, apt_calls = bare_machine("build", programs={**ALL_BUT_CLANG, **APT, "clang": "true"})
    assert (result.returncode, result.stdout, result.stderr, apt_calls) == (0, "", "", [])


def test_deps_updates_and_then_installs_only_what_is_missing(bare_machine):
    result, apt_calls = bare_machine("build", programs={
        **ALL_BUT_CLANG,
        "sudo": '[ "$1" = -n ] || exec "$@"',
        "env": f'exec {require("env")} "$@"',
        "apt-get": f'{APT["apt-get"]}; {require("cp")} make clang',
    })
    assert result.returncode == 0, result.stderr
    update, install = apt_calls
    assert re.fullmatch("noninteractive .* update", update)
    assert re.fullmatch("noninteractive .* install (--[a-z-]+ )*clang", install)


def test_deps_refuses_an_unknown_group(bare_machine):
    result, _ = bare_machine("biuld", programs={})
    assert result.returncode == 2 and "biuld" in result.stderr


def demo(*words, folder):
    """Returns what the demo printed, and the seconds that each rank spent in heater_power."""
    result = run(*words, cwd=folder)
    assert result.returncode == 0, result.stderr
    rows = ptsample("query", BUILD / "demo" / "recording", """
        SELECT total(total_s) AS seconds FROM ranks LEFT JOIN functions
        ON functions.rank = ranks.rank AND function = 'heater_power'
        GROUP BY ranks.rank ORDER BY ranks.rank""", "--format", "json")
    return result, [row["seconds"] for row in json.loads(rows.stdout)]


@needs_ebpf
def test_the_demo_finds_the_flaw_and_shows_it_mended(tmp_path):
    if run(ROOT / "scripts" / "deps").returncode:
        pytest.skip("the demo's packages are not installed")
    flawed, heater_s = demo(ROOT / "scripts" / "demo", folder=tmp_path)
    assert "heater_power" in flawed.stderr
    assert "power += 0.1 / (1 + dx * dx + dy * dy);" in flawed.stdout
    assert heater_s[0] > 0.1 and heater_s[1] == 0

    # A second run, and on one core.
    core = min(os.sched_getaffinity(0))
    mended, mended_s = demo("taskset", "-c", core, ROOT / "scripts" / "demo", "--cache-heater",
                            folder=tmp_path)
    assert mended_s[0] < heater_s[0] / 10
    [answer] = re.findall("Peak temperature.*", flawed.stdout)
    assert answer in mended.stdout
    assert list(tmp_path.iterdir()) == []
