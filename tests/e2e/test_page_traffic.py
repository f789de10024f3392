"""The page's matrix, message sizes and states over time show what query gives."""

from pytest import approx


def test_the_matrix_has_each_pair(browser, page_nodes):
    browser.open(page_nodes, view="matrix")
    assert [[row[key] for key in ["src", "dst", "messages", "bytes"]]
            for row in browser.table("pairs")] == page_nodes.rows(
                "SELECT * FROM pairs ORDER BY bytes DESC")
    assert browser.tip("#matrix", "ArrowRight") == (
        "From 0 to 1", {"Messages": "50", "Bytes": "12.5 MiB", "Mean size": "256 KiB"})
    assert browser.text("#between") == "100% of the bytes" and not browser.text(".whole-run")


def test_the_matrix_of_a_crowd_zooms_to_single_ranks(browser, page_crowd):
    browser.open(page_crowd, view="matrix")
    heading, facts = browser.tip("#matrix", "ArrowRight")
    assert heading == "From 0–2 to 3–5" and int(facts["Messages"]) == page_crowd.value(
        "SELECT sum(messages) FROM pairs WHERE src <= 2 AND dst BETWEEN 3 AND 5")
    browser.press("#matrix", "Enter")
    assert browser.state()["ranks"] == "0-5"
    assert browser.tip("#matrix", "ArrowDown")[0] == "From 1 to 0"
    assert browser.values("#traffic") == [
        page_crowd.value("SELECT sum(bytes) FROM pairs WHERE src <= 5 OR dst <= 5")]


def test_too_many_pairs_are_summed_by_band(browser, page_odd_crowd):
    browser.open(page_odd_crowd, view="matrix")
    assert browser.values("#traffic") == [600 * 440 * 8]
    assert "summed in bands" in browser.text(".whole-run")


def test_sizes(browser, page_nodes):
    browser.open(page_nodes, view="sizes", ranks=0)
    assert sum(row["calls"] for row in browser.table("sites")) == page_nodes.value(
        "SELECT sum(calls) FROM mpi_sizes WHERE rank = 0")
    heading, facts = browser.tip("#histogram", "End", "ArrowLeft")
    assert heading.startswith("256 KiB to under 512 KiB") and facts == {"MPI_Send": "50"}
    browser.press("#histogram", "Enter")
    assert [(row["calls"], row["usual"]) for row in browser.table("sites")] == [(50, 1 << 18)]


def test_states_over_time(browser, page_nodes):
    browser.open(page_nodes, view="activity")
    [[length, compute, mpi]] = page_nodes.rows(
        "SELECT max(end_s) - min(start_s), sum(compute_s), sum(mpi_s) FROM ranks")
    means = dict(zip(browser.attributes("#means [data-key]", "data-key"),
                     browser.values("#means [data-key]")))
    assert means["compute"] == approx(compute / length, abs=0.02)
    assert means["mpi"] + means.get("waiting", 0) == approx(mpi / length, abs=0.02)
    assert browser.values("#mean-sent_bytes") == [
        approx(page_nodes.value("SELECT sum(bytes) FROM pairs") / length)]
    browser.drag("#states", [0.3, 0.5], [0.6, 0.5])
    state = browser.state()
    assert float(state["to"]) - float(state["from"]) == approx(length / 3, rel=0.1)
