"""Runs the recipes of docs/tables.md, as they are printed there."""

import os
import re
import shutil

from harness import PTSAMPLE, ROOT, Finished, run


def stored_job(folder):
    return Finished(shutil.copytree(ROOT / "tests" / "fixtures" / "format-2", folder / "DIR"))


def run_recipe(job, tool, *interpreter):
    """The words of each line that it prints. interpreter reads the program from stdin."""
    page = (ROOT / "docs" / "tables.md").read_text()
    program = re.search(rf"^With {tool},.*?```\w+\n(.*?)```", page, re.MULTILINE | re.DOTALL)[1]
    result = run(*interpreter, input=program, cwd=job.folder.parent,
                 env={"PATH": f"{PTSAMPLE.parent}:{os.environ['PATH']}"})
    assert result.returncode == 0, result.stderr
    return [line.split() for line in result.stdout.splitlines()]
