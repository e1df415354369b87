#include "git/history.h"

#include <charconv>

#include "git/index.h"
#include "sys/format.h"
#include "sys/hash.h"

namespace jail::git {
namespace {

constexpr size_t kMaxCommits = 20000;  // Reading this many takes about two seconds.
constexpr std::string_view kSubmoduleModeText = "160000";

/// The values of one kind of header line in a commit or tag.
sys::Strings headers(const std::string& object, std::string_view name) {
  sys::Strings values;
  for (const auto& line :
       sys::split(std::string_view(object).substr(0, object.find("\n\n")), '\n')) {
    if (line.starts_with(name)) values.push_back(line.substr(name.size()));
  }
  return values;
}

}  // namespace

History::History(std::string work_tree, const std::string& tips)
    : work_tree_(std::move(work_tree)),
      tips_(sys::split(tips, '\n')),
      queue_(tips_),
      queued_(tips_.begin(), tips_.end()) {}

std::string History::blob_id(std::string_view content) const {
  return tips_.empty() ? "" : object_id("blob", content, tips_.front().size());
}

std::optional<History::Object> History::load(const std::string& name) {
  if (broken_ || tips_.empty()) return {};
  if (!reader_)
    reader_.emplace(work_tree_, JailedGit::Access::read, sys::Strings{"cat-file", "--batch"});
  const auto line = reader_->send(name + "\n") ? reader_->read_line() : std::nullopt;
  broken_ = !line;
  const sys::Strings fields = sys::split(sys::trim(line.value_or("")), ' ');
  if (fields.size() != 3) return {};
  size_t size = 0;
  std::from_chars(fields[2].data(), fields[2].data() + fields[2].size(), size);
  auto content = reader_->read(size);
  broken_ = !content || !reader_->read(1);
  if (broken_ || object_id(fields[1], *content, name.size()) != name) return {};
  return Object{fields[1], std::move(*content)};
}

bool History::load_next_commit() {
  while (next_ < std::min(queue_.size(), kMaxCommits) && !broken_) {
    const auto object = load(queue_[next_++]);
    if (!object || (object->type != "commit" && object->type != "tag")) continue;
    for (const auto& id : headers(object->content, object->type == "tag" ? "object " : "parent ")) {
      if (queued_.insert(id).second) queue_.push_back(id);
    }
    if (const auto tree = headers(object->content, "tree "); !tree.empty()) {
      trees_.push_back(tree.front());
      return true;
    }
  }
  return false;
}

const std::string& History::entry_in(const std::string& tree, const std::string& path) {
  const auto [known, is_new] = entries_.try_emplace({tree, path});
  const auto object = is_new ? load(tree) : std::nullopt;
  if (!object) return known->second;
  const size_t slash = path.find('/');
  const size_t id_bytes = tree.size() / 2;
  // Each entry is "MODE NAME", a NUL, and the id in binary.
  for (std::string_view rest = object->content; rest.find('\0') != std::string_view::npos;) {
    const std::string_view label = rest.substr(0, rest.find('\0'));
    const std::string_view id = rest.substr(label.size() + 1, id_bytes);
    rest.remove_prefix(label.size() + 1 + id.size());
    const std::string_view mode = label.substr(0, label.find(' '));
    if (label.substr(label.find(' ') + 1) != path.substr(0, slash)) continue;
    if (slash == std::string::npos) known->second = sys::format("{} {}", mode, sys::to_hex(id));
    if (slash != std::string::npos && mode == "40000")
      known->second = entry_in(sys::to_hex(id), path.substr(slash + 1));
    break;
  }
  return known->second;
}

bool History::had(const std::string& path, std::string_view mode, const std::string& blob) {
  // The usual case for new content: the blob does not exist, so no commit need be searched.
  if (!load(blob)) return false;
  const std::string wanted = sys::format("{} {}", mode, blob);
  for (size_t i = 0; i < trees_.size() || load_next_commit(); ++i) {
    if (entry_in(trees_[i], path) == wanted) return true;
  }
  return false;
}

std::set<std::string> History::pinned_at(const std::string& path) {
  constexpr size_t kMaxAsked = 200;
  std::set<std::string> commits;
  for (size_t i = 0; i < kMaxAsked && (i < trees_.size() || load_next_commit()); ++i) {
    const sys::Strings entry = sys::split(entry_in(trees_[i], path), ' ');
    if (entry.size() == 2 && entry[0] == kSubmoduleModeText) commits.insert(entry[1]);
  }
  return commits;
}

bool History::has_long_lacked(std::string commit, const std::string& path) {
  constexpr size_t kMaxNewCommits = 200;
  sys::Strings lacking;
  while (!commit.empty() && lacking.size() < kMaxNewCommits) {
    const auto object = load(commit);
    const sys::Strings tree = object ? headers(object->content, "tree ") : sys::Strings();
    if (tree.empty() || !load(tree.front()) || !entry_in(tree.front(), path).empty()) break;
    if (queued_.contains(commit)) return true;
    const sys::Strings parents = headers(object->content, "parent ");
    lacking.push_back(std::exchange(commit, parents.empty() ? "" : parents.front()));
  }
  const auto is_old = [&](const std::string& id) { return queued_.contains(id); };
  while (!lacking.empty() && std::ranges::none_of(lacking, is_old)) {
    if (!load_next_commit()) return false;
  }
  return !lacking.empty();
}

std::optional<std::vector<History::Change>> History::new_changes() const {
  std::string old;
  for (const auto& tip : tips_) old += "^" + tip + "\n";
  JailedGit log(
      work_tree_, JailedGit::Access::read,
      {"log", "--all", "--ignore-missing", "--stdin", "--format=", "--raw", "-c", "-z", "--root",
       "--no-abbrev", "--no-renames", "--no-relative", "--no-show-signature", "--no-color"});
  const auto output = log.finish(old);
  if (!output) return {};
  // Pairs of ":MODES... IDS... STATUS" and a path. The last id is the commit's own.
  const sys::Strings fields = sys::split(*output, '\0');
  std::vector<Change> changes;
  for (size_t i = 0; i + 1 < fields.size(); ++i) {
    const sys::Strings words = sys::split(sys::trim(fields[i]), ' ');
    if (words.size() >= 5 && words[0].starts_with(':'))
      changes.push_back({fields[++i], words[words.size() - 2],
                         words[words.size() / 2 - 1] == kSubmoduleModeText});
  }
  return changes;
}

}  // namespace jail::git
