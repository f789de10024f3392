"""The page's view of nodes shows what query gives."""

from pytest import approx

from browser import altered_page
from plants import RATE

SPAN = "SELECT min(start_s), max(end_s) FROM ranks"
# The page keeps three digits.
DIGITS = 0.002


def growth(job, host, metrics, instance="%"):
    """Of counters, while any rank ran."""
    [[start, end]] = job.rows(SPAN)
    return job.value(
        f"SELECT total(value * max(min(time_s, {end}) - max(time_s - interval_s, {start}), 0)"
        f" / interval_s) FROM node_series WHERE host = '{host}' AND metric IN ({metrics})"
        f" AND instance LIKE '{instance}'")


def test_the_grid_has_each_nodes_mean(browser, page_nodes):
    [[start, end]] = page_nodes.rows(SPAN)
    sent = growth(page_nodes, "node1", "'node.tx_bytes'") / (end - start)
    browser.open(page_nodes, view="nodes")
    browser.select("#resource", "sent")
    assert browser.texts(".tile span") == ["node1", "node2"]
    assert browser.values("#node-0") == [approx(sent, rel=DIGITS)]
    browser.select("#resource", "link")
    assert browser.attributes("#node-1", "data-value") == [""]
    assert 0.5 * sent / RATE < browser.values("#node-0")[0] <= (1 + DIGITS) * sent / RATE
    browser.open(page_nodes, view="nodes", resource="counted:task-clock", ranks=0)
    assert browser.values(".tile") == [approx(page_nodes.value(
        "SELECT value FROM rank_counters WHERE rank = 0 AND event = 'task-clock'") / (end - start),
        rel=0.2)]


def test_a_node_opens_to_its_cpus(browser, page_crowd):
    [[start, end]] = page_crowd.rows(SPAN)
    browser.open(page_crowd, view="nodes", node="n00000", resource="memory")
    browser.press("#node-0", "ArrowRight")
    browser.press(":focus", "Enter")
    assert browser.state()["node"] == "n00001"
    assert browser.values("#cpu-3 .parts i") == approx(page_crowd.rows(
        "SELECT compute_s, mpi_s, kernel_s, interrupts_s, others_s, steal_s FROM cpu_times"
        " WHERE host = 'n00001' AND cpu = 3")[0], abs=0.0006)
    busy = growth(page_crowd, "n00001", "'cpu.user', 'cpu.kernel', 'cpu.interrupts'", 3)
    assert browser.values("#cpu-3 .head") == [approx(min(busy / (end - start), 1), rel=DIGITS)]
    assert browser.text("#cpu-3 .bound") == "rank " + str(page_crowd.value(
        "SELECT rank FROM bindings JOIN ranks USING (rank) WHERE host = 'n00001' AND cpus = '3'"))
    assert browser.texts(".other span") == [name for [name] in page_crowd.rows(
        "SELECT name FROM cpu_others WHERE host = 'n00001' AND seconds >= 0.0005"
        " ORDER BY cpu, seconds DESC")]
    [[least, most]] = page_crowd.rows("SELECT min(value), max(value) FROM node_series"
                                      " WHERE host = 'n00001' AND metric = 'memory.used'")
    assert least * (1 - DIGITS) <= browser.values("#node-1")[0] <= most * (1 + DIGITS)


def test_the_slider_and_the_button_play_the_run_back(browser, page_crowd):
    [[start, end]] = page_crowd.rows(SPAN)
    browser.open(page_crowd, view="nodes", resource="sent")
    mean = browser.values(".tile")
    browser.press("#moment", "End")
    last, moment = browser.values(".tile"), browser.state()["at"]
    assert last != mean and float(moment) == approx(end - (end - start) / 20, rel=0.001)
    browser.open(page_crowd, view="nodes", resource="sent", at=moment, node="n00002")
    assert browser.values(".tile") == last
    browser.press("#moment", "ArrowLeft")
    browser.click("#play")
    browser.evaluate("new Promise((done) => { const play = document.getElementById('play');"
                     " setInterval(() => play.textContent === 'Play' && done(true), 20); })")
    assert browser.state()["at"] == moment and browser.values(".tile") == last
    browser.click("#mean")
    assert "at" not in browser.state() and browser.values(".tile") == mean


def test_a_finding_leads_to_its_node_at_the_peak(browser, page_nodes, tmp_path):
    page = altered_page(page_nodes, tmp_path, """
        DELETE FROM findings;
        INSERT INTO findings (kind, host, seconds) VALUES ('network-bandwidth', 'node1', 0.1);
        UPDATE node_figures SET outlier = host = 'node2' AND figure = 'retransmits', value = 70,
            median = 3""")
    browser.open(page)
    browser.click(".finding a")
    assert browser.texts(".tile[aria-current=true] span") == ["node1"]
    assert browser.evaluate("document.getElementById('resource').value") == "link"
    assert browser.texts(".tile.odd span") == ["node2"]
    assert browser.text("#standouts") == (
        "node2 stands out: segments resent 70, against a median of 3")
    [peak] = browser.values("#node-0")
    browser.click("#mean")
    assert peak > browser.values("#node-0")[0]
