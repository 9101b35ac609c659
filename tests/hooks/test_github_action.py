"""The steps of action.yml, run as the runner would, in a shallow clone of a repository on disk."""

import json
import os
import re
import sys
from typing import NamedTuple

import pytest
import yaml

from harness import DUMP, GOTCHA, PROJECT, Folder, note, posix_only

pytestmark = posix_only("starts bash, which on Windows may be WSL's")

ACTION = yaml.safe_load((PROJECT / "action.yml").read_text("utf-8"))
[STEP] = [step for step in ACTION["runs"]["steps"] if "run" in step]
APP, OTHER = "technical/app.md", "technical/other.md"
OLD, NEW = DUMP.format(n=1), DUMP.format(n=2).replace("export button", "billing page")


class Job(NamedTuple):
    code: int
    log: str
    outputs: dict
    summary: str


class Runner:
    """`main` has an old fault in each note. `topic` adds one, and then `main` fixes one."""

    def __init__(self, temp):
        self.temp = temp
        self.origin = origin = Folder(temp / "origin").commit({APP: note(OLD), OTHER: note(DUMP.format(n=3))})
        self.fork_point = self.sha("HEAD")
        origin.git("checkout", "-qb", "topic")
        origin.commit({APP: note(f"{NEW}\n{OLD}")}).commit({"click.py": "raise SystemExit(0)\n"})
        origin.git("checkout", "-q", "main")
        origin.commit({OTHER: note(GOTCHA)}).commit({"technical/later.md": note(DUMP.format(n=4))})
        origin.git("checkout", "-qb", "merge")
        origin.git("merge", "-q", "--no-edit", "topic")
        # The event may name an older base than the one that GitHub merged into.
        self.pull = {"pull_request": {"base": {"sha": self.sha("main~1")}, "head": {"sha": self.sha("topic")}}}

    def sha(self, ref):
        return self.origin.git("rev-parse", ref).strip()

    def check_out(self, branch):
        self.branch, self.workspace = branch, Folder(self.temp / "workspace")
        self.origin.git("clone", "-q", "--depth=1", "--branch", branch, self.origin.root.as_uri(), self.workspace.root)
        return self

    def run(self, event_name, event, install_from=None, **inputs):
        """Without `install_from`, only the step's last line runs, with the memlint of this environment."""
        values = {
            f"inputs.{name}": inputs.get(name.replace("-", "_"), spec["default"])
            for name, spec in ACTION["inputs"].items()
        }
        values["steps.python.outputs.python-path"] = sys.executable
        files = {name: self.temp / name for name in ("GITHUB_EVENT_PATH", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
        for name, path in files.items():
            path.write_text(json.dumps(event) if name == "GITHUB_EVENT_PATH" else "")
        variables = {name: values[re.fullmatch(r"\$\{\{ (.*) \}\}", value)[1]] for name, value in STEP["env"].items()}
        variables |= {**files, "GITHUB_EVENT_NAME": event_name, "GITHUB_REF": f"refs/heads/{self.branch}"}
        variables |= {"RUNNER_TEMP": self.temp, "GITHUB_ACTION_PATH": install_from or "", "python": sys.executable}
        script = STEP["run"] if install_from else STEP["run"].splitlines()[-1]
        done = self.workspace.run("bash", "-eo", "pipefail", "-c", script, env={**os.environ, **variables})
        outputs = dict(line.split("=") for line in files["GITHUB_OUTPUT"].read_text("utf-8").splitlines())
        return Job(done.returncode, done.stdout + done.stderr, outputs, files["GITHUB_STEP_SUMMARY"].read_text("utf-8"))


@pytest.fixture
def runner(tmp_path):
    return Runner(tmp_path)


def test_it_installs_itself_and_reports_what_a_pull_request_introduced(runner, checkout):
    job = runner.check_out("merge").run("pull_request", runner.pull, checkout.root, sarif_file="out/memlint.sarif")
    assert (job.code, job.outputs) == (1, {"errors": "1", "warnings": "0"}), job.log
    assert re.findall(r"(?m)^::error file=(.*?),line=(\d+)", job.log) == [(APP, "10")]
    assert all(text in job.summary for text in ("1 new error", "memlint compact", f"| +{len(NEW) + 1} B |"))
    assert len(json.loads(runner.workspace.read("out/memlint.sarif"))["runs"][0]["results"]) == 1


def test_a_checkout_of_the_branch_itself_is_compared_with_where_it_forked(runner):
    assert runner.check_out("topic").run("pull_request", runner.pull).outputs["errors"] == "1"


def test_pushes(runner):
    runner.check_out("topic")
    repository = {"repository": {"default_branch": "main"}}
    assert runner.run("push", {"before": runner.fork_point, **repository}).outputs["errors"] == "3"
    for before, errors in ((runner.sha("topic~1"), "0"), ("0" * 40, "1"), ("f" * 40, "1")):
        assert runner.run("push", {"before": before, **repository}, only_new="true").outputs["errors"] == errors


def test_without_its_base_a_pull_request_is_told_so_and_gets_every_finding(runner):
    runner.check_out("merge").workspace.git("remote", "remove", "origin")
    job = runner.run("pull_request", runner.pull)
    assert (job.code, job.outputs["errors"], "::warning" in job.log, "no base" in job.summary) == (1, "3", True, True)


def test_inputs_are_data(runner):
    runner.check_out("merge").workspace.write({"my $(notes)/memory-bank/a.md": f"{GOTCHA}\n{GOTCHA}\n"})
    inputs = {"path": "my $(notes)", "only_new": "false"}
    assert runner.run("pull_request", runner.pull, **inputs)[::2] == (0, {"errors": "0", "warnings": "1"})
    assert runner.run("pull_request", runner.pull, args="--strict --select 'content'", **inputs).code == 1


@pytest.mark.parametrize("inputs", [{"path": "gone"}, {"args": "--nonsense"}, {"args": "'"}, {"only_new": "maybe"}])
def test_a_run_that_cannot_do_its_job_fails_and_says_why(runner, inputs):
    job = runner.check_out("merge").run("push", {}, **inputs)
    assert (job.code, job.outputs["errors"], job.log[:7], "could not run" in job.summary) == (2, "1", "::error", True)


def test_the_yaml_fits_its_schemas_and_keeps_expressions_out_of_the_shell(folder):
    workflows = sorted((PROJECT / ".github/workflows").glob("*.yml"))
    for schema, files in (("github-actions", [PROJECT / "action.yml"]), ("github-workflows", workflows)):
        done = folder.run("check-jsonschema", "--builtin-schema", f"vendor.{schema}", *files)
        assert done.returncode == 0, done.stdout
    assert "${{" not in STEP["run"]
