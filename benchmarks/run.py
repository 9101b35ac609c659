"""Time memlint beside its peers: `python benchmarks/run.py [--store DIR] [PART...]`.

docs/performance.md has the method.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import mirror_pair
import stores
from shapes import SHAPES
from timing import Command, Seconds, best_times, peak_megabytes

PEER_CONFIG = {
    "version": 1,
    "corpus_root": ".",
    "profiles": {
        "all": {
            "include": ["**/*.md"],
            "checks": {
                "frontmatter": {
                    "required_keys": ["title", "tags", "summary", "created", "updated", "importance", "related"]
                },
                "links": True,
                "structure": {"max_line_length": 500},
            },
        }
    },
}
PEERS = {
    "memory-lint": ["--config", "memory-lint.yaml", "--corpus-root", "."],
    "vaultlint": ["."],
    "rumdl": ["check", "--no-cache", "."],
}
UNCACHED = ["memlint", "--no-cache"]
IDENTITY = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
SINCE = ["--since", "HEAD"]
# A whole start varies by more than the safety net costs, so that is timed without the choosing of passages.
READ_NOTES = """
import memlint.cli.memory, memlint.commands.context
from memlint.commands.context_sources import Options, find_sources
place, sources = find_sources(None, Options())
[source.snapshot.data(name) for source in sources for name in source.snapshot.names]
"""
SAFETY_NET = "from memlint.hooks.agent_net import at_start; at_start(place, sources, Options())"
# What is timed, and what it is compared with.
RATIOS = (
    ("memlint --no-cache", "memory-lint"),
    ("memlint --no-cache, one file", "memory-lint, one file"),
    ("memlint, unchanged", "rumdl"),
    ("--since HEAD --no-cache, one note changed", "memlint --no-cache"),
)


class Bench:
    """What the parts share: the command line's choices, and the times so far."""

    def __init__(self, store: Path | None, notes: int, rounds: int | None) -> None:
        self.store, self.notes, self.rounds = store, notes, rounds
        self.times: dict[str, Seconds] = {}

    def make_store(self, root: Path) -> Path:
        """Commit the store to be timed at `root`, and return a note of ordinary size."""
        if self.store is None:
            note = stores.many_notes(root, self.notes)
        else:
            shutil.copytree(self.store, root, ignore=shutil.ignore_patterns(".git"), ignore_dangling_symlinks=True)
            notes = sorted(root.rglob("*.md"), key=lambda path: (path.stat().st_size, path))
            note = notes[len(notes) // 2]
        commit(root)
        return note

    def show(self, title: str, commands: dict[str, Command], rounds: int, memory: tuple[str, ...] = ()) -> None:
        python = Command([sys.executable, "-c", "pass"], Path.cwd())
        times = best_times({"python -c pass": python, **commands}, self.rounds or rounds)
        self.times |= times
        print(f"\n{title:46}{'wall':>12}{'CPU':>12}")
        for name, (wall, cpu) in times.items():
            peak = f"{peak_megabytes(commands[name]):6.0f} MB" if name in memory else ""
            print(f"  {name:44}{wall * 1000:9,.0f} ms{cpu * 1000:9,.0f} ms{peak}", flush=True)

    def show_ratios(self) -> None:
        if rows := [row for row in RATIOS if {*row} <= self.times.keys()]:
            print(f"\n{'Ratios':68}{'wall':>6}{'CPU':>6}")
        for ours, theirs in rows:
            wall, cpu = (a / b for a, b in zip(self.times[ours], self.times[theirs], strict=True))
            print(f"  {f'{ours} / {theirs}':66}{wall:6.2f}{cpu:6.2f}")


def with_peers(root: Path) -> dict[str, Command]:
    (root / "memory-lint.yaml").write_text(json.dumps(PEER_CONFIG))
    if missing := [peer for peer in PEERS if not shutil.which(peer)]:
        print(f"Not installed, so not timed: {', '.join(missing)}")
    peers = {peer: Command([peer, *words], root) for peer, words in PEERS.items() if peer not in missing}
    return {"memlint --no-cache": Command(UNCACHED, root), **peers}


def commit(root: Path) -> None:
    for words in (["init", "-q"], ["add", "-A"], [*IDENTITY, "commit", "-qm", "save"]):
        subprocess.run(["git", *words], cwd=root, check=True, capture_output=True)


def add_entry(note: Path) -> None:
    note.write_bytes(note.read_bytes() + b"- Locks must be taken in order.\n")


def small(bench: Bench, scratch: Path) -> None:
    changed = bench.make_store(many := scratch / "many")
    alone = (one := scratch / "one") / changed.relative_to(many)
    alone.parent.mkdir(parents=True)
    shutil.copy(changed, alone)
    commit(one)
    add_entry(changed)
    hook = ["memlint", "check", "--stores-only", "--pre-commit", str(changed.relative_to(many))]
    commands = {f"{name}, one file": command for name, command in with_peers(one).items()} | {
        "one changed file of the store, as a hook": Command(hook, many),
    }
    for name in ("main.py", "docs/guide.md"):
        for event in ("PreToolUse", "PostToolUse"):
            write = {"file_path": str(scratch / name), "content": "x"}
            call = json.dumps({"hook_event_name": event, "tool_name": "Write", "tool_input": write}).encode()
            commands[f"hook claude, {event}, {name}"] = Command(["memlint", "hook", "claude"], scratch, call)
    bench.show("One file", commands, 30)


def large(bench: Bench, scratch: Path) -> None:
    bench.make_store(root := scratch / "store")
    add_entry(bench.make_store(edited := scratch / "edited"))
    best_times({"fill the cache": Command(["memlint"], edited)}, 1)
    commands = with_peers(root) | {
        "memlint, unchanged": Command(["memlint"], root),
        "--since HEAD --no-cache, one note changed": Command([*UNCACHED, *SINCE], edited),
        "--since HEAD, one note changed": Command(["memlint", *SINCE], edited),
    }
    bench.show(f"{len(list(root.rglob('*.md'))):,} files", commands, 5, memory=("memlint --no-cache",))


def huge(bench: Bench, scratch: Path) -> None:
    stores.many_notes(root := scratch / "store", 10 * bench.notes)
    commit(root)
    commands = {"memlint --no-cache, ten times the files": Command(UNCACHED, root)}
    bench.show(f"{10 * bench.notes:,} files", commands, 1, memory=tuple(commands))


def jobs(bench: Bench, scratch: Path) -> None:
    def bloat() -> None:
        shutil.rmtree(scratch / "incident", ignore_errors=True)
        stores.one_note(scratch / "incident", stores.bloated(623_000))

    env = mirror_pair.build(scratch / "mirror")
    commands = {
        "compact, a 623 KB note": Command(["memlint", "compact", "--no-cache"], scratch / "incident", before=bloat),
        "mirror, 1,000 files and 1,000 commits": Command(["memlint", "mirror"], scratch / "mirror/project", env=env),
    }
    bench.show("Single jobs", commands, 5)


def start(bench: Bench, scratch: Path) -> None:
    """What the safety net adds to an agent's start."""
    (project := scratch / "project").mkdir()
    (project / "main.py").write_text("")
    commit(project)
    (memory := scratch / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(project)) / "memory").mkdir(parents=True)
    rng = random.Random(1)
    for number in range(200):
        text = stores.body(rng, stores.LANGUAGES[number % 3], 2000)
        (memory / f"note{number}.md").write_text(f"---\nname: note{number}\ntype: project\n---\n{text}", "utf-8")
    (memory / "MEMORY.md").write_text("".join(f"- [Note {n}](note{n}.md)\n" for n in range(200)))
    commands = {
        "context --hook claude": Command(["memlint", "context", "--hook", "claude"], project),
        "its imports and reads": Command([sys.executable, "-c", READ_NOTES], project),
        "the same, and the safety net": Command([sys.executable, "-c", READ_NOTES + SAFETY_NET], project),
    }
    bench.show("A start with 200 unchanged notes", commands, 20)


def saves(bench: Bench, scratch: Path) -> None:
    def stage_entry(root: Path, note: Path) -> None:
        lesson = f"Locks on shard {note.stat().st_size} must be taken in order."
        with note.open("a", encoding="utf-8") as file:
            file.write(
                f"- [2026-03-04, PR#7] {lesson}\n- [2026-03-04, PR#7] Added the export button. Merged to main.\n"
            )
        subprocess.run(["git", "add", "-A"], cwd=root, check=True)

    notes = {"a note of the store": (scratch / "many", bench.make_store(scratch / "many"))}
    stores.one_note(full := scratch / "full", stores.body(random.Random(1), "ru", 98_000))
    commit(full)
    notes["a note near its limit"] = full, full / "repos/app.md"
    commands = {}
    for name, (root, note) in notes.items():
        subprocess.run(["memlint", "hook", "install", "git"], cwd=root, check=True, capture_output=True)
        for label, flags in (("no hooks", ["-c", f"core.hooksPath={scratch / 'none'}"]), ("hooks", [])):
            words = ["git", *IDENTITY, *flags, "commit", "-qm", "save"]
            commands[f"{name}, {label}"] = Command(words, root, before=partial(stage_entry, root, note))
    bench.show("A commit of one lesson and one dump", commands, 10)
    for name in notes:
        added = bench.times[f"{name}, hooks"].wall - bench.times[f"{name}, no hooks"].wall
        print(f"  The hooks add {added:.2f} s to {name}.")


def growth(bench: Bench, scratch: Path) -> None:
    commands = {}
    for size in (1_200_000, 12_000_000):
        for kind, text in (("knowledge", stores.body(random.Random(1), "ru", size)), ("dumps", stores.bloated(size))):
            stores.one_note(scratch / f"{kind}{size}", text)
            commands[f"{size / 1e6:g} MB of {kind}"] = Command(UNCACHED, scratch / f"{kind}{size}")
    bench.show("One large file", commands, 1, memory=tuple(commands))


def shapes(bench: Bench, scratch: Path) -> None:
    rows = []
    for number, (name, make) in enumerate(SHAPES.items()):
        commands = {}
        for size in (100_000, 1_000_000):
            stores.one_note(root := scratch / f"{number}-{size}", make(size))
            commands[str(size)] = Command([*UNCACHED, "--config", str(scratch / "small.toml")], root)
        (scratch / "small.toml").write_text("max-file-size = 1000\n")  # so that both sizes are also compacted
        short, long = (seconds.wall for seconds in best_times(commands, 1).values())
        rows.append((long, long / short, name))
    print(f"\n{len(rows)} hostile shapes: the time for 1 MB, and its ratio to that for 0.1 MB")
    for seconds, ratio, name in [*sorted(rows, reverse=True)[:5], max(rows, key=lambda row: row[1])]:
        print(f"  {name:44}{seconds * 1000:9,.0f} ms {ratio:8.1f} x")


PARTS = {part.__name__: part for part in (small, large, huge, jobs, saves, start, growth, shapes)}


def main() -> None:
    parser = argparse.ArgumentParser(description="Time memlint beside its peers.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (default: all)")
    parser.add_argument("--store", type=Path, metavar="DIR", help="time `small` and `large` on a copy of this store")
    parser.add_argument("--notes", type=int, default=2000, help="the size of the made-up store (default: 2000)")
    parser.add_argument("--rounds", type=int, help="instead of each part's own number")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    if given.store and not any(given.store.rglob("*.md")):
        parser.error(f"{given.store} has no Markdown files")
    if given.notes < 1 or (given.rounds or 0) < 0:
        parser.error("--notes and --rounds must be positive")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    bench = Bench(given.store, given.notes, given.rounds)
    for chosen in given.parts or (("small", "large") if given.store else PARTS):
        with tempfile.TemporaryDirectory() as folder:
            os.environ |= {"HOME": folder, "XDG_CACHE_HOME": f"{folder}/cache", "XDG_STATE_HOME": f"{folder}/state"}
            PARTS[chosen](bench, Path(folder).resolve())
    bench.show_ratios()


if __name__ == "__main__":
    main()
