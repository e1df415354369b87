"""Starts a control plane and one node, then runs a command. scripts/cluster runs this as pid 1 of
new namespaces, so all that it starts and mounts goes when it ends."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from control_plane import ControlPlane
from images import write_image

# Where every user can reach the build, wherever the checkout is.
BUILD = Path("/run/build")
# The node's address, at which a pod reaches a test's servers.
ADDRESS = "10.88.0.1"
# Their registry would be on loopback, where nothing listens.
AGENT_IMAGE = "localhost/agent:1"
SHELL_LESS_IMAGE = "localhost/pause:1"
# A kubelet sets these for the whole machine unless it reads these values.
SYSCTLS = {"vm/overcommit_memory": 1, "vm/panic_on_oom": 0, "kernel/panic": 10,
           "kernel/panic_on_oops": 1, "kernel/keys/root_maxkeys": 1000000,
           "kernel/keys/root_maxbytes": 25000000}
RUNTIME = """version = 3
root = "{folder}/containerd"
[plugins.'io.containerd.cri.v1.images'.pinned_images]
sandbox = "{pause}"
[plugins.'io.containerd.internal.v1.opt']
path = "{folder}/opt"
[plugins.'io.containerd.nri.v1.nri']
disable = true
[plugins.'io.containerd.cri.v1.runtime']
restrict_oom_score_adj = true
disable_apparmor = true
enable_cdi = false
cni = {{ bin_dirs = ["{build}/containerd/usr/lib/cni"], conf_dir = "{folder}/cni" }}
[plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
# A runtime class that cannot tell its features, so that it has no user namespaces.
[plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes.old]
runtime_type = "io.containerd.runc.v2"
options = {{ BinaryName = "{folder}/old-runtime" }}
"""
NETWORK = {"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "ptp", "ipam": {
    "type": "host-local", "subnet": "10.88.0.0/16", "routes": [{"dst": "0.0.0.0/0"}]}}]}
KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
    "address": "127.0.0.1", "healthzPort": 0, "resolvConf": "", "cgroupDriver": "cgroupfs",
    "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"}, "failSwapOn": False, "oomScoreAdj": 0,
    "clusterDNS": [ADDRESS], "protectKernelDefaults": True, "makeIPTablesUtilChains": False,
    "evictionHard": {"memory.available": "1Mi"}, "imageGCHighThresholdPercent": 100,
    "volumeStatsAggPeriod": "5s", "volumePluginDir": "/run/volume-plugins",
    "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
}


def run(*argv: str | Path) -> None:
    done = subprocess.run(argv, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{argv[0]} failed: {done.stderr}")


def mount_cgroups() -> None:
    """So that the cluster sees only the cgroups that were made for it."""
    top = Path("/sys/fs/cgroup")
    is_unified = (top / "cgroup.controllers").exists()
    run("umount", "--recursive", top)
    if is_unified:
        run("mount", "-t", "cgroup2", "none", top)
        (top / "init").mkdir()
        (top / "init/cgroup.procs").write_text("0")
        return
    run("mount", "-t", "tmpfs", "none", top)
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        if controllers := line.split(":")[1]:
            run("mount", "--mkdir", "-t", "cgroup", "-o", controllers, "none",
                top / controllers.removeprefix("name="))


def keep_off_the_machine(folder: Path) -> None:
    """The kubelet and containerd have fixed paths, and would change the kernel's settings."""
    mount_cgroups()
    run("mount", "-t", "tmpfs", "-o", "mode=755", "none", "/run")
    run("mount", "--mkdir", "--bind", os.environ["JAIL_BUILD"], BUILD)
    for place in "lib", "log":
        (folder / place).mkdir()
        run("mount", "--bind", folder / place, f"/var/{place}")
    for name, value in SYSCTLS.items():
        copy = Path("/run") / name.replace("/", ".")
        copy.write_text(f"{value}\n")
        run("mount", "--bind", copy, f"/proc/sys/{name}")
    run("mount", "--bind", "/dev/null", "/dev/kmsg")
    # A user namespace can mount a /proc only where one is in full view.
    run("mount", "--mkdir", "-t", "proc", "none", "/run/proc")
    run("mount", "--make-rshared", "/")
    run("ip", "link", "set", "lo", "up")
    run("ip", "address", "add", f"{ADDRESS}/32", "dev", "lo")


def start_node(cluster: ControlPlane) -> None:
    folder = cluster.folder
    (folder / "cni").mkdir()
    (folder / "cni/pods.conflist").write_text(json.dumps(NETWORK))
    (folder / "old-runtime").write_text('#!/bin/sh\n[ "$1" != features ] && exec runc "$@"\n')
    (folder / "old-runtime").chmod(0o755)
    (folder / "containerd.toml").write_text(
        RUNTIME.format(folder=folder, build=BUILD, pause=SHELL_LESS_IMAGE))
    cluster.spawn("containerd", "--config=containerd.toml")
    cluster.wait_until("containerd", Path("/run/containerd/containerd.sock").exists)
    # For a test's servers. The pods trust it.
    run("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=node", "-addext",
        f"subjectAltName=IP:{ADDRESS}", "-keyout", folder / "server.key", "-out",
        folder / "server.crt")
    archive = folder / "image.tar"
    for name, programs in (SHELL_LESS_IMAGE, []), (AGENT_IMAGE, ["bash", "git", "rsync", "claude"]):
        write_image(archive, name, programs, folder / "server.crt")
        run("ctr", "--namespace=k8s.io", "images", "import", "--local", archive)
    archive.unlink()

    (folder / "kubelet.json").write_text(json.dumps(KUBELET))
    cluster.spawn("kubelet", "--config=kubelet.json", f"--kubeconfig={cluster.admin}",
                  "--hostname-override=localhost", f"--node-ip={ADDRESS}")
    cluster.wait_until("the node", lambda: " Ready " in cluster.kubectl("get", "nodes").stdout)
    cluster.create({"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass",
                    "metadata": {"name": "old"}, "handler": "old"})
    # The controller that would do this is left out.
    cluster.kubectl("taint", "node", "localhost", "node.kubernetes.io/not-ready-")


def main() -> int:
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda received, _: os._exit(128 + received))
    folder = Path(os.environ["CLUSTER"])
    folder.chmod(0o755)
    cluster = ControlPlane(folder)
    os.environ["KUBECONFIG"] = str(cluster.admin)
    os.environ["KUBECACHEDIR"] = f"{folder}/cache"
    os.environ["PATH"] = (f"{BUILD}/containerd/usr/bin:{BUILD}/containerd/conda/bin:"
                          f"{BUILD}/tools/bin:{BUILD}/agents/node_modules/.bin:/usr/sbin:/usr/bin")
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]
    keep_off_the_machine(folder)
    cluster.start()
    start_node(cluster)
    command = os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:])
    while True:  # As pid 1, it also reaps the runtime's orphans.
        child, status = os.wait()
        if child == command:
            return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(main())
