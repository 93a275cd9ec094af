"""Each recipe's policy gives its calls the verdicts that the page shows."""

import re

import pytest
from pages import REPO, blocks

INTRODUCTION, *SECTIONS = re.split(r"^## ", (REPO / "docs" / "recipes.md").read_text(), flags=re.MULTILINE)
RECIPES = dict(section.split("\n", 1) for section in SECTIONS)


@pytest.mark.parametrize("title", RECIPES)
def test_recipe(project, title):
    assert f"[{title}](#" in INTRODUCTION
    project.write(".git/HEAD", "ref: refs/heads/main\n")
    for block in blocks(RECIPES[title]):
        project.write(block.file or ("hookline.test.yaml" if "cases" in block.marks else "hookline.yaml"), block.code)

    done = project.hookline("test", "--config", "hookline.yaml")
    assert (done.returncode, done.stderr) == (0, ""), done.stdout

    # The cases must tell the recipe from a policy that stops nothing, and from one that stops everything.
    for hook in ("{match: {tool: none}, deny: No.}", "{on: [PreToolUse, Stop], deny: No.}"):
        done = project.hookline("test", "--config", project.write("other.yaml", f"hooks: [{hook}]\n"))
        assert "FAILED" in done.stdout, hook + done.stderr
