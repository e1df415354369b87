#include "features/changes/undo/scan.h"

#include <fcntl.h>

#include <algorithm>
#include <atomic>
#include <deque>

#include "features/changes/undo/config_credentials.h"
#include "features/changes/undo/tree.h"
#include "git/index.h"
#include "sys/files.h"
#include "sys/parallel.h"
#include "sys/path.h"

namespace jail::changes::undo {
namespace {

using Type = Item::Type;
constexpr int kMaxDepth = 2500;
/// For the progress: making a file takes about as long as copying this much.
constexpr uint64_t kCostOfAFile = 32768;

struct Node {
  std::string path;
  Item* item;  ///< In its parent's entries. Its id is the previous listing's until this is written.
  Node* parent;
  bool same_names;  ///< Nothing was added, removed or renamed here since the previous listing.
  bool in_git;
  Listing entries;
  std::vector<size_t> same_names_in;  ///< Indexes of entries, ascending.
  bool changed = false;
};

class Scanner {
 public:
  Scanner(const Objects& objects, std::string root, const Previous& previous,
          const ScanRules& rules, const Progress& progress)
      : objects_(objects),
        root_(std::move(root)),
        previous_(previous),
        rules_(rules),
        progress_(progress) {}

  Scan run() {
    result_.root = look_at(root_);
    if (!result_.root.is_folder()) throw sys::Error(root_ + " is no longer a folder");
    result_.root.id = previous_.tree.id;
    nodes_.push_back({root_, &result_.root, nullptr, false, root_.ends_with(".git")});
    for (size_t from = 0, depth = 0; from < nodes_.size(); ++depth) {
      const size_t end = nodes_.size();
      sys::for_each_index(end - from, [&](size_t index) { list(nodes_[from + index]); });
      for (; from < end; ++from) descend(nodes_[from], depth < kMaxDepth);
    }
    save_files();
    for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) write(*node);
    return std::move(result_);
  }

 private:
  void list(Node& node) {
    constexpr mode_t kList = S_IRUSR | S_IXUSR;
    if ((node.item->mode & kList) != kList) loans_.take(node.path, kList);
    const sys::Fd dir = open_path(node.path, O_RDONLY | O_DIRECTORY);
    if (!dir) {
      node.item->type = Type::skipped;
      return;
    }
    Listing old;
    try {
      old = read_listing(objects_, node.item->id);
    } catch (const sys::Error&) {
      node.item->id.clear();  // It is only a cache.
    }
    node.changed = node.item->id.empty();
    node.entries.reserve(old.size());
    if (node.same_names && !node.changed) {
      for (const auto& entry : old) add(node, dir.get(), entry.name, entry.item);
    } else {
      auto known = old.begin();
      for (const auto& entry : sys::list_directory(dir.get())) {
        while (known != old.end() && known->name < entry.name) ++known;
        add(node, dir.get(), entry.name,
            known != old.end() && known->name == entry.name ? known->item : Item());
      }
    }
    node.changed |= node.entries != old;
    report(0);
  }

  void add(Node& node, int dir, const std::string& name, const Item& old) {
    Item item = look_at(dir, name);
    if (!item.exists()) return;
    if (rules_.hidden.contains(sys::join_path(node.path, name))) item = {.type = Type::skipped};
    const bool known = old.proves_unchanged(item);
    if (item.is_file() && known && (!previous_.distrusted || objects_.has(old.id, old.size)))
      item.id = old.id;
    if (item.is_folder() && is_skipped(node, name, old)) item = {.type = Type::skipped};
    if (item.is_folder() && old.is_folder()) item.id = old.id;
    if (item.is_folder() && known) node.same_names_in.push_back(node.entries.size());
    node.entries.push_back({name, std::move(item)});
  }

  bool is_skipped(const Node& node, const std::string& name, const Item& old) {
    if (rules_.state.ends_with(name) && sys::join_path(node.path, name) == rules_.state)
      return true;
    if (node.in_git || !sys::contains(rules_.skip, name)) return false;
    if (previous_.binding && (old.is_folder() || old.type == Type::skipped))
      return !old.is_folder();
    const std::string path = sys::join_path(node.path, name);
    const std::string top = host::work_tree_of(path, root_);
    const std::lock_guard lock(asking_git_);
    const auto [known, is_new] = tracked_.try_emplace(top);
    if (is_new) known->second = git::tracked_folders(top, rules_.skip);
    return !known->second.contains(path);
  }

  void descend(Node& node, bool may) {
    for (size_t index = 0; index < node.entries.size(); ++index) {
      auto& [name, item] = node.entries[index];
      if (item.is_file() && item.id.empty()) unread_.emplace_back(&node, &node.entries[index]);
      if (item.is_file() && !item.id.empty()) recorded_ += item.size;
      if (!item.is_folder()) continue;
      const bool same_names =
          std::binary_search(node.same_names_in.begin(), node.same_names_in.end(), index);
      nodes_.push_back({sys::join_path(node.path, name), &item, &node, same_names,
                        node.in_git || name == ".git"});
      if (!may) item.type = Type::skipped;
    }
  }

  void save_files() {
    std::stable_sort(unread_.begin(), unread_.end(),
                     [](auto& a, auto& b) { return a.second->item.size < b.second->item.size; });
    size_t count = 0;
    for (; count < unread_.size(); ++count) {
      const uint64_t size = unread_[count].second->item.size;
      if (size > 0 && recorded_ + result_.bytes_read + size > rules_.budget) break;
      result_.bytes_read += size;
    }
    const auto total = static_cast<double>(result_.bytes_read + count * kCostOfAFile);
    std::atomic<uint64_t> done = 0;
    sys::for_each_index(count, [&](size_t index) {
      auto& [name, item] = *unread_[index].second;
      const std::string path = sys::join_path(unread_[index].first->path, name);
      if (const sys::Fd file = open_to_keep(path, loans_.open_file(path)))
        objects_.add(file.get(), item);
      report(static_cast<double>(done += item.size + kCostOfAFile) / total);
    });
    for (auto file = unread_.rbegin(); file != unread_.rend(); ++file) {
      const auto& [node, entry] = *file;
      node->changed |= !entry->item.id.empty();
      if (entry->item.id.empty())
        result_.left_out.push_back(sys::join_path(node->path, entry->name));
    }
  }

  void write(Node& node) {
    if (!node.item->is_folder()) {
      *node.item = {.type = Type::skipped};
      result_.left_out.push_back(node.path);
    } else if (node.changed) {
      node.item->id = write_listing(objects_, node.entries);
    } else {
      return;
    }
    if (node.parent != nullptr) node.parent->changed = true;
  }

  void report(double share) {
    if (const std::unique_lock lock(reporting_, std::try_to_lock); lock && progress_)
      progress_(share);
  }

  const Objects& objects_;
  const std::string root_;
  const Previous& previous_;
  const ScanRules& rules_;
  const Progress& progress_;
  Loans loans_;
  std::mutex reporting_;
  std::mutex asking_git_;
  std::map<std::string, std::set<std::string>> tracked_;  ///< By work tree.
  std::deque<Node> nodes_;                                ///< Breadth first.
  std::vector<std::pair<Node*, Entry*>> unread_;
  uint64_t recorded_ = 0;
  Scan result_;
};

}  // namespace

Scan scan(const Objects& objects, const std::string& root, const Previous& previous,
          const ScanRules& rules, const Progress& progress) {
  return Scanner(objects, root, previous, rules, progress).run();
}

}  // namespace jail::changes::undo
