# always_run: a commit that only deletes a note passes no file names, yet may break a link.
# verbose: without it, pre-commit hides the warnings of a hook that passes.
# --pre-commit stands last, since any word after it that is a file's name is taken for one.

- id: memlint
  name: memlint
  description: Lint the agent memory in a commit, with all rules.
  entry: memlint check --stores-only --pre-commit
  language: python
  always_run: true
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: memlint-fix
  name: memlint --fix
  description: Lint, and make the mechanical repairs.
  entry: memlint check --fix --stores-only --pre-commit
  language: python
  always_run: true
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: memlint-compact
  name: memlint compact
  description: Lint, repair, and move changelog to the archive.
  entry: memlint compact --stores-only --pre-commit
  language: python
  always_run: true
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: memlint-frontmatter
  name: memlint (frontmatter)
  description: Check that frontmatter parses and fits its schema.
  entry: memlint check --select frontmatter --stores-only --pre-commit
  language: python
  always_run: true
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: memlint-content
  name: memlint (content)
  description: Find changelog dumps, run metrics, junk and copies.
  entry: memlint check --select content --stores-only --pre-commit
  language: python
  always_run: true
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: memlint-size
  name: memlint (size)
  description: Find files and indexes that are too big.
  entry: memlint check --select size --stores-only --pre-commit
  language: python
  always_run: true
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: memlint-paths
  name: memlint (paths)
  description: Find broken links, and one repository under two paths.
  entry: memlint check --select paths --stores-only --pre-commit
  language: python
  always_run: true
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"

- id: memlint-mirror
  name: memlint (mirror)
  description: Fail when a config folder and its copy differ.
  # An edit in the copy is in no commit, so this hook compares the whole pair every time.
  entry: memlint check --select mirror --ignore unreadable-file --declare-mirror --stores-only --quiet
  language: python
  pass_filenames: false
  always_run: true
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
