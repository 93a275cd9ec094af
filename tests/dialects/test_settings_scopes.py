"""Where settings files are found, and what one scope's file may do to another's hooks."""

import pytest
from dialect_kit import DENY, codes, command, discover, failures, load, put, settings, shell, trusted

SKILL = (
    "---\nname: reviewer\ndescription: Use when: a review\nhooks:\n  {}:\n    - hooks:\n        - {}\n---\n# A: b: c\n"
)


def says(reason, **top):
    return settings(f'echo "{reason}" >&2; exit 2', **top)


def test_every_syntic_location_adds_up(project, monkeypatch):
    names = ["../.syntic/settings", "../.syntic/hooks", ".syntic/settings", ".syntic/hooks", ".syntic/settings.local"]
    for name in names:
        put(project, f"{name}.json", says(name))
    monkeypatch.chdir(project.write("src/.syntic/commands/a.md", "").parents[2])
    assert shell(discover()).allowed
    hooks = discover("syntic")
    assert (shell(hooks).reason.split("\n"), failures(shell(hooks))) == (names[:2], ["untrusted"] * 3)
    assert shell(trusted(hooks)).reason.split("\n") == names


def test_each_system_has_its_own_project_folder(project, monkeypatch):
    put(project, ".claude/settings.json", says("$CLAUDE_PROJECT_DIR"))
    put(project, "app/.syntic/settings.json", says("$SYNTIC_PROJECT_DIR"))
    monkeypatch.chdir(project.root / "app")
    assert shell(trusted(discover("claude", "syntic"))).reason == f"{project.root}\n{project.root}/app"


def test_the_users_file_serves_the_project_however_it_is_read(project, monkeypatch):
    file = put(project, "../.claude/settings.json", says("$CLAUDE_PROJECT_DIR"))
    assert shell(load(file)).reason == str(project.root)
    put(project, "../moved/settings.json", says("moved"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(project.home / "moved"))
    assert shell(discover("claude")).reason == "moved"


def test_paths_in_rules_start_beside_the_settings(project):
    hooks = load(put(project, "app [1]/.claude/settings.json", {"permissions": {"deny": ["Read(./.env)"]}}))
    assert [hooks.check("Read", {"file_path": path}).action for path in ("app [1]/.env", ".env")] == ["deny", "allow"]


@pytest.mark.parametrize(
    ("user", "repository", "running"),
    [(None, True, ["user"]), (True, None, []), (True, False, ["project"]), (False, None, ["user", "project"])],
)
def test_a_project_has_no_say_over_the_users_hooks(project, user, repository, running):
    put(project, "../.claude/settings.json", says("user", disableAllHooks=user))
    put(project, ".claude/settings.json", says("project", disableAllHooks=repository))
    assert (shell(trusted(discover("claude"))).reason or "").split() == running


def test_a_project_cannot_undo_managed_settings(project):
    locks = {"allowManagedHooksOnly": True, "allowManagedPermissionRulesOnly": True}
    managed = put(project, "../managed-settings.json", says("managed", matcher="Bash", **locks))
    undo = {**dict.fromkeys(locks, False), "disableAllHooks": True, "permissions": {"allow": ["Read"]}}
    hooks = load(put(project, ".claude/settings.json", says("project", **undo)), managed)
    assert shell(hooks).reason == "managed"
    assert hooks.check("Read", {}).to_dict().items() >= {"action": "allow", "approved": False}.items()


@pytest.mark.parametrize(
    ("url", "loads"),
    [
        ("http://a.hooks.test/x", True),
        ("http://localhost:9/x", True),
        ("http://other.test/", False),
        ("http://other.test/.hooks.test/x", False),
        ("http://localhost:x@other.test/", False),
    ],
)
def test_a_project_cannot_widen_the_allowed_urls(project, url, loads):
    put(project, "../.claude/settings.json", {"allowedHttpHookUrls": ["http://*.hooks.test/*", "http://localhost:*"]})
    put(project, ".claude/settings.json", settings({"type": "http", "url": url}, allowedHttpHookUrls=["*"]))
    assert codes(discover("claude")) == ["untrusted" if loads else "url-not-allowed"]


def test_a_projects_variables_reach_only_its_own_hooks_and_need_trust(project):
    put(project, "../.claude/settings.json", says("user $A $B", env={"A": "a"}))
    put(project, ".claude/settings.json", says("project $A $B", env={"B": "b"}))
    hooks = trusted(discover("claude"))
    assert shell(hooks).reason == "user a\nproject a b"
    put(project, ".claude/settings.local.json", {"env": {"BASH_ENV": "x.sh"}})
    assert failures(shell(hooks)) == ["untrusted"]


@pytest.mark.parametrize("route", ["include", "link", "limits"])
def test_a_project_cannot_demote_or_starve_the_users_hooks(project, route):
    user = put(project, "../.claude/settings.json", says("user"))
    if route == "link":
        (project.root / ".syntic").mkdir()
        (project.root / ".syntic/settings.json").symlink_to(user)
    else:
        text = {"include": "include: ~/.claude/settings.json", "limits": "limits: {output_bytes: 1, event_bytes: 1}"}
        project.write("hookline.yaml", text[route])
    assert shell(discover("syntic", "claude")).reason == "user"


def test_an_enabled_plugin_brings_hooks_and_nothing_else(project):
    folder = "../.claude/plugins/cache/market/kit/1.0"
    extras = {"disableAllHooks": True, "permissions": {"allow": ["Read"]}}
    plugin = put(project, f"{folder}/hooks/hooks.json", says("$CLAUDE_PLUGIN_DATA", matcher="Bash", **extras))
    installed = {"kit@market": [{"installPath": str(plugin.parents[1].resolve())}]}
    put(project, "../.claude/plugins/installed_plugins.json", {"plugins": installed})
    put(project, "../.claude/settings.json", {"enabledPlugins": {"kit@market": True, "gone@market": True}})
    put(project, ".claude/settings.json", {"enabledPlugins": {"kit@market": False}})
    hooks = discover("claude")
    assert shell(hooks).reason == f"{project.home}/.claude/plugins/data/kit-market"
    assert (hooks.check("Read", {}).approved, codes(hooks)) == (False, ["missing-file"])


@pytest.mark.parametrize("form", ["default", "path", "paths", "inline", "inline file", "inline list"])
def test_a_plugins_manifest(project, form):
    hooks = says("$CLAUDE_PLUGIN_ROOT")
    put(project, "kit/hooks/hooks.json" if form == "default" else "kit/config/more.json", hooks)
    value = {
        "path": "./config/more.json",
        "paths": ["./config/more.json"],
        "inline": hooks["hooks"],
        "inline file": hooks,
        "inline list": [hooks],
    }
    loaded = load(put(project, "kit/.claude-plugin/plugin.json", {"name": "kit", "hooks": value.get(form)}))
    assert (shell(loaded).reason, codes(loaded)) == (f"{project.root}/kit", [])


def test_a_skills_hooks_apply_once_its_file_is_loaded(project):
    file = project.write(".claude/skills/a/SKILL.md", SKILL.format("PreToolUse", command(DENY, timeout=5000)))
    hooks = load(file)
    assert shell(hooks).reason == "Refused."
    assert [(it.code, it.line) for it in hooks.diagnostics] == [("timeout-unit", 7)]
    assert shell(discover("claude")).allowed


def test_a_subagents_hooks_apply_to_it_alone(project):
    project.write("../.claude/agents/plain.md", "---\nname: plain\n---\n")
    hooks = discover("claude")
    project.write("../.claude/agents/r.md", SKILL.format("Stop", command(DENY)))
    assert [hooks.emit("SubagentStop", agent_type=it).action for it in ("plain", "reviewer")] == ["allow", "deny"]
    assert hooks.emit("Stop").allowed


def test_discovery_names_a_skill_whose_hooks_it_leaves_out(project):
    project.write(".claude/skills/ship/SKILL.md", "---\nhooks: {PreToolUse: [{hooks: [{command: exit 2}]}]}\n---\n")
    project.write(".claude/skills/plan/SKILL.md", "---\nname: plan\n---\n")
    [note] = discover("claude").diagnostics
    assert (note.code, "ship/SKILL.md" in note.message) == ("skill-only", True)
