"""Processes that an ordinary user may and may not read, and what the ring must then hold."""

import os
from pathlib import Path

import pytest
from harness import ROOT, build, require, run

# Bare ids. They differ between runs, since a user's recordings share one allowance.
USER = 56000 + os.getpid() % 2000 * 2
OTHER = USER + 1
BTF = Path("/sys/kernel/btf/vmlinux")
GRANT = "setcap cap_bpf,cap_perfmon=ep"

# What root does to the file "holder", and the mode in which it then runs. Those with other ids or
# capabilities make themselves dumpable, so that each case meets one rule alone.
READABLE = {
    "own": ("true", "as-is"),
    "own_namespace": ("true", "namespace"),
}
FORBIDDEN = {
    "undumpable": ("true", "undumpable"),
    "execute_only": ("chmod 711 holder", "as-is"),
    "setuid": (f"chown {OTHER} holder && chmod u+s holder", "dumpable"),
    "setgid": (f"chgrp {OTHER} holder && chmod g+s holder", "dumpable"),
    "setcap": ("setcap cap_wake_alarm=p holder", "dumpable"),
}
CONTENTS = ("registers", "stacks", "kernel_stacks", "states", "near", "far", "off_cpu_states",
            "glimpses", "sleep_stacks")


def as_user(uid):
    return ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups"]


def build_client(folder):
    return build(ROOT / "tests/e2e/loader_client.c", folder, ROOT / "userspace/base/message.c",
                 "-D_GNU_SOURCE", f"-I{ROOT}", f"-I{ROOT}/userspace", "-lbpf")


def hide_in_btf(name, folder):
    """The words that run a command in a mount namespace whose BTF spells this name otherwise."""
    unshare = [require("unshare"), "--mount", "--propagation", "private"]
    if run(*unshare, "true").returncode:
        pytest.skip("mount namespaces are not allowed here")
    btf, spelt = BTF.read_bytes(), f"\0{name}\0".encode()
    if spelt not in btf:
        pytest.skip(f"this kernel has no {name}")
    (folder / "btf").write_bytes(btf.replace(spelt, b"\0X" + spelt[2:]))
    return [*unshare, "sh", "-c", f'mount --bind "$0" {BTF} && exec "$@"', folder / "btf"]


def assert_kernel_stays_hidden(found):
    assert found["samples"] >= 10, found
    assert not (found["kernel_addresses"] or found["kernel_pieces"] or found["writable"]), found


def assert_readable(found):
    assert_kernel_stays_hidden(found)
    assert found["withheld"] == 0, found
    assert [name for name in CONTENTS if not found[name]] == [], found


def assert_withheld(found):
    assert_kernel_stays_hidden(found)
    assert found["named"] == found["withheld"] >= 10, found
    assert [name for name in CONTENTS if found[name]] == [], found
