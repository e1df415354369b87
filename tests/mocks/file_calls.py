"""usage: file_calls.py call SEED COUNT | list [--inodes]

Makes seeded random system calls on files beneath outer/work, and prints each result; or prints all
that is in the current folder. The calls go to the kernel as they are, wrong ones too.

No call leaves `outer`: a path has at most one "..", a link has none, and no folder that was reached
by one is kept open.
"""

import ctypes
import errno
import fcntl
import hashlib
import os
import random
import re
import socket
import stat
import struct
import sys

libc = ctypes.CDLL(None, use_errno=True)
AT_FDCWD, AT_SYMLINK_NOFOLLOW, AT_REMOVEDIR, AT_SYMLINK_FOLLOW = -100, 0x100, 0x200, 0x400
AT_EMPTY_PATH, OPENAT2, FCHMODAT2 = 0x1000, 437, 452
KERNEL = tuple(int(part) for part in re.findall(r"\d+", os.uname().release)[:2])
PROJECT = os.getcwd()
WORK = PROJECT + "/outer/work"
NAMES = ["a", "b", "c", "d", "e", "f"]
MODES = [0o777, 0o755, 0o755, 0o755, 0o700, 0o700, 0o711, 0o1777, 0o644, 0o600, 0o555, 0o300, 0]


def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "")
    return result


def system_call(function, *arguments):
    """`function` is a name in libc, or a number."""
    shown = ", ".join(oct(a) if isinstance(a, int) and a > 99 else repr(a) for a in arguments)
    print(f"{function}({shown})".replace(PROJECT, "").replace("n" * 200, "n"), end=" ")
    values = [ctypes.c_long(a) if isinstance(a, int) else os.fsencode(a) for a in arguments]
    if isinstance(function, int):
        return checked(libc.syscall(ctypes.c_long(function), *values))
    return checked(getattr(libc, function)(*values))


def is_within_reach(file):
    """The monitor refuses to change a file that has lost the name by which it was opened and has
    another, which may be guarded. Undo can give such a name to a file that has no writer."""
    if not os.readlink(f"/proc/self/fd/{file}").endswith(" (deleted)"):
        return True
    info, writes = os.fstat(file), fcntl.fcntl(file, fcntl.F_GETFL) & os.O_ACCMODE
    return info.st_nlink == 0 and (writes or not stat.S_ISREG(info.st_mode))


class Calls:
    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.files = []

    def pick(self, *choices):
        return self.dice.choice(choices)

    def rarely(self, value, chance=0.1):
        return value if self.dice.random() < chance else type(value)()

    def descriptor(self):
        return self.dice.choice([file for file in self.files if is_within_reach(file)] + [99])

    def folder(self):
        return self.descriptor() if self.rarely(True) else AT_FDCWD

    def names(self):
        names = []
        for _ in range(self.pick(0, 0, 1, 1, 2, 3)):
            folders = [name for name in NAMES if os.path.isdir(os.path.join(*names, name))]
            if folders := self.rarely(NAMES) or folders:
                names.append(self.dice.choice(folders))
        names.append(self.dice.choice(NAMES))
        if self.rarely(True, 0.06):
            odd = self.pick(".", ".", "n" * 255, "n" * 256)
            names.insert(self.dice.randint(0, len(names)), odd)
        return names

    def path(self, climbs=True, follows=False):
        """Unless the call `follows` a link at the end, one in /proc would be outside the jail."""
        if self.rarely(True, 0.02):
            return self.pick("", ".")
        if follows and self.rarely(True):
            return f"{self.pick('/proc/self/fd', '/dev/fd')}/{self.descriptor()}"
        names = self.names()
        if climbs and self.rarely(True, 0.06):
            names.insert(self.dice.randint(0, len(names)), "..")
        start = self.rarely(self.pick(WORK, WORK, "/proc/self/cwd", "/proc/thread-self/cwd",
                                      f"/proc/self/fd/{self.descriptor()}") + "/", 0.2)
        return start + self.pick("/", "/", "//").join(names) + self.rarely("/", 0.06)

    def mode(self):
        return self.dice.choice(MODES)

    def open_flags(self):
        flags = self.pick(os.O_WRONLY, os.O_WRONLY, os.O_RDWR, os.O_RDONLY) | os.O_NONBLOCK
        for flag, chance in ((os.O_CREAT, 0.6), (os.O_EXCL, 0.2), (os.O_TRUNC, 0.3),
                             (os.O_APPEND, 0.2), (os.O_NOFOLLOW, 0.15), (os.O_CLOEXEC, 0.5),
                             (os.O_DIRECTORY, 0.04), (os.O_TMPFILE, 0.06), (os.O_PATH, 0.03)):
            flags |= self.rarely(flag, chance)
        # Landlock cannot refuse this pair before Linux 6.2, so jail refuses it in some places.
        if KERNEL < (6, 2) and flags & os.O_ACCMODE == os.O_RDONLY:
            flags &= ~os.O_TRUNC
        # Before Linux 6.4, this pair made a file and then failed.
        return flags & ~os.O_CREAT if flags & os.O_DIRECTORY else flags

    def keep(self, file):
        info = os.fstat(file)
        self.files.append(file)
        if len(self.files) > 6:
            os.close(self.files.pop(self.dice.randrange(6)))
        # O_NOFOLLOW has no effect on an open file.
        flags = fcntl.fcntl(file, fcntl.F_GETFL) & ~os.O_NOFOLLOW
        if stat.S_ISREG(info.st_mode) and flags & os.O_ACCMODE:
            os.write(file, self.dice.randbytes(5))
        size = info.st_size if stat.S_ISREG(info.st_mode) else 0
        return file, oct(flags), os.get_inheritable(file), oct(info.st_mode), info.st_nlink, size

    def open(self):
        path = self.path(False, True)
        return self.keep(system_call("openat", self.folder(), path, self.open_flags(), self.mode()))

    def openat2(self):
        if KERNEL < (6, 10):  # A jail may refuse it, as seccomp cannot read its flags.
            return self.open()
        flags = self.open_flags()
        mode = self.mode() if flags & os.O_CREAT or self.rarely(True) else 0
        path = self.path(False, True)
        # From the root, RESOLVE_NO_XDEV would meet the jail's own mounts.
        resolve = self.pick(0, 0 if path.startswith("/") else 1, 2, 4, 8, 16, 24, 128)
        how = struct.pack("QQQ", flags, mode, resolve)
        return self.keep(system_call(OPENAT2, self.folder(), path, how, len(how)))

    def open_folder(self):
        flags = self.pick(os.O_RDONLY, os.O_PATH) | os.O_NONBLOCK | self.rarely(os.O_NOFOLLOW)
        return self.keep(system_call("open", self.path(False), flags))

    def write(self):
        file = self.descriptor()
        print(f"pwrite({file})", end=" ")
        return os.pwrite(file, self.dice.randbytes(3), self.pick(0, 7))

    def truncate(self):
        return system_call("truncate", self.path(follows=True), self.pick(0, 3, 5000, -1))

    def mkdir(self):
        return system_call("mkdirat", self.folder(), self.path(), self.pick(0o777, self.mode()))

    def mknod(self):
        kind = self.pick(0, stat.S_IFREG, stat.S_IFIFO, stat.S_IFCHR, stat.S_IFDIR, stat.S_IFLNK)
        return system_call("mknodat", self.folder(), self.path(), kind | self.mode(), 0x103)

    def bind(self):
        path = "/".join(self.names()) + self.rarely("/")
        print(f"bind({path[:100]})", end=" ")
        with socket.socket(socket.AF_UNIX) as server:
            server.bind(path[:100])
            return server.getsockname()

    def symlink(self):
        text = self.rarely(WORK + "/", 0.2) + "/".join(self.names()) + self.rarely("/")
        text = self.pick(*[text] * 15, ".", "")
        return system_call("symlinkat", text, self.folder(), self.path())

    def link(self):
        source = self.pick(self.path(), self.path(), f"/proc/self/fd/{self.descriptor()}")
        flags = self.rarely(AT_SYMLINK_FOLLOW, 0.5) | self.rarely(1, 0.02)
        return system_call("linkat", self.folder(), source, self.folder(), self.path(), flags)

    def unlink(self):
        flags = self.rarely(AT_REMOVEDIR, 0.3) | self.rarely(1, 0.02)
        return system_call("unlinkat", self.folder(), self.path(), flags)

    def rename(self):
        return system_call("renameat2", self.folder(), self.path(), self.folder(), self.path(),
                           self.pick(0, 0, 0, 0, 0, 1, 1, 2, 2, 3))

    def chmod(self):
        return system_call("fchmodat", self.folder(), self.path(follows=True), self.mode(), 0)

    def fchmod(self):
        return system_call("fchmod", self.descriptor(), self.mode())

    def fchmodat2(self):
        if KERNEL < (6, 6):  # The kernel lacks it.
            return self.chmod()
        return system_call(FCHMODAT2, self.folder(), self.path(), self.mode(),
                           self.pick(0, AT_SYMLINK_NOFOLLOW, AT_EMPTY_PATH))

    def setxattr(self):
        acl = struct.pack("I" + "HHi" * 3, 2, 1, 7, -1, 4, self.pick(0, 5), -1, 32, 4, -1)
        name, value = self.pick(("user.note", b"text"), ("system.posix_acl_access", acl), ("", b""))
        return system_call(self.pick("setxattr", "lsetxattr"), self.path(), name, value, len(value),
                           self.pick(0, 0, 0, 1, 2, 4))

    def umask(self):
        return system_call("umask", self.pick(0, 0o22, 0o22, 0o77, 0o27))

    def chdir(self):
        return system_call("chdir", self.pick(WORK, WORK, "/".join(self.names())))

    def reopen_the_way(self):
        """So that the rest of the calls do not all fail with EACCES."""
        return [system_call("chmod", path, 0o755) for path in (PROJECT + "/outer", WORK)]

    def make_one(self):
        call = self.pick(*[self.open] * 6, *[self.mkdir, self.rename, self.unlink] * 4,
                         *[self.symlink, self.link, self.open_folder, self.openat2] * 2, self.write,
                         self.truncate, self.mknod, self.bind, self.chmod, self.fchmod,
                         self.fchmodat2, self.setxattr, self.umask, self.chdir, self.reopen_the_way)
        try:
            print("=", call())
        except OSError as error:
            print("fails with", errno.errorcode[error.errno])


def print_tree(folder, inodes):
    """`inodes`, unless None, numbers the files, to show which names are one file's."""
    for path in (os.path.join(folder, name) for name in sorted(os.listdir(folder))):
        info = os.lstat(path)
        facts = [path.replace("n" * 200, "n"), stat.filemode(info.st_mode)]
        if stat.S_ISLNK(info.st_mode):
            facts.append(os.readlink(path).replace(PROJECT, ""))
        elif stat.S_ISREG(info.st_mode):
            with open(path, "rb") as file:
                facts.append(hashlib.sha256(file.read()).hexdigest()[:12])
        if inodes is not None:
            facts += [inodes.setdefault(info.st_ino, len(inodes)), info.st_nlink, info.st_uid,
                      sorted(os.listxattr(path, follow_symlinks=False))]
        print(*facts)
        if stat.S_ISDIR(info.st_mode):
            print_tree(path, inodes)


def make_calls(seed, count):
    # In a jail, root has no capabilities either.
    checked(libc.capset(ctypes.create_string_buffer(struct.pack("Ii", 0x20080522, 0)), bytes(24)))
    os.closerange(3, 100)
    calls = Calls(seed)
    calls.reopen_the_way()
    os.chdir(WORK)
    for _ in range(count):
        calls.make_one()


if sys.argv[1] == "list":
    print_tree(".", {} if "--inodes" in sys.argv else None)
else:
    make_calls(int(sys.argv[2]), int(sys.argv[3]))
