"""eBPF on Debian's 6.1 kernel, whose verifier, tracepoints and dumpable flag are older."""

import json
from pathlib import Path

import pytest
from guards import (FORBIDDEN, GRANT, READABLE, USER, as_user, assert_readable, assert_withheld,
                    build_client)
from guest import boot
from harness import Finished, build, require

NO_SOCKETS = 256  # Of enum pts_bpf_gap.
TIGHT = "/sys/fs/cgroup/tight"
LOADER = "/opt/lib/ptsample/ptsample-loader"
AS_USER = "/opt/bin/" + " ".join(as_user(USER))  # The shell has a setpriv of its own.
PROBES = "--probe shapes::in_threads --probe shapes::throws_if_odd --probe count_down"


def record(name, command, prefix=""):
    return f"{prefix} ptsample -o {name} --sampler ebpf -- {command} >{name}.out 2>{name}.err"


def watch(name, preparation, mode, prefix=AS_USER):
    return (f"cp /opt/bin/secret_holder holder; {preparation}; "
            f"{prefix} loader_client {LOADER} watch ./holder {mode} >{name}.out 2>&1; rm holder")


def without(name, command):
    """Runs command while the BTF spells name otherwise."""
    btf = "/sys/kernel/btf/vmlinux"
    return (f"at=$(strings -t d -n {len(name)} {btf} | awk '$2 == \"{name}\" {{ print $1 }}'); "
            f"cp {btf} /btf; printf X | dd of=/btf bs=1 seek=$at conv=notrunc; "
            f"mount --bind /btf {btf}; {command}; umount {btf}")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guest")
    programs = [build("known_shares.c", folder), build("secret_holder.c", folder),
                build("probes/shapes.cc", folder, "-pthread"),
                build_client(folder), Path(require("setpriv")), Path(require("setcap"))]
    return boot(folder, programs, "\n".join([
        "uname -r >release",
        record("root", "known_shares 20 3"),
        without("BPF_FUNC_loop", record("no_loop", "known_shares 20 3")),
        f"{GRANT} {LOADER}",
        record("paranoid", "true", AS_USER),
        "echo 2 >/proc/sys/kernel/perf_event_paranoid",
        record("user", "known_shares 20 3", AS_USER),
        f"ptsample -o probes --budget 100 {PROBES} -- shapes >probes.out 2>probes.err",
        f"{AS_USER} ptsample -o user_probes {PROBES} -- shapes 2>user_probes.err",
        record("root_sleep", "sleep 1"),
        record("user_sleep", "sleep 1", AS_USER),
        "mount -t cgroup2 none /sys/fs/cgroup; echo +memory >/sys/fs/cgroup/cgroup.subtree_control",
        f"mkdir {TIGHT}; echo 20M >{TIGHT}/memory.high",
        record("tight", f"sh -c 'echo $$ >{TIGHT}/cgroup.procs; "
                        "exec dd if=/dev/zero of=/dev/shm/full bs=256k count=84'"),
        *(watch(name, *case) for name, case in {**READABLE, **FORBIDDEN}.items()),
        watch("execs_as_root", "true", "execs 30", prefix=""),
        watch("execs", "true", "execs 30"),
    ]))


def output(results, name):
    return json.loads((results / f"{name}.out").read_text())


def test_the_kernel_is_the_old_one(results):
    assert (results / "release").read_text().startswith("6.1.")


@pytest.mark.parametrize("name", ["root", "user", "no_loop"])
def test_the_profile_is_right(results, name):
    summary = (results / f"{name}.err").read_text()
    assert "eBPF" in summary and ("lacks the helper" in summary) == (name == "no_loop"), summary
    recording = Finished(results / name)
    assert recording.rows("SELECT sampler, complete, lost_samples FROM run") == [["ebpf", 1, 0]]
    for function, seconds in output(results, name).items():
        assert recording.value(f"SELECT total_s FROM functions WHERE function = '{function}'"
                               ) == pytest.approx(seconds, rel=0.2)
    assert recording.value("SELECT 1.0 * complete_stacks / samples FROM ranks") > 0.95


@pytest.mark.parametrize("name", ["root", "user"])
def test_sleeps_are_explained_and_traffic_is_not_measured(results, name):
    recording = Finished(results / f"{name}_sleep")
    assert recording.value("SELECT sum(seconds) FROM blocking WHERE reason = 'sleep'"
                           ) == pytest.approx(1, rel=0.2)
    assert recording.rows("SELECT minor_faults > 0, net_tx_bytes FROM rank_kernel") == [[1, None]]
    assert recording.value("SELECT count(*) FROM notes WHERE text LIKE '%sock_send_length%'") == 1


def test_a_tight_memory_cgroup_shows_as_reclaim(results):
    tight = Finished(results / "tight")
    assert tight.value("SELECT reason FROM blocking ORDER BY seconds DESC LIMIT 1") == "reclaim"
    assert tight.value("SELECT reclaim_s FROM rank_kernel") > 0.1
    assert Finished(results / "root").value("SELECT reclaim_s FROM rank_kernel") == 0


def test_debians_default_setting_is_named_as_the_obstacle(results):
    assert "kernel.perf_event_paranoid to 2" in (results / "paranoid.err").read_text()


@pytest.mark.parametrize("case", READABLE)
def test_a_user_reads_their_own_process(results, case):
    assert_readable(output(results, case))
    assert output(results, case)["gaps"] == NO_SOCKETS


@pytest.mark.parametrize("case", FORBIDDEN)
def test_a_followed_process_closes_when_it_changes(results, case):
    assert_withheld(output(results, case))


def test_only_root_sees_inside_exec(results):
    assert output(results, "execs_as_root")["in_exec"] > 0
    assert output(results, "execs")["in_exec"] == 0


def test_probes_count_by_perf_events_and_only_for_root(results):
    assert Finished(results / "probes").rows(
        "SELECT function, calls, timed_calls FROM probes ORDER BY 1") == [
            ["count_down", 100, 100], ["shapes::in_threads", 1000, 1000],
            ["shapes::throws_if_odd", 100, 50]], (results / "probes.err").read_text()
    assert "probes need root, or Linux 6.10" in (results / "user_probes.err").read_text()
