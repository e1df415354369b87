// The reading half of layer.h: walks a draft's layers and compares them with the host's files. It
// runs in the supervisor and in subcommands outside the jail. The layers are untrusted, and a
// running command may change them during the walk.
#include <fcntl.h>
#include <sys/xattr.h>

#include <utility>

#include "features/changes/draft/bases.h"
#include "features/changes/draft/layer.h"
#include "features/changes/undo/config_credentials.h"
#include "features/changes/undo/git_dirs.h"
#include "features/changes/undo/line_diff.h"
#include "git/index.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::changes::draft {
namespace {

bool is_opaque(int dir) {
  char value = 0;
  return ::fgetxattr(dir, kOpaque, &value, 1) == 1 && value == 'y';
}

class LayerReader {
 public:
  explicit LayerReader(const Draft& draft) : draft_(draft), state_(draft.state()) {}

  Changes run() {
    for (const auto& root : state_.roots)
      read(root, loans_.look_at(draft_.place_of(root)), !draft_.is_copied(root), false);
    undo::sort_by_path(found_);
    Changes untouched;
    for (Change old : state_.known) {
      if (undo::find(found_, old.path) != nullptr) continue;
      // A file that reached the host while the overlay was mounted leaves no whiteout when the
      // command deletes it.
      const bool is_deleted =
          draft_.is_copied(old.path) || (undo::find(state_.unapplied, old.path) != nullptr &&
                                         old.before.exists() && undo::look_at(old.path).exists());
      if (old.after.type != Item::Type::skipped && !is_deleted) continue;
      if (draft_.is_copied(old.path) || old.after.type != Item::Type::skipped) old.after = {};
      keep_if_deleted(old);
      untouched.push_back(std::move(old));
    }
    found_.insert(found_.end(), untouched.begin(), untouched.end());
    undo::sort_by_path(found_);
    return std::move(found_);
  }

 private:
  /// `on_host` is false if nothing of the host's can show at `path`.
  void read(const std::string& path, const Item& item, bool on_host, bool opaque) {
    const Item host = on_host ? undo::look_at(path) : Item();
    note(path, item, host);
    std::vector<sys::Entry> own;
    if (item.is_folder()) {
      const std::string place = draft_.place_of(path);
      if ((item.mode & 0500) != 0500) loans_.take(place, 0500);
      sys::Fd dir = undo::open_path(place, O_RDONLY | O_DIRECTORY);
      if (!dir && errno != ENOENT) sys::throw_errno("list", place);
      opaque |= is_opaque(dir.get());
      own = sys::list_directory(dir.get());
      std::vector<Item> items;
      for (const auto& entry : own) items.push_back(undo::look_at(dir.get(), entry.name));
      dir.reset();
      for (size_t i = 0; i < own.size(); ++i)
        read_entry(sys::join_path(path, own[i].name), items[i], host.is_folder(), opaque);
    }
    if (!host.is_folder() || (item.is_folder() && !opaque)) return;
    auto next = own.begin();
    for (const auto& entry : sys::list_directory(undo::open_path(path, O_PATH).get())) {
      while (next != own.end() && next->name < entry.name) ++next;
      if (next == own.end() || next->name != entry.name)
        read_entry(sys::join_path(path, entry.name), {}, true, true);
    }
  }

  /// A root within another has a layer of its own.
  void read_entry(const std::string& path, const Item& item, bool on_host, bool opaque) {
    if (!sys::contains(state_.roots, path)) read(path, item, on_host, opaque);
  }

  /// Copies a blob into the store, and returns its name there. "" unless it has that size, which a
  /// filter can change, and really has that id.
  std::string saved_blob(const std::string& blob, uint64_t size) const {
    const auto& repository = draft_.archive().project().repository;
    if (blob.empty() || !repository || size > undo::kMaxComparedSize) return "";
    const auto content = undo::run_git_in(repository->git_dir, git::JailedGit::Access::read,
                                          {"cat-file", "blob", blob});
    if (!content || content->size() != size ||
        git::object_id("blob", *content, blob.size()) != blob)
      return "";
    return draft_.archive().objects().add(*content);
  }

  /// The change at a path that the draft has touched since it was last read, without its `after`.
  Change first_change(const std::string& path, const Item& item, const Item& host) {
    if (draft_.is_copied(path)) return {path};
    if (const Base* found = bases_.find(layout_.key_of(path))) {
      Item base = found->item;
      if (!base.is_file() || !base.id.empty()) return {path, base};
      if (host.is_same_file(base) && host.ctime == base.ctime) return {path, base};
      if (host.is_file()) base.id = saved_blob(found->blob, base.size);
      return {path, base, {}, base.id.empty() && host.is_same_file(base)};
    }
    if (!host.exists() || (item.type == host.type && is_copy_of(layout_.place_of(path), path)))
      return {path, host};
    // The user has made the host's file since, unless the run was one that noted no bases.
    return bases_.exists() ? Change{path} : Change{path, host, {}, !host.is_folder()};
  }

  /// The version of git's index that prepare_git() saved serves only if there is no later one.
  Change starting_point(const std::string& path, const Item& item, const Item& host) {
    const Change* old = undo::find(state_.known, path);
    if (old != nullptr && old->after.type != Item::Type::skipped) return *old;
    Change first = first_change(path, item, host);
    const bool is_at_hand = first.before.is_file() && !first.raced &&
                            (!first.before.id.empty() || host.is_same_file(first.before));
    return old == nullptr || is_at_hand ? first : *old;
  }

  void note(const std::string& path, const Item& item, const Item& host) {
    Change change = starting_point(path, item, host);
    const std::string known_id = change.after.proves_unchanged(item) ? change.after.id : "";
    change.after = item;
    if (item.is_file()) change.after.id = known_id;
    if (item.is_file() && change.before.is_file()) read_both(change);
    keep_if_deleted(change);
    if (change.before.exists() || host.exists() || item.exists())
      found_.push_back(std::move(change));
  }

  void keep_if_deleted(Change& change) {
    if (change.before.is_file() && !change.after.exists() &&
        is_merged_by_git(draft_.archive(), change.path))
      keep_before(change);
  }

  /// Compares the two versions by content: overlayfs copies a file up when it is opened for
  /// writing, whether or not it then changes.
  void read_both(Change& change) {
    auto& [path, before, after, raced] = change;
    if (before.size > kMaxKeptSize && before.size != after.size) return;
    if (after.id.empty()) {
      if (const sys::Fd file = loans_.open_file(draft_.place_of(path)))
        after.id = undo::hash_content(file.get());
    }
    keep_before(change);
  }

  /// Saves the content that the change started from, if the host still has it.
  void keep_before(Change& change) {
    auto& [path, before, after, raced] = change;
    const undo::Objects& objects = draft_.archive().objects();
    if ((!before.id.empty() && before.id == after.id) || objects.has(before.id, before.size))
      return;
    const sys::Fd file = undo::look_at(path).is_same_file(before)
                             ? undo::open_to_keep(path, undo::open_file(path))
                             : sys::Fd();
    if (!file) return;
    const std::string id = undo::hash_content(file.get());
    if (before.id.empty()) before.id = id;
    Item kept = before;
    if (id == before.id && id != after.id && before.size <= kMaxKeptSize)
      objects.add(file.get(), kept);
  }

  const Draft& draft_;
  const State& state_;
  const Layout layout_ = draft_.layout();
  BaseReader bases_{layout_};
  undo::Loans loans_;
  Changes found_;
};

}  // namespace

bool is_copy_of(const std::string& place, const std::string& path) {
  const Item own = undo::look_at(place);
  const Item host = undo::look_at(path);
  if (own.type != host.type || !own.is_file()) return own.type == host.type && own.id == host.id;
  if (own.size != host.size) return false;
  const sys::Fd own_file = undo::open_file(place);
  const sys::Fd host_file = undo::open_file(path);
  return own_file && host_file &&
         undo::hash_content(own_file.get()) == undo::hash_content(host_file.get());
}

bool is_merged_by_git(const Archive& archive, const std::string& path) {
  using enum undo::GitFile;
  const auto in_git = undo::split_git_path(path, archive.project(), [](const std::string& folder) {
    return undo::look_at(folder + "/HEAD").is_file();
  });
  const undo::GitFile kind = in_git ? in_git->kind() : other;
  return kind != other && kind != note && kind != object;
}

Changes read_layers(const Draft& draft) { return LayerReader(draft).run(); }

}  // namespace jail::changes::draft
