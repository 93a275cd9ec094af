"""What the packaging tests share."""

import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

REPO = Path(__file__).resolve().parents[3]
TOOLS = Path(__file__).with_name("node_modules")
# Taken before a test's scratch HOME hides the settings of cargo, pip and npm.
BUILDER = {"HOOKLINE_BUILD_PROFILE": "dev", "CARGO_TARGET_DIR": str(REPO / "target" / "packaging"), **os.environ}
BUILDER.pop("PYTHONPATH", None)


def run(*words, cwd=None, env=BUILDER, code=0, input=""):
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    done = subprocess.run(words, cwd=cwd, env=env, input=input, **output)
    assert done.returncode == code, done.stdout[-6000:]
    return done.stdout


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def comes_up(server, port):
    """Whether the process comes to listen on the port before it ends."""
    while server.poll() is None:
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return True
        time.sleep(0.2)
    return False


class User:
    """Someone with Node, a registry and nothing else."""

    def __init__(self, home, tools, registry):
        self.env = {"HOME": str(home), "PATH": str(tools), "NEXT_TELEMETRY_DISABLED": "1"}
        settings = {"registry": registry, "audit": "false", "fund": "false", "update_notifier": "false"}
        self.env |= {f"npm_config_{name}": value for name, value in settings.items()}

    def run(self, *words, **options):
        return run(*words, env=self.env, **options)


def assert_works(project, command, *demo):
    shutil.copytree(REPO / "examples" / "demo", project.root, dirs_exist_ok=True)
    user = {"HOME": str(project.home), "PATH": os.defpath}
    shown = run(*demo, env=user)
    for verdict in ("deny: vendor/ is off limits.", "npm ci", "deny: Finish the code"):
        assert verdict in shown
    assert not command.read_bytes().startswith(b"#!"), "the command is a launcher, not the native program"
    assert "off limits" in run(command, "check", "-c", "hookline.yaml", "--shell", "cat vendor/a", env=user, code=2)
