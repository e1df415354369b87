#include "features/changes/guard/run_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "features/changes/guard/format1.h"
#include "features/changes/guard/ledger.h"
#include "host/relocation.h"
#include "host/state.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::changes::guard {
namespace {

constexpr const char* kRunRecord = "run.json";

std::string record_of(const Shadow& shadow) { return sys::format("{}.json", shadow.id); }

std::string mark_of(const Change& change, bool is_applied) {
  return (is_applied ? "applied-" : "discarded-") +
         sys::sha256_hex(change.path + change.after.object);
}

}  // namespace

RunFolder::RunFolder(const host::User& user, Run run) : user_(&user), run_(std::move(run)) {}

std::vector<RunFolder> RunFolder::all(const host::User& user, const std::string& project) {
  const std::string runs = host::project_state(user, project) + "/runs";
  std::vector<RunFolder> folders;
  for (const auto& entry : sys::list_directory(AT_FDCWD, runs)) {
    const std::string path = sys::join_path(runs, entry.name);
    auto run = read_record<Run>(AT_FDCWD, sys::join_path(path, kRunRecord));
    if (!run || run->roots.empty()) continue;
    RunFolder& folder = folders.emplace_back(user, std::move(*run));
    folder.path_ = path;
    folder.stored_roots_ = folder.run_.roots;
    const host::Relocation relocate(user, project, folder.stored_roots_);
    for (auto& root : folder.run_.roots) root = relocate(root);
    for (auto& file : folder.run_.excludes) file = relocate(file);
    folder.run_.pending = relocate(folder.run_.pending);
    folder.run_.roots[0] = project;
  }
  return folders;
}

const Store& RunFolder::store() const {
  return store_ ? *store_ : store_.emplace(*user_, project());
}

Editor RunFolder::editor() const {
  return Editor(host::owner_of(*user_, project().empty() ? run_.roots.back() : project()));
}

Editor RunFolder::editor_at(const std::string& path) {
  Editor fresh = editor();
  try {
    open();
    update([&](Run& run) { run.pending = sys::join_path(sys::parent_of(path), fresh.pending()); });
  } catch (const sys::Error& error) {
    if (error.code() != ENOSPC && error.code() != EDQUOT)
      throw;  // A full disk must not stop a revert.
  }
  return fresh;
}

void RunFolder::open() {
  if (lock_) return;
  const Ledger ledger(*user_, project());
  const std::string name = "runs/" + run_.session;
  path_ = sys::join_path(host::project_state(*user_, project()), name);
  lock_ = sys::open_at(sys::make_directories_at(ledger.folder(), name, 0700).get(), ".", O_RDONLY);
  sys::check(::flock(lock_.get(), LOCK_EX), "lock the run's folder");
  sys::replace_file(lock_.get(), kRunRecord, to_text(run_));
}

bool RunFolder::take_over() {
  sys::Fd folder = sys::try_open(AT_FDCWD, path_, O_RDONLY | O_DIRECTORY);
  if (!folder || ::flock(folder.get(), LOCK_EX | LOCK_NB) != 0 ||
      !sys::stat_at(folder.get(), kRunRecord))
    return false;
  lock_ = std::move(folder);
  return true;
}

void RunFolder::remove() {
  if (!lock_) return;
  sys::remove_tree(lock_.get(), kRunRecord);
  sys::remove_tree(sys::open_directory(sys::parent_of(path_)).get(), sys::name_of(path_));
  lock_.reset();
}

void RunFolder::update(const std::function<void(Run&)>& change) {
  change(run_);
  if (lock_) sys::replace_file(lock_.get(), kRunRecord, to_text(run_));
}

void RunFolder::save(const Shadow& shadow) {
  open();
  sys::replace_file(lock_.get(), record_of(shadow), to_text(shadow));
}

void RunFolder::erase(const Shadow& shadow) const {
  ::unlinkat(lock_.get(), record_of(shadow).c_str(), 0);
  if (!shadow.copy.empty()) ::unlinkat(lock_.get(), shadow.copy.c_str(), 0);
}

std::vector<Shadow> RunFolder::shadows() const {
  const host::Relocation relocate(*user_, project(),
                                  stored_roots_.empty() ? run_.roots : stored_roots_);
  std::vector<Shadow> shadows;
  for (const auto& [name, type] : sys::list_directory(AT_FDCWD, path_)) {
    if (name == kRunRecord || !name.ends_with(".json")) continue;
    auto shadow = read_record<Shadow>(AT_FDCWD, path_of(name));
    if (!shadow) continue;
    shadow->path = relocate(shadow->path);
    shadow->made_from = relocate(shadow->made_from);
    shadow->left_with = relocate(shadow->left_with);
    shadows.push_back(std::move(*shadow));
  }
  std::ranges::sort(shadows, {}, &Shadow::id);
  return shadows;
}

Version RunFolder::version_of(const Shadow& shadow) const {
  if (shadow.is_removed) return {};
  if (!shadow.copy.empty()) return Version::at(path_of(shadow.copy));
  return shadow.is_open ? Version::at(shadow.path) : store().load(shadow.after);
}

void RunFolder::note_released(const std::vector<Change>& changes, bool are_applied) const {
  for (const auto& change : changes)
    ::mknod(path_of(mark_of(change, are_applied)).c_str(), S_IFREG | 0600, 0);
}

bool RunFolder::has_mark(const Change& change, bool is_applied) const {
  return sys::stat_at(AT_FDCWD, path_of(mark_of(change, is_applied))).has_value();
}

bool has_runs_in_place(const host::User& user, const std::string& project,
                       const std::string& except_session) {
  return format1::baseline_of(user, project) ||
         std::ranges::any_of(RunFolder::all(user, project), [&](const RunFolder& folder) {
           return folder.run().is_in_place && folder.run().session != except_session;
         });
}

std::optional<std::string> profile_before_runs(const host::User& user, const std::string& project) {
  const std::string path = project + "/.jail.toml";
  for (const RunFolder& folder : RunFolder::all(user, project)) {
    if (!folder.run().is_in_place) continue;
    for (const Shadow& shadow : folder.shadows()) {
      if (shadow.path == path && shadow.before.is_file()) return folder.store().read(shadow.before);
    }
  }
  auto baseline = format1::baseline_of(user, project);
  const Content old = baseline ? baseline->inventory.files[path].content : Content();
  return old.is_file() ? Store(user, project).read(old) : std::nullopt;
}

}  // namespace jail::changes::guard
