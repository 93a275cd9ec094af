import contextlib
import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

POLICY = """
hooks:
  - { id: vendor, match: { path: vendor/ }, deny: vendor/ is off limits. }
  - { id: deploy, match: { tool: "deploy*" }, ask: A deploy needs <b>sign-off</b>. }
  - { id: edits, match: { tool: [Edit, write_file] }, ask: Look at this change. }
  - { id: push, match: { command: git push }, ask: A push needs sign-off. }
  - { id: trial, match: { tool: Write }, deny: Not yet., mode: observe }
  - { id: scan, match: { tool: Write }, run: [touch, scanned] }
"""
OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
SCREENS = {
    "desktop": ("chromium", {"viewport": {"width": 1280, "height": 720}}),
    "phone": ("chromium", {"viewport": {"width": 320, "height": 740}, "has_touch": True}),
    "firefox": ("firefox", {"viewport": {"width": 1280, "height": 720}}),
}

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browsers(tmp_path_factory):
    """Starts each browser when it is first asked for."""
    env, started = {"HOME": str(tmp_path_factory.mktemp("browser")), "PATH": "/usr/bin:/bin"}, {}
    options = {
        "chromium": {"executable_path": shutil.which("chromium") or "chromium", "args": OFFLINE},
        # This channel drives an ordinary Firefox, where Playwright would otherwise want its own build.
        "firefox": {
            "channel": "moz-firefox",
            "executable_path": shutil.which("firefox-esr") or shutil.which("firefox") or "firefox",
            "firefox_user_prefs": {"network.dns.disabled": True},
        },
    }
    with sync_playwright() as playwright:

        def browser(name):
            if name not in started:
                started[name] = playwright[name].launch(env=env, **options[name])
            return started[name]

        yield browser
        for running in started.values():
            running.close()


@pytest.fixture
def serve(project):
    project.write("hookline.yaml", POLICY)
    with contextlib.ExitStack() as stack:

        def serve(*arguments):
            command = ["hookline", "serve", "--port", "0", *arguments]
            process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
            stack.callback(process.terminate)
            process.link, process.agent_token = (process.stdout.readline().split()[-1] for _ in range(2))
            return process

        yield serve


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture(params=SCREENS)
def page(request, browsers, server):
    name, screen = SCREENS[request.param]
    with browsers(name).new_context(**screen) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(server.link)
        yield page
        assert errors == []
