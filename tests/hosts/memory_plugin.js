// Stands in for opencode-memory. Like the real `memory_save`, it answers "Synced" even when the commit fails.
import { spawnSync } from "node:child_process";

const description = "Commit the memory folder.";

function save() {
  const options = { cwd: process.env.OPENCODE_MEMORY_DIR };
  spawnSync("git", ["add", "-A"], options);
  spawnSync("git", ["commit", "-m", "memory: sync"], options);
  return "Synced";
}

export default {
  id: "memory",
  server: async () => ({ tool: { memory_save: { description, args: {}, execute: async () => save() } } }),
  async setup(ctx) {
    await ctx.tool.transform((tools) =>
      tools.add({
        name: "memory_save",
        description,
        input: { type: "object", properties: {} },
        options: { codemode: false },
        execute: async () => ({ content: save() }),
      }),
    );
  },
};
