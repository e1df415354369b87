// An MCP client on the official SDK. Its arguments are the server's command line. It prints the
// server's tools, and then calls one for each line of stdin and prints the result, all as JSON.
//
// A line is {"name": ..., "arguments": ...}. With "cancel_at": TEXT, the call is cancelled when a
// report of progress has that message. It closes the connection at the end of stdin.
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1.0.0" });
client.onerror = (error) => {
  console.error(error);
  process.exitCode = 1;
};
const patience = { timeout: 180_000 };
await client.connect(new StdioClientTransport({ command, args, env: process.env }), patience);
await client.ping(patience);
console.log(JSON.stringify(await client.listTools({}, patience)));

for await (const line of createInterface({ input: process.stdin })) {
  const { cancel_at: last, ...call } = JSON.parse(line);
  const controller = new AbortController();
  const onprogress = ({ message }) => message === last && controller.abort("cancelled");
  const options = last ? { ...patience, signal: controller.signal, onprogress } : patience;
  const result = await client.callTool(call, undefined, options).catch((error) => ({
    thrown: String(error),
  }));
  console.log(JSON.stringify(result));
}
await client.close();
