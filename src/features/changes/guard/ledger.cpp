#include "features/changes/guard/ledger.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "host/project.h"
#include "host/state.h"
#include "sys/path.h"

namespace jail::changes::guard {
namespace {

constexpr const char* kBaseline = "baseline.json";
constexpr const char* kRun = "run.json";
constexpr const char* kUnreviewed = "unreviewed";

}  // namespace

Ledger::Ledger(const host::User& user, const std::string& project)
    : user_(user),
      path_(host::project_state(user, project)),
      folder_(host::open_state(user, path_)),
      lock_(host::lock_directory(folder_.get())),
      store_(user, project),
      editor_(host::owner_of(user, project)) {}

std::optional<Baseline> Ledger::baseline() const {
  return has_runs() ? read_record<Baseline>(folder_.get(), kBaseline) : std::nullopt;
}

void Ledger::save(const Baseline& baseline) const {
  sys::replace_file(folder_.get(), kBaseline, to_text(baseline));
}

void Ledger::drop_baseline() const { sys::remove_tree(folder_.get(), kBaseline); }

std::string Ledger::run_folder(const std::string& session) const {
  return path_ + "/runs/" + session;
}

sys::Fd Ledger::open_run(const std::string& session) const {
  sys::Fd folder = sys::open_at(
      sys::make_directories_at(folder_.get(), "runs/" + session, 0700).get(), ".", O_RDONLY);
  sys::check(::flock(folder.get(), LOCK_EX | LOCK_NB), "lock the run's folder");
  return folder;
}

void Ledger::save(const Run& run) const {
  sys::replace_file(sys::open_directory(run_folder(run.session)).get(), kRun, to_text(run));
}

void Ledger::drop_run(const std::string& session) const {
  sys::remove_tree(sys::open_directory(path_ + "/runs").get(), session);
}

bool Ledger::has_runs() const { return !sys::list_directory(folder_.get(), "runs").empty(); }

std::vector<Run> Ledger::dead_runs() const {
  std::vector<Run> dead;
  for (const auto& entry : sys::list_directory(folder_.get(), "runs")) {
    const sys::Fd folder =
        sys::open_at(folder_.get(), "runs/" + entry.name, O_RDONLY | O_DIRECTORY);
    if (::flock(folder.get(), LOCK_EX | LOCK_NB) != 0) continue;
    dead.push_back(read_record<Run>(folder.get(), kRun).value_or(Run{entry.name}));
  }
  return dead;
}

std::vector<Held> Ledger::held() const {
  std::vector<Held> all;
  for (const auto& entry : sys::list_directory(folder_.get(), "held")) {
    if (!entry.name.ends_with(".json")) continue;
    if (auto held = read_record<Held>(folder_.get(), "held/" + entry.name))
      all.push_back(std::move(*held));
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const Held& a, const Held& b) { return a.time < b.time; });
  return all;
}

void Ledger::hold(const Run& run, const std::vector<Change>& changes) const {
  if (changes.empty()) return;
  Held held = read_record<Held>(folder_.get(), "held/" + run.session + ".json")
                  .value_or(Held{run.session, run.command});
  held.time = file_clock();
  for (const auto& change : changes) {
    store_.sync(change.after);
    const auto repeats = [&](const Change& old) {
      return old.path == change.path && old.after.same_as(change.after);
    };
    std::erase_if(held.changes, repeats);
    held.changes.push_back(change);
  }
  save(held);
}

void Ledger::save(const Held& held) const {
  const sys::Fd folder = sys::make_directories_at(folder_.get(), "held", 0700);
  const std::string name = held.session + ".json";
  if (held.changes.empty()) return sys::remove_tree(folder.get(), name);
  sys::replace_file(folder.get(), name, to_text(held));
  sys::check(::fsync(sys::open_at(folder.get(), name, O_RDONLY).get()), "save", name);
}

std::set<std::string> Ledger::unreviewed() const {
  const sys::Strings blobs =
      sys::split(sys::read_file_at(folder_.get(), kUnreviewed).value_or(""), '\n');
  return {blobs.begin(), blobs.end()};
}

void Ledger::save_unreviewed(const std::set<std::string>& blobs) const {
  sys::replace_file(folder_.get(), kUnreviewed, sys::join({blobs.begin(), blobs.end()}, "\n"));
}

std::optional<std::string> baseline_profile(const host::User& user, const std::string& project) {
  const std::string state = host::project_state(user, project);
  const auto baseline = read_record<Baseline>(AT_FDCWD, sys::join_path(state, kBaseline));
  if (!baseline) return {};
  const auto file = baseline->inventory.files.find(project + "/.jail.toml");
  if (file == baseline->inventory.files.end() || !file->second.content.is_file()) return {};
  return Store(user, project).read(file->second.content);
}

}  // namespace jail::changes::guard
