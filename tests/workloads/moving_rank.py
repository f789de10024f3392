"""Moves from CPU to CPU, and on each waits until a worker of its own agent has worked there."""

import os
import sys
from contextlib import suppress
from pathlib import Path


def own_agent(folder: str) -> Path:
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if ((process / "comm").read_text() == "ptsample-agent\n"
                    and folder.encode() in (process / "environ").read_bytes()):
                return process
    sys.exit("no agent")


def turns_of_workers_on(cpu: int, agent: Path) -> int:
    return sum(int((task / "schedstat").read_text().split()[2])
               for task in (agent / "task").iterdir()
               if (task / "comm").read_text() == "ptsample-worker\n"
               and os.sched_getaffinity(int(task.name)) == {cpu})


def main() -> None:
    agent = own_agent(sys.argv[1])
    for cpu in sorted(os.sched_getaffinity(0))[:2]:
        os.sched_setaffinity(0, {cpu})
        while turns_of_workers_on(cpu, agent) < 3:
            pass
        print(cpu)


main()
