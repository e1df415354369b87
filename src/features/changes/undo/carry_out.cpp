#include <fcntl.h>

#include <set>

#include "features/changes/undo/cache_markers.h"
#include "features/changes/undo/config_credentials.h"
#include "features/changes/undo/git_rewrite.h"
#include "features/changes/undo/rewrite.h"
#include "features/secret_files/search_memory.h"
#include "features/secret_files/search_tracked.h"
#include "sys/format.h"
#include "sys/parallel.h"
#include "sys/path.h"

namespace jail::changes::undo {
namespace {

/// Makes one record's changes. Run again after a crash, it goes on from where it was.
class Writer {
 public:
  Writer(const Archive& archive, bool is_undo) : archive_(archive), is_undo_(is_undo) {}

  sys::Strings run(Changes& changes) {
    for (auto change = changes.rbegin(); change != changes.rend(); ++change) {
      if (!change->after.exists()) attempt(*change, &Writer::remove);
    }
    for (Change& change : changes) {
      if (change.after.exists()) attempt(change, &Writer::put);
    }
    std::erase_if(changes, [](const Change& change) { return change.path.empty(); });
    return std::move(problems_);
  }

 private:
  void attempt(Change& change, bool (Writer::*step)(Change&, int)) {
    try {
      const std::string parent = sys::parent_of(change.path);
      const Item now = identify(change.path, change.before, loans_);
      const bool half_made = change.after.is_folder() && (now.is_folder() || !now.exists());
      const bool half_gone = change.before.is_folder() && (now.is_folder() || !now.exists());
      if (!now.same_as(change.before) && !half_made && !half_gone) {
        if (!is_done(now, change.after)) throw sys::Error("it has changed meanwhile");
        change.after = now;
        return;
      }
      if (!now.exists() && !change.after.exists()) return;
      loans_.take(parent,
                  change.after.is_folder() && now.is_folder() ? S_IXUSR : S_IWUSR | S_IXUSR);
      const sys::Fd dir = open_path(parent, O_PATH | O_DIRECTORY);
      sys::check(dir.get(), "open its folder");
      if (!(this->*step)(change, dir.get())) change.path.clear();
    } catch (const sys::Error& error) {
      const std::string problem = sys::format("{}: {}", change.path, error.what());
      if (error.code() == ENOSPC || error.code() == EDQUOT) throw sys::Error(problem);
      problems_.push_back(problem);
      change.path.clear();
    }
  }

  static bool is_done(const Item& now, Item target) {
    if (target.is_file()) target.mode &= 01777;
    if (target.is_file() && target.id.empty()) target.inode = now.inode;
    return now.same_as(target);
  }

  /// A folder stays if something else is in it: the user's new file, or what was skipped.
  bool remove(Change& change, int dir) {
    const int flags = change.before.is_folder() ? AT_REMOVEDIR : 0;
    if (::unlinkat(dir, sys::name_of(change.path).c_str(), flags) == 0) return true;
    if (errno != ENOTEMPTY) sys::throw_errno("remove it");
    return false;
  }

  bool put(Change& change, int dir) {
    const sys::Fd content =
        change.after.is_file() ? archive_.objects().open(change.after, loans_) : sys::Fd();
    if (change.after.is_file() && !content) throw sys::Error("its content is gone");
    if (const sys::Fd whole = with_present_credentials(change.path, content.get())) {
      Item merged = change.after;
      merged.id = hash_content(whole.get());
      change.after =
          make_item(dir, sys::name_of(change.path), merged, whole.get(), archive_.owner());
      archive_.objects().add(open_to_keep(change.path, open_file(change.path)).get(), change.after);
      return true;
    }
    // The run has changed the file under all of its names, which no record lists.
    if (is_undo_ && change.before.is_file() && change.after.is_file()) {
      if (auto restored = restore_linked_file(change.path, change.after, content.get())) {
        change.after = std::move(*restored);
        return true;
      }
    }
    change.after =
        make_item(dir, sys::name_of(change.path), change.after, content.get(), archive_.owner());
    loans_.leave(change.path, change.after);
    return true;
  }

  const Archive& archive_;
  const bool is_undo_;
  Loans loans_;
  sys::Strings problems_;
};

bool roll_back(const Archive& archive, Changes changes) try {
  std::erase_if(changes, [](const Change& change) { return change.path.empty(); });
  for (Change& change : changes) std::swap(change.before, change.after);
  return Writer(archive, true).run(changes).empty();
} catch (const sys::Error&) {
  return false;
}

/// A cache marker that an apply writes came from a command, so it must not count as proof.
void note_markers(const Archive& archive, const Changes& changes) {
  CacheMarkers markers(archive.user());
  for (const Change& change : changes) {
    if (change.after.is_file()) markers.note_applied(change.path, !change.before.is_file());
  }
  markers.save();
}

/// The search for secrets must not take the applied index entries for paths that the user has
/// staged.
void note_staged_paths(const Archive& archive, const Record& record) {
  std::set<std::string> git_dirs;
  for (const GitChange& change : record.git) {
    if (change.kind == GitChange::Kind::index) git_dirs.insert(change.git_dir);
  }
  for (const auto& git_dir : git_dirs) secret_files::note_applied_index(archive.user(), git_dir);
}

/// A draft's new files are a command's own, also if they look secret.
void note_made_files(const Archive& archive, const Record& record) {
  if (record.draft.empty()) return;
  sys::Strings added;
  for (const Change& change : record.changes) {
    if (change.after.is_file() && change.before.type == Item::Type::missing)
      added.push_back(change.path);
  }
  secret_files::Memory(archive.user(), archive.project().root.real).note_applied(added);
}

void save_what_is_replaced(const Archive& archive, Changes& changes) {
  Loans loans;
  sys::for_each_index(changes.size(), [&](size_t index) {
    // On a copy: if it has changed since the user saw the list, the Writer must find that out.
    Item old = changes[index].before;
    changes[index].before.source.clear();
    if (!old.is_file() || archive.objects().has(old.id, old.size)) return;
    const sys::Fd file = open_to_keep(old.source, loans.open_file(old.source));
    archive.objects().add(sys::check(file.get(), "read", old.source), old);
  });
}

}  // namespace

sys::Strings carry_out(const Archive& archive, Record& record) {
  const sys::Fd live = archive.lock(Archive::live_file(record.label.session), true);
  try {
    save_what_is_replaced(archive, record.changes);
    record.label.started = archive.next_time(clock_now());
    archive.save(Archive::record_file(record.label.session), record, true);
  } catch (const sys::Error& error) {
    throw sys::Error(
        sys::format("nothing was changed, as what would be replaced cannot be saved: {}",
                    error.what()),
        error.fix());
  }
  return carry_on(archive, record);
}

sys::Strings carry_on(const Archive& archive, Record& record) {
  const sys::Fd alone = archive.lock("snapshots/rewriting", true);
  const std::string& session = record.label.session;
  try {
    const bool is_undo = record.label.command == "jail undo";
    sys::Strings problems = Writer(archive, is_undo).run(record.changes);
    if (!is_undo) note_markers(archive, record.changes);
    if (!is_undo && problems.empty()) note_made_files(archive, record);
    if (!is_undo) note_staged_paths(archive, record);
    // A later undo knows jail's own reflog entries by the first word.
    const std::string reason = record.is_run() ? "jail apply" : record.label.command;
    for (auto& problem : make_git_changes(record.git, reason))
      problems.push_back(std::move(problem));
    record.label.ended = archive.next_time(clock_now());
    record.is_empty() ? archive.remove(Archive::record_file(session))
                      : archive.save(Archive::record_file(session), record);
    archive.remove(Archive::live_file(session));
    return problems;
  } catch (const sys::Error& error) {
    if (!roll_back(archive, record.changes))
      throw sys::Error(error.what(),
                       "free some space; the next jail command here finishes the rest");
    archive.remove(Archive::record_file(session));
    archive.remove(Archive::live_file(session));
    throw sys::Error(sys::format("nothing was changed: {}", error.what()),
                     "free some space, and try again");
  }
}

}  // namespace jail::changes::undo
