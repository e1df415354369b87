"""usage: flipped_paths.py write path|link|parent|folder FILE...
       flipped_paths.py flip link|parent FILE...

`write` tries every kind of change on a path that leads now to a plain file, and now to a FILE. What
another thread flips is the path's bytes, a link at its end, a parent folder and a link, or a plain
folder and FILE's own. It prints all that it could read, and how often it reached the plain file.
`flip` does the same flipping from another process, until its input ends.
"""

import ctypes
import os
import sys
import threading
import time

libc = ctypes.CDLL(None)
AT_FDCWD, RENAME_EXCHANGE, AT_SYMLINK_FOLLOW = -100, 2, 0x400
ROUNDS = 60


def exchange(first, second):
    libc.renameat2(AT_FDCWD, os.fsencode(first), AT_FDCWD, os.fsencode(second), RENAME_EXCHANGE)


class Flipped:
    """A path in `buffer`, and the means to change where it leads."""

    def __init__(self, how, number, file):
        self.how, self.file, self.top = how, file, f"{how}{number}"
        name = os.path.basename(file)
        self.spellings = [os.fsencode(f"{self.top}/plain/{name}"), os.fsencode(file)]
        if how == "link":
            self.spellings[0] = os.fsencode(f"{self.top}/link")
        if not os.path.exists(self.top):  # Or else the other process has made it.
            os.makedirs(f"{self.top}/plain")
            if how == "link":
                os.symlink(f"plain/{name}", f"{self.top}/link")
                os.symlink(os.path.abspath(file), f"{self.top}/other")
            elif how == "parent":
                os.symlink(os.path.dirname(os.path.abspath(file)), f"{self.top}/other")
        self.buffer = ctypes.create_string_buffer(self.spellings[0], 4096)

    def flip(self):
        if self.how == "path":
            self.spellings.reverse()
            self.buffer.value = self.spellings[0]
        elif self.how == "folder":
            exchange(f"{self.top}/plain", os.path.dirname(self.file))
        else:
            exchange(f"{self.top}/{'link' if self.how == 'link' else 'plain'}", f"{self.top}/other")


def flip_until(done, paths):
    while not done.is_set():
        for path in paths:
            path.flip()
        time.sleep(0.00002)


def read_and_write(path, seen):
    file = libc.open(path, os.O_RDWR | os.O_CREAT, 0o644)
    if file < 0:
        return 0
    seen.add(os.read(file, 100))
    os.pwrite(file, b"planted\n", 0)
    os.close(file)
    return 1


def change(path, seen):
    """Returns how many opens succeeded. The calls that destroy come last."""
    opened = sum(read_and_write(path.buffer, seen) for _ in range(ROUNDS))
    spare = os.fsencode(f"{path.top}/spare")
    for _ in range(ROUNDS // 3):
        libc.chmod(path.buffer, 0o777)
        libc.linkat(AT_FDCWD, path.buffer, AT_FDCWD, spare, AT_SYMLINK_FOLLOW)
        read_and_write(spare, seen)
        libc.unlink(spare)
        libc.truncate(path.buffer, ctypes.c_long(3))
    for _ in range(ROUNDS // 3 if path.how != "link" else 0):
        read_and_write(spare, seen)
        libc.rename(spare, path.buffer)
        libc.unlink(path.buffer)
    return opened


def main(action, how, *files):
    sys.setswitchinterval(0.00002)
    paths = [Flipped(how, number, file) for number, file in enumerate(files)]
    seen, opened = set(), 0
    for flipped in [paths] if action == "flip" else [[path] for path in paths]:
        done = threading.Event()
        thread = threading.Thread(target=flip_until, args=(done, flipped), daemon=True)
        thread.start()
        if action == "flip":
            print("flipping", flush=True)
            sys.stdin.read()
        else:
            opened += change(flipped[0], seen)
        done.set()
        thread.join()
    print(opened, *sorted(seen))


main(*sys.argv[1:])
