// The part of recorder.h that records rename(2). What is renamed is not copied: its new name holds
// the old content, until the command changes it there.

#include <fcntl.h>

#include <algorithm>
#include <cstdio>

#include "features/changes/undo/disk.h"
#include "features/changes/undo/recorder.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::changes::undo {
namespace {

std::vector<sys::Entry> entries_to_move(const std::string& folder) {
  Loans loans;
  sys::Fd dir = open_path(folder, O_RDONLY | O_DIRECTORY);
  if (!dir) {
    loans.take(folder, S_IRUSR | S_IXUSR);
    dir = open_path(folder, O_RDONLY | O_DIRECTORY);
  }
  return sys::read_directory(sys::check(dir.get(), "read it"));
}

}  // namespace

void Recorder::prepare_rename(const Write& write, const sys::Strings& shadowed) {
  const bool exchanges = write.kind == Write::Kind::exchange;
  const Version source = observe(write.source);
  const Version target = observe(write.path);
  // The first of these fails, and the second does nothing.
  if (target.exists() && ((write.flags & RENAME_NOREPLACE) != 0 || source.inode == target.inode))
    return;

  std::vector<Move> moves;
  list_moves(write.source, write.path, shadowed, moves);
  if (exchanges) list_moves(write.path, write.source, {}, moves);
  if (!exchanges && is_recorded(write.path)) {
    visit_names(write.path);
    keep(write.path, true);
    // A device is not recorded, but it can replace something that is.
    if (moves.empty()) moves.push_back({.to = write.path});
  }
  for (const Move& move : moves) {
    if (!move.to.empty()) visit(move.to);
  }
  for (const Move& move : moves) {
    if (!move.from.empty()) set(move.from, {}, false);
  }
  for (const Move& move : moves) {
    if (!move.to.empty()) set(move.to, move.version, move.is_open);
  }
  if (!changed_.empty()) tracker_.journal().predict(write.source, source);
}

void Recorder::list_moves(const std::string& from, const std::string& to,
                          const sys::Strings& shadowed, std::vector<Move>& moves) {
  const bool has_from = is_recorded(from);
  const bool has_to = is_recorded(to);
  if (!has_from && !has_to) return;
  if (observe(from).is_folder()) {
    if (has_from) skipped_.note_moved_folder(from);
    if (has_to) skipped_.note_moved_folder(to);
  }
  for (const auto& path : shadowed) {
    const History* history = tracker_.find(path);
    if (history != nullptr && history->after.exists())
      moves.push_back({path, has_to ? sys::rebase(path, from, to) : "", history->after});
  }
  for (sys::Strings waiting = {from}; !waiting.empty();) {
    const std::string path = std::move(waiting.back());
    waiting.pop_back();
    if (std::ranges::binary_search(shadowed, path)) continue;
    Move move{has_from ? path : "", has_to ? sys::rebase(path, from, to) : ""};
    if (has_from) {
      visit_names(path);
      move.version = tracker_.find(path)->after;
      move.is_open = tracker_.find(path)->is_open;
      if (!has_to) keep(path, false);  // Nothing will tell what becomes of it there.
    } else {
      move.version = tracker_.written(observe(path));
      move.is_open = move.version.is_file();
    }
    if (!move.version.exists()) continue;
    try {
      for (const auto& entry :
           move.version.is_folder() ? entries_to_move(path) : std::vector<sys::Entry>())
        waiting.push_back(sys::join_path(path, entry.name));
    } catch (const sys::Error& error) {
      on_loss_(path, error);
    }
    moves.push_back(std::move(move));
  }
}

}  // namespace jail::changes::undo
