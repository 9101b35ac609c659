// memlint's plugin for opencode. `memlint hook install opencode` writes this file, and replaces any edits to it.
// @ts-check
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";

/** @type {string[]} The installer fills this in, since opencode's PATH may lack memlint. */
const INSTALLED = [];
const WRITING_TOOLS = new Set(["write", "edit", "multiedit", "patch", "apply_patch"]);
const SAVING_TOOL = "memory_save";
const MAY_BE_MEMORY = /\.(md|markdown|json)$/i;
const PATCHED_FILE = /^\*\*\* (?:Add|Update) File: (.+)(?:\r?\n\*\*\* Move to: (.+))?/gm;
const LARGEST_FILE = 32 * 1024 * 1024;
const CALLS_REMEMBERED = 50;
const HOOK_TIMEOUT_MS = 20_000;

/**
 * One of memlint's own tools. It runs one command, and takes the strings that `parameters` describes.
 * @typedef {object} OwnTool
 * @property {string} description
 * @property {Record<string, string>} parameters
 * @property {(input: any) => string[]} command
 * @property {string} failure
 */

/** @type {Record<string, OwnTool>} */
const TOOLS = {
  "memory-setup": {
    description:
      "Make the memory repository ready: clone or update it, install its hooks, build its search index and " +
      "report its status. Safe to run again.",
    parameters: {},
    command: () => ["setup"],
    failure: "Memory setup did not succeed.",
  },
};

/**
 * Never rejects: a missing or broken memlint must not fail the agent's tool call.
 * @param {string[]} args
 * @param {{cwd?: string, timeout?: number, signal?: AbortSignal}} options
 * @returns {Promise<{stdout: string, stderr: string, error: Error | null}>}
 */
function memlint(args, options, input = "") {
  const [program, ...first] = INSTALLED.length && existsSync(INSTALLED[0]) ? INSTALLED : ["memlint"];
  return new Promise((done) => {
    try {
      const child = execFile(program, [...first, ...args], { ...options, windowsHide: true }, (error, stdout, stderr) =>
        done({ stdout, stderr, error }),
      );
      child.stdin?.on("error", () => {}).end(input);
    } catch (error) {
      done({ stdout: "", stderr: "", error: new Error(String(error)) });
    }
  });
}

/**
 * @param {string} tool
 * @param {any} args
 * @returns {{from: string, to: string}[]} The two differ for a file that a patch moves.
 */
function writtenFiles(tool, args) {
  if (!WRITING_TOOLS.has(tool)) return [];
  const patched = [...String(args?.patchText ?? "").matchAll(PATCHED_FILE)];
  const files = patched.map(([, from, to]) => ({ from: from.trim(), to: (to ?? from).trim() }));
  const name = args?.filePath ?? args?.path;
  return [{ from: name, to: name }, ...files].filter(({ to }) => typeof to === "string" && MAY_BE_MEMORY.test(to));
}

/** @param {string} path */
async function textOf(path) {
  try {
    const status = await stat(path);
    return status.isFile() && status.size <= LARGEST_FILE ? await readFile(path, "utf8") : undefined;
  } catch {
    return "";
  }
}

/**
 * What to do before and after each tool call, in either version.
 * @param {string} directory
 */
function watcher(directory) {
  /** @type {Map<string, {started: number, texts: (string | undefined)[]}>} So that only new text is judged. */
  const earlier = new Map();

  return {
    /** @type {(id: string, tool: string, args: any) => Promise<void>} */
    async before(id, tool, args) {
      const files = writtenFiles(tool, args);
      if (!files.length && tool !== SAVING_TOOL) return;
      const texts = await Promise.all(files.map(({ from }) => textOf(resolve(directory, from))));
      earlier.set(id, { started: Date.now() / 1000, texts });
      // A call that fails never comes back to take its entry away.
      for (const old of [...earlier.keys()].slice(0, -CALLS_REMEMBERED)) earlier.delete(old);
    },

    /** @type {(id: string, tool: string, args: any) => Promise<string>} Gives the text to add to the answer. */
    async after(id, tool, args) {
      const { started, texts = [] } = earlier.get(id) ?? {};
      earlier.delete(id);
      const writes = writtenFiles(tool, args).map(({ to }, n) => ({ args: { ...args, filePath: to }, before: texts[n] }));
      const advice = [];
      for (const call of tool === SAVING_TOOL ? [{ started }] : writes) {
        const input = JSON.stringify({ tool, directory, ...call });
        const { stdout, error } = await memlint(["hook", "opencode"], { cwd: directory, timeout: HOOK_TIMEOUT_MS }, input);
        if (!error && stdout.trim()) advice.push(stdout.trim());
      }
      return advice.join("\n\n");
    },
  };
}

/**
 * The advice is there already if the plugin is installed for both the user and the project.
 * @param {string} answer
 * @param {string} advice
 */
function withAdvice(answer, advice) {
  return answer.includes(advice) ? answer : `${answer}\n\n${advice}`;
}

/** @type {(tool: OwnTool, input: unknown, cwd: string, signal?: AbortSignal) => Promise<string>} */
async function runTool(tool, input, cwd, signal) {
  const { stdout, stderr, error } = await memlint(tool.command(input), { cwd, signal });
  const report = `${stdout}${stderr}`.trim();
  return error ? `${tool.failure}\n${report || error.message}` : report;
}

/** @param {OwnTool} tool */
function propertiesOf(tool) {
  const entries = Object.entries(tool.parameters);
  return Object.fromEntries(entries.map(([name, description]) => [name, { type: "string", description }]));
}

/**
 * opencode 1 cannot be asked for its tools while plugins load, so this looks where it reads the user's own.
 * @param {string} name
 * @param {string} directory
 */
function hasToolFile(name, directory) {
  const { XDG_CONFIG_HOME, OPENCODE_CONFIG_DIR } = process.env;
  const folders = [join(XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode"), join(homedir(), ".opencode")];
  if (OPENCODE_CONFIG_DIR) folders.push(OPENCODE_CONFIG_DIR);
  for (let folder = resolve(directory); ; folder = dirname(folder)) {
    folders.push(join(folder, ".opencode"));
    if (folder === dirname(folder) || existsSync(join(folder, ".git"))) break;
  }
  const files = ["tool", "tools"].flatMap((kind) => [`${kind}/${name}.js`, `${kind}/${name}.ts`]);
  return folders.some((folder) => files.some((file) => existsSync(join(folder, file))));
}

/** @type {import("@opencode-ai/plugin").Plugin} opencode 1 */
const server = async ({ directory = process.cwd() }) => {
  const watch = watcher(directory);
  const tools = Object.entries(TOOLS).map(([name, tool]) => [
    hasToolFile(name, directory) ? `memlint-${name}` : name,
    {
      description: tool.description,
      args: propertiesOf(tool),
      /** @type {(input: unknown, context?: {abort?: AbortSignal}) => Promise<string>} */
      execute: (input, context) => runTool(tool, input, directory, context?.abort),
    },
  ]);
  return {
    "tool.execute.before": ({ tool, callID }, { args }) => watch.before(callID, tool, args),
    "tool.execute.after": async ({ tool, callID, args }, output) => {
      const advice = await watch.after(callID, tool, args);
      if (output && advice) output.output = withAdvice(output.output ?? "", advice);
    },
    tool: Object.fromEntries(tools),
  };
};

/** @type {import("@opencode/plugin").Plugin.Plugin["setup"]} opencode 2 */
const setup = async (context) => {
  if (!context.tool?.hook) return; // opencode 1 may call this too, with a context that has no tools.
  const directory = context.location.directory;
  const watch = watcher(directory);
  await context.tool.hook("execute.before", ({ id, tool, input }) => watch.before(id, tool, input));
  await context.tool.hook("execute.after", async (event) => {
    if (event.status !== "completed") return;
    const text = await watch.after(event.id, event.tool, event.input);
    if (!text) return;
    const { output, content = typeof output === "string" ? output : (JSON.stringify(output) ?? "") } = event.result;
    if (typeof content === "string") event.result = { ...event.result, content: withAdvice(content, text) };
    else if (!content.some((part) => part.type === "text" && part.text === text))
      event.result = { ...event.result, content: [...content, { type: "text", text }] };
  });
  await context.tool.transform((editor) => {
    for (const [name, tool] of Object.entries(TOOLS)) {
      const present = editor.get(name);
      editor.add({
        name: present && present.description !== tool.description ? `memlint-${name}` : name,
        description: tool.description,
        input: { type: "object", properties: propertiesOf(tool), required: Object.keys(tool.parameters) },
        options: { codemode: false },
        execute: async (input, { signal }) => ({ content: await runTool(tool, input, directory, signal) }),
      });
    }
  });
};

// The only export: opencode 1 would start each exported function as a plugin of its own.
export default { id: "memlint", server, setup };
