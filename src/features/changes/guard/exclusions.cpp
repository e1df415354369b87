#include "features/changes/guard/exclusions.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <thread>

#include "features/changes/after_rename.h"
#include "features/changes/undo/disk.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"
#include "sys/writers.h"

namespace jail::changes::guard {

/// Replaces the run's block at the end of the file with `lines`, and returns all else that the file
/// holds. It is rewritten in place, so that other runs keep their mounts over it.
std::optional<std::string> Exclusions::replace_block(const std::string& path,
                                                     const std::string& lines) {
  constexpr int kMaxMilliseconds = 1000;  // A command could hold the lock for good.
  const sys::Fd file = undo::open_file(path);
  if (!file || sys::stat_of(file.get()).st_nlink != 1) return {};
  for (int waited = 0; ::flock(file.get(), LOCK_EX | LOCK_NB) != 0 && waited < kMaxMilliseconds;
       ++waited)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));

  const std::string first =
      sys::format("\n# Placeholders of jail's session {}\n", run_.run().session);
  const std::string last = sys::format("# End of {}\n", run_.run().session);
  const std::string text = sys::read_all(file.get(), path);
  std::string rest = text;
  const size_t start = rest.find(first);
  if (const size_t end = rest.find(last, start); end != std::string::npos)
    rest.erase(start, end + last.size() - start);
  const std::string wanted = rest + (lines.empty() ? "" : first + lines + last);
  const auto change = [&] { run_.editor().overwrite(path, wanted); };
  if (wanted != text) recorded_.contains(path) ? record_(path, false, change) : change();
  return rest;
}

void Exclusions::add(const std::string& ignored, For whom) {
  const std::string root = rules_.root_of(ignored);
  if (!rules_.git_dir_around(ignored).empty() || sys::name_of(ignored) == ".git") return;
  const std::string work_tree = host::work_tree_of(ignored, root);
  const auto repository = host::repository_of(work_tree);
  if (!repository || rules_.root_of(repository->common_dir).empty()) return;

  const std::string path = repository->common_dir + "/info/exclude";
  std::string line = policy::rooted_pattern(ignored, work_tree);
  std::ranges::replace_if(
      line, [](char c) { return c == ' ' || c == '\n' || c == '\r'; }, '?');
  if (!sys::contains(run_.run().excludes, path))
    run_.update([&](Run& run) { run.excludes.push_back(path); });
  try {
    if (!sys::stat_at(AT_FDCWD, path)) run_.editor_at(path).put(path, {FileType::file, 0644});
    File& file = files_[path];
    file.lines[ignored] = {whom, line + "\n"};
    write(path, file);
  } catch (const sys::Error&) {
    return;  // It shows as untracked.
  }
}

void Exclusions::remove(const std::string& ignored) {
  for (auto& [path, file] : files_) {
    if (file.lines.erase(ignored) != 0) write(path, file);
  }
}

void Exclusions::write(const std::string& path, File& file) {
  std::string users;
  std::string commands;
  for (const auto& [ignored, line] : file.lines)
    (line.first == For::user ? users : commands) += line.second;
  auto rest = replace_block(path, users);
  if (!rest || !mounter_.mount) return;
  if (!commands.empty()) *rest += "\n" + commands;
  if (file.point.is_mounted() && file.point.is_at(path)) {
    run_.editor().overwrite(file.copy, *rest);
  } else if (!file.lines.empty()) {
    file.point.unmount(mounter_);
    file.point = MountPoint::at(path);
    file.copy = run_.path_of("exclude-" + sys::sha256_hex(path));
    run_.editor().put(file.copy, {FileType::file, 0644, *rest});
    file.point.mount(mounter_, file.copy);
  }
  file.point.note_state();
}

bool Exclusions::lift(const std::string& path) {
  if (!path.ends_with("/info/exclude")) return false;
  const auto file = files_.find(path);
  const bool has_block = file != files_.end() && file->second.point.is_mounted();
  if (has_block) {
    replace_block(path, "");
    file->second.point.unmount(mounter_);
  }
  recorded_.insert(path);
  return has_block;
}

void Exclusions::move(const std::string& from, const std::string& to) {
  const auto moved = [&](const std::string& path) { return after_rename(path, from, to); };
  for (const auto& path : std::exchange(recorded_, {})) recorded_.insert(moved(path));
  std::map<std::string, For> again;
  for (auto& [path, file] : std::exchange(files_, {})) {
    std::erase_if(file.lines, [&](const auto& entry) {
      if (sys::is_within(entry.first, from)) again[moved(entry.first)] = entry.second.first;
      return sys::is_within(entry.first, from);
    });
    files_[moved(path)] = std::move(file);
  }
  if (files_.empty()) return;
  run_.update([&](Run& run) { std::ranges::transform(run.excludes, run.excludes.begin(), moved); });
  for (const auto& [ignored, whom] : again) add(ignored, whom);
}

void Exclusions::refresh() {
  for (auto& [path, file] : files_) {
    const bool is_current =
        file.point.is_mounted() ? file.point.is_unchanged(path) : file.lines.empty();
    const sys::Fd host = is_current ? sys::Fd() : undo::open_file(path);
    if (host && sys::has_writers(host.get()) != true) write(path, file);
  }
}

void Exclusions::clear() {
  for (const auto& path : run_.run().excludes) replace_block(path, "");
}

}  // namespace jail::changes::guard
