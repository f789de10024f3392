"""Causes of slowness that are planted around a job, for the tests and the benchmarks."""

import contextlib
import os
from pathlib import Path

import pytest

from harness import require, run

RATE = 25_000_000


@contextlib.contextmanager
def cgroup(controller, old_settings, new_settings):
    """Makes a cgroup below our own, and gives the words that start a command in it."""
    lines = Path("/proc/self/cgroup").read_text().splitlines()
    own = dict(line.split(":", 2)[1:] for line in lines)
    old = [path for names, path in own.items() if controller in names.split(",")]
    parent = f"/sys/fs/cgroup/{controller}{old[0]}" if old else f"/sys/fs/cgroup{own['']}"
    folder = Path(parent) / f"planted{os.getpid()}"
    with contextlib.ExitStack() as made:
        try:
            folder.mkdir()
            made.callback(folder.rmdir)
            for file, value in (old_settings if old else new_settings).items():
                (folder / f"{controller}.{file}").write_text(str(value))
        except OSError as error:
            pytest.skip(f"cannot make a {controller} cgroup: {error}")
        yield ["sh", "-c", 'echo $$ >"$0" && exec "$@"', folder / "cgroup.procs"]


def limit_rate(cluster, node, queue):
    cluster.control("rsh", node, f"{require('tc')} qdisc add dev eth0 root tbf rate {RATE}bps"
                                 f" burst 64k latency {queue}")


def drop_packets(cluster, node):
    rules = ("add table ip loss; add chain ip loss in { type filter hook input priority 0; }; "
             "add rule ip loss in meta length gt 1100 numgen inc mod 12 eq 11 drop")
    if run(cluster.prefix[0], "rsh", cluster.name, node, f"{require('nft')} '{rules}'").returncode:
        pytest.skip("this kernel cannot drop packets with nftables")


def write_uncached(path, size):
    with open(path, "wb") as file:
        file.write(bytes(size))
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
