#include "features/changes/draft/git_setup.h"

#include <dirent.h>
#include <fcntl.h>

#include "features/changes/draft/layer.h"
#include "git/keys.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::changes::draft {
namespace {

void find_configs(const std::string& folder, sys::Strings& configs) {
  if (undo::look_at(folder + "/HEAD").is_file()) {
    configs.push_back(folder + "/config");
    return find_configs(folder + "/modules", configs);
  }
  for (const auto& entry : sys::list_directory(AT_FDCWD, folder)) {
    if (entry.type == DT_DIR) find_configs(sys::join_path(folder, entry.name), configs);
  }
}

bool is_touched(const Draft& draft, const std::string& path) {
  const Change* known = undo::find(draft.state().known, path);
  return known != nullptr && known->after.type != Item::Type::skipped &&
         !known->before.same_as(known->after);
}

}  // namespace

void prepare_git(Draft& draft) {
  const auto& repository = draft.archive().project().repository;
  if (!repository) return;
  const undo::Objects& objects = draft.archive().objects();
  sys::Strings configs;
  find_configs(repository->common_dir, configs);
  for (const auto& path : configs) {
    const auto text = is_touched(draft, path) ? std::nullopt : sys::read_file_at(AT_FDCWD, path);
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
  const sys::Fd file = is_touched(draft, index.path) ? sys::Fd() : undo::open_file(index.path);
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
