// Finds the files that look secret in one folder at a time, from its stored listing if that is
// still right. It runs in the process that makes the plan, on several threads at once. The folders
// are untrusted.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "features/secret_files/classify.h"
#include "features/secret_files/search_cache.h"
#include "features/secret_files/search_listing.h"
#include "features/secret_files/search_walk.h"

namespace jail::secret_files {

/// What one thread has learnt from a few folders.
struct WalkedPart : Walked {
  sys::Strings folders;
  /// Each folder that has a cache's marker, such as CACHEDIR.TAG, with its subfolders.
  std::vector<std::pair<std::string, sys::Strings>> marked;
};

class FolderSearch {
 public:
  /// All three must outlive this.
  FolderSearch(const plan::PartialPlan& plan, const Root& root, ListingCache& cache);

  /// A folder that is being looked at.
  struct Visit {
    const std::string& path;
    WalkedPart& part;
    sys::Fd folder = {};
    bool is_reliable = true;
    size_t work = 0;
  };

  void visit_folder(Visit visit);

 private:
  const char* from_top(const std::string& path) const;
  /// Lists the folder as unsearchable, unless errno says that a command cannot enter it either.
  void fail_to_search(const Visit& visit, const struct stat* info) const;
  /// True if `listing` is whole, and each of its verdicts is for today's version of the file.
  bool is_current(const std::string& folder, std::string_view listing);
  bool list(Visit& visit, const struct stat& info, std::string_view old, std::string& listing);
  std::optional<ListedEntry> judge_file(Visit& visit, const std::string& name,
                                        const std::vector<uint64_t>& harmless);
  void collect_entries(const Visit& visit, std::string_view listing) const;
  /// With a static libgcc, an exception cannot pass through std::call_once.
  void do_once(std::atomic<bool>& is_done, const auto& step);
  Filesystem filesystem_at(int folder, dev_t device);
  /// False for the files of nested repositories, which are sorted out afterwards.
  bool is_tracked(std::string_view folder, std::string_view name);
  /// It is made on first use, as a search that finds everything in the cache needs none.
  const Classifier& classifier();

  const plan::PartialPlan& plan_;
  const Root& root_;
  sys::Fd top_;
  ListingCache& cache_;
  uid_t uid_ = ::geteuid();
  int64_t started_ = time_of_search();

  std::mutex mutex_;
  std::map<dev_t, Filesystem> filesystems_;
  std::atomic<bool> has_tracked_ = false;
  std::string work_tree_;
  std::vector<uint64_t> tracked_;
  std::atomic<bool> has_classifier_ = false;
  std::optional<Classifier> classifier_;
};

}  // namespace jail::secret_files
