#!/usr/bin/env python3
"""A scripted model server for testing agent CLIs offline.

Speaks just enough of Anthropic Messages, OpenAI Responses, OpenAI Chat Completions and
Gemini generateContent for one turn: the "model" calls the agent's shell tool with
--command, then answers "MOCK_DONE <tool output>". Requests that offer no shell tool
(titles, routing) get a short text. Anything else is a logged 404.

A command of the form {"name": ..., "arguments": ...} calls that tool instead. For codex, an MCP
server's tool also needs its "namespace".

It prints its port once it listens. The log has a JSON line for each request, with its body and
its auth headers verbatim: use dummy keys only.
"""

from __future__ import annotations

import argparse
import gzip
import json
import ssl
import sys
import threading
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, TextIO

Json = dict[str, Any]

AUTH_HEADERS = (
    "authorization",
    "x-api-key",
    "x-goog-api-key",
    "api-key",
    "chatgpt-account-id",
    "x-gateway-key",
)
# Codex's newer models reach the shell only through this tool, whose input is JavaScript.
CODE_MODE_TOOL = "exec"
# Shell tool name -> the argument that carries the command line.
SHELL_TOOLS = {
    "Bash": "command",
    "bash": "command",
    "shell": "command",
    "shell_command": "command",
    "exec_command": "cmd",
    "run_shell_command": "command",
    CODE_MODE_TOOL: "cmd",
}


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Json
    namespace: str = ""


Reply = ToolCall | str


def new_id(prefix: str) -> str:
    return prefix + uuid.uuid4().hex[:24]


def text_of(content: Any) -> str:
    """Flattens a tool result, which is a string, a list of text blocks or an object."""
    if isinstance(content, list):
        return "".join(block.get("text", "") for block in content)
    return content if isinstance(content, str) else json.dumps(content)


def decide(command: str, tools: list[Json], results: list[Any]) -> Reply:
    """The whole script: report the tool's output if there is one, else call the tool."""
    shell = next((tool for tool in tools if tool.get("name") in SHELL_TOOLS), None)
    if shell is None:
        return "ok"
    if results:
        return "MOCK_DONE " + text_of(results[-1])
    if command.startswith('{"name"'):
        return ToolCall(**json.loads(command))
    schema = shell.get("input_schema") or shell.get("parameters") or {}
    # OpenClaw's plain shell tool has the same name as codex's JavaScript one.
    plain = "command" in schema.get("properties", {})
    arguments: Json = {"command" if plain else SHELL_TOOLS[shell["name"]]: command}
    if "description" in schema.get("required", []):
        arguments["description"] = "Run the test command"
    return ToolCall(shell["name"], arguments)


def anthropic_messages(command: str, request: Json) -> Iterator[Json]:
    results = [
        block.get("content", "")
        for message in request.get("messages", [])
        if isinstance(message["content"], list)
        for block in message["content"]
        if block["type"] == "tool_result"
    ]
    reply = decide(command, request.get("tools", []), results)
    block: Json
    if isinstance(reply, ToolCall):
        block = {"type": "tool_use", "id": new_id("toolu_"), "name": reply.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
        stop_reason = "tool_use"
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": reply}
        stop_reason = "end_turn"
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": new_id("msg_"), "type": "message", "role": "assistant", "content": []}
    yield {
        "type": "message_start",
        "message": {**message, "model": request.get("model"), "usage": usage},
    }
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}
    yield {"type": "message_stop"}


def responses_tools(request: Json, items: list[Json]) -> list[Json]:
    """Codex lists tools at the top level or in input items, and may nest them in namespaces."""
    listed = [tool for holder in (request, *items) for tool in holder.get("tools", [])]
    return [tool for entry in listed for tool in entry.get("tools", [entry])]


def openai_responses(command: str, request: Json) -> Iterator[Json]:
    items = [item for item in request.get("input", []) if isinstance(item, dict)]
    results = [item["output"] for item in items if item.get("type", "").endswith("call_output")]
    reply = decide(command, responses_tools(request, items), results)
    response = {"id": new_id("resp_"), "created_at": 0, "model": request.get("model")}
    yield {"type": "response.created", "response": response}
    item: Json
    if isinstance(reply, ToolCall):
        item = {"id": new_id("fc_"), "call_id": new_id("call_"), "name": reply.name}
        arguments = json.dumps(reply.arguments)
        if reply.name == CODE_MODE_TOOL:
            script = f"text((await tools.exec_command({arguments})).output);"
            item |= {"type": "custom_tool_call", "input": script}
        else:
            item |= {"type": "function_call", "arguments": arguments}
            item |= {"namespace": reply.namespace} if reply.namespace else {}
        yield {"type": "response.output_item.added", "output_index": 0, "item": item}
    else:
        item = {"type": "message", "id": new_id("msg_"), "role": "assistant", "content": []}
        yield {"type": "response.output_item.added", "output_index": 0, "item": item}
        yield {"type": "response.output_text.delta", "item_id": item["id"], "delta": reply}
        item = {**item, "content": [{"type": "output_text", "text": reply, "annotations": []}]}
    item = {**item, "status": "completed"}
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    yield {
        "type": "response.completed",
        "response": {**response, "status": "completed", "output": [item], "usage": usage},
    }


def openai_chat(command: str, request: Json) -> Iterator[Json]:
    tools = [tool.get("function", {}) for tool in request.get("tools", [])]
    results = [m["content"] for m in request.get("messages", []) if m["role"] == "tool"]
    reply = decide(command, tools, results)
    delta: Json = {"role": "assistant"}
    if isinstance(reply, ToolCall):
        function = {"name": reply.name, "arguments": json.dumps(reply.arguments)}
        call = {"index": 0, "id": new_id("call_"), "type": "function", "function": function}
        delta["tool_calls"], finish_reason = [call], "tool_calls"
    else:
        delta["content"], finish_reason = reply, "stop"
    yield {
        "id": new_id("chatcmpl-"),
        "object": "chat.completion.chunk",
        "created": 0,
        "model": request.get("model"),
        "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }


def gemini_generate(command: str, request: Json) -> Iterator[Json]:
    tools = [f for tool in request.get("tools", []) for f in tool.get("functionDeclarations", [])]
    results = [
        part["functionResponse"]["response"]
        for content in request.get("contents", [])
        for part in content.get("parts", [])
        if "functionResponse" in part
    ]
    reply = decide(command, tools, [result.get("output", result) for result in results])
    part: Json
    if isinstance(reply, ToolCall):
        part = {"functionCall": {"name": reply.name, "args": reply.arguments}}
    else:
        part = {"text": reply}
    yield {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
    }


# Path suffix -> the API that streams the answer.
STREAMS: dict[str, Callable[[str, Json], Iterator[Json]]] = {
    "/v1/messages": anthropic_messages,
    "/responses": openai_responses,
    "/chat/completions": openai_chat,
    ":streamGenerateContent": gemini_generate,
    ":streamRawPredict": anthropic_messages,
}


class MockServer(ThreadingHTTPServer):
    def __init__(
        self, address: tuple[str, int], command: str, log: TextIO, tls: ssl.SSLContext | None
    ) -> None:
        super().__init__(address, Handler)
        self.command = command
        self._log = log
        self._log_lock = threading.Lock()
        if tls is not None:
            # The handshake runs on the first read, in the connection's own thread.
            self.socket = tls.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )

    def record(self, entry: Json) -> None:
        with self._log_lock:
            print(json.dumps(entry), file=self._log, flush=True)

    def handle_error(self, request: Any, client_address: Any) -> None:
        error = sys.exc_info()[1]
        if not isinstance(error, ConnectionError):
            self.record({"error": repr(error)})


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: MockServer

    def read_body(self) -> bytes:
        if self.headers.get("transfer-encoding", "").lower() == "chunked":
            chunks = []
            while size := int(self.rfile.readline().split(b";")[0], 16):
                chunks.append(self.rfile.read(size))
                self.rfile.readline()
            self.rfile.readline()
            body = b"".join(chunks)
        else:
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
        return gzip.decompress(body) if self.headers.get("content-encoding") == "gzip" else body

    def answer(self, body: bytes) -> tuple[int, str, str]:
        """Returns the status, content type and body for the current request."""
        path = self.path.partition("?")[0]
        if self.headers.get("upgrade"):  # 426 makes codex fall back from WebSocket to SSE.
            return 426, "text/plain", "no WebSocket here"
        if path.endswith("/hello"):  # Claude's first-run connectivity check exits on a 404.
            return 200, "application/json", "{}"
        api = next((api for suffix, api in STREAMS.items() if path.endswith(suffix)), None)
        if api is None or self.command != "POST":
            return 404, "application/json", '{"error":{"message":"not mocked"}}'
        try:
            request = json.loads(body)
        except ValueError:
            return 400, "application/json", '{"error":{"message":"body is not JSON"}}'
        stream = "".join(
            (f"event: {event['type']}\n" if "type" in event else "")
            + f"data: {json.dumps(event)}\n\n"
            for event in api(self.server.command, request)
        )
        return 200, "text/event-stream", stream + ("data: [DONE]\n\n" if api is openai_chat else "")

    def serve(self) -> None:
        body = self.read_body()
        status, content_type, text = self.answer(body)
        entry: Json = {
            "method": self.command,
            "host": self.headers.get("host"),
            "path": self.path,
            "auth": {name: self.headers[name] for name in AUTH_HEADERS if name in self.headers},
            "status": status,
            "body": body.decode(errors="replace"),
        }
        self.server.record(entry)
        payload = text.encode()
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(payload)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(payload)

    do_GET = do_HEAD = do_POST = do_PUT = serve

    def log_message(self, format: str, *args: Any) -> None:
        """Silences the default access log; record() replaces it."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", required=True, help="shell command the model asks for")
    parser.add_argument("--address", default="127.0.0.1", help="to listen on")
    parser.add_argument("--port", type=int, default=0, help="default: any; printed on stdout")
    parser.add_argument("--cert", help="PEM certificate chain; turns TLS on")
    parser.add_argument("--key", help="PEM private key, unless it is in --cert")
    parser.add_argument("--log", type=argparse.FileType("a"), default=sys.stderr)
    args = parser.parse_args()

    tls = None
    if args.cert:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(args.cert, args.key)
    with MockServer((args.address, args.port), args.command, args.log, tls) as server:
        print(server.server_address[1], flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
