"""`hookline replay`, on small transcripts in each agent's format."""

import hashlib
import json
import os
import pty
import re
import resource
import subprocess

import pytest
from agent_dialects import TOKEN, write_policy

VENDOR = {"id": "vendor", "match": {"path": "./vendor/"}, "deny": "No."}
PUSH = {"id": "push", "match": {"command": "git push"}, "until": {"command": "pytest"}, "ask": "Test first."}


def at(second):
    return f"2027-01-02T10:{second // 60:02}:{second % 60:02}.000Z"


# Each of these takes steps, which are prompts or (shell line, exit code), and gives the rows of a transcript.
def claude(cwd, steps, session="s", start=0, **fields):
    for n, step in enumerate(steps, start):
        row = {"sessionId": session, "cwd": cwd, "timestamp": at(n), **fields}
        if isinstance(step, str):
            yield {**row, "type": "user", "message": {"content": step}}
            continue
        use = {"type": "tool_use", "id": f"c{n}", "name": "Bash", "input": {"command": step[0]}}
        yield {**row, "type": "assistant", "message": {"content": [{"type": "text", "text": "Now."}, use]}}
        result = {"type": "tool_result", "tool_use_id": f"c{n}", "content": "out", "is_error": step[1] != 0}
        yield {**row, "type": "user", "message": {"content": [result]}, "toolUseResult": {"stdout": "out"}}


def codex(cwd, steps):
    yield {"type": "session_meta", "payload": {"id": "s", "cwd": cwd}}
    for n, step in enumerate(steps):
        if isinstance(step, str):
            message = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": step}]}
            yield {"type": "response_item", "payload": message}
            yield {"type": "event_msg", "payload": {"type": "user_message", "message": step}}
            continue
        # Older and newer versions take turns.
        name, args, output = [
            ("shell", {"command": ["bash", "-lc", step[0]]}, json.dumps({"metadata": {"exit_code": step[1]}})),
            ("exec_command", {"cmd": step[0]}, f"Chunk ID: 1\nProcess exited with code {step[1]}\nOutput:\nout"),
        ][n % 2]
        call = {"type": "function_call", "name": name, "arguments": json.dumps(args), "call_id": f"c{n}"}
        for item in [call, {"type": "function_call_output", "call_id": f"c{n}", "output": output}]:
            yield {"type": "response_item", "timestamp": at(n), "payload": item}


def gemini(_cwd, steps):
    yield {"sessionId": "s", "projectHash": "0"}
    for n, step in enumerate(steps):
        if isinstance(step, str):
            yield {"id": f"m{n}", "type": "user", "content": [{"text": step}]}
            continue
        call = {"id": f"c{n}", "name": "run_shell_command", "args": {"command": step[0]}, "status": "scheduled"}
        output = "Output: out\n" + f"Exit Code: {step[1]}\n" * (step[1] != 0) + "Process Group PGID: 7"
        ended = {**call, "status": "success", "result": [{"functionResponse": {"response": {"output": output}}}]}
        for state in [call, ended]:
            yield {"id": f"m{n}", "type": "gemini", "timestamp": at(n), "content": "", "toolCalls": [state]}
            yield {"$set": {"lastUpdated": at(n)}}


def gemini_document(cwd, steps):
    yield {"sessionId": "s", "messages": [row for row in gemini(cwd, steps) if "type" in row]}


def copilot(cwd, steps):
    yield {"type": "session.start", "data": {"sessionId": "s", "context": {"cwd": cwd}}}
    for n, step in enumerate(steps):
        if isinstance(step, str):
            yield {"type": "user.message", "data": {"content": step}}
            continue
        call = {"toolCallId": f"c{n}", "toolName": "bash", "arguments": {"command": step[0]}}
        yield {"type": "tool.execution_start", "timestamp": at(n), "data": call}
        result = {"content": f"out\n<shellId: {n} completed with exit code {step[1]}>"}
        yield {"type": "tool.execution_complete", "data": {"toolCallId": f"c{n}", "success": True, "result": result}}


def wire(cwd, steps):
    for step in steps:
        row = {"session_id": "s", "cwd": cwd}
        if isinstance(step, str):
            yield {**row, "hook_event_name": "UserPromptSubmit", "prompt": step}
            continue
        row |= {"tool_name": "Bash", "tool_input": {"command": step[0]}}
        yield {**row, "hook_event_name": "PreToolUse"}
        yield {**row, "hook_event_name": "PostToolUse", "exit_code": step[1]}


FORMATS = [claude, codex, gemini, gemini_document, copilot, wire]
every_format = pytest.mark.parametrize("form", FORMATS)


def save(project, name, rows):
    indent = 2 if str(name).endswith(".json") else None
    return project.write(name, "".join(json.dumps(row, indent=indent) + "\n" for row in rows))


def transcript(project, form, *steps):
    return save(project, "../t.json" if form is gemini_document else "../t.jsonl", form(str(project.root), steps))


def text(project, *args, **options):
    done = project.hookline("replay", *args, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def report(project, *args, **options):
    return json.loads(text(project, "--json", *args, **options))


def actions(found):
    return {action: count for action, count in found["actions"].items() if count}


@every_format
def test_calls_are_counted_by_action_and_by_hook(project, form):
    write_policy(project, VENDOR, PUSH, {"id": "ls", "match": {"tool": "Bash", "command": "ls"}, "approve": True})
    lines = ["cat vendor/a", "cd vendor && cat b", "git push", "ls", "date"]
    found = report(project, transcript(project, form, "Go.", *((line, 0) for line in lines)))
    assert (found["calls"], found["approved"], found["skipped"]) == (5, 1, 0)
    assert actions(found) == {"allow": 2, "ask": 1, "deny": 2}
    assert found["hooks"] == {"vendor": 2, "push": 1, "ls": 1}
    assert [example["call"] for example in found["groups"][0]["examples"]] == lines[:2]
    assert found["groups"][0]["examples"][0]["matched"] == "vendor/a"


@every_format
def test_results_are_followed_in_order(project, form):
    write_policy(project, PUSH)
    steps = [("pytest", 1), ("git push a", 0), ("pytest", 2), ("git push b", 0), ("pytest", 0), ("git push c", 0)]
    [group] = report(project, transcript(project, form, "Go.", *steps, ("date", 0)))["groups"]
    assert [example["call"] for example in group["examples"]] == ["git push a", "git push b"]


@every_format
def test_a_prompt_is_decided_once_and_its_text_is_not_shown(project, form):
    write_policy(project, {"id": "prompts", "on": "UserPromptSubmit", "match": {"pattern": "quince"}, "deny": "No."})
    found = report(project, transcript(project, form, "a quince for me", ("ls", 0)))
    assert (found["hooks"], actions(found)) == ({"prompts": 1}, {"allow": 1})
    assert "for me" not in json.dumps(found)


def test_a_call_that_would_have_been_denied_arms_nothing(project):
    write_policy(project, VENDOR, {"id": "curl", "match": {"command": "curl"}, "after": {"command": "cat"}, "ask": "?"})
    steps = [("cat vendor/a", 0), ("curl a", 0), ("cat b", 0), ("curl b", 0)]
    assert report(project, transcript(project, claude, *steps))["hooks"] == {"vendor": 1, "curl": 1}


def test_a_limits_window_slides_with_the_transcripts_own_times(project):
    write_policy(project, {"id": "rate", "limit": {"max": 2, "window": "10s"}, "deny": "No."})
    root, calls = str(project.root), [("ls", 0)] * 3
    path = save(project, "t.jsonl", [*claude(root, calls), *claude(root, calls, start=100)])
    assert actions(report(project, path)) == {"allow": 4, "deny": 2}


@every_format
def test_a_prompt_vouches_for_what_it_names(project, form):
    write_policy(project, {"id": "new", "match": {"args": {"command": {"not_from": ["prompt"]}}}, "ask": "?"})
    [group] = report(project, transcript(project, form, "Run uptime now.", ("uptime", 0), ("whoami", 0)))["groups"]
    assert [example["call"] for example in group["examples"]] == ["whoami"]


def test_an_observed_hook_is_shown_and_stops_nothing(project):
    write_policy(project, {**VENDOR, "mode": "observe"})
    path = transcript(project, claude, ("cat vendor/a", 0))
    assert actions(report(project, path)) == {"allow": 1}
    assert "deny (observed)  vendor  1 time" in text(project, path)


def test_a_subagents_calls_fall_between_its_parents(project):
    write_policy(project, PUSH)
    root, subagent = str(project.root), {"isSidechain": True, "agentId": "a1"}
    save(project, "../t/s.jsonl", [*claude(root, [("git push a", 0)]), *claude(root, [("git push b", 0)], start=9)])
    save(project, "../t/s/subagents/a1.jsonl", claude(root, [("pytest", 0)], start=5, **subagent))
    assert actions(report(project, "../t")) == {"allow": 2, "ask": 1}


def test_calls_inside_progress_rows_are_read(project):
    write_policy(project, VENDOR)
    rows = claude(str(project.root), [("cat vendor/a", 0)])
    path = save(project, "t.jsonl", ({"type": "progress", "sessionId": "s", "data": {"message": row}} for row in rows))
    assert report(project, path)["hooks"] == {"vendor": 1}


def test_a_resumed_session_counts_its_earlier_calls_once_and_keeps_their_effect(project):
    write_policy(project, PUSH)
    first = save(project, "a.jsonl", claude(str(project.root), [("pytest", 0)]))
    second = save(project, "b.jsonl", claude(str(project.root), [("pytest", 0), ("git push", 0)], session="resumed"))
    assert actions(report(project, first, second)) == {"allow": 2}


def test_codexs_patches_and_folders_are_read(project):
    write_policy(project, VENDOR)
    patch = {"type": "custom_tool_call", "name": "apply_patch", "input": "*** Begin Patch\n*** Add File: vendor/a\n"}
    shell = {"type": "function_call", "name": "shell_command", "arguments": '{"command": "cat a", "workdir": "vendor"}'}
    calls = [{"type": "response_item", "payload": {**call, "call_id": call["name"]}} for call in (patch, shell)]
    assert report(project, save(project, "t.jsonl", [*codex(str(project.root), []), *calls]))["hooks"] == {"vendor": 2}


def test_with_no_file_it_finds_this_projects_transcripts_and_no_others(project):
    write_policy(project, VENDOR)
    assert "no transcript" in project.hookline("replay").stderr
    for n, folder in enumerate([str(project.root), f"{project.root}/src", f"{project.root}-other"]):
        steps, slug = [(f"echo {n}", 0)], re.sub("[^A-Za-z0-9]", "-", folder)
        save(project, f"../.claude/projects/{slug}/s.jsonl", claude(folder, steps))
        save(project, f"../.codex/sessions/2027/01/02/rollout-{n}.jsonl", codex(folder, [(f"pwd {n}", 0)]))
        save(project, f"../.copilot/session-state/{n}/events.jsonl", copilot(folder, steps))
        save(project, f"../.gemini/tmp/{n}/chats/session-1.jsonl", gemini(folder, steps))
        project.write(f"../.gemini/tmp/{n}/.project_root", folder)
        digest = hashlib.sha256(folder.encode()).hexdigest()
        save(project, f"../.gemini/tmp/{digest}/chats/session-1.json", gemini_document(folder, [(f"id {n}", 0)]))
    found = report(project)
    assert (found["transcripts"], found["calls"]) == (9, 9)


def test_it_runs_nothing_writes_nothing_and_says_what_it_left_out(project):
    write_policy(project, PUSH, {"id": "gate", "run": "touch ran"}, {"id": "stop", "on": "Stop", "deny": "No."})
    path = transcript(project, claude, ("git push", 0))
    before = sorted(project.home.rglob("*"))
    for options in [(), ("--config", "hookline.yaml", "--store", "state.db")]:
        assert report(project, path, *options)["left_out"] == ["gate", "stop"]
        assert "gate, stop" in text(project, path, *options)
    assert sorted(project.home.rglob("*")) == before


def test_bad_lines_are_counted_and_skipped(project):
    write_policy(project, VENDOR, limits={"event_bytes": 100_000})
    good = transcript(project, claude, ("cat vendor/a", 0)).read_bytes()
    bad = [b"garbage", b"[1]", b'{"type": "new"}', b"\xff\xfe", b'{"hook_event_name": "New"}', b"a" * 250_000]
    path = project.write("t.jsonl", b"\n".join([*bad, b"", good + good[:50]]))
    found = report(project, path)
    assert (found["skipped"], found["hooks"], found["groups"][0]["examples"][0]["line"]) == (7, {"vendor": 1}, 8)
    assert "Skipped: 7 lines" in text(project, path)
    assert "absent.jsonl cannot be read" in project.hookline("replay", "absent.jsonl").stderr


def test_the_summary_is_grouped_by_hook_and_safe_to_show(project):
    write_policy(project, VENDOR, PUSH)
    path = transcript(project, claude, ("git push", 0), (f"cat vendor/a \x1b[2J {TOKEN}", 0), ("ls", 0))
    said = text(project, "-", input=path.read_text())
    assert said.startswith("Of 3 calls in 1 transcript, this policy would have denied 1 and held 1.\n")
    assert "\ndeny  vendor  1 time\n  2027-01-02  Bash  cat vendor/a \\u{1b}[2J " in said
    assert said.index("matched vendor/a") < said.index("ask  push")
    assert TOKEN not in said + text(project, path, "--json")


def test_against_shows_only_what_differs(project):
    write_policy(project, VENDOR, PUSH)
    write_policy(project, VENDOR, {"id": "date", "match": {"command": "date"}, "deny": "No."}, name="../old.yaml")
    path = transcript(project, claude, *((line, 0) for line in ["cat vendor/a", "git push", "date", "ls"]))
    found = report(project, path, "--against", "../old.yaml")
    assert (found["calls"], found["differences"]) == (4, 2)
    changes = [(group["hook"], group["was"], group["action"]) for group in found["groups"]]
    assert changes == [("push", "allow", "ask"), ("date", "deny", "allow")]
    assert "allow (was deny)  date" in text(project, path, "--against", "../old.yaml")


def test_more_transcripts_are_read_than_can_be_open_at_once(project):
    for n in range(60):
        save(project, f"t/{n}.jsonl", claude(str(project.root), [(f"echo {n}", 0)] * 2, session=str(n)))
    assert report(project, "t", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (30, 30)))["calls"] == 120


def test_only_a_terminal_gets_a_progress_bar(project):
    write_policy(project, VENDOR)
    path = transcript(project, claude, ("ls", 0))
    assert project.hookline("replay", path).stderr == ""
    screen, terminal = pty.openpty()
    subprocess.run(["hookline", "replay", path], stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    assert b"%" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)


def test_a_result_that_would_be_masked_is_counted_and_not_shown(project):
    write_policy(project, {"id": "mask", "on": "PostToolUse", "redact": True})
    path = transcript(project, claude, ("env", 0))
    path.write_text(path.read_text().replace('"out"', json.dumps(TOKEN)))
    said = text(project, path)
    assert "redact  mask  1 time\n  2027-01-02  the result of Bash  env" in said
    assert TOKEN not in said
