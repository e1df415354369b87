// Connects to the IDE of the lock file, as an agent does, and calls each tool that stdin lists in a
// line [NAME, ARGUMENTS]. It prints the lock file and all that it receives.
// usage: ide_client.mjs NODE_MODULES
import { readFileSync, readdirSync } from "node:fs";
import { createInterface } from "node:readline";

const { WebSocket } = await import(`${process.argv[2]}/ws/wrapper.mjs`);
const folder = `${process.env.HOME}/.claude/ide`;
const [name] = readdirSync(folder);
const lock = readFileSync(`${folder}/${name}`, "utf8");
console.log(lock);
const socket = new WebSocket(`ws://127.0.0.1:${parseInt(name)}`, "mcp", {
  headers: { "x-claude-code-ide-authorization": JSON.parse(lock).authToken },
});
let answered;
socket.on("message", (data) => {
  console.log(String(data));
  if (JSON.parse(data).id === "call") answered();
});
await new Promise((resolve) => socket.on("open", resolve));

function call(method, params) {
  const text = JSON.stringify({ jsonrpc: "2.0", id: "call", method, params });
  socket.send(text.slice(0, 9), { fin: false });
  socket.ping();
  socket.send(text.slice(9));
  return new Promise((resolve) => (answered = resolve));
}

socket.send(JSON.stringify({ jsonrpc: "2.0", method: "ide_connected" }));
await call("tools/list");
for await (const line of createInterface(process.stdin)) {
  const [tool, args] = JSON.parse(line);
  await call("tools/call", { name: tool, arguments: args });
}
socket.close();
