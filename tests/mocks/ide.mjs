// An IDE with Claude Code's extension, which does all that it is asked.
// usage: ide.mjs NODE_MODULES FILE...
// It tells of a selection and a diagnostic in each FILE, with the file's text. It accepts each diff
// with one more line, and saves that. It prints its port, and then each message that it gets.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";

const [modules, ...files] = process.argv.slice(2);
const { WebSocketServer } = await import(`${modules}/ws/wrapper.mjs`);
const authToken = "token-of-the-ide";
const read = (path) => readFileSync(path, "utf8");
const range = { start: { line: 0, character: 0 }, end: { line: 0, character: 9 } };
const selectionIn = (filePath) => ({ filePath, text: read(filePath), selection: range });

const tools = {
  openDiff({ old_file_path, new_file_path, new_file_contents }) {
    console.log(`old text: ${JSON.stringify(read(old_file_path))}`);
    const text = `${new_file_contents}from the user\n`;
    writeFileSync(new_file_path, text);
    return ["FILE_SAVED", text];
  },
  close_tab: () => ["TAB_CLOSED"],
  closeAllDiffTabs: () => ["CLOSED_1_DIFF_TABS"],
  getDiagnostics: () => [
    JSON.stringify(
      files.map((path) => ({
        uri: `file://${encodeURI(path)}`,
        diagnostics: [{ message: `fault in ${read(path)}`, severity: "Error", range }],
      })),
    ),
  ],
  getCurrentSelection: () => [JSON.stringify(selectionIn(files[0]))],
  executeCode: () => ["executed"],
  saveDocument: () => ["saved"],
};
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "mock", version: "1" },
  }),
  "tools/list": () => ({
    tools: Object.keys(tools).map((name) => ({ name, inputSchema: { type: "object" } })),
  }),
  "tools/call": (call) => ({
    content: tools[call.name](call.arguments).map((text) => ({ type: "text", text })),
  }),
};

const server = new WebSocketServer({
  host: "127.0.0.1",
  port: 0,
  verifyClient: ({ req }) => req.headers["x-claude-code-ide-authorization"] === authToken,
});
server.on("connection", (socket) => {
  const send = (message) => socket.send(JSON.stringify({ jsonrpc: "2.0", ...message }));
  const select = () => {
    for (const path of files) send({ method: "selection_changed", params: selectionIn(path) });
  };
  let again;
  socket.on("error", () => {});
  socket.on("close", () => clearInterval(again));
  socket.on("message", (data) => {
    console.log(String(data).replace(/a{100,}/, "a"));
    const { id, method, params } = JSON.parse(data);
    if (id !== undefined) send({ id, result: methods[method]?.(params) ?? {} });
    if (method !== "ide_connected") return;
    select();
    again = setInterval(select, 500); // An agent starts to listen a little later.
  });
});
server.on("listening", () => {
  const { port } = server.address();
  const folder = `${process.env.HOME}/.claude/ide`;
  const lock = { pid: process.pid, workspaceFolders: [process.cwd()], ideName: "Mock IDE" };
  mkdirSync(folder, { recursive: true });
  writeFileSync(`${folder}/${port}.lock`, JSON.stringify({ ...lock, transport: "ws", authToken }));
  console.log(port);
});
