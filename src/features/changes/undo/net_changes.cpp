#include "features/changes/undo/net_changes.h"

#include <fcntl.h>
#include <malloc.h>

#include <atomic>
#include <charconv>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "features/changes/undo/config_credentials.h"
#include "features/changes/undo/kept_files.h"
#include "features/changes/undo/reversal.h"
#include "sys/files.h"
#include "sys/parallel.h"

namespace jail::changes::undo {
namespace {

/// How much of what is still on the host is copied while the user waits for the shell's prompt.
struct CopyAllowance {
  size_t files;
  uint64_t bytes;

  bool take(uint64_t size) {
    if (files == 0 || size > bytes) return false;
    --files;
    bytes -= size;
    return true;
  }
};

class ChangeBuilder {
 public:
  ChangeBuilder(const Objects& objects, int folder) : objects_(objects), folder_(folder) {}

  void choose_contents(Histories& histories, bool is_running) {
    std::unordered_set<uint64_t> kept;
    for (const auto& [name, type] : sys::list_directory(folder_)) {
      uint64_t content = 0;
      if (std::from_chars(name.data(), name.data() + name.size(), content).ec == std::errc())
        kept.insert(content);
    }
    std::unordered_set<uint64_t> needed;
    const auto choose_kept = [&](const Stretch& stretch) {
      if (stretch.before.content != stretch.after.content) needed.insert(stretch.before.content);
      for (const Version* version : {&stretch.before, &stretch.after}) {
        if (kept.erase(version->content) != 0) jobs_.push_back({version->content});
      }
    };
    for (const auto& [path, history] : histories) {
      choose_kept(history);
      for (const Stretch& stretch : history.earlier) choose_kept(stretch);
    }
    for (const Job& job : jobs_) known_[job.content];

    CopyAllowance for_renamed{is_running ? 0U : 2000U, uint64_t{64} << 20};
    CopyAllowance for_new{is_running ? 0U : 200U, uint64_t{16} << 20};
    for (auto& [path, history] : histories) {
      const Version& left = history.after;
      if (!left.is_file() || left.size == 0 || known_.contains(left.content)) continue;
      const bool is_needed = needed.contains(left.content);
      const bool is_changed = history.before.is_file() && history.before.content != left.content;
      if (!note_times(path, history.after)) continue;
      if (is_needed || left.content == history.before.content)
        known_[left.content].mtime = left.mtime;
      if (left.content == history.before.content && !is_needed) continue;
      if ((is_changed && !is_needed && left.size <= KeptFiles::kMaxNewSize) ||
          (is_needed ? for_renamed : for_new).take(left.size)) {
        jobs_.push_back({left.content, &path, &left});
      } else if (is_changed && !is_needed && left.size == history.before.size) {
        jobs_.push_back({left.content, &path, &left, true});  // It may not have changed at all.
      }
    }
  }

  /// Returns the bytes that it has read.
  uint64_t store_contents(const Progress& progress) {
    for (const Job& job : jobs_) known_[job.content];
    std::atomic<uint64_t> bytes = 0;
    std::atomic<size_t> done = 0;
    std::mutex reporting;
    sys::for_each_index(jobs_.size(), [&](size_t index) {
      const Job& job = jobs_[index];
      Item& item = known_.at(job.content);
      job.path == nullptr ? store_kept(job, item) : store_from_host(job, item);
      bytes += item.size;
      const double share = static_cast<double>(++done) / static_cast<double>(jobs_.size());
      if (const std::unique_lock lock(reporting, std::try_to_lock); lock && progress)
        progress(share);
    });
    return bytes;
  }

  /// Joins the stretches of one path, leaving out what others did between them.
  void fold(const std::string& path, History& history, NetChanges& net) {
    history.earlier.push_back({history.before, history.after});
    std::optional<Change> sum;
    bool has_overwritten = false;
    for (const Stretch& stretch : history.earlier) {
      Change next{path, item_of(stretch.before), item_of(stretch.after)};
      if (comes_to_nothing(next)) continue;
      auto before =
          sum ? without_change(objects_, path, sum->before, sum->after, next.before) : next.before;
      if (before) next.before = std::move(*before);
      if (!before && !std::exchange(has_overwritten, true) && sum && sum->before.exists())
        net.overwritten.push_back(std::move(*sum));
      sum = std::move(next);
    }
    if (!sum || comes_to_nothing(*sum)) return;
    // Undo writes in place to a file with this inode. That must not reach a link that is made
    // later.
    if (!sum->before.id.empty() && !history.earlier.front().before.has_other_names)
      sum->before.inode = 0;
    sum->raced = history.is_mixed || has_overwritten;
    net.changes.push_back(std::move(*sum));
  }

 private:
  struct Job {
    uint64_t content = 0;
    const std::string* path = nullptr;  ///< Null if the content was kept.
    const Version* version = nullptr;
    bool only_hashes = false;
  };

  /// False if the file is no longer as the command left it.
  static bool note_times(const std::string& path, Version& left) {
    Version now = observe(path);
    now.mode = now.is_file() ? left.mode : 0;
    if (!left.looks_like(now)) return false;
    left.mtime = now.mtime;
    return true;
  }

  void store_kept(const Job& job, Item& item) const {
    const std::string name = KeptFiles::name_of(job.content);
    const sys::Fd file = sys::try_open(folder_, name, O_RDONLY);
    if (!file && errno == ENOENT) return;  // The run goes on, and no longer needs it.
    item.id = objects_.adopt(sys::check(file.get(), "read the kept file", name));
    item.size = sys::stat_of(file.get()).st_size;
  }

  void store_from_host(const Job& job, Item& item) {
    const sys::Fd file = loans_.open_file(*job.path);
    Item read = job.version->item();
    try {
      if (const auto safe = read_to_keep(*job.path, file.get())) {
        read.id = objects_.add(*safe);
        read.size = safe->size();
      } else if (file) {
        job.only_hashes ? void(read.id = hash_content(file.get())) : objects_.add(file.get(), read);
      }
    } catch (const sys::Error& error) {
      if (error.code() != ENOSPC && error.code() != EDQUOT) throw;
      return;  // The record must still be saved, and can do without this.
    }
    if (!file || !observe(file.get()).item().is_same_file(job.version->item())) return;
    item.id = read.id;
    item.size = read.size;
  }

  Item item_of(const Version& version) {
    // A socket that the run did not make cannot be brought back, and must not be removed.
    if (version.type == Item::Type::socket && version.content == 0) return {};
    Item item = version.item();
    if (!item.is_file()) return item;
    if (item.size == 0) {
      if (empty_id_.empty()) empty_id_ = objects_.add("");
      item.id = empty_id_;
    } else if (const auto known = known_.find(version.content); known != known_.end()) {
      item.id = known->second.id;
      if (!item.id.empty()) item.size = known->second.size;
      if (known->second.mtime != 0) item.mtime = known->second.mtime;
    }
    return item;
  }

  /// Nothing is known of what a skipped folder holds, so all there is to tell is that it is gone.
  static bool comes_to_nothing(const Change& change) {
    const bool was_no_file = !change.before.exists() || change.before.is_folder();
    return change.before.same_as(change.after) ||
           (change.after.type == Item::Type::skipped && was_no_file);
  }

  const Objects& objects_;
  const int folder_;
  Loans loans_;
  std::vector<Job> jobs_;
  /// By Version::content: its id and size once it has been read, and its time if the host has it.
  std::unordered_map<uint64_t, Item> known_;
  std::string empty_id_;
};

/// For a file that was open when the journal was last written.
void look_at_open_file(const std::string& path, History& history, bool is_running) {
  Version now = observe(path);
  history.is_open = false;
  if (history.after.looks_like(now)) return;
  history.is_mixed |= !is_running;
  now.content = now.is_file() ? UINT64_MAX - history.after.content : 0;  // A number of its own.
  history.after = std::move(now);
}

}  // namespace

NetChanges net_changes(const Objects& objects, int folder, Histories histories, bool is_running,
                       const Progress& progress) {
  for (auto& [path, history] : histories) {
    if (history.is_open) look_at_open_file(path, history, is_running);
  }
  std::erase_if(histories, [](const auto& entry) { return entry.second.is_blank(); });
  ChangeBuilder builder(objects, folder);
  builder.choose_contents(histories, is_running);
  NetChanges net{.bytes_stored = builder.store_contents(progress)};
  net.changes.reserve(histories.size());
  // The histories go back to the kernel as the changes grow, so that no path is in memory twice.
  // They are freed in batches: one by one, malloc would put each new string in the chunk that it
  // has just got back, and no page would become free.
  constexpr size_t kBatch = 8192;
  while (!histories.empty()) {
    auto next = histories.begin();
    for (size_t count = 0; count < kBatch && next != histories.end(); ++count, ++next)
      builder.fold(next->first, next->second, net);
    histories.erase(histories.begin(), next);
    if (!histories.empty()) ::malloc_trim(0);
  }
  return net;
}

}  // namespace jail::changes::undo
