"""A real Kubernetes control plane on loopback: etcd, the API server, the scheduler and controllers.

usage: control_plane.py FOLDER

Run it in a network namespace of its own, since its ports are fixed. It needs no root. It writes
FOLDER/admin.conf and FOLDER/developer.conf for kubectl, prints "ready", and runs until it is
killed. In the namespace "agents" the developer has the rights that jail needs, and no others.
"""

import json
import os
import secrets
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

SERVER = "https://127.0.0.1:6443"
ETCD = "http://127.0.0.1:2379"
CONTROLLERS = ["job", "ttl-after-finished", "garbagecollector", "podgc", "serviceaccount",
               "resourcequota", "root-ca-cert-publisher"]
RIGHTS = [("batch", "jobs", ["create", "get", "delete"]), ("", "pods", ["get", "list"]),
          ("", "pods/exec", ["create"]), ("", "events", ["list"])]


class ControlPlane:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.admin = folder / "admin.conf"
        self.servers: dict[str, subprocess.Popen[bytes]] = {}

    def spawn(self, program: str, *arguments: str) -> None:
        with open(self.folder / f"{program}.log", "wb") as log:
            self.servers[program] = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", program, *arguments], stdin=subprocess.DEVNULL,
                stdout=log, stderr=log, cwd=self.folder, start_new_session=True)

    def kubectl(self, *arguments: str, text: str = "") -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            ["kubectl", f"--kubeconfig={self.admin}", f"--cache-dir={self.folder}/cache",
             *arguments], input=text, text=True, capture_output=True, check=False)

    def create(self, *objects: dict[str, Any]) -> None:
        done = self.kubectl("create", "--validate=false", "--filename=-", text=json.dumps(
            {"apiVersion": "v1", "kind": "List", "items": objects}))
        if done.returncode != 0:
            sys.exit(done.stderr)

    def wait_until(self, what: str, is_ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + 180
        while not is_ready():
            for name, server in self.servers.items():
                if server.poll() is not None:
                    sys.exit(f"{name} ended:\n{(self.folder / f'{name}.log').read_text()[-3000:]}")
            if time.monotonic() > deadline:
                sys.exit(f"gave up waiting for {what}")
            time.sleep(0.5)

    def write_logins(self) -> None:
        lines = []
        for user, group in ("admin", "system:masters"), ("developer", "developers"):
            token = secrets.token_hex(16)
            lines.append(f"{token},{user},{user},{group}\n")
            (self.folder / f"{user}.conf").write_text(json.dumps({
                "apiVersion": "v1", "kind": "Config", "current-context": "test",
                "clusters": [{"name": "test", "cluster": {
                    "server": SERVER, "certificate-authority": f"{self.folder}/apiserver.crt"}}],
                "users": [{"name": user, "user": {"token": token}}],
                "contexts": [{"name": "test", "context": {"cluster": "test", "user": user}}]}))
        (self.folder / "tokens.csv").write_text("".join(lines))
        subprocess.run(["openssl", "ecparam", "-genkey", "-name", "prime256v1", "-noout", "-out",
                        self.folder / "accounts.key"], check=True)

    def add_namespace(self, name: str) -> None:
        rbac = {"apiVersion": "rbac.authorization.k8s.io/v1",
                "metadata": {"name": "jail", "namespace": name}}
        self.create(
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}},
            rbac | {"kind": "Role", "rules": [
                {"apiGroups": [group], "resources": [resource], "verbs": verbs}
                for group, resource, verbs in RIGHTS]},
            rbac | {"kind": "RoleBinding", "roleRef": {"kind": "Role", "name": "jail"},
                    "subjects": [{"kind": "User", "name": "developer"}]})
        self.wait_until("the controllers", lambda: self.kubectl(
            "get", "--namespace", name, "serviceaccount", "default").returncode == 0)

    def start(self) -> None:
        self.write_logins()
        self.spawn("etcd", "--data-dir=etcd", f"--listen-client-urls={ETCD}",
                   f"--advertise-client-urls={ETCD}", "--listen-peer-urls=http://127.0.0.1:2380")
        # This etcd is too old to keep the API server's cache up to date.
        self.spawn("kube-apiserver", f"--etcd-servers={ETCD}", "--watch-cache=false",
                   "--cert-dir=.", "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
                   "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/24",
                   "--token-auth-file=tokens.csv", "--authorization-mode=RBAC",
                   "--kubelet-preferred-address-types=Hostname",
                   "--service-account-issuer=https://cluster.test",
                   "--service-account-key-file=accounts.key",
                   "--service-account-signing-key-file=accounts.key")
        self.wait_until("the API server",
                        lambda: self.kubectl("get", "--raw=/readyz").returncode == 0)
        common = [f"--kubeconfig={self.admin}", "--leader-elect=false", "--secure-port=0"]
        self.spawn("kube-scheduler", *common)
        self.spawn("kube-controller-manager", *common, "--controllers=" + ",".join(CONTROLLERS))
        self.add_namespace("agents")


if __name__ == "__main__":
    ControlPlane(Path(os.path.abspath(sys.argv[1]))).start()
    print("ready", flush=True)
    signal.pause()
