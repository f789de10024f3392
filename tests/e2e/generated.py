"""Recordings of jobs that never ran, from tests/bench/generate.c."""

import json
import sqlite3
from contextlib import closing

from harness import BUILD, Finished, build, run


class Generated(Finished):
    def __init__(self, folder, ranks, calls, ranks_per_node=64):
        super().__init__(folder, run(BUILD / "tests" / "bench" / "generate", folder, ranks, calls,
                                     ranks_per_node))
        assert self.result.returncode == 0, self.result.stderr
        self.totals = json.loads(self.result.stdout)

    def take_tables(self):
        """Every stored table, as the latest merge left it. Removes profile.db."""
        path = self.folder / "profile.db"
        with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as db:
            names = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
            tables = {name: sorted(db.execute(f'SELECT * FROM "{name}"'), key=repr)
                      for [name] in names}
        path.unlink()
        return tables


def paced(folder, step_ms):
    """Words before ptsample that make its clock tick by readings, however fast the machine is."""
    library = build("own_pace.c", folder, "-shared", "-fPIC", name="own_pace.so")
    return ["env", f"LD_PRELOAD={library}", f"STEP_MS={step_ms}"]
