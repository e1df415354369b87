#include "features/changes/undo/recording.h"

#include <fcntl.h>

#include <utility>

#include "features/changes/undo/git_dirs.h"
#include "features/changes/undo/git_rules.h"
#include "features/changes/undo/net_changes.h"
#include "features/changes/undo/rewrite.h"
#include "features/changes/undo/tree.h"
#include "host/state.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::changes::undo {
namespace {

std::string run_folder_of(const std::string& session) { return "snapshots/journals/" + session; }

sys::Fd open_run_folder(const Archive& archive, const Record& record) {
  return sys::try_open(archive.folder(), run_folder_of(record.label.session),
                       O_RDONLY | O_DIRECTORY);
}

/// In format 1, an unfinished record has the trees from before the run, and no journal.
Changes changes_since_trees(const Archive& archive, const Record& record,
                            const Progress& progress) {
  Changes changes;
  for (size_t i = 0; i < record.roots.size(); ++i) {
    const Item& before = record.trees.at(i);
    const Item after = look_at(record.roots[i]).is_folder()
                           ? archive.scan(record.roots[i], record.rules, progress, &before).root
                           : Item();
    compare(archive.objects(), record.roots[i], before, after, changes);
  }
  sort_by_path(changes);
  drop_noise(archive, changes);
  return changes;
}

/// GitRecorder claims the making of a lock, so the history of one that is gone has only its end.
Histories without_gits_locks(Histories histories, const host::Project& project) {
  const auto has_head = [&](const std::string& folder) {
    return histories.contains(folder + "/HEAD") || look_at(folder + "/HEAD").exists();
  };
  std::erase_if(histories, [&](const auto& entry) {
    const auto place =
        entry.second.after.exists() ? std::nullopt : split_git_path(entry.first, project, has_head);
    return place && place->is_temporary() && place->kind() != GitFile::other;
  });
  return histories;
}

/// The journal's paths get today's names, as the record's have.
RunState read_journal(const Archive& archive, const Record& record) {
  const sys::Fd folder = open_run_folder(archive, record);
  if (!folder) return {};
  return Journal::read(folder.get(), archive.relocation_of(record.label.session));
}

void finish_killed_run(const Archive& archive, Record& record, const Progress& progress,
                       Recovered& recovered) try {
  finish_record(archive, record, read_journal(archive, record), progress);
} catch (const sys::Error& error) {
  if (error.code() != ENOSPC && error.code() != EDQUOT) throw;
  recovered.problems.push_back(sys::format("cannot finish the record of session {}: {}",
                                           record.label.session, error.what()));
}

}  // namespace

Recording::Recording(const Archive& archive, Record& record) {
  const std::string& session = record.label.session;
  // finish_unfinished() removes the file if it gets the lock first.
  while (!live_ || sys::stat_of(live_.get()).st_nlink == 0)
    live_ = archive.lock(Archive::live_file(session), true);
  record.label.started = archive.next_time(record.label.started);
  archive.save(Archive::record_file(session), record);
  const sys::Fd made = sys::make_directories_at(archive.folder(), run_folder_of(session), 0700);
  folder_ = sys::open_at(made.get(), ".", O_RDONLY | O_DIRECTORY);
}

Finished finish_record(const Archive& archive, Record& record, RunState state,
                       const Progress& progress) {
  const std::string session = record.label.session;
  NetChanges net =
      net_changes(archive.objects(), open_run_folder(archive, record).get(),
                  without_gits_locks(std::move(state.files), archive.project()), false, progress);
  if (!record.trees.empty()) net.changes = changes_since_trees(archive, record, progress);
  record.trees.clear();

  Finished finished{.bytes_stored = net.bytes_stored};
  if (!net.overwritten.empty()) {
    Record first = record;
    // The same name again, if this is cut short and repeated.
    first.label.session = sys::sha256_hex(session).substr(0, session.size());
    first.label.name.clear();
    first.label.ended = archive.next_time(clock_now());
    first.part_of = session;
    first.changes = std::move(net.overwritten);
    archive.save(Archive::record_file(first.label.session), first);
    finished.overwritten_session = first.label.session;
    for (const Change& change : first.changes) finished.overwritten.push_back(change.path);
  }
  record.changes = std::move(net.changes);
  record.git = net_git_changes(std::move(state.git));
  record.label.ended = archive.next_time(clock_now());
  const std::string file = Archive::record_file(session);
  record.is_empty() ? archive.remove(file) : archive.save(file, record);
  archive.remove(run_folder_of(session));
  archive.remove(Archive::live_file(session));
  return finished;
}

void read_changes_so_far(const Archive& archive, Record& record) {
  if (!record.trees.empty()) {
    record.changes = changes_since_trees(archive, record, {});
    return;
  }
  RunState state = read_journal(archive, record);
  record.git = net_git_changes(std::move(state.git));
  record.changes =
      net_changes(archive.objects(), open_run_folder(archive, record).get(),
                  without_gits_locks(std::move(state.files), archive.project()), true, {})
          .changes;
  // The run may have ended, and removed its folder, while that was read.
  auto ended = archive.load<Record>(Archive::record_file(record.label.session));
  if (ended && ended->label.ended != 0) record = std::move(*ended);
}

bool has_unfinished(const host::User& user, const std::string& project) {
  return !sys::list_directory(
              AT_FDCWD, sys::join_path(host::project_state(user, project), Archive::live_file(".")))
              .empty();
}

Recovered finish_unfinished(const Archive& archive, const Progress& progress) {
  Recovered recovered;
  for (const auto& entry : sys::list_directory(archive.folder(), Archive::live_file("."))) {
    const sys::Fd live = archive.lock(Archive::live_file(entry.name), false);
    if (!live) continue;
    const auto label = archive.load_label(Record::kKind, Archive::record_file(entry.name));
    auto record = label && label->ended == 0
                      ? archive.load<Record>(Archive::record_file(entry.name))
                      : std::nullopt;
    if (record && record->is_run()) {
      finish_killed_run(archive, *record, progress, recovered);
      continue;
    }
    if (record) {
      for (auto& problem : carry_on(archive, *record))
        recovered.problems.push_back(std::move(problem));
      recovered.rewrites.push_back(*label);
    }
    archive.remove(run_folder_of(entry.name));
    archive.remove(Archive::live_file(entry.name));
  }
  return recovered;
}

}  // namespace jail::changes::undo
