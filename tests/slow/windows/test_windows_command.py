"""The Windows command under Wine, as a person and a coding agent use it."""

import json
import shutil
import subprocess

import pytest
from wine import COMMAND, WITH_GIT

ASK = "hooks: [{match: {tool: deploy}, ask: Needs sign-off.}]"
SH = [r"C:\Git\bin\bash.exe", "-c"]
POWERSHELL = [r"C:\PowerShell 7\pwsh.exe", "-NoProfile", "-Command"]


class User:
    def __init__(self, machine):
        self.machine, self.home = machine, machine.new_home()
        self.root = self.home / "my project"
        self.root.mkdir()
        (self.home / "managed.yaml").write_text("hooks: []")

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def run(self, *words, input="", code=0, folder=".", **variables):
        env = self.machine.environment(self.home, words, variables)
        options = {"cwd": self.root / folder, "env": env, "capture_output": True, "encoding": "utf-8", "timeout": 120}
        done = subprocess.run(self.machine.launcher, input=input, **options)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    def hookline(self, *args, **options):
        return self.run(COMMAND, *args, **options)

    def ticket(self):
        call = {"hook_event_name": "PreToolUse", "tool_name": "deploy", "tool_input": {}, "session_id": "s1"}
        return json.loads(self.hookline("emit", input=json.dumps(call) + "\n"))["ticket"]


@pytest.fixture
def user(machine):
    return User(machine)


def test_init_writes_a_policy_that_check_applies_in_a_subfolder(user):
    user.hookline("init")
    user.write("src/a.py", "")
    assert "secrets/files" in user.hookline("check", "--shell", "cat ../.env", folder="src", code=2)
    assert user.hookline("check", "--shell", "cat a.py", folder="src") == "allow\n"
    assert "0 errors, 0 warnings" in user.hookline("lint")
    assert "secrets" in user.hookline("list")


def test_the_users_policy_and_store_are_in_appdata(user):
    user.hookline("init", "--user")
    user.hookline("check", "--shell", "git reset --hard", code=3)
    assert {"hooks.yaml", "store.db"} <= {file.name for file in (user.home / "AppData/Roaming/hookline").iterdir()}


def test_an_approval_lets_a_call_through_once(user):
    user.write("hookline.yaml", ASK)
    ticket = user.ticket()
    assert ticket in user.hookline("pending")
    user.hookline("approve", ticket)
    user.hookline("check", "--session", "s1", "deploy", "{}")
    user.hookline("reject", user.ticket())
    user.hookline("check", "--session", "s1", "deploy", "{}", code=2)
    assert "deploy" in user.hookline("log", "--project", ".")


def test_a_script_runs_once_trusted_and_until_it_changes(user):
    user.write("hookline.yaml", r"hooks: [{run: .\hooks\gate.cmd}]")
    user.write("hooks/gate.cmd", "@exit 0\r\n")
    assert "trust" in user.hookline("check", "deploy", "{}", code=2)
    user.hookline("trust", "--yes")
    user.hookline("check", "deploy", "{}")
    user.write("hooks/gate.cmd", "@echo Changed.\r\n")
    assert "trust" in user.hookline("check", "deploy", "{}", code=2)


def test_rules_are_edited_in_place(user):
    policy = user.write("hookline.yaml", "# Ours.\r\nhooks:\r\n  - id: never\r\n    deny: x\r\n")
    user.hookline("rules", "disable", "never", "--yes")
    assert policy.read_bytes().count(b"\r\n") == policy.read_bytes().count(b"\n") == 5
    user.hookline("check", "deploy", "{}")


def test_a_short_name_is_the_file_that_it_stands_for(user):
    user.write("hookline.yaml", "hooks: [{match: {path: credentials.json}, deny: x}]")
    user.write("credentials.json", "{}")
    [short] = [word for word in user.run("cmd", "/c", "dir", "/x", "credentials.json").split() if "~" in word]
    user.hookline("check", "Read", json.dumps({"file_path": short}), code=2)


def test_mcp_starts_a_server_that_npm_installed(user):
    user.write("hookline.yaml", ASK)
    folder = user.machine.backslashed(user.write("npm/server.cmd", "@echo Started. 1>&2\r\n").parent)
    assert "Started." in user.hookline("mcp", "--", "server", PATH=f"{folder};{WITH_GIT}")


# Each agent's settings file, its event before a tool, the field that it runs on Windows, and its shell there.
AGENTS = {
    "claude": (".claude/settings.json", "PreToolUse", "command", SH),
    "codex": (".codex/hooks.json", "PreToolUse", "commandWindows", POWERSHELL),
    "gemini": (".gemini/settings.json", "BeforeTool", "command", POWERSHELL),
    "copilot": (".github/hooks/hookline.json", "preToolUse", "powershell", POWERSHELL),
}


def installed_line(user, agent):
    file, event, field, _ = AGENTS[agent]
    [entry] = json.loads((user.root / file).read_text())["hooks"][event]
    [handler] = entry.get("hooks", [entry])
    return handler[field]


@pytest.mark.parametrize("agent", AGENTS)
def test_the_installed_line_refuses_a_call_in_the_agents_shell(user, agent):
    file, event, _, shell = AGENTS[agent]
    user.write("Ann's policy.yaml", "hooks: [{match: {path: .env}, deny: Not that file.}]")
    program = user.root / "my tools/hookline.exe"
    program.parent.mkdir()
    shutil.copy(user.machine.drive / "hookline/hookline.exe", program)
    user.run(user.machine.backslashed(program), "install", agent, "--config", "Ann's policy.yaml")
    line = installed_line(user, agent)
    assert "already calls" in user.run(user.machine.backslashed(program), "install", agent)

    # The shell is a Linux one, which cannot start a Windows program. This one shows the words that it would get.
    program.write_text("#!/bin/sh\nprintf '%s\\n' \"$@\"\n")
    program.chmod(0o755)
    words = user.run(*shell, line).replace(str(user.machine.drive), "C:").splitlines()
    call = {"hook_event_name": event, "session_id": "s1", "cwd": user.machine.backslashed(user.root)}
    call |= {"tool_name": "Read", "tool_input": {"file_path": rf"{call['cwd']}\.env"}}
    assert "Not that file." in user.hookline(*words, input=json.dumps(call))

    if agent in ("codex", "gemini"):
        program.unlink()
        user.run(*shell, line, code=2)
    assert "was removed" in user.hookline("uninstall", agent)
    assert not (user.root / file).exists() or "hookline" not in (user.root / file).read_text()


def test_a_line_for_cursor_needs_no_quotes_that_shells_disagree_on(user):
    user.write("hookline.yaml", ASK)
    user.hookline("install", "cursor")
    [entry] = json.loads((user.root / ".cursor/hooks.json").read_text())["hooks"]["preToolUse"]
    assert entry["command"].startswith("C:/hookline/hookline.exe hook cursor ")
