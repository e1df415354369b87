#!/usr/bin/env python3
"""usage: restore.py ARCHIVE

Unpacks what make.py packed into $HOME, where ~/src must be a new tmpfs. A tmpfs numbers its inodes
in the order in which they are made, so each file of the projects gets the number that it had.
"""
import os
import shutil
import subprocess
import sys
import tarfile

os.chdir(os.environ["HOME"])
subprocess.run(["tar", "--extract", "--file", sys.argv[1], "--no-same-owner", "--same-permissions",
                "--warning=no-timestamp", r"--transform=flags=rh;s,^\./src,unpacked,"], check=True)
# Without root, tar cannot set the overlay's attributes on a file that is read-only.
with tarfile.open(sys.argv[1]) as archive:
    for member in archive:
        for key, value in member.pax_headers.items():
            if key.startswith("SCHILY.xattr."):
                os.chmod(member.name, 0o700)
                os.setxattr(member.name, key.removeprefix("SCHILY.xattr."), os.fsencode(value))
                os.chmod(member.name, member.mode)

with open("inodes", "rb") as listing:
    entries = [os.fsdecode(entry).split(" ", 1) for entry in listing.read().split(b"\0")[:-1]]
paths = {int(number): path for number, path in entries}

for number in range(os.stat("src").st_ino + 1, max(paths) + 1):
    made = f"src/{number}"
    if number not in paths:
        os.mkdir(made)
        os.rmdir(made)
    elif os.path.isdir(source := f"unpacked/{paths[number]}") and not os.path.islink(source):
        os.mkdir(made)
    else:
        shutil.copyfile(source, made, follow_symlinks=False)

for number, path in sorted(paths.items(), key=lambda entry: entry[1]):
    os.rename(f"src/{number}", f"src/{path}")
for number, path in paths.items():
    shutil.copystat(f"unpacked/{path}", f"src/{path}", follow_symlinks=False)
    assert os.lstat(f"src/{path}").st_ino == number, f"{path} has another inode number"
shutil.rmtree("unpacked")
