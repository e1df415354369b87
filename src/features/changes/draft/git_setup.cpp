#include "features/changes/draft/git_setup.h"

#include <fcntl.h>

#include "features/changes/draft/layer.h"
#include "features/changes/undo/git_dirs.h"
#include "git/config_files.h"
#include "git/keys.h"
#include "git/refs.h"
#include "sys/files.h"

namespace jail::changes::draft {
namespace {

/// The user's git deletes reftables as it compacts them, so the draft gets copies of its own.
void copy_reftables(Draft& draft, const std::string& git_dir) {
  const std::string folder = git_dir + "/reftable/";
  if (draft.own_change(folder + "tables.list") != nullptr || draft.is_copied(git_dir)) return;
  sys::Strings names = git::RefStore(git_dir).table_names();
  if (names.empty()) return;
  names.emplace_back("tables.list");
  Changes copies;
  for (const auto& name : names) {
    Item item = undo::look_at(folder + name);
    const sys::Fd file =
        name.find('/') == std::string::npos ? undo::open_file(folder + name) : sys::Fd();
    if (!file) return;
    draft.archive().objects().add(file.get(), item);
    copies.push_back({folder + name, item, item});
  }
  undo::sort_by_path(copies);
  write_layers(draft, copies);
}

}  // namespace

void prepare_git(Draft& draft) {
  const auto& repository = draft.archive().project().repository;
  if (!repository || !draft.layout().root_of(repository->common_dir)) return;
  if (draft.state().start.empty() || draft.changes().empty())
    draft.state().start = undo::RefReader().head(repository->git_dir);
  copy_reftables(draft, repository->common_dir);
  if (repository->git_dir != repository->common_dir) copy_reftables(draft, repository->git_dir);
  const undo::Objects& objects = draft.archive().objects();
  for (const auto& path : git::config_files(*repository)) {
    const auto text =
        draft.own_change(path) != nullptr ? std::nullopt : sys::read_file_at(AT_FDCWD, path);
    if (!text) continue;
    // Copy it even if it has no credentials, so that the draft's changes can be compared with a
    // known text, whatever happens to the host's file.
    const std::string safe = git::config_without_credentials(*text);
    const Item item{.type = Item::Type::file,
                    .mode = undo::look_at(path).mode,
                    .size = safe.size(),
                    .id = objects.add(safe)};
    const Change* known = undo::find(draft.state().known, path);
    if (known == nullptr || !known->after.same_as(item)) write_layers(draft, {{path, item, item}});
  }

  Change index{repository->git_dir + "/index"};
  index.before = undo::look_at(index.path);
  const sys::Fd file =
      draft.own_change(index.path) != nullptr ? sys::Fd() : undo::open_file(index.path);
  if (!file) return;
  objects.add(file.get(), index.before);
  Changes& known = draft.state().known;
  const Change* old = undo::find(known, index.path);
  if (old != nullptr && old->after.type != Item::Type::skipped) return;
  std::erase_if(known, [&](const Change& change) { return change.path == index.path; });
  index.after.type = Item::Type::skipped;
  known.push_back(std::move(index));
  undo::sort_by_path(known);
}

}  // namespace jail::changes::draft
