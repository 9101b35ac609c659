// Calls the installed plugin as opencode would, and prints what the agent would read.
import { appendFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [plugin, directory, filePath, ...texts] = process.argv.slice(2);
const [{ server }, ...others] = Object.values(await import(pathToFileURL(plugin)));
const hooks = await server({ directory });
const setup = hooks.tool["memory-setup"];
const told = { exports: others.length + 1, setup: await setup.execute({}, {}) };

const calls = [
  ["write", { filePath, content: "" }],
  ["edit", { filePath, oldString: "", newString: texts[1] }],
  ["apply_patch", { patchText: `*** Begin Patch\n*** Update File: ${filePath}\n*** End Patch` }],
  ["read", { filePath }],
];
for (const [index, [name, args]] of calls.entries()) {
  const call = { tool: name, sessionID: "s", callID: `c${index}` };
  const result = { title: "", output: "Done.", metadata: {} };
  await hooks["tool.execute.before"](call, { args });
  appendFileSync(filePath, `${texts[index]}\n`);
  await hooks["tool.execute.after"]({ ...call, args }, result);
  told[name] = result.output;
}
console.log(JSON.stringify(told));
