"""--on k8s:// with pods that really run. scripts/test-cluster runs this as root beside the cluster;
jail runs as an ordinary user, with the developer's rights."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
import unittest
from pathlib import Path

from node import ADDRESS, AGENT_IMAGE, BUILD, SHELL_LESS_IMAGE

USER = 65534
PATIENCE = 120
CLUSTER = Path(os.environ["CLUSTER"])
MODEL = Path(__file__).parents[1] / "mocks/model.py"
KEY = "sk-ant-" + "api03-" + "k" * 40
# It changes a file once it has read a line.
WAITS = ["sh", "-c", "echo running; read -r _; echo late >late.txt"]


def admin(*arguments, text=None):
    return subprocess.check_output(["kubectl", "--namespace=agents", *arguments], input=text,
                                   text=True).strip()


def pod():
    return admin("get", "pods", "--output=jsonpath={.items[0].metadata.name}")


def in_pod(script):
    return admin("exec", pod(), "--", "sh", "-c", script)


class Pods(unittest.TestCase):
    def setUp(self):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory(dir=CLUSTER)))
        self.project = self.home / "project"
        self.project.mkdir()
        (self.project / "old.txt").write_text("old\n")
        shutil.copy(CLUSTER / "developer.conf", self.home / "cluster.conf")
        subprocess.run(["chown", "--recursive", f"{USER}:{USER}", self.home], check=True)
        self.env = {"HOME": str(self.home), "PATH": f"{BUILD}:{BUILD}/tools/bin:/usr/bin",
                    "KUBECONFIG": f"{self.home}/cluster.conf"}
        self.succeed(self.start("git", "init", "--quiet"))
        self.addCleanup(admin, "delete", "jobs,pods,resourcequotas", "--all")

    def start(self, *argv):
        child = self.enterContext(subprocess.Popen(
            argv, cwd=self.project, env=self.env, user=USER, group=USER, extra_groups=[], text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            start_new_session=True))
        self.addCleanup(child.kill)
        watchdog = threading.Timer(PATIENCE, child.kill)
        watchdog.start()
        self.addCleanup(watchdog.cancel)
        return child

    def on_cluster(self, *argv, keys="", image=AGENT_IMAGE):
        profile = Path(tempfile.mktemp(".toml", dir=self.home))
        profile.write_text(f"[kubernetes]\nimage = '{image}'\n{keys}\n")
        return self.start("jail", "--on", "k8s://agents", "-p", profile, *argv)

    def waiting_run(self, *options, keys=""):
        child = self.on_cluster(*options, *WAITS, keys=keys)
        if child.stdout.readline() != "running\n":
            self.fail(child.stderr.read())
        return child

    def succeed(self, child, text=""):
        output, errors = child.communicate(text, timeout=PATIENCE)
        self.assertEqual(child.returncode, 0, errors)
        return output

    def assert_fails(self, child, *phrases):
        child.wait(PATIENCE)
        errors = child.stderr.read()
        for phrase in phrases:
            self.assertIn(phrase, errors)
        self.assertEqual(child.returncode, 125, errors)

    def eventually(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.5)

    def assert_cleared(self):
        self.eventually(lambda: not admin("get", "jobs,pods", "--output=name"))

    def applied(self, name):
        self.assertFalse((self.project / name).exists())
        self.succeed(self.start("jail", "apply", "--yes"))
        return (self.project / name).read_text()

    def test_claude_finishes_a_turn_and_its_change_is_applied_at_home(self):
        log = self.home / "requests"
        model = self.enterContext(subprocess.Popen(
            ["python3", MODEL, "--address", ADDRESS, "--log", log, "--cert", CLUSTER / "server.crt",
             "--key", CLUSTER / "server.key", "--command",
             "cat old.txt >new.txt; echo $ANTHROPIC_API_KEY >>new.txt"],
            stdout=subprocess.PIPE, text=True))
        self.addCleanup(model.kill)
        self.env |= {"ANTHROPIC_API_KEY": KEY,
                     "ANTHROPIC_BASE_URL": f"https://{ADDRESS}:{model.stdout.readline().strip()}"}
        self.assertIn("MOCK_DONE", self.succeed(
            self.on_cluster("claude", "-p", "go", "--dangerously-skip-permissions")))
        self.assertIn(KEY, log.read_text())
        result = self.applied("new.txt")
        self.assertTrue(result.startswith("old\n"), result)
        self.assertNotIn(KEY, result)
        self.assert_cleared()

    def test_the_pod_has_no_privilege_token_or_stored_secret(self):
        self.env["ANTHROPIC_API_KEY"] = KEY
        child = self.waiting_run("-p", "claude")
        self.assertRegex(in_pod("cat /proc/1/uid_map"), r"^0 +[1-9]\d+ +65536$")
        self.assertRegex(in_pod("cat /proc/1/status"), r"Uid:\t1000[^$]*CapBnd:\t0{16}\n")
        self.assertNotIn("serviceaccount", in_pod("cat /proc/1/mountinfo"))
        stored = [CLUSTER / "etcd", CLUSTER / "log", CLUSTER / "lib/kubelet/pods"]
        for text, status in ("cluster-autoscaler", 0), (KEY, 1):
            found = subprocess.run(["grep", "-rqsF", "--devices=skip", text, *stored], check=False)
            self.assertEqual(found.returncode, status)
        self.succeed(child, "\n")
        self.assertEqual(self.applied("late.txt"), "late\n")

    def test_a_dropped_connection_loses_nothing_though_the_context_has_changed(self):
        child = self.waiting_run()
        config = self.home / "cluster.conf"
        config.write_text(json.dumps(json.loads(config.read_text()) | {"current-context": "other"}))
        for pid in subprocess.check_output(["pgrep", "--uid", str(USER), "kubectl"]).split():
            os.kill(int(pid), signal.SIGKILL)
        self.succeed(child, "\n")
        self.assertEqual(self.applied("late.txt"), "late\n")
        self.assert_cleared()

    def test_the_pod_keeps_the_result_until_home_reconnects(self):
        child = self.on_cluster("sh", "-c", "echo running; sleep 3; echo late >late.txt")
        self.assertEqual(child.stdout.readline(), "running\n")
        child.kill()
        self.eventually(lambda: ".ended" in in_pod("ls .local/state/jail-remote/runs"))
        del self.env["KUBECONFIG"]
        self.succeed(self.start("jail", "reconnect"))
        self.assertEqual(self.applied("late.txt"), "late\n")
        self.assert_cleared()

    def test_an_interrupt_reaches_the_command_and_leaves_kubectl_alone(self):
        child = self.on_cluster(
            "sh", "-c", "trap 'echo late >late.txt; exit' INT; echo running; sleep 600 & wait")
        self.assertEqual(child.stdout.readline(), "running\n")
        os.killpg(child.pid, signal.SIGINT)
        self.assertNotIn("is lost", child.communicate(timeout=PATIENCE)[1])
        self.assertEqual(self.applied("late.txt"), "late\n")
        self.assert_cleared()

    def test_a_pod_whose_result_is_not_fetched_ends_after_the_stated_time(self):
        child = self.on_cluster("sh", "-c", "echo running; sleep 15; touch late.txt",
                                keys="keep = '2s'")
        self.assertEqual(child.stdout.readline(), "running\n")
        child.send_signal(signal.SIGSTOP)
        time.sleep(6)
        self.assertIn("Running", admin("get", "pods"))
        self.eventually(lambda: "Complete" in admin("get", "jobs"))
        child.send_signal(signal.SIGCONT)
        self.assert_fails(child, "its result was not fetched in time", "kubernetes.keep")
        self.assert_cleared()

    def test_a_drained_pod_is_reported_and_not_started_again(self):
        child = self.waiting_run()
        child.send_signal(signal.SIGSTOP)
        self.addCleanup(admin, "uncordon", "localhost")
        admin("drain", "localhost", "--delete-emptydir-data")
        self.eventually(lambda: "Failed" in admin("get", "jobs"))
        self.assertEqual(admin("get", "pods", "--output=name"), "")
        child.send_signal(signal.SIGCONT)
        self.assert_fails(child, "was evicted: its node was drained")

    def test_a_pod_that_fills_its_disk_is_reported_as_evicted(self):
        child = self.on_cluster("sh", "-c", "head -c 300000000 /dev/zero >big; sleep 600",
                                keys="limits.ephemeral-storage = '200Mi'")
        self.assert_fails(child, "was evicted: Pod ephemeral local storage usage exceeds")

    def test_a_pod_that_runs_out_of_memory_is_reported(self):
        # No process owns the memory of a file in /tmp, so the kernel ends one after another.
        child = self.on_cluster("sh", "-c", "head -c 900000000 /dev/zero >/tmp/big",
                                keys="limits.memory = '200Mi'")
        child.wait(PATIENCE)
        self.assertIn("out of memory", child.stderr.read())

    def test_a_pod_waits_for_room_and_says_so(self):
        self.assert_fails(self.on_cluster("true", keys="requests.cpu = 999\nstart_timeout = '4s'"),
                          "the pod is pending", "Insufficient cpu")
        self.assert_cleared()
        admin("create", "quota", "none", "--hard=pods=0")
        self.eventually(lambda: "0/0" in admin("get", "quota"))
        child = self.on_cluster("true")
        self.assertIn("quota is used up", child.stderr.readline())
        admin("delete", "quota", "none")
        self.succeed(child)

    def test_each_lack_of_an_image_is_named(self):
        self.assert_fails(self.on_cluster("true", image="localhost/absent:1"),
                          "cannot pull the image", "localhost/absent:1")
        self.assert_fails(self.on_cluster("true", image=SHELL_LESS_IMAGE), "the image lacks sh")
        self.assert_fails(self.on_cluster("codex"), "codex", "kubernetes.image")
        self.assert_cleared()

    def test_what_the_pod_lacks_for_a_jail_is_named(self):
        self.assert_fails(self.on_cluster("true", keys="runtime_class = 'old'"),
                          'handler "old" does not support user namespaces', "--isolation landlock")
        profile = CLUSTER / "lib/kubelet/seccomp/no-mounts.json"
        profile.parent.mkdir(exist_ok=True)
        profile.write_text(json.dumps({"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [
            {"names": ["pivot_root"], "action": "SCMP_ACT_ERRNO"}]}))
        self.assert_fails(self.on_cluster("true", keys=f"seccomp_profile = '{profile.name}'"),
                          "a seccomp filter forbids", "seccompProfile: {type: Unconfined}")
        self.assert_cleared()

    def test_landlock_runs_in_a_restricted_namespace_without_user_namespaces(self):
        admin("label", "namespace", "agents", "pod-security.kubernetes.io/enforce=restricted")
        self.addCleanup(admin, "label", "namespace", "agents",
                        "pod-security.kubernetes.io/enforce-")
        self.succeed(self.on_cluster("--isolation", "landlock", "cp", "old.txt", "new.txt",
                                     keys="runtime_class = 'old'"))
        self.assertEqual(self.applied("new.txt"), "old\n")
        self.assert_cleared()


if __name__ == "__main__":
    unittest.main()
