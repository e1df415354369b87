// The writing half of layer.h: creates a draft's layers, and puts files and whiteouts into them. It
// runs in the supervisor and in subcommands outside the jail. An earlier command may have written
// the layers, so no symlink in them is followed.
#include <fcntl.h>
#include <sys/xattr.h>

#include "features/changes/draft/layer.h"
#include "features/changes/undo/config_credentials.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::changes::draft {
namespace {

class LayerWriter {
 public:
  explicit LayerWriter(Draft& draft) : draft_(draft), archive_(draft.archive()) {}

  /// Writes `item` into the layer, and returns it as the draft has it now.
  Item put(const std::string& path, const Item& item) {
    const std::string place = draft_.place_of(path);
    const sys::Fd dir = open_parent(path, item.exists());
    if (!dir) return {};
    const std::string name = sys::name_of(place);
    const bool was_there = sys::stat_at(dir.get(), name).has_value();
    const bool was_folder = undo::look_at(dir.get(), name).is_folder();
    if (was_folder && !item.is_folder()) sys::remove_tree(dir.get(), name);
    if (!item.exists()) {
      if (was_there) ::unlinkat(dir.get(), name.c_str(), 0);
      if (!draft_.is_copied(path) && undo::look_at(path).exists())
        sys::check(::mknodat(dir.get(), name.c_str(), S_IFCHR, 0), "delete", path);
      return {};
    }
    sys::Fd content = item.is_file() ? archive_.objects().open(item, sources_) : sys::Fd();
    if (item.source == path) content = undo::open_to_keep(path, std::move(content));
    if (item.is_file() && !content) return {.type = Item::Type::skipped};
    Item made = undo::make_item(dir.get(), name, item, content.get(), archive_.owner());
    // The folder replaces a whiteout or a file. Make it opaque, so that the host's entries stay
    // deleted.
    if (item.is_folder() && was_there && !was_folder && !draft_.is_copied(path))
      sys::check(::fsetxattr(sys::open_at(dir.get(), name, O_RDONLY).get(), kOpaque, "y", 1, 0),
                 "write", path);
    loans_.leave(place, made);
    return made;
  }

 private:
  /// Opens the layer's folder for `path`, and copies up the folders above it from the host. Empty
  /// if one of them is deleted in the draft, unless `must`.
  sys::Fd open_parent(const std::string& path, bool must) {
    const std::string place = sys::parent_of(draft_.place_of(path));
    loans_.take(place, S_IRWXU);
    if (sys::Fd dir = undo::open_path(place, O_PATH | O_DIRECTORY)) return dir;
    const std::string parent = sys::parent_of(path);
    const bool is_absent = errno == ENOENT;
    const Item host = undo::look_at(parent);
    if (!must && (!is_absent || !host.is_folder())) return {};
    put(parent, host.is_folder() ? host : Item{.type = Item::Type::folder, .mode = 0755});
    return sys::own(undo::open_path(place, O_PATH | O_DIRECTORY).release(), "write", path);
  }

  Draft& draft_;
  const Archive& archive_;
  undo::Loans loans_;
  undo::Loans sources_;
};

/// Lists the host's files for a copy. A hidden file or folder is listed as an empty one, to be the
/// mount point of its mask.
void list_host(const Draft& draft, const std::string& path,
               const std::function<bool(const std::string&)>& is_hidden, Changes& all) {
  Item item = undo::look_at(path);
  if (!item.exists()) return;
  const bool hidden = is_hidden(path);
  if (item.is_file()) item.source = path;
  if (item.is_file() && hidden)
    item = {.type = item.type, .mode = item.mode, .id = draft.archive().objects().add("")};
  all.push_back({path, item, item});
  if (!item.is_folder() || hidden) return;
  for (const auto& entry : sys::list_directory(undo::open_path(path, O_PATH).get())) {
    const std::string inner = sys::join_path(path, entry.name);
    if (!sys::contains(draft.state().roots, inner)) list_host(draft, inner, is_hidden, all);
  }
}

}  // namespace

void make_layers(Draft& draft, const std::function<bool(const std::string&)>& is_hidden,
                 const undo::Progress& progress) {
  const State& state = draft.state();
  Changes all;
  for (size_t index = 0; index < state.roots.size(); ++index) {
    // Remove any layer that an interrupted attempt to make this draft has left.
    sys::make_directories(draft.folder());
    sys::remove_tree(sys::open_directory(draft.folder()).get(), sys::name_of(draft.layer(index)));
    sys::make_directories(draft.layer(index));
    undo::make_item(sys::open_directory(draft.layer(index)).get(), "work",
                    {.type = Item::Type::folder}, -1, draft.archive().owner());
    const std::string& root = state.roots[index];
    list_host(
        draft, root,
        [&](const std::string& path) { return state.copies[index] == 0 || is_hidden(path); }, all);
  }
  undo::sort_by_path(all);
  write_layers(draft, all, progress);
}

void restore_whiteouts(Draft& draft) {
  Changes deleted;
  for (const Change& change : draft.state().known) {
    if (change.before.exists() && !change.after.exists() &&
        undo::find(draft.state().unapplied, change.path) != nullptr)
      deleted.push_back(change);
  }
  write_layers(draft, deleted);
}

void write_layers(Draft& draft, const Changes& changes, const undo::Progress& progress) {
  Changes& known = draft.state().known;
  Changes written;
  LayerWriter writer(draft);
  for (Change change : changes) {
    const bool is_unchanged = change.before.same_as(change.after);
    change.after = writer.put(change.path, change.after);
    if (change.after.type == Item::Type::skipped) continue;
    if (is_unchanged && change.before.is_file()) change.before.id = change.after.id;
    // The copy has lost any setuid bit, which must not count as a change that the draft made.
    if (is_unchanged) change.before.mode = change.after.mode;
    change.before.source.clear();
    written.push_back(std::move(change));
    if (progress)
      progress(static_cast<double>(written.size()) / static_cast<double>(changes.size()));
  }
  std::erase_if(known, [&](const Change& old) { return undo::find(written, old.path) != nullptr; });
  known.insert(known.end(), written.begin(), written.end());
  undo::sort_by_path(known);
}

}  // namespace jail::changes::draft
