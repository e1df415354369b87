#include "features/references/follower.h"

#include <fcntl.h>

#include <algorithm>

#include "features/references/settings.h"
#include "host/search_path.h"
#include "host/settings.h"
#include "policy/org/ceiling.h"
#include "policy/pattern.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::references {
namespace {

/// Each followed path is a mount, and planning them takes time that grows with the square of their
/// number.
constexpr size_t kMaxFollowed = 1000;
constexpr size_t kMaxWords = 50000;

bool is_kernel_file(const std::string& path) {
  return sys::is_within(path, "/proc") || sys::is_within(path, "/sys") ||
         sys::is_within(path, "/dev");
}

std::string beyond_ceiling(const policy::Policy& policy, const char* key,
                           const std::string& value) {
  const std::string line = policy::claim(policy, policy::option_item(key, "", value));
  return line.empty() ? "" : sys::format("is beyond your organisation's policy ({})", line);
}

}  // namespace

std::string Cause::trust_command() const {
  return doubt && doubt->fix().find("jail trust") != std::string::npos ? doubt->fix() : "";
}

View& Follower::view() {
  if (!view_) view_.emplace(plan_, is_session_);
  return *view_;
}

std::optional<sys::Resolved> Follower::show(const Word& path, const Cause& cause, Use use) {
  if (!path.is_known || !path.host.starts_with('/') || is_kernel_file(path.host)) return {};
  count(1, cause);
  const sys::Resolved file = sys::resolve(path.host);
  if (file.kind != sys::Resolved::Kind::file && !file.is_directory()) return {};
  const std::string name = plan_.user.show(sys::normalize(path.host));
  if (!is_session_ && writable_.empty()) writable_ = taint_.in_path(path.host);

  const View::Lookup found = view().look_up(sys::join_path("/", path.inside), file.real);
  const auto refusal = found.arrives ? std::nullopt : refusal_of(file, found.gap, cause, use);
  if (refusal) {
    Cause lost = cause;
    if (refusal->is_private && (use == Use::guess || use == Use::installation)) return {};
    if ((refusal->is_private && use == Use::argument) || use == Use::data_folder)
      lost.restricts = false;
    leave_out(name, lost, refusal->reason, refusal->remedy);
    return {};
  }
  for (const auto& variable : path.variables) {
    if (!pass(variable, cause)) return {};
  }
  if (!found.arrives) grant(file, found.gap, cause, use);
  if (cause.restricts && use == Use::code)
    out_.findings.edit<FollowedPaths>().required.push_back({file.real, cause.origin});
  if (FollowedPaths& all = out_.findings.edit<FollowedPaths>();
      !file.is_directory() && use != Use::guess)
    (use == Use::code ? all.code : all.data).push_back(path.host);
  const bool is_listed = !found.arrives || (use == Use::code && name.starts_with('~'));
  if (is_listed && is_new("listed " + name))
    out_.set_up.push_back({{cause.kind, name}, cause.origin});
  return file;
}

std::optional<Follower::Refusal> Follower::refusal_of(const sys::Resolved& path,
                                                      const std::string& gap, const Cause& cause,
                                                      Use use) {
  const host::User& user = plan_.user;
  if (gap.empty()) return Refusal{"its path leads to another file in the jail"};
  if (path.is_directory() && view().has_private_files_in(gap))
    return Refusal{"it holds the agent's own settings and logins", "", true};
  // Only a link to it is missing, which shows nothing new.
  if (view().look_up(path.real, path.real).arrives) return {};

  if (const std::string* store = store_at(path.real)) {
    return Refusal{sys::format("{} may hold credentials", user.show(*store)), "", true};
  }
  if (!hide_) hide_.emplace(plan_.total.filesystem, plan_.paths);
  if (const policy::Origin* rule = hide_->reason(path.real, path.is_directory()))
    return Refusal{sys::format("{} hides it", rule->str()), "", true};
  if (const std::string why = beyond_ceiling(plan_.policy, "filesystem.read", path.real);
      !why.empty())
    return Refusal{"it " + why};

  const std::string remedy = command_with("--read", path.real);
  if (use == Use::data_folder) return Refusal{"it is a whole folder", remedy};
  // The user may well work in the folder around the project.
  const bool is_around_project =
      use == Use::work && path.real != "/tmp" && sys::is_within(plan_.paths.project(), path.real);
  if (is_kernel_file(path.real) ||
      (path.is_directory() && !is_around_project && host::is_shared(path.real, plan_.paths)))
    return Refusal{"it is a shared folder that holds unrelated files", remedy, true};
  if (const sys::Link* link = planted_link(path)) {
    return Refusal{
        sys::format("a jailed command could have made the link {}", user.show(link->path)), remedy};
  }
  if (cause.doubt) {
    const std::string trust = cause.trust_command();
    return Refusal{sys::format("{}, which names it", cause.doubt->what()),
                   trust.empty() ? remedy : trust};
  }
  if (out_.grants.size() >= kMaxFollowed) {
    throw sys::Error(
        sys::format("your set-up names more than {} files", kMaxFollowed),
        "grant the folder that holds them: " + command_with("--read", sys::parent_of(path.real)));
  }
  return {};
}

const std::string* Follower::store_at(const std::string& real_path) {
  if (stores_.empty()) {
    stores_ = {sys::resolve(plan_.user.state).real, sys::resolve(plan_.user.config).real};
    for (const auto& [written, origin] : plan_.settings<References>().never) {
      stores_.push_back(plan_.paths.host_copy(written).real);
      // A store may have been moved, and left a copy at its usual place.
      if (stores_.back() != plan_.user.expand(written, ""))
        stores_.push_back(plan_.paths.resolve(written).real);
    }
    std::erase(stores_, "");
  }
  const auto store = std::ranges::find_if(stores_, [&](const std::string& one) {
    return sys::is_within(real_path, one) || sys::is_within(one, real_path);
  });
  return store == stores_.end() ? nullptr : &*store;
}

void Follower::grant(const sys::Resolved& path, const std::string& gap, const Cause& cause,
                     Use use) {
  // The host's own links are not made again: one of them may stand where the private home has a
  // folder, as when the agent's whole folder is a link into a repository of dotfiles.
  host::Grant added{{path.real, path.kind}, host::Access::read, cause.origin};
  if (gap != path.real) added.path.links.push_back({gap, path.real});
  if (!view().look_up(path.real, path.real).arrives) {
    out_.findings.edit<FollowedPaths>().added.push_back(
        {path.real, cause.origin, use, cause.restricts});
    if (use == Use::work) out_.filesystem.read.push_back({path.real, cause.origin});
  }
  view().add(added);
  // Without mounts, a link in the private home leads to the host's path of that name, and only a
  // file that is shown at another path gets one to its real path.
  if (gap != path.real && !plan_.backend->can().mounts) {
    added.path.links.clear();
    out_.grants.push_back({added.path, added.access, added.origin, gap});
  }
  out_.grants.push_back(std::move(added));
}

void Follower::count(size_t words, const Cause& cause) {
  words_ += words;
  if (words_ <= kMaxWords) return;
  cause.origin.fail(
      sys::format("with this, your set-up has over {} words that may be paths", kMaxWords),
      "take some imports or commands out of it");
}

std::string Follower::real_path_inside(const Word& path, const sys::Resolved& file) {
  return view().look_up(sys::join_path("/", path.inside), file.real).end;
}

bool Follower::pass(const std::string& variable, const Cause& cause) {
  const auto passes = [&](const auto& rule) { return policy::matches_name(rule.value, variable); };
  if (std::ranges::any_of(plan_.total.env.pass, passes) ||
      std::ranges::any_of(plan_.total.env.paths, passes) ||
      std::ranges::any_of(out_.env.pass, passes))
    return true;
  if (const std::string why = beyond_ceiling(plan_.policy, "env.pass", variable); !why.empty()) {
    leave_out("$" + variable, cause, "it " + why);
    return false;
  }
  // A value that is the path of a file or a folder is no secret.
  const std::string value = plan_.paths.variable(variable);
  const auto exists = [&](const std::string& path) {
    return sys::resolve(sys::join_path(plan_.request.current_directory(), path)).exists();
  };
  if (cause.doubt || !std::ranges::any_of(sys::split(value, ','), exists)) {
    leave_out("$" + variable, cause, "the variable is not passed", command_with("--env", variable));
    return false;
  }
  out_.env.pass.push_back({variable, cause.origin});
  return true;
}

void Follower::allow(const std::string& url, const Cause& cause) {
  policy::Network wanted;
  host::allow_url(wanted, {url, cause.origin});
  const bool is_local = !wanted.host_ports.empty();
  if (!is_local && wanted.allow.empty()) return;
  const std::string entry =
      is_local ? std::to_string(wanted.host_ports.front().value) : wanted.allow.front().value.str();
  const std::string name = is_local ? "localhost:" + entry : entry;
  const policy::Endpoint endpoint = policy::parse_url_endpoint(url);
  const auto verdict = plan_.total.network.decide(endpoint).reason;
  if (verdict == policy::Verdict::Reason::allowed || out_.network.decide(endpoint).allowed())
    return;
  if (verdict != policy::Verdict::Reason::unlisted)
    return leave_out(name, cause, "the run may not reach it");
  const char* key = is_local ? "network.host_ports" : "network.allow";
  if (const std::string why = beyond_ceiling(plan_.policy, key, entry); !why.empty())
    return leave_out(name, cause, "it " + why);
  if (cause.doubt) {
    return leave_out(name, cause, sys::format("{}, which names it", cause.doubt->what()),
                     command_with(is_local ? "--host-port" : "--allow", entry));
  }
  host::allow_url(out_.network, {url, cause.origin});
  if (is_new("listed " + name)) out_.set_up.push_back({{cause.kind, name}, cause.origin});
}

void Follower::leave_out(const std::string& name, const Cause& cause, const std::string& reason,
                         const std::string& remedy) {
  if (cause.restricts) {
    throw sys::Error(
        sys::format("{}: {} {} cannot be brought in: {}; without it, the agent would lose a "
                    "restriction",
                    cause.origin.str(), cause.kind, sys::printable(name), sys::printable(reason)),
        remedy.empty() ? "move it to a folder that can be shown, or take it out of the settings"
                       : sys::printable(remedy));
  }
  if (is_new("listed " + name))
    out_.set_up.push_back({{cause.kind, name, reason, remedy}, cause.origin});
}

std::string Follower::command_with(const std::string& option, const std::string& real_path) const {
  const std::string shown = plan_.user.show(real_path);
  const std::string word = shown.starts_with("~/") ? "~/" + sys::shell_quote(shown.substr(2))
                                                   : sys::shell_quote(real_path);
  return sys::format("jail {} {} {}", option, word,
                     sys::shell_quote(sys::name_of(plan_.request.argv.front())));
}

Cause Follower::named_in(const sys::Resolved& file, Cause cause) const {
  const std::string shown = plan_.user.show(file.real);
  cause.origin = {shown};
  if (!cause.doubt) cause.doubt = distrust_.of(file);
  if (!cause.doubt && is_foreign(file.real)) cause.doubt.emplace("another user owns " + shown);
  return cause;
}

/// True if neither the user nor root owns `path`. A project may lie beneath a shared folder such as
/// /tmp.
bool Follower::is_foreign(const std::string& path) const {
  if (sys::is_within(path, plan_.user.home.real)) return false;
  const auto info = sys::stat_at(AT_FDCWD, path);
  if (!info || info->st_uid == plan_.user.account.ids.uid) return false;
  // Root has another number in a user namespace.
  return info->st_uid != sys::stat_at(AT_FDCWD, "/etc").value_or(*info).st_uid;
}

const sys::Link* Follower::planted_link(const sys::Resolved& path) const {
  const auto link = std::ranges::find_if(path.links, [&](const sys::Link& one) {
    return plan_.paths.is_writable(one.path) || !taint_.known_project_around(one.path).empty() ||
           !taint_.earlier_grant_around(one.path).empty() || is_foreign(one.path);
  });
  return link == path.links.end() ? nullptr : &*link;
}

}  // namespace jail::references
