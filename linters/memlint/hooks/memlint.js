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
const PATCHED_FILE = /^\*\*\* (?:Add|Update) File: (.+)(?:\r?\n\*\*\* Move to: (.+))?([^]*?)(?=^\*\*\* |(?![^]))/gm;
const LARGEST_FILE = 32 * 1024 * 1024;
const CALLS_REMEMBERED = 50;
const HOOK_TIMEOUT_MS = 20_000;
const LARGEST_ANSWER = 40_000; // bytes; opencode cuts a tool's answer at 50 KB
const LARGEST_QUESTION = 22_000;
const LARGEST_NEIGHBOUR = 1_500;
const LARGEST_CONTEXT = 6_000;
const NEIGHBOURS = 3; // on each side of a question, where the whole note does not fit
const CONTEXT_PARTS = /^(?=# (?:Priority notes|Index|This project) \(|Left out: )/m;

/**
 * One of memlint's own tools. It runs one command.
 * @typedef {object} OwnTool
 * @property {string} description
 * @property {Record<string, {type: "string" | "integer" | "boolean", description: string}>} parameters
 * @property {string[]} [required]
 * @property {(input: any) => string[]} command
 * @property {(input: any) => string} [stdin]
 * @property {(stdout: string, input: any) => string} [answer] Rewrites the output of a command that succeeded.
 * @property {string} failure
 * @property {boolean} [reportsWithExit1] Exit code 1 is a result, such as no match, and not a failure.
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
  memlint_add: {
    description:
      "Save one lasting fact to this project's memory: a cause, gotcha, constraint, decision or preference. " +
      "Use it instead of editing memory files. It finds the right note, and refuses a record of work done, " +
      "a secret or a near copy, with the reason.",
    parameters: {
      text: { type: "string", description: "The fact and its reason, in a sentence or two." },
      to: { type: "string", description: "The note to write to. Default: this project's." },
      section: { type: "string", description: "The heading to write under." },
      pr: { type: "integer", description: "The number of the pull request that taught this." },
      priority: { type: "boolean", description: "Put it where it loads first in every session." },
      replace: { type: "boolean", description: "Update the entry that a refusal quoted." },
      force: { type: "boolean", description: "Write in spite of a refusal. Only if the user asks." },
    },
    required: ["text"],
    command: ({ to, section, pr, priority, replace, force }) => [
      "add",
      ...options({ to, section, pr }),
      ...switches({ priority, replace, force }),
      "-",
    ],
    stdin: ({ text }) => asText(text),
    failure: "The text was not saved.",
  },
  memlint_recall: {
    description: "Search what was archived from this project's memory, or put an archived entry back.",
    parameters: {
      query: { type: "string", description: "Words to look for. Without them, the newest entries are listed." },
      restore: { type: "string", description: "The id of an entry to put back." },
    },
    // --path keeps a query that looks like a folder from being taken for one.
    command: ({ query, restore }) => [
      "recall",
      "--global",
      "--path=.",
      ...(restore ? options({ restore }) : query ? ["--", asText(query)] : []),
    ],
    failure: "Recall did not succeed.",
    reportsWithExit1: true,
  },
  memlint_compact: {
    description:
      "Repair this project's memory, and archive what only records work done. " +
      "memlint_recall finds all that was archived.",
    parameters: { preview: { type: "boolean", description: "Show the changes, and write nothing." } },
    command: ({ preview }) => ["compact", "--global", ...switches({ diff: preview })],
    failure: "Compaction did not succeed.",
    reportsWithExit1: true,
  },
  memlint_review: {
    description:
      "Tidy what memlint_compact is not sure of. Call it without verdicts for a worksheet, then with your " +
      "verdicts. Repeat while the worksheet's `remaining` is above 0, or the answer asks for another round. " +
      "Give the same `path`, `all` and `target` each time. If `round` is rank, read on with `skip` and answer once.",
    parameters: {
      verdicts: { type: "string", description: "The JSON answer that the worksheet's instructions ask for." },
      path: { type: "string", description: "The one note to review. Default: all of this project's memory." },
      all: { type: "boolean", description: "The deep clean: also what is repeated, outdated or obvious." },
      target: { type: "string", description: "Bring each larger note down to this size, such as 25KB." },
      skip: { type: "integer", description: "Leave out this many entries at the start of the worksheet." },
    },
    command: ({ verdicts, path, all, target }) => [
      "review",
      verdicts ? "--apply=-" : "--format=json",
      ...options({ target }),
      ...switches({ all }),
      ...(path ? ["--", asText(path)] : ["--global"]),
    ],
    stdin: ({ verdicts }) => asText(verdicts),
    answer: (stdout, { verdicts, skip }) => (verdicts ? stdout : pageOf(stdout, Number(skip) || 0)),
    failure: "The review did not succeed.",
  },
};

/** @type {(value: unknown) => string} A model may send JSON as an object where a string was asked for. */
function asText(value) {
  return typeof value === "string" ? value : value == null ? "" : JSON.stringify(value);
}

/** @type {(values: Record<string, unknown>) => string[]} Joined by `=`, a value cannot be read as a flag. */
function options(values) {
  return Object.entries(values).flatMap(([name, value]) => (value ? [`--${name}=${value}`] : []));
}

/** @type {(values: Record<string, unknown>) => string[]} opencode 1 checks no types, and "false" is truthy. */
function switches(values) {
  return Object.entries(values).flatMap(([name, value]) => (String(value) === "true" ? [`--${name}`] : []));
}

/**
 * As much of a worksheet as one answer holds. Entries that get a verdict leave it, so the next call gives the next ones.
 * @param {string} json
 * @param {number} skip How many questions to pass over.
 */
function pageOf(json, skip) {
  const sheet = JSON.parse(json);
  const page = { ...sheet, context: [], files: [], remaining: 0, too_long_to_show: 0 };
  const size = (/** @type {unknown} */ value) => Buffer.byteLength(JSON.stringify(value)) + 1;
  for (const part of sheet.context) {
    if (size(page.context) + size(part) <= LARGEST_CONTEXT) page.context.push(part);
  }
  let room = LARGEST_ANSWER - size(page) - 20; // The two counts may gain digits.
  for (const file of sheet.files) {
    /** @type {{id: string | null}[]} */
    const items = file.items;
    const questions = new Set(items.filter((item) => item.id && skip-- <= 0));
    const isWhole = size(file) <= room;
    const taken = [];
    let left = room - size({ ...file, items: [] });
    for (const [n, item] of items.entries()) {
      const isNear = items.slice(Math.max(0, n - NEIGHBOURS), n + NEIGHBOURS + 1).some((near) => questions.has(near));
      if (!questions.has(item)) {
        const isWanted = !item.id && (isWhole || (isNear && size(item) <= LARGEST_NEIGHBOUR));
        if (isWanted && (left -= size(item)) >= 0) taken.push(item);
      } else if (size(item) > LARGEST_QUESTION) page.too_long_to_show += 1;
      else if (!page.remaining && (left -= size(item)) >= 0) taken.push(item);
      else page.remaining += 1;
    }
    if (!taken.some((item) => item.id)) continue;
    page.files.push({ ...file, items: taken });
    room = left;
  }
  return JSON.stringify(page);
}

/**
 * Never rejects: a missing or broken memlint must not fail the agent's tool call.
 * @param {string[]} args
 * @param {{cwd?: string, timeout?: number, signal?: AbortSignal}} where
 * @returns {Promise<{stdout: string, stderr: string, error: (Error & {code?: unknown}) | null}>}
 */
function memlint(args, where, input = "") {
  // Windows would look for a bare name in the project's folder first.
  const isUsable = INSTALLED.length && (process.platform === "win32" || existsSync(INSTALLED[0]));
  const [program, ...first] = isUsable ? INSTALLED : ["memlint"];
  const settings = { ...where, windowsHide: true, maxBuffer: Infinity };
  return new Promise((done) => {
    try {
      const child = execFile(program, [...first, ...args], settings, (error, stdout, stderr) =>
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
 * @returns {{from: string, to: string, change: object}[]} The names differ for a file that a patch moves.
 */
function writtenFiles(tool, args) {
  if (!WRITING_TOOLS.has(tool)) return [];
  const patched = [...String(args?.patchText ?? "").matchAll(PATCHED_FILE)];
  const files = patched.map(([, from, to, hunks]) => ({
    from: from.trim(),
    to: (to ?? from).trim(),
    change: { newString: hunks.replace(/^[-@].*\r?\n?|^[+ ]/gm, "") },
  }));
  const name = args?.filePath ?? args?.path;
  const named = { from: name, to: name, change: args };
  return [named, ...files].filter(({ to }) => typeof to === "string" && MAY_BE_MEMORY.test(to));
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

  /** @type {(call: object) => Promise<string>} What memlint has to say about a call. */
  async function ask(call) {
    const input = JSON.stringify({ directory, ...call });
    const { stdout, error } = await memlint(["hook", "opencode"], { cwd: directory, timeout: HOOK_TIMEOUT_MS }, input);
    return error ? "" : stdout.trim();
  }

  return {
    /** @type {(id: string, tool: string, args: any) => Promise<void>} Throws to stop the call. */
    async before(id, tool, args) {
      const files = writtenFiles(tool, args);
      if (!files.length && tool !== SAVING_TOOL) return;
      const texts = await Promise.all(files.map(({ from }) => textOf(resolve(directory, from))));
      for (const [n, { to, change }] of files.entries()) {
        const call = { hook_event_name: "PreToolUse", tool, args: { ...change, filePath: to }, before: texts[n] };
        const refusal = await ask(call);
        if (refusal) throw new Error(refusal);
      }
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
      for (const call of tool === SAVING_TOOL ? [{ started }] : writes) advice.push(await ask({ tool, ...call }));
      return advice.filter(Boolean).join("\n\n");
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
  const given = input ?? {};
  const { stdout, stderr, error } = await memlint(tool.command(given), { cwd, signal }, tool.stdin?.(given));
  const report = `${!error && tool.answer ? tool.answer(stdout, given) : stdout}${stderr}`.trim();
  const failed = error && !(tool.reportsWithExit1 && error.code === 1 && report);
  return failed ? `${tool.failure}\n${report || error.message}` : report;
}

/** @param {OwnTool} tool */
function schemaOf(tool) {
  return { type: /** @type {const} */ ("object"), properties: tool.parameters, required: tool.required ?? [] };
}

/**
 * What the host's summary of a session must keep. Empty if there are no priority notes.
 * @param {string} cwd
 */
async function priorityNotes(cwd) {
  const { stdout, error } = await memlint(["context"], { cwd, timeout: HOOK_TIMEOUT_MS });
  const notes = error ? [] : stdout.split(CONTEXT_PARTS).filter((part) => part.startsWith("# Priority notes ("));
  return notes.length ? `Keep these notes from memory in the summary, word for word:\n\n${notes.join("").trim()}` : "";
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
      args: tool.parameters,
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
    // opencode 1 marks every argument as required unless it is given the whole schema here.
    "tool.definition": async (_, definition) => {
      const tool = Object.values(TOOLS).find(({ description }) => description === definition.description);
      if (tool) Object.assign(definition, { jsonSchema: schemaOf(tool) });
    },
    "experimental.session.compacting": async (_, { context }) => {
      const text = await priorityNotes(directory);
      if (text && !context.includes(text)) context.push(text);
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
  await context.session?.hook("compaction", async ({ system }) => {
    const text = await priorityNotes(directory);
    if (text && !system.some((part) => part.text === text)) system.push({ type: "text", text });
  });
  await context.tool.transform((editor) => {
    for (const [name, tool] of Object.entries(TOOLS)) {
      const present = editor.get(name);
      editor.add({
        name: present && present.description !== tool.description ? `memlint-${name}` : name,
        description: tool.description,
        input: schemaOf(tool),
        options: { codemode: false },
        execute: async (input, { signal }) => ({ content: await runTool(tool, input, directory, signal) }),
      });
    }
  });
};

// The only export: opencode 1 would start each exported function as a plugin of its own.
export default { id: "memlint", server, setup };
