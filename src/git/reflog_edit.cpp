#include "git/reflog_edit.h"

#include <fcntl.h>

#include <algorithm>
#include <set>

#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::git {
namespace {

/// Gives what root makes in a repository to the repository's owner.
void own_like(int file, const struct stat& folder) {
  if (::geteuid() == 0)
    sys::check(::fchown(file, folder.st_uid, folder.st_gid), "set an owner in a repository");
}

/// git's lock on a file: PATH.lock, which is renamed over the file or else removed.
class LockFile {
 public:
  LockFile(const std::string& git_dir, const std::string& path)
      : folder_(sys::open_directory(git_dir)) {
    const struct stat top = sys::stat_of(folder_.get());
    sys::Strings names = sys::split(path, '/');
    name_ = names.back();
    names.pop_back();
    for (const auto& name : names) {
      const bool is_new = ::mkdirat(folder_.get(), name.c_str(), 0777) == 0;
      folder_ = sys::open_at(folder_.get(), name, O_RDONLY | O_DIRECTORY);
      if (is_new) own_like(folder_.get(), top);
    }
    file_ = sys::open_at(folder_.get(), name_ + ".lock", O_WRONLY | O_CREAT | O_EXCL, 0666);
    own_like(file_.get(), top);
  }
  LockFile(const LockFile&) = delete;
  LockFile& operator=(const LockFile&) = delete;
  ~LockFile() {
    if (file_) ::unlinkat(folder_.get(), (name_ + ".lock").c_str(), 0);
  }

  void commit(std::string_view content) {
    sys::write_all(file_.get(), content, name_);
    sys::check(::fsync(file_.get()), "write", name_);
    sys::check(::renameat(folder_.get(), (name_ + ".lock").c_str(), folder_.get(), name_.c_str()),
               "replace", name_);
    file_.reset();
  }

 private:
  sys::Fd folder_;
  std::string name_;
  sys::Fd file_;
};

/// Takes one `identity` out of `identities`, and is false if there is none.
bool take_one(std::multiset<std::string>& identities, std::string_view line) {
  return !identities.extract(std::string(identity_of_entry(line))).empty();
}

/// As `git stash drop` does: git warns of a gap if an entry does not start where the last ended.
void chain_old_ids(Reflog& log) {
  std::string last;
  for (LogEntry& entry : log) {
    const size_t length = entry.line.find(' ');
    last.resize(length, '0');
    entry.line.replace(0, length, last);
    last = new_id_of_entry(entry.line);
  }
}

void edit_log_file(const std::string& git_dir, const std::string& name, const ReflogEdit& edit) {
  const LockFile ref(git_dir, name);
  LockFile log(git_dir, "logs/" + name);
  const std::string path = git_dir + "/logs/" + name;
  if (sys::stat_at(AT_FDCWD, path) && !read_ref_file(path)) throw sys::Error("cannot read " + path);
  RefStore store(git_dir);
  std::string text;
  for (const LogEntry& entry : edited_reflog(store, name, edit)) text += entry.line + '\n';
  log.commit(text);
}

void add_log_table(const std::string& git_dir, const std::string& name, const ReflogEdit& edit) {
  LockFile list(git_dir, "reftable/tables.list");
  RefStore store(git_dir);
  const Stack stack = store.stack(true);
  if (stack.empty()) throw sys::Error("cannot read the reftables in " + git_dir);
  const uint64_t index = stack.back()->max_update_index + 1;
  Reftable table{stack.back()->id_bytes, index, index};
  for (const LogEntry& entry : log_in(stack, name)) table.logs[{name, entry.position}] = "";
  for (const LogEntry& entry : edited_reflog(store, name, edit))
    table.logs[{name, entry.position}] = entry.line;
  if (table.logs.empty()) return;
  sys::Strings names = store.table_names();
  names.push_back(sys::format("0x{:012x}-0x{:012x}-{}.ref", index, index, sys::random_hex(4)));
  LockFile(git_dir, "reftable/" + names.back()).commit(print_reflog_table(table));
  list.commit(sys::join(names, "\n") + '\n');
}

}  // namespace

Reflog edited_reflog(RefStore& store, const std::string& name, const ReflogEdit& edit) {
  Reflog log = store.log(name);
  const bool has_reftables = store.has_reftables();
  std::multiset<std::string> present;
  for (const LogEntry& entry : log) present.emplace(identity_of_entry(entry.line));
  for (const LogEntry& entry : edit.add) {
    if (take_one(present, entry.line)) continue;
    const auto place =
        has_reftables ? std::ranges::lower_bound(log, entry.position, {}, &LogEntry::position)
                      : log.begin() + static_cast<ptrdiff_t>(std::min(entry.position, log.size()));
    if (!has_reftables || place == log.end() || place->position != entry.position)
      log.insert(place, entry);
  }
  std::multiset<std::string> unwanted;
  for (const auto& line : edit.remove) unwanted.emplace(identity_of_entry(line));
  std::erase_if(log, [&](const LogEntry& entry) { return take_one(unwanted, entry.line); });
  if (name == kStash) chain_old_ids(log);
  return log;
}

void edit_reflog(const std::string& git_dir, const std::string& name, const ReflogEdit& edit) {
  if (!is_ref_name(name)) throw sys::Error(name + " is not the name of a ref");
  RefStore(git_dir).has_reftables() ? add_log_table(git_dir, name, edit)
                                    : edit_log_file(git_dir, name, edit);
}

}  // namespace jail::git
