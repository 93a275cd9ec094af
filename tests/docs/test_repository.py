"""The manifests agree with one another, and hold nothing of the machine that wrote them."""

import json
import re
import subprocess
import sys
from pathlib import Path

import hookline

REPO = Path(__file__).resolve().parents[2]


def test_there_is_one_version(project):
    [version] = re.findall(r'^version = "(.*)"$', (REPO / "Cargo.toml").read_text(), re.MULTILINE)
    assert 'dynamic = ["version"]' in (REPO / "pyproject.toml").read_text(), "the wheel takes Cargo's version"
    assert json.loads((REPO / "package.json").read_text())["version"] == version
    assert hookline.__version__ == version
    assert project.hookline("--version").stdout == f"hookline {version}\n"


def test_lockfiles_name_no_mirror():
    folders = [REPO, *REPO.glob("*/"), *REPO.glob("scripts/*/"), *REPO.glob("tests/*/"), *REPO.glob("tests/slow/*/")]
    files = [folder / name for folder in folders for name in ("Cargo.lock", "package-lock.json", "requirements.txt")]
    names = [file.relative_to(REPO) for file in files if file.is_file()]
    assert Path("Cargo.lock") in names
    source = re.compile(r'(?:"resolved": "|source = "\w+\+|-url[ =]|^-[if] |@ )(https?://[^"\s]+)', re.MULTILINE)
    found = {(name, url) for name in names for url in source.findall((REPO / name).read_text())}
    assert [(name, url) for name, url in found if url != "https://github.com/rust-lang/crates.io-index"] == []


def test_the_demo_shows_a_rule_a_callback_and_a_script():
    for demo in ([sys.executable, "demo.py"], ["node", "demo.mjs"]):
        shown = subprocess.check_output(demo, cwd=REPO / "examples" / "demo", text=True)
        assert re.findall(r"-> (\w+)", shown) == ["deny", "allow", "modify", "deny"]
        assert "Finish the code" in shown


def test_each_export_has_an_entry_for_bundlers():
    exports = json.loads((REPO / "package.json").read_text())["exports"]
    del exports["./package.json"]
    for name, entry in exports.items():
        assert list(entry)[:2] == ["types", "module"], f"{name} needs a file in bindings-node/ts/bundled"
        assert f'installed("{name}")' in (REPO / entry["module"]).read_text()
