"""Stacks and names, from the sampled program to the tables."""

import re

import pytest
from harness import WORKLOADS, Recording, build, needs_ebpf, require, run

pytestmark = needs_ebpf

FLAGS = ("-fomit-frame-pointer", "-fno-optimize-sibling-calls")


def places(folder, *flags):
    return build("symbols/places.c", folder, *FLAGS, "-ldl", *flags)


def tool(name, *words):
    result = run(require(name), *words)
    assert result.returncode == 0, result.stderr
    return result.stdout


def share(recording, pattern, whole=1):
    """The part of the samples whose stacks match."""
    return recording.value(f"""
        SELECT total(samples * (stack GLOB '{pattern}' AND whole = {whole})) / total(samples)
        FROM stacks""")


def test_stacks_need_no_frame_pointers_and_show_inlined_calls_and_lines(tmp_path):
    recording = Recording(tmp_path / "out", places(tmp_path), "plain")
    assert share(recording, "_start;*;main;exported;unexported;compute_for") > 0.8
    [[function, file, line]] = recording.rows(
        "SELECT function, file, line FROM lines ORDER BY self_s DESC LIMIT 1")
    assert function == "compute_for"
    assert file.endswith("/own_clock.h")
    assert "volatile int i" in (WORKLOADS / "own_clock.h").read_text().splitlines()[line - 1]


@pytest.mark.parametrize("source, flags, callers", [
    ("names.cc", [], ["main;physics::solve<int>;physics::(anonymous namespace)::helper;"
                      "physics::Grid::sweep", "main;main::{lambda#1}::operator()"]),
    ("names.f90", ["-fno-inline"], ["weather;fluid::advect", "weather;solve"]),
])
def test_names_are_those_of_the_source(tmp_path, source, flags, callers):
    probe = build("symbols/slow_probe.c", tmp_path, "-c")
    program = build(f"symbols/{source}", tmp_path, probe, *FLAGS, *flags)
    recording = Recording(tmp_path / "out", program)
    for caller in callers:
        assert share(recording, f"*;{caller};probe;*") > 0.1, caller


def test_a_debug_file_is_found_by_build_id(tmp_path):
    program = places(tmp_path, "-Wl,--build-id=0xabcdef0123456789")
    debug_file = tmp_path / "debug" / ".build-id" / "ab" / "cdef0123456789.debug"
    debug_file.parent.mkdir(parents=True)
    tool("objcopy", "--only-keep-debug", program, debug_file)
    tool("strip", program)
    recording = Recording(tmp_path / "out", program, "plain",
                          env={"PTSAMPLE_DEBUG_PATH": f"{tmp_path}/none:{tmp_path}/debug"})
    assert share(recording, "*;exported;unexported;compute_for") > 0.8


def test_an_unnamed_function_is_one_row_with_its_named_caller(tmp_path):
    program = places(tmp_path, "-rdynamic")
    start = int(re.search(r"(\w+) t unexported", tool("nm", program))[1], 16)
    tool("strip", program)
    recording = Recording(tmp_path / "out", program, "plain")
    assert recording.rows("""
        SELECT function, named_caller FROM functions WHERE object GLOB '*places' AND self_s > 0.02
        """) == [[f"places+{start:#x}", "exported"]]


def test_stacks_pass_through_the_vdso(tmp_path):
    recording = Recording(tmp_path / "out", places(tmp_path), "vdso")
    assert recording.value("SELECT total(self_s) FROM functions WHERE object GLOB '*vdso*'") > 0.03
    assert share(recording, "_start;*;main;read_time*") > 0.8


def test_stacks_pass_through_a_signal_handler(tmp_path):
    recording = Recording(tmp_path / "out", places(tmp_path), "signal")
    assert share(recording, "_start;*;main;interrupted;*;handler;compute_for") > 0.8


def test_two_libraries_at_one_address_keep_their_own_names(tmp_path):
    plugins = [build("symbols/plugin.c", tmp_path, *FLAGS, "-shared", "-fPIC", f"-Dwork={name}",
                     name=f"{name}.so") for name in ("early", "later")]
    recording = Recording(tmp_path / "out", places(tmp_path), "plugins", *plugins)
    first, second = recording.result.stdout.split()
    if first != second:
        pytest.skip("the loader did not reuse the address")
    for name in ("early", "later"):
        assert 0.35 < share(recording, f"*;main;*enter;{name};*") < 0.65


def test_a_cut_stack_says_so(tmp_path):
    recording = Recording(tmp_path / "out", places(tmp_path), "deep")
    assert share(recording, "[[]cut stack];descend;*", whole=0) > 0.8


def test_a_rebuilt_program_lends_no_names(tmp_path):
    recording = Recording(tmp_path / "out", places(tmp_path), "plain", flags=["--no-merge"])
    places(tmp_path, "-Dunexported=impostor")
    assert share(recording, "*impostor*") == 0
    assert share(recording, "*;places+0x*") > 0.8
    assert recording.value("SELECT count(*) FROM notes WHERE text GLOB '*places has changed*'") == 1
