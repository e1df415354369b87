#include "cli/commands.h"
#include "supervisor/run.h"
#include "sys/error.h"
#include "sys/path.h"

#include <unistd.h>
#include "host/state.h"

namespace jail::cli {

namespace {

/// The first git on PATH that the project cannot have supplied.
std::string find_git(const std::string& work_tree) {
  for (const auto& folder : sys::split(sys::value_of(sys::current_environment(), "PATH"), ':')) {
    const sys::Resolved git = sys::resolve(sys::join_path(folder, "git"));
    const bool supplied =
        sys::is_within(git.real, work_tree) || sys::is_within(sys::resolve(folder).real, work_tree);
    if (folder.starts_with('/') && !supplied && git.kind == sys::Resolved::Kind::file &&
        ::access(git.real.c_str(), X_OK) == 0)
      return sys::join_path(folder, "git");
  }
  return "/usr/bin/git";
}

}  // namespace

/// The other end of workspace::git::JailedGit.
int jailed_git(const Call& call) {
  if (call.words.size() < 3) throw sys::Error("this subcommand is for jail's own use");
  const auto on = [](const char* key) {
    return policy::option_item(key, "jail", "true", policy::Value::Type::boolean);
  };
  plan::Request request{
      .project = call.words[0],
      .options = {on("home.ephemeral"), on("network.offline"),
                  policy::option_item("filesystem.project", "jail", call.words[1])},
      .argv = {find_git(call.words[0]), "--no-replace-objects", "-c", "core.fsmonitor=false", "-c",
               "core.hooksPath=/dev/null", "-c", "safe.directory=*"},
      .verbosity = plan::Verbosity::quiet,
      .bare = true,
  };
  request.argv.insert(request.argv.end(), call.words.begin() + 2, call.words.end());
  try {
    supervisor::exit_like(supervisor::run(request, call.inherited));
  } catch (const sys::Error&) {
    // Only for a user who has chosen the weaker level before.
    if (!sys::resolve(host::scratch_folder(host::User::current())).exists()) throw;
  }
  request.options.push_back(policy::option_item("isolation", "jail", "landlock"));

  supervisor::exit_like(supervisor::run(request, call.inherited));
}

}  // namespace jail::cli
