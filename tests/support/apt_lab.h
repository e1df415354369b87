#pragma once

#include <unistd.h>

#include "support/root_script.h"
#include "support/scene.h"
#include "sys/format.h"

namespace jail::test {

constexpr const char* kAptFolder = "/srv/scratch/apt";
inline const Strings kApt = {"-p", "apt"};

/// Makes a small system with apt, of the machine's own programs. It belongs to root, and needs an
/// AptLab.
inline std::string prepared_system() {
  std::string folder = sys::format("{}/prepared", kScratchDir);
  if (::access(folder.c_str(), F_OK) == 0) return folder;
  as_machine_root("mkdir " + folder + "; cd " + folder + R"sh(
      mkdir -p usr/bin usr/sbin usr/lib usr/lib64 usr/share etc/apt/apt.conf.d var/lib/dpkg/info \
        var/lib/dpkg/updates var/lib/apt dev
      for name in bin sbin lib lib64; do ln -s usr/$name .; done
      programs=$(which sh bash env cat ls rm sed diff tar id flock tee touch ldconfig start-stop-daemon \
        apt-get apt-cache dpkg dpkg-deb dpkg-split dpkg-query; ls /usr/lib/apt/methods/*)
      for file in $programs $(ldd $programs /srv/build/jail 2>/dev/null | grep -o '[ 	]/[^ ]*' | sort -u); do
        mkdir -p .${file%/*}; cp -L $file .$file
      done
      cp -r /usr/share/dpkg usr/share; cp /etc/apt/sources.list etc/apt
      mknod dev/null c 1 3; : > var/lib/dpkg/status; echo root:x:0:0::/root:/bin/sh > etc/passwd
      echo root:x:0: > etc/group; echo prepared > etc/system-name
      tar czf ../prepared.tar.gz .)sh");
  return folder;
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
