#include "features/remote/away/result.h"

#include <fcntl.h>

#include <cstdio>
#include <set>

#include "features/changes/draft/layer.h"
#include "features/changes/draft/masked_layers.h"
#include "features/remote/wire.h"
#include "supervisor/session/record.h"
#include "sys/codec.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::remote {
namespace {

namespace undo = changes::undo;

/// Writes one item into the folder `side`, with the rights that rsync needs to read it here and
/// write it at home. Symlinks and git's pointer files that lead into the copy at `root` get home's
/// paths.
void export_item(const undo::Archive& archive, const std::string& root, const std::string& side,
                 const std::string& path, undo::Item item, bool with_content) {
  constexpr uint64_t kMaxPointerSize = 65536;
  if (!item.is_file() && !item.is_folder() && item.type != undo::Item::Type::link) return;
  const std::string place = side + place_in_result(path);
  if (path.size() > kMaxRsyncPath) sys::make_directories_at(AT_FDCWD, sys::parent_of(place));
  const sys::Fd folder = sys::own(
      undo::open_path(sys::parent_of(place), O_PATH | O_DIRECTORY).release(), "write", place);
  const std::string name = sys::name_of(place);
  if (item.is_file()) {
    undo::Loans loans;
    const sys::Fd file = sys::open_at(folder.get(), name, O_RDWR | O_CREAT | O_EXCL, 0600);
    const sys::Fd content = with_content ? archive.objects().open(item, loans) : sys::Fd();
    if (with_content && !content) throw sys::Error("cannot read the draft's " + name);
    if (content && is_git_pointer(path) && item.size <= kMaxPointerSize) {
      const std::string text = sys::read_all(content.get(), name);
      sys::write_all(file.get(), sys::replace_all(text, root + "/", "/"), name);
    } else if (content) {
      undo::copy_content(content.get(), file.get());
    }
    ::fchmod(file.get(), (item.mode & ACCESSPERMS) | S_IRUSR);
    return;
  }
  if (item.type == undo::Item::Type::link && item.id.starts_with(root + "/"))
    item.id.erase(0, root.size());
  undo::make_item(folder.get(), name, item, -1, archive.owner());
  if (!item.is_folder()) return;
  const mode_t mode = (item.mode & ACCESSPERMS) | S_IRWXU;
  sys::check(::fchmodat(folder.get(), name.c_str(), mode, 0), "set the mode of", name);
}

/// Makes `folder` and those above it on both sides of the result, unless they are in `made`.
void export_unchanged_folder(const RunFolder& run, std::string folder,
                             std::set<std::string>& made) {
  for (; made.insert(folder).second; folder = sys::parent_of(folder)) {
    for (const char* side : {"result.new/before", "result.new/after"})
      sys::make_directories_at(run.folder.get(), side + place_in_result(folder));
    if (folder.size() <= kMaxRsyncPath) return;
  }
}

constexpr const char* kListing = "listing";

/// One level past the limit is kept, from which home learns that something was left out.
constexpr ptrdiff_t kMaxExportedDepth = kMaxResultDepth + 1;

void list_tree(const std::string& folder, ptrdiff_t levels, undo::Loans& loans,
               undo::Changes& all) {
  if (levels == 0) return;
  if (::access(folder.c_str(), R_OK | X_OK) != 0) loans.take(folder, S_IRUSR | S_IXUSR);
  const sys::Fd opened = undo::open_path(folder, O_RDONLY | O_DIRECTORY);
  if (!opened) sys::throw_errno("list", folder);
  for (const auto& entry : sys::read_directory(opened.get())) {
    const std::string path = folder + "/" + entry.name;
    all.push_back({path, undo::look_at(opened.get(), entry.name)});
    if (all.back().before.is_folder()) list_tree(path, levels - 1, loans, all);
  }
}

/// Lists the run's copy. Each item is in its entry's `before`.
undo::Changes list_copy(const RunFolder& run) {
  undo::Loans loans;
  undo::Changes all;
  list_tree(run.root, kMaxExportedDepth, loans, all);
  undo::sort_by_path(all);
  return all;
}

/// The changes of a run without a draft. The old contents are gone, so each `before` is exported as
/// an empty file.
undo::Changes changes_in_place(const RunFolder& run) {
  undo::Changes start;
  const std::string bytes =
      sys::read_all(sys::open_at(run.folder.get(), kListing, O_RDONLY).get(), kListing, SIZE_MAX);
  undo::Decoder(kListing, bytes, run.path)(start);
  const undo::Changes now = list_copy(run);
  undo::Changes all;
  for (const undo::Change& old : start) {
    if (undo::find(now, old.path) == nullptr) all.push_back(old);
  }
  for (const undo::Change& found : now) {
    const undo::Change* old = undo::find(start, found.path);
    undo::Change change{found.path, old != nullptr ? old->before : undo::Item(), found.before};
    if (change.before.same_as(change.after) &&
        (!change.after.is_file() || change.before.ctime == change.after.ctime))
      continue;
    change.after.source = found.path;
    all.push_back(std::move(change));
  }
  undo::sort_by_path(all);
  return all;
}

}  // namespace

void list_start(const RunFolder& run) {
  undo::Changes all = list_copy(run);
  undo::Encoder encoder(kListing);
  encoder(all);
  run.write(kListing, encoder.bytes());
}

std::string export_result(const host::User& user, const RunFolder& run) {
  // Home needs the old content only to merge with its user's edits.
  constexpr uint64_t kMaxOldSize = uint64_t{8} << 20;
  const undo::Archive archive(user, host::require_project(user, run.project));
  changes::draft::Draft draft(archive, run.id);
  if (run.has("result")) return run.path + "/result";
  if (run.has(RunFolder::kExported)) return "";
  const bool is_in_place = run.has(kListing);
  if (!draft.is_new()) draft.refresh();
  undo::Changes all = is_in_place ? changes_in_place(run) : draft.changes();
  changes::draft::take_masked(draft, all);
  if (all.empty()) {
    run.write(RunFolder::kExported, "");
    return "";
  }

  const std::string top = run.path + "/result.new";
  sys::remove_tree(run.folder.get(), "result.new");
  std::set<std::string> unchanged;
  for (const undo::Change& change : all) {
    const std::string path = change.path.substr(run.root.size());
    if (std::ranges::count(path, '/') > kMaxExportedDepth) continue;
    if (undo::find(all, sys::parent_of(change.path)) == nullptr)
      export_unchanged_folder(run, sys::parent_of(path), unchanged);
    const bool is_merged =
        change.after.exists() || changes::draft::is_merged_by_git(archive, change.path);
    export_item(archive, run.root, top + "/before", path, change.before,
                !is_in_place && is_merged && change.before.size <= kMaxOldSize);
    export_item(archive, run.root, top + "/after", path, change.after, true);
  }
  sys::check(::renameat(run.folder.get(), "result.new", run.folder.get(), "result"), "keep", top);
  run.write(RunFolder::kExported, "");
  return run.path + "/result";
}

void discard_result(const host::User& user, const RunFolder& run) {
  const undo::Archive archive(user, host::require_project(user, run.project));
  changes::draft::Draft(archive, run.id).remove();
  const supervisor::Registry registry(user);
  if (const auto record = registry.by_id(run.id)) registry.remove(*record);
}

}  // namespace jail::remote
