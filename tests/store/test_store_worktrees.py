"""Trust follows a repository into its worktrees, and no further."""

import shutil
import subprocess

import pytest

from hookline import Hooks

pytestmark = pytest.mark.filterwarnings("ignore::hookline.HooklineWarning")


def git(*args):
    subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@example.test", *args], check=True)


def failures(folder, monkeypatch):
    monkeypatch.chdir(folder)
    return [failure.kind for failure in Hooks.discover().check("Bash", {"command": "ls"}).failures]


@pytest.fixture
def worktree(project):
    project.write("hookline.yaml", "hooks: [{run: ./gate.sh}]")
    project.write("gate.sh", "#!/bin/sh\n")
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "Add a gate")
    git("worktree", "add", "-q", "../feature")
    hooks = Hooks.discover()
    hooks.trust(hooks.untrusted())
    return project.home / "feature"


def test_a_trusted_script_runs_in_a_worktree_until_it_differs(worktree, monkeypatch):
    assert failures(worktree, monkeypatch) == []
    (worktree / "gate.sh").write_text("#!/bin/sh\ntrue\n")
    assert failures(worktree, monkeypatch) == ["untrusted"]


def test_a_copy_of_a_worktree_is_not_trusted(worktree, monkeypatch):
    assert failures(shutil.copytree(worktree, worktree.with_name("copy")), monkeypatch) == ["untrusted"]
