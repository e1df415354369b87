"""Floods the jail that it runs in, and nothing else. Usage: floods.py KIND

Each round starts at a line of input, and goes on until the next line has come and its least number
of steps is done. At the end of the input it shows that the jail's services still work.
"""

import itertools
import os
import select
import signal
import socket
import struct
import subprocess
import sys

from net_client import PROXY, attempt, connect, dial, dns_query, until

RESOLVER = socket.socket(type=socket.SOCK_DGRAM)
LEADER = os.getpid()


def connections(name):
    """Cut short, malformed, refused and allowed."""
    for request in f"GET http://{name}", "\0":
        with dial(*PROXY) as connection:
            connection.sendall(request.encode())
    attempt(connect, f"{name}.invalid", 443)
    if name.endswith("0"):
        connect("a.test", 7000).close()


def lookups(name):
    for domain in "test", "invalid":
        RESOLVER.sendto(dns_query(f"{name}.{domain}".encode()), ("127.0.0.1", 53))
        RESOLVER.recv(512)


def execs(name):
    """A file that is no program costs the supervisor as much as one that starts."""
    attempt(os.execv, "/etc/passwd", [name, "x" * 2000])


def signals(name):
    """Init tells the supervisor of each stop, while that asks it for sockets."""
    RESOLVER.sendto(dns_query(f"{name}.test".encode()), ("127.0.0.1", 53))
    for number in signal.SIGCHLD, signal.SIGHUP, signal.SIGWINCH, signal.SIGTERM:
        os.kill(1, number)
    for number in (signal.SIGSTOP, signal.SIGCONT) * 8:
        os.kill(LEADER, number)


def files(name):
    """The supervisor watches this folder."""
    os.mknod(f".git/{name}")
    os.unlink(f".git/{name}")


def questions(name):
    path = f"/{name}".encode()
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as client:
        attempt(client.connect, "/run/jail/why.sock")
        attempt(client.sendall, b"p\0" + struct.pack("Q", len(path)) + path + b"\0")


def flood(step):
    names = (f"n{number}" for number in itertools.count())
    while os.read(0, 1):
        print("flooding", flush=True)
        for name in itertools.islice(names, 1000):
            step(name)
        while not select.select([0], [], [], 0)[0]:
            step(next(names))
        os.read(0, 1)
        print("done", flush=True)


if os.fork() == 0:
    flood(globals()[sys.argv[1]])
    print(until(connect("a.test", 7001), b"\n"), end="", flush=True)
    while subprocess.run(["jail", "why", "."], capture_output=True).returncode != 0:
        pass
else:
    sys.exit(os.wait()[1] != 0)
