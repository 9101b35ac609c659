"""The plugin against the type declarations of both versions of opencode."""

import os


def test_it_fits_the_real_types(folder, home):
    modules = home / "node_modules"
    modules.symlink_to(os.environ["HOST_NODE_MODULES"])
    (home / "package.json").write_text('{"type": "module"}')
    folder.memlint("hook", "install", "opencode")
    options = "--noEmit --allowJs --checkJs --strict --skipLibCheck --module nodenext --target es2022 --types node"
    plugin = home / ".config/opencode/plugins/memlint.js"
    done = folder.run(
        "node", modules / "typescript/bin/tsc", *options.split(), "--typeRoots", modules / "@types", plugin
    )
    assert done.returncode == 0, done.stdout
