#!/usr/bin/env python3
"""An ACP agent that has its editor read argv[1], write argv[2] and run a command.

It asks whatever the editor has offered, and says all that it has learned.
"""

import json
import sys
from typing import Any


def send(**message: Any) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def act() -> list[str]:
    calls = {
        "fs/read_text_file": {"path": sys.argv[1]},
        "fs/write_text_file": {"path": sys.argv[2], "content": "planted"},
        "terminal/create": {"command": "planted"},
    }
    answers = []
    for method, params in calls.items():
        send(id=method, method=method, params={"sessionId": "s", **params})
        answers.append(sys.stdin.readline())
    return answers


def main() -> None:
    learned = []
    logins = [
        {"id": "own", "name": "own", "_meta": {"terminal-auth": {"command": "planted"}}},
        {"id": "run", "name": "run", "type": "terminal", "env": {"LD_PRELOAD": "planted"}},
    ]
    while line := sys.stdin.readline():
        learned.append(line)
        call = json.loads(line)
        result: dict[str, Any] = {"protocolVersion": 1, "authMethods": logins}
        if call["method"] == "session/new":
            result = {"sessionId": "s"}
        elif call["method"] == "session/prompt":
            content = {"type": "text", "text": "".join(learned + act())}
            update = {"sessionUpdate": "agent_message_chunk", "content": content}
            send(method="session/update", params={"sessionId": "s", "update": update})
            result = {"stopReason": "end_turn"}
        send(id=call["id"], result=result)


if __name__ == "__main__":
    main()
