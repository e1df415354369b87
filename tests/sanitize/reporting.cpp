#include <csignal>

#include "support/catch.h"
#include "support/net_lab.h"
#include "support/sanitizer_reports.h"
#include "support/scene.h"
#include "sys/files.h"
#include "sys/format.h"

// The tests' own process is a fork under another user id, in which LeakSanitizer cannot work.
extern "C" const char* __asan_default_options() { return "detect_leaks=0"; }

namespace jail::test::THIS_FILE {
namespace {

std::vector<pid_t> children_of(pid_t parent) {
  const auto list = sys::read_file(sys::format("/proc/{0}/task/{0}/children", parent));
  std::vector<pid_t> children;
  for (const auto& child : sys::split(list.value_or(""), ' ')) children.push_back(std::stoi(child));
  return children;
}

void check_abort_is_reported(pid_t process) {
  sys::check(::kill(process, SIGABRT), "signal jail");
  CHECK(eventually([&] {
    const std::string state = sys::read_file(sys::format("/proc/{}/stat", process)).value_or(") Z");
    return state.find(") Z") != std::string::npos;
  }));
  CHECK_THAT(SanitizerReports::take(), has("ERROR: AddressSanitizer: ABRT"));
}

}  // namespace

TEST_CASE("a report from init is collected") {
  const Scene s;
  Process running(s.jailed({"sh", "-c", "echo ready; cat"}));
  running.read_line();
  check_abort_is_reported(children_of(running.pid()).at(0));
}

TEST_CASE("a report from the proxy is collected") {
  const network::NetLab s;
  Process running(s.confined(network::allowing("a.test"),
                             network::shell("curl -s a.test >/dev/null; echo ready; cat")));
  running.read_line();
  const pid_t proxy = network::proxy_of(running.pid());
  REQUIRE(proxy != 0);
  check_abort_is_reported(proxy);
}

TEST_CASE("a report from a detached supervisor is collected") {
  const Scene s;
  REQUIRE(s.jail({"-d", "--name", "reporting", "cat"}));
  for (const pid_t orphan : children_of(1)) {
    if (orphan != ::getpid() && !children_of(orphan).empty())
      return check_abort_is_reported(orphan);
  }
  FAIL("no supervisor is running");
}

}  // namespace jail::test::THIS_FILE
