"""Each way of installing gives a working package and the native command, outside the checkout.

The builds use the dev profile and share `target/packaging`. HOOKLINE_BUILD_PROFILE and CARGO_TARGET_DIR override those.
"""

import json
import os
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from installing import BUILDER, REPO, assert_works, run

NPM_INSTALL = ["npm", "install", "--no-audit", "--no-fund"]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The files that git would commit now, in a repository of their own."""
    copy = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=REPO).split("\0"):
        if (REPO / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPO / name, copy / name)
    run("git", "init", "--quiet", cwd=copy)
    run("git", "add", "--all", cwd=copy)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    run("git", *author, "commit", "--quiet", "--message=Snapshot", cwd=copy)
    return copy


@pytest.fixture(scope="module")
def dist(repository, tmp_path_factory):
    """With no option, `build` makes the sdist and then makes the wheel from it."""
    folder = tmp_path_factory.mktemp("dist")
    # The files in an sdist have an old date, so cargo would take an earlier build for theirs.
    profile = BUILDER["HOOKLINE_BUILD_PROFILE"]
    crates = [f"--package={name}" for name in ("hookline", "hookline-postgres", "hookline-command", "hookline-python")]
    run("cargo", "clean", "--profile", profile, *crates, cwd=repository)
    run(sys.executable, "-m", "build", "--outdir", folder, repository)
    return folder


@pytest.fixture(scope="module")
def tarball(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tarball")
    run("npm", "pack", "--pack-destination", folder, cwd=repository)
    return only(folder, "*.tgz")


@pytest.fixture
def no_rust(project):
    """An environment in which cargo and rustc fail."""
    for name in ("cargo", "rustc"):
        folder = project.write(f"../no-rust/{name}", "#!/bin/sh\nexit 1\n").parent
    return {**BUILDER, "PATH": os.pathsep.join([str(folder), BUILDER["PATH"]])}


def only(folder, pattern):
    [found] = folder.glob(pattern)
    return found


def new_venv(project, version=None):
    python = f"python{version}" if version else sys.executable
    run(python, "-m", "venv", project.home / "venv", env={**BUILDER, "PYENV_VERSION": version or ""})
    return project.home / "venv" / "bin"


def assert_python_works(project, scripts):
    assert_works(project, scripts / "hookline", scripts / "python", "demo.py")


def assert_node_works(project):
    assert_works(project, project.root / "node_modules/.bin/hookline", shutil.which("node"), "demo.mjs")
    run("node", "-e", "require('hookline').Hooks.load('hookline.yaml')")
    assert {path.name for path in (project.root / "node_modules").glob("[!.]*")} == {"hookline"}


def test_pip_installs_from_git_and_builds_the_core_once(project, repository):
    scripts = new_venv(project)
    log = run(scripts / "pip", "install", "--verbose", f"git+{repository.as_uri()}")
    assert log.count("Compiling hookline v") == 1
    assert_python_works(project, scripts)


def test_pip_installs_the_sdist(project, dist):
    scripts = new_venv(project)
    run(scripts / "pip", "install", "--no-cache-dir", only(dist, "*.tar.gz"))
    assert_python_works(project, scripts)


@pytest.mark.parametrize("version", ["3.10", "3.13"])
def test_one_wheel_serves_each_python_without_rust(project, dist, no_rust, version):
    scripts = new_venv(project, version)
    run(scripts / "pip", "install", "--no-index", only(dist, "*-cp310-abi3-*.whl"), env=no_rust)
    assert_python_works(project, scripts)


def test_the_wheel_holds_its_types_and_licence_and_no_strays(dist):
    with zipfile.ZipFile(only(dist, "*.whl")) as wheel:
        names = [Path(name) for name in wheel.namelist()]
    assert {"py.typed", "_native.pyi", "LICENSE"} <= {name.name for name in names}
    assert all(name.parts[0].startswith("hookline") and name.suffix != ".pyc" for name in names)


def test_npm_installs_from_git(project, repository):
    project.write("package.json", "{}")
    run(*NPM_INSTALL, f"git+{repository.as_uri()}")
    assert_node_works(project)


def test_npm_installs_the_tarball_without_rust(project, tarball, no_rust):
    project.write("package.json", "{}")
    run(*NPM_INSTALL, "--offline", tarball, env=no_rust)
    assert_node_works(project)


def test_the_tarball_holds_every_export(tarball):
    exports = json.loads((REPO / "package.json").read_text())["exports"]
    files = [file for entry in exports.values() for file in (entry.values() if isinstance(entry, dict) else [entry])]
    with tarfile.open(tarball) as archive:
        assert {file.replace("./", "package/", 1) for file in files} <= set(archive.getnames())


def test_a_missing_addon_says_what_to_run(project, tarball):
    project.write("package.json", "{}")
    run(*NPM_INSTALL, "--offline", tarball)
    shutil.rmtree(project.root / "node_modules/hookline/bindings-node/native")
    assert "npm install" in run("node", "-e", "require('hookline')", code=1)


def test_the_crates_package(repository):
    crates = [f"--package={name}" for name in ("hookline", "hookline-postgres", "hookline-command")]
    run("cargo", "package", "--locked", *crates, cwd=repository)
