"""The pages of the manual, and the blocks of code in them."""

import re
import shutil
import textwrap
from dataclasses import dataclass
from pathlib import Path

REPO = Path(__file__).resolve().parents[2]
PAGES = [REPO / "README.md", *sorted(REPO.glob("docs/*.md"))]
FRAMEWORKS = REPO / "tests" / "adapters_node" / "node_modules"
FENCE = re.compile(r"^( *)(?P<fence>`{3,})(?P<info>[^`\n]*)\n(?P<code>.*?)^\1(?P=fence)$", re.MULTILINE | re.DOTALL)


@dataclass
class Block:
    language: str
    #: The words after the language, such as `fragment` or `file=agent.py`.
    marks: list[str]
    code: str
    line: int

    @property
    def file(self):
        return next((mark.removeprefix("file=") for mark in self.marks if mark.startswith("file=")), None)


def blocks(text):
    for found in FENCE.finditer(text):
        language, *marks = found["info"].split() or [""]
        yield Block(language, marks, textwrap.dedent(found["code"]), text.count("\n", 0, found.start()) + 1)


def install_node_packages(project):
    modules = project.root / "node_modules"
    modules.mkdir()
    for package in set(FRAMEWORKS.glob("[!.]*")) - {FRAMEWORKS / "hookline"}:
        (modules / package.name).symlink_to(package)
    # A copy, so that its adapters find the frameworks beside it, as they do once installed.
    shutil.copytree(REPO / "bindings-node/lib", modules / "hookline/bindings-node/lib")
    shutil.copy(REPO / "package.json", modules / "hookline")
    (modules / "hookline/bindings-node/native").symlink_to(REPO / "bindings-node/native")
