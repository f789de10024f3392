"""Jobs to freeze, and what the kernel says of their processes."""

import json
import subprocess
from pathlib import Path

from harness import PTSAMPLE
from live import Running, wait_until


def status(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return dict(line.split(":\t", 1) for line in lines if ":\t" in line)


def is_stopped(pid):
    return status(pid)["State"].startswith("T")


def await_running(*pids):
    wait_until(lambda: not any(map(is_stopped, pids)), f"{pids} ran again")


def agent_of(job, node="*"):
    """The process that has this job's log open."""
    [log] = job.folder.glob(f"node-{node}.ptlog")
    for name in Path("/proc").glob("[0-9]*/comm"):
        try:
            if name.read_text() == "ptsample-agent\n" and any(
                    fd.readlink() == log for fd in (name.parent / "fd").iterdir()):
                return int(name.parent.name)
        except OSError:
            continue
    return None


def start_ctl(job, *words):
    return subprocess.Popen([PTSAMPLE, "ctl", job.folder, *words], text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


class Standstill(Running):
    """standstill.c on two ranks, held halfway."""

    def __init__(self, home, launcher, workload, **options):
        self.home = Path(home)
        self.home.mkdir(exist_ok=True)
        super().__init__(self.home / "out", *launcher, workload, self.home, **options)

    def halfway(self):
        self.await_output("halfway")
        return [int((self.home / f"pid{rank}").read_text()) for rank in (0, 1)]

    def __exit__(self, *exception):
        if self.home.exists():
            (self.home / "go").touch()
        super().__exit__(*exception)

    def conclude(self):
        (self.home / "go").touch()
        return self.finish()

    def own(self, rank):
        return json.loads((self.home / f"own{rank}").read_text())

    def notes(self):
        return " ".join(text for [text] in self.rows("SELECT text FROM notes"))


def expected_output():
    """Worked out as standstill.c does it."""
    value = 1
    for i in [*range(50)] * 2:
        value = sum((value * 31 + rank + i) % 1000003 for rank in (0, 1))
    return f"halfway\nresult {value}\n"
