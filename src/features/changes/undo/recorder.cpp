#include "features/changes/undo/recorder.h"

#include <fcntl.h>

#include <algorithm>
#include <utility>

#include "features/changes/after_rename.h"
#include "features/changes/undo/disk.h"
#include "sys/append.h"
#include "sys/path.h"
#include "sys/writers.h"

namespace jail::changes::undo {

bool Recorder::is_recorded(const std::string& path) {
  return skipped_.around(sys::parent_of(path)).empty();
}

Version Recorder::look(const std::string& path) {
  Version now = observe(path);
  if (now.is_folder() && !skipped_.around(path).empty()) return {.type = Item::Type::skipped};
  return now;
}

History& Recorder::visit(const std::string& path) { return tracker_.visit(path, look(path)); }

sys::Strings Recorder::visit_names(const std::string& path) {
  const bool is_first_visit = tracker_.find(path) == nullptr;
  History& history = visit(path);
  if (!history.after.has_other_names) return {path};
  const uint64_t inode = history.after.inode;
  std::set<std::string>& names = names_[inode];
  std::erase_if(names, [&](const std::string& name) { return observe(name).inode != inode; });
  for (const auto& name : names) {
    // The command may have changed the file already, by way of its other name.
    const History& other = visit(name);
    if (is_first_visit && name != path && other.before.is_file() && other.before.inode == inode) {
      history.before = other.before;
      if (other.after.content == other.before.content) history.after.content = other.after.content;
    }
  }
  names.insert(path);
  return {names.begin(), names.end()};
}

void Recorder::keep(const std::string& path, bool is_name_going) {
  const Version& now = tracker_.find(path)->after;
  KeptFiles& kept = tracker_.kept();
  if (!now.is_file() || now.size == 0 || !kept.is_at_risk(now.content)) return;
  try {
    if (is_name_going && kept.link_old(path, now)) {
      linked_ = now.content;
    } else {
      kept.copy_old(path, now);
    }
  } catch (const sys::Error& error) {
    on_loss_(path, error);
  }
}

void Recorder::set(const std::string& path, Version after, bool is_open) {
  if (after.has_other_names) names_[after.inode].insert(path);
  tracker_.set(path, std::move(after), is_open);
  changed_.push_back(path);
}

void Recorder::before(const Write& write, const sys::Strings& shadowed) try {
  if (is_writing_) end_write(false, false);
  // A file that is closed by now must be seen before it is renamed, or made unreadable.
  if (write.kind != Write::Kind::chmod || (write.mode & S_IRUSR) == 0) open_files_.check_waiting();
  try_to_flush();
  const bool moves = write.kind == Write::Kind::rename || write.kind == Write::Kind::exchange;
  moves ? prepare_rename(write, shadowed) : prepare(write);
  is_writing_ = !changed_.empty();
  is_writing_ ? announce(write.path) : tracker_.commit();
} catch (...) {
  end_write(false, false);
  throw;
}

void Recorder::prepare(const Write& write) {
  using enum Write::Kind;
  const bool opens = write.kind == open || write.kind == truncate;
  // A file in a skipped folder can have another name outside it.
  if (!is_recorded(write.path) && !(opens && observe(write.path).has_other_names)) return;
  if (opens && (write.flags & (O_CREAT | O_EXCL)) != (O_CREAT | O_EXCL)) prepare_open(write.path);
  if (write.kind == unlink || write.kind == rmdir) prepare_removal(write.path);
  if (write.kind == chmod) prepare_chmod(write);
}

void Recorder::prepare_open(const std::string& path) {
  for (const auto& name : visit_names(path)) {
    History& history = *tracker_.find(name);
    if (!history.after.is_file()) continue;
    keep(name, false);
    if (!history.is_open && !history.after.has_other_names) {
      const sys::Fd file = open_file(name);
      history.is_mixed |= file && sys::has_writers(file.get()) == true;
    }
    set(name, tracker_.written(history.after), true);
  }
}

void Recorder::prepare_removal(const std::string& path) {
  visit_names(path);
  const Version old = tracker_.find(path)->after;
  if (!old.exists()) return;
  keep(path, true);
  set(path, {}, false);
  tracker_.journal().predict(path, old);
}

void Recorder::prepare_chmod(const Write& write) {
  for (const auto& name : visit_names(write.path)) {
    const History& history = *tracker_.find(name);
    Version changed = history.after;
    if (!changed.exists() || changed.type == Item::Type::skipped) continue;
    tracker_.journal().predict(name, changed);
    changed.mode = write.mode;
    set(name, changed, history.is_open);
  }
}

void Recorder::announce(const std::string& path) try {
  tracker_.journal().flush();
} catch (const sys::Error& error) {
  // The command can still change and remove its own files, which may be what makes room.
  if (tracker_.has_changed_old_paths()) on_loss_(path, error);
}

void Recorder::after(const Write& write, bool succeeded) {
  using enum Write::Kind;
  if (succeeded && (write.kind == mkdir || write.kind == rmdir)) skipped_.forget(write.path);
  if (succeeded && write.kind == chmod) note_modes();
  const bool is_new_name = write.kind == open || write.kind == mkdir || write.kind == mknod ||
                           write.kind == symlink || write.kind == link;
  if (succeeded && is_new_name && !is_writing_ && is_recorded(write.path)) note_new_name(write);
  end_write(succeeded, write.kind == open || write.kind == truncate);
}

/// An ACL, or a group that the user is not in, gives another mode than the one that was asked for.
void Recorder::note_modes() {
  for (const auto& path : changed_) {
    const History& history = *tracker_.find(path);
    Version changed = history.after;
    const Version now = observe(path);
    if (now.type != changed.type || now.mode == changed.mode) continue;
    changed.mode = now.mode;
    tracker_.set(path, changed, history.is_open);
  }
}

void Recorder::note_new_name(const Write& write) {
  open_files_.keep_up();
  if (write.kind == Write::Kind::link && !write.source.empty() && is_recorded(write.source))
    visit_names(write.source);
  Version made = tracker_.written(look(write.path));
  if (made.type == Item::Type::socket) made.content = 1;
  tracker_.visit(write.path, {});
  set(write.path, made, made.is_file());
}

void Recorder::end_write(bool succeeded, bool was_opened) {
  is_writing_ = false;
  // The file still has its name, so it can still change.
  if (const uint64_t linked = std::exchange(linked_, 0); !succeeded) tracker_.kept().remove(linked);
  succeeded ? tracker_.commit() : tracker_.roll_back();
  open_files_.note(std::exchange(changed_, {}), succeeded && was_opened);
  open_files_.note(std::exchange(renamed_, {}), false);
  try_to_flush();
}

void Recorder::replace(const std::string& path, bool was_missing,
                       const std::function<void()>& change) {
  if (!is_recorded(path)) return change();
  if (is_writing_) end_write(false, false);
  const auto note_result = [&] {
    const Version left = tracker_.written(look(path));
    set(path, left, false);
    // The guard may put the same bytes there again in a new file, and that is nobody's change.
    const sys::Fd file = left.is_file() && left.size > 0 && left.size <= KeptFiles::kMaxNewSize
                             ? open_file(path)
                             : sys::Fd();
    if (file) tracker_.kept().copy_new(path, file.get(), left);
    end_write(true, false);
  };
  try {
    const History& history = tracker_.visit(path, was_missing ? Version() : look(path));
    keep(path, false);
    // If jail is killed now, the next one looks at the path.
    set(path, tracker_.written(history.after), true);
    announce(path);
  } catch (...) {
    end_write(false, false);
    throw;
  }
  try {
    change();
  } catch (...) {
    note_result();
    throw;
  }
  note_result();
}

void Recorder::note(const GitChanges& changes) {
  sys::append(tracker_.state().git, changes);
  tracker_.journal().note(changes);
  try_to_flush();
}

void Recorder::move_root(const std::string& from, const std::string& to) {
  const auto moved = [&](const std::string& path) { return after_rename(path, from, to); };
  tracker_.rename_paths(moved);
  for (auto& path : changed_) path = moved(path);
  for (auto& [inode, names] : names_) {
    for (const auto& name : std::exchange(names, {})) names.insert(moved(name));
  }
  const RunState& state = tracker_.state();
  // No file may be looked at while a write is under way, so end_write() does that.
  for (const auto& [path, history] : state.files) renamed_.push_back(path);
  if (!is_writing_) end_write(true, false);
  if (!state.files.empty() || !state.git.empty()) tracker_.journal().rewrite(state);
}

void Recorder::catch_up(bool is_idle) {
  if (is_writing_) return;
  open_files_.catch_up(is_idle);
  try_to_flush();
}

void Recorder::try_to_flush() try {
  Journal& journal = tracker_.journal();
  journal.flush();
  if (!is_writing_ && journal.is_mostly_stale(tracker_.state().files.size()))
    journal.rewrite(tracker_.state());
} catch (const sys::Error&) {
  return;
}

RunState Recorder::finish() {
  if (is_writing_) {
    // The monitor has ended in the middle of a write.
    const bool was_made = std::ranges::all_of(changed_, [&](const std::string& path) {
      const History& history = *tracker_.find(path);
      return history.is_open || history.after.looks_like(look(path));
    });
    end_write(was_made, false);
  }
  open_files_.finish();
  try_to_flush();
  return std::move(tracker_.state());
}

}  // namespace jail::changes::undo
