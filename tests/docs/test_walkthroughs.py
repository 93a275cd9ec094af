"""A reader who follows the README or the tutorial in an empty folder sees the output that the page shows."""

import re
import subprocess

import pytest
from pages import REPO, blocks, install_node_packages

TICKET = re.compile(r"\bt[0-9a-f]{16}\b")
AGE = re.compile(r"\b\d+[sm] ago")


def commands(session):
    """Each command of a `console` block, with the output that is shown for it."""
    return [part.split("\n", 1) for part in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]]


@pytest.mark.parametrize("program", ["python agent.py", "node agent.mjs"])
@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_the_page_shows_what_is_printed(project, page, program):
    install_node_packages(project)
    tickets, followed = {}, 0

    def with_real_ids(text):
        return TICKET.sub(lambda shown: tickets.get(shown[0], shown[0]), text)

    for block in blocks((REPO / page).read_text()):
        if block.file:
            project.write(block.file, block.code)
        for command, shown in commands(block.code) if block.language == "console" else []:
            line = with_real_ids(command).replace("python agent.py", program)
            done = subprocess.run(line, shell=True, input="", capture_output=True, text=True, timeout=240)
            printed = (done.stdout + done.stderr).replace(str(project.root), "/home/me/shop")
            # An id on the page stands for the one that was printed in its place, and must go on doing so.
            for on_page, real in zip(TICKET.findall(shown), TICKET.findall(printed), strict=False):
                if on_page not in tickets:
                    assert real not in tickets.values(), f"{page}:{block.line}: {command} made no new ticket"
                    tickets[on_page] = real
            assert AGE.sub("ago", printed) == AGE.sub("ago", with_real_ids(shown)), f"{page}:{block.line}: {command}"
            followed += 1
    assert followed > 0
