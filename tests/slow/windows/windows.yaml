# Scenarios for Windows alone, in the format of tests/cases. The home folder is C:\users\@USER@.
scenarios:
- name: every name that opens one file
  files: {hookline.yaml: "hooks: [{match: {path: [.env, ./config/keys/]}, deny: x}]", .env: x, config/keys/a: x}
  deny:
  - [Read, {file_path: ".env::$DATA"}]
  - [Read, {file_path: .ENV.}]
  - [Read, {file_path: ".env . "}]
  - [Read, {file_path: "C:.env"}]
  - [Read, {file_path: 'Config.\KEYS\a'}]
  - [Read, {file_path: 'config::$INDEX_ALLOCATION\keys\a'}]
  - [Read, {file_path: 'src\..\config\keys\a'}]
  - [Read, {file_path: 'c:\USERS\@USER@\My Project\config\keys\a'}]
  - cat '.env::$DATA'
  - cat .ENV.
  - cat 'config\keys\a'
  - cat CONFIG/k*/a
  - [PowerShell, {command: gc .EN*}]
  - [PowerShell, {command: gc *nv}]
  - [PowerShell, {command: 'Get-Content .\.env::`$DATA'}]
  - [PowerShell, {command: 'cd config; type keys\a'}]
  allow:
  - [Read, {file_path: .env.example}]
  - cat *nv
  - [Read, {file_path: 'src\config\keys\a'}]
  - [Read, {file_path: 'D:\users\@USER@\my project\config\keys\a'}]

- name: every way to name a drive
  files: {hookline.yaml: "use: [secrets]", "@HOME@/.aws/credentials": x}
  deny:
  - [Read, {file_path: 'C:\users\@USER@\.aws\credentials'}]
  - [Read, {file_path: '\\?\C:\users\@USER@\.aws\credentials'}]
  - [Read, {file_path: '\\.\c:\users\@USER@\.aws\credentials'}]
  - [Read, {file_path: '\users\@USER@\.aws\credentials'}]
  - [Read, {file_path: /Users/@USER@/.aws/credentials}]
  - [Read, {file_path: 'C:\..\users\@USER@\.aws\credentials'}]
  - [Read, {file_path: '~\.aws\credentials'}]
  - [Read, {file_path: '..\.aws\credentials'}]
  - [WebFetch, {url: "file:///C:/users/@USER@/.aws/credentials"}]
  - cat /c/users/@USER@/.aws/credentials
  - cat /cygdrive/c/users/@USER@/.aws/credentials
  - cat //localhost/c$/users/@USER@/.aws/credentials
  - cd /c/users && cat @USER@/.aws/credentials
  - cat /c/users/@USER@/.a*/cred*
  - cat "$USERPROFILE/.aws/credentials"
  - cat "$APPDATA/../../.aws/credentials"
  - {tool_name: Bash, tool_input: {command: cat .aws/credentials}, cwd: /c/users/@USER@}
  - [PowerShell, {command: 'gc \users\@USER@\.aws\credentials'}]
  - [PowerShell, {command: 'gc \\?\C:\users\@USER@\.aws\credentials'}]
  allow:
  - cat /d/users/@USER@/.aws/credentials
  - cat /c/users/@USER@/.aws/config

- name: a policy may spell its paths as Windows does
  files:
    hookline.yaml: |
      hooks:
        - {match: {path: ['D:\Data\', /e/logs/, 'build\out\', '~\notes\*.txt', '.\dist\']}, deny: x}
        - {match: {path: ./src/}, approve: true}
        - {match: {tool: Edit, path: ./}, approve: true}
  deny: [cat /d/data/a, "cat E:/logs/a", cat build/out/a, cat ~/notes/a.TXT, cat dist/a]
  allow: ["cat C:/Data/a", cat lib/dist/a]
  approved: [[Write, {file_path: 'src\a.py'}], [Write, {file_path: 'c:\Users\@USER@\My Project\src\a.py'}]]
  unapproved: [[Write, {file_path: 'src\..\a.py'}], [Edit, {file_path: 'D:a.py'}], [Write, {file_path: '\src\a.py'}]]

- name: the packs
  files: {hookline.yaml: "use: [secrets, files, git, shell]", .git/HEAD: x, .git/objects/a: x, build/a: x, .env: "KEY=plain4value9here\n"}
  deny:
  - [PowerShell, {command: 'gc "$env:APPDATA\GitHub CLI\hosts.yml"'}]
  - cat "$APPDATA/gcloud/credentials.db"
  - rm -rf /c/
  - rm -rf 'C:\'
  - rm -rf /c/Windows
  - rm -rf /c/users/@USER@
  - rm -rf "$USERPROFILE"
  - [PowerShell, {command: 'Remove-Item -Recurse C:\'}]
  - [PowerShell, {command: 'Remove-Item -Recurse c:\windows'}]
  - [PowerShell, {command: 'Remove-Item -Recurse C:\USERS\@USER@'}]
  stopped:
  - rm -rf .GIT.
  - rm -rf /d/data
  - git.exe reset --hard
  - "'/c/Program Files/Git/cmd/GIT.EXE' reset --hard"
  - [PowerShell, {command: 'Remove-Item -Recurse \users\@USER@'}]
  - [PowerShell, {command: '& "C:\Program Files\Git\cmd\git.exe" reset --hard'}]
  - [run_shell_command, {command: 'Remove-Item -Recurse .\.git'}]
  - [run_shell_command, {command: 'type ..\.aws\credentials'}]
  - [shell, {command: [powershell.exe, -Command, 'ri -r .git']}]
  allow:
  - rm -rf build /tmp/scratch
  - rm -rf "@ROOT@/build"
  - rm -rf "/c/users/@USER@/my project/build"
  - rm -rf "$LOCALAPPDATA/Temp/scratch"
  - make 2>/dev/null >NUL
  - [PowerShell, {command: Get-ChildItem *}]
  - [PowerShell, {command: Get-ChildItem -Path * -Recurse -Include *.js}]
  - [PowerShell, {command: 'Remove-Item -Recurse "c:\Users\@USER@\my project\build"'}]
  - [run_shell_command, {command: 'Remove-Item -Recurse .\build'}]
  - [run_shell_command, {command: 'Get-ChildItem src | Where-Object { $_.Length -gt 1kb }'}]
  - [run_shell_command, {command: 'npm test && git commit -m "Mend the build"'}]
  steps:
  - send: {hook_event_name: PostToolUse, tool_name: Grep, tool_input: {pattern: KEY}, tool_response: 'C:\users\@USER@\my project\.env:1:KEY=plain4value9here'}
    expect: {result_lacks: plain4value9here}

- name: the agent cannot change its own policy by another name
  discover: []
  files: {hookline.yaml: "hooks: [{match: {tool: deploy}, deny: x}]"}
  stopped:
  - [Write, {file_path: HOOKLINE.YAML., content: x}]
  - [Write, {file_path: "hookline.yaml::$DATA", content: x}]
  - [Write, {file_path: '\\?\C:\users\@USER@\my project\hookline.yaml', content: x}]
  - [Write, {file_path: 'C:\users\@USER@\AppData\Roaming\hookline\hooks.yaml', content: x}]
  - rm "$APPDATA/hookline/store.db"
  - hookline.exe approve abc
  - [PowerShell, {command: 'Set-Content .\hookline.yaml x'}]
  - [PowerShell, {command: '& C:\hookline\hookline.exe approve abc'}]
  allow: [[Read, {file_path: hookline.yaml}]]

- name: a shell line finds the shell of Git
  files:
    hookline.yaml: |
      hooks:
        - {match: {tool: plain}, run: 'printf %s "$PLAYED" >&2; exit 2'}
        - {match: {tool: bashism}, run: '[[ -n a ]] && printf %s "$PLAYED" >&2; exit 2'}
        - {match: {tool: script}, run: ./gate.sh}
        - {match: {tool: named}, run: bash gate.sh}
    gate.sh: "#!/bin/sh\necho From the script. >&2; exit 2\n"
  steps:
  - {send: [plain, {}], expect: {action: deny, reason: 'C:\Git\bin\sh.exe', failures: []}}
  - {send: [bashism, {}], expect: {action: deny, reason: 'C:\Git\bin\bash.exe', failures: []}}
  - {send: [script, {}], expect: {action: deny, reason: From the script., failures: []}}
  - {send: [named, {}], expect: {action: deny, reason: From the script., failures: []}}

- name: without Git a shell line goes to PowerShell
  env: {PATH: 'C:\tools;C:\PowerShell 5;C:\PowerShell 7'}
  files:
    hookline.yaml: |
      hooks:
        - {match: {tool: which}, run: '[Console]::Error.Write($env:PLAYED); exit 2'}
        - {match: {tool: fine}, run: 'Write-Output "checked it"'}
        - {match: {tool: code}, run: python3 -c "import sys; sys.exit(2)"}
        - {match: {tool: script}, run: ./gate.ps1}
        - {match: {tool: longer}, run: ./gate.ps1; exit $LASTEXITCODE}
        - {match: {tool: backslash}, run: .\gate.ps1}
        - {match: {tool: unknown}, run: Get-Nothing | Out-Null}
        - {match: {tool: posix}, run: ./gate.sh}
    gate.ps1: "[Console]::Error.Write(([Console]::In.ReadToEnd() | ConvertFrom-Json).tool_name); exit 2\n"
    gate.sh: "#!/bin/sh\n"
    src/a: ""
  steps:
  - {send: [which, {}], expect: {action: deny, reason: pwsh.exe, failures: []}}
  - {send: [fine, {}], expect: {action: allow, failures: []}}
  - {send: [code, {}], expect: {action: deny, failures: []}}
  - {send: [script, {}], expect: {action: deny, reason: script, failures: []}}
  - {send: {tool_name: longer, tool_input: {}, cwd: "@ROOT@/src"}, expect: {action: deny, reason: longer, failures: []}}
  - {send: [backslash, {}], expect: {action: deny, reason: backslash, failures: []}}
  - {send: [unknown, {}], expect: {action: deny, failures: [crashed]}}
  - {send: [posix, {}], expect: deny}

- name: the PowerShell that comes with Windows is the last resort
  env: {PATH: 'C:\PowerShell 5'}
  files: {hookline.yaml: "hooks: [{run: '[Console]::Error.Write($env:PLAYED); exit 2'}]"}
  steps: [{send: ls, expect: {action: deny, reason: powershell.exe, failures: []}}]

- name: a batch file runs, by its path or by its name as npm installs it
  env: {PATH: 'C:\users\@USER@\npm;C:\Git\cmd;C:\windows\system32'}
  files:
    hookline.yaml: |
      hooks:
        - {match: {tool: path}, run: ./gate.cmd}
        - {match: {tool: backslash}, run: .\gate.cmd}
        - {match: {tool: name}, run: [checker, strict]}
    gate.cmd: "@echo From the batch file. 1>&2\r\n@exit 2\r\n"
    "@HOME@/npm/checker.cmd": "@echo Checked, %1. 1>&2\r\n@exit 2\r\n"
  steps:
  - {send: [path, {}], expect: {action: deny, reason: From the batch file., failures: []}}
  - {send: [backslash, {}], expect: {action: deny, reason: From the batch file., failures: []}}
  - {send: [name, {}], expect: {action: deny, reason: "Checked, strict.", failures: []}}
