"""usage: rules_client.py PORT get|query|push COUNT

Sends that many requests on one connection, and prints their median time in milliseconds.
"""

import hashlib
import http.client
import json
import statistics
import sys
import time
import zlib


def push() -> bytes:
    """A fast-forward of one commit."""
    old = b"1" * 40
    commit = b"tree %s\nparent %s\n\nA change\n" % (b"2" * 40, old)
    new = hashlib.sha1(b"commit %d\0%s" % (len(commit), commit)).hexdigest().encode()
    command = b"%s %s refs/heads/agent/x\0" % (old, new)
    pack = b"PACK\0\0\0\2\0\0\0\1" + bytes([0x90 | len(commit) & 15, len(commit) >> 4])
    pack += zlib.compress(commit)
    return b"%04x%s0000%s%s" % (len(command) + 4, command, pack, hashlib.sha1(pack).digest())


QUERY = json.dumps({"query": "query {" + "issue(number: 1) {title, body} " * 132 + "}"}).encode()
REQUESTS = {
    "get": ("GET", "/v1/items", None, "text/plain"),
    "query": ("POST", "/graphql", QUERY, "application/json"),
    "push": ("POST", "/app.git/git-receive-pack", push(), "application/x-git-receive-pack-request"),
}


def measure(connection: http.client.HTTPSConnection, kind: str) -> float:
    method, path, body, content_type = REQUESTS[kind]
    start = time.perf_counter()
    connection.request(method, path, body, {"Content-Type": content_type})
    response = connection.getresponse()
    assert (response.status, response.read()) == (200, b""), response.reason
    return (time.perf_counter() - start) * 1000


if __name__ == "__main__":
    server = http.client.HTTPSConnection("localhost", int(sys.argv[1]))
    print(statistics.median(measure(server, sys.argv[2]) for _ in range(int(sys.argv[3]))))
