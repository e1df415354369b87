#include "features/changes/draft/base_recorder.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "features/changes/draft/layer.h"
#include "features/changes/undo/config_credentials.h"
#include "features/changes/undo/disk.h"
#include "git/index.h"
#include "sys/files.h"
#include "sys/hash.h"

namespace jail::changes::draft {
namespace {

/// Opens an absolute path of any length beneath `root`.
sys::Fd open_inside(int root, const std::string& path, int flags) {
  if (path.size() < PATH_MAX - 1) return sys::try_open(root, "." + path, flags);
  const size_t slash = path.rfind('/', PATH_MAX - 2);
  const sys::Fd above = slash == 0 ? sys::Fd() : open_inside(root, path.substr(0, slash), O_PATH);
  return above ? open_inside(above.get(), path.substr(slash), flags) : sys::Fd();
}

/// What the command sees at `path`. An overlay can go on showing a file that the user has replaced.
Item look_inside(int root, const std::string& path) {
  const sys::Fd parent = open_inside(root, sys::parent_of(path), O_PATH | O_DIRECTORY);
  return parent ? undo::look_at(parent.get(), sys::name_of(path)) : Item();
}

/// An overlay may give a file another inode number, but keeps its times.
bool is_same_version(const Item& a, const Item& b) {
  return a.type == b.type && a.mode == b.mode &&
         (a.is_folder() || (a.size == b.size && a.mtime == b.mtime && a.ctime == b.ctime));
}

}  // namespace

BaseRecorder::BaseRecorder(const Draft& draft, const sys::Strings& hidden)
    : objects_(draft.archive().objects()),
      archive_(draft.archive()),
      roots_(draft.state().roots),
      copies_(draft.state().copies),
      layout_{draft.folder(), roots_},
      hidden_(hidden.begin(), hidden.end()),
      writer_(layout_) {}

bool BaseRecorder::is_drafted(const std::string& path) const {
  const std::string place = layout_.place_of(path);
  const sys::Fd parent = undo::open_path(sys::parent_of(place), O_PATH | O_DIRECTORY);
  return parent && sys::stat_at(parent.get(), sys::name_of(place));
}

void BaseRecorder::add(const std::string& path, const Item& item, const std::string& blob) {
  constexpr size_t kBatch = 4096;
  pending_.push_back({layout_.key_of(path), item, blob});
  if (pending_.size() >= kBatch) writer_.append(std::exchange(pending_, {}));
}

void BaseRecorder::note(int root, const std::string& path, bool is_removal, bool with_entries) {
  if (!layout_.root_of(path) || hidden_.contains(path)) return;
  if (!noted_.contains(path)) {
    const Item host = undo::look_at(path);
    Item base = look_inside(root, path);
    sys::Fd content;
    if (is_drafted(path)) {
      // The command has made it, or it is a copy: whole, or from a change of times or a rename.
      base = is_copy_of(layout_.place_of(path), path) ? host : Item();
      if (base.is_file()) content = undo::open_file(path);
    } else {
      if (is_same_version(base, host)) base = host;
      // What is removed needs no merge, and stays on the host until the draft is applied.
      if (base.is_file() && (!is_removal || base != host || is_merged_by_git(archive_, path)))
        content = open_inside(root, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    }
    content = undo::open_to_keep(path, std::move(content));
    if (content && base.size <= kMaxKeptSize) objects_.add(content.get(), base);
    if (base.exists()) writer_.append({{layout_.key_of(path), base}});
    noted_.insert(path);
  }
  if (!with_entries) return;
  for (const auto& entry : sys::list_directory(open_inside(root, path, O_PATH).get()))
    note(root, sys::join_path(path, entry.name), true, entry.type == DT_DIR);
}

void BaseRecorder::list_host() {
  list_round(-1);
  const auto& repository = archive_.project().repository;
  if (!repository) return;
  // The user may change a file before its old content is saved, but git has that of a clean one.
  const std::string index = repository->git_dir + "/index";
  const int64_t written = undo::look_at(index).ctime;
  git::each_entry(
      undo::open_file(index), repository->common_dir, [&](const git::IndexEntry& entry) {
        const auto found = listed_.find(sys::join_path(archive_.project().root.real, entry.path));
        if (found != listed_.end() && found->second.item.is_file() &&
            found->second.item.ctime == entry.ctime && entry.ctime < written)
          add(found->first, found->second.item, sys::to_hex(entry.id));
      });
  writer_.append(std::exchange(pending_, {}));
}

void BaseRecorder::list_round(int root) {
  ++round_;
  for (size_t index = 0; index < roots_.size(); ++index) {
    if (copies_[index] == 0) list(root, roots_[index], undo::look_at(roots_[index]), root >= 0);
  }
  for (auto& [path, listed] : listed_) {
    if (stop_.stop_requested()) break;
    if (listed.round != round_ && listed.item.exists()) update(root, path, {}, true);
  }
  writer_.append(std::exchange(pending_, {}));
}

void BaseRecorder::list(int root, const std::string& path, const Item& host, bool may_be_drafted) {
  if (hidden_.contains(path) || stop_.stop_requested()) return;
  update(root, path, host, may_be_drafted);
  if (!host.is_folder()) return;
  std::vector<std::pair<std::string, Item>> entries;
  if (const sys::Fd folder = undo::open_path(path, O_RDONLY | O_DIRECTORY)) {
    for (const auto& entry : sys::read_directory(folder.get()))
      entries.emplace_back(sys::join_path(path, entry.name),
                           undo::look_at(folder.get(), entry.name));
  }
  const bool is_in_layer = may_be_drafted && is_drafted(path);
  for (const auto& [inner, item] : entries) {
    if (!sys::contains(roots_, inner)) list(root, inner, item, is_in_layer);
  }
}

void BaseRecorder::update(int root, const std::string& path, const Item& host,
                          bool may_be_drafted) {
  Listed& listed = listed_[path];
  listed.round = round_;
  if (!is_same_version(listed.item, host)) {
    // In this order: if the layer still lacks the path, a later copy-up gets at least this version.
    if (root < 0 || ((host.settled || !host.is_file()) &&
                     is_same_version(look_inside(root, path), host) && !is_drafted(path)))
      add(path, listed.item = host);
    return;
  }
  if (!may_be_drafted || !host.is_file() || !listed.item.id.empty() || host.size > kMaxKeptSize ||
      !undo::look_at(layout_.place_of(path)).is_file())
    return;
  const sys::Fd content = undo::open_to_keep(path, undo::open_file(path));
  Item base = host;
  if (content) objects_.add(content.get(), base);
  if (content && is_same_version(undo::look_at(path), host)) add(path, listed.item = base);
}

void BaseRecorder::follow_host(int root, const std::stop_token& stop) {
  using Clock = std::chrono::steady_clock;
  constexpr Clock::duration kLeastRest = std::chrono::milliseconds(200);
  constexpr int kRestPerWork = 49;
  std::mutex mutex;
  std::condition_variable_any never;
  std::unique_lock lock(mutex);
  stop_ = stop;
  for (Clock::duration rest = kLeastRest;
       !never.wait_for(lock, stop, rest, [&] { return stop.stop_requested(); });) {
    const auto start = Clock::now();
    try {
      list_round(root);
    } catch (const sys::Error&) {
      return;  // The bases so far stay right.
    }
    rest = std::max(kLeastRest, kRestPerWork * (Clock::now() - start));
  }
}

}  // namespace jail::changes::draft
