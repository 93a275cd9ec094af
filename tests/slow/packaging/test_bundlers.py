"""A bundled program loads the package that is installed beside it."""

import json
import shutil
import subprocess
import urllib.request

import pytest
from installing import REPO, TOOLS, comes_up, free_port

FRAMEWORKS = REPO / "tests/adapters_node/node_modules"
HOOKS = 'new Hooks({ rules: [{ match: { path: "vendor/" }, deny: "Off limits." }] })'
CHECK = f'{HOOKS}.checkSync("Bash", {{ command: "cat vendor/a" }}).reason'
SOURCES = {
    "app.ts": f'import {{ Hooks }} from "hookline";\nconsole.log({CHECK});',
    "app.cjs": f'const {{ Hooks }} = require("hookline");\nconsole.log({CHECK});',
}
BUNDLES = {"cjs": "out/app.cjs", "esm": "out/app.mjs"}


def bundle(user, source, format, *flags):
    """Only a bundle for Node can use Node's own modules, so any server's build has `--platform=node`."""
    words = ["--bundle", "--platform=node", f"--format={format}", f"--outfile={BUNDLES[format]}", "--log-level=warning"]
    assert user.run(TOOLS / ".bin/esbuild", source, *words, *flags) == ""
    return BUNDLES[format]


@pytest.mark.parametrize("format", BUNDLES)
def test_esbuild_needs_no_flags(project, user, format):
    user.run("npm", "install", "hookline")
    deployed = project.home / "deployed"
    deployed.mkdir()
    for name, source in SOURCES.items():
        output = bundle(user, project.write(name, source), format)
        assert user.run("node", project.root / output, cwd="/") == "Off limits.\n"

    moved = shutil.copy(output, deployed)
    error = user.run("node", moved, code=1)
    assert "must be installed beside the bundle" in error
    assert "Rust" not in error
    user.run("npm", "install", "hookline", cwd=deployed)
    assert user.run("node", moved, cwd="/") == "Off limits.\n"


def test_a_bundle_that_takes_in_the_whole_package_finds_the_addon_or_says_why_not(project, user):
    user.run("npm", "install", "hookline")
    output = bundle(user, project.write("app.ts", SOURCES["app.ts"]), "cjs", "--conditions=other", "--log-level=error")
    assert user.run("node", output) == "Off limits.\n"
    assert "Mark `hookline` as external" in user.run("node", shutil.copy(output, project.home), code=1)


def bundle_example(project, user, name, *flags):
    user.run("npm", "install", "hookline")
    for package in FRAMEWORKS.glob("[!.]*"):
        if package.name != "hookline":
            (project.root / "node_modules" / package.name).symlink_to(package)
    source = shutil.copy(REPO / f"examples/node/{name}.mjs", project.root)
    # The frameworks' own CommonJS dependencies need `require`.
    banner = "--banner:js=import { createRequire as made } from 'node:module'; const require = made(import.meta.url);"
    return bundle(user, source, "esm", banner, *flags)


@pytest.mark.parametrize("name", ["ai", "langchain", "openai-agents"])
def test_an_adapter_works_in_a_bundle(project, user, name):
    shown = user.run("node", bundle_example(project, user, name, "--external:@openai/agents"))
    for line in ("held: Production needs", "off limits", "the model read: Wrote prod"):
        assert line in shown


def test_a_bundled_copy_of_the_openai_sdk_is_refused(project, user):
    assert "mark `@openai/agents` as external" in user.run(
        "node", bundle_example(project, user, "openai-agents"), code=1
    )


def build_next(project, user, bundler, settings):
    user.run("npm", "install", "hookline", "--no-package-lock")
    # Turbopack follows no link out of the project.
    shutil.copytree(TOOLS, project.root / "node_modules", symlinks=True, dirs_exist_ok=True)
    project.write("next.config.mjs", f"export default {json.dumps(settings)};")
    route = f'import {{ Hooks }} from "hookline";\nexport const GET = () => new Response({CHECK});'
    project.write("app/check/route.js", route)
    user.run("node_modules/.bin/next", "build", bundler)


def answer_of(user, *words):
    port = free_port()
    with subprocess.Popen(words, env={**user.env, "HOSTNAME": "127.0.0.1", "PORT": str(port)}) as server:
        try:
            assert comes_up(server, port)
            with urllib.request.urlopen(f"http://127.0.0.1:{port}/check", timeout=60) as reply:
                return reply.read().decode()
        finally:
            server.terminate()


@pytest.mark.parametrize("bundler", ["--turbopack", "--webpack"])
def test_next_start_needs_no_setting(project, user, bundler):
    build_next(project, user, bundler, {})
    assert answer_of(user, "node_modules/.bin/next", "start", "--hostname", "127.0.0.1") == "Off limits."


@pytest.mark.parametrize("bundler", ["--turbopack", "--webpack"])
def test_a_standalone_next_server_needs_one_setting(project, user, bundler):
    """It holds only the files that Next.js has traced."""
    build_next(project, user, bundler, {"output": "standalone", "serverExternalPackages": ["hookline"]})
    deployed = shutil.move(project.root / ".next/standalone", project.home / "deployed")
    shutil.rmtree(project.root / "node_modules")
    assert answer_of(user, "node", deployed / "server.js") == "Off limits."
