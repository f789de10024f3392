"""Fills a profile.db with figures that are known beforehand."""

import sqlite3

TABLES = ["run", "ranks", "functions", "arcs", "lines", "source", "mpi_calls", "mpi_sites",
          "mpi_sizes", "pairs", "notes"]
SEND_SITE = "halo (solver.c:40)"


class Tables:
    """The tables of a merged recording, open for writing within a with block."""

    def __init__(self, folder, clear=True):
        self.db = sqlite3.connect(folder / "profile.db")
        for table in TABLES if clear else []:
            self.db.execute(f"DELETE FROM {table}")

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.db.commit()
        self.db.close()

    def add(self, table, **row):
        marks = ", ".join("?" * len(row))
        self.db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})",
                        list(row.values()))

    def call(self, rank, caller, function, self_s, total_s, **columns):
        columns = {"object": "solver", "is_mpi": 0, **columns}
        self.add("functions", rank=rank, function=function, self_s=self_s, total_s=total_s,
                 **columns)
        if caller:
            self.add("arcs", rank=rank, caller=caller, callee=function, self_s=self_s,
                     total_s=total_s)


def add_functions(tables, rank, relax_s, send_s):
    tables.call(rank, None, "main", 0.0, 10.0)
    tables.call(rank, "main", "relax", relax_s, relax_s + 1)
    tables.call(rank, "relax", "libm.so+0x40", 1.0, 1.0, object="libm.so", named_caller="relax")
    tables.call(rank, "main", "halo", 0.0, send_s)
    tables.call(rank, "halo", "MPI_Send", send_s, send_s, object="libmpi.so", is_mpi=1)
    tables.add("lines", rank=rank, function="relax", file="/src/solver.c", line=12, self_s=relax_s)


def add_messages(tables, rank, ranks, send_s):
    send = {"rank": rank, "function": "MPI_Send"}
    tables.add("mpi_calls", **send, calls=10, bytes=8208, time_s=send_s)
    tables.add("mpi_calls", rank=rank, function="MPI_Comm_rank", calls=1, bytes=0, time_s=0.0)
    tables.add("mpi_sites", **send, site=SEND_SITE, calls=10, bytes=8208, time_s=send_s,
               caller="halo", file="/src/solver.c", line=40)
    tables.add("mpi_sizes", **send, site=SEND_SITE, min_bytes=8, max_bytes=15, calls=2)
    tables.add("mpi_sizes", **send, site=SEND_SITE, min_bytes=1024, max_bytes=2047, calls=8)
    tables.add("pairs", src=rank, dst=(rank + 1) % ranks, messages=10, bytes=8208)


def fill_ring(tables, ranks):
    """Ranks run for 10 s and send to the next. Rank r relaxes for 2, 4 or 6 s, by r modulo 3.

    Each also spends 1 s in an unnamed function, and the rest in MPI_Send, but for 1.5 s that
    rank 1 alone spends in dump.
    """
    tables.add("run", sampler="ebpf", exit_status=0, complete=1, lost_samples=0, lost_events=0,
               traced_fraction=1.0, command="mpirun ./solver", mpi_library="Some MPI 1.0",
               elapsed_s=10.5, rate_hz=199)
    for rank in range(ranks):
        relax_s = 2.0 + 2 * (rank % 3)
        send_s = 9 - relax_s - (1.5 if rank == 1 else 0)
        tables.add("ranks", rank=rank, host=f"node{rank // 64}", wall_s=10.0, mpi_s=send_s,
                   compute_s=10 - send_s, off_cpu_s=0.0, samples=2000, complete_stacks=2000,
                   outside_s=0.0)
        add_functions(tables, rank, relax_s, send_s)
        add_messages(tables, rank, ranks, send_s)
    tables.call(1, "main", "dump", 1.5, 1.5)
    for line, text in enumerate(["{", "\tfor (i = 1; i < n; i++)", "\t\tu[i] = f(u[i - 1]);"], 10):
        tables.add("source", file="/src/solver.c", line=line, text=text)
