"""Container images made of this machine's files, as archives that containerd imports."""

import hashlib
import io
import json
import platform
import re
import shutil
import subprocess
import tarfile
from pathlib import Path


def add_bytes(archive: tarfile.TarFile, name: str, content: bytes) -> None:
    entry = tarfile.TarInfo(name)
    entry.size = len(content)
    archive.addfile(entry, io.BytesIO(content))


def libraries_of(program: Path) -> set[str]:
    listed = subprocess.run(["ldd", program], capture_output=True, text=True, check=False)
    return set(re.findall(r"(/\S+) \(0x", listed.stdout))


def write_layer(path: Path, programs: dict[str, Path], trusted: Path, has_shell: bool) -> None:
    with tarfile.open(path, "w", dereference=True) as layer:
        def add(name: str, kind: bytes, target: str = "") -> None:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname, entry.mode = kind, target, 0o755
            layer.addfile(entry)

        for folder in "etc", "tmp", "usr", "usr/bin", "usr/lib", "usr/lib64":
            add(folder, tarfile.DIRTYPE)
        for folder in "bin", "lib", "lib64":
            add(folder, tarfile.SYMTYPE, f"usr/{folder}")
        add_bytes(layer, "etc/passwd", b"root:x:0:0::/root:/bin/sh\n")
        add_bytes(layer, "etc/group", b"root:x:0:\n")
        layer.add(trusted, "etc/ssl/certs/ca-certificates.crt")
        libraries = set().union(*map(libraries_of, programs.values()))
        files = {f"usr/bin/{name}": program for name, program in programs.items()}
        files |= {"usr" + library.removeprefix("/usr"): Path(library) for library in libraries}
        for name, source in files.items():
            layer.inodes.clear()  # type: ignore[attr-defined]  # Copies, not hard links.
            layer.add(source, name)
        applets = subprocess.check_output(["busybox", "--list"], text=True).split()
        for applet in set(applets if has_shell else ["sleep"]) - set(programs):
            add(f"usr/bin/{applet}", tarfile.SYMTYPE, "busybox")


def write_image(path: Path, name: str, programs: list[str], trusted: Path) -> None:
    """The image has `programs` from PATH with their libraries, the certificate `trusted`, and
    busybox's tools. Without programs it has only sleep."""
    layer = path.with_suffix(".layer")
    write_layer(layer, {program: Path(shutil.which(program) or program)
                        for program in ["busybox", *programs]}, trusted, bool(programs))
    with open(layer, "rb") as content:
        digest = hashlib.file_digest(content, "sha256").hexdigest()
    config = {"architecture": {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()],
              "os": "linux", "config": {"Env": ["PATH=/usr/bin"], "Cmd": ["sleep", "1000000"]},
              "rootfs": {"type": "layers", "diff_ids": [f"sha256:{digest}"]}}
    manifest = [{"Config": "config.json", "RepoTags": [name], "Layers": ["layer.tar"]}]
    with tarfile.open(path, "w") as image:
        image.add(layer, "layer.tar")
        add_bytes(image, "config.json", json.dumps(config).encode())
        add_bytes(image, "manifest.json", json.dumps(manifest).encode())
    layer.unlink()
