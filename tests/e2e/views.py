"""Reads a recording in every way that a user can."""

import csv
import io
import json
import re

from harness import ptsample


def names():
    listing = ptsample("report", "--help").stdout.split("Views:\n")[1]
    return re.findall(r"^  ([a-z-]+)  ", listing, re.MULTILINE)


def read_all(recording):
    """The text of each view, after a check that its CSV and JSON can be parsed."""
    every_view = names()
    for view in every_view:
        json.loads(recording.report(view, "--format", "json"))
        rows = list(csv.reader(io.StringIO(recording.report(view, "--format", "csv"))))
        assert len({len(row) for row in rows}) == 1, view
    return {view: recording.report(view) for view in every_view}


def notes(recording):
    return "\n".join(text for [text] in recording.rows("SELECT text FROM notes"))
