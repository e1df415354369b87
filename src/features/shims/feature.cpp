#include "features/shims/feature.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <set>

#include "cli/commands.h"
#include "cli/parser.h"
#include "features/shims/startup_files.h"
#include "host/program.h"
#include "host/shims.h"
#include "plan/inside.h"
#include "plan/read_policy.h"
#include "sys/faults.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::shims {
namespace {

/// Jail's configuration is read-only in every jail, so no command can change a shim.
std::string system_folder() { return sys::join_path(host::kSystemConfig, host::kShimFolder); }
std::string own_folder(const host::User& user) {
  return user.account.ids.uid == 0 ? system_folder()
                                   : sys::join_path(user.config, host::kShimFolder);
}

/// A package manager's link on PATH outlasts an upgrade, and the file behind it may not.
std::string own_binary(const host::User& user) {
  const std::string binary = sys::read_link(AT_FDCWD, "/proc/self/exe");
  const std::string on_path = host::find_program(user, "jail", host::current_directory());
  return on_path.starts_with('/') && sys::resolve(on_path).real == binary ? on_path : binary;
}

/// Root cannot see what each user has installed, so it takes every agent that has a profile.
sys::Strings agents_of(const host::User& user) {
  std::set<std::string> names;
  for (const auto& profile : plan::catalog_of(user).all()) {
    for (const auto& name : policy::values_of(profile.items(), "command.names")) {
      if (user.account.ids.uid == 0 || host::find_program(user, name, "/") != name)
        names.insert(name);
    }
  }
  return {names.begin(), names.end()};
}

void print_changed(const host::User& user, const char* what, sys::Strings files) {
  for (auto& file : files) file = user.show(file);
  if (!files.empty()) cli::print(sys::printable(what + sys::join(files, ", ")) + "\n");
}

void install(const host::User& user, sys::Strings names) {
  if (names.empty()) names = agents_of(user);
  if (names.empty()) {
    throw sys::Error("no agent that has a profile is on PATH",
                     "install one, or name the commands: jail shims install claude codex");
  }
  const std::string path = own_folder(user);
  ::umask(022);  // Every user runs root's shims.
  sys::make_directories(path, 0755);
  const sys::Fd folder = sys::open_directory(sys::resolve(path).real);
  for (const auto& name : names) {
    const std::string script =
        sys::format("{}exec {} run -- {} \"$@\"\n", host::kShimHead,
                    sys::shell_quote(own_binary(user)), sys::shell_quote(name));
    sys::replace_file(folder.get(), name, script, 0755);
  }
  print_changed(user, "These start in a jail, from your next shell on: ", names);
  print_changed(user, "PATH is set in ", add_to_path(user, path));
}

void remove(const host::User& user, const sys::Strings& names) {
  const sys::Resolved path = sys::resolve(own_folder(user));
  sys::Strings removed;
  for (const auto& entry : sys::list_directory(AT_FDCWD, path.real)) {
    if (!names.empty() && !sys::contains(names, entry.name)) continue;
    const std::string shim = sys::join_path(path.real, entry.name);
    sys::check(::unlink(shim.c_str()), "remove", shim);
    removed.push_back(entry.name);
  }
  if (removed.empty()) cli::print("There is no such shim.\n");
  print_changed(user, "These no longer start in a jail: ", removed);
  if (!path.exists() || ::rmdir(path.real.c_str()) == 0)
    print_changed(user, "PATH is no longer set in ", remove_from_path(user));
}

int shims_command(const cli::Call& call) {
  cli::Parser parser("shims install|remove [COMMAND...]",
                     "Makes claude, codex and the other agents start in a jail when they are typed "
                     "without `jail`. Run by root, it does so for every user.");
  sys::Strings names = parser.parse(call.words, call.words.size());
  const std::string action = names.empty() ? "" : names.front();
  if (action != "install" && action != "remove")
    throw sys::Error("jail shims needs an action", "run: jail shims install, or jail shims remove");
  if (plan::is_inside())
    throw sys::Error("shims cannot be changed from inside a jail", "run it in a shell outside");
  names.erase(names.begin());
  for (const auto& name : names) {
    if (name.empty() || name == "jail" || name.starts_with('.') ||
        name.find('/') != std::string::npos)
      throw sys::Error(sys::format("\"{}\" cannot have a shim", name), "name a command on PATH");
  }
  const host::User user = host::User::current();
  if (action == "install") {
    install(user, names);
  } else {
    remove(user, names);
  }
  return 0;
}

std::span<const cli::Subcommand> subcommands() {
  static constexpr cli::Subcommand kTable[] = {
      {"shims", shims_command, "Make claude, codex and the others always start in a jail"},
  };
  return kTable;
}

/// The program that a shell would run for `name`, or "".
std::string first_on_path(const std::string& name) {
  for (const auto& folder : sys::split(sys::value_of(sys::current_environment(), "PATH"), ':')) {
    const std::string program = sys::join_path(folder, name);
    if (sys::can_access(program, X_OK)) return program;
  }
  return "";
}

}  // namespace

std::vector<sandbox::Check> check_path() {
  const host::User user = host::User::current();
  std::map<std::string, std::string> folders;
  for (const auto& folder : {system_folder(), own_folder(user)}) {
    for (const auto& shim : sys::list_directory(AT_FDCWD, sys::resolve(folder).real))
      folders[shim.name] = folder;
  }
  std::vector<sandbox::Check> checks;
  for (const auto& [name, folder] : folders) {
    if (host::find_program(user, name, "/") == name) continue;
    const std::string first = first_on_path(name);
    sandbox::Check check{.name = "shim for " + name, .required = false};
    check.ok = host::is_shim(sys::resolve(sys::join_path(host::current_directory(), first)).real);
    check.detail =
        check.ok ? "first on PATH" : "not first on PATH, which leads to " + user.show(first);
    if (!check.ok) {
      check.cause = "shims";
      check.fix = sys::format(
          "run `jail shims install`, which puts {} first on PATH, and start a "
          "new shell",
          user.show(folder));
    }
    checks.push_back(std::move(check));
  }
  return checks;
}

const Feature kFeature{
    .subcommands = subcommands,
};

}  // namespace jail::shims
