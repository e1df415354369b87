// The internal subcommand that runs git in a jail for git::JailedGit, and is that jail's
// supervisor. Its words come from jail itself and are trusted. The repository is not, as a jailed
// command may have written it.

#include <cstdlib>

#include "cli/commands.h"
#include "host/exec.h"
#include "host/state.h"
#include "supervisor/run.h"
#include "sys/error.h"

namespace jail::cli {

namespace {

/// The user's git, or else the system's. It runs in a jail, but may write guarded files in the
/// repository, so it is checked like a host::HostProgram and gets the same PATH.
std::string choose_git(const std::string& work_tree) {
  const host::User user = host::User::current();
  const host::HostPaths paths(user, host::find_project(user, work_tree), {});
  std::optional<host::HostProgram> git;
  try {
    git = host::HostProgram::find({"git"}, paths);
  } catch (const sys::Error& refusal) {
    if (refusal.code() != 0) throw;
  }
  if (!git) git = host::HostProgram::find({"/usr/bin/git"}, paths);
  if (!git) throw sys::Error("git is not installed", "install it, or put it on PATH");
  ::setenv("PATH", git->environment().at("PATH").c_str(), 1);
  return git->path();
}

}  // namespace

/// The other end of git::JailedGit.
int jailed_git(const Call& call) {
  if (call.words.size() < 3) throw sys::Error("this subcommand is for jail's own use");
  const auto on = [](const char* key) {
    return policy::option_item(key, "jail", "true", policy::Value::Type::boolean);
  };
  plan::Request request{
      .project = call.words[0],
      .options = {on("home.ephemeral"), on("network.offline"),
                  policy::option_item("filesystem.project", "jail", call.words[1])},
      .argv = {choose_git(call.words[0]), "--no-replace-objects", "-c", "core.fsmonitor=false",
               "-c", "core.hooksPath=/dev/null", "-c", "safe.directory=*"},
      .verbosity = plan::Verbosity::quiet,
      .bare = true,
  };
  request.argv.insert(request.argv.end(), call.words.begin() + 2, call.words.end());
  try {
    supervisor::exit_like(supervisor::run(request, call.inherited));
  } catch (const sys::Error&) {
    // Fall back on `--isolation landlock` only for a user who has chosen that level before.
    if (!sys::resolve(host::scratch_folder(host::User::current())).exists()) throw;
  }
  request.options.push_back(policy::option_item("isolation", "jail", "landlock"));

  supervisor::exit_like(supervisor::run(request, call.inherited));
}

}  // namespace jail::cli
