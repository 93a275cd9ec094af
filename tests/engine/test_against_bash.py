"""What real bash runs, the shell reader has found. Lines come from a seeded grammar, and programs are stubs."""

import os
import random
import shlex
import shutil
import subprocess

import pytest

from hookline import Hooks

PROGRAMS = ["alpha", "beta", "gamma"]
FILES = ["one.txt", "two.txt", "sub/three.txt"]
# A stub records its name, its folder and its words. `gamma` fails, so that both sides of `&&` and `||` are met.
STUB = '#!/bin/sh\nprintf "%s\\n" "${0##*/}\t$PWD\t$*" >> "$LOG"\n[ "${0##*/}" != gamma ]\n'


class Grammar:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.names = 0

    def spell(self, word):
        cut = self.random.randrange(1, len(word))
        start, end = word[:cut], word[cut:]
        escaped = f"$'\\x{ord(word[0]):02x}{word[1:]}'"
        spellings = [f"'{word}'", f'"{word}"', f"{start}''{end}", f"{start}\\{end}", f"{start}\\\n{end}", escaped]
        spellings += [f"$(echo {word})", f'"$(printf %s {word})"', f"${{UNSET:-{word}}}", f"{start}{{{end},{end}}}"]
        return self.random.choice([word] * 6 + spellings)

    def file(self):
        name = self.random.choice(FILES)
        return self.random.choice([self.spell(name), f"./{name}", f"../{name}", f"sub/../{name}", "t?o.*", "$PWD/x"])

    def simple(self):
        words = [self.spell(self.random.choice(PROGRAMS)), *(self.file() for _ in range(self.random.randrange(3)))]
        wrapper = self.random.choice([""] * 5 + ["env A=1 ", "timeout 9 ", "nice -n 1 ", "command ", "A=1 ", "nohup "])
        return (
            wrapper + " ".join(words).replace("$PWD", '"$PWD"') + self.random.choice(["", "", " 2>&1", " </dev/null"])
        )

    def line(self, depth):
        if depth == 0:
            return self.simple()
        a, b = self.line(depth - 1), self.line(self.random.randrange(depth))
        self.names += 1
        name, program, file = f"N{self.names}", self.random.choice(PROGRAMS), self.file()
        forms = [
            *(f"{a}{joint}{b}" for joint in ["; ", " && ", " || ", "\n", " # note\n"]),
            f"{{ {a}; }} | {{ {b}; }}",
            f"( {a} )",
            f"cd sub && {a}",
            f"cd sub; {a}; cd ..; {b}",
            f"( cd sub; {a} ); {b}",
            f"if {a}; then {b}; else {self.simple()}; fi",
            f"while {a}; do {b}; break; done",
            f"case x in y) {a};; x|z) {b};; esac",
            f"for {name} in {file} {self.file()}; do {program} ${name}; done",
            f'{name}={self.spell(self.random.choice(FILES))}; {a}; {program} "${name}"',
            f"{name}={program}; ${name} {file}",
            f'f{name}() {{ {program} "$@"; {a}; }}; f{name} {file}',
            f'echo "$( {a} )" >/dev/null',
            f"cat <( {a} )",
            f"bash -c {shlex.quote(a)}",
            f"eval {shlex.quote(a)}",
            f"printf %s {shlex.quote(a)} | bash",
            f"{{ bash <<'{name}'\n{a}\n{name}\n}}",
            f"{{ cat >/dev/null <<{name}\n$( {a} )\n{name}\n}}",
            f"echo {self.random.choice(FILES)} | xargs {program}",
        ]
        return self.random.choice(forms)


class LoopGrammar(Grammar):
    """Loops that test their file. A wrong outcome would hide a file that bash does hand to a program."""

    def pattern(self):
        return self.random.choice(["one.txt", "two.txt", "'two.txt'", "t*", "*.txt", "*", '"*"', "?ne*", "@(x|y)", "x"])

    def comparison(self):
        negation, operator = self.random.choice(["", "! "]), self.random.choice(["=", "==", "!="])
        return negation + self.random.choice(["$f", '"$f"', "$g"]) + f" {operator} {self.pattern()}"

    def test(self):
        a, b, c = self.comparison(), self.comparison(), self.comparison()
        forms = [f"[[ {a} ]]", f"! [[ {a} ]]", f"[[ {a} || {b} && {c} ]]", f"[[ ( {a} || {b} ) && {c} ]]", "gamma"]
        return self.random.choice([*forms, f"[ {a} ]", f"test {a}"])

    def body(self, depth):
        if depth == 0:
            return self.random.choice(["alpha $f", 'beta "$g"', "continue", "continue 2", "break", "(continue)", "f=x"])
        a, b, test = self.body(depth - 1), self.body(self.random.randrange(depth)), self.test()
        end = self.random.choice([";;", ";;", ";&", ";;&"])
        forms = [
            f"{a}; {b}",
            f"{test} && {a}; {b}",
            f"{test} || {{ {a}; }} && {b}",
            f"if {test}; then {a}; fi; {b}",
            f"if {test}; then {a}; elif {self.test()}; then {b}; else {self.body(0)}; fi",
            f"case $f in {self.pattern()}|{self.pattern()}) {a}{end} {self.pattern()}) {b};; esac; {self.body(0)}",
            f"until {test}; do ( {a} ); break; done; {b}",
            # The reader does not carry a variable from one round into the next.
            f"for g in *.txt; do {a.replace('f=x', 'gamma')}; done; {b}",
        ]
        return self.random.choice(forms)

    def line(self, depth):
        return f"shopt -s extglob\nfor f in *.txt; do g=x; {self.body(depth + 1)}; done"


@pytest.mark.parametrize(("kind", "least"), [(Grammar, 200), (LoopGrammar, 50)])
@pytest.mark.parametrize("seed", range(int(os.environ.get("BASH_SEEDS", "4"))))
def test_what_bash_runs_the_reader_found(project, seed, kind, least):
    stubs, log, root = project.home / "stubs", project.home / "log", project.home / "work" / "project"
    for program in PROGRAMS:
        project.write(stubs / program, STUB)
    for name in FILES:
        project.write(root / name, "")
    env = {"PATH": f"{stubs}:/usr/bin:/bin", "LOG": str(log), "HOME": str(project.home)}
    grammar, compared = kind(seed), 0
    for _ in range(100):
        line = grammar.line(grammar.random.randrange(4))
        log.write_text("")
        bash = [shutil.which("bash"), "-c", line]
        subprocess.run(bash, cwd=root, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
        wanted = set()
        for program, folder, words in (row.split("\t") for row in log.read_text().splitlines()):
            wanted.add(("command", program))
            wanted.update(
                ("path", os.path.normpath(f"{folder}/{word}" if word[0] != "/" else word)) for word in words.split()
            )
        # A rule would read these characters as a glob of its own.
        rules = [
            {"id": value, "match": {field: value}, "deny": "Found."}
            for field, value in wanted
            if not set(value) & set("?{")
        ]
        found = Hooks(rules, root=root).check("Bash", {"command": line}).hooks
        assert sorted(found) == sorted(rule["id"] for rule in rules), line
        compared += len(rules)
    assert compared > least
