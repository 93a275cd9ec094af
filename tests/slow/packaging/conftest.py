"""A registry on loopback, with the packages that `pack.js` makes of what `make build` has built."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from installing import REPO, TOOLS, User, comes_up, free_port, run

NODE = Path(shutil.which("node"))


def pack_every_platform(folder):
    """Other platforms get stand-ins for their native files, which is enough to see which package npm picks."""
    copy = folder / "checkout"
    shutil.copytree(REPO / "bindings-node/lib", copy / "bindings-node/lib")
    for name in ("package.json", "README.md", "LICENSE", "bindings-node/pack.js"):
        shutil.copy(REPO / name, copy / name)
    (copy / "bindings-node/native").mkdir()
    for name in ("hookline.node", "hookline", "hookline.exe"):
        (copy / "bindings-node/native" / name).write_text("For another platform.")
    listed = run(NODE, "-p", "Object.keys(require('./bindings-node/lib/platforms.js').PLATFORMS).join(' ')", cwd=REPO)
    for platform in listed.split():
        run(NODE, copy / "bindings-node/pack.js", folder, platform)
    run(NODE, REPO / "bindings-node/pack.js", folder)


@pytest.fixture(scope="session")
def tools(tmp_path_factory):
    """A PATH with Node, npm and a shell, and no Rust."""
    folder = tmp_path_factory.mktemp("tools")
    for name in ("node", "npm", "npx", "sh", "sed", "dirname", "uname"):
        (folder / name).symlink_to(shutil.which(name))
    return folder


@pytest.fixture(scope="session")
def registry(tools, tmp_path_factory):
    """Its URL. It has no uplink, so it serves nothing but these packages."""
    folder = tmp_path_factory.mktemp("registry")
    pack_every_platform(folder / "packed")
    port = free_port()
    settings = {
        "storage": "storage",
        "max_body_size": "500mb",
        "web": {"enable": False},
        "packages": {"**": {"access": "$all", "publish": "$all"}},
    }
    (folder / "config.json").write_text(json.dumps(settings))
    words = [TOOLS / ".bin/verdaccio", "--config", folder / "config.json", "--listen", f"127.0.0.1:{port}"]
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(words, env={"HOME": str(folder), "PATH": str(tools)}, stdout=log, stderr=log)
    try:
        assert comes_up(server, port), (folder / "log").read_text()
        url = f"http://127.0.0.1:{port}"
        (folder / ".npmrc").write_text(f"//127.0.0.1:{port}/:_authToken=anonymous\n")
        publisher = User(folder, tools, url)
        publisher.run(shutil.which("bash"), REPO / ".github/publish-npm.sh", folder / "packed")
        yield url
    finally:
        server.terminate()
        server.wait()


@pytest.fixture
def user(project, tools, registry):
    project.write("package.json", "{}")
    return User(project.home, tools, registry)
