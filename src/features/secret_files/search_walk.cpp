#include "features/secret_files/search_walk.h"

#include <algorithm>
#include <map>
#include <set>

#include "features/secret_files/search_folder.h"
#include "host/state.h"
#include "sys/append.h"
#include "sys/parallel.h"
#include "sys/path.h"

namespace jail::secret_files {
namespace {

constexpr size_t kFoldersPerBatch = 4096;
constexpr size_t kFoldersPerStep = 8;

class Walker {
 public:
  Walker(const plan::PartialPlan& plan, const Root& root, const std::vector<Root>& roots,
         const ListingStore& store)
      : root_(root),
        skip_(plan, root),
        cache_(store.folder.get(), host::project_state_name(root.path),
               store.fingerprint + (root.is_on_path ? 1 : 0)),
        search_(plan, root, cache_) {
    for (const Root& other : roots) {
      if (sys::is_within(other.path, root.path)) elsewhere_.insert(other.path);
    }
    elsewhere_.insert(store.state);
  }

  Walked run() {
    for (pending_ = {root_.path}; !pending_.empty();) {
      while (!pending_.empty()) visit_batch();
      settle_caches();
      if (pending_.empty()) follow_links_into_skipped();
    }
    cache_.save();
    return std::move(out_);
  }

 private:
  /// Takes the folders that were found last, which keeps the list of pending ones short.
  void visit_batch() {
    const size_t first = pending_.size() - std::min(pending_.size(), kFoldersPerBatch);
    std::vector<WalkedPart> parts((pending_.size() - first + kFoldersPerStep - 1) /
                                  kFoldersPerStep);
    sys::for_each_index(parts.size(), [&](size_t step) {
      const size_t begin = first + step * kFoldersPerStep;
      for (size_t i = begin; i < std::min(begin + kFoldersPerStep, pending_.size()); ++i)
        search_.visit_folder({pending_[i], parts[step]});
      cache_.release_memory();
    });
    pending_.resize(first);
    for (WalkedPart& part : parts) {
      sys::append(out_.suspects, part.suspects);
      sys::append(out_.unsearchable, part.unsearchable);
      sys::append(out_.work_trees, part.work_trees);
      sys::append(out_.links, part.links);
      for (auto& folder : part.folders) consider(std::move(folder));
      for (auto& [folder, inner] : part.marked) maybe_caches_[folder] = std::move(inner);
    }
  }

  void consider(std::string folder) {
    if (elsewhere_.contains(folder)) return;
    if (skip_.is_listed(folder)) {
      out_.skipped.push_back(std::move(folder));
    } else if (folder.ends_with(host::kPackagesFolder) && !host::lies_among_packages(folder)) {
      maybe_packages_.push_back(std::move(folder));
    } else {
      pending_.push_back(std::move(folder));
    }
  }

  void settle_caches() {
    const sys::Strings packages = std::exchange(maybe_packages_, {});
    sys::Strings folders = packages;
    for (const auto& marked : maybe_caches_) folders.push_back(marked.first);
    sys::Strings caches = skip_.caches_among(folders);
    std::ranges::sort(caches);
    for (const auto& folder : packages) {
      if (!std::ranges::binary_search(caches, folder)) pending_.push_back(folder);
    }
    for (auto& [folder, inner] : std::exchange(maybe_caches_, {})) {
      if (std::ranges::binary_search(caches, folder)) continue;
      for (auto& one : inner) consider(std::move(one));
    }
    sys::append(out_.skipped, caches);
    if (pending_.empty() && !maybe_packages_.empty()) settle_caches();
  }

  /// A command could replace a folder with a link into a cache, for the user to save a secret in.
  void follow_links_into_skipped() {
    if (out_.skipped.empty()) return;
    while (followed_links_ < out_.links.size()) {
      const std::string& link = out_.links[followed_links_++];
      struct stat info {};
      if (::stat(link.c_str(), &info) != 0 || !S_ISDIR(info.st_mode)) continue;
      const std::string target = sys::resolve(link).real;
      const auto holds_it = [&](const std::string& folder) {
        return target != folder && sys::is_within(target, folder);
      };
      if (std::ranges::any_of(out_.skipped, holds_it) && elsewhere_.insert(target).second)
        pending_.push_back(target);
    }
  }

  const Root& root_;
  SkipRules skip_;
  ListingCache cache_;
  FolderSearch search_;
  std::set<std::string> elsewhere_;  ///< Folders that are searched by themselves, or never shown.

  sys::Strings pending_;
  sys::Strings maybe_packages_;
  std::map<std::string, sys::Strings> maybe_caches_;  ///< With the folders in each.
  size_t followed_links_ = 0;
  Walked out_;
};

}  // namespace

Walked walk_root(const plan::PartialPlan& plan, const Root& root, const std::vector<Root>& roots,
                 const ListingStore& store) {
  return Walker(plan, root, roots, store).run();
}

}  // namespace jail::secret_files
