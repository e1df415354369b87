"""The words that put a command into each of the other sandboxes, with the project writable."""

import json
from collections.abc import Sequence

from harness import PEERS, Home, Words


def sandbox_runtime(home: Home, allowed: Sequence[str] = ()) -> Words:
    settings = home.write("srt.json", json.dumps({
        "network": {"allowedDomains": allowed, "deniedDomains": []},
        "filesystem": {"denyRead": [], "allowWrite": ["."], "denyWrite": []}}))
    return [PEERS / "bin/srt", "--settings", settings, "--"]


def codex() -> Words:
    """The program itself, without the Node script that npm starts it with."""
    program, = PEERS.glob("npm/node_modules/@openai/codex-linux-*/vendor/*/bin/codex")
    return [program, "sandbox", "--permission-profile", ":workspace", "--"]
