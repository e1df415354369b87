#pragma once

#include "support/broker_lab.h"
#include "sys/format.h"

namespace jail::test {

/// A real git server as github.com and git.test, with the repositories acme/app and other/app.
/// Each has the branches main, and agent/x two commits behind it. The project is a clone of
/// acme/app.
struct ForgeLab : Scene {
  explicit ForgeLab(const std::string& object_format = "sha1") {
    env["GH_TOKEN"] = kSecret;
    write("~/.gitconfig", "[user]\nname = Tester\nemail = t@a.test\n");
    prepare(sys::format(R"(rm -rf .git; git init -q -b main --object-format={0}
        for n in 1 2 3 4; do echo $n > file; git add file; git commit -qm $n; done
        git branch agent/x main~2
        git clone -q --bare . {1}; git clone -q --bare . {2}/git/other/app.git
        git remote add origin https://github.com/acme/app.git)",
                        object_format, bare, service.folder()));
  }

  /// The subject of the commit that the server has under `ref`, or "".
  std::string tip(const std::string& ref) const {
    return std::string(sys::trim(host({"git", "-C", bare, "log", "-1", "--format=%s", ref}).out));
  }
  Strings with(const std::string& rules) const {
    return {"-p", "github", "-p", write("~/rules.toml", rules)};
  }

  MockService service{*this, {"github.com", "api.github.com", "www.github.com", "git.test"}};
  std::string bare = service.folder() + "/git/acme/app.git";
};

constexpr const char* kAgentBranches = R"([[git.push]]
host = "github.com"
repositories = ["acme/*"]
refs = ["refs/heads/agent/**"]
)";

}  // namespace jail::test
