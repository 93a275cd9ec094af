"""The approvals page, in headless Chromium at two sizes and in Firefox."""

import json
import subprocess
import sys

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

AGENT = """
from hookline import Hooks

hooks = Hooks.discover()
verdict = hooks.check("deploy", {"target": "production"})
hooks.wait(verdict.ticket, timeout=100)
verdict = hooks.check("deploy", {"target": "production"})
print(verdict.action, verdict.reason)
"""


def hold(project, tool="deploy", **args):
    return project.emit({"tool_name": tool, "tool_input": args})[0]["ticket"]


def button(place, name):
    return place.get_by_role("button", name=name, exact=True)


def test_a_waiting_agent_goes_on_when_approve_is_clicked(page):
    expect(page.get_by_text("Nothing is waiting.")).to_be_visible()
    assert "token" not in page.url
    with subprocess.Popen([sys.executable, "-c", AGENT], stdout=subprocess.PIPE, text=True) as agent:
        expect(page.get_by_role("article")).to_contain_text("production")
        expect(page).to_have_title("(1) hookline")
        assert agent.poll() is None
        page.get_by_label("Your name").fill("ops")
        button(page, "Approve").click()
        assert agent.communicate(timeout=100)[0] == "allow Approved by ops.\n"
    expect(page.get_by_text("Approved by ops")).to_be_visible()


def test_a_call_is_rejected_by_keyboard(page, project):
    hold(project)
    expect(page.get_by_role("article")).to_be_visible()
    page.get_by_label("Your name").focus()
    page.keyboard.type("ops")
    page.get_by_label("Note").focus()
    page.keyboard.type("Not on a Friday.")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Rejected by ops")).to_be_focused()
    assert project.emit({"tool_name": "deploy", "tool_input": {}})[0]["reason"] == "Rejected by ops: Not on a Friday."


def test_what_a_model_wrote_stays_text(page, project):
    markup = '<img src=x onerror="document.title=1"><script>document.title=2</script>'
    hold(project, f"deploy{markup}", **{markup: markup, "file": "a\u202egpj.sh\u200b\U000e0041\r", "id": 2**63 + 1})
    card = page.get_by_role("article")
    expect(card.locator("pre")).to_have_text([markup, "aU+202Egpj.shU+200BU+E0041U+000D", str(2**63 + 1)])
    expect(card).to_contain_text("A deploy needs <b>sign-off</b>.")
    page.get_by_role("link", name="Trail").click()
    page.locator("#records summary").first.click()
    expect(page.locator("#records dl")).to_contain_text("aU+202Egpj.sh")
    expect(page.locator("main :is(img, script, b)")).to_have_count(0)


def test_a_long_argument_says_that_there_is_more(page, project):
    hold(project, script="ls" + "\n" * 500 + "the end")
    page.get_by_role("button", name="Show 492 more characters").click()
    expect(page.get_by_role("article")).to_contain_text("the end")


def test_an_answer_from_elsewhere_moves_no_button(page, project):
    first, _ = hold(project, step=1), hold(project, step=2)
    expect(page.get_by_role("article")).to_have_count(2)
    second = button(page.get_by_role("article").nth(1), "Approve")
    place = second.bounding_box()
    project.hookline("reject", first, "--by", "a terminal")
    expect(page.get_by_text("Rejected by a terminal")).to_be_visible()
    assert second.bounding_box() == place
    button(page, "Clear the answered calls").click()
    expect(page.get_by_role("article")).to_have_count(1)


def test_the_trail_is_live_filtered_and_paged(page, project):
    page.get_by_role("link", name="Trail").click()
    rows = page.locator("#records > li")
    expect(page.get_by_text("No records fit.")).to_be_visible()
    project.emit(*({"tool_name": "Read", "tool_input": {"path": f"vendor/{number}"}} for number in range(60)))
    expect(rows.first).to_contain_text("vendor/59")
    page.get_by_label("Show").select_option("verdict")
    expect(rows.nth(49)).to_contain_text("vendor/10")
    button(page, "Show older records").click()
    expect(rows).to_have_count(60)
    hold(project)
    expect(rows).to_have_count(61)
    expect(rows.first).to_contain_text("deploy")
    page.locator("#filters").get_by_label("Tool").fill("deploy")
    page.keyboard.press("Enter")
    expect(rows).to_have_count(1)


def test_hooks_show_their_state_and_a_broken_edit(page, project):
    page.get_by_role("link", name="Hooks").click()
    expect(page.locator("#hook-list > li", has_text="scan")).to_contain_text("untrusted")
    project.write("hookline.yaml", "hooks: [{ dney: No. }]")
    page.reload()
    expect(page.locator("#diagnostics")).to_contain_text("the last good policy stays in force")


def test_a_call_is_tried_without_running_scripts(page, project):
    assert project.hookline("trust", "--yes").returncode == 0
    page.get_by_role("link", name="Try a call").click()
    for tool, text, shown in [
        ("Bash", "cd vendor && cat key", "vendor/ is off limits."),
        ("Write", json.dumps({"file_path": "a"}), "No rule objects."),
        ("Write", "a", "Not run, and could change this: scan."),
        ("Read", "vendor/a b", '{"file_path":"vendor/a b"}'),
        ("deploy", "production", "as a JSON object"),
        ("Write", "{oops", "the arguments are not JSON"),
        ("Bash", '"command": "ls"}', "the arguments are not JSON"),
    ]:
        page.locator("#rehearsal").get_by_label("Tool").fill(tool)
        page.get_by_label("Arguments").fill(text)
        expect(page.get_by_role("status")).to_be_empty()
        button(page, "Try it").click()
        expect(page.get_by_role("status")).to_contain_text(shown)
    assert not (project.root / "scanned").exists()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_view_fits_the_screen_and_is_accessible(page, project, scheme):
    page.emulate_media(color_scheme=scheme)
    hold(project, "deploy" + "x" * 200, **{"k" * 200: "v" * 900})
    hold(project, "Edit", file_path="f" * 200, old_string="a\n" + "b" * 300, new_string="a\nc")
    hold(project, "Bash", command="git push")
    hold(project, "Edit", file_path="f", old_string="same\n" * 20 + "x = 1", new_string="same\n" * 20 + "x = 2")
    expect(page.get_by_role("article")).to_have_count(4)
    button(page, "Reject").first.click()
    expect(page.locator(".folded")).to_be_visible()
    button(page, "Edit").last.click()
    for view, sign in [
        ("Waiting", "article"),
        ("Trail", "#records li"),
        ("Hooks", "#hook-list li"),
        ("Try", "#try-args"),
    ]:
        page.get_by_role("link", name=view).click()
        expect(page.locator(sign).first).to_be_visible()
        assert page.locator("html").evaluate("it => it.scrollWidth == it.clientWidth"), view
        report = Axe().run(page)
        assert report.violations_count == 0, report.generate_report()


def test_signing_in_takes_a_person_s_token(page, server):
    address, token = server.link.split("#token=")
    page = page.context.new_page()
    page.goto(address)
    for given, shown in [
        ("wrong", "the token is wrong"),
        (server.agent_token, "agents' token"),
        (token, "Nothing is waiting"),
    ]:
        page.get_by_label("Token").fill(given)
        button(page, "Sign in").click()
        expect(page.get_by_text(shown)).to_be_visible()


def test_a_lost_server_is_not_mistaken_for_an_approval(page, project, server):
    hold(project)
    expect(page.get_by_role("article")).to_be_visible()
    server.terminate()
    expect(page.get_by_text("This page is out of date")).to_be_visible()
    button(page, "Approve").click()
    expect(page.get_by_text("Your answer was not confirmed")).to_be_visible()


def test_a_cut_off_link_leads_to_the_sign_in_form(page, server):
    page = page.context.new_page()
    page.goto(server.link[:-9] + "\u2026")
    expect(page.get_by_label("Token")).to_be_visible()


def test_only_misleading_characters_are_marked(page, project):
    family, hebrew = "\U0001f468\u200d\U0001f469\u200d\U0001f467", "\u05d0\u05d1 \u05d2\u05d3"
    hold(project, text=f"{family} \u2764\ufe0f 1\ufe0f\u20e3 \u0645\u06cc\u200c\u0631\r\n{hebrew}\r\nr\u200dm")
    hold(project, site="ex\u0430mple.com", greetings=["\n\u041e\u043d"])
    expect(page.locator("pre mark")).to_have_text(["U+200D", "U+0430"])
    lefts = page.locator("bdi").last.evaluate("""({firstChild: text}) => [...text.data].map((_, at) => {
        const range = new Range();
        range.setStart(text, at);
        range.setEnd(text, at + 1);
        return range.getBoundingClientRect().left;
    })""")
    assert (len(lefts), lefts) == (len(hebrew), sorted(lefts, reverse=True))


def test_an_edit_is_a_diff_that_hides_no_argument(page, project):
    project.write("app.py", "\n" * 9 + "a\nb\n")
    hold(project, "Edit", old_string="a\nb", new_string="a\nc", file_path="app.py", replace_all=True)
    card = page.get_by_role("article").first
    expect(card.locator("tr")).to_have_text(["1010a", "11-b", "11+c"])
    expect(card.locator(".change")).to_contain_text("app.pyreplace_alltrue")
    hold(project, "write_file", file_path="app.py", content="new")
    expect(page.get_by_text("This replaces a file")).to_be_visible()
    old, new = (f"ghp_{part * 4}" for part in ["aB3dE6gH9", "Zy8Xw5Vu2"])
    hold(project, "Edit", file_path="app.py", old_string=old, new_string=new)
    expect(page.get_by_text("Only a masked value can have changed.")).to_be_visible()


def test_a_change_is_in_view_after_any_number_of_unchanged_lines(page, project):
    same = "".join(f"line {number}\n" for number in range(200))
    hold(project, "Edit", file_path="f", old_string=f"{same}limit = 5 days", new_string=f"{same}limit = 50 days")
    expect(page.locator(".differs")).to_have_text(["5", "50"])
    expect(page.locator("tr")).to_have_count(6)
    button(page, "Show all 202 lines (the others are unchanged)").click()
    expect(page.locator("tr")).to_have_count(202)


def test_arguments_that_were_cut_say_so(page, project):
    hold(project, text="word " * 300_000, more=1)
    expect(page.get_by_text("An approval lets all of them through.")).to_be_visible()


def test_an_edit_keeps_the_digits_of_the_other_numbers(page, project):
    call = {"tool_name": "deploy", "tool_input": {"share": 1.0, "id": 2**63 + 1, "to": "production"}}
    project.emit(call)
    button(page, "Edit").click()
    editor = page.get_by_label("Arguments to run with")
    editor.fill(editor.input_value().replace("production", "staging"))
    button(page, "Approve as edited").click()
    expect(page.get_by_text("With these arguments instead")).to_be_visible()
    assert json.dumps(project.emit(call)[0]["args"]) == json.dumps({**call["tool_input"], "to": "staging"})


def test_a_key_answers_no_card_that_is_out_of_view(page, project):
    project.emit(*({"tool_name": "deploy", "tool_input": {"n": n}} for n in range(12)))
    expect(page.get_by_role("article")).to_have_count(12)
    page.keyboard.press("j")
    page.get_by_role("article").last.scroll_into_view_if_needed()
    page.keyboard.press("a")
    expect(page.get_by_role("article").first).to_be_in_viewport()
    page.keyboard.press("r")
    expect(page.locator(".folded")).to_contain_text("Rejected")
    expect(page.locator(".folded .gist")).to_have_text('{"n":0}')


def test_the_trail_tells_what_was_only_observed(page, project):
    project.write("hookline.yaml", "hooks: [{ id: trial, deny: Not yet., mode: observe }]")
    project.emit({"tool_name": "Write", "tool_input": {}})
    page.get_by_role("link", name="Trail").click()
    expect(page.locator("#records .state")).to_have_text(["allow", "observed"])
    expect(page.locator("#records > li")).to_contain_text(["no hook objected", "hook trial would answer deny"])


@pytest.mark.parametrize("push", ["git push", "git  'push' \\\n origin"])
def test_the_matched_word_of_a_long_line_is_in_view(page, project, push):
    command = "echo hello; " * 400 + f"{push}; " + "echo bye; " * 400
    project.emit({"tool_name": "Bash", "tool_input": {"command": command}, "user": {"id": "u7"}})
    expect(page.locator("pre .match")).to_have_text(push)
    expect(page.get_by_role("article")).to_contain_text("for u7")
    expect(page.get_by_role("article")).to_contain_text("23 h left")


def test_an_edit_of_the_arguments_is_checked_and_shown_to_every_reviewer(page, project, server):
    hold(project, "Bash", command="git push --force")
    other = page.context.new_page()
    other.goto(server.link)
    expect(other.get_by_role("article")).to_be_visible()
    button(page, "Edit").click()
    page.get_by_label("Note").fill("Gently.")
    for text, shown in [
        ("{", "The edit was not sent"),
        ("null", "must be a JSON object"),
        ('{"command": "cat vendor/x"}', "vendor would deny it"),
        ('{"command": "git push -n"}', "With these arguments instead"),
    ]:
        page.get_by_label("Arguments to run with").fill(text)
        button(page, "Approve as edited").click()
        expect(page.get_by_text(shown)).to_be_visible()
    expect(other.get_by_text("Gently.")).to_be_visible()
    expect(other.get_by_text("git push -n")).to_be_visible()
    [verdict] = project.emit({"tool_name": "Bash", "tool_input": {"command": "git push --force"}})
    assert verdict["args"] == {"command": "git push -n"}


def test_many_calls_are_filtered_grouped_and_answered_by_key(page, project):
    calls = [{"tool_name": "deploy", "tool_input": {"n": n}, "session_id": f"s{n % 4}"} for n in range(40)]
    project.emit(*calls)
    expect(button(page, "Show more (20 not shown)")).to_be_visible()
    filters = page.locator("#queue-filters")
    filters.get_by_label("Group by").select_option("session")
    expect(page.locator(".group")).to_have_text(["s0", "s1", "s2", "s3"])
    filters.locator("[name=session]").select_option("s3")
    expect(page.get_by_role("article")).to_have_count(10)
    page.get_by_role("heading", name="Waiting for you").click()
    page.keyboard.press("a")
    for folded, keys in enumerate(["ja", "jjr"], 1):
        page.keyboard.type(keys)
        expect(page.locator(".folded")).to_have_count(folded)
    assert [verdict["action"] for verdict in project.emit(*calls[3:12:4])] == ["allow", "ask", "deny"]


def test_an_answer_shows_its_progress_and_one_outcome(page, project):
    ticket, requests = hold(project), []
    page.route("**/v1/permissions/*", lambda route: requests.append(route))
    button(page, "Approve").click()
    expect(page.get_by_text("Sending your answer")).to_be_visible()
    requests[0].abort()
    expect(page.get_by_text("not confirmed")).to_be_visible()
    project.hookline("approve", ticket, "--by", "ops")
    expect(page.get_by_text("Approved by ops")).to_be_visible()
    expect(page.get_by_text("not confirmed")).to_have_count(0)


def test_a_burst_leaves_the_row_that_is_being_read(page, project):
    hold(project)
    page.get_by_role("link", name="Trail").click()
    page.locator("#records summary").first.click()
    project.emit(*({"tool_name": "Read", "tool_input": {"path": f"vendor/{number}"}} for number in range(200)))
    expect(button(page, "Show newer records")).to_be_visible()
    expect(page.locator("#records [open]")).to_contain_text("deploy")
    button(page, "Show newer records").click()
    expect(page.locator("#records > li").first).to_contain_text("vendor/199")


def test_the_trail_is_searched_and_leads_from_an_answer_to_its_call(page, project):
    project.hookline("reject", hold(project, target="moon"), "--reason", "Too far.")
    hold(project, target="mars")
    page.get_by_role("link", name="Trail").click()
    rows = page.locator("#records > li")
    page.get_by_label("Text").fill("too FAR")
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text("name not verified")
    rows.click()
    button(page, "Show this call and its answer").click()
    expect(rows.filter(has_text="by hook deploy")).to_contain_text("moon")
    page.get_by_label("Until").fill("2020-01-01T00:00")
    expect(page.get_by_text("No records fit.")).to_be_visible()


def test_the_hooks_figures_move_under_an_open_row_and_a_deleted_policy_is_shown(page, project):
    page.get_by_role("link", name="Hooks").click()
    expect(page.locator("[data-hook=trial]")).to_contain_text("observing")
    page.locator("[data-hook=deploy] summary").click()
    project.hookline("approve", hold(project))
    expect(page.locator("[data-hook=deploy] [open]")).to_contain_text("fired 1 \u00b7 1 approved, 0 rejected")
    expect(page.get_by_role("img", name="Verdicts: 0 denied, 1 held")).to_be_visible()
    (project.root / "hookline.yaml").unlink()
    page.get_by_role("link", name="Waiting").click()
    expect(page.locator("#policy-warning")).to_contain_text("has been deleted")
