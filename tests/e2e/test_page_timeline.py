"""The page's timeline, against what query gives."""

import shutil

import pytest
from pytest import approx

from generated import Generated
from harness import Finished, Recording, build, mpirun, ptsample
from made_profile import Tables

NS = 2e-9
LEFT, RIGHT, TOP, BOTTOM = 96, 14, 6, 26


def detail(browser, expression):
    return browser.evaluate(f'import("page/timeline/detail.js").then((d) => {expression})')


def spans(browser, name, more):
    return detail(browser, f"Array.from(d.{name}.from, (from, i) => "
                           f"[from, d.{name}.to[i], {more}]).filter((row) => row.at(-1) ?? false)")


def calls_of(browser):
    return sorted(spans(browser, "calls",
                        'd.calls.rank[i], d.places[d.calls.rows.numbers("place")[i]]?.site'))


def rounded(rows):
    return sorted((round(start * 1e9), round(end * 1e9), *rest) for start, end, *rest in rows)


def point(browser, along, row, rows=2):
    """As shares of the canvas, from shares of the time in view and of the rows."""
    width, height = browser.evaluate("[timeline.clientWidth, timeline.clientHeight]")
    return [(LEFT + along * (width - LEFT - RIGHT)) / width,
            (TOP + row / rows * (height - TOP - BOTTOM)) / height]


def has_colour(browser, place, name):
    pixel, wanted = browser.evaluate(f"""{{
        const copy = new OffscreenCanvas(timeline.width, timeline.height).getContext("2d");
        copy.drawImage(timeline, 0, 0);
        [[...copy.getImageData({place[0]} * timeline.width, {place[1]} * timeline.height, 1, 1)
            .data], getComputedStyle(timeline).getPropertyValue("--{name}")] }}""")
    return "#" + bytes(pixel[:3]).hex() == wanted


def in_view(browser):
    state = browser.state()
    return float(state["from"]), float(state["to"])


def show(browser, job, start, end, **state):
    browser.open(job, view="timeline", **{"from": start, "to": end}, **state)


def test_calls_waits_messages_and_path_are_those_of_the_tables(browser, page_job):
    browser.open(page_job, view="timeline")
    assert not browser.text(".detail")
    assert rounded(calls_of(browser)) == rounded(page_job.rows(
        "SELECT start_s, end_s, rank, site FROM calls"
        " WHERE function NOT IN ('MPI_Init', 'MPI_Finalize')"))
    assert rounded(spans(browser, "messages", "d.messages.src[i], d.messages.bytes[i]")) == rounded(
        page_job.rows("SELECT send_s, recv_s, src, bytes FROM messages"))
    assert f"of {page_job.value('SELECT count(*) FROM messages'):,} messages" in browser.text(
        "#shown")
    assert detail(browser, 'd.calls.rows.numbers("wait_ns").reduce((a, b) => a + b) / 1e9'
                  ) == approx(page_job.value("SELECT sum(seconds) FROM waits"), rel=1e-3)
    assert rounded(detail(browser, "d.path.map((s) => [s.from, s.to, s.rank])")) == rounded(
        page_job.rows("SELECT from_s, to_s, rank FROM critical_segments"))


def test_a_pixel_of_any_length_has_the_shares_of_the_calls_in_it(browser, page_job):
    browser.open(page_job, view="timeline")
    [[start, end]] = page_job.rows("SELECT start_s, end_s FROM ranks WHERE rank = 1")
    mpi_s = page_job.value("SELECT sum(end_s - start_s) FROM calls WHERE rank = 1"
                           " AND function NOT IN ('MPI_Init', 'MPI_Finalize')")
    assert browser.evaluate(f"""Promise.all(["lanes", "ribbon"].map((name) =>
        import(`page/timeline/${{name}}.js`))).then(([{{ Lane }}, {{ MPI, WAITING }}]) => {{
        const shares = new Lane({{ rank: 1, band: 1 }}, false, true).measure({start}, {end});
        return shares[MPI] + shares[WAITING]; }})""") == approx(mpi_s / (end - start), rel=1e-3)


def test_a_finding_leads_to_its_longest_wait_which_is_drawn_as_one(browser, page_job, tmp_path):
    job = Finished(shutil.copytree(page_job.folder, tmp_path / "copy"))
    [[rank, function, waiter, start, end]] = job.rows(
        "SELECT rank, function, waiter, worst_from_s, worst_to_s FROM root_causes"
        " WHERE cause = 'compute' ORDER BY seconds DESC LIMIT 1")
    with Tables(job.folder, clear=False) as tables:
        tables.db.execute("DELETE FROM findings")
        tables.add("findings", kind="imbalance", rank=rank, culprit=function, seconds=0.25)
    page = tmp_path / "page.html"
    job.report("--format", "html", "-o", page)
    browser.open(page)
    browser.click("text=Worst moment")
    left, right = in_view(browser)
    assert left < start < end < right < left + 5 * (end - start)
    assert browser.state()["rank"] == str(rank) and f"rank {waiter} wai" in browser.text("#moment")

    show(browser, page, start, end, hide="messages,path")
    place = point(browser, 0.5, waiter + 0.75)
    assert has_colour(browser, place, "waiting")
    browser.hover("#timeline", place)
    assert f"for rank {1 - waiter}" in browser.text(".tooltip")
    [[file, line]] = job.rows(f"""SELECT file, line FROM calls JOIN mpi_sites
        USING (rank, function, site) WHERE rank = {waiter}
        AND {(start + end) / 2} BETWEEN start_s AND end_s""")
    browser.drag("#timeline", place, place)
    assert browser.state() == {"view": "source", "file": file, "line": str(line)}


def test_the_path_can_be_switched_and_rows_coloured_by_function(browser, page_job):
    [[rank, start, end]] = page_job.rows(
        "SELECT rank, from_s, to_s FROM critical_segments WHERE stays = 1"
        " ORDER BY to_s - from_s DESC LIMIT 1")
    show(browser, page_job, start, end, hide="messages")
    place = point(browser, 0.5, rank + 0.755)
    assert has_colour(browser, place, "path")
    browser.click("#show-path")
    assert not has_colour(browser, place, "path") and browser.state()["hide"] == "messages,path"
    browser.open(page_job, view="timeline", colour="function")
    assert browser.texts("#colours .key")[0] == page_job.value(
        "SELECT function FROM functions WHERE NOT is_mpi GROUP BY 1 ORDER BY sum(self_s) DESC"
        " LIMIT 1")


def test_zoom_pan_and_selection_narrow_the_other_views(browser, page_job):
    [[start, end]] = page_job.rows("SELECT min(start_s), max(end_s) FROM ranks")

    def check(*shares):
        assert [(time - start) / (end - start) for time in in_view(browser)] == approx(
            shares, abs=0.005)

    browser.open(page_job, view="flat")
    whole = sum(row["self"] for row in browser.table("functions"))
    browser.click("#view-timeline")
    browser.wheel("#timeline", point(browser, 0.5, 1), -200)
    browser.evaluate("""new Promise(function wait(done, fail, tries = 3000) {
        if (location.hash.includes("from=") || !tries) done(true);
        else setTimeout(wait, 10, done, fail, tries - 1); })""")
    check(0.25, 0.75)
    browser.drag("#timeline", point(browser, 0.6, 1), point(browser, 0.4, 1))
    check(0.35, 0.85)
    browser.press("#timeline", "ArrowLeft")
    check(0.225, 0.725)
    browser.press("#timeline", "Home")
    browser.drag("#timeline", point(browser, 0.2, 2.1), point(browser, 0.4, 2.1))
    check(0.2, 0.4)
    browser.click("#view-flat")
    check(0.2, 0.4)
    assert sum(row["self"] for row in browser.table("functions")) < 0.8 * whole


def test_a_message_leads_to_the_lines_of_both_its_ends(browser, page_job):
    [[sent, received, src, dst]] = page_job.rows(
        "SELECT send_s, recv_s, src, dst FROM messages ORDER BY recv_s - send_s DESC LIMIT 1")
    lines = [str(page_job.value(f"""SELECT line FROM calls JOIN mpi_sites
                 USING (rank, function, site) WHERE rank = {rank} AND abs({offset}) < {NS}"""))
             for rank, offset in [(src, f"start_s - {sent}"), (dst, f"end_s - {received}")]]
    for key, line in zip(["Enter", "Shift+Enter"], lines):
        show(browser, page_job, sent - 1e-8, received, rank=src)
        browser.press("#timeline", "m")
        assert browser.text("#chosen h2") == f"Message from rank {src} to rank {dst}"
        browser.press("#timeline", key)
        assert browser.attributes("#listing [aria-current]", "data-line") == [line]
    for along, end, line in zip([0.3, 0.7], ["send", "receive"], lines):
        show(browser, page_job, sent, received)
        place = point(browser, along, src + 0.525 + along * (dst - src))
        browser.hover("#timeline", place)
        assert f"the {end}, at solver.c:{line}" in browser.text(".tooltip")
    browser.drag("#timeline", place, place)
    assert browser.state()["line"] == lines[1]


def test_preemptions_name_who_took_the_cpu(browser, page_job):
    if page_job.value("SELECT sampler FROM run") != "ebpf":
        pytest.skip("only eBPF sees who took the CPU")
    browser.open(page_job, view="timeline")
    rows = spans(browser, "preemptions", 'd.preemptions.rank[i], d.preemptions.text("culprit", i)')
    seconds = {}
    for start, end, *key in rows:
        seconds[tuple(key)] = seconds.get(tuple(key), 0) + end - start
    assert seconds == approx({(rank, culprit): main_s for rank, culprit, main_s in page_job.rows(
        "SELECT rank, culprit, sum(main_s) FROM preemptions WHERE main_s > 0 GROUP BY 1, 2")},
        abs=1e-6)
    if not rows:
        pytest.skip("no rank lost its CPU")
    # A pool of short ones may reach back over the one before.
    for before, row in zip(rows, rows[1:]):
        row[0] = max(row[0], before[1]) if before[2] == row[2] else row[0]
    start, end, rank, _ = max(rows, key=lambda row: row[1] - row[0])
    show(browser, page_job, start, end, hide="messages")
    browser.hover("#timeline", point(browser, 0.5, rank + 0.07))
    # Pools of short waits may lie over each other.
    assert browser.texts(".tooltip dd")[0] in {
        culprit for left, right, owner, culprit in rows
        if owner == rank and left < end and right > start}


def test_the_command_gives_in_full_what_a_large_page_dropped(browser, tmp_path):
    job = Generated(tmp_path / "out", 40, 500_000)
    job.read("merge")
    [[start, end]] = job.rows("SELECT min(start_s), max(end_s) FROM ranks")
    browser.open(job, view="timeline")
    kept = detail(browser, "d.kept")
    length = (end - start) / 200
    left = next(time for time in (start + step * length for step in range(1, 199))
                if all(time > span["to"] or time + length < span["from"] for span in kept))
    show(browser, job, left, left + length, ranks="3-5")
    assert "Detail was dropped" in browser.text(".detail")
    words = browser.text(".detail code").split()
    assert words[0] == "ptsample" and ptsample(*words[1:], cwd=tmp_path).returncode == 0
    left, right = (words[words.index(flag) + 1] for flag in ["--from", "--to"])
    browser.open(tmp_path / "part.html", view="timeline")
    assert "dropped" not in browser.text(".detail")
    inside = [row for row in calls_of(browser) if row[0] <= float(right)]
    assert inside and rounded(inside) == rounded(job.rows(
        f"SELECT start_s, end_s, rank, site FROM calls WHERE rank BETWEEN 3 AND 5"
        f" AND end_s >= {left} AND start_s <= {right}"))


def test_many_rows_grow_and_scroll(browser, page_crowd):
    browser.open(page_crowd, view="timeline", rank=300)
    browser.press("#timeline", "]")
    browser.press("#timeline", "PageDown")
    assert [browser.state()[key] for key in ["rank", "rows", "top"]] == ["312", "12", "301"]
    browser.hover("#timeline", point(browser, 0.5, 0.5, rows=12))
    assert "rank 301" in browser.text(".tooltip").lower()
    assert browser.text("#resources b") == "Node " + page_crowd.value(
        "SELECT host FROM ranks WHERE rank = 312")


def test_calls_that_were_not_traced_leave_a_marked_gap(browser, tmp_path):
    program = build("numbered_messages.c", tmp_path, mpi="openmpi")
    job = Recording(tmp_path / "out", *mpirun(2), program, 200, 1, 0.0001,
                    flags=["--budget", "0.05"])
    if job.value("SELECT traced_fraction FROM ranks WHERE rank = 0") == 1:
        pytest.skip("the machine is so busy that the job kept to its budget")
    browser.open(job, view="timeline")
    gaps = [row[:2] for row in spans(browser, "gaps", "d.gaps.rank[i] === 0 || null")]
    assert sum(end - start for start, end in gaps) == approx(
        job.value("SELECT wall_s - traced_s FROM ranks WHERE rank = 0"), abs=1e-4)
    start, end = max(gaps, key=lambda gap: gap[1] - gap[0])
    show(browser, job, start, end, hide="path,messages")
    browser.hover("#timeline", point(browser, 0.5, 0.5))
    assert "Not traced" in browser.text(".tooltip") and "not traced" in browser.text("#colours")
