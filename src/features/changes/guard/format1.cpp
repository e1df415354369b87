#include "features/changes/guard/format1.h"

#include <fcntl.h>
#include <sys/file.h>

#include "features/changes/guard/hidden_marks.h"
#include "features/changes/guard/ledger.h"
#include "features/changes/guard/run_folder.h"
#include "features/changes/guard/survey.h"
#include "host/state.h"
#include "host/walk.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::changes::guard::format1 {
namespace {

constexpr const char* kBaselineRecord = "baseline.json";

Content content_in(const Files& files, const std::string& path) {
  const auto file = files.find(path);
  return file == files.end() ? Content() : file->second.content;
}

/// What the command wrote to a private copy.
void add_changes_in(const Shadow& shadow, const Store& store, std::vector<Change>& changes) {
  std::set<std::string> paths = {shadow.path};
  for (const auto& [path, file] : shadow.given) paths.insert(path);
  visit_beneath(shadow.copy, [&](const std::string& copy, Rules::Type) {
    const std::string path = sys::rebase(copy, shadow.copy, shadow.path);
    return !sys::contains(shadow.shown_through, path) && paths.insert(path).second;
  });
  for (const auto& path : paths) {
    Change change{path, shadow.role, content_in(shadow.given, path),
                  store.save(Version::at(sys::rebase(path, shadow.path, shadow.copy)))};
    if (!change.after.same_as(change.before)) changes.push_back(std::move(change));
  }
}

/// The guarded paths that the command could write on the host, and that have changed.
std::vector<guard::Shadow> changes_on_host(const Baseline& baseline, const Rules& rules,
                                           const Store& store) {
  Files files = baseline.inventory.files;
  for (const auto& root : rules.roots()) {
    visit_beneath(root, [&](const std::string& path, Rules::Type type) {
      const auto role = type == Rules::Type::folder ? std::nullopt : rules.role_of(path, type);
      const auto info = role ? sys::stat_at(AT_FDCWD, path) : std::nullopt;
      if (info && host::nanoseconds(info->st_ctim) >= baseline.started)
        files.try_emplace(path, File{*role});
      return !sys::contains(baseline.rules.skip, sys::name_of(path));
    });
  }
  std::vector<guard::Shadow> shadows;
  for (const auto& entry : files) {
    const auto& [path, file] = entry;
    const bool was_blocked = std::ranges::any_of(baseline.inventory.guarded, [&](const auto& top) {
      return top.second.blocked && sys::is_within(entry.first, top.first);
    });
    if (was_blocked || !sys::stat_at(AT_FDCWD, sys::parent_of(path)) ||
        (file.content.exists() && !store.open(file.content)))
      continue;
    const Content now = store.save(Version::at(path));
    if (!now.same_as(file.content))
      shadows.push_back({shadows.size(), path, file.role, file.content, now});
  }
  return shadows;
}

}  // namespace

std::optional<Baseline> baseline_of(const host::User& user, const std::string& project) {
  return read_record<Baseline>(AT_FDCWD,
                               sys::join_path(host::project_state(user, project), kBaselineRecord));
}

void migrate_killed_runs(const host::User& user, const host::Project& project) {
  const std::string& root = project.root.real;
  if (!baseline_of(user, root)) return;
  const Ledger ledger(user, root);
  const auto baseline = baseline_of(user, root);
  if (!baseline) return;

  std::vector<Run> runs;
  for (const auto& entry : sys::list_directory(ledger.folder(), "runs")) {
    const sys::Fd folder = sys::open_at(ledger.folder(), "runs/" + entry.name, O_RDONLY);
    if (read_record<guard::Run>(folder.get(), "run.json")) continue;
    if (::flock(folder.get(), LOCK_EX | LOCK_NB) != 0) return;
    runs.push_back(read_record<Run>(folder.get(), "run.json").value_or(Run{entry.name}));
  }

  const Rules rules(project, baseline->rules);
  for (const Run& run : runs) {
    const guard::Run migrated{run.session, run.command, rules.roots(), baseline->rules, true};
    std::vector<Change> changes;
    for (const Shadow& shadow : run.shadows) add_changes_in(shadow, ledger.store(), changes);
    ledger.hold(migrated, changes);

    const sys::Fd folder = sys::open_at(ledger.folder(), "runs/" + run.session, O_PATH);
    if (&run == &runs.back()) {
      for (const auto& shadow : changes_on_host(*baseline, rules, ledger.store()))
        sys::replace_file(folder.get(), sys::format("{}.json", shadow.id), to_text(shadow));
    }
    sys::replace_file(folder.get(), "run.json", to_text(migrated));
  }
  if (project.repository && project.identity() == root) {
    const Tips tips{ledger.store().read(baseline->tips).value_or(""), baseline->rules};
    sys::replace_file(sys::make_directories_at(ledger.folder(), "tips", 0700).get(), "format1.json",
                      to_text(tips));
  }
  note_marked(ledger, baseline->skipped_by_git);
  sys::remove_tree(ledger.folder(), kBaselineRecord);
}

}  // namespace jail::changes::guard::format1
