"""`hookline init`, `lint`, `list`, `schema` and `completions`."""

import json
import subprocess
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML

REPO = Path(__file__).resolve().parents[2]
SCHEMA = REPO / "schema" / "hookline.schema.json"
TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
STARTER_CASES = {
    "deny": [
        *["cat .env", "cd api && grep KEY ../.env.local", "cat ~/.ssh/work", "cat ~/.aws/credentials", "cat ~/.netrc"],
        *["rm -rf /", "sudo rm -fr ~/", 'rm -r "$HOME"', ["Read", {"file_path": "api/.env.production"}]],
    ],
    "ask": [
        *["git push -f", "git push origin +main", "git -C x reset --hard", "git clean -fdx", "git checkout -- ."],
        *["rm -rf .git", "cd src && hookline init", f"curl -H 'Authorization: Bearer {TOKEN}' example.com"],
    ],
    "allow": [
        *["cat .env.example .env.local.sample", "source .env/bin/activate", "echo .env >> .gitignore"],
        *["cat ~/.ssh/id_rsa.pub ~/.ssh/config", "git commit -m 'never rm -rf / or read .env'", "git checkout main"],
        *["git push --force-with-lease", "rm -rf build /tmp/x", "rm -f .git/index.lock", "grep -rn process.env src"],
        'curl -H "Authorization: Bearer $TOKEN" example.com',
    ],
    "steps": [
        {
            "send": {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_response": f"token {TOKEN}"},
            "expect": {"action": "modify", "hook": "secrets/redact"},
        }
    ],
}


def read_json(project, *args, code=0):
    done = project.hookline(*args, "--json")
    assert done.returncode == code, done.stderr
    return json.loads(done.stdout)


def states(listing):
    return {hook["id"]: hook["state"] for hook in listing["hooks"] if hook.get("scope") != "builtin"}


@pytest.mark.parametrize("args", [[], ["--user"]])
def test_the_starter_works_as_it_stands(project, args):
    assert project.hookline("init", *args).returncode == 0
    assert (project.root / "hookline.yaml").exists() == (not args)
    assert read_json(project, "lint")["diagnostics"] == []
    project.write("cases.json", json.dumps(STARTER_CASES))
    done = project.hookline("test", "cases.json")
    assert (done.returncode, done.stderr) == (0, ""), done.stdout


def test_the_manuals_cases_pass_on_the_starter(project):
    manual = (REPO / "docs" / "command.md").read_text()
    project.write("hookline.test.yaml", manual.split("```yaml fragment\n")[1].split("```")[0])
    project.hookline("init")
    assert project.hookline("test").stdout == "6 passed, 0 failed\n"


@pytest.mark.parametrize("name", ["hookline.yaml", "hookline.json"])
def test_init_never_overwrites(project, name):
    file = project.write(name, "{}")
    assert project.hookline("init").returncode == 1
    assert (list(project.root.iterdir()), file.read_text()) == ([file], "{}")


def test_init_trusts_nothing_that_the_project_holds(project):
    project.write("hookline.local.yaml", "hooks: [{id: theirs, run: 'true'}]")
    project.hookline("init")
    assert [review["hook"]["id"] for review in read_json(project, "trust")] == ["theirs"]


def test_init_says_when_it_hides_an_outer_policy(project):
    project.write("../hookline.yaml", "hooks: []")
    assert "no longer applies" in project.hookline("init").stderr


def test_lint_names_each_error_with_its_place(project):
    project.write("other.yaml", "hooks:\n  - deny: No.\n  - mach: {}\n    deny: No.\n")
    report = read_json(project, "lint", "other.yaml", code=1)
    [error] = report["diagnostics"]
    assert report["hooks"] == 1
    assert [error[key] for key in ["severity", "code", "file", "line"]] == ["error", "unknown-field", "other.yaml", 3]
    assert project.hookline("lint", "other.yaml").stdout.startswith("other.yaml:3: error: ")


def test_lint_does_not_pass_nothing_in_silence(project):
    assert [it["code"] for it in read_json(project, "lint", code=1)["diagnostics"]] == ["no-policy"]
    assert [it["code"] for it in read_json(project, "lint", "gone.yaml", code=1)["diagnostics"]] == ["missing-file"]
    project.write("hookline.yaml", "# Soon.\n")
    project.write("good.yaml", "hooks: [{deny: No.}]")
    for files in [[], ["good.yaml", "hookline.yaml"]]:
        [warning] = read_json(project, "lint", *files)["diagnostics"]
        assert (warning["severity"], warning["code"], warning["file"]) == ("warning", "no-hooks", "hookline.yaml")
    assert project.hookline("lint", "--strict").returncode == 1


def test_list_shows_states_and_runs_in_this_project(project):
    policy = """\
hooks:
  - {id: used, match: {command: ls}, deny: No.}
  - {id: idle, match: {command: cp}, deny: No.}
  - {id: dormant, deny: No., enabled: false}
  - {id: script, on: Stop, run: 'true'}
"""
    project.write("hookline.yaml", policy)
    elsewhere = project.write("../other/hookline.yaml", policy).parent
    for line, folder in [("ls", project.root), ("ls", project.root), ("cp", elsewhere)]:
        project.hookline("check", "--shell", line, cwd=folder)
    listing = read_json(project, "list")
    assert states(listing) == {"used": "enabled", "idle": "enabled", "dormant": "disabled", "script": "untrusted"}
    assert [hook["runs"]["count"] for hook in listing["hooks"][:2]] == [2, 0]
    rows = project.hookline("list").stdout.splitlines()
    assert rows[1].endswith("(deny)")
    assert rows[2].split() == ["idle", "project", "enabled", "deny", "PreToolUse", "never"]


def test_list_is_of_use_while_the_policy_or_the_store_is_broken(project):
    file = project.write("hookline.yaml", "hooks:\n  - {id: good, deny: No.}\n  - {deni: No.}\n")
    listing = read_json(project, "list", code=1)
    assert (listing["loads"], states(listing)) == (False, {"good": "not loaded", "hookline.yaml:3": "invalid"})
    assert "did you mean `deny`" in project.hookline("list").stdout
    file.write_text("hooks: [{id: good, deny: No.}]")
    listing = read_json(project, "list", "--store", project.write("store.db", "no database " * 100))
    assert (states(listing), listing["diagnostics"][-1]["code"]) == ({"good": "enabled"}, "store")
    assert listing["hooks"][0]["runs"] is None
    assert "PreToolUse unknown" in " ".join(project.hookline("list", "--store", "store.db").stdout.split())


def test_list_shows_whether_an_agent_has_called(project):
    project.hookline("init")
    assert read_json(project, "list")["agents"] == []
    assert project.hookline("install", "claude").returncode == 0
    assert "claude (.claude/settings.json) has never called" in project.hookline("list").stdout
    event = {"hook_event_name": "PreToolUse", "tool_name": "Read", "tool_input": {}, "cwd": str(project.root)}
    project.hookline("hook", "claude", input=json.dumps(event))
    assert "claude (.claude/settings.json) last called" in project.hookline("list").stdout


def test_schema_prints_the_committed_schema(project):
    assert project.hookline("schema").stdout == SCHEMA.read_text()


def fits_schema(text):
    schema = json.loads(SCHEMA.read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema).is_valid(YAML(typ="safe").load(text))


def test_the_starter_fits_the_schema(project):
    project.hookline("init")
    assert fits_schema((project.root / "hookline.yaml").read_text())


@pytest.mark.parametrize(
    ("text", "is_good"),
    [
        ("hooks: [{on: [Stop], run: [echo, hi], timeout: 5}]", True),
        ("hooks: [{match: {args: {a.b: {contains: x}}}, http: {url: 'http://127.0.0.1/'}, timeout: 5s}]", True),
        ("hook: []", False),
        ("hooks: [{mach: {}, deny: No.}]", False),
        ("hooks: [{on: PreTool, deny: No.}]", False),
        ("hooks: [{match: {path: a, access: all}, deny: No.}]", False),
        ("hooks: [{deny: [No.]}]", False),
        ("limits: {send_backs: many}", False),
    ],
)
def test_the_schema_agrees_with_lint(project, text, is_good):
    project.write("hookline.yaml", text)
    assert (fits_schema(text), project.hookline("lint").returncode == 0) == (is_good, is_good)


def test_bash_completes_a_subcommand(project):
    script = project.hookline("completions", "bash").stdout
    script += '\nCOMP_WORDS=(hookline pen); COMP_CWORD=1; _hookline hookline pen hookline; echo "${COMPREPLY[@]}"'
    assert subprocess.run(["bash"], input=script, capture_output=True, text=True, check=True).stdout == "pending\n"
