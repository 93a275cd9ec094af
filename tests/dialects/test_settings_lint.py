"""The mistakes that public settings files hold, and the correct hooks that resemble them."""

import json

import pytest
from dialect_kit import DENY, claude, codes, command, load, put, settings, shell, syntic

from hookline import HooklineWarning, Hooks

GUARD = command(DENY)


@pytest.fixture(autouse=True)
def scripts(project, monkeypatch):
    project.write("a.sh", "#!/bin/sh\n")
    project.write("../notify.sh", "#!/bin/sh\n")
    project.write("a.py", "")
    project.write("crlf.sh", "#!/bin/sh\r\n")
    project.write("new.py", "#!/usr/bin/env python9\n")
    project.write("mac.sh", "#!/opt/absent/bin/bash\n")
    project.write("bom.py", "\ufeff#!/usr/bin/env python3\n").chmod(0o755)
    for runner in ("uv", "bun", "pwsh", "npx"):
        project.write(f"../bin/{runner}", "#!/bin/sh\n")
    monkeypatch.setenv("PATH", str(project.home / "bin"), prepend=":")


@pytest.mark.parametrize(
    ("document", "code", "at", "fix"),
    [
        (settings("$CLAUDE_PROJECT_DIR/a.sh"), "unquoted-variable", "a.sh", "double quotes"),
        (settings("./a.sh $HOME"), "relative-script", "a.sh", "$CLAUDE_PROJECT_DIR"),
        (settings('"$CLAUDE_PROJECT_DIR"/gone.sh'), "missing-script", "gone.sh", "add it"),
        (settings('bun run "$CLAUDE_PROJECT_DIR"/gone.ts'), "missing-script", "gone.ts", "add it"),
        (settings('python2.1 "$CLAUDE_PROJECT_DIR"/a.py'), "missing-script", "a.py", "install it"),
        (settings('"$CLAUDE_PROJECT_DIR"/a.py'), "not-executable", "a.py", "chmod"),
        (settings('"$CLAUDE_PROJECT_DIR"/crlf.sh'), "line-ends", "crlf.sh", "LF"),
        (settings('echo "$CLAUDE_TOOL_INPUT"'), "unset-variable", "TOOL_INPUT", "standard input"),
        (settings('ls "$CLAUDE_PLUGIN_ROOT"'), "unset-variable", "PLUGIN_ROOT", "CLAUDE_PROJECT_DIR"),
        (settings("echo ${user_config.key}"), "unset-variable", "user_config", "PLUGIN_OPTION"),
        (settings("grep -q rm && echo No && exit 1"), "exit-one", "exit 1", "exit 2"),
        (settings("fmt '${tool.params.path}'"), "unset-variable", "fmt", "standard input"),
        (settings("absent-guard run files"), "missing-script", "absent", "install it"),
        (settings("pwsh -ExecutionPolicy Bypass -File gone.ps1"), "missing-script", "gone.ps1", "add it"),
        (settings("[[ -f a ]]"), "bash-syntax", "[[", "#!/bin/bash"),
        (settings(command("true", timeout=5000)), "timeout-unit", "5000", "did you mean 5?"),
        (settings(command("true", once=True)), "ignored-field", "once", "remember"),
        (settings(command("true", matcher="Bash")), "ignored-field", "Bash", "group"),
        (settings(command("true", onFailure="deny")), "bad-value", "deny", "`block`"),
        (settings(command("true", timout=5)), "unknown-field", "timout", "`timeout`"),
        (settings(command("true", **{"if": "Bash(a) || Bash(b)"})), "joined-if", "Bash(a)", "repeat"),
        (settings(command("true", **{"if": "Bash"}), on="Stop"), "never-fires", "Bash", "remove"),
        (settings({"type": "http", "url": "${URL}"}), "bad-value", "URL", "write it out"),
        (settings({"type": "http", "url": "http://localhost", "headers": {"a b": ""}}), "bad-value", "headers", "use"),
        (settings({"command": "true"}), "missing-field", "{", "type"),
        (settings(GUARD, matcher="Edit(docs/**)"), "bad-matcher", "docs", "`if`"),
        (settings(GUARD, matcher="Bash(git*)"), "bad-matcher", "git", "`if`"),
        (settings(GUARD, matcher="Bash:git"), "bad-matcher", "git", "`if`"),
        (settings(GUARD, matcher='tool == "Bash"'), "bad-matcher", "tool", "`if`"),
        (settings(GUARD, matcher=r".*\.py$"), "bad-matcher", "py", "`if`"),
        (settings(GUARD, matcher="git commit"), "bad-matcher", "git", "`if`"),
        (settings(GUARD, matcher="bash"), "bad-matcher", "bash", "`Bash`"),
        (settings(GUARD, matcher="mcp__db"), "bad-matcher", "db", "mcp__db__.*"),
        (settings(GUARD, matcher="(["), "bad-regex", "([", "mended"),
        (settings(GUARD, on="SessionStart", matcher="start"), "bad-matcher", "start", "`startup`"),
        (settings(GUARD, on="Stop", matcher="Bash"), "ignored-matcher", "Bash", "remove"),
        (settings(GUARD, on="preToolUse"), "unknown-event", "preToolUse", "`PreToolUse`"),
        ({"hooks": {"PreToolUse": [{"if": "Bash", "hooks": [GUARD]}]}}, "ignored-field", "if", "each handler"),
        ({"hooks": {"Stop": "./a.sh"}}, "bad-type", "a.sh", "command"),
        ({"hooks": "./hooks.json"}, "hooks-list", "hooks.json", "write"),
        ({"Hooks": {}}, "unknown-field", "Hooks", "`hooks`"),
        ({"allowManagedHooksOnly": True}, "ignored-field", "allowManaged", "move"),
        ({"permissions": {"deny": ["Edit:*"]}}, "bad-permission", "Edit", "Tool(specifier)"),
        ({"permissions": {"deny": ["Read(/opt/a)"]}}, "bad-permission", "opt", "//opt/a"),
        ({"permissions": {"denied": ["Bash"]}}, "unknown-field", "denied", "`deny`"),
        (settings("./new.py"), "missing-script", "new.py", "`python9`"),
        (settings("./mac.sh"), "missing-script", "mac.sh", "/opt/absent/bin/bash"),
        (settings("sh .claude"), "missing-script", ".claude", "folder"),
        (settings("cat | ./bom.py"), "not-executable", "bom.py", "byte order mark"),
        (settings("sh -c ./a.sh"), "relative-script", "a.sh", "$CLAUDE_PROJECT_DIR"),
        (settings(command(DENY, **{"async": True})), "async-guard", "async", "remove"),
        (settings(GUARD, matcher="mcp__*__write_file"), "bad-matcher", "mcp", "`.*`"),
        (settings(GUARD, matcher="^bash$"), "bad-matcher", "bash", "`Bash`"),
        (settings(GUARD, matcher="^(edit|write)$"), "bad-matcher", "edit", "`Edit`"),
        (settings(GUARD, matcher="Bsah"), "bad-matcher", "Bsah", "`Bash`"),
        (settings(GUARD, matcher=" "), "bad-matcher", "matcher", "*"),
        (settings(GUARD, matcher="\bBash\b"), "bad-regex", "Bash", "backspace"),
        (settings(GUARD, on="SessionEnd", matcher="exit"), "bad-matcher", "exit", "prompt_input_exit"),
        ({"permission": {"deny": ["Bash"]}}, "unknown-field", "permission", "`permissions`"),
        ({"Permissions": {"deny": ["Bash"]}}, "unknown-field", "Permissions", "`permissions`"),
        ({"permissions": ["Bash(rm *)"]}, "bad-type", "permissions", "deny"),
        ({"permissions": {"deny": ["Read(!a.env)", "Read(*.env)"]}}, "bad-permission", "!a.env", "move it"),
        (settings("./guard.sh && hookline hook"), "self-call", "guard.sh", "an entry of its own"),
        ({"deny": ["Bash"]}, "no-wrapper", "deny", "inside"),
        ({"permissions": {"deny": {"Bash": "rm"}}}, "bad-type", "deny", "list of texts"),
        *[
            ({"permissions": {"deny": [rule]}}, "bad-permission", rule, fix)
            for rule, fix in [
                ("WebFetch(domain:https://a.test)", "only a host"),
                ("Bash(git push:* --force)", "` *`"),
                ("Bash(command:rm *)", "`Bash(rm *)`"),
                ("Bash(rm *), Bash(mv *)", "on its own"),
                ("bash(rm *)", "`Bash(rm *)`"),
                ("webfetch", "`WebFetch`"),
            ]
        ],
    ],
)
def test_a_mistake_is_named_with_its_line_and_its_fix(project, document, code, at, fix):
    file = put(project, ".claude/settings.json", document)
    [found] = [it for it in load(file).diagnostics if it.code == code]
    assert at in file.read_text().splitlines()[found.line - 1]
    assert fix in found.message


@pytest.mark.parametrize(
    ("document", "code"),
    [
        (settings(GUARD)["hooks"], "no-wrapper"),
        ({"hooks": settings(GUARD)}, "no-wrapper"),
        ({"hooks": {"PreToolUse": [{"matcher": "Bash", **GUARD}]}}, "no-wrapper"),
        ({"hooks": [{"event": "PreToolUse", "command": ["sh", "-c", DENY]}]}, "hooks-list"),
        (settings(command(DENY, **{"if": "Bash(a *) or Bash(ls *)"})), "joined-if"),
    ],
)
def test_a_misshapen_hook_works_as_meant_and_is_reported(project, document, code):
    hooks = load(put(project, "any.json", document))
    assert (shell(hooks).reason, codes(hooks)) == ("Refused.", [code])


@pytest.mark.parametrize(
    "line",
    [
        "bash ~/notify.sh stop",
        'npx tsx "$CLAUDE_PROJECT_DIR/a.py"',
        'uv run python "$CLAUDE_PROJECT_DIR/a.py"',
        "bun run lint",
        'uv run "$CLAUDE_PROJECT_DIR/a.py"',
        'uv run --script "$CLAUDE_PROJECT_DIR/a.py" --log',
        'cd "$CLAUDE_PROJECT_DIR" || exit 1; ./a.sh',
        'cd "$CLAUDE_PROJECT_DIR" && uv run a.py',
        '[ ! -x "$HOME/opt.sh" ] || "$HOME/opt.sh"',
        """jq -r .tool_input.file_path | { read -r FILE_PATH; npx prettier --write "$FILE_PATH"; }""",
        "jq -r .tool_input.command | tee -a .claude/log.txt",
        """python3 -c "import sys; sys.exit(2 if '.env' in sys.stdin.read() else 0)" """,
        'FILE="$(jq -r .tool_input.file_path)"; echo "$FILE $PROMPT_COLOR"',
    ],
)
def test_a_correct_command_gets_no_diagnostic(project, line):
    assert claude(project, line).diagnostics == []


@pytest.mark.parametrize(
    "matcher",
    [
        "Bash(Output)?",
        "Web(Fetch|Search)",
        "Bash|bash",
        "mcp__my-db__.*",
        "Edit, Write",
        "^mcp__db",
        "mcp__db__*",
        r"mcp__\w*__a",
    ],
)
def test_a_correct_matcher_gets_no_diagnostic(project, matcher):
    assert claude(project, GUARD, matcher=matcher).diagnostics == []


@pytest.mark.parametrize("matcher", ["^mcp__github", "mcp__github__create*", "mcp__my-server", "mcp__db__|Bash.*"])
def test_a_syntic_regex_must_cover_the_whole_name(project, matcher):
    assert codes(syntic(project, GUARD, matcher=matcher)) == ["bad-matcher"]


def test_an_async_logger_and_usual_rules_get_no_diagnostic(project):
    allow = ["Bash(command:*)", "Bash(npm run test:*)", "Bash(curl http://localhost:*/a)", "Bash(echo '(a), B')", "LSP"]
    assert claude(project, command("cat >> log", **{"async": True}), permissions={"allow": allow}).diagnostics == []


def test_a_library_user_is_warned_and_lint_exits_with_one(project):
    file = put(project, ".claude/settings.json", settings(GUARD, on="PreWrite"))
    with pytest.warns(HooklineWarning, match="PreWrite"):
        Hooks.load(file)
    done = project.hookline("lint", "--json", "--config", file)
    assert (done.returncode, json.loads(done.stdout)["diagnostics"][0]["line"]) == (1, 3)
