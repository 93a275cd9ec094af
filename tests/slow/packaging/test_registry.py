"""The published npm packages install with no Rust and no install script, and agents call the native command."""

import json
import shutil
import signal
import subprocess

import pytest
from installing import REPO, TOOLS, assert_works

INSTALLERS = {"npm": ["npm", "install", "--ignore-scripts"], "pnpm": [TOOLS / ".bin/pnpm", "add"]}
CALL = json.dumps({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "cat vendor/a"}})
POLICY = "hooks: [{match: {path: vendor/}, deny: Off limits.}]"


def platforms(folder):
    return [package.name for package in folder.glob("node_modules/@hookline/*")]


@pytest.mark.parametrize("installer", INSTALLERS)
def test_the_package_and_its_command_work(project, user, installer):
    user.run(*INSTALLERS[installer], "hookline")
    [command] = {path.resolve() for path in project.root.glob("node_modules/**/@hookline/*/hookline")}
    assert_works(project, command, shutil.which("node"), "demo.mjs")
    user.run("node", "-e", "require('hookline').Hooks.load('hookline.yaml')")
    assert "off limits" in user.run("npx", "hookline", "check", "--shell", "cat vendor/a", code=2)


@pytest.mark.parametrize("place", ["project", "global"])
def test_an_agent_calls_the_command_without_node(project, user, place):
    project.write("hookline.yaml", POLICY)
    user.run("npm", "install", "hookline", *(["--global", "--prefix", project.home] if place == "global" else []))
    launcher = project.home / "bin/hookline" if place == "global" else project.root / "node_modules/.bin/hookline"
    user.run(launcher, "install", "claude")
    [settings] = project.root.glob(".claude/settings*.json")
    line = json.loads(settings.read_text())["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    env = {"HOME": str(project.home), "PATH": "/nonexistent"}
    done = subprocess.run(["/bin/sh", "-c", line], env=env, input=CALL, capture_output=True, text=True)
    assert "Off limits." in done.stdout + done.stderr


def test_the_launcher_passes_on_input_and_signals(project, user):
    project.write("hookline.yaml", POLICY)
    user.run("npm", "install", "hookline")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["node_modules/.bin/hookline", "emit"], env=user.env, **pipes) as launcher:
        print(CALL, file=launcher.stdin, flush=True)
        assert json.loads(launcher.stdout.readline())["action"] == "deny"
        launcher.terminate()
        assert launcher.stdout.read() == "", "the pipe closes only when the command has ended too"
        assert launcher.wait() == -signal.SIGTERM


@pytest.mark.parametrize(
    ("settings", "package"),
    [
        ("--os=linux --cpu=x64 --libc=glibc", "linux-x64-gnu"),
        ("--os=linux --cpu=x64 --libc=musl", "linux-x64-musl"),
        ("--os=linux --cpu=arm64 --libc=glibc", "linux-arm64-gnu"),
        ("--os=linux --cpu=arm64 --libc=musl", "linux-arm64-musl"),
        ("--os=darwin --cpu=arm64", "darwin-arm64"),
        ("--os=darwin --cpu=x64", "darwin-x64"),
        ("--os=win32 --cpu=x64", "win32-x64-msvc"),
    ],
)
def test_each_platform_gets_only_its_own_package(project, user, settings, package):
    user.run("npm", "install", "hookline", *settings.split())
    assert platforms(project.root) == [package]


@pytest.mark.parametrize("settings", ["--omit=optional", "--os=win32"])
def test_a_missing_platform_package_is_named_and_refuses_calls(user, settings):
    user.run("npm", "install", "hookline", settings)
    for words, code in ((["node", "-e", "require('hookline')"], 1), (["npx", "hookline", "hook", "claude"], 2)):
        error = user.run(*words, code=code)
        assert "is in the package @hookline/" in error
        assert "Rust" not in error


def test_a_platform_package_of_another_version_is_refused(project, user):
    user.run("npm", "install", "hookline")
    [manifest] = project.root.glob("node_modules/@hookline/*/package.json")
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), "version": "0.0.1"}))
    assert "is at 0.0.1" in user.run("node", "-e", "require('hookline')", code=1)


def test_the_package_holds_every_export_and_no_script(project, user):
    user.run("npm", "install", "hookline", "--omit=optional")
    package = project.root / "node_modules/hookline"
    manifest = json.loads((package / "package.json").read_text())
    entries = [entry for entry in manifest["exports"].values() if isinstance(entry, dict)]
    assert [file for entry in entries for file in entry.values() if not (package / file).is_file()] == []
    assert "scripts" not in manifest


def test_the_release_workflow_builds_each_platform(user):
    wanted = json.loads(user.run("npm", "view", "hookline", "optionalDependencies", "--json"))
    workflow = (REPO / ".github/workflows/release.yml").read_text()
    assert [name for name in wanted if f"platform: {name.removeprefix('@hookline/')}," not in workflow] == []
