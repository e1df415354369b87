#include "features/agent_settings/shown_files.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <map>
#include <set>

#include "features/agent_settings/settings.h"
#include "features/references/follower.h"
#include "policy/pattern.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::agent_settings {
namespace {

constexpr const char* kCacheFile = "clean-files";
constexpr std::string_view kCacheVersion = "jail clean-files 1";
constexpr size_t kSniffedSize = 4096;
/// A file that changed less long ago could change again without a change of its times.
constexpr time_t kSettledSeconds = 2;

/// A digest of all that decides whether a file is clean. Of the brokered secrets it holds 16 bits,
/// too few to check a guess with.
std::string rules_digest(const plan::Plan& plan) {
  const auto& patterns = plan.settings<policy::TextPatterns>();
  const auto& settings = plan.settings<AgentSettings>();
  std::string rules;
  for (const auto* list :
       {&patterns.private_keys, &patterns.tokens, &patterns.names, &patterns.random_names,
        &patterns.not_names, &patterns.not_values, &settings.expose, &settings.variable_keys,
        &settings.command_keys, &settings.secret_names, &settings.plain_names}) {
    rules += sys::join(policy::without_origins(*list), "\n") + '\0';
  }
  // An upgrade may change verdicts. Nix gives every version of a program the same mtime.
  if (const auto program = sys::stat_at(AT_FDCWD, sys::read_link(AT_FDCWD, "/proc/self/exe")))
    rules += std::to_string(program->st_ctim.tv_sec);
  std::string secrets;
  for (const auto& secret : plan.total.secrets) {
    if (!secret.placeholder.empty()) secrets += secret.value + '\0';
  }
  return sys::format("{} {} {}", kCacheVersion, sys::sha256_hex(rules),
                     sys::sha256_hex(secrets).substr(0, 4));
}

std::string cache_path(const plan::Plan& plan) {
  const std::string& store = plan.facts.home_store;
  return store.empty() ? "" : sys::join_path(sys::parent_of(store), kCacheFile);
}

class ShownFiles {
 public:
  ShownFiles(const plan::Plan& plan, SettingsFilter& filter, plan::Additions& out,
             std::vector<Omission>& omissions)
      : plan_(plan), filter_(filter), out_(out), omissions_(omissions) {}

  /// A file or folder of the host's, at `real`, that the jail has at `inside`.
  struct Root {
    std::string real;
    std::string inside;
    policy::Origin origin;
    bool is_downloaded = false;
    bool restricts = false;  ///< The agent must not start without it.
  };

  void search(const Root& root) {
    // A project's own files are left to the search for secret files.
    if (!plan_.paths.project().empty() && sys::is_within(root.real, plan_.paths.project())) return;
    if (digest_.empty()) load_cache();
    search(root, root.real);
  }

  CleanFiles result() const {
    if (clean_ == cached_) return {};
    return {digest_ + "\n" + sys::join({clean_.begin(), clean_.end()}, "\n") + "\n"};
  }

 private:
  void load_cache() {
    digest_ = rules_digest(plan_);
    const std::string path = cache_path(plan_);
    const sys::Strings lines =
        sys::split(path.empty() ? "" : sys::read_file_at(AT_FDCWD, path).value_or(""), '\n');
    if (!lines.empty() && lines.front() == digest_) cached_.insert(lines.begin() + 1, lines.end());
  }

  void search(const Root& root, const std::string& path) {
    const auto info = sys::stat_at(AT_FDCWD, path);
    if (!info) return;
    if (S_ISREG(info->st_mode)) return check(root, path, *info);
    if (!S_ISDIR(info->st_mode)) return;
    const std::string folder = sys::name_of(path);
    if (folder == "node_modules" || folder == "site-packages") return;
    for (const auto& [name, type] : sys::list_directory(AT_FDCWD, path)) {
      const bool is_read = folder == ".git" ? name == "config"
                           : type == DT_REG ? !root.is_downloaded || is_settings_file(name)
                                            : type == DT_DIR;
      if (is_read) search(root, sys::join_path(path, name));
    }
  }

  bool is_covered(const std::string& path, const std::string& inside) const {
    const auto hides = [&](const auto& hidden) { return sys::is_within(path, hidden.value.real); };
    const auto covers = [&](const auto& file) { return file.value.path == inside; };
    return std::ranges::any_of(plan_.facts.hidden, hides) ||
           std::ranges::any_of(plan_.total.files, covers) ||
           std::ranges::any_of(out_.files, covers);
  }

  void check(const Root& root, const std::string& path, const struct stat& info) {
    const std::string stamp = sys::format("{} {} {} {}.{}", info.st_dev, info.st_ino, info.st_size,
                                          info.st_ctim.tv_sec, info.st_ctim.tv_nsec);
    if (cached_.contains(stamp)) {
      clean_.insert(stamp);
      return;
    }
    const std::string inside = sys::rebase(path, root.real, root.inside);
    const sys::Fd file = sys::try_open(AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (!file || is_covered(path, inside)) return;
    if (static_cast<size_t>(info.st_size) > sys::kMaxTextFileSize)
      return check_large(root, path, file);

    const std::string text = sys::read_all(file.get(), path);
    const size_t met = filter_.count();
    const std::optional<std::string> copy = filter_.file(path, text);
    if (copy == text) {
      if (filter_.count() == met && info.st_ctim.tv_sec + kSettledSeconds < ::time(nullptr))
        clean_.insert(stamp);
    } else if (copy && path == root.real && is_own_mount(root)) {
      out_.withdrawn.push_back(inside);
      out_.files.push_back({{inside, *copy}, root.origin});
    } else if (copy && plan_.backend->can().mounts) {
      out_.files.push_back({{inside, *copy}, root.origin});
    } else {
      hide(root, path,
           copy ? "holds a secret, and this level of isolation cannot show a filtered copy"
                : "holds a secret, and is not in UTF-8");
    }
  }

  /// True if a grant shows just this file, in a place where jail can make a file of its own.
  bool is_own_mount(const Root& root) const {
    const bool is_moved = std::ranges::any_of(
        plan_.facts.grants, [&](const auto& grant) { return grant.shown_at == root.inside; });
    return is_moved || (plan_.backend->can().mounts &&
                        std::ranges::any_of(plan_.facts.grants, [&](const host::Grant& grant) {
                          return grant.shown_at.empty() && grant.path.real == root.inside;
                        }));
  }

  /// Hides a text file that is too large to search. Binary files are never searched, so they stay.
  void check_large(const Root& root, const std::string& path, const sys::Fd& file) {
    std::string start(kSniffedSize, ' ');
    const bool is_binary =
        ::read(file.get(), start.data(), start.size()) > 0 && start.find('\0') != start.npos;
    if (!is_binary && !is_exposed_file(plan_, path)) {
      hide(root, path,
           sys::format("is over {} MiB, too large to search for secrets",
                       sys::kMaxTextFileSize >> 20));
    }
  }

  void hide(const Root& root, const std::string& path, const std::string& problem) {
    const std::string shown = plan_.user.show(path);
    if (root.restricts && !plan_.policy.agent.empty()) {
      throw sys::Error(
          sys::format("{} {}; without it, the agent would lose its restrictions", shown, problem),
          "take the secret out of it, or let it in with --expose-setting " +
              sys::shell_quote(policy::literal_pattern(shown)));
    }
    out_.hidden.push_back({sys::resolve(path), root.origin});
    omissions_.push_back({.name = shown, .source = shown, .problem = problem});
  }

  const plan::Plan& plan_;
  SettingsFilter& filter_;
  plan::Additions& out_;
  std::vector<Omission>& omissions_;
  std::string digest_;
  std::set<std::string> cached_;
  std::set<std::string> clean_;
};

}  // namespace

void cover_shown_files(const plan::Plan& plan, SettingsFilter& filter, plan::Additions& out,
                       std::vector<Omission>& omissions) {
  const AgentSettings& settings = plan.settings<AgentSettings>();
  const auto& grants = plan.facts.grants;
  ShownFiles files(plan, filter, out, omissions);
  for (const auto& [written, origin] : plan.total.home.show) {
    const std::string inside = sys::normalize(plan.user.expand(written, ""));
    const auto grant = std::ranges::find(grants, inside, &host::Grant::shown_at);
    const bool is_downloaded = sys::contains(policy::without_origins(settings.downloaded), written);
    if (grant != grants.end()) files.search({grant->path.real, inside, origin, is_downloaded});
  }
  for (const auto& followed : plan.found<references::FollowedPaths>().added) {
    const std::string& path = followed.real;
    // These are searched as the command's own installation is, and as a folder of --read is.
    if (followed.use == references::Use::installation || followed.use == references::Use::work)
      continue;
    const auto grant = std::ranges::find(grants, path, [](auto& one) { return one.path.real; });
    if (grant == grants.end()) continue;
    const bool is_folder = grant->path.is_directory();
    const auto holds_it = [&](const auto& folder) {
      return sys::is_within(path, plan.paths.host_copy(folder.value).real);
    };
    files.search({path, path, followed.origin,
                  is_folder && std::ranges::any_of(settings.downloaded, holds_it),
                  followed.restricts && !is_folder});
  }
  std::map<std::string, policy::Origin> listed;
  for (const auto& [written, origin] : settings.files) listed[written] = origin;
  for (const auto& [written, origin] : listed) {
    const sys::Resolved top = plan.paths.resolve(written);
    if (!top.exists()) continue;
    const bool restricts = !is_others_setting(plan, written);
    // Managed settings are often links to where a package or a deployment tool keeps them.
    std::vector<sys::Resolved> paths = {top};
    for (const auto& [name, type] : sys::list_directory(AT_FDCWD, top.real)) {
      if (type == DT_LNK) paths.push_back(sys::resolve(sys::join_path(top.real, name)));
    }
    for (const auto& path : paths) {
      const auto shows = [&](const host::Grant& grant) {
        return grant.shown_at.empty() && sys::is_within(path.real, grant.path.real);
      };
      if (std::ranges::any_of(grants, shows))
        files.search({path.real, path.real, origin, /*is_downloaded=*/false, restricts});
    }
  }
  out.findings.edit<CleanFiles>() = files.result();
}

// Every run is shown the folders that `base` lists. An agent's profile lists its own again.
bool is_others_setting(const plan::Plan& plan, const std::string& path) {
  bool is_listed = false;
  for (const auto& [folder, origin] : plan.settings<AgentSettings>().files) {
    if (!sys::is_within(path, folder)) continue;
    if (origin.source != "built-in base") return false;
    is_listed = true;
  }
  return is_listed;
}

void save_clean_files(const plan::Plan& plan) {
  const std::optional<std::string>& cache = plan.found<CleanFiles>().cache;
  const std::string path = cache_path(plan);
  if (!cache || path.empty()) return;
  sys::replace_file(sys::open_directory(sys::parent_of(path)).get(), kCacheFile, *cache);
}

}  // namespace jail::agent_settings
