// The part of why.h that answers for a path. It runs in `jail why` outside a jail, in `jail learn`,
// and in the supervisor for a question from inside. The path is untrusted in the last two.
#include <fcntl.h>

#include <algorithm>

#include "features/changes/guard/survey.h"
#include "features/explain/credential_stores.h"
#include "features/explain/why.h"
#include "sandbox/monitor/areas.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::explain {
namespace {

using plan::Mount;
using policy::Origin;
using Kind = Mount::Kind;

/// True if the rule comes from a profile or an option. False for jail's fixed rules, which no grant
/// undoes.
bool is_setting(const Origin& origin) {
  return origin.line != 0 || origin.source.starts_with("--");
}

class PathJudge {
 public:
  PathJudge(const plan::Plan& plan, const std::string& path, bool writing)
      : plan_(plan), path_(path), writing_(writing), answer_{.subject = plan.user.show(path)} {}

  Answer judge() {
    const Mount* mount = plan::enclosing(plan_.spec.mounts, path_);
    const bool is_own = mount == nullptr || mount->kind == Kind::home || mount->kind == Kind::tmpfs;
    if (const Origin* rule = is_own ? plan_.hide.reason(path_, false) : nullptr) {
      hidden(*rule);
    } else if (is_own) {
      absent(mount);
    } else if (mount->kind == Kind::file && plan_.facts.masked.contains(path_)) {
      hidden(mount->origin);
      answer_.reason =
          "its secret values are hidden behind placeholders, and changes to it are held";
      answer_.advice.emplace_back("to show one key in later runs: jail allow --show-key KEY");
    } else if (mount->kind == Kind::hide) {
      hidden(mount->origin);
    } else if (mount->is_system) {
      on_system(*mount);
    } else if (const auto guard = guard_rule(*mount)) {
      set_answer("guarded", !writing_, "it can be read, and changes to it are held for review",
                 *guard);
      answer_.advice.emplace_back("after the run, from outside: jail changes, then jail apply");
    } else if (mount->writable) {
      set_answer("write", true, "it can be read and written", mount->origin);
    } else {
      read_only(*mount);
    }
    return answer_;
  }

 private:
  void set_answer(const char* access, bool allowed, std::string reason, const Origin& rule) {
    answer_.access = access;
    answer_.allowed = allowed;
    answer_.reason = std::move(reason);
    answer_.rule = plan_.user.show(rule.str());
  }

  std::string typed() const {
    const std::string quoted = sys::shell_quote(path_);
    return quoted == path_ ? answer_.subject : quoted;
  }

  void offer(bool write) {
    const std::string& home = plan_.user.home.real;
    if (is_credential_store(path_, home) || holds_credential_store(path_, home)) {
      answer_.advice.emplace_back(
          "credentials are kept there; [[credential]] and [ssh] in a profile let the command use "
          "them without reading them");
      return;
    }
    const std::string option = (write ? "--write " : "--read ") + typed();
    advise(plan_, policy::option_item(write ? "filesystem.write" : "filesystem.read", "", path_),
           option, !plan_.backend->can().mounts ? "" : option, answer_);
  }

  void hidden(const Origin& rule) {
    set_answer("hidden", false, "it is hidden", rule);
    if (!is_setting(rule)) return;
    const std::string& project = plan_.paths.project();
    const std::string pattern = policy::literal_pattern(
        sys::is_within(path_, project) ? sys::relative_to(path_, project) : path_);
    if (pattern.empty()) return;
    advise(plan_, policy::option_item("filesystem.unhide", "", pattern),
           "--unhide " + sys::shell_quote(pattern), "", answer_);
  }

  void absent(const Mount* own) {
    if (own == nullptr || !own->writable) {
      set_answer("none", false,
                 !plan_.backend->can().mounts ? "nothing grants it"
                                              : "it is not in the jail, as nothing grants it",
                 {});
      if (!plan_.backend->can().mounts && sys::is_within(path_, "/tmp"))
        answer_.advice.emplace_back("temporary files go in $TMPDIR");
    } else if (!plan_.backend->can().mounts) {
      return set_answer("private", true, "it is in a folder of the jail's own", {});
    } else if (const Origin* seed = seed_rule()) {
      return set_answer("copy", !writing_, "the private home has a copy; yours is not changed",
                        *seed);
    } else if (own->kind == Kind::tmpfs && own->target == path_) {
      return set_answer("private", true,
                        "the jail has one of its own, which is thrown away at exit", {});
    } else {
      set_answer("private", false,
                 sys::format("yours is not visible; the jail has a {} of its own to write in",
                             own->kind == Kind::home ? "home" : own->target),
                 {});
    }
    offer(writing_);
  }

  void on_system(const Mount& mount) {
    if (mount.target == "/var") {
      set_answer("private", false, "yours is not visible; the system layer has its own /var",
                 mount.origin);
      return offer(writing_);
    }
    set_answer("read", !writing_, "it is on the system layer, which only sudo can write",
               mount.origin);
  }

  void read_only(const Mount& mount) {
    set_answer("read", !writing_, "it can be read, but not written", mount.origin);
    if (!writing_ || !is_setting(mount.origin)) return;
    if (mount.target != plan_.paths.project()) return offer(true);
    answer_.advice.emplace_back("the project is read-only in this run; leave that setting out");
  }

  const Origin* seed_rule() const {
    const auto covers = [&](const std::string& written) {
      return sys::is_within(path_, plan_.user.expand(written, ""));
    };
    for (const auto& [written, origin] : plan_.total.home.seed) {
      if (covers(written)) return &origin;
    }
    for (const auto& [seed, origin] : plan_.total.home.json) {
      if (covers(seed.path)) return &origin;
    }
    return nullptr;
  }

  std::optional<Origin> guard_rule(const Mount& mount) const {
    namespace guard = changes::guard;
    if (!mount.writable || mount.source != mount.target) return {};
    const policy::Filesystem& files = plan_.total.filesystem;
    const auto rules_with = [&](guard::Guarding guarding) {
      guard::Rules rules(plan_.project.value_or(host::Project()), std::move(guarding));
      for (const auto& folder : sandbox::monitor::watched_folders(plan_.spec))
        rules.add_root(folder);
      return rules;
    };
    const auto info = sys::stat_at(AT_FDCWD, path_);
    const auto type =
        info && S_ISDIR(info->st_mode) ? guard::Rules::Type::folder : guard::Rules::Type::file;
    guard::Rules all = rules_with(guard::Guarding::of(files));
    guard::Survey(plan_.user, all).look_along(sys::parent_of(path_));
    if (!all.role_of(path_, type)) return {};
    if (rules_with({}).role_of(path_, type)) return Origin{"git's own files"};
    for (const auto& [pattern, origin] : files.guard) {
      if (rules_with({{pattern}}).role_of(path_, type)) return origin;
    }
    return Origin{"a guarded link, or git's configuration, leads to it"};
  }

  const plan::Plan& plan_;
  const std::string& path_;
  bool writing_;
  Answer answer_;
};

}  // namespace

Answer why_path(const plan::Plan& plan, const std::string& path, bool writing) {
  return PathJudge(plan, path, writing).judge();
}

std::string path_as_seen(const plan::Plan& plan, const std::string& path) {
  const auto& mounts = plan.spec.mounts;
  const sys::Resolved resolved = sys::resolve(path);
  if (!plan.backend->can().mounts) return sys::normalize(resolved.real);
  for (const auto& link : resolved.links) {
    const Mount* around = plan::enclosing(mounts, link.path);
    const auto is_remade = [&](const Mount& m) {
      return m.kind == Kind::link && m.target == link.path;
    };
    if ((around != nullptr && around->shows_host() && around->source == around->target) ||
        std::ranges::any_of(mounts, is_remade)) {
      continue;
    }
    const std::string plain = sys::normalize(path);
    return sys::is_within(plain, link.path) ? plain : link.path;
  }
  return sys::normalize(resolved.real);
}

}  // namespace jail::explain
