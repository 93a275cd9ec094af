# Hooks that only observe.
scenarios:
- name: an observed hook changes nothing
  files:
    hookline.yaml: |
      include: [trial.yaml]
      hooks:
        - {match: {command: git push}, ask: x, mode: observe}
        - {match: {command: git push --force}, deny: x}
        - {match: {tool: crash}, run: exit 1, mode: observe}
    trial.yaml: |
      mode: observe
      hooks:
        - {match: {command: npm install}, modify: {command: npm ci}}
        - {match: {command: ls}, approve: true}
  steps:
  - {send: git push, expect: {action: allow, ticket: null, observed: [ask]}}
  - {send: git push --force, expect: {action: deny, observed: [ask]}}
  - {send: npm install, expect: {action: allow, args: {command: npm install}, observed: [modify]}}
  - {send: ls, expect: {approved: false}}
  - {send: [crash, {}], expect: {action: allow, failures: [crashed]}}
  - {send: rm hookline.yaml, expect: ask}
