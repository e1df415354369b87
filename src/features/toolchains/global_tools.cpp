#include "features/toolchains/global_tools.h"

#include <unistd.h>

#include <algorithm>

#include "features/toolchains/settings.h"
#include "host/search_path.h"
#include "plan/launch_spec.h"
#include "policy/pattern.h"
#include "sys/append.h"
#include "sys/executable.h"
#include "sys/faults.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::toolchains {
namespace {

/// True for a Python script that does not run in a virtual environment.
bool reads_user_site(const std::string& program) {
  const sys::LoadedFiles loaded = sys::files_loaded_by(program);
  const std::string name = sys::name_of(loaded.interpreter);
  if (!loaded.is_script) return false;
  if (name == "env") return loaded.argument.find("python") != std::string::npos;
  return name.starts_with("python") &&
         !host::has_entry(sys::parent_of(loaded.interpreter), "../pyvenv.cfg");
}

class GlobalTools {
 public:
  explicit GlobalTools(const plan::Plan& plan)
      : plan_(plan), home_(plan.user.expand("$HOME", "")) {}

  plan::Additions run() {
    if (python_hook_ && !is_python_agent_) move_python_packages(*python_hook_);
    for (const auto& [install, origin] : plan_.settings<Toolchains>().installs) {
      for (const auto& folder : install.bin) add_private(inside(folder));
      if (std::ranges::any_of(install.if_shown, std::bind_front(&GlobalTools::shows_part_of, this)))
        redirect(install, origin);
    }
    if (is_python_agent_ && !sys::is_within(program_, plan_.user.home.real + "/.local/bin"))
      out_.default_variables.push_back({{"PYTHONNOUSERSITE", "1"}, {"jail"}});
    if (has_path()) arrange_path();
    return std::move(out_);
  }

 private:
  /// Where the command finds a path of its home.
  std::string inside(const std::string& path) const {
    if (!path.starts_with("~/")) return path;
    return sys::join_path(plan_.backend->can().mounts ? home_ : plan::kHomeLink, path.substr(2));
  }

  static const std::string& place_of(const host::Grant& grant) {
    return grant.shown_at.empty() ? grant.path.real : grant.shown_at;
  }

  bool is_shown(const std::string& real_path) const {
    return plan_.paths.is_writable(real_path) ||
           std::ranges::any_of(plan_.facts.grants, [&](const host::Grant& grant) {
             return sys::is_within(real_path, place_of(grant));
           });
  }

  bool shows_part_of(const std::string& written) const {
    const std::string folder = plan_.user.expand(written, "");
    const auto meets = [&](const std::string& path) {
      return sys::is_within(path, folder) || sys::is_within(folder, path);
    };
    return std::ranges::any_of(plan_.facts.grants, [&](const host::Grant& grant) {
      const auto is_link = [&](const sys::Link& link) { return link.path == folder; };
      return grant.access == host::Access::read &&
             (meets(place_of(grant)) || std::ranges::any_of(grant.path.links, is_link));
    });
  }

  void redirect(const Install& install, const policy::Origin& origin) {
    for (const auto& [name, value] : install.set) {
      if (is_passed(name) || ((is_python_agent_ || python_hook_) && name == "PYTHONUSERBASE"))
        continue;
      out_.default_variables.push_back({{name, inside(value)}, origin});
      if (name == "PYTHONUSERBASE") keep_python_packages(inside(value), origin);
    }
  }

  /// Python runs usercustomize.py and the .pth files among the user's packages before any script.
  /// So that folder must not last from one run to the next.
  void move_python_packages(const policy::Origin& origin) {
    const std::string base = sys::format("{}/toolchains/python", plan::kRunFolder);
    out_.default_variables.push_back({{"PYTHONUSERBASE", base}, origin});
    keep_python_packages(base, origin);
  }

  /// Python has one folder for the user's packages, so the new one has to lead on to the host's.
  void keep_python_packages(const std::string& base, const policy::Origin& origin) {
    const std::string& home = plan_.user.home.real;
    const std::string usual = home + "/.local";
    const std::string top = plan_.backend->can().mounts ? home_ : plan::kHomeLink;
    const std::string place = sys::is_within(base, top) ? sys::rebase(base, top, home) : base;
    for (const auto& folder : host::matching_paths(usual, "lib/python*/site-packages")) {
      if (!is_shown(folder) || folder.find_first_of("'\\\n") != std::string::npos) continue;
      out_.files.push_back({{sys::rebase(folder, usual, place) + "/host.pth",
                             sys::format("import site; site.addsitedir('{}')\n", folder)},
                            origin});
    }
  }

  bool is_passed(const std::string& name) const {
    return plan_.user.environment.contains(name) &&
           std::ranges::any_of(plan_.total.env.pass, [&](const auto& pattern) {
             return policy::matches_name(pattern.value, name);
           });
  }

  bool has_path() const { return !plan_.paths.variable("PATH").empty(); }

  void add_private(const std::string& folder) {
    if (!sys::contains(private_, folder)) private_.push_back(folder);
  }

  void arrange_path() {
    sys::Strings path;
    for (const auto& entry : sys::split(plan_.paths.variable("PATH"), ':')) {
      const bool in_home =
          entry.starts_with('/') && plan_.backend->can().mounts &&
          (sys::is_within(entry, home_) || sys::is_within(entry, plan_.user.home.real));
      const std::string real = in_home ? sys::resolve(entry).real : "";
      if (!in_home || is_shown(real)) {
        path.push_back(entry);
        std::erase(private_, entry);
      } else {
        forward_programs(real, path);
        add_private(entry);
      }
    }
    // An agent that is missing on the host must not be found in the private home.
    const std::string& agent = plan_.policy.agent;
    if (agent.empty() || !plan_.facts.program.starts_with(agent)) sys::append(path, private_);
    out_.variables.push_back({{"PATH", sys::join(path, ":")}, {"jail"}});
  }

  /// Of some folders, such as pnpm's, only single programs are the host's. They keep their place on
  /// PATH through scripts that start them.
  void forward_programs(const std::string& folder, sys::Strings& path) {
    const std::string own = sys::format("{}/toolchains/path{}", plan::kRunFolder, path.size());
    sys::Strings programs;
    const auto add = [&](const std::string& program) {
      if (sys::parent_of(program) != folder || sys::contains(programs, program) ||
          !sys::can_access(program, X_OK))
        return;
      programs.push_back(program);
      out_.files.push_back({{sys::join_path(own, sys::name_of(program)),
                             sys::format("#!/bin/sh\nexec {} \"$@\"\n", sys::shell_quote(program))},
                            {"$PATH"}});
    };
    for (const auto& grant : plan_.facts.grants) {
      if (grant.path.is_directory()) continue;
      add(grant.path.real);
      for (const auto& link : grant.path.links) add(link.path);
    }
    if (!programs.empty()) path.push_back(own);
  }

  const plan::Plan& plan_;
  const std::string home_;
  const std::string program_ = plan_.policy.agent.empty() || !plan_.facts.program.starts_with('/')
                                   ? ""
                                   : sys::resolve(plan_.facts.program).real;
  /// Such an agent would load what `pip install --user` puts in the private home.
  const bool is_python_agent_ = !program_.empty() && reads_user_site(program_);
  const std::optional<policy::Origin> python_hook_ = plan_.found<PythonHook>().origin;
  sys::Strings private_;
  plan::Additions out_;
};

}  // namespace

plan::Additions place_global_tools(const plan::Plan& plan) {
  if (plan.request.bare || plan.request.side_jail) return {};
  return GlobalTools(plan).run();
}

}  // namespace jail::toolchains
