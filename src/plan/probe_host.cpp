#include "plan/probe_host.h"

#include <fcntl.h>

#include <algorithm>

#include "git/grants.h"
#include "host/program.h"
#include "host/state.h"
#include "plan/launch_spec.h"
#include "sys/append.h"
#include "sys/faults.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::plan {
namespace {

using host::Access;
using FileKind = sys::Resolved::Kind;

bool can_create(const std::string& path) {
  const std::string parent = sys::parent_of(path);
  return sys::can_access(parent, W_OK) || (errno == ENOENT && can_create(parent));
}

class HostProbe {
 public:
  explicit HostProbe(const Plan& plan) : plan_(plan), paths_(plan.paths), user_(plan.user) {}

  Facts run() {
    identify();
    grant_policy_paths();
    grant_command();
    protect_own_files();
    hide();
    return std::move(facts_);
  }

 private:
  void identify() {
    facts_.host_ids = user_.account.ids;

    facts_.directory = user_.environment.at("HOME");

    if (plan_.project) {
      facts_.directory = plan_.project->directory;
      facts_.grants = git::repository_grants(*plan_.project, plan_.policy.project_mode.value);
      // Without capabilities root could not write another user's project, so it acts as the owner.
      const auto root = sys::stat_at(AT_FDCWD, plan_.project->root.real);
      if (user_.account.ids.uid == 0 && root && root->st_uid != 0) {
        // Without a user namespace, the owner could not reach the private home. The command then
        // stays root, and keeps the two capabilities that let it write the owner's files.
        facts_.overrides_owner = !plan_.backend->can().own_ids;
        if (!facts_.overrides_owner) facts_.host_ids = {root->st_uid, root->st_gid};
      }
    }
    if (plan_.policy.ephemeral_home.value) return;
    std::string name = plan_.policy.agent.empty() ? "default" : plan_.policy.agent;
    if (facts_.host_ids.uid != user_.account.ids.uid)
      name += sys::format("@{}", facts_.host_ids.uid);
    // Such a back end gets a separate home, which holds symlinks in place of mount points.
    if (!plan_.backend->can().mounts) name += sys::format("@{}", plan_.backend->name());
    facts_.home_store =
        sys::format("{}/homes/{}/home",
                    project_state(user_, plan_.project ? plan_.project->identity() : ""), name);
  }

  void grant_policy_paths() {
    const policy::Filesystem& files = plan_.total.filesystem;
    for (const auto& path : files.write) grant_required(path, Access::write);
    for (const auto& path : files.read) grant_required(path, Access::read);
    for (const auto& path : files.sockets) grant_required(path, Access::socket);
    for (const auto& [path, origin] : files.read_if_present) {
      grant_if_present({paths_.resolve(path), Access::read, origin});
    }
    for (const auto& [name, origin] : plan_.total.env.paths) {
      if (sys::contains(plan_.total.withheld_variables, name)) continue;
      for (const auto& path : sys::split(paths_.variable(name), ':')) {
        if (path.starts_with('/')) grant_if_present({sys::resolve(path), Access::read, origin});
      }
    }
    for (const auto& [path, origin] : plan_.total.home.show) {
      const std::string inside = sys::normalize(user_.expand(path, ""));
      grant_if_present({paths_.host_copy(path), Access::read, origin, inside});
    }
  }

  void grant_required(const policy::Sourced<std::string>& written, Access access) {
    const auto& [text, origin] = written;
    const sys::Resolved path = paths_.resolve(text);
    if (!path.exists()) {
      origin.fail(sys::format("cannot grant {}: {}", text, sys::describe_errno(path.error)),
                  access == Access::read && origin.line != 0
                      ? "correct the path, or move it to filesystem.read_if_present"
                      : "correct the path, or create it first");
    }
    if (const sys::Link* link = paths_.planted_link(path)) {
      origin.fail(sys::format("{} is a link that a jailed command could have made", link->path),
                  sys::format("if you mean {}, name that", path.real));
    }
    if (path.real == "/" || sys::is_within(path.real, "/proc") || path.real == "/dev") {
      origin.fail(sys::format("{} cannot be granted", path.real),
                  "name the folders that are needed");
    }
    if (path.kind == FileKind::other) {
      origin.fail(sys::format("{} is a device or a pipe", text), "grant files and folders only");
    }
    if ((path.kind == FileKind::socket) != (access == Access::socket)) {
      origin.fail(sys::format("{} is {}a socket", text, access == Access::socket ? "not " : ""),
                  "sockets, and only sockets, go in filesystem.sockets");
    }
    facts_.grants.push_back({path, access, origin});
  }

  void grant_if_present(host::Grant grant) {
    const sys::Resolved& path = grant.path;
    const bool plain = path.kind == FileKind::file || path.kind == FileKind::directory;
    // A variable or a symlink that happens to name the whole home must not grant all of it.
    const bool too_wide = path.real == "/" || path.real == user_.home.real;
    if (plain && !too_wide && paths_.planted_link(path) == nullptr) {
      facts_.grants.push_back(std::move(grant));
    }
  }

  void grant_command() {
    facts_.program = host::find_program(user_, plan_.request.argv.front(), facts_.directory);
    // A program that is not executable gets no grant, so in the jail it would seem to be missing.
    // Record the true error.
    const std::string& program = facts_.program;
    if (program.starts_with('/') && ::access(program.c_str(), X_OK) != 0 && errno == EACCES) {
      facts_.program_error = EACCES;
    }
    sys::append(facts_.grants, host::program_grants(paths_, facts_.program));
    sys::append(facts_.grants, plan_.total.grants);
  }

  /// Makes read-only what controls the next run: jail's binary, its configuration and the profiles
  /// in use. So are the user's settings files that go into the private home, if they lie in the
  /// project.
  void protect_own_files() {
    const auto protect = [&](const sys::Resolved& path, const policy::Origin& origin) {
      if (path.exists()) facts_.read_only.push_back({path, origin});
    };
    const sys::Resolved binary = sys::resolve(sys::read_link(AT_FDCWD, "/proc/self/exe"));
    protect(binary, {"jail's binary"});
    if (binary.exists()) facts_.grants.push_back({binary, Access::read, {"jail"}, kOwnBinary});
    for (const std::string& folder : {user_.config, std::string(host::kSystemConfig)}) {
      sys::Resolved path = sys::resolve(folder);
      if (!path.exists() && paths_.is_writable(path.real) && can_create(path.real)) {
        // Create the folder now. Otherwise the command could create it, and so write the policy of
        // its next run.
        facts_.to_create.push_back(path.real);
        path.kind = FileKind::directory;
      }
      protect(path, {"jail's configuration"});
    }
    for (const auto& file : plan_.policy.profile_files)
      protect(sys::resolve(file), {"a profile in use"});

    const auto protect_copy = [&](const std::string& written, const policy::Origin& origin) {
      const sys::Resolved copy = paths_.host_copy(written);
      if (sys::is_within(copy.real, paths_.project())) protect(copy, origin);
    };
    const policy::Home& home = plan_.total.home;
    for (const auto& [path, origin] : home.show) protect_copy(path, origin);
    for (const auto& [path, origin] : home.seed) protect_copy(path, origin);
    for (const auto& [seed, origin] : home.json) protect_copy(seed.path, origin);
  }

  void hide() {
    if (const auto* rule = plan_.hide.reason(paths_.project(), true)) {
      rule->fail("this hides the whole project", "hide paths inside it, or unhide it");
    }
    const std::string state = sys::resolve(user_.state).real;
    if (sys::is_within(paths_.project(), state)) {
      throw sys::Error("the project lies in jail's own state folder", "run jail somewhere else");
    }
    std::erase_if(facts_.grants, [&](const host::Grant& grant) {
      return sys::is_within(grant.path.real, state) ||
             plan_.hide.reason(grant.path.real, grant.path.is_directory()) != nullptr;
    });

    sys::Strings visible = {paths_.project()};
    for (const auto& grant : facts_.grants) visible.push_back(grant.path.real);
    facts_.hidden = plan_.hide.search(visible);
    for (const auto& [path, origin] : plan_.total.hidden_files)
      facts_.hidden.push_back({sys::resolve(path), origin});
    facts_.hidden.push_back(
        {{state, FileKind::directory, sys::resolve(user_.state).links}, {"jail's state"}});
    const auto writes_state = [&](const host::Grant& grant) {
      return grant.access == Access::write && sys::is_within(state, grant.path.real);
    };
    if (sys::is_within(state, paths_.project()) ||
        std::any_of(facts_.grants.begin(), facts_.grants.end(), writes_state)) {
      facts_.to_create.push_back(state);
    }
    if (facts_.host_ids.uid == 0) {
      for (const char* folder : {"/etc", "/usr/local/etc"}) {
        for (auto& path : host::private_to_root(folder))
          hide_unless_granted(path, "private to root");
      }
    }
    if (plan_.backend->exposes_sockets()) {
      for (auto& socket : host::host_sockets())
        hide_unless_granted(socket, "a socket of the host's");
    }
  }

  void hide_unless_granted(const sys::Resolved& path, const char* reason) {
    const auto names_it = [&](const host::Grant& grant) {
      return sys::is_within(grant.path.real, path.real);
    };
    const bool in_project =
        path.kind != FileKind::socket && sys::is_within(path.real, paths_.project());
    if (!in_project && !sys::is_within(paths_.project(), path.real) &&
        std::none_of(facts_.grants.begin(), facts_.grants.end(), names_it)) {
      facts_.hidden.push_back({path, {reason}});
    }
  }

  const Plan& plan_;
  const host::HostPaths& paths_;
  const host::User& user_;
  Facts facts_;
};

}  // namespace

Facts probe_host(const Plan& plan) { return HostProbe(plan).run(); }

}  // namespace jail::plan
