#pragma once

#include <unistd.h>

#include "support/scene.h"
#include "sys/error.h"
#include "sys/format.h"

namespace jail::test {

constexpr const char* kAptFolder = "/srv/scratch/apt";
inline const Strings kApt = {"-p", "apt"};

/// Runs a script as the root of the tests' namespaces, and throws if it fails.
inline std::string as_machine_root(const std::string& script) {
  const AsRoot powers;
  const Result result =
      run({{"sh", "-ec", script}, {{"PATH", "/usr/sbin:/usr/bin:/sbin:/bin"}}, "/", [] {
             sys::check(::setuid(0), "become root");
           }});
  if (!result) throw sys::Error(result.out + result.err);
  return result.out;
}

/// Serves the repository of mocks/apt_machine.sh as packages.test. The machine that the script
/// makes lasts until the tests end. So does jail's state, whose skeleton of /usr takes seconds to
/// make.
class AptLab {
 public:
  explicit AptLab(Scene& scene)
      : names_("127.0.0.1", "packages.test other.test"), server_(serve(scene)) {
    scene.env["XDG_STATE_HOME"] = sys::format("{}/state", kAptFolder);
    server_.read_line();
  }

  static std::string loose(const std::string& name) {
    return sys::format("{}/loose/{}.deb", kAptFolder, name);
  }

 private:
  static Command serve(const Scene& scene) {
    if (::access(kAptFolder, F_OK) != 0)
      as_machine_root(sys::format("{}/tests/mocks/apt_machine.sh {} {}:{}", kSourceDir, kAptFolder,
                                  ::getuid(), ::getgid()));
    return scene.command(
        {"sh", "-c",
         sys::format("exec python3 -u -m http.server -b 127.0.0.1 -d {}/repository "
                     "8099 2>/dev/null",
                     kAptFolder)});
  }

  HostsEntry names_;
  Process server_;
};

}  // namespace jail::test
