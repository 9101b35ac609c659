# always_run: a commit that only deletes a note passes no file names, yet may break a link.
- id: memlint
  name: memlint
  description: Lint the agent memory in a commit.
  entry: memlint check --stores-only --pre-commit
  language: python
  always_run: true
  require_serial: true
- id: memlint-fix
  name: memlint --fix
  description: Lint, and make the mechanical repairs.
  entry: memlint check --stores-only --pre-commit --fix
  language: python
  always_run: true
  require_serial: true
- id: memlint-mirror
  name: memlint (mirror)
  description: Fail when a config folder and its copy differ.
  entry: memlint check --stores-only --pre-commit --select mirror --declare-mirror
  language: python
  always_run: true
  require_serial: true
