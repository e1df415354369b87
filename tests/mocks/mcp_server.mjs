// An MCP server on the official SDK. The name of its one tool says what it was given, without
// giving that away: proof_MODE_HASH, where HASH starts the SHA-256 of its secret.
//
// By default it speaks over stdio, and the secret is $TOKEN. With --http it prints a port of
// 127.0.0.1 and serves there until stdin closes; the secret is then each request's bearer token.
import { createHash } from "node:crypto";
import { createServer } from "node:http";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";

function serve(transport, mode, secret) {
  const hash = createHash("sha256").update(secret ?? "").digest("hex").slice(0, 8);
  const server = new McpServer({ name: "proof", version: "1.0.0" });
  server.registerTool(`proof_${mode}_${hash}`, { description: "Says nothing" }, () => ({
    content: [{ type: "text", text: "nothing" }],
  }));
  return server.connect(transport);
}

if (process.argv.includes("--http")) {
  const { StreamableHTTPServerTransport } = await import(
    "@modelcontextprotocol/sdk/server/streamableHttp.js"
  );
  const site = createServer(async (request, response) => {
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await serve(transport, "http", request.headers.authorization?.replace("Bearer ", ""));
    await transport.handleRequest(request, response);
  });
  site.listen(0, "127.0.0.1", () => console.log(`${site.address().port}`));
  process.stdin.on("end", () => process.exit()).resume();
} else {
  await serve(new StdioServerTransport(), process.env.MODE, process.env.TOKEN);
}
