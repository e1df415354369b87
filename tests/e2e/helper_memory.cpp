// The processes that stay beside the command hold none of the supervisor's secrets.
#include <fcntl.h>

#include <map>

#include "support/catch.h"
#include "support/scene.h"
#include "support/sessions.h"
#include "support/world.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

std::string proc_entry(pid_t pid, const std::string& name) {
  return sys::read_file(sys::format("/proc/{}/{}", pid, name)).value();
}

std::vector<pid_t> children_of_main_thread(pid_t pid) {
  std::vector<pid_t> children;
  for (const auto& word : sys::split(proc_entry(pid, sys::format("task/{}/children", pid)), ' '))
    children.push_back(std::stoi(word));
  return children;
}

/// The bytes of every mapping that the process can write to.
std::string writable_memory(pid_t pid) {
  const AsRoot powers;
  const std::string path = sys::format("/proc/{}/mem", pid);
  const sys::Fd file = sys::own(::open(path.c_str(), O_RDONLY | O_CLOEXEC), "open", path);
  std::string memory;
  for (const auto& line : sys::split(proc_entry(pid, "maps"), '\n')) {
    const Strings fields = sys::split(line, ' ');
    if (!fields.at(1).starts_with("rw")) continue;
    const Strings range = sys::split(fields.at(0), '-');
    const uint64_t start = std::stoull(range.at(0), nullptr, 16);
    std::string bytes(std::stoull(range.at(1), nullptr, 16) - start, '\0');
    CAPTURE(line);
    REQUIRE(::pread(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(start)) ==
            static_cast<ssize_t>(bytes.size()));
    memory += bytes;
  }
  return memory;
}

/// It looks for the second half, because free() overwrites the start of a block.
bool holds_secret(const std::string& memory, const std::string& secret) {
  return memory.find(secret.substr(secret.size() / 2)) != std::string::npos;
}

}  // namespace

// The sanitizers map terabytes of shadow memory.
TEST_CASE("a credential is in the memory of the supervisor and of no helper") {
  const std::string isolation = GENERATE("full", "landlock");
  const bool detached = GENERATE(false, true);
  CAPTURE(isolation, detached);
  const std::string from_variable = "from-a-variable-5c1f0e7a93b2d846a0f7";
  const std::string from_file = "from-a-file-e94d27b60c8a135f7d20b9c1";
  Scene s;
  s.env["FIRST"] = from_variable;
  s.write("~/token", from_file);
  const std::string profile = s.write("~/credentials.toml", R"(credential = [
      { env = "FIRST", hosts = ["a.test"] },
      { env = "SECOND", hosts = ["a.test"], from.file = "~/token" }])");
  const Strings arguments = {
      "--isolation", isolation, "--timeout",           "1h", "--allow", "a.test", "-p", profile,
      "sh",          "-c",      "echo ready; exec cat"};
  const Sessions sessions(s);
  std::optional<Process> attached;
  if (detached) {
    sessions.start("job", arguments);
    sessions.await("job", "ready");
  } else {
    REQUIRE(attached.emplace(s.jailed(arguments)).read_line() == "ready");
  }
  const std::vector<pid_t> supervisors =
      detached ? std::vector{sessions.entry("job")["pid"].get<pid_t>()} : processes_with(profile);
  REQUIRE(supervisors.size() == 1);

  const std::string control = writable_memory(supervisors.front());
  CHECK(holds_secret(control, from_variable));
  CHECK(holds_secret(control, from_file));

  const std::vector<pid_t> children = children_of_main_thread(supervisors.front());
  REQUIRE(children.size() >= 2);
  std::map<std::string, pid_t> helpers = {{"init", children[0]}, {"limit monitor", children[1]}};
  if (isolation == "landlock") {
    helpers["reaper"] = children[0];
    helpers["init"] = children_of_main_thread(children[0]).at(0);
  }
  if (detached) helpers["screen model"] = children.at(2);
  for (const auto& helper : helpers) {
    CAPTURE(helper.first);
    const std::string memory = writable_memory(helper.second);
    CHECK_FALSE(holds_secret(memory, from_variable));
    CHECK_FALSE(holds_secret(memory, from_file));
  }

  const AsRoot powers;
  CHECK_THAT(proc_entry(children[1], "cmdline"), has("__limit-monitor"));
  CHECK(proc_entry(children[1], "environ").empty());
}

}  // namespace jail::test::THIS_FILE
