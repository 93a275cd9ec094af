"""The Windows build of the command, and a Wine machine to run it on."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
REPO = HERE.parents[2]
TARGET = "x86_64-pc-windows-gnu"
COMMAND = r"C:\hookline\hookline.exe"
POWERSHELL = REPO / ".venv/powershell"
TOOLS = ["echo", "cat", "sleep", "true", "false", "python3", "node"]
# Git for Windows puts only its `cmd` folder on the PATH.
STAND_INS = {
    "tools": TOOLS,
    "Git/cmd": ["git"],
    "Git/bin": ["sh", "bash"],
    "PowerShell 7": ["pwsh"],
    "PowerShell 5": ["powershell"],
}
WITH_GIT = r"C:\tools;C:\Git\cmd;C:\windows\system32"


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def build_command():
    # A folder of its own keeps the flags below from making the Linux build stale.
    folder = REPO / os.environ.get("CARGO_TARGET_DIR", "target") / "windows"
    cargo = ["cargo", "build", "--locked", "--target", TARGET, "--target-dir", folder, "-p", "hookline-command"]
    cargo.append("--no-default-features")
    env = {**os.environ, "AWS_LC_SYS_PREBUILT_NASM": "1"}
    if not Path(output("rustc", "--print", "target-libdir", "--target", TARGET)).is_dir():
        version = output("rustc", "--version").split()[1]
        source = (REPO / f".venv/rust-src-{version}/lib/rustlib/src/rust/library").resolve()
        env |= {"RUSTC_BOOTSTRAP": "1", "__CARGO_TESTS_ONLY_SRC_ROOT": str(source)}
        cargo.append("-Zbuild-std")
    subprocess.run(cargo, cwd=REPO, env=env, check=True)
    return folder / TARGET / "debug/hookline.exe"


def compile_c(name, to, *flags):
    output("x86_64-w64-mingw32-gcc", HERE / "programs" / name, "-o", to, *flags)


class Machine:
    """A scratch Wine prefix, with hookline in `C:\\hookline` and the stand-ins in their folders."""

    def __init__(self, folder, command):
        self.drive = folder / "drive_c"
        self.variables = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "LANG": "C.UTF-8",
            "WINEPREFIX": str(folder),
            # Without these errors, Wine exits 1 in silence when it cannot lay out a process.
            "WINEDEBUG": "-all,err+virtual,err+module",
            # Otherwise Wine offers to download .NET and a browser.
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
            "STAND_IN_PYTHON": sys.executable,
            "STAND_IN_SCRIPT": str(HERE / "programs/stand_in.py"),
            "STAND_IN_PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}:{POWERSHELL}/bin",
            "POWERSHELL_TELEMETRY_OPTOUT": "1",
            "POWERSHELL_UPDATECHECK": "Off",
            **({"DOTNET_ROOT": str(POWERSHELL / "lib/dotnet")} if POWERSHELL.exists() else {}),
        }
        # Wine's own services start here and stay, since they would hold a test's pipes open.
        self.manage("wineserver", "--persistent")
        self.manage("wine", "wineboot", "--init")
        (self.drive / "hookline").mkdir()
        shutil.copy(command, self.drive / "hookline")
        compile_c("random.c", self.drive / "windows/system32/bcryptprimitives.dll", "-shared", "-ladvapi32")
        compile_c("launch.c", self.drive / "launch.exe", "-municode")
        compile_c("stand_in.c", self.drive / "stand_in.exe", "-municode")
        for place, names in STAND_INS.items():
            (self.drive / place).mkdir(parents=True)
            for name in names:
                shutil.copy(self.drive / "stand_in.exe", self.drive / place / f"{name}.exe")
        self.launcher = ["wine", r"C:\launch.exe"]

    def manage(self, *command):
        quiet = subprocess.DEVNULL
        subprocess.run(command, env=self.variables, stdin=quiet, stdout=quiet, stderr=quiet, check=True, timeout=600)

    def stop(self):
        """Ends the processes of this prefix, and no others."""
        self.manage("wineserver", "--kill")

    def new_home(self):
        return Path(tempfile.mkdtemp(prefix="me", dir=self.drive / "users"))

    def path(self, path):
        return f"C:/{path.relative_to(self.drive)}"

    def backslashed(self, path):
        return self.path(path).replace("/", "\\")

    def environment(self, home, words, variables):
        """What has the launcher run `words` for the user of `home`."""
        profile = self.backslashed(home)
        own = {"PATH": WITH_GIT, "USERPROFILE": profile, "HOOKLINE_MANAGED": rf"{profile}\managed.yaml"}
        own |= {"APPDATA": rf"{profile}\AppData\Roaming", "LOCALAPPDATA": rf"{profile}\AppData\Local", **variables}
        given = {f"WINDOWS_{name}": value for name, value in own.items()}
        return {**self.variables, **given, "LAUNCH": subprocess.list2cmdline(words)}
