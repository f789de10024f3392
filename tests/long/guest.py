"""Runs a shell script on Debian's 6.1 kernel under QEMU, with a copy of the build."""

import os
import re
import shutil
from pathlib import Path

import pytest
from harness import BUILD, require, run

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "ptsample" / "linux-6.1"

# The second serial port carries the results out, apart from the kernel's messages on the first.
INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/opt/bin:/bin
mkdir /proc /sys /tmp
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir /dev/shm
mount -t tmpfs tmpfs /dev/shm
mount -t tmpfs tmpfs /tmp
ip link set lo up
cd /tmp
sh /script
stty -F /dev/ttyS1 raw
tar -cz . >/dev/ttyS1
poweroff -f
"""


def kernel() -> Path:
    """Unpacks the package into the cache once. Nothing is installed."""
    if not any(CACHE.glob("boot/vmlinuz-*")):
        found = run(require("apt-cache"), "depends", "linux-image-cloud-amd64").stdout
        package = re.search(r"linux-image-6\.1\.\S+", found)
        if not package:
            pytest.skip("apt offers no 6.1 kernel; Debian 12 has one")
        CACHE.mkdir(parents=True, exist_ok=True)
        result = run("apt-get", "download", package[0], cwd=CACHE)
        assert result.returncode == 0, result.stderr
        [archive] = CACHE.glob("*.deb")
        assert run("dpkg-deb", "--extract", archive, CACHE).returncode == 0
        archive.unlink()
    return next(CACHE.glob("boot/vmlinuz-*"))


def fill_root(root: Path, programs: list[Path], script: str) -> None:
    for folder in ("bin", "lib"):
        shutil.copytree(BUILD / folder, root / "opt" / folder)
    for program in programs:
        shutil.copy(program, root / "opt/bin")
    (root / "bin").mkdir()
    shutil.copy(require("busybox"), root / "bin")
    needed = run("ldd", *(path for path in root.rglob("*") if path.is_file())).stdout
    for library in set(re.findall(r"(/\S+) \(0x", needed)):
        copy = root / library.lstrip("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, copy)
    (root / "script").write_text(script)
    (root / "init").write_text(INIT)
    (root / "init").chmod(0o755)


def boot(folder: Path, programs: list[Path], script: str) -> Path:
    """The script finds programs and ptsample on its PATH. Returns what it left in its folder."""
    qemu, root, results = require("qemu-system-x86_64"), folder / "root", folder / "results"
    fill_root(root, programs, script)
    names = "\n".join(str(path.relative_to(root)) for path in [root, *sorted(root.rglob("*"))])
    packed = run(require("cpio"), "-o", "-H", "newc", "-R", "0:0", "-O", folder / "initramfs",
                 input=names, cwd=root)
    assert packed.returncode == 0, packed.stderr
    result = run(qemu, "-accel", "tcg", "-nic", "none", "-m", "1024", "-display", "none",
                 "-no-reboot", "-kernel", kernel(), "-initrd", folder / "initramfs",
                 "-append", "console=ttyS0 quiet panic=-1",
                 "-serial", f"file:{folder}/console", "-serial", f"file:{folder}/results.tgz")
    assert result.returncode == 0, result.stderr
    results.mkdir()
    unpacked = run("tar", "-xzf", folder / "results.tgz", "--no-same-owner", "-C", results)
    assert unpacked.returncode == 0, (folder / "console").read_text()
    return results
