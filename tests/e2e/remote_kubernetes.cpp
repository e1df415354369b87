// --on k8s:// against a real API server, scheduler and Job controller. There is no node, so no pod
// runs; scripts/test-cluster has the tests that need one.
#include <csignal>
#include <nlohmann/json.hpp>

#include "support/catch.h"
#include "support/scene.h"
#include "support/world.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

using Json = nlohmann::json;

/// It takes seconds to start, so the cases share one.
struct ControlPlane : Scene {
  ControlPlane()
      : servers(command(
            {"python3", sys::format("{}/tests/cluster/control_plane.py", kSourceDir), root})) {
    if (servers.read_line() != "ready") throw std::runtime_error(servers.finish().err);
  }

  Process servers;
};

const ControlPlane& control_plane() {
  static const ControlPlane shared;
  return shared;
}

struct ClusterScene : Scene {
  ClusterScene() {
    env["KUBECONFIG"] = control_plane().root + "/developer.conf";
    prepare("git init -q");
    describe_pod("");
  }

  void describe_pod(const std::string& keys) const {
    write("~/pod.toml", "[kubernetes]\nimage = 'localhost/agent:1'\n" + keys);
  }

  Command on_cluster(const Strings& options = {}, const std::string& space = "agents") const {
    return jailed(Strings{"--on", "k8s://" + space, "-p", path("~/pod.toml")} + options +
                  Strings{"echo", "words-of-the-command"});
  }

  static std::string admin(const std::string& arguments) {
    return control_plane().prepare(sys::format("kubectl --kubeconfig {}/admin.conf -n agents {}",
                                               control_plane().root, arguments));
  }

  /// The name of the one pod, once the Job's controller has made it.
  static std::string await_pod() {
    std::string name;
    REQUIRE(eventually([&] { return !(name = admin("get pods -o name")).empty(); }));
    return std::string(sys::trim(name));
  }

  static bool is_cleared() {
    return admin("get jobs -o name").empty() &&
           eventually([] { return admin("get pods -o name").empty(); });
  }
};

void check_refusal(const Result& result, const Strings& phrases) {
  INFO(result);
  CHECK(result.code == 125);
  for (const auto& phrase : phrases) CHECK_THAT(result.err, has(phrase));
}

}  // namespace

TEST_CASE("the Job is unprivileged, never retries, holds no secret, and goes at an interrupt") {
  ClusterScene scene;
  const std::string secret = std::string("sk-ant-") + "api03-" + std::string(40, 'k');
  scene.env["ANTHROPIC_API_KEY"] = secret;
  scene.admin("create -f " + scene.write("~/class.json", R"({"apiVersion": "node.k8s.io/v1",
      "kind": "RuntimeClass", "metadata": {"name": "small"}, "handler": "runc"})"));
  scene.describe_pod(R"(runtime_class = "small"
      requests = { cpu = 0.5, memory = "1Gi" }
      limits = { memory = "2Gi", "example.com/gpu" = 1 }
      node_selector = { pool = "agents" }
      pull_secret = "registry"
      user = 1234
      keep = "2h")");
  Process jail(scene.on_cluster({"-p", "claude", "--env", "PLAIN=value-of-a-variable"}));
  jail.await_error_text("the pod is pending");

  const Json job = Json::parse(scene.admin("get jobs -o json")).at("items").at(0).at("spec");
  CHECK(job.at("backoffLimit") == 0);
  CHECK(job.at("ttlSecondsAfterFinished") == 7200);
  const Json pod = Json::parse(scene.admin("get pods -o json")).at("items").at(0).at("spec");
  CHECK(pod.at("restartPolicy") == "Never");
  CHECK(pod.at("hostUsers") == false);
  CHECK(pod.at("runtimeClassName") == "small");
  CHECK(pod.at("nodeSelector").at("pool") == "agents");
  CHECK(pod.at("imagePullSecrets").at(0).at("name") == "registry");
  // Admission would have added the service account's token as a third.
  CHECK(pod.at("volumes") ==
        R"([{"name": "home", "emptyDir": {}}, {"name": "tmp", "emptyDir": {}}])"_json);
  const Json& container = pod.at("containers").at(0);
  CHECK(container.at("image") == "localhost/agent:1");
  CHECK(container.at("resources").at("requests").at("cpu") == "500m");
  CHECK(container.at("resources").at("limits") ==
        R"({"memory": "2Gi", "example.com/gpu": "1"})"_json);
  CHECK(container.at("securityContext") == R"({
      "privileged": false, "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]},
      "runAsNonRoot": true, "runAsUser": 1234, "runAsGroup": 1234, "readOnlyRootFilesystem": true,
      "procMount": "Unmasked", "seccompProfile": {"type": "Unconfined"},
      "appArmorProfile": {"type": "Unconfined"}})"_json);
  const std::string objects = scene.admin("get jobs,pods,events,secrets,configmaps -o json");
  for (const auto& text :
       Strings{secret, "value-of-a-variable", "words-of-the-command", scene.project})
    CHECK_THAT(objects, !has(text));

  jail.signal(SIGINT);
  CHECK_FALSE(jail.finish());
  CHECK(scene.is_cleared());
}

TEST_CASE("a pod that stays pending is reported in the scheduler's words") {
  ClusterScene scene;
  scene.describe_pod("start_timeout = '3s'");
  check_refusal(run(scene.on_cluster()),
                {"did not start within 3s", "the pod is pending: no nodes available"});
  CHECK(scene.is_cleared());
}

TEST_CASE("another pod that has the Job's label is not taken for its pod") {
  ClusterScene scene;
  scene.describe_pod("start_timeout = '10m'");
  Process jail(scene.on_cluster());
  const std::string own = scene.await_pod();
  const std::string job =
      Json::parse(scene.admin("get jobs -o json"))["items"][0]["metadata"]["name"];
  // It comes first in the list.
  scene.admin("run a-stranger --image localhost/other:1 --labels job-name=" + job);
  const auto fail = [&](const std::string& pod, const char* message) {
    scene.admin(sys::format(
        R"(patch {} --subresource status --patch '{{"status": {{"phase": "Failed", "message": "{}"}}}}')",
        pod, message));
  };
  fail("pod/a-stranger", "another");
  fail(own, "its own");
  check_refusal(jail.finish(), {"has failed: its own"});
  scene.admin("delete pod/a-stranger");
  CHECK(scene.is_cleared());
}

TEST_CASE("every missing right is named before a Job is made") {
  ClusterScene scene;
  scene.admin("create namespace partly");
  scene.admin("-n partly create role jobs --verb create,get,list --resource jobs,pods,events");
  scene.admin("-n partly create rolebinding jobs --role jobs --user developer");
  check_refusal(
      run(scene.on_cluster({}, "partly")),
      {"in the namespace partly, you lack the right to: delete jobs, create pods/exec\n"});
  CHECK(scene.admin("get jobs --all-namespaces -o name").empty());
}

TEST_CASE("Pod Security refuses the pod of full isolation, and admits that of landlock") {
  ClusterScene scene;
  scene.admin("label namespace agents pod-security.kubernetes.io/enforce=restricted");
  check_refusal(run(scene.on_cluster()),
                {"Pod Security level forbids the pod", "procMount", "--isolation landlock"});
  Process weaker(scene.on_cluster({"--isolation", "landlock"}));
  weaker.await_error_text("the pod is pending");
  weaker.signal(SIGTERM);
  weaker.finish();
  CHECK(scene.is_cleared());
  scene.admin("label namespace agents pod-security.kubernetes.io/enforce-");
}

TEST_CASE("what the API server refuses or drops is reported") {
  ClusterScene scene;
  scene.describe_pod("requests.memory = '2Gi'\nlimits.memory = '1Gi'");
  check_refusal(run(scene.on_cluster()),
                {"cannot create the Job", "less than or equal to memory limit"});
  scene.describe_pod("runtime_class = 'absent'");
  check_refusal(run(scene.on_cluster()),
                {"the cluster refuses the pod", "RuntimeClass \"absent\" not found"});

  // An API server before 1.33 drops both fields.
  scene.describe_pod("");
  scene.write("~/bin/kubectl", R"(#!/bin/sh
      sed 's/"hostUsers":false,//; s/"procMount":"Unmasked",//' | PATH=${PATH#*:} kubectl "$@")",
              0755);
  scene.env["PATH"] = scene.path("~/bin") + ":" + scene.env["PATH"];
  check_refusal(run(scene.on_cluster()),
                {"no user namespace", "drops hostUsers", "Kubernetes 1.33"});
  CHECK(scene.is_cleared());
}

TEST_CASE("a failed pull, an eviction and a lack of memory each have their message") {
  ClusterScene scene;
  scene.describe_pod("limits.memory = '64Mi'");
  const auto with_state = [](const std::string& state) {
    return R"({"containerStatuses": [{"name": "jail", "image": "", "state": )" + state + "}]}";
  };
  // The test writes each status as a kubelet does.
  for (const auto& [status, message] : std::vector<std::pair<std::string, std::string>>{
           {with_state(
                R"({"waiting": {"reason": "ErrImagePull", "message": "not \u001b[2Jfound"}})"),
            "cannot pull the image: not \\x1b[2Jfound"},
           {R"({"phase": "Failed", "reason": "Evicted", "message": "The node was low on disk."})",
            "was evicted: The node was low on disk."},
           {with_state(R"({"terminated": {"reason": "OOMKilled", "exitCode": 137}})"),
            "ran out of memory at its limit of 64Mi"}}) {
    Process jail(scene.on_cluster());
    scene.admin(sys::format("patch {} --subresource status --patch '{{\"status\": {}}}'",
                            scene.await_pod(), status));
    check_refusal(jail.finish(), {message});
    CHECK(scene.is_cleared());
  }
}

TEST_CASE("a wrong namespace, key or kubeconfig is refused before the cluster is asked") {
  Scene scene;
  scene.prepare("git init -q");
  const auto with_keys = [&](const std::string& keys) {
    return scene.jail(
        {"--on", "k8s://agents", "-p", scene.write("~/pod.toml", "[kubernetes]\n" + keys), "true"});
  };
  check_refusal(scene.jail({"--on", "k8s://--all", "true"}), {"names no namespace"});
  check_refusal(with_keys(""), {"set kubernetes.image"});
  check_refusal(with_keys("user = 0"), {"pod.toml:2", "other than root"});
  check_refusal(with_keys("keep = 'none'"), {"cannot be kept for ever"});
  check_refusal(with_keys("limits = { nvidia.com = 1 }"), {"in quotes"});
  for (const auto& file : Strings{scene.write("kubeconfig", ""), "kubeconfig"}) {
    scene.env["KUBECONFIG"] = file;
    check_refusal(with_keys("image = 'a'"), {"a jailed command could change it"});
  }
}

}  // namespace jail::test::THIS_FILE
