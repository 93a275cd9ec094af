# What of tests/cases cannot be played under Wine: whole `scenarios`, or single `calls` by their scenario.
- reason: Wine shows a link as the file that it leads to, and can make no link of its own.
  calls:
    "dialects: an allow rule approves no more than the agent would": [[Write, {file_path: notes/config}]]
    "matching: one folder, every shell spelling": [cat third/config.yaml]
    "matching: one folder, every tool": [[write_file, {file_path: third/not-yet-there.txt, content: x}]]
    "spellings: a folder, through the shell's grammar":
    - (cd src; cat ../third/config.yaml)
    - cat hop/config.yaml
    - echo x > dangling
    - cat src/up/../config.yaml
    - cd src/up && ls
    "spellings: a file name, on every route": [cat settings]
    "spellings: an approval covers the whole line or nothing": [[Read, {file_path: src/out}]]
    "spellings: reading is told from writing, and filters from files": ["touch a{1..99} b{1..99} third/new"]

- reason: The children of the stand-in shell are Linux processes, which `taskkill` cannot see.
  scenarios: ["engine: a timeout stops the whole process group"]
