"""Tries to read each saved version of .env until its input ends, and prints how many it got.

usage: waiting_reader.py spin|saved|any
  spin   opens .env in a loop
  saved  opens .env when inotify says that it has been closed or renamed into place
  any    opens every name that inotify reports, at once
"""

import ctypes
import os
import re
import select
import struct
import sys

IN_CLOSE_WRITE, IN_MOVED_TO, IN_CREATE = 0x8, 0x80, 0x100
kept: dict[int, int] = {}


def grab(name: bytes) -> None:
    """The file may still be empty, so it is kept open and read at the end."""
    try:
        file = os.open(name, os.O_RDONLY)
    except OSError:
        return
    if kept.setdefault(os.fstat(file).st_ino, file) != file:
        os.close(file)


def main() -> None:
    way = sys.argv[1]
    libc = ctypes.CDLL(None)
    events = libc.inotify_init()
    if way != "spin":
        libc.inotify_add_watch(
            events, b".", IN_CLOSE_WRITE | IN_MOVED_TO | (IN_CREATE if way == "any" else 0))
    print("ready", flush=True)
    while 0 not in (ready := select.select([0, events], [], [], 0 if way == "spin" else None)[0]):
        if way == "spin":
            grab(b".env")
        data = os.read(events, 65536) if ready else b""
        while data:
            end = 16 + struct.unpack_from("I", data, 12)[0]
            name, data = data[16:end].rstrip(b"\0"), data[end:]
            if way == "any" or name == b".env":
                grab(name)
    texts = b"".join(os.pread(file, 4096, 0) for file in kept.values())
    print(len(set(re.findall(rb"version-\d+", texts))))


if __name__ == "__main__":
    main()
