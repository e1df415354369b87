// The plan of a run: what goes into it, and that nothing changes it afterwards.
#include <unistd.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "features/credentials/settings.h"
#include "plan/live_grant.h"
#include "support/catch.h"
#include "support/scene.h"

namespace jail::test::THIS_FILE {
namespace {

/// Gives this process the scene's variables, so that it can make a plan as jail would.
class InSceneEnvironment {
 public:
  explicit InSceneEnvironment(const Scene& s) : before_(sys::current_environment()) {
    replace(s.env);
    REQUIRE(::chdir(s.project.c_str()) == 0);
  }
  ~InSceneEnvironment() {
    replace(before_);
    CHECK(::chdir("/") == 0);
  }

 private:
  static void replace(const sys::Environment& variables) {
    ::clearenv();
    for (const auto& [name, value] : variables) ::setenv(name.c_str(), value.c_str(), 1);
  }

  sys::Environment before_;
};

bool plan_allows(const plan::Plan& plan, const char* host) {
  return plan.total.network.decide(policy::parse_authority(host, 443).value()).allowed();
}

}  // namespace

TEST_CASE("explain lists only real variables, each with its origin") {
  const Scene s;
  s.prepare("git config --global user.name Dev");
  const Result result = s.jail({"explain", "--json", "claude"});
  REQUIRE(result);
  const auto explained = nlohmann::json::parse(result.out);
  std::map<std::string, std::string> origins;
  for (const auto& row : explained["env"]) {
    CAPTURE(row.dump());
    CHECK(!row["origin"].get<std::string>().empty());
    origins[row["name"]] = row["origin"];
  }
  CHECK(origins["GIT_CONFIG_SYSTEM"] == "git");
  CHECK(!origins.contains("git"));
  CHECK_THAT("\n" + s.jail({"env"}).out, has("\nGIT_CONFIG_SYSTEM=") && !has("\ngit="));
}

TEST_CASE("a secret that a feature reads is in the plan, and not in the policy") {
  Scene s;
  s.env["ACME_KEY"] = "acme-secret-value";
  const std::string profile =
      s.write("~/acme.toml",
              "[[credential]]\nenv = 'ACME_KEY'\nhosts = ['api.acme.test']\n"
              "from = { env = 'ACME_KEY' }\n");
  const InSceneEnvironment here(s);
  const auto plan = plan::make_plan(plan::Request{.profiles = {profile}, .argv = {"true"}});
  const auto source_in = [](const credentials::Broker& broker) {
    return broker.credentials.back().value.from.at(0).found;
  };
  CHECK(source_in(plan->found<credentials::Broker>()) == "acme-secret-value");
  CHECK(source_in(plan->settings<credentials::Broker>()).empty());
  for (const auto& [variable, origin] : plan->spec.environment)
    CHECK_THAT(variable.value, !has("acme-secret-value"));
}

TEST_CASE("a live grant gives a new plan, and leaves the earlier one as it was") {
  const Scene s;
  const std::string notes = s.mkdir("~/notes");
  const InSceneEnvironment here(s);
  const auto first = plan::make_plan(plan::Request{.argv = {"true"}});

  const plan::Widened with_host =
      plan::with_grant(*first, policy::option_item("network.allow", "test", "a.test"));
  CHECK(plan_allows(*with_host.plan, "a.test"));
  CHECK(!plan_allows(*first, "a.test"));
  CHECK(!with_host.mount);

  const plan::Widened with_path =
      plan::with_grant(*with_host.plan, policy::option_item("filesystem.write", "test", notes));
  REQUIRE(with_path.mount);
  CHECK(with_path.mount->target == notes);
  CHECK(plan::enclosing(with_path.plan->spec.mounts, notes)->shows_host());
  CHECK(with_path.plan->paths.is_writable(notes));
  CHECK(plan_allows(*with_path.plan, "a.test"));
  CHECK(!plan::enclosing(with_host.plan->spec.mounts, notes)->shows_host());
  CHECK(!with_host.plan->paths.is_writable(notes));
}

}  // namespace jail::test::THIS_FILE
