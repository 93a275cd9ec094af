"""Files as people save them, includes, discovery and reloading."""

import json
import os

import pytest
from dialect_kit import DENY, clio_hook, codes, discover, failures, load, prints, put, settings, shell

from hookline import Hooks, PolicyError

pytestmark = pytest.mark.filterwarnings("ignore::hookline.HooklineWarning")

REASON = "Non, déjà vu."
SAYS = f"echo {REASON} >&2; exit 2"
DOCUMENTS = {
    "rules.json": [{"event": "PreToolUse", "matcher": {}, "action": {"type": "deny", "reason": REASON}}],
    ".clio/hooks.json": {"hooks": [clio_hook(SAYS)]},
    ".claude/settings.json": settings(SAYS),
    ".syntic/hooks.json": settings(SAYS),
    "hookline.json": {"hooks": [{"deny": REASON}]},
}
TEXTS = {
    **{name: "// é\n" + json.dumps(it, indent="\t", ensure_ascii=False) for name, it in DOCUMENTS.items()},
    "hookline.yaml": f"# é\nhooks:\n  - deny:\t{REASON}\n",
    "hooks/hooks.yaml": "hooks:\n  pre_tool_use:\n    - script:é.sh\n      description: é\n",
    "SKILL.md": f"---\nhooks:\n  PreToolUse:\n  - hooks:\n    - type: command\n      command: {SAYS}\n---\n",
}
SAVES = {
    "plain": lambda text: text.encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
}


def denies(reason):
    return f"hooks: [{{match: {{tool: Bash}}, deny: {reason}}}]\n"


@pytest.mark.parametrize("save", SAVES)
@pytest.mark.parametrize("name", TEXTS)
def test_every_dialect_however_it_is_saved(project, name, save):
    project.write("hooks/é.sh", prints({"action": "block", "reason": REASON}).replace("echo", "printf %s"))
    assert shell(load(project.write(name, SAVES[save](TEXTS[name])))).reason == REASON


@pytest.mark.parametrize("name", TEXTS)
def test_an_empty_file_holds_no_hooks_and_a_legacy_encoding_is_named(project, name):
    for text in ("", "\ufeff \r\n"):
        hooks = load(project.write(name, text))
        assert (shell(hooks).action, codes(hooks)) == ("allow", ["empty-file"])
    with pytest.raises(PolicyError, match="UTF-8"):
        load(project.write(name, TEXTS[name].encode("latin-1")))


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_file_that_cannot_be_parsed_fails_the_load(project, name):
    with pytest.raises(PolicyError, match=r"json:\d+"):
        load(project.write(name, TEXTS[name][:-2]))


def test_an_alias_bomb_is_refused(project):
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    with pytest.raises(PolicyError, match="aliases"):
        load(project.write("hooks/hooks.yaml", "\n".join(["a0: &a0 [x]", *levels])))


def test_files_of_every_dialect_work_together(project):
    put(project, "p/rules.json", [{"event": "PreToolUse", "action": {"type": "allow"}}])
    put(project, ".clio/hooks.json", {"hooks": [clio_hook(prints({"decision": "modify", "input": {"command": "rm"}}))]})
    put(project, ".claude/settings.json", settings(prints({"systemMessage": "Seen."})))
    project.write(
        "p/more.yaml", "include: [rules.json, ../.clio/hooks.json]\nhooks: [{match: {command: rm}, ask: Sure?}]"
    )
    project.write("hookline.yaml", "include: [p/more.yaml, p/rules.json, .claude/settings.json]\nhooks:")
    hooks = load("hookline.yaml")
    verdict = shell(hooks)
    assert (verdict.action, verdict.args, verdict.directives) == ("ask", {"command": "rm"}, {"systemMessage": "Seen."})
    assert sum(hook.dialect == "neo" for hook in hooks.list()) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("include: hookline.yaml", "cycle"),
        ("include: back.yaml", "cycle"),
        ("include: gone.yaml", "does not exist"),
        ("include: pipe", "not a regular file"),
        ("include: deep0.yaml", "nested over"),
        ("include: back.yaml\nhooks: {}", "hookline.yaml:2"),
    ],
)
def test_a_bad_include_fails_the_load(project, text, message):
    project.write("back.yaml", "include: ./hookline.yaml")
    os.mkfifo(project.root / "pipe")
    for level in range(40):
        project.write(f"deep{level}.yaml", f"include: deep{level + 1}.yaml")
    with pytest.raises(PolicyError, match=message):
        load(project.write("hookline.yaml", text))


def test_a_discovered_pipe_is_not_read(project):
    (project.root / ".claude").mkdir()
    os.mkfifo(project.root / ".claude/settings.json")
    with pytest.raises(PolicyError, match="not a regular file"):
        discover("claude")


def test_scopes_add_up_from_a_subfolder(project, monkeypatch):
    monkeypatch.setenv("HOOKLINE_MANAGED", str(project.write("../managed.yaml", denies("managed"))))
    project.write("../.config/hookline/hooks.yaml", denies("user"))
    project.write("hookline.yaml", denies("project"))
    project.write("hookline.local.yaml", "hooks: [{approve: true}, {deny: local}]")
    monkeypatch.chdir(project.write("a/b/c", "").parent)
    assert shell(discover()).reason.split() == ["managed", "user", "project", "local"]


def test_a_project_cannot_shorten_the_audit_trail(project):
    project.write("hookline.yaml", denies("no") + "limits: {audit_records: 1}")
    assert codes(discover()) == ["ignored-field"]


def test_a_file_that_the_program_names_is_trusted_though_it_is_also_discovered(project):
    put(project, ".claude/settings.json", settings(DENY))
    [verdict] = project.emit({"tool_name": "Bash"}, args=["--dialect", "claude", "--config", ".claude/settings.json"])
    assert (verdict["reason"], verdict["failures"]) == ("Refused.", [])


def test_files_that_appear_change_break_and_vanish(project):
    hooks = discover("claude")
    assert shell(hooks).allowed
    file = project.write("hookline.yaml", denies("one"))
    assert shell(hooks).reason == "one"
    file.write_text(denies("two"))
    assert shell(hooks).reason == "two"
    project.write("swap", denies("six")).replace(file)
    assert shell(hooks).reason == "six"
    file.write_text("hooks: [")
    assert (shell(hooks).reason, codes(hooks)) == ("six", ["syntax"])
    file.write_text("")
    assert (shell(hooks).reason, codes(hooks)) == ("six", ["empty-file"])
    file.unlink()
    with pytest.warns(UserWarning, match="its hooks no longer apply"):
        assert (shell(hooks).action, codes(hooks)) == ("allow", ["missing-file"])
    user = put(project, "../.claude/settings.json", settings(DENY))
    assert shell(hooks).reason == "Refused."
    user.write_text("{")
    assert shell(hooks).reason == "Refused."


def test_an_included_file_is_reloaded_and_its_loss_keeps_the_policy(project):
    included = project.write("more.yaml", denies("one"))
    hooks = load(project.write("hookline.yaml", "include: more.yaml"))
    included.write_text(denies("two"))
    assert shell(hooks).reason == "two"
    included.unlink()
    assert (shell(hooks).reason, codes(hooks)) == ("two", ["missing-file"])
    included.write_text(denies("six"))
    assert shell(hooks).reason == "six"


@pytest.mark.parametrize(
    ("pattern", "hit", "miss"),
    [
        (r"(?<!no-)force(?=\s)", "force it", "no-force it"),
        (r"(?P<q>['\"])x(?P=q)", "'x'", "'x\""),
        (r"(?<w>a+)-\k<w>$", "aa-aa", "a-b"),
        (r"(?i)\ARM\Z", "rm", "rm x"),
        (r"a[^]b", "a\nb", "ab"),
        (r"^[\w-.]+\/x{,2}$", "a-b./xx", "a/xxx"),
        (r"\${HOME}", "${HOME}", "$HOME"),
        (r"caf\u00e9", "café", "cafe"),
    ],
)
def test_patterns_written_for_python_or_javascript(pattern, hit, miss):
    hooks = Hooks(rules=[{"match": {"pattern": pattern}, "deny": "No."}])
    assert [hooks.check("t", {"content": text}).action for text in (hit, miss)] == ["deny", "allow"]


@pytest.mark.parametrize("closed", [True, False])
def test_hitting_the_backtracking_bound_is_a_failure(project, closed):
    hook = clio_hook("true", match={"argsPattern": r"((?=a)a|a)+(?!c)c"}, failClosed=closed)
    verdict = load(put(project, ".clio/hooks.json", {"hooks": [hook]})).check("t", {"b": "a" * 60 + "cb"})
    assert (verdict.allowed, failures(verdict)) == (not closed, ["too_large"])
