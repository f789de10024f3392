"""The views and query: on tables of known figures, and on a real job."""

import copy
import csv
import io
import json
import resource
import shlex
import shutil
import signal
import subprocess

import pytest

from harness import PTSAMPLE, Recording, build, mpirun, needs_ebpf, ptsample
from made_profile import SEND_SITE, Tables, fill_ring

pytestmark = needs_ebpf
VIEWS = ["summary", "flat", "callgraph", "source", "mpi", "matrix"]
HOSTILE = "=cmd('\x1b[2J\n\"; DROP TABLE ranks;--%s\u202e"


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    return Recording(tmp_path_factory.mktemp("reports") / "empty", "true", flags=["--rate", "1"])


def make_ring(empty, folder, ranks):
    ring = copy.copy(empty)
    ring.folder = shutil.copytree(empty.folder, folder)
    with Tables(ring.folder) as tables:
        fill_ring(tables, ranks)
    return ring


@pytest.fixture
def ring(empty, tmp_path):
    return make_ring(empty, tmp_path / "it's a ring", 3)


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    program = build("report_halo.c", folder, mpi="openmpi")
    return Recording(folder / "job", *mpirun(2), program)


def rows(recording, *words):
    return json.loads(recording.report(*words, "--format", "json"))


def by_function(recording, *words):
    return {row["function"]: row for row in rows(recording, *words)}


def spread(row, name):
    return [row[f"{name}_{key}"] for key in ("mean_s", "min_s", "min_rank", "max_s", "max_rank")]


def lines(recording, *words, columns=80):
    result = ptsample("report", recording.folder, *words, env={"COLUMNS": str(columns)})
    assert result.returncode == 0, result.stderr
    return [" ".join(line.split()) for line in result.stdout.splitlines()]


def change(recording, sql, *values):
    with Tables(recording.folder, clear=False) as tables:
        tables.db.execute(sql, values)


@pytest.mark.parametrize("shim_s, sampler_s, agent_s, probed_calls, cause", [
    (0.001, 0.2, 0.01, 100, "samples cost most"),
    (0.001, 0.2, 0.01, 20000, "probed calls cost most"),
    (0.1, 0.01, 0.1, 0, "--trace all heeds no budget"),
    (0.0001, 0.01, 0.2, 0, "the agent's work"),
])
def test_the_budget_line_blames_what_cost_most(ring, shim_s, sampler_s, agent_s, probed_calls,
                                               cause):
    with Tables(ring.folder, clear=False) as tables:
        tables.db.execute("UPDATE run SET trace = 'all'")
        tables.db.execute("DELETE FROM costs")
        tables.add("costs", rank=0, shim_s=shim_s, sampler_s=sampler_s, agent_s=agent_s, hooks_s=0,
                   overhead_pct=10 * (shim_s + sampler_s + agent_s), budget_pct=1, thinning=1)
        tables.add("probes", rank=0, function="relax", calls=probed_calls)
    assert f"Budget over 1%: {cause}" in " ".join(ring.report().split())


def test_flat_counts_an_absent_function_as_zero(ring):
    flat = by_function(ring, "flat")
    assert spread(flat["relax"], "self") == [4, 2, 0, 6, 2]
    assert spread(flat["dump"], "self") == [0.5, 0, 0, 1.5, 1]
    assert spread(by_function(ring, "flat", "--rank", "1-2")["dump"], "self") == [
        0.75, 0, 2, 1.5, 1]
    assert [row["cumulative_s"] for row in flat.values()][:4] == [4.5, 8.5, 9.5, 10]
    assert [flat[name]["calls"] for name in ("relax", "MPI_Send", "MPI_Comm_rank")] == [None, 30, 3]


def test_flat_text(ring):
    assert "40.0 8.500 4.000 2.000 (0) 6.000 (2) n/a relax" in lines(ring, "flat")
    one = lines(ring, "flat", "--rank", "1")
    assert "35.0 7.500 3.500 3.500 10 350 ms MPI_Send" in one
    assert "10.0 10.000 1.000 1.000 n/a n/a libm.so+0x40 (under relax)" in one
    assert "Showing 2 of 7 functions; --limit 0 shows all." in lines(ring, "flat", "--limit", "2")


def test_callgraph_puts_callers_above_and_callees_below(ring):
    text = lines(ring, "callgraph", "--rank", "0")
    at = text.index("[2] 70.0 0.000 7.000 n/a halo [2]")
    assert text[at - 1] == "0.000 7.000 n/a main [1]"
    assert text[at + 1] == "7.000 0.000 10 MPI_Send [3]"
    assert "min 3.000 (rank 0), max 7.000 (rank 2)" in lines(ring, "callgraph")
    assert "[2] 50.0 4.000 1.000 3.000 (0) 7.000 (2) n/a relax [2]" in lines(
        ring, "callgraph", columns=120)
    entry = [(row["relation"], row["function"], row["total_mean_s"])
             for row in rows(ring, "callgraph") if row["entry"] == "relax"]
    assert entry == [("caller", "main", 5), ("self", "relax", 5), ("callee", "libm.so+0x40", 1)]


def test_cut_stacks_are_explained(ring):
    assert "[cut stack]" not in ring.report("callgraph")
    change(ring, "UPDATE ranks SET complete_stacks = 1999 WHERE rank = 0")
    assert "1 of 6000 stacks" in ring.report("callgraph")
    assert "99.9% whole stacks" in ring.report()


def test_source_shows_context_and_accounts_for_the_rest(ring):
    text = " ".join(lines(ring, "source"))
    assert "11 | for (i = 1; i < n; i++) 40.0% 4.000 s 12 | u[i] = f(u[i - 1]);" in text
    assert "15.0% of the CPU time has no line information (libm.so 10.0%, solver 5.0%)" in text
    assert "Compile with -g" in text and "45.0% of the CPU time is in MPI calls" in text


def test_mpi_has_sites_sizes_and_totals(ring):
    [site] = rows(ring, "mpi")
    assert (site["site"], site["calls"], site["bytes"]) == (SEND_SITE, 30, 3 * 8208)
    assert spread(site, "time") == [4.5, 3, 2, 7, 0]
    assert site["sizes"] == [{"min_bytes": 8, "max_bytes": 15, "calls": 6},
                             {"min_bytes": 1024, "max_bytes": 2047, "calls": 24}]
    assert "1 KiB to <2 KiB 24 " + "#" * 20 in lines(ring, "mpi")


def test_time_that_was_not_measured_is_not_zero(ring):
    change(ring, "UPDATE mpi_sites SET time_s = NULL")
    assert spread(rows(ring, "mpi")[0], "time") == [None] * 5


@pytest.mark.parametrize("samples, complete, cause", [
    ("NULL", 1, "no sampler ran"), (0, 0, "the recording is incomplete"), (0, 1, "too little")])
def test_a_lack_of_samples_gets_its_real_cause(ring, samples, complete, cause):
    change(ring, f"UPDATE ranks SET samples = {samples}, complete_stacks = {samples}")
    change(ring, f"UPDATE run SET complete = {complete}")
    assert f"No samples: {cause}" in ring.report("summary")


def test_matrix_shows_both_directions_of_a_chosen_rank(ring):
    assert "from 2 10 . ." in lines(ring, "matrix")
    pairs = [(row["src"], row["dst"]) for row in rows(ring, "matrix", "--rank", "1")]
    assert pairs == [(0, 1), (1, 2)]


def test_summary_figures(ring):
    text = lines(ring)
    assert "Compute 55% MPI 45% Off CPU 0% of 10.0 s after MPI_Init" in text
    assert "Parallel efficiency 55% Load balance 79%" in text
    assert "relax 4.00 s 2.00 s (0) 6.00 s (2)" in text
    assert shlex.split(text[-1]) == ["Next:", "open", f"{ring.folder}/report.html,", "or", "run",
                                     "ptsample", "report", str(ring.folder), "callgraph"]
    assert rows(ring)[0]["load_balance_pct"] == pytest.approx(100 * 5.5 / 7)


def test_summary_tells_of_an_early_end_and_of_time_left_out(ring):
    change(ring, "UPDATE ranks SET outside_s = 3, last_call = iif(rank, 'MPI_Recv', 'MPI_Bcast')")
    text = lines(ring)
    assert "Ended rank 0 in MPI_Bcast; rank 1 and 1 more in MPI_Recv" in text
    assert any(line.startswith("Left out 3.00 s") for line in text)


def test_thousands_of_ranks_fit_a_screen(empty, tmp_path):
    large = make_ring(empty, tmp_path / "large", 3000)
    assert len(lines(large)) <= 25
    matrix = lines(large, "matrix")
    assert len(matrix) < 60 and "2914-2999 1" + " ." * 30 + " 9" in matrix
    assert len(rows(large, "matrix")) == 3000


def test_a_plain_command_gets_a_plain_summary(empty):
    text = empty.report()
    assert "exit 0" in text and "MPI" not in text and "rank" not in text
    assert ("No samples" in text) == (not empty.value("SELECT total(samples) FROM ranks"))


@pytest.mark.parametrize("view", VIEWS)
def test_csv_and_json_agree(ring, view):
    table = list(csv.DictReader(io.StringIO(ring.report(view, "--format", "csv"))))
    objects = rows(ring, view)
    assert len(table) == len(objects) > 0
    for row, expected in zip(table, objects):
        assert list(row) == list(expected)
        for key, value in expected.items():
            if isinstance(value, str):
                assert row[key] in (value, "'" + value)
            else:
                assert json.loads(row[key] or "null") == value


@pytest.mark.parametrize("view", VIEWS)
def test_notes_show_in_every_format(ring, view):
    change(ring, "INSERT INTO notes VALUES ('A log is damaged.')")
    assert "A log is damaged." in ring.report(view)
    for name in ("csv", "json"):
        result = ptsample("report", ring.folder, view, "--format", name)
        assert "A log is damaged." in result.stderr and "damaged" not in result.stdout


def test_hostile_names_stay_text(ring):
    with Tables(ring.folder, clear=False) as tables:
        for table, column in [("functions", "function"), ("arcs", "callee"), ("arcs", "caller"),
                              ("lines", "function"), ("functions", "named_caller")]:
            tables.db.execute(f"UPDATE {table} SET {column} = ? WHERE {column} = 'relax'",
                              [HOSTILE])
        for table, column in [("lines", "file"), ("source", "file"), ("source", "text"),
                              ("mpi_sites", "site"), ("run", "command")]:
            tables.db.execute(f"UPDATE {table} SET {column} = ?", [HOSTILE])
        tables.add("notes", text=HOSTILE)
    for view in VIEWS:
        text = ring.report(view)
        assert "\\x1b[2J\\n" in text and text.replace("\n", "").isprintable()
    assert HOSTILE in by_function(ring, "flat")
    table = csv.DictReader(io.StringIO(ring.report("flat", "--format", "csv")))
    assert "'" + HOSTILE in [row["function"] for row in table]


@pytest.mark.parametrize("words, cure", [
    (["report", "flta"], "flat, callgraph"),
    (["report", "flat", "mpi"], "one view"),
    (["report", "--format", "pdf"], "text, csv, json or html"),
    (["query", "SELECT 1", "--format", "html"], "text, csv or json"),
    (["report", "--rank", "2-1"], "like 0,2-5"),
    (["report", "--rank", "0,"], "like 0,2-5"),
    (["report", "--rank", "1-9"], "rank 3 is not in the recording"),
    (["report", "--from", "nan"], "give seconds"),
    (["report", "--from", "2", "--to", "1"], "later --to"),
    (["report", "--from", "1e6"], "earlier --from"),
    (["report", "--limit", "-1"], "whole number"),
    (["report", "--colour"], "--help"),
    (["query"], "SELECT"),
    (["query", " ; "], "empty"),
    (["query", "SELEC 1"], "syntax error"),
    (["query", "SELECT * FROM rank"], ", ranks, "),
    (["query", "SELECT size FROM pairs"], "pairs has src, dst, messages, bytes"),
    (["query", "DELETE FROM ranks"], "only read"),
    (["query", "ATTACH ':memory:' AS other"], "only read"),
    (["query", "SELECT 1; SELECT 2"], "one at a time"),
    (["query", "SELECT abs(-9223372036854775808)", "--format", "csv"], "overflow"),
    (["merge", "extra"], "one recording"),
])
def test_a_wrong_call_gets_one_line(ring, words, cure):
    result = ptsample(words[0], ring.folder, *words[1:])
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.count("\n") == 1 and cure in result.stderr


@pytest.mark.parametrize("words", [["report"], ["query", "SELECT 1"], ["merge"]])
def test_a_folder_that_is_no_recording_gets_one_line(tmp_path, words):
    result = ptsample(words[0], tmp_path, *words[1:])
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.count("\n") == 1 and "recording" in result.stderr


def test_query_says_which_tables_are_not_measured(ring):
    result = ptsample("query", ring.folder, "SELECT count(*) AS n FROM waits; -- none")
    assert (result.returncode, result.stdout) == (0, "n\n0\n")
    assert "waits" in result.stderr and "not measured" in result.stderr
    assert ptsample("query", ring.folder, "SELECT 'waits' FROM ranks").stderr == ""


def test_output_replaces_a_file_only_when_whole(ring, tmp_path):
    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    target = tmp_path / "flat.txt"
    target.write_text("earlier")
    result = ptsample("report", ring.folder, "flat", "-o", target, preexec_fn=fill_disk)
    assert result.returncode == 1 and "cannot write" in result.stderr
    assert target.read_text() == "earlier" and list(tmp_path.glob("flat*")) == [target]
    assert ring.report("flat", "-o", target) == ""
    assert target.read_text() == ring.report("flat")


def test_output_spares_the_recording(ring, tmp_path):
    (tmp_path / "link").symlink_to(ring.folder / "job.ptlog")
    before = {file: file.read_bytes() for file in ring.folder.iterdir()}
    own = before.keys() - {ring.folder / "report.html"}
    for target in [*own, tmp_path / "link", ring.folder / "node-new.ptlog"]:
        result = ptsample("report", ring.folder, "-o", target)
        assert result.returncode == 2 and "belongs to the recording" in result.stderr
    assert before == {file: file.read_bytes() for file in ring.folder.iterdir()}


def test_a_closed_pipe_is_quiet(ring):
    endless = "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
    with subprocess.Popen([PTSAMPLE, "query", ring.folder, endless], restore_signals=False,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as query:
        assert query.stdout.readline().split() == [b"i"]
        query.stdout.close()
        assert (query.stderr.read(), query.wait()) == (b"", 0)


def test_views_of_a_real_job_agree_with_query(job):
    relax = job.rows("SELECT self_s FROM functions WHERE function = 'relax' ORDER BY rank")
    [slow], [fast] = relax
    assert spread(by_function(job, "flat")["relax"], "self") == pytest.approx(
        [(slow + fast) / 2, fast, 1, slow, 0])
    assert ("main", "caller") in [(row["function"], row["relation"])
                                  for row in rows(job, "callgraph") if row["entry"] == "relax"]
    assert "sum += " in rows(job, "source")[0]["text"]
    assert rows(job, "matrix") == job.query("SELECT * FROM pairs ORDER BY src") == [
        {"src": rank, "dst": 1 - rank, "messages": 10, "bytes": 8000} for rank in (0, 1)]
    exchange = by_function(job, "mpi")["MPI_Sendrecv"]
    assert (exchange["caller"], exchange["calls"]) == ("main", 20)
    assert by_function(job, "mpi")["MPI_Init"]["wall_pct"] is None
    assert rows(job)[0]["samples"] == job.value("SELECT sum(samples) FROM ranks")


def test_windows_split_the_run(job):
    middle = job.value("SELECT (start_s + end_s) / 2 FROM ranks WHERE rank = 0")
    whole, before, after = (by_function(job, "flat", "--rank", "0", *window)["relax"]["self_mean_s"]
                            for window in ([], ["--to", middle], ["--from", middle]))
    assert before > 0 and after > 0 and before + after == pytest.approx(whole, abs=0.011)
