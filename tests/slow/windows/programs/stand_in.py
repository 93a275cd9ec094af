"""The Linux half of stand_in.c: becomes the Linux program of the same name, with drive C: in place of its paths."""

import ctypes
import os
import re
import resource
import signal
import sys

DRIVE = os.environ["WINEPREFIX"] + "/drive_c"
SET_SIGNAL_AT_PARENTS_DEATH = 1


def on_linux(text):
    text = text.replace("\\", "/") if text.startswith("C:\\") else text
    return re.sub(r"\bC:(?=/)", DRIVE, text)


def main(stdin, stdout, stderr, folder, program, *rest):
    # Windows cannot see this process, so it has to end with the stand-in, and must not fill the disk until then.
    ctypes.CDLL(None).prctl(SET_SIGNAL_AT_PARENTS_DEATH, signal.SIGKILL)
    name = program.rpartition("\\")[2].removesuffix(".exe")
    if name == "cat":
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 26, 1 << 26))
    for number, descriptor in enumerate([stdin, stdout, stderr]):
        os.dup2(int(descriptor), number)
    os.chdir(on_linux(folder))
    end = rest.index("--")
    variables = {name: on_linux(value) for name, _, value in (entry.partition("=") for entry in rest[:end]) if name}
    variables |= {"PATH": variables["STAND_IN_PATH"], "HOME": variables["USERPROFILE"], "PLAYED": program}
    name = "pwsh" if name == "powershell" else name
    os.execvpe(name, [name, *map(on_linux, rest[end + 1 :])], variables)


main(*sys.argv[1:])
