"""An OCI image registry on loopback, whose images are made of this machine's programs.

Usage: image_registry.py LOG [open | basic | bearer]

It prints its port. The image `shell` has busybox, `curl` adds curl, and `redis` runs redis-server
as the user 999. With `basic` or `bearer`, they need the login in $REGISTRY_LOGIN.
LOG gets each request's method, path and Authorization header. Any other path answers "a page".
"""

import base64
import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

OCI = "application/vnd.oci.image."
TOKEN = "issued-" + "by-the-registry"
blobs = {}
manifests = {}


def add_blob(kind, data):
    digest = "sha256:" + hashlib.sha256(data).hexdigest()
    blobs[digest] = data
    return {"mediaType": OCI + kind, "digest": digest, "size": len(data)}


def make_layer(programs, links=(), folders=()):
    """Each program goes into /bin, and its libraries into /lib."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as tar:

        def add(name, data=b"", **fields):
            info = tarfile.TarInfo(name.lstrip("/"))
            for key, value in {"size": len(data), "mode": 0o755, **fields}.items():
                setattr(info, key, value)
            tar.addfile(info, io.BytesIO(data))

        files = {}
        for program in map(shutil.which, programs):
            files["/bin/" + os.path.basename(program)] = program
            loaded = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
            for name, path in re.findall(r"^\s*(\S+)(?: => (\S+))? \(0x", loaded, re.M):
                if path or name.startswith("/"):
                    files[os.path.join("/lib", name)] = path or name
        for name, path in files.items():
            with open(path, "rb") as file:
                add(name, file.read())
        for name in links:
            add("/bin/" + name, type=tarfile.SYMTYPE, linkname="busybox")
        for name, mode, owner in folders:
            add(name, type=tarfile.DIRTYPE, mode=mode, uid=owner, gid=owner)
    return add_blob("layer.v1.tar", out.getvalue())


def add_image(name, layers, config):
    machine = {"x86_64": "amd64", "aarch64": "arm64"}[os.uname().machine]
    described = {
        "architecture": machine,
        "os": "linux",
        "config": {"Env": ["PATH=/bin"], **config},
        "rootfs": {"type": "layers", "diff_ids": [layer["digest"] for layer in layers]},
        "history": [{"created": "2020-01-01T00:00:00Z"} for _ in layers],
    }
    manifest = {
        "schemaVersion": 2,
        "mediaType": OCI + "manifest.v1+json",
        "config": add_blob("config.v1+json", json.dumps(described).encode()),
        "layers": layers,
    }
    manifests[name] = json.dumps(manifest).encode()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self, status, body=b"", headers=()):
        self.send_response(status)
        for name, value in [("Content-Length", len(body)), *headers]:
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def serve(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        sent = self.headers.get("Authorization", "")
        with open(sys.argv[1], "a") as log:
            print(self.command, self.path, sent, file=log)
        login = "Basic " + base64.b64encode(os.environb.get(b"REGISTRY_LOGIN", b"")).decode()
        if self.path.startswith("/token"):
            token = json.dumps({"token": TOKEN}).encode()
            return self.answer(200, token) if sent == login else self.answer(401)
        if not self.path.startswith("/v2/"):
            return self.answer(200, b"a page\n")
        if MODE != "open" and sent != (login if MODE == "basic" else "Bearer " + TOKEN):
            realm = f'{MODE.title()} realm="http://{self.headers["Host"]}/token"'
            return self.answer(401, headers=[("WWW-Authenticate", realm)])
        if self.command in ("POST", "PUT"):
            return self.answer(201)
        name, kind, reference = (["", "", ""] + self.path.split("/")[2:])[-3:]
        if name == "curl" and name not in manifests:
            add_image(name, [shell, make_layer(["/usr/bin/curl"])], {})
        if kind == "manifests" and name in manifests:
            return self.answer(200, manifests[name], [("Content-Type", OCI + "manifest.v1+json")])
        if kind == "blobs" and reference in blobs:
            return self.answer(200, blobs[reference])
        self.answer(200 if self.path == "/v2/" else 404)

    do_GET = do_HEAD = do_POST = do_PUT = serve

    def log_message(self, *_):
        pass


MODE = sys.argv[2] if len(sys.argv) > 2 else "open"
applets = set(subprocess.check_output(["busybox", "--list"], text=True).split()) - {"busybox"}
shell = make_layer(["busybox"], sorted(applets), [("/tmp", 0o1777, 0)])
add_image("shell", [shell], {"Cmd": ["sh"]})
redis = make_layer(["redis-server", "redis-cli"], folders=[("/data", 0o700, 999)])
add_image("redis", [shell, redis], {
    "Cmd": ["redis-server", "--protected-mode", "no"], "User": "999:999", "WorkingDir": "/data"})
server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
