// The root that init builds holds what the plan lists, and nothing of the host's root.
#include <fcntl.h>

#include "sandbox/jail.h"
#include "support/catch.h"
#include "support/scene.h"
#include "sys/files.h"

namespace jail::test::THIS_FILE {
namespace {

using plan::Mount;

Mount in_memory(const std::string& target) {
  return {.kind = Mount::Kind::tmpfs,
          .target = target,
          .source = "0755",
          .writable = true,
          .make_target = true};
}

Mount note(const std::string& target, const std::string& text) {
  return {.kind = Mount::Kind::file, .target = target, .source = text, .make_target = true};
}

plan::LaunchSpec plan_with(std::vector<Mount> mounts) {
  mounts.push_back(
      {.kind = Mount::Kind::proc, .target = "/proc", .writable = true, .make_target = true});
  mounts.push_back(in_memory("/run"));
  return {.hostname = "jail", .mounts = std::move(mounts), .directory = "/"};
}

/// What /a/note holds in a jail that has these mounts.
std::string note_in(std::vector<Mount> mounts) {
  const sandbox::Inheritance inherited;
  const plan::LaunchSpec spec = plan_with(std::move(mounts));
  const auto jail = plan::backend_for(policy::Isolation::full).make_jail(inherited);
  jail->build(spec);
  jail->await_ready();
  return sys::read_file_at(jail->root(), "a/note").value_or("missing");
}

}  // namespace

TEST_CASE("the root holds exactly the mounts of the plan") {
  const AsRoot root;  // This process has changed its ids, so only root can give init its maps.
  const Mount first = note("/a/note", std::string("first\0\xff", 7));
  CHECK(note_in({first, in_memory("/b")}) == first.source);
  CHECK(note_in({}) == "missing");
  CHECK(note_in({note("/a/note", "second")}) == "second");
  CHECK(note_in({in_memory("/a"), first}) == first.source);
}

TEST_CASE("the host's root is gone from the jail") {
  const Scene s;
  const std::string look = "test -e /.." + s.write("~/secret", "marker") + " && echo seen; ";
  CHECK(s.host_sh(look).out == "seen\n");
  const std::string script = look + "cut -d' ' -f5 /proc/self/mountinfo | grep -cx /";
  const Strings options = {"--read", s.mkdir(s.root + "/hooks/lib")};
  CHECK(s.jail_sh(script, options).out == "1\n");
  // The grant for this folder takes the place of the one in it.
  s.prepare("git config --global core.hooksPath " + s.root + "/hooks");
  CHECK(s.jail_sh(script, options).out == "1\n");
}

}  // namespace jail::test::THIS_FILE
