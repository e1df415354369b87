// The reading half of layer.h: walks a draft's layers and compares them with the host's files. It
// runs in the supervisor and in subcommands outside the jail. The layers are untrusted, and a
// running command may change them during the walk.
#include <fcntl.h>
#include <sys/xattr.h>

#include "features/changes/draft/layer.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::changes::draft {
namespace {

/// The largest host file whose old content is saved, for patches and for comparing git's files. A
/// larger one is known only by its hash and timestamps.
constexpr uint64_t kMaxKeptSize = uint64_t{64} << 20;

bool is_opaque(int dir) {
  char value = 0;
  return ::fgetxattr(dir, kOpaque, &value, 1) == 1 && value == 'y';
}

class LayerReader {
 public:
  explicit LayerReader(const Draft& draft) : draft_(draft), state_(draft.state()) {}

  Changes run() {
    for (const auto& root : state_.roots)
      read(root, loans_.look_at(draft_.place_of(root)), true, false);
    undo::sort_by_path(found_);
    Changes untouched;
    for (Change old : state_.known) {
      if (undo::find(found_, old.path) != nullptr) continue;
      if (state_.is_copy) old.after = {};
      if (state_.is_copy || old.after.type == Item::Type::skipped)
        untouched.push_back(std::move(old));
    }
    found_.insert(found_.end(), untouched.begin(), untouched.end());
    undo::sort_by_path(found_);
    return std::move(found_);
  }

 private:
  /// `on_host` is false if the host is known to have nothing at `path`.
  void read(const std::string& path, const Item& item, bool on_host, bool opaque) {
    const Item host = on_host && !state_.is_copy ? undo::look_at(path) : Item();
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
        read(sys::join_path(path, own[i].name), items[i], host.is_folder(), opaque);
    }
    if (!host.is_folder() || (item.is_folder() && !opaque)) return;
    auto next = own.begin();
    for (const auto& entry : sys::list_directory(undo::open_path(path, O_PATH).get())) {
      while (next != own.end() && next->name < entry.name) ++next;
      if (next == own.end() || next->name != entry.name)
        read(sys::join_path(path, entry.name), {}, true, true);
    }
  }

  void note(const std::string& path, const Item& item, const Item& host) {
    const Change* old = undo::find(state_.known, path);
    Change change =
        old != nullptr
            ? *old
            : Change{path, host, {}, !host.is_folder() && host.ctime > state_.label.started};
    const std::string known_id = change.after.vouches_for(item) ? change.after.id : "";
    change.after = item;
    if (item.is_file()) change.after.id = known_id;
    if (item.is_file() && change.before.is_file()) read_both(change);
    if (old != nullptr || host.exists() || item.exists()) found_.push_back(std::move(change));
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
    const undo::Objects& objects = draft_.archive().objects();
    if ((!before.id.empty() && before.id == after.id) || objects.has(before.id, before.size))
      return;
    const sys::Fd file =
        undo::look_at(path).is_same_file(before) ? undo::open_file(path) : sys::Fd();
    if (file && before.id.empty()) before.id = undo::hash_content(file.get());
    if (file && before.id != after.id && before.size <= kMaxKeptSize)
      objects.add(file.get(), before);
  }

  const Draft& draft_;
  const State& state_;
  undo::Loans loans_;
  Changes found_;
};

}  // namespace

Changes read_layers(const Draft& draft) { return LayerReader(draft).run(); }

}  // namespace jail::changes::draft
