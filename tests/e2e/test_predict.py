"""ptsample predict. The networks here are so slow that the answers follow from the bytes."""

import json
import shutil

import pytest

from harness import ROOT, Recording, build, mpirun, ptsample

STEPS, BYTES = 20, 100_000
RATE = 100_000  # Bytes a second.
WIRE_S = STEPS * 2 * BYTES / RATE
SLOW = "[machine]\nranks_per_node = 1\n[between]\nlatency = 1us\nbandwidth = 800 kbit/s\n"


@pytest.fixture(scope="module")
def halo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("predict")
    program = build("patterns.c", folder, mpi="openmpi")
    return Recording(folder / "out", *mpirun(2), program, "halo", STEPS, BYTES, 3000,
                     flags=["--trace", "all"])


def predict(recording, *words):
    return json.loads(recording.read("predict", *words, "--format", "json"))


def machine_file(folder, text, name="machine.ini"):
    (folder / name).write_text(text)
    return folder / name


def assert_adds(answer, seconds):
    """Both ranks' computation may come on top, one after the other."""
    assert 0.99 * seconds < answer["predicted_s"] < 1.01 * seconds + 2 * answer["measured_s"]


def assert_refused(status, words, *phrases):
    result = ptsample("predict", *words)
    assert (result.returncode, result.stdout) == (status, "")
    assert len(result.stderr.splitlines()) == 1, result.stderr
    for phrase in phrases:
        assert phrase in result.stderr


def test_without_options_it_gives_the_table_replays(halo):
    answer = predict(halo)
    table = dict(halo.rows("SELECT scenario, seconds FROM replays"))
    what_ifs = {row["scenario"]: row for row in answer["what_ifs"]}
    assert answer["measured_s"] == pytest.approx(halo.value("SELECT max(wall_s) FROM ranks"))
    assert answer["predicted_s"] == pytest.approx(table["recorded"])
    assert what_ifs["balance"]["predicted_s"] == pytest.approx(table["balance"])
    assert predict(halo, "--balance")["predicted_s"] == pytest.approx(table["balance"])
    assert predict(halo, "--ideal-network")["predicted_s"] == pytest.approx(table["ideal-network"])
    assert what_ifs["faster"]["function"] == "relax"
    assert predict(halo, "--faster", "relax=2")["gain_s"] == pytest.approx(
        what_ifs["faster"]["gain_s"])


def test_a_machine_file_sets_the_time_of_the_bytes(halo, tmp_path):
    answer = predict(halo, "--machine", machine_file(tmp_path, SLOW))
    assert_adds(answer, WIRE_S)
    assert answer["compute_s"] == pytest.approx(predict(halo)["compute_s"])
    assert answer["compute_s"] + answer["communication_s"] == pytest.approx(answer["predicted_s"])
    longest = max(answer["supersteps"], key=lambda row: row["predicted_s"])
    assert (longest["function"], longest["repeats"]) == ("MPI_Allreduce", STEPS)
    assert sum(row["predicted_s"] for row in answer["supersteps"]) == pytest.approx(
        answer["predicted_s"], rel=0.01)


def test_what_ifs_need_no_file_and_change_one(halo, tmp_path):
    machine = machine_file(tmp_path, SLOW)
    assert_adds(predict(halo, "--bandwidth", "800 Kbit/s"), WIRE_S)
    assert_adds(predict(halo, "--machine", machine, "--bandwidth", "400kbit/s"), 2 * WIRE_S)
    # A step has three crossings for its large messages, and one for its sum.
    assert_adds(predict(halo, "--machine", machine, "--latency", "1s", "--bandwidth", "1Tbit/s"),
                4 * STEPS)


def test_a_faster_function_saves_its_share(halo):
    saved = predict(halo)["compute_s"] - predict(halo, "--faster", "halo=1000")["compute_s"]
    sampled = halo.value("SELECT avg(self_s) FROM functions WHERE function = 'relax'")
    assert 0.4 * sampled < saved < 2.5 * sampled


def test_compute_speed_is_scaled_only_between_two_known_machines(halo, tmp_path):
    there = machine_file(tmp_path, SLOW + "[compute]\nflop_rate = 8 Gflop/s\n")
    here = machine_file(tmp_path, "[compute]\nflop_rate = 2 Gflop/s\n", "here.ini")
    equal = predict(halo, "--machine", there)
    scaled = predict(halo, "--machine", there, "--recorded-on", here)
    assert "taken as equal" in " ".join(equal["assumptions"])
    assert "0.25 times" in " ".join(scaled["assumptions"])
    assert scaled["compute_s"] == pytest.approx(predict(halo, "--faster", "main=4")["compute_s"],
                                                rel=0.5)
    assert scaled["compute_s"] < equal["compute_s"]


def test_text_has_the_error_and_the_assumptions_and_fits_the_terminal(halo):
    result = ptsample("predict", halo.folder, "--bandwidth", "800kbit/s", env={"COLUMNS": "80"})
    assert result.stdout.startswith("Predicted run time: ")
    for phrase in ("\nError ", "\nAssumed ", "800 kbit/s", "communication"):
        assert phrase in result.stdout
    assert max(map(len, result.stdout.splitlines())) <= 80


@pytest.mark.parametrize("words, phrase", [
    (["--faster", "relx=2"], "the nearest are relax"),
    (["--faster", "relax"], "like solve=2"),
    (["--faster", "relax=0"], "--faster"),
    (["--bandwidth", "10"], "--bandwidth"),
    (["--ranks-per-node", "2"], "add --machine"),
    (["--ideal-network", "--latency", "1us"], "leave out"),
    (["--format", "csv"], "json"),
])
def test_a_wrong_call_gets_cause_and_cure(halo, words, phrase):
    assert_refused(2, [halo.folder, *words], phrase)


def test_a_file_must_have_the_route_that_the_placement_needs(halo, tmp_path):
    assert_refused(1, [halo.folder, "--machine", machine_file(tmp_path, SLOW), "--ranks-per-node",
                       2], "no route within a node", "--ranks-per-node 1")
    one_node = machine_file(tmp_path, SLOW.replace("between", "within"))
    assert_refused(1, [halo.folder, "--machine", one_node], "no route between nodes", "calibrate")
    assert_adds(predict(halo, "--machine", one_node, "--ranks-per-node", 2), WIRE_S)


@pytest.mark.parametrize("text, phrase", [("latency = 2 us", "no bandwidth within a node"),
                                          ("bandwidth = 1 GB/s", "such as latency =")])
def test_half_a_route_names_its_missing_key(halo, tmp_path, text, phrase):
    assert_refused(1, [halo.folder, "--machine", machine_file(tmp_path, text)], phrase)


def test_a_run_without_calls_cannot_be_replayed(halo, tmp_path):
    assert_refused(1, [Recording(tmp_path / "serial", "true").folder], "no MPI call")
    untraced = Recording(tmp_path / "off", *mpirun(1), halo.folder.parent / "patterns",
                         "transpose", 1, 8, 1, flags=["--trace", "off"])
    assert_refused(1, [untraced.folder], "--trace off", "record it again")
    assert untraced.rows("SELECT * FROM replays") == []


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_older_recordings_are_replayed(tmp_path, name):
    shutil.copytree(ROOT / "tests/fixtures" / name, tmp_path / name)
    answer = json.loads(ptsample("predict", tmp_path / name, "--format", "json").stdout)
    assert abs(answer["replay_error_pct"]) < 3
