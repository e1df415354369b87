#include "features/changes/undo/git_recorder.h"

#include <fcntl.h>

#include <algorithm>
#include <set>

#include "features/changes/undo/git_journal.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::changes::undo {

class GitRecorder::State {
  using Write = sandbox::monitor::Write;
  using enum Write::Kind;

 public:
  State(host::Project project, Sink sink) : project_(std::move(project)), sink_(std::move(sink)) {}

  bool before(const Write& write) {
    if (write.kind == rename || write.kind == exchange) note_new_git_dirs(write);
    const bool claimed = decide(write, sys::stat_at);
    if (claimed) claimed_.insert(write.path);
    return claimed;
  }

  bool after(const Write& write, bool succeeded) {
    if (write.kind == mkdir && succeeded && may_be_git_dir(write.path)) made_.insert(write.path);
    const bool is_new_name = write.kind == open || write.kind == mkdir || write.kind == link;
    const bool claimed =
        !claimed_.extract(write.path).empty() ||
        (is_new_name && decide(write, [](int, const std::string&) { return Info(); }));
    if (!claimed) return false;
    if (succeeded && (write.kind == link || write.kind == rename)) {
      if (const auto place = locate(write.path)) journal_.note_if_commit(*place);
    }
    finish();
    return true;
  }

  void finish() {
    journal_.settle();
    flush();
  }

 private:
  using Info = std::optional<struct stat>;
  /// Gives what was at a path before the write.
  using Look = Info (*)(int, const std::string&);

  void flush() {
    if (GitChanges changes = journal_.take(); !changes.empty()) sink_(std::move(changes));
  }

  bool may_be_git_dir(const std::string& path) const {
    return path.find(".git") != std::string::npos ||
           (project_.repository && sys::is_within(path, project_.repository->common_dir));
  }

  /// A repository in a renamed folder is new at that path, and so is one that gets its first HEAD.
  void note_new_git_dirs(const Write& write) {
    const auto is_folder = [](const std::string& path) {
      const Info info = sys::stat_at(AT_FDCWD, path);
      return info && S_ISDIR(info->st_mode);
    };
    if (is_folder(write.source)) moved_.insert(write.path);
    if (write.kind == exchange && is_folder(write.path)) moved_.insert(write.source);
    if (write.path.ends_with("/HEAD") && !sys::stat_at(AT_FDCWD, write.path))
      made_.insert(sys::parent_of(write.path));
  }

  /// Empty unless the path is one of git's own, in a repository from before the run.
  std::optional<GitPath> locate(const std::string& path) const {
    auto place = split_git_path(path, project_, [](const std::string& folder) {
      return sys::stat_at(AT_FDCWD, folder + "/HEAD").has_value();
    });
    if (!place || place->kind() == GitFile::other || made_.contains(place->git_dir)) return {};
    for (std::string folder = place->git_dir; folder != "/"; folder = sys::parent_of(folder)) {
      if (moved_.contains(folder)) return {};
    }
    return place;
  }

  bool decide(const Write& write, Look look) {
    const auto place = locate(write.path);
    const bool moves = write.kind == rename || write.kind == exchange;
    const auto source = moves ? locate(write.source) : std::nullopt;
    if (!place && !source) return false;
    journal_.settle();
    const bool claimed = place && !left_.contains(write.path) &&
                         claim(write, *place, source, look(AT_FDCWD, write.path));
    if (claimed && write.kind != chmod) newest_ = write.path;
    if (!claimed && write.kind != rmdir) leave(write.path, place);
    if (!claimed) leave(write.source, source);
    if (write.kind == unlink && place && place->is_temporary()) journal_.unlock_ref(*place);
    if (source && source->is_temporary()) journal_.unlock_ref(*source);
    flush();
    return claimed;
  }

  /// Once a file is recorded as a file, every later write to it must be.
  void leave(const std::string& path, const std::optional<GitPath>& place) {
    if (place && !place->is_temporary() && place->kind() != GitFile::note) left_.insert(path);
  }

  bool claim(const Write& write, const GitPath& place, const std::optional<GitPath>& source,
             const Info& old) {
    // `rm -rf .git` deletes a note that git has not written, and undo puts that back.
    if (place.kind() == GitFile::note && (write.kind == open || write.kind == rename))
      notes_.insert(write.path);
    const bool is_spare = is_spare_file(place);
    switch (write.kind) {
      case open:
        if (place.kind() == GitFile::reflog && (write.flags & (O_APPEND | O_TRUNC)) == O_APPEND) {
          journal_.append_to_log(place, old ? old->st_size : 0);
          return true;
        }
        return is_spare ||
               (place.kind() == GitFile::object && (!old || (write.flags & O_EXCL) != 0));
      case link:
        return is_spare || place.kind() == GitFile::object;
      case mkdir:
        return true;
      // git makes and removes these as it needs them, unlike refs/ and objects/ themselves.
      case rmdir:
        return std::ranges::count(place.inner, '/') >= (place.kind() == GitFile::object ? 1 : 2);
      case truncate:
        return is_spare;
      // With core.sharedRepository, git sets the mode of what it has just made.
      case chmod:
        return is_spare || write.path == newest_;
      case unlink:
        return is_spare || !old || S_ISDIR(old->st_mode) || claim_unlink(place);
      case rename:
        return source && source->git_dir == place.git_dir && !left_.contains(write.source) &&
               claim_rename(place, *source, write.source, old);
      default:
        return false;
    }
  }

  /// True for a file that holds nothing that the repository needs.
  bool is_spare_file(const GitPath& place) {
    if (place.is_temporary() || notes_.contains(sys::join_path(place.git_dir, place.inner)))
      return true;
    const std::string list = place.git_dir + "/reftable/tables.list";
    return place.kind() == GitFile::reftable && place.inner != "reftable/tables.list" &&
           !left_.contains(list) && sys::stat_at(AT_FDCWD, list) &&
           !journal_.is_listed_table(place);
  }

  bool claim_unlink(const GitPath& place) {
    if (place.kind() == GitFile::ref) return journal_.remove_ref(place);
    if (place.kind() != GitFile::reflog) return false;
    const std::string lock = place.git_dir + place.inner.substr(place.inner.find('/')) + ".lock";
    return sys::stat_at(AT_FDCWD, lock) && journal_.replace_log(place, "");
  }

  bool claim_rename(const GitPath& place, const GitPath& source, const std::string& source_path,
                    const Info& old) {
    // `git branch -m` moves a reflog to a temporary name and on to the new one.
    if (source.kind() == GitFile::reflog && place.kind() == GitFile::reflog && place.is_temporary())
      return journal_.replace_log(source, "");
    if (!is_spare_file(source)) return false;
    if (is_spare_file(place)) return true;
    switch (place.kind()) {
      case GitFile::ref:
        return journal_.replace_ref(place, source_path);
      case GitFile::packed_refs:
        return journal_.replace_packed_refs(place.git_dir, source_path);
      case GitFile::reflog:
        return journal_.replace_log(place, source_path);
      case GitFile::index:
        return journal_.replace_index(place.git_dir, source_path);
      case GitFile::reftable:
        return place.inner == "reftable/tables.list" &&
               journal_.replace_table_list(place.git_dir, source_path);
      default:  // What git replaces among the objects are lists that it can make again.
        return !old || place.inner.starts_with("objects/info/") ||
               place.inner.starts_with("objects/pack/multi-pack-index");
    }
  }

  const host::Project project_;
  const Sink sink_;
  GitJournal journal_;
  std::multiset<std::string> claimed_;  // Paths that await their after().
  std::set<std::string> left_;          // git's files that are recorded as files.
  std::set<std::string> notes_;         // Those of the kind GitFile::note that it has written.
  std::set<std::string> made_;          // New folders that may be git directories.
  std::set<std::string> moved_;         // The new names of renamed folders.
  std::string newest_;                  // The path of the last claimed write.
};

GitRecorder::GitRecorder(const host::Project& project, Sink sink)
    : state_(std::make_unique<State>(project, std::move(sink))) {}

GitRecorder::~GitRecorder() = default;

bool GitRecorder::before(const sandbox::monitor::Write& write) { return state_->before(write); }

bool GitRecorder::after(const sandbox::monitor::Write& write, bool succeeded) {
  return state_->after(write, succeeded);
}

void GitRecorder::finish() { state_->finish(); }

}  // namespace jail::changes::undo
