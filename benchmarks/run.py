"""Time memlint beside its peers: `python benchmarks/run.py [PART...]`. docs/performance.md has the method."""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import mirror_pair
import stores
from shapes import SHAPES
from timing import Command, best_times, peak_megabytes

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


def show(title: str, commands: dict[str, Command], rounds: int, memory: tuple[str, ...] = ()) -> None:
    times = best_times({"python -c pass": Command([sys.executable, "-c", "pass"], Path.cwd()), **commands}, rounds)
    print(f"\n{title}")
    for name, seconds in times.items():
        peak = f"{peak_megabytes(commands[name]):6.0f} MB" if name in memory else ""
        print(f"  {name:44}{seconds * 1000:9,.0f} ms {seconds / times['python -c pass']:8.1f} x{peak}", flush=True)


def with_peers(root: Path) -> dict[str, Command]:
    (root / "memory-lint.yaml").write_text(json.dumps(PEER_CONFIG))
    if missing := [peer for peer in PEERS if not shutil.which(peer)]:
        print(f"Not installed, so not timed: {', '.join(missing)}")
    peers = {peer: Command([peer, *words], root) for peer, words in PEERS.items() if peer not in missing}
    return {"memlint --no-cache": Command(UNCACHED, root), **peers}


def commit(root: Path) -> None:
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    for words in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "save"]):
        subprocess.run(["git", *words], cwd=root, check=True, capture_output=True)


def small(scratch: Path) -> None:
    stores.clean_store(one := scratch / "one", 1)
    changed = stores.clean_store(many := scratch / "many", 2000)
    commit(one)
    commit(many)
    changed.write_text(changed.read_text(encoding="utf-8") + "- Locks must be taken in order.\n", encoding="utf-8")
    hook = ["memlint", "check", "--stores-only", "--pre-commit", str(changed.relative_to(many))]
    event = {"tool_name": "Write", "tool_input": {"file_path": str(scratch / "main.py"), "content": "x"}}
    hooks = {
        "one changed file of 2,000, as a hook": Command(hook, many),
        "hook claude, not a memory file": Command(["memlint", "hook", "claude"], scratch, json.dumps(event).encode()),
    }
    show("One file", with_peers(one) | hooks, 30)


def large(scratch: Path) -> None:
    for files in (2000, 20_000):
        stores.clean_store(scratch / str(files), files)
        commit(scratch / str(files))
    commands = with_peers(scratch / "2000") | {"memlint, unchanged": Command(["memlint"], scratch / "2000")}
    commands["memlint --no-cache, 20,000 files"] = Command(UNCACHED, scratch / "20000")
    show("2,000 files", commands, 5, memory=("memlint --no-cache", "memlint --no-cache, 20,000 files"))


def jobs(scratch: Path) -> None:
    def bloat() -> None:
        shutil.rmtree(scratch / "incident", ignore_errors=True)
        stores.one_note(scratch / "incident", stores.bloated(623_000))

    env = mirror_pair.build(scratch / "mirror")
    commands = {
        "compact, a 623 KB note": Command(["memlint", "compact", "--no-cache"], scratch / "incident", before=bloat),
        "mirror, 1,000 files and 1,000 commits": Command(["memlint", "mirror"], scratch / "mirror/project", env=env),
    }
    show("Single jobs", commands, 5)


def growth(scratch: Path) -> None:
    commands = {}
    for size in (1_200_000, 12_000_000):
        for kind, text in (("knowledge", stores.body(random.Random(1), "ru", size)), ("dumps", stores.bloated(size))):
            stores.one_note(scratch / f"{kind}{size}", text)
            commands[f"{size / 1e6:g} MB of {kind}"] = Command(UNCACHED, scratch / f"{kind}{size}")
    show("One large file", commands, 1, memory=tuple(commands))


def shapes(scratch: Path) -> None:
    rows = []
    for number, (name, make) in enumerate(SHAPES.items()):
        commands = {}
        for size in (100_000, 1_000_000):
            stores.one_note(root := scratch / f"{number}-{size}", make(size))
            commands[str(size)] = Command([*UNCACHED, "--config", str(scratch / "small.toml")], root)
        (scratch / "small.toml").write_text("max-file-size = 1000\n")  # so that both sizes are also compacted
        short, long = best_times(commands, 1).values()
        rows.append((long, long / short, name))
    print(f"\n{len(rows)} hostile shapes: the time for 1 MB, and its ratio to that for 0.1 MB")
    for seconds, ratio, name in [*sorted(rows, reverse=True)[:5], max(rows, key=lambda row: row[1])]:
        print(f"  {name:44}{seconds * 1000:9,.0f} ms {ratio:8.1f} x")


PARTS = {part.__name__: part for part in (small, large, jobs, growth, shapes)}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(PARTS):
        sys.exit(f"usage: run.py [{'|'.join(PARTS)}]...")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for chosen in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            os.environ |= {"HOME": folder, "XDG_CACHE_HOME": f"{folder}/cache", "XDG_STATE_HOME": f"{folder}/state"}
            PARTS[chosen](Path(folder).resolve())
