# hookline reads this file before and after each of an agent's tool calls. Edit it freely.
#   hookline check --shell 'cat .env'    see what it decides, and why
#   hookline packs git                   read a pack's rules
#   hookline lint                        find hooks that cannot fire

# To leave out one rule, write: { pack: git, except: [git/stash-drop] }
use:
  - secrets     # credential files, and credentials in calls and results
  - files       # wiping a system, a disk, a repository or a folder outside the project
  - git         # discarding work and rewriting shared history
  - shell       # running what was just downloaded or decoded
  - cloud       # destroying infrastructure and data in hosted services
  - containers  # deleting volumes and cluster resources
  - database    # dropping, emptying or resetting a database
  - publish     # publishing to a registry
  # - read-only # approves commands that only inspect; it needs `hookline trust`

# Your own rules go here.
# hooks:
#   - match: { path: vendor/, access: write }
#     deny: vendor/ is generated. Change the source instead.
