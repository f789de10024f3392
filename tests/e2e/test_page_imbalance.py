"""The page's drawn call tree, against the table imbalance."""

import json

import pytest
from pytest import approx


def boxes(browser):
    """The maximum, mean and minimum in each box, by its node."""
    nodes = map(int, browser.attributes(".callee", "data-node"))
    columns = [browser.values(f".callee [data-key={key}]") for key in ["max", "mean", "min"]]
    return dict(zip(nodes, map(list, zip(*columns))))


@pytest.mark.parametrize("measure, unit", [("compute", "s"), ("communication", "s"),
                                           ("wait", "s"), ("h", "bytes")])
def test_each_box_has_the_figures_of_query(browser, page_job, measure, unit):
    browser.open(page_job, view="imbalance", detail="all")
    browser.press(f"#measure-{measure}", "Enter")
    assert browser.state() == {"view": "imbalance", "detail": "all", "measure": measure}
    known = {node: figures for node, *figures in page_job.rows(
        f"SELECT node, {measure}_max_{unit}, {measure}_mean_{unit}, {measure}_min_{unit}"
        " FROM imbalance")}
    shown = boxes(browser)
    assert shown and shown == {node: approx(known[node]) for node in shown}


def test_the_worst_path_is_marked_and_leads_to_the_function_and_the_rank(browser, page_job):
    path = page_job.rows("SELECT node, function, compute_max_rank FROM imbalance WHERE worst")
    node, function, rank = path[-1]
    browser.open(page_job, view="imbalance")
    marked = [int(each) for each in browser.attributes(".worst > .callee", "data-node")]
    assert marked[-1] == node and {*marked} <= {row[0] for row in path}
    browser.click(f".callee[data-node='{node}'] a[href*=ranks]")
    assert browser.state() == {"view": "flame", "ranks": str(rank), "find": function}
    browser.back()
    browser.click(f".callee[data-node='{node}'] .title a")
    assert browser.text("#function") == function


def test_callees_stand_right_of_their_caller_and_no_boxes_overlap(browser, page_crowd):
    browser.open(page_crowd, view="imbalance", detail="all")
    places = browser.evaluate("""[...document.querySelectorAll(".callee")].map((box) => (
        { ...box.dataset, ...box.getBoundingClientRect().toJSON() }))""")
    parents = dict(page_crowd.rows("SELECT node, parent FROM imbalance"))
    by_node = {int(place["node"]): place for place in places}
    assert len(places) > 3
    for i, place in enumerate(places[1:], 1):
        assert place["left"] > by_node[parents[int(place["first"])]]["right"]
        assert all(place["left"] > other["right"] or place["top"] > other["bottom"]
                   for other in places[:i])


def test_the_command_for_the_chosen_ranks_gives_their_tree(browser, page_crowd, tmp_path):
    browser.open(page_crowd, view="imbalance", ranks="10-13")
    words = browser.text(".detail code").split()
    page_crowd.report(*words[3:words.index("-o")], words[-1], "-o", tmp_path / "part.html")
    browser.open(tmp_path / "part.html")
    known = json.loads(page_crowd.report("imbalance", "--rank", "10-13", "--format", "json"))
    shown = boxes(browser)
    assert shown and shown == {
        node: approx([known[node][f"compute_{key}_s"] for key in ["max", "mean", "min"]])
        for node in shown}
