#include "features/changes/undo/recording.h"

#include <fcntl.h>

#include "features/changes/guard/run_folder.h"
#include "features/changes/undo/end_time.h"
#include "features/changes/undo/git_rules.h"
#include "features/changes/undo/rewrite.h"
#include "features/changes/undo/tree.h"
#include "host/state.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::changes::undo {
namespace {

void close_record(const Archive& archive, Record& record, const Progress& progress) {
  record.changes = changes_so_far(archive, record, progress);
  record.trees.clear();
  record.label.ended = end_time();
  const std::string file = Archive::record_file(record.label.session);
  record.changes.empty() ? archive.remove(file) : archive.save(file, record);
  archive.remove(Archive::live_file(record.label.session));
}

}  // namespace

Changes changes_so_far(const Archive& archive, const Record& record, const Progress& progress) {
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

Recording::Recording(const Archive& archive, Label label, Launch launch, ScanRules rules,
                     Guarding guarding, const Progress& progress)
    : record_{.label = std::move(label),
              .launch = std::move(launch),
              .roots = roots_of(archive.project()),
              .rules = std::move(rules)} {
  const bool overlapped = guard::has_runs_in_place(archive.user(), archive.project().root.real);
  for (const auto& root : record_.roots) {
    const Scan scan = archive.scan(root, record_.rules, progress);
    record_.trees.push_back(scan.root);
    bytes_read_ += scan.bytes_read;
    left_out_.insert(left_out_.end(), scan.left_out.begin(), scan.left_out.end());
  }
  if (overlapped || guard::has_runs_in_place(archive.user(), archive.project().root.real))
    record_.unreviewed = std::move(guarding);
  live_ = archive.lock(Archive::live_file(record_.label.session), true);
  archive.save(Archive::record_file(record_.label.session), record_);
}

Changes Recording::finish(const Archive& archive, const Progress& progress) {
  close_record(archive, record_, progress);
  for (const auto& change : record_.changes)
    bytes_read_ += change.after.is_file() ? change.after.size : 0;
  return std::move(record_.changes);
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
    if (record && record->is_run()) close_record(archive, *record, progress);
    if (record && !record->is_run()) {
      for (auto& problem : carry_on(archive, *record))
        recovered.problems.push_back(std::move(problem));
      recovered.rewrites.push_back(*label);
    }
    archive.remove(Archive::live_file(entry.name));
  }
  return recovered;
}

}  // namespace jail::changes::undo
