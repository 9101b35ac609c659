// memlint's plugin for opencode. `memlint hook install opencode` writes this file, and replaces any edits to it.
// @ts-check
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { resolve } from "node:path";

/** @type {string[]} The installer fills this in, since opencode's PATH may lack memlint. */
const INSTALLED = [];
const WRITING_TOOLS = new Set(["write", "edit", "multiedit", "patch", "apply_patch"]);
const MAY_BE_MEMORY = /\.(md|markdown|json)$/i;
const PATCHED_FILE = /^\*\*\* (?:Add|Update) File: (.+)$/gm;
const LARGEST_FILE = 32 * 1024 * 1024;
const CALLS_REMEMBERED = 50;
const HOOK_TIMEOUT_MS = 20_000;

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
 * @returns {string[]}
 */
function writtenFiles(tool, args) {
  if (!WRITING_TOOLS.has(tool)) return [];
  const patched = [...String(args?.patchText ?? "").matchAll(PATCHED_FILE)].map((match) => match[1].trim());
  return [args?.filePath, ...patched].filter((name) => typeof name === "string" && MAY_BE_MEMORY.test(name));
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

/** @type {import("@opencode-ai/plugin").Plugin} */
export const MemlintPlugin = async ({ directory = process.cwd() }) => {
  /** @type {Map<string, (string | undefined)[]>} What each call's files held, so that only new text is judged. */
  const earlier = new Map();

  return {
    "tool.execute.before": async ({ tool, callID }, { args }) => {
      const names = writtenFiles(tool, args);
      if (!names.length) return;
      earlier.set(callID, await Promise.all(names.map((name) => textOf(resolve(directory, name)))));
      // A call that fails never comes back to take its entry away.
      for (const old of [...earlier.keys()].slice(0, -CALLS_REMEMBERED)) earlier.delete(old);
    },

    "tool.execute.after": async ({ tool, callID, args }, output) => {
      const texts = earlier.get(callID) ?? [];
      earlier.delete(callID);
      for (const [index, filePath] of writtenFiles(tool, args).entries()) {
        const call = JSON.stringify({ tool, directory, args: { ...args, filePath }, before: texts[index] });
        const { stdout, error } = await memlint(["hook", "opencode"], { cwd: directory, timeout: HOOK_TIMEOUT_MS }, call);
        if (output && !error && stdout.trim()) output.output = `${output.output ?? ""}\n\n${stdout.trim()}`;
      }
    },

    tool: {
      "memory-setup": {
        description:
          "Make the memory repository ready: clone or update it, install its hooks, build its search index and " +
          "report its status. Safe to run again.",
        args: {},
        async execute(_args, context) {
          const { stdout, stderr, error } = await memlint(["setup"], { cwd: directory, signal: context?.abort });
          const report = `${stdout}${stderr}`.trim();
          return error ? `Memory setup did not succeed.\n${report || error.message}` : report;
        },
      },
    },
  };
};
