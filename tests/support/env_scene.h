// A project with a .env file, for the tests of masked files.
#pragma once

#include "support/repo_scene.h"
#include "sys/format.h"

namespace jail::test::env_scene {

/// Every secret in these tests has this in it.
constexpr const char* kMark = "hush";
constexpr const char* kEnv =
    "PORT=3000\n"
    "API_KEY=hush-one\n"
    "DATABASE_URL=postgres://app:hush-two@localhost:5432/shop\n"
    "LOG_LEVEL=info\n";

/// The three ways in which a command's edit comes to wait for review.
enum class Mode { monitor, draft, no_monitor };

class EnvScene : public RepoScene {
 public:
  explicit EnvScene(Mode mode = Mode::monitor) : mode_(mode) { write(".env", kEnv, 0600); }

  Strings options() const {
    if (mode_ == Mode::no_monitor)
      return {"-p", write("~/unmonitored.toml", "filesystem.monitor = false\n")};
    return {mode_ == Mode::draft ? "--draft" : "--snapshot"};
  }
  Result edit(const std::string& script) const { return jail_sh(script, options()); }
  Result apply(const std::string& name = ".env", const Strings& more = {}) const {
    return jail(Strings{"apply", "--yes"} + more + Strings{"--", name});
  }
  /// The file as the command sees it, with PH for each placeholder.
  std::string seen(const std::string& name, const Strings& more = {}) const {
    return jail(more + Strings{"sed", "-E", "s/jailplaceholder[0-9a-f]{24}/PH/g", name}).out;
  }
  std::string kept() const { return host_sh(sys::format("grep -rl {} ~/.local/state", kMark)).out; }
  std::string patch() const {
    return jail({"changes", "--patch"}).out + jail({"changes", "--patch", "--json"}).out;
  }

 private:
  Mode mode_;
};

}  // namespace jail::test::env_scene
