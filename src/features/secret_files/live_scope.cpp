// The part of LiveJudge that picks, by their names, the folders to watch and the files to look at.
#include "features/secret_files/live_judge.h"

#include <dirent.h>
#include <algorithm>
#include <array>

#include "sys/codec.h"
#include "sys/path.h"

namespace jail::secret_files {
namespace {

/// The temporary files of sed, perl, GLib, mktemp, Python and Rust, which do not say what they are
/// a version of.
constexpr std::array kAnonymousNames = {"sed??????",      "XX??????",    ".goutputstream-*",
                                        "tmp.??????????", "tmp????????", ".tmp??????"};

}  // namespace

bool LiveJudge::lies_in_git_dir(const std::string& path) {
  return path.find("/.git/") != std::string::npos;
}

/// config.lock counts too, as git renames it to config.
bool LiveJudge::is_git_config(const std::string& path) {
  std::string_view name = path;
  if (name.ends_with(".lock")) name.remove_suffix(5);
  return (name.ends_with("/config") || name.ends_with("/config.worktree")) && lies_in_git_dir(path);
}

void LiveJudge::adopt(const std::shared_ptr<const plan::Plan>& plan, int64_t searched_at) {
  trees_.clear();
  secrets_ = {plan, &plan->found<Secrets>()};
  masks_.adopt(plan->spec);
  skipped_.insert(secrets_->skipped().begin(), secrets_->skipped().end());
  for (const Root& root : secrets_->roots()) {
    if (folders_.add_root(root.path, searched_at)) roots_.push_back(root);
  }
  std::ranges::sort(roots_, {}, &Root::path);
}

const Root& LiveJudge::root_of(const std::string& path) const { return *root_around(roots_, path); }

LiveJudge::Tree& LiveJudge::tree_of(const std::string& path) {
  const Root& root = root_of(path);
  return trees_.try_emplace(root.path, plan_, root).first->second;
}

Classifier::Name LiveJudge::name_of(const std::string& path) {
  if (lies_in_git_dir(path)) return Classifier::Name::plain;
  return tree_of(path).classifier.judge_name(sys::parent_of(path), sys::name_of(path));
}

bool LiveJudge::matters(const std::string& path) {
  return root_around(roots_, path) != nullptr &&
         (name_of(path) != Classifier::Name::plain || is_git_config(path) ||
          hidden_.contains(path) || is_temporary(path) ||
          plan_.hide.reason(path, false) != nullptr);
}

/// True if an editor could be saving a hidden file under this name: .env~, .env.tmp1, #.env#.
bool LiveJudge::is_temporary(const std::string& path) const {
  const size_t start = path.rfind('/') + 1;
  const std::string folder = path.substr(0, start);
  const auto first = hidden_.lower_bound(folder);
  if (first == hidden_.end() || !first->starts_with(folder) || hidden_.contains(path)) return false;
  const std::string name = path.substr(start);
  for (size_t from = 0; from < 3 && from < name.size(); ++from) {
    for (size_t end = from + 1; end <= name.size(); ++end) {
      if ((end == name.size() || !sys::is_alphanumeric(name[end])) &&
          hidden_.contains(folder + name.substr(from, end - from)))
        return true;
    }
    if (sys::is_alphanumeric(name[from])) break;
  }
  const auto is_named = [&](const char* pattern) { return policy::matches_name(pattern, name); };
  const auto is_beside = [&](auto& one) { return sys::parent_of(one) == sys::parent_of(path); };
  return std::ranges::any_of(kAnonymousNames, is_named) && std::ranges::any_of(hidden_, is_beside);
}

bool LiveJudge::is_skipped(const std::string& folder) {
  SkipRules& rules = tree_of(folder).skip;
  return skipped_.contains(folder) || rules.is_listed(folder) ||
         !rules.caches_among({folder}).empty();
}

bool LiveJudge::lies_in_skipped(const std::string& path, std::map<std::string, bool>& known) {
  const size_t top = root_of(path).path.size();
  // From the top, so that nothing within a cache is looked at.
  for (size_t end = top; (end = path.find('/', end + 1)) != std::string::npos;) {
    const auto [folder, is_new] = known.try_emplace(path.substr(0, end));
    if (is_new) folder->second = is_skipped(folder->first);
    if (folder->second) return true;
  }
  return false;
}

bool LiveJudge::enters(const std::string& folder) {
  // In a git directory, only the configurations matter. A submodule can have any name.
  if (lies_in_git_dir(folder) && !sys::parent_of(folder).ends_with("/modules") &&
      sys::contains({"objects", "refs", "logs", "lfs", "rr-cache"}, sys::name_of(folder)))
    return false;
  return root_of(folder).path != folder && !skipped_.contains(folder) &&
         !sys::is_within(folder, state_) && !tree_of(folder).skip.is_listed(folder);
}

void LiveJudge::filter(const std::string& path, std::vector<sys::Entry>& entries) {
  const auto is_marker = [](const sys::Entry& entry) {
    return entry.name == host::kCacheTag || entry.name == host::kVenvMarker;
  };
  if ((path.ends_with(host::kPackagesFolder) || std::ranges::any_of(entries, is_marker)) &&
      root_of(path).path != path && is_skipped(path)) {
    skipped_.insert(path);
    return entries.clear();
  }
  std::erase_if(entries, [&](const sys::Entry& entry) {
    const std::string inner = sys::join_path(path, entry.name);
    if (entry.type == DT_DIR) return !enters(inner);
    // /proc/net/unix, which is read at the start, lacks the full path of a socket that is bound by
    // a relative path or in another network namespace.
    if (entry.type == DT_SOCK) judge_socket(inner);
    // An unchanged git configuration is visited too, to know whether its lock file needs a mask.
    if (is_git_config(inner)) visit(inner);
    if (is_git_config(inner) || !matters(inner)) return true;
    if (name_of(inner) == Classifier::Name::secret || is_temporary(inner)) visible_.insert(inner);
    return false;
  });
}

}  // namespace jail::secret_files
