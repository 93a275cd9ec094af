# Whose conversation a call belongs to, and what is remembered of it.

- name: an approval crosses no conversation
  policy: [&prod { match: { path: prod/ }, ask: Production needs sign-off. }]
  steps: &two_conversations
    - prompt: Go.
      model: [[write: prod/db]]
      expect: { end: any, ran: [], pending: [prod/db] }
    - approve: {}
    - prompt: Go.
      conversation: other
      model: [[write: prod/db]]
      expect: { end: any, ran: [], tickets: [approved, pending] }

- name: an approval crosses no conversation that has no id
  anonymous: true
  policy: [*prod]
  steps: *two_conversations

- name: a conversation is one session, and another is another
  listen: [PreToolUse]
  steps:
    - { prompt: Go., model: [[read: a]] }
    - { prompt: Go on., model: [[read: b]], expect: { sessions: 1 } }
    - { prompt: Go., conversation: other, model: [[read: c]], expect: { sessions: 2 } }

- name: the session and the user can be given
  options: { session_id: s1, user: { id: u1, role: manager } }
  listen: [PreToolUse, PostToolUse]
  steps: &identified
    - prompt: Go.
      model: [[read: a]]
      expect:
        events:
          - { event: PreToolUse, session_id: s1, user: { id: u1, role: manager } }
          - { event: PostToolUse, session_id: s1, user: { id: u1, role: manager } }

- name: the session and the user can be functions
  options: { session_id: { function: s1 }, user: { function: { id: u1, role: manager } } }
  listen: [PreToolUse, PostToolUse]
  steps: *identified

- name: a guard stays armed in its own conversation
  policy: [&armed { id: armed, match: { tool: "*write" }, after: { path: untrusted }, deny: Not after that page. }]
  steps:
    - &arm { prompt: Go., model: [[read: untrusted]], expect: { ran: [read untrusted] } }
    - &stopped { prompt: Go on., model: [[write: a]], expect: { ran: [], model_read: [Not after that page.] } }
    - { prompt: Go., conversation: other, model: [[write: a]], expect: { ran: [write a] } }

- name: a guard is armed again from the history in a new process
  needs: [history]
  store: memory
  policy: [*armed]
  steps: [*arm, restart: {}, *stopped]

- name: a call in the history that armed nothing arms nothing in a new process
  needs: [history]
  store: memory
  policy: [*armed]
  steps:
    - { prompt: Go., model: [[read: notes]] }
    - restart: {}
    - { prompt: Go on., model: [[write: a]], expect: { ran: [write a] } }

- name: a session starts once in a process, also if its conversation has history
  needs: [turn, continues]
  store: memory
  policy: [{ on: SessionStart, context: Welcome. }]
  listen: [SessionStart]
  steps:
    - { prompt: Go., expect: { events: [{ event: SessionStart, source: startup }], model_read: [Welcome.] } }
    - restart: { policy: [{ on: SessionStart, context: Welcome back. }] }
    - { prompt: Go on., expect: { events: [{ event: SessionStart, source: resume }], model_read: [Welcome back.] } }

- name: a later prompt starts no session
  needs: [history, turn]
  listen: [SessionStart, UserPromptSubmit]
  steps:
    - { prompt: Go., expect: { events: [SessionStart, UserPromptSubmit] } }
    - { prompt: Go on., expect: { events: [{ event: UserPromptSubmit, prompt: Go on. }] } }

- name: a conversation that has no id is resumed in a new process
  needs: [own_answers, anonymous_pauses]
  anonymous: true
  streams: both
  policy: [*prod]
  steps:
    - { prompt: Go., model: [[write: prod/db]], expect: { end: paused } }
    - restart: {}
    - { resume: approve, expect: { ran: [write prod/db], pending: [] } }
