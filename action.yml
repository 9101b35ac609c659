name: memlint
description: Lint the memory that AI coding agents keep in Markdown, with annotations and a job summary.
branding:
  icon: book-open
  color: purple

inputs:
  path:
    description: The folders or files to check, one on each line.
    default: "."
  args:
    description: More options for `memlint check`, such as `--strict --ignore size`.
    default: ""
  only-new:
    description: Report only what the change introduced. `true`, `false`, or `auto`, which is true on a pull request.
    default: auto
  sarif-file:
    description: Also write the findings to this SARIF file.
    default: ""

outputs:
  errors:
    description: The number of errors reported.
    value: ${{ steps.memlint.outputs.errors }}
  warnings:
    description: The number of warnings reported.
    value: ${{ steps.memlint.outputs.warnings }}

runs:
  using: composite
  steps:
    - name: Find a Python
      id: python
      continue-on-error: true # It has no build for some systems; their own python3 is tried then.
      uses: actions/setup-python@v7
      with:
        python-version: "3.11 - 3.14"
        update-environment: false

    # -I keeps the checked repository off the import path, so a branch's own `click.py` or `pip/` never runs.
    - name: Run memlint
      id: memlint
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_ONLY_NEW: ${{ inputs.only-new }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        trap 'printf "errors=1\nwarnings=0\n" >> "$GITHUB_OUTPUT"' ERR
        venv="${RUNNER_TEMP:-$(mktemp -d)}/memlint-venv"
        # Outside a hosted runner's tool cache, setup-python's Linux builds do not find their own libpython.
        lib="${PYTHON%/*}/../lib"
        if [ -n "$PYTHON" ] && compgen -G "$lib/libpython3*.so*" >/dev/null; then
          export LD_LIBRARY_PATH="$lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        fi
        "$PYTHON" -I -c "" 2>/dev/null || PYTHON=python3
        [ -d "$venv" ] || "$PYTHON" -I -m venv "$venv"
        python="$venv/bin/python"
        [ -x "$python" ] || python="$venv/Scripts/python.exe"
        "$python" -I -m pip install --quiet --no-compile --disable-pip-version-check "$GITHUB_ACTION_PATH"
        trap - ERR
        "$python" -I -m memlint.cli.action
