"""`hookline install` and `uninstall`."""

import json
import shutil
import subprocess

import pytest
from agent_dialects import AGENTS, SETTINGS, Effect, effect, event, reply, run_installed, shell_call, write_policy

every_agent = pytest.mark.parametrize("agent", AGENTS)
VENDOR = {"match": {"path": "vendor/"}, "deny": "No."}
OTHER = {"type": "command", "command": "./other.sh"}
GROUPED = {"model": "é", "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [OTHER]}], "Stop": []}}
JSON_FILES = [
    "",
    "{}",
    "{ }\n",
    "// Only a comment\n",
    '{\n  "hooks": {}\n}\n',
    '{\n  "hooks": {\n  }\n}\n',
    '{"version": 1, "number": 1.50, "text": "\\u00e9"}',
    json.dumps(GROUPED),
    json.dumps(GROUPED, separators=(",", ":")),
    json.dumps(GROUPED, indent=4) + "\n",
    "\ufeff" + json.dumps(GROUPED, indent="\t", ensure_ascii=False).replace("\n", "\r\n") + "\r\n",
    '// Top\n{\n  "a": 1, // 1, 2\n  /* b */ "hooks": {\n    "Stop": [\n      // None yet\n    ], // last\n  },\n}\n',
    '{\n  "a": 1 // no comma, here\n}',
    '{\n  "hooks": { /* see https://example.com */ } }',
]
YAML_FILES = [
    "hooks:\n",
    "hooks: {}\n",
    "# Only a comment\n",
    "other: 1",
    "---\nhooks:\n  pre_tool_use: []\n",
    "hooks:\n  pre_tool_use: [{script: a.sh}] # brief\n",
    "hooks:  # all\n    pre_tool_use:\n    # first\n    - script: a.sh\n      description: A\n\nother: 1",
    "\ufeffhooks:\r\n  on_error:\r\n    - script: a.sh\r\n  pre_tool_use:\r\n    - script: a.sh\r\n",
]


def succeed(project, *args, **options):
    done = project.hookline(*args, **options)
    assert done.returncode == 0, done.stderr
    return done


def installed_effect(project, agent, line, **options):
    done = run_installed(project, agent, shell_call(agent, line), **options)
    assert done.returncode == 0, done.stderr
    return effect(agent, json.loads(done.stdout))


def installations(project):
    return json.loads(succeed(project, "list", "--json").stdout)["agents"]


def is_subsequence(short, long):
    rest = iter(long)
    return all(byte in rest for byte in short)


@every_agent
def test_two_commands_guard_an_agent_and_uninstall_leaves_nothing(project, agent):
    succeed(project, "init")
    before = sorted(project.root.rglob("*"))
    assert "to do:" in succeed(project, "install", agent).stdout
    assert installations(project) == [
        {"agent": agent, "file": str(project.root / SETTINGS[agent]), "last_called": None}
    ]
    assert installed_effect(project, agent, "cat .env").permission == "deny"
    assert installed_effect(project, agent, "ls") == Effect()
    assert installations(project)[0]["last_called"]
    succeed(project, "uninstall", agent)
    assert sorted(project.root.rglob("*")) == before
    assert "is not in" in succeed(project, "uninstall", agent).stdout


@pytest.mark.parametrize("agent", [agent for agent in AGENTS if agent != "gitagent"])
def test_an_install_for_the_user_follows_the_project(project, agent):
    succeed(project, "install", agent, "--user", cwd=project.home)
    write_policy(project, VENDOR)
    moved = {"copilot": ".copilot/hooks/hookline.json", "clio": ".config/clio-agent/hooks.json"}
    settings = project.home / moved.get(agent, SETTINGS[agent])
    assert installed_effect(project, agent, "cat vendor/a", settings=settings) == Effect("deny", "No.")
    succeed(project, "uninstall", agent, "--user")
    assert not settings.exists()


@every_agent
def test_the_agent_cannot_take_hookline_out_unasked(project, agent):
    write_policy(project, VENDOR)
    succeed(project, "install", agent)
    for line in (f"rm {SETTINGS[agent]}", f"hookline uninstall {agent}"):
        project.write("agent.yaml", "name: a\n")
        assert installed_effect(project, agent, line).permission in ("ask", "deny")


@pytest.mark.parametrize(
    ("agent", "text"),
    [("claude", text) for text in JSON_FILES]
    + [("cursor", text) for text in ["{}", '{"version": 1}', '{\n  "version": 1,\n  "hooks": {}\n}\n']]
    + [("clio", text) for text in ['{"hooks": []}', '{\n "hooks": [\n  {"id": "a"}\n ]\n}']]
    + [("gitagent", text) for text in YAML_FILES],
)
def test_install_only_adds_is_repeatable_and_is_undone_exactly(project, agent, text):
    path = project.write(SETTINGS[agent], text)
    succeed(project, "install", agent)
    installed = path.read_bytes()
    assert is_subsequence(text.encode(), installed)
    assert installed.count(b"\n") == installed.count(b"\r\n") or "\r\n" not in text
    assert [found["agent"] for found in installations(project)] == [agent]
    assert "already" in succeed(project, "install", agent).stdout
    assert path.read_bytes() == installed
    succeed(project, "install", agent, "--timeout", 7, "--store", "other.db")
    succeed(project, "uninstall", agent)
    assert path.read_bytes() == text.encode()


def test_what_was_added_since_survives_and_keeps_its_place(project):
    succeed(project, "install", "codex")
    path = project.root / SETTINGS["codex"]
    settings = json.loads(path.read_text())
    settings["hooks"]["PreToolUse"].append({"hooks": [OTHER]})
    settings["hooks"]["Stop"][0]["hooks"].append(OTHER)
    path.write_text(json.dumps(settings, indent=2))
    succeed(project, "install", "codex", "--timeout", 7)
    ours, theirs = json.loads(path.read_text())["hooks"]["PreToolUse"]
    assert (ours["hooks"][0]["timeout"], theirs) == (7, {"hooks": [OTHER]})
    succeed(project, "uninstall", "codex")
    assert json.loads(path.read_text()) == {"hooks": {name: [{"hooks": [OTHER]}] for name in ("PreToolUse", "Stop")}}


def test_a_script_listed_since_survives_in_gitagent(project):
    succeed(project, "install", "gitagent")
    path = project.root / SETTINGS["gitagent"]
    path.write_text(path.read_text() + "    - script: a.sh\n")
    succeed(project, "uninstall", "gitagent")
    assert [line.split(" #")[0] for line in path.read_text().splitlines()] == [
        "hooks:",
        "  pre_query:",
        "    - script: a.sh",
    ]


def test_a_rewrite_does_not_skip_gitagents_other_scripts(project):
    write_policy(project, {"modify": {"command": "npm ci"}}, name="policy.json")
    project.write(SETTINGS["gitagent"], "hooks:\n  pre_tool_use:\n    - script: a.sh\n")
    succeed(project, "install", "gitagent", "--config", "policy.json")
    refused = installed_effect(project, "gitagent", "npm install")
    assert (refused.permission, "npm ci" in refused.reason) == ("deny", True)
    assert installed_effect(project, "gitagent", "npm ci") == Effect()


def test_an_entry_written_by_hand_is_replaced_and_a_mention_is_not(project):
    lines = ["hookline hook claude", "log.sh && hookline hook claude", "echo hookline"]
    groups = [{"hooks": [{"type": "command", "command": line}]} for line in lines]
    path = project.write(SETTINGS["claude"], json.dumps({"hooks": {"Stop": groups}}))
    succeed(project, "install", "claude")
    first, *others = json.loads(path.read_text())["hooks"]["Stop"]
    assert "--event Stop" in first["hooks"][0]["command"]
    assert others == groups[1:]


@pytest.mark.parametrize(
    ("agent", "content", "cause"),
    [
        ("claude", '{"hooks": {\n', "not valid JSON"),
        ("claude", "[]", "not a JSON object"),
        ("claude", '{"hooks": []}', "`hooks` is not an object"),
        ("claude", '{"hooks": {"Stop": {}}}', "`hooks.Stop` is not a list"),
        ("claude", "{}".encode("utf-16"), "UTF-8"),
        ("gitagent", "hooks:\n  pre_tool_use:\n    - script:a.sh\n      description: A\n", "not valid YAML"),
        ("gitagent", '{"hooks": {"pre_tool_use": []}}', "its layout"),
    ],
)
def test_a_file_that_cannot_be_added_to_is_left_alone(project, agent, content, cause):
    path = project.write(SETTINGS[agent], content)
    before = path.read_bytes()
    done = project.hookline("install", agent)
    assert done.returncode == 1
    assert cause in done.stderr
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_a_link_and_a_mode_are_kept(project):
    real = project.write("../dotfiles/settings.json", "{}")
    real.chmod(0o640)
    link = project.root / SETTINGS["claude"]
    link.parent.mkdir()
    link.symlink_to(real)
    succeed(project, "install", "claude")
    assert link.is_symlink()
    assert "PreToolUse" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o640


@every_agent
def test_options_carry_into_the_line_as_text(project, agent):
    name = 'it\'s; $(touch ran) & "more".json'
    write_policy(project, {"match": {"path": "./dist/"}, "deny": "No."}, name=name)
    succeed(project, "install", agent, "--config", name, "--store", "state/my.db")
    (project.root / "src").mkdir()
    assert installed_effect(project, agent, f"ls '{project.root}/dist'", cwd=project.root / "src").reason == "No."
    assert (project.root / "state/my.db").exists()
    assert not list(project.root.rglob("ran"))
    succeed(project, "uninstall", agent)
    assert installations(project) == []


@pytest.mark.parametrize("agent", ["claude", "syntic", "clio", "gitagent"])
@pytest.mark.parametrize("by", ["include", "dialect"])
def test_a_policy_that_holds_the_agents_settings_does_not_call_itself(project, agent, by):
    write_policy(project, {"id": "count", "run": "echo once >> count"})
    options = ["--dialect", agent] if by == "dialect" else []
    succeed(project, "install", agent, *options)
    if by == "include":
        write_policy(project, {"id": "count", "run": "echo once >> count"}, include=[SETTINGS[agent]])
    succeed(project, "trust", "--yes", *options)
    assert installed_effect(project, agent, "ls") == Effect()
    assert (project.root / "count").read_text() == "once\n"


@every_agent
def test_a_call_is_refused_once_the_executable_is_gone(project, agent):
    copy = project.home / "old place" / "hookline"
    copy.parent.mkdir()
    shutil.copy(shutil.which("hookline"), copy)
    subprocess.run([copy, "install", agent], check=True, capture_output=True)
    copy.unlink()
    done = run_installed(project, agent, shell_call(agent, "ls"))
    if agent == "gitagent":
        assert (done.returncode, json.loads(done.stdout)["action"]) == (0, "block")
        return
    assert "old place" in done.stderr
    settings = (project.root / SETTINGS[agent]).read_text()
    switches = {"claude": '"onFailure": "block"', "cursor": '"failClosed": true', "clio": '"failClosed": true'}
    if agent in switches:
        assert switches[agent] in settings
    else:
        # Copilot refuses on any exit code but 0.
        assert done.returncode == (1 if agent == "copilot" else 2)


def test_copilots_cloud_agent_is_guarded_if_it_has_hookline_and_can_work_if_not(project, monkeypatch):
    monkeypatch.setenv("COPILOT_AGENT_PROMPT", "Fix it.")
    write_policy(project, VENDOR)
    assert "cloud agent" in succeed(project, "install", "copilot", "--program", "hookline").stdout
    assert installed_effect(project, "copilot", "cat vendor/a").permission == "deny"
    for program, code in [("./absent", 0), ("false", 1)]:
        succeed(project, "install", "copilot", "--program", program)
        done = run_installed(project, "copilot", shell_call("copilot", "ls"))
        assert (done.returncode, "was not checked" in done.stderr) == (code, code == 0)


def test_copilots_entry_has_a_powershell_form(project):
    succeed(project, "install", "copilot", "--program", "it's $here")
    [entry] = json.loads((project.root / SETTINGS["copilot"]).read_text())["hooks"]["preToolUse"]
    assert entry["powershell"] == "& 'it''s $here' 'hook' 'copilot' '--event' 'preToolUse' '--timeout' '120'"


def test_cursor_decides_each_call_by_one_entry(project):
    write_policy(project, {"deny": "No."})
    succeed(project, "install", "cursor")
    hooks = json.loads((project.root / SETTINGS["cursor"]).read_text())["hooks"]
    assert {"beforeShellExecution", "beforeMCPExecution"} <= set(hooks)
    options = hooks["preToolUse"][0]["command"].split(" hook cursor ")[1].split()
    tools = ["Shell", "MCP:fetch", "Write", "ShellInput"]
    answers = [reply(project, "cursor", event("cursor", "preToolUse", tool_name=tool), *options) for tool in tools]
    assert [answer.get("permission") for answer in answers] == [None, None, "deny", "deny"]


def test_claudes_entry_takes_the_here_document_that_cursor_appends(project):
    write_policy(project, VENDOR)
    succeed(project, "install", "claude")
    [group] = json.loads((project.root / SETTINGS["claude"]).read_text())["hooks"]["PreToolUse"]
    line = f"{group['hooks'][0]['command']} <<'END'\n{json.dumps(shell_call('cursor', 'cat vendor/a'))}\nEND"
    printed = subprocess.check_output(["sh", "-c", line], stdin=subprocess.DEVNULL)
    assert effect("cursor", json.loads(printed)) == Effect("deny", "No.")


def test_install_works_from_a_folder_inside_the_project(project):
    write_policy(project, VENDOR)
    (project.root / "src").mkdir()
    succeed(project, "install", "gemini", cwd=project.root / "src")
    assert (project.root / SETTINGS["gemini"]).exists()


def test_codex_is_said_to_need_two_trust_steps(project):
    steps = [line for line in succeed(project, "install", "codex").stdout.splitlines() if "to do:" in line]
    assert len(steps) == 2
    assert "trust the project" in steps[0]
    assert "/hooks" in steps[1]


@pytest.mark.parametrize(
    ("agent", "text", "warning"),
    [
        ("claude", '{"disableAllHooks": true}', "turns all hooks off"),
        ("claude", "// Mine\n{}", "comments"),
        ("codex", "\ufeff{}", "byte order mark"),
        ("gitagent", "hooks:\n", "`tests` never runs in GitAgent"),
    ],
)
def test_install_warns_of_what_will_not_be_enforced(project, agent, text, warning):
    write_policy(project, {"id": "tests", "on": "Stop", "deny": "Run the tests."})
    project.write(SETTINGS[agent], text)
    assert warning in succeed(project, "install", agent).stderr


@pytest.mark.parametrize(
    ("agent", "hook", "warning"),
    [
        ("copilot", {"on": ["PostToolUse", "PostToolUseFailure"], "redact": True}, "is enforced only in part"),
        ("gitagent", {"on": ["PreToolUse", "Stop"], "deny": "No."}, "is enforced only in part"),
        ("gitagent", {"until": {"command": "pytest"}, "deny": "No."}, "is never met"),
        ("claude", {"on": ["PostToolUse", "PostToolUseFailure"], "redact": True}, None),
    ],
)
def test_install_warns_of_a_guard_that_it_can_enforce_only_in_part(project, agent, hook, warning):
    write_policy(project, {"id": "guard", **hook})
    said = succeed(project, "install", agent).stderr
    assert f"`guard` {warning}" in said if warning else said == ""


def test_gemini_is_said_to_need_trust_for_the_users_hooks_too(project):
    assert "Trust each folder" in succeed(project, "install", "gemini", "--user").stdout


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["gitagent", "--user"], "no settings for a user"),
        (["claude", "--config", "missing.yaml"], "missing.yaml"),
        (["claude", "--store", "postgres://me:hunter2@127.0.0.1:1/db"], "password"),
    ],
)
def test_an_install_that_would_do_harm_writes_nothing(project, args, cause):
    done = project.hookline("install", *args)
    assert done.returncode == 1
    assert cause in done.stderr
    assert "hunter2" not in done.stderr
    assert list(project.root.iterdir()) == []


@every_agent
def test_a_second_install_keeps_the_options_that_it_is_not_given(project, agent):
    project.write("it's strict.yaml", json.dumps({"hooks": [VENDOR]}))
    succeed(project, "install", agent, "-c", "it's strict.yaml", "--timeout", "77", "--program", "hookline")
    files = {file: file.read_bytes() for file in project.root.rglob("*") if file.is_file()}
    assert "Keeping the installed --config" in succeed(project, "install", agent).stdout
    assert {file: file.read_bytes() for file in files} == files

    project.write("other.yaml", "hooks: []")
    succeed(project, "install", agent, "-c", "other.yaml")
    assert not any("strict.yaml" in file.read_text() for file in files)


@pytest.mark.parametrize("config", ["strict.yaml", '"$CLAUDE_PROJECT_DIR"/strict.yaml', "~/'my project'/strict.yaml"])
def test_a_handwritten_entry_keeps_its_policy(project, config):
    strict = project.write("strict.yaml", json.dumps({"hooks": [VENDOR]}))
    handler = {"type": "command", "command": f"hookline hook claude --config {config}"}
    file = project.write(".claude/settings.json", json.dumps({"hooks": {"PreToolUse": [{"hooks": [handler]}]}}))
    succeed(project, "install", "claude")
    assert all(str(strict) in str(groups) for groups in json.loads(file.read_text())["hooks"].values())


@pytest.mark.parametrize(
    ("agent", "files", "is_off"),
    [
        ("claude", {".claude/settings.local.json": '{"disableAllHooks": true}'}, True),
        ("claude", {"../.claude/settings.json": '{"disableAllHooks": true}'}, True),
        (
            "claude",
            {
                "../.claude/settings.json": '{"disableAllHooks": true}',
                ".claude/settings.local.json": '{"disableAllHooks": false}',
            },
            False,
        ),
        ("codex", {".codex/config.toml": "[features]\nhooks = false # for now\n"}, True),
        ("codex", {"../.codex/config.toml": "features.hooks = false\n"}, True),
        ("codex", {".codex/config.toml": "[other]\nhooks = false\n"}, False),
        ("gemini", {"../.gemini/settings.json": '{"hooksConfig": {"disabled": ["hookline"]}}'}, True),
        ("gemini", {".gemini/settings.json": '{"hooksConfig": {"disabled": ["other"]}}'}, False),
        ("copilot", {".github/copilot/settings.local.json": '{"disableAllHooks": true}'}, True),
        ("copilot", {".github/hooks/hookline.json": '{"disableAllHooks": true}'}, True),
        ("copilot", {".claude/settings.json": '{"disableAllHooks": true}'}, True),
    ],
)
def test_a_switch_in_another_file_is_reported(project, agent, files, is_off):
    for name, text in files.items():
        project.write(name, text)
    assert ("will not call hookline" in succeed(project, "install", agent).stderr) == is_off
