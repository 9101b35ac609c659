import json
import os
import shutil
from pathlib import Path

import pytest

from harness import DUMP, PROJECT, Folder
from syncing import APP

PLUGIN = ".config/opencode/plugins/memlint.js"
NODE = shutil.which("node")
MODULES = Path(os.environ.get("PLUGIN_NODE_MODULES", PROJECT / "node_modules")).absolute()
PACKAGES = ("@opencode-ai/plugin", "typescript", "@types/node")

needs_node = pytest.mark.skipif(
    not (NODE and all((MODULES / package).is_dir() for package in PACKAGES)),
    reason=f"needs node, and PLUGIN_NODE_MODULES set to a node_modules folder with {', '.join(PACKAGES)}",
)


@pytest.fixture
def user(folder, home):
    """A home with the plugin, and with the packages that opencode would put beside it."""
    assert "Installed" in folder.memlint("hook", "install", "opencode").stdout
    (home / "node_modules").symlink_to(MODULES)
    shutil.copy(Path(__file__).with_name("drive_plugin.mjs"), home)
    return Folder(home).write({"package.json": '{"type": "module"}'})


def drive(user, memory, **variables):
    texts = ["- Prices are stored in cents.", *(DUMP.format(n=n).replace("export", f"tab{n}") for n in range(3))]
    arguments = (user.root / PLUGIN, user.root, memory.root / APP, *texts)
    done = user.run(NODE, "drive_plugin.mjs", *arguments, env={**os.environ, **variables})
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_install_is_idempotent_and_reversible_and_spares_a_strangers_file(folder, user):
    assert "Already" in folder.memlint("hook", "install", "opencode").stdout
    folder.memlint("hook", "install", "opencode", "--remove")
    assert not (user.root / PLUGIN).exists()
    user.write({PLUGIN: "// mine"})
    assert folder.memlint("hook", "install", "opencode").returncode == 2 and user.read(PLUGIN) == "// mine"


@needs_node
def test_it_fits_the_real_types(user):
    options = "--noEmit --allowJs --checkJs --strict --skipLibCheck --module nodenext --target es2022 --types node"
    done = user.run(NODE, MODULES / "typescript/bin/tsc", *options.split(), PLUGIN)
    assert done.returncode == 0, done.stdout


@needs_node
def test_it_sets_memory_up_and_advises_without_memlint_on_the_path(user, memory, remote):
    told = drive(user, memory, PATH=os.path.dirname(shutil.which("git")), OPENCODE_MEMORY_REMOTE=str(remote))
    assert told["exports"] == 1 and "[6/6]" in told["setup"]
    assert told["write"] == told["read"] == "Done."
    assert [told[tool].count("changelog-dump") for tool in ("edit", "apply_patch")] == [1, 1]


@needs_node
def test_a_missing_memlint_fails_no_tool_call(user, memory):
    user.write({PLUGIN: user.read(PLUGIN).replace('INSTALLED = ["', 'INSTALLED = ["/gone')})
    told = drive(user, memory.write({APP: ""}), PATH="")
    assert told["edit"] == "Done." and "did not succeed" in told["setup"]
