"""usage: broker_client.py PORT connections|events|archive|text|upload SIZE

Prints the median time of the connections or delay of the events in milliseconds, or the MiB a
second. Then it waits for its input to close, so that its parent can be measured.
"""

import http.client
import os
import ssl
import statistics
import sys
import time

BLOCK = os.urandom(1 << 20)
TLS = ssl.create_default_context()
TLS.set_alpn_protocols(["http/1.1"])  # As http.client does with a context of its own.


def time_connection(port: int) -> float:
    start = time.monotonic()
    measure(port, "archive", 0)
    return (time.monotonic() - start) * 1000


def measure(port: int, kind: str, size: int) -> float:
    if kind == "connections":
        return statistics.median(time_connection(port) for _ in range(size))
    connection = http.client.HTTPSConnection("localhost", port, context=TLS)
    headers = {"Authorization": os.environ["TOKEN"]}
    start = time.monotonic()
    if kind == "upload":
        headers["Content-Length"] = str(size << 20)
        connection.request("PUT", f"/{kind}/{size}", (BLOCK for _ in range(size)), headers)
    else:
        connection.request("GET", f"/{kind}/{size}", headers=headers)
    response = connection.getresponse()
    assert response.status == 200, response.status
    if kind == "events":
        delays = [(time.monotonic_ns() - int(line[6:])) / 1e6 for line in response if line.strip()]
        assert len(delays) == size
        return statistics.median(delays)
    received = sum(map(len, iter(lambda: response.read(1 << 20), b"")))
    assert received == (0 if kind == "upload" else size << 20)
    return size / (time.monotonic() - start)


if __name__ == "__main__":
    print(measure(int(sys.argv[1]), sys.argv[2], int(sys.argv[3])), flush=True)
    sys.stdin.read()
