"""The servers that benchmarks run on loopback, and the routes to nginx, which is bench.test."""

import socket
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from http.server import ThreadingHTTPServer
from pathlib import Path

import sandboxes
from harness import PEERS, Failed, Home, Words, bind_mount

HOST = "bench.test"
HTTP, RELAY, SQUID = 8080, 8081, 8082
DEBIAN = PEERS / "debian"
LIBRARIES = "LD_LIBRARY_PATH=" + ":".join(map(str, DEBIAN.glob("**/lib/*-linux-gnu")))
NO_PROXY = ["env", *(f"--unset={spelling}" for name in ("http_proxy", "https_proxy", "all_proxy")
                     for spelling in (name, name.upper()))]


@dataclass
class Route:
    """A command that starts with `words` finds nginx at HOST and `port`."""

    words: Words = field(default_factory=list)
    port: int = HTTP


@contextmanager
def serving(home: Home, port: int, *argv: str | Path) -> Iterator[int]:
    """Runs a server for the length of a `with`, and gives its pid."""
    log = home.scratch / f"{port}.log"
    with log.open("w") as file, home.start(*argv, stdout=file, stderr=file) as server:
        deadline = time.monotonic() + 30
        while server.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.02)
        else:
            raise Failed(f"the server did not start: {log.read_text()[-500:]}")
        yield server.pid


def resolve_to_loopback(home: Home, host: str) -> None:
    hosts = home.write("hosts", f"127.0.0.1 localhost {host} {socket.gethostname()}\n")
    bind_mount(hosts, "/etc/hosts")


def serve_with_tls(home: Home, server: ThreadingHTTPServer) -> Path:
    """Runs the server in a thread, and returns its certificate for localhost. That lies outside
    the project, since jail trusts no authority that a run can write."""
    certificate, key = home.path / "certificate.crt", home.path / "server.key"
    home.run(*"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes".split(),
             "-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost",
             "-keyout", key, "-out", certificate)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return certificate


@contextmanager
def nginx(home: Home) -> Iterator[Path]:
    """Gives the folder that it serves."""
    resolve_to_loopback(home, HOST)
    # The clients would run out of ports.
    Path("/proc/sys/net/ipv4/tcp_tw_reuse").write_text("1")
    served = home.write("served/small", "small").parent
    folders = " ".join(f"{kind}_temp_path {kind};"
                       for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    settings = home.write("nginx/nginx.conf", f"""
        daemon off; master_process off; pid pid; error_log stderr;
        events {{ worker_connections 16384; }}
        http {{
          {folders} access_log off; sendfile on; keepalive_timeout 600;
          server {{
            listen 127.0.0.1:{HTTP} backlog=4096; root {served};
            location = /small {{ return 200 small; }}
          }}
        }}""")
    home.hand_over()
    with serving(home, HTTP, "env", LIBRARIES, DEBIAN / "usr/sbin/nginx", "-e", "stderr",
                 "-p", settings.parent, "-c", settings):
        yield served


@contextmanager
def squid(home: Home) -> Iterator[int]:
    """As a plain forward proxy, with no cache and no log."""
    share = DEBIAN / "usr/share/squid"
    settings = home.write("squid.conf", f"""
        http_port 127.0.0.1:{SQUID}
        acl bench dstdomain {HOST}
        http_access allow bench
        cache deny all
        access_log none
        cache_log /dev/null
        pid_filename none
        netdb_filename none
        pinger_enable off
        dns_nameservers 127.0.0.1
        visible_hostname localhost
        shutdown_lifetime 0 seconds
        max_filedescriptors 4096
        mime_table {share}/mime.conf
        icon_directory {share}/icons
        error_directory {share}/errors/templates
        unlinkd_program {DEBIAN}/usr/lib/squid/unlinkd
        logfile_daemon {DEBIAN}/usr/lib/squid/log_file_daemon
        """)
    with serving(home, SQUID, "env", LIBRARIES, DEBIAN / "usr/sbin/squid", "-N", "-d1",
                 "-n", "jailbench", "-f", settings) as pid:
        yield pid


THROUGH_SQUID = ["env", f"http_proxy=http://127.0.0.1:{SQUID}"]


def through_jail(home: Home) -> Words:
    profile = home.write("bench.toml", f"""
        filesystem.read = ["{PEERS}"]
        network.allow = ["{HOST}:{HTTP}"]
        network.allow_private = ["{HOST}"]
        """)
    return [home.jail, "-p", profile, "--"]


def through_sandbox_runtime(home: Home) -> Words:
    return sandboxes.sandbox_runtime(home, [HOST, f"127.0.0.1:{HTTP}"])


@contextmanager
def routes(home: Home) -> Iterator[dict[str, Route]]:
    """If a proxy does not start, its route is there all the same, and fails."""
    with ExitStack() as running:
        running.enter_context(serving(home, RELAY, PEERS / "bin/relay", str(RELAY), str(HTTP)))
        try:
            running.enter_context(squid(home))
        except Failed as failure:
            print(f"squid failed: {failure}")
        yield {
            "Direct": Route(),
            "A bare relay": Route(port=RELAY),
            "jail, by the proxy": Route(through_jail(home)),
            "jail, transparently": Route([*through_jail(home), *NO_PROXY]),
            "squid": Route(THROUGH_SQUID),
            "sandbox-runtime": Route(through_sandbox_runtime(home)),
        }
