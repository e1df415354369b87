#include "git/stock_hooks.h"

#include <string>

#include "sys/format.h"
#include "sys/text.h"

namespace jail::git {
namespace {

/// The line of a hook that checks for git-lfs, as lfs/hook.go of git-lfs has had it over the years.
sys::Strings lfs_checks(std::string_view name) {
  const auto check = [](const std::string& print, int status) {
    return sys::format("command -v git-lfs >/dev/null 2>&1 || {} {}; exit {}; {}\n", "{", print,
                       status, "}");
  };
  const auto echo = [](const std::string& text) { return R"(echo >&2 "\n)" + text + R"(\n")"; };
  const std::string start =
      "This repository is configured for Git LFS but 'git-lfs' was not found on your path. If you "
      "no longer wish to use Git LFS, remove this hook by deleting ";
  const std::string latest = sys::format(
      "{}the '{}' file in the hooks directory (set by 'core.hookspath'; usually '.git/hooks').",
      start, name);
  sys::Strings checks = {check(R"(printf >&2 "\n%s\n\n" ")" + latest + '"', 2),
                         check(echo(latest), 2),
                         check(echo(sys::format("{}'.git/hooks/{}'.", start, name)), 2),
                         check(echo(sys::format("{}.git/hooks/{}.", start, name)), 2)};
  if (name == "pre-push") {
    const std::string first =
        echo("This repository has been set up with Git LFS but Git LFS is not installed.");
    checks.insert(checks.end(), {check(first, 2), check(first, 0), ""});
  }
  return checks;
}

}  // namespace

bool is_stock_hook(std::string_view name, std::string_view content) {
  if (!sys::contains({"pre-push", "post-checkout", "post-commit", "post-merge"}, name))
    return false;
  sys::Strings hooks;
  for (const auto& check : lfs_checks(name))
    hooks.push_back(sys::format("#!/bin/sh\n{}git lfs {} \"$@\"\n", check, name));
  if (name == "pre-push") {
    hooks.insert(hooks.end(), {"#!/bin/sh\ngit lfs push --stdin $*\n",
                               "#!/bin/sh\ngit lfs push --stdin \"$@\"\n"});
  }
  return sys::contains(hooks, content);
}

}  // namespace jail::git
