"""Each command that PowerShell's own parser finds in a line, the reader has found. Lines come from a seeded grammar."""

import json
import os
import random
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from hookline import Hooks

PREFIX = Path(__file__).resolve().parents[3] / ".venv/powershell"
PROGRAMS = ["alpha", "beta", "Get-Gamma"]
WORDS = ["one.txt", "two", "sub/three"]
# For each line: whether it is valid, and its commands with their constant words. Nothing is run.
PARSE = """
$lines = [Console]::In.ReadToEnd() | ConvertFrom-Json
$found = foreach ($line in $lines) {
    $errors = $null
    $tree = [Management.Automation.Language.Parser]::ParseInput($line, [ref]$null, [ref]$errors)
    $commands = $tree.FindAll({ $args[0] -is [Management.Automation.Language.CommandAst] }, $true)
    $commands = foreach ($command in $commands) {
        $constants = $command.CommandElements.Where({ $_.GetType().Name -eq 'StringConstantExpressionAst' })
        $constants.Value -join "`t"
    }
    @{ valid = -not $errors; commands = @($commands) }
}
ConvertTo-Json -InputObject @($found) -Depth 6 -Compress
"""


class Grammar:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def word(self):
        word = self.random.choice(WORDS)
        spellings = [
            f"'{word}'",
            f'"{word}"',
            f"\u2018{word}\u2019",
            f"{word[:2]}''{word[2:]}",
            f'{word[:2]}"{word[2:]}"',
        ]
        return self.random.choice([word] * 4 + spellings + [f"@'\n{word}\n'@", f"`\n  {word}", f"<# note #> {word}"])

    def simple(self):
        name = self.random.choice(PROGRAMS)
        name = self.random.choice(
            [name] * 3 + [name.upper(), f"& '{name}'", f'&"{name}"', f". {name}", f"{name[:-1]}''a"]
        )
        words = [self.word() for _ in range(self.random.randrange(3))]
        return " ".join([name, *words]) + self.random.choice(["", "", "", " 2>&1", " > $null", " *>> out.log"])

    def line(self, depth):
        if depth == 0:
            return self.simple()
        a, b, c, d = self.line(depth - 1), self.line(self.random.randrange(depth)), self.simple(), self.simple()
        forms = [
            *(f"{a}{joint}{b}" for joint in ["; ", "\n", "\r\n", " # it's a note\n"]),
            *(f"{c}{joint}{d}" for joint in [" | ", " |\n", "\n| ", " && ", " || "]),
            f"if ({c}) {{ {a} }} elseif ($x -eq 'a;b') {{ {b} }} else {{ {d} }}",
            f"if($x){{{a}}}{c}",
            f"foreach ($f in {c}) {{ {a} }}",
            f"for ($i = 0; $i -lt 3; $i++) {{ {a} }}",
            f"do {{ {a} }} while ({c})",
            f"try {{ {a} }} catch [IO.IOException] {{ {b} }} finally {{ {c} }}",
            f"switch ({c}) {{ 'x' {{ {a} }} default {{ {b} }} }}",
            f"function Invoke-It($p) {{ {a} }}",
            f"{c} | ForEach-Object {{ {a} }}",
            f"{c} | % {{{a}}}",
            f"$x = {c}; {a}",
            f"[string[]]$x = @({a})",
            f"$x.Name += ({c}).Trim().Length",
            f"$table = @{{ a = {c}; b = 2 }}",
            f'"text $({c}) more"',
            f'Write-Host "it`"s $({c})" ({d})',
            f"& {{ {a} }}",
            f"$null = [Math]::Max(({c}), $({a}))",
            f"return {c}",
        ]
        return self.random.choice(forms)


@pytest.mark.parametrize("seed", range(3))
def test_what_powershell_parses_the_reader_found(project, seed):
    grammar = Grammar(seed)
    lines = [grammar.line(grammar.random.randrange(4)) for _ in range(400)]
    pwsh = shutil.which("pwsh") or PREFIX / "bin/pwsh"
    env = {**os.environ, "POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    env |= {"DOTNET_ROOT": str(PREFIX / "lib/dotnet")} if PREFIX.exists() else {}
    argv = [pwsh, "-NoProfile", "-File", project.write("parse.ps1", PARSE)]
    done = subprocess.run(argv, input=json.dumps(lines), env=env, capture_output=True, text=True, check=True)
    compared, missed = 0, []
    for line, parsed in zip(lines, json.loads(done.stdout), strict=True):
        commands = [command.split("\t") for command in parsed["commands"]]
        wanted = {shlex.join(words) for words in commands if words[0].lower() in map(str.lower, PROGRAMS)}
        if parsed["valid"] and wanted:
            rules = [{"id": it, "match": {"command": it}, "deny": "Found."} for it in wanted]
            verdict = Hooks(rules).check("PowerShell", {"command": line})
            missed += [(line, wanted - set(verdict.hooks))] if wanted != set(verdict.hooks) or verdict.failures else []
            compared += len(wanted)
    assert not missed, sorted(missed, key=lambda it: len(it[0]))[:5]
    assert compared > 600
