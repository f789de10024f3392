"""--help, the manual page and docs/ agree, and released options keep their short forms."""

import re

import pytest
from harness import ROOT, ptsample

# A recording has no command word.
COMMANDS = ["", "attach", "top", "ctl", "report", "query", "export", "diff", "scale", "calibrate",
            "predict", "merge", "events", "doctor"]
# As released before top, ctl and attach. "=" marks those that take a value.
RELEASED = {
    "": "output= sampler= node-rate= rate= budget= thin-after= trace= events= no-merge",
    "report": "rank= from= to= format= limit= machine= output=",
    "query": "format=",
    "export": "rank= from= to= format= output=",
    "diff": "format= limit=",
    "scale": "strong weak format= limit= output=",
    "calibrate": "output=",
    "predict": "machine= ranks-per-node= recorded-on= ideal-network latency= bandwidth= balance "
               "faster= format=",
}


def help_of(command):
    result = ptsample(*command.split(), "--help")
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def listed(command, heading):
    return re.findall(r"^  ([a-z-]+)", help_of(command).split(f"{heading}:\n")[1], re.MULTILINE)


def doc(name):
    return (ROOT / "docs" / name).read_text()


def man_page():
    return re.sub(r"\\f[BIRP]", "", doc("ptsample.1")).replace("\\-", "-")


def test_the_help_lists_every_command():
    assert set(re.findall(r"^  ptsample ([a-z]+)", help_of(""), re.MULTILINE)) == set(COMMANDS[1:])


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_and_its_options_are_documented(command):
    options = set(re.findall(r"^  (?:-\w,|   ) (--[a-z-]+)", help_of(command), re.MULTILINE))
    assert "--help" in options
    for manual in (man_page(), doc("commands.md") + doc("predict.md")):
        assert f"\nptsample {command}" in manual
        assert options - set(re.findall(r"--[a-z-]+", manual)) == set()


def test_views_and_actions_are_documented():
    views, actions = listed("report", "Views"), listed("ctl", "Actions")
    assert "critical-path" in views and "unprobe" in actions
    tags = " ".join(re.findall(r"^\.TP\n(.*)", man_page(), re.MULTILINE)).replace('"', " ").split()
    assert {*views, *actions} - set(tags) == set()
    manual = doc("commands.md")
    headings = " ".join(re.findall(r"^### (.*)", manual, re.MULTILINE)).split()
    assert set(views) - set(headings) == set()
    assert set(actions) - set(re.findall(r"`([a-z]+)[ `]", manual)) == set()


@pytest.mark.parametrize("command", RELEASED)
def test_no_new_option_makes_a_released_abbreviation_ambiguous(command):
    def answer(name, option):
        value = "=?" if option.endswith("=") else ""
        return ptsample(*command.split(), f"--{name}{value}").stderr

    options = RELEASED[command].split()
    for option in options:
        name = option.rstrip("=")
        expected = answer(name, option)
        assert "unknown option" not in expected
        for short in (name[:length] for length in range(1, len(name))):
            if sum(other.startswith(short) for other in options) == 1:
                assert answer(short, option) == expected, short


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)}


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    pages = sorted(ROOT.glob("docs/*.md"))
    for page in [ROOT / "README.md", *pages]:
        for path, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", prose(page)):
            target = page.parent / path if path else page
            assert target.exists(), page
            assert not anchor or anchor in anchors(target), page
    readme = prose(ROOT / "README.md")
    assert [page.name for page in pages if f"(docs/{page.name})" not in readme] == []
