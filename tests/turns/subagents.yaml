# An agent that a tool runs.

- name: a subagent's calls are covered, in its parent's session
  needs: [subagents]
  policy: [{ match: { path: vendor/ }, deny: Vendor is off limits. }, { on: PostToolUse, redact: true }]
  listen: [PreToolUse]
  steps:
    - prompt: Go.
      model: &delegates [[delegate: {}]]
      child: [[read: vendor/x], [read: secret]]
      expect:
        ran: [read secret]
        child_read: [Vendor is off limits., token]
        never_read: [$KEY]
        sessions: 1
        events:
          - { event: PreToolUse, agent_id: { present: false } }
          - { event: PreToolUse, agent_id: { present: true } }
          - { event: PreToolUse, agent_id: { present: true } }

- name: a subagent's task is no prompt, and its end is no stop
  needs: [subagents, turn]
  listen: [SessionStart, UserPromptSubmit, Stop]
  steps:
    - prompt: Go.
      model: *delegates
      expect: { events: [SessionStart, UserPromptSubmit, Stop] }

- name: a subagent acts for its parent's user
  needs: [subagents]
  options: { user: { id: u1 } }
  listen: [PreToolUse]
  steps:
    - prompt: Go.
      model: *delegates
      child: [[read: a]]
      expect: { events: [{ event: PreToolUse, user: { id: u1 } }, { event: PreToolUse, user: { id: u1 } }] }

- name: a subagent is given context and sent back
  needs: [subagent_events]
  policy: [{ on: SubagentStart, context: Be careful. }, { on: SubagentStop, deny: Look again. }]
  steps:
    - prompt: Go.
      model: *delegates
      child: [Nothing., Something.]
      expect: { child_read: [Be careful., Look again.], model_read: [Something.] }

- name: a subagent's held call pauses the run
  needs: [subagent_pause]
  policy: [&prod { match: { path: prod/ }, ask: Production needs sign-off. }]
  steps:
    - prompt: Go.
      model: *delegates
      child: [[write: prod/db]]
      expect: { end: paused, ran: [], pending: [prod/db] }
    - restart: {}
    - resume: approve
      expect: { ran: [write prod/db], pending: [] }

- name: a subagent that cannot pause is told the ticket
  needs: [subagents]
  lacks: [subagent_pause]
  policy: [*prod]
  steps:
    - prompt: Go.
      model: *delegates
      child: [[write: prod/db]]
      expect: { ran: [], pending: [prod/db], child_read: [$TICKET] }

- name: an approval lasts while the subagent that it started is paused
  needs: [subagent_pause]
  policy: [*prod, { match: { tool: "*delegate" }, ask: A subagent costs money. }]
  steps:
    - prompt: Go.
      model: *delegates
      expect: { end: paused, pending: [delegate] }
    - resume: approve
      child: [[write: prod/db]]
      expect: { end: paused, pending: [prod/db] }
    - resume: approve
      expect: { ran: [write prod/db], pending: [] }

- name: a hook on a subagent's stop that is added after attaching is heard
  needs: [subagent_events]
  steps:
    - prompt: Go.
    - register: [{ on: SubagentStop, answer: { action: deny, reason: Look again. } }]
    - prompt: Go on.
      model: *delegates
      expect: { child_read: [Look again.] }
