"""The code in the README and the manual runs, and their links lead somewhere."""

import json
import re
import subprocess
import sys
from urllib.parse import unquote

import pytest
from pages import FENCE, PAGES, REPO, blocks, install_node_packages

TOOLS = REPO / "scripts" / "lint" / "node_modules"
#: A comment after a call that prints is what that call prints.
SHOWN = re.compile(r"\b(?:print|console\.log)\(.*\);? +(?:#|//) (.*)")


def examples(*languages):
    """The blocks that stand alone. One with a mark is a fragment, or belongs to a walkthrough or a recipe."""
    for page in PAGES:
        for block in blocks(page.read_text()):
            if block.language in languages and not block.marks:
                yield pytest.param(block.language, block.code, id=f"{page.name}:{block.line}")


def run(*words):
    done = subprocess.run(words, input="", capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_python(project, code):
    return run(sys.executable, project.write("example.py", code))


def run_js(project, code):
    install_node_packages(project)
    return run("node", project.write("example.cjs" if "require(" in code else "example.mjs", code))


def run_ts(project, code):
    install_node_packages(project)
    options = ["--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2023"]
    types = ["--typeRoots", TOOLS / "@types", "--types", "node"]
    run(TOOLS / ".bin" / "tsc", *options, *types, project.write("example.mts", code))
    return run("node", "example.mjs")


def lint_policy(project, code):
    """Scripts and files that a policy names are the reader's own, so stand-ins are made for them."""
    for script in re.findall(r"run: .*?(?<![\w.])(\./[\w./-]+)", code):
        project.write(script, "#!/bin/sh\n")
    report = run("hookline", "lint", "--json", "--config", project.write("example.yaml", code))
    assert json.loads(report)["diagnostics"] == []


RUNNERS = {"python": run_python, "js": run_js, "ts": run_ts, "yaml": lint_policy}


@pytest.mark.parametrize(("language", "code"), list(examples(*RUNNERS)))
def test_block(project, language, code):
    run("hookline", "init")
    printed = RUNNERS[language](project, code)
    assert [shown for shown in SHOWN.findall(code) if shown not in printed.splitlines()] == []


def prose(page):
    return FENCE.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ +(.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?![a-z]+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        name, _, anchor = unquote(link).partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_leads_to_every_page():
    readme, *manual = PAGES
    assert [page.name for page in manual if f"(docs/{page.name}" not in readme.read_text()] == []
