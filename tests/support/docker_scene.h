// A scene for `-p docker`: an image registry on loopback, and a subuid range for the tests' user.
#pragma once

#include "support/scene.h"
#include "support/world.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::test {

/// The tests have an /etc of their own.
inline void give_subordinate_ids(bool has_range) {
  const AsRoot root;
  for (const char* name : {"subuid", "subgid"}) {
    sys::replace_file(sys::open_directory("/etc").get(), name,
                      has_range ? "tester:200000:65536\n" : "", 0644);
  }
}

class DockerScene : public Scene {
 public:
  /// `mode` is one of image_registry.py's, for which it takes `login`.
  explicit DockerScene(const std::string& mode = "open", const std::string& login = "")
      : registry_(command({"env", "REGISTRY_LOGIN=" + login, "python3",
                           sys::format("{}/tests/mocks/image_registry.py", kSourceDir),
                           root + "/registry.log", mode})),
        port(registry_.read_line()),
        options({"-p", "docker", "--host-port", port, "--env", "SHELL_IMAGE=" + image("shell")}) {
    give_subordinate_ids(true);
    prepare("git init -q");
  }
  /// The images' files belong to subordinate ids.
  ~DockerScene() {
    const AsRoot as_root;
    sys::remove_tree(sys::open_directory(home).get(), ".local");
  }
  DockerScene(const DockerScene&) = delete;
  DockerScene& operator=(const DockerScene&) = delete;

  std::string image(const std::string& name) const { return "localhost:" + port + "/" + name; }
  std::string requests() const { return read(root + "/registry.log"); }
  Result docker_sh(const std::string& script, const Strings& more = {}) const {
    return jail_sh(script, options + more);
  }

 private:
  Process registry_;

 public:
  const std::string port;
  const Strings options;  ///< For jail. The command finds the small image in $SHELL_IMAGE.
};

}  // namespace jail::test
