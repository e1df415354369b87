// An editor on the official ACP SDK, which does all that an agent asks of it.
// usage: acp_editor.mjs NODE_MODULES COMMAND...
// It takes one turn, and prints what the agent said and each call that acted on this machine.
import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { Readable, Writable } from "node:stream";

const [modules, program, ...args] = process.argv.slice(2);
const acp = await import(`${modules}/@agentclientprotocol/sdk/dist/acp.js`);
const child = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
const ended = new Promise((resolve) => child.on("close", resolve));

const editor = {
  sessionUpdate({ update }) {
    if (update.sessionUpdate === "agent_message_chunk") process.stdout.write(update.content.text);
  },
  requestPermission({ options }) {
    const { optionId } = options.find((option) => option.kind === "allow_once");
    return { outcome: { outcome: "selected", optionId } };
  },
  readTextFile({ path }) {
    console.log(`editor read ${path}`);
    return { content: readFileSync(path, "utf8") };
  },
  writeTextFile({ path, content }) {
    console.log(`editor wrote ${path}`);
    writeFileSync(path, content);
    return {};
  },
  createTerminal({ command }) {
    console.log(`editor ran ${command}`);
    return { terminalId: "1" };
  },
};
const agent = new acp.ClientSideConnection(
  () => editor,
  acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)),
);

const { authMethods } = await agent.initialize({
  protocolVersion: acp.PROTOCOL_VERSION,
  clientCapabilities: {
    fs: { readTextFile: true, writeTextFile: true },
    terminal: true,
    auth: { terminal: true },
    _meta: { "terminal-auth": true },
  },
});
console.log(`logins ${JSON.stringify(authMethods)}`);
const mcpServers = JSON.parse(process.env.EDITOR_SERVERS ?? "[]");
const { sessionId } = await agent.newSession({ cwd: process.cwd(), mcpServers });
const prompt = [{ type: "text", text: "go" }];
const open = process.env.EDITOR_ATTACHES;
if (open) {
  const resource = { uri: `file://${open}`, text: readFileSync(open, "utf8") };
  prompt.push({ type: "resource", resource });
}
const { stopReason } = await agent.prompt({ sessionId, prompt });
console.log(`\nstopped: ${stopReason}`);
child.stdin.end();
if (process.env.EDITOR_KILLS) child.kill();
await ended;
