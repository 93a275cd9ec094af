# Limits, the end of a run, and masking on the way to the model.

- name: a limit counts the calls that ran, and can end the run
  needs: [halt]
  policy: [{ match: { path: a }, limit: { max: 2 }, deny: You are repeating yourself., halt: true }]
  steps:
    - prompt: Go.
      model: [[read: a], [read: a], [read: a], [read: b]]
      expect: { end: halted, ran: [read a, read a], requests: 3 }

- name: a prompt is masked for good, or else refused
  needs: [turn]
  policy: [{ on: UserPromptSubmit, redact: true }]
  steps:
    - { prompt: Use $KEY today., expect: { end: halted, never_read: [$KEY] } }
    - { prompt: Go on., expect: { never_read: [$KEY] } }

- name: the model reads a masked prompt
  needs: [replace_prompt]
  policy: [{ on: UserPromptSubmit, redact: true }, { on: UserPromptSubmit, context: Be brief. }]
  steps:
    - { prompt: Use $KEY today., expect: { in_order: ["Use [REDACTED] today.", Be brief.], never_read: [$KEY] } }

- name: a model request is masked
  needs: [before_model]
  policy: [{ on: BeforeModel, redact: true }]
  steps:
    - prompt: Use $KEY today.
      model: [[read: secret]]
      expect: { model_read: ["Use [REDACTED] today.", "token [REDACTED]"], never_read: [$KEY] }

- name: a limit that cannot end the run still refuses its calls
  lacks: [halt]
  policy: [{ match: { path: a }, limit: { max: 2 }, deny: You are repeating yourself., halt: true }]
  steps:
    - prompt: Go.
      model: [[read: a], [read: a], [read: a]]
      expect: { ran: [read a, read a], model_read: [You are repeating yourself.] }

- name: a budget counts the calls in the history of a conversation that is resumed in a new process
  needs: [history]
  store: memory
  policy: [{ match: { tool: write }, limit: { max: 1 }, deny: Only one. }]
  steps:
    - { prompt: Go., model: [[write: a]], expect: { ran: [write a] } }
    - restart: {}
    - { prompt: Go on., model: [[write: b]], expect: { model_read: [Only one.] } }
