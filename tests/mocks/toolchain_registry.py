"""usage: toolchain_registry.py FOLDER HOST [SECRET]

Serves a package named "greet" to npm, pip, Cargo, Go and Maven, on loopback. Prints its URL, in
which it calls itself HOST, and appends each request with its Authorization to FOLDER/requests.

With SECRET it is a private registry: it speaks TLS, with the authority in FOLDER/ca.pem, and takes
only requests that have SECRET as their token or password. It accepts any such upload.
"""

import base64
import hashlib
import http.server
import io
import json
import os
import pathlib
import ssl
import subprocess
import sys
import tarfile
import zipfile

SECRET = "".join(sys.argv[3:])


def tarball(files: dict[str, str]) -> bytes:
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        for name, text in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(text)
            archive.addfile(info, io.BytesIO(text.encode()))
    return out.getvalue()


def zipped(files: dict[str, str]) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return out.getvalue()


def put(name: str, content: str | bytes) -> None:
    path = pathlib.Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def publish_npm(url: str) -> None:
    manifest = {"name": "greet", "version": "1.0.0", "bin": {"greet-npm": "index.js"}}
    data = tarball({"package/package.json": json.dumps(manifest),
                    "package/index.js": "#!/usr/bin/env node\nconsole.log('hello from npm')"})
    put("npm/greet-1.0.0.tgz", data)
    dist = {"tarball": f"{url}/npm/greet-1.0.0.tgz", "shasum": hashlib.sha1(data).hexdigest()}
    put("npm/greet", json.dumps({"name": "greet", "dist-tags": {"latest": "1.0.0"},
                                 "versions": {"1.0.0": {**manifest, "dist": dist}}}))


def publish_wheel() -> None:
    name = "greet-1.0-py3-none-any.whl"
    info = "greet-1.0.dist-info"
    files = {
        "greet.py": "def main():\n    print('hello from pip')\n",
        f"{info}/METADATA": "Metadata-Version: 2.1\nName: greet\nVersion: 1.0\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": "[console_scripts]\ngreet = greet:main\n",
    }
    record = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    put(f"simple/greet/{name}", zipped({**files, f"{info}/RECORD": record}))
    put("simple/greet/index.html", f'<!DOCTYPE html><a href="{name}">{name}</a>')


def publish_crate(url: str) -> None:
    """As a git index, since Debian 12's Cargo reads no other kind."""
    data = tarball({"greet-1.0.0/Cargo.toml": '[package]\nname = "greet"\nversion = "1.0.0"\n',
                    "greet-1.0.0/src/lib.rs": 'pub const TEXT: &str = "hello from cargo";',
                    "greet-1.0.0/src/bin/greet-cargo.rs":
                        'fn main() { println!("{}", greet::TEXT) }'})
    put("crates/greet/1.0.0/download", data)
    put("index/config.json", json.dumps({"dl": f"{url}/crates"}))
    put("index/gr/ee/greet", json.dumps({"name": "greet", "vers": "1.0.0", "deps": [],
                                         "features": {},
                                         "cksum": hashlib.sha256(data).hexdigest()}))
    for step in ["init -q", "add .", "-c user.name=t -c user.email=t@t commit -qm index",
                 "update-server-info"]:
        subprocess.run(["git", "-C", "index", *step.split()], check=True)


def publish_module() -> None:
    module = "module corp.test/greet\n"
    source = 'package greet\nconst Text = "hello from go"\n'
    put("go/corp.test/greet/@v/list", "v1.0.0\n")
    put("go/corp.test/greet/@v/v1.0.0.info", '{"Version": "v1.0.0"}')
    put("go/corp.test/greet/@v/v1.0.0.mod", module)
    program = 'package main\nfunc main() { println("hello from go") }\n'
    files = {"go.mod": module, "greet.go": source, "greet-go/main.go": program}
    put("go/corp.test/greet/@v/v1.0.0.zip",
        zipped({f"corp.test/greet@v1.0.0/{name}": text for name, text in files.items()}))


def publish_pom() -> None:
    pom = ("<project><modelVersion>4.0.0</modelVersion><groupId>corp</groupId>"
           "<artifactId>greet</artifactId><version>1</version><packaging>pom</packaging></project>")
    put("maven/corp/greet/1/greet-1.pom", pom)
    put("maven/corp/greet/1/greet-1.pom.sha1", hashlib.sha1(pom.encode()).hexdigest())


class Handler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        with open("requests", "a") as log:
            print(self.path, self.headers.get("Authorization", "anonymous"), file=log)

    def parse_request(self) -> bool:
        if not super().parse_request():
            return False
        words = self.headers.get("Authorization", self.headers.get("Private-Token", "")).split()
        if words[:1] == ["Basic"]:
            words = base64.b64decode(words[1]).decode().split(":", 1)
        if not SECRET or SECRET in words:
            return True
        self.answer(401)
        return False

    def answer(self, status: int) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(status)
        self.send_header("WWW-Authenticate", 'Basic realm="registry"')
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"{}")

    def do_PUT(self) -> None:
        self.answer(200)

    do_POST = do_PUT


def tls_context(host: str) -> ssl.SSLContext:
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    for rest in ["-subj /CN=Company -addext keyUsage=keyCertSign -keyout ca.key -out ca.pem",
                 "-subj /CN=registry -CA ca.pem -CAkey ca.key -keyout key.pem -out cert.pem "
                 f"-addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:{host}"]:
        subprocess.run(f"{new} {rest}".split(), check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    return context


def main() -> None:
    os.chdir(sys.argv[1])
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    if SECRET:
        server.socket = tls_context(sys.argv[2]).wrap_socket(
            server.socket, server_side=True, do_handshake_on_connect=False)
    url = f"{'https' if SECRET else 'http'}://{sys.argv[2]}:{server.server_port}"
    publish_npm(url)
    publish_wheel()
    publish_crate(url)
    publish_module()
    publish_pom()
    print(url, flush=True)
    server.serve_forever()


main()
