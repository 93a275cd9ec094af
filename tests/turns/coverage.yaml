# Hooks that cannot fire in a framework.

- name: a guard that cannot fire is refused
  policy: [&trees { id: trees, on: WorktreeCreate, deny: No worktrees. }]
  steps:
    - prompt: Go.
      expect: { end: { policy_error: "`trees`" }, requests: 0 }

- name: a guard can be accepted as unenforced, and any other hook is warned of
  policy: [*trees, { id: tidy, on: WorktreeRemove, run: "true" }]
  options: { unenforced: [trees] }
  steps:
    - prompt: Go.
      expect: { warns: ["`tidy`"], never_warns: ["`trees`"] }

- name: a rule that would hold a stop is refused
  policy: [{ id: sign-off, on: Stop, ask: Someone must look first. }]
  steps:
    - prompt: Go.
      expect: { end: { policy_error: "`sign-off`" }, requests: 0 }

- name: a stop rule is refused where nothing reports a stop
  lacks: [turn]
  policy: [{ id: tests, on: Stop, deny: Run the tests. }]
  steps:
    - prompt: Go.
      expect: { end: { policy_error: "`tests`" }, requests: 0 }

- name: a guard on model requests is refused where nothing reports them
  lacks: [before_model]
  policy: [{ id: budget, on: BeforeModel, deny: Over budget. }]
  steps:
    - prompt: Go.
      expect: { end: { policy_error: "`budget`" }, requests: 0 }

- name: a rule that names a tool or an argument that no tool has is warned of
  needs: [schemas]
  policy:
    - { id: plural, match: { tool: releases }, deny: No releases. }
    - { id: misspelt, match: { tool: release, args: { forse: true } }, deny: No forced releases. }
    - { id: sound, match: { tool: release, args: { force: true } }, deny: No forced releases. }
  steps:
    - prompt: Go.
      model: [[read: a]]
      expect: { warns: [releases, forse], never_warns: ["`sound`"] }
