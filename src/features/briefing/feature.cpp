#include "features/briefing/feature.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <map>

#include "features/briefing/settings.h"
#include "features/command_rules/settings.h"
#include "features/containers/settings.h"
#include "features/system_layer/settings.h"
#include "plan/plan.h"
#include "sys/command_line.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::briefing {
namespace {

constexpr size_t kMaxListed = 40;
constexpr std::string_view kFirstLine = "# You are running in a jail\n";
/// What follows this in the file is the agent's own.
constexpr std::string_view kLastWords = "and the command with which they can allow it.";

/// Lists names in backticks, escaped and shortened. A file in the project may have chosen a name,
/// and the agent must not read it as an instruction.
std::string listed(sys::Strings names, const char* none) {
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  const size_t count = names.size();
  names.resize(std::min(count, kMaxListed));
  for (auto& name : names) {
    std::ranges::replace(name, '`', '\'');
    name = "`" + sys::printable(name.substr(0, 200)) + "`";
  }
  if (count > kMaxListed) names.push_back(sys::format("and {} more", count - kMaxListed));
  return names.empty() ? none : sys::join(names, ", ");
}

template <class T, class Show>
sys::Strings each(const policy::List<T>& list, Show show) {
  sys::Strings names;
  for (const auto& entry : list) names.push_back(show(entry.value));
  return names;
}

const char* project_mode(const policy::Policy& policy) {
  if (policy.project_mode.value == policy::ProjectMode::read) return "read-only";
  return policy.project_mode.value == policy::ProjectMode::draft
             ? "writable, as a draft that the user reviews afterwards"
             : "writable";
}

/// The agent sees only an errno when a rule refuses a program.
std::string command_rules_line(const plan::Plan& plan) {
  const auto& rules = plan.settings<command_rules::CommandRules>().rules;
  if (rules.empty()) return "";
  return sys::format(
      "- The user forbids these commands, or is asked first: {}. If one fails with \"Operation not "
      "permitted\", that is their no: tell them, and do not get the same done in another way.\n",
      listed(each(rules, [](auto& rule) { return sys::command_line(rule.match); }), ""));
}

std::string briefing_text(const plan::Plan& plan) {
  const policy::Policy& policy = plan.policy;
  const policy::Network& network = plan.total.network;
  const bool has_mounts = plan.backend->can().mounts;
  const auto shown = [&](const std::string& path) { return plan.user.show(path); };
  sys::Strings hosts = each(network.allow, [](auto& host) { return host.str(); });
  for (const auto& port : network.host_ports)
    hosts.push_back(sys::format("localhost:{}", port.value));
  if (network.offline.value) hosts.clear();
  return sys::format(
      "{}\n"
      "The user has confined you, and every command that you run, with `jail`. Nothing inside can "
      "lift its limits.\n\n"
      "- Project: {}.\n"
      "- Also readable: the system, the toolchains and {}. Also writable: {}.\n"
      "- {}\n"
      "- {}\n"
      "{}"
      "- Hidden in the project: {}. A file such as .env can be read and edited, but its secret "
      "values are placeholders: leave them as they are.\n"
      "- Changes to git hooks, git's configuration, and editor or agent settings are held for the "
      "user to review.\n"
      "- Reachable hosts: {}. Any other is refused unless the user allows it.\n{}"
      "- To open a server that you start, the user runs `jail publish PORT` outside. Tell them.\n"
      "- A key in a variable may be a placeholder, which jail replaces on the way out. "
      "Use it as it is.\n"
      "- To keep a note in this file, add it at the very end. The rest is written anew at each "
      "start.\n\n"
      "When a file, host or URL is missing or refused, do not retry it or look for a way around. "
      "Run `{} why PATH|HOST|URL` (add `--writing` for a write), and tell the user what it says: "
      "it names the rule, {}\n",
      kFirstLine,
      plan.project ? listed({shown(plan.paths.project())}, "") + ", " + project_mode(policy)
                   : "none",
      listed(each(plan.total.filesystem.read, shown), "nothing else"),
      listed(each(plan.total.filesystem.write, shown), "nothing else"),
      !has_mounts
          ? "$HOME and $TMPDIR are private. Use $TMPDIR in place of /tmp, which is closed. Paths "
            "of the user's may be seen to exist, but cannot be opened."
          : "The home folder and /tmp are private: the user's own files are not in them.",
      plan.settings<system_layer::SystemSettings>().apt.value
          ? "`sudo apt-get install` works, as does sudo for other changes to the system. They "
            "last, on a private layer. Root cannot write the project or the home, or become "
            "another "
            "user, and no package starts its service: run servers yourself, without sudo."
          : "There is no sudo. If you need a system package, ask the user to start you with "
            "`jail -p apt`.",
      plan.settings<containers::Containers>().enabled.value
          ? "- `docker` and `docker compose` work, without BuildKit. Containers see the project "
            "read-only, so let them write to named volumes or to /tmp.\n"
          : "",
      !has_mounts && policy.project_mode.value == policy::ProjectMode::write
          ? "nothing"
          : listed(each(plan.total.hidden_files, shown), "no secrets were found"),
      listed(hosts, "none"), command_rules_line(plan), plan::kOwnBinary, kLastWords);
}

/// Empty for a file that is hidden, such as one with a secret that cannot be filtered out.
std::optional<std::string> read_unless_hidden(const plan::Plan& plan, const std::string& real) {
  const auto hides = [&](const auto& hidden) { return sys::is_within(real, hidden.value.real); };
  if (std::ranges::any_of(plan.facts.hidden, hides)) return {};
  return sys::read_settings_file(real);
}

/// Withdraws the grant that would show the user's own instructions file at `target`, and returns
/// that file's content. `grants` are those that have not been withdrawn.
std::optional<std::string> withdraw_user_file(const plan::Plan& plan, const std::string& target,
                                              std::vector<host::Grant>& grants,
                                              plan::Additions& out) {
  std::optional<std::string> text;
  for (auto& grant : std::exchange(grants, {})) {
    if (grant.shown_at == target) {
      text = read_unless_hidden(plan, grant.path.real);
    } else if (grant.shown_at == sys::parent_of(target)) {
      // jail cannot add a file to a bind-mounted folder of the host's, so grant the folder's
      // entries one by one instead.
      for (const auto& [name, type] : sys::list_directory(AT_FDCWD, grant.path.real)) {
        const std::string real = sys::join_path(grant.path.real, name);
        const bool is_target = name == sys::name_of(target);
        if (is_target && type == DT_REG) text = read_unless_hidden(plan, real);
        if (is_target || (type != DT_REG && type != DT_DIR)) continue;
        grants.push_back(
            {sys::resolve(real), grant.access, grant.origin, sys::join_path(grant.shown_at, name)});
        out.grants.push_back(grants.back());
      }
    } else {
      grants.push_back(std::move(grant));
      continue;
    }
    out.withdrawn.push_back(grant.shown_at);
    std::erase_if(out.grants,
                  [&](const host::Grant& added) { return added.shown_at == grant.shown_at; });
  }
  return text;
}

/// Withdraws the plan's filtered copy of the file at `target`, if it has one, and returns its
/// content.
std::optional<std::string> withdraw_filtered_copy(const plan::Plan& plan, const std::string& target,
                                                  plan::Additions& out) {
  for (const auto& [file, origin] : plan.total.files) {
    if (file.path != target) continue;
    out.withdrawn.push_back(target);
    return file.content;
  }
  return {};
}

/// What the agent has added to the end of the file at `target` in its private home, or has written
/// in its place.
std::string notes_in(const plan::Plan& plan, const std::string& target) {
  const std::string home = sys::normalize(plan.user.expand("~/", ""));
  if (plan.facts.home_store.empty() || !sys::is_within(target, home)) return "";
  const std::string text =
      sys::read_file_at(AT_FDCWD, sys::rebase(target, home, plan.facts.home_store)).value_or("");
  const size_t last = text.rfind(kLastWords);
  if (last == std::string::npos) return text.find(kFirstLine) == std::string::npos ? text : "";
  const std::string notes = text.substr(last + kLastWords.size());
  return notes.starts_with('\n') ? notes.substr(1) : notes;
}

/// The files are written in the private home, so nothing of the user's or the project's changes.
plan::Additions complete(const plan::Plan& plan) {
  const Briefing& settings = plan.settings<Briefing>();
  if (settings.files.empty() || !settings.enabled.value) return {};
  plan::Additions out;
  std::vector<host::Grant> grants = plan.facts.grants;
  const std::string text = briefing_text(plan);
  std::map<std::string, policy::List<std::string>> by_profile;
  for (const auto& file : settings.files) by_profile[file.origin.source].push_back(file);
  std::map<std::string, policy::Sourced<std::string>> files;
  const auto inside = [&](const std::string& path) {
    return sys::normalize(plan.user.expand(path, ""));
  };
  // An agent reads only one of its instruction files, so the one that jail writes must hold the
  // user's own instructions as well.
  for (const auto& [profile, choices] : by_profile) {
    std::string first = text;
    for (const auto& [path, origin] : choices) {
      auto own = withdraw_user_file(plan, inside(path), grants, out);
      if (const auto copy = withdraw_filtered_copy(plan, inside(path), out)) own = copy;
      if (own) first = (files[inside(path)] = {*own + "\n\n" + text, origin}).value;
    }
    files.insert({inside(choices.front().value), {first, choices.front().origin}});
  }
  for (const auto& [path, content] : files) {
    // Skip a path in a folder of the host's: creating the file would change that folder.
    const auto is_around = [&path = path](const host::Grant& grant) {
      return sys::is_within(path, grant.shown_at.empty() ? grant.path.real : grant.shown_at);
    };
    if (sys::is_within(path, plan.paths.project()) || std::ranges::any_of(grants, is_around))
      continue;
    out.files.push_back({{path, content.value + notes_in(plan, path)}, content.origin});
  }
  return out;
}

}  // namespace

const Feature kFeature{
    .keys = keys,
    .complete = complete,
};

}  // namespace jail::briefing
