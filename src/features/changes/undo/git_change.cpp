#include "features/changes/undo/git_change.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "git/refs.h"
#include "sys/format.h"

namespace jail::changes::undo {
namespace {

std::string short_ref_value(const std::string& value) {
  return value.starts_with(git::kSymbolic) ? short_ref_name(value.substr(git::kSymbolic.size()))
                                           : value.substr(0, 7);
}

std::string describe_ref_change(const GitChange& change) {
  const std::string name = short_ref_name(change.name);
  if (change.before.empty()) return name + " added";
  if (change.after.empty()) return name + " deleted";
  const bool is_range = git::is_object_id(change.before) && git::is_object_id(change.after);
  return sys::format("{} {}{}{}", name, short_ref_value(change.before), is_range ? ".." : " to ",
                     short_ref_value(change.after));
}

}  // namespace

GitChanges net_git_changes(GitChanges journal) {
  using enum GitChange::Kind;
  GitChanges net;
  std::map<std::tuple<GitChange::Kind, std::string, std::string>, std::vector<size_t>> earlier;
  for (GitChange& change : journal) {
    std::string name = change.name;
    if (change.kind == reflog)
      (name += ' ') += git::identity_of_entry(change.before + change.after);
    std::vector<size_t>& places = earlier[{change.kind, change.git_dir, std::move(name)}];
    GitChange* last = places.empty() ? nullptr : &net[places.back()];
    if (last != nullptr && change.kind == reflog && last->after.empty() != change.after.empty()) {
      last->before = last->after = "";
      places.pop_back();
    } else if (last != nullptr && change.kind != reflog &&
               (last->after == change.before || last->before == change.before)) {
      // In the second case the earlier write failed, or someone has taken it back.
      last->after = std::move(change.after);
    } else {
      places.push_back(net.size());
      net.push_back(std::move(change));
    }
  }
  std::set<std::string> staging;
  for (const GitChange& change : net) {
    if (change.kind == index && change.before != change.after) staging.insert(change.git_dir);
  }
  // A checkout that did not move still tells which commit the staged changes were made on.
  std::erase_if(net, [&](const GitChange& change) {
    return change.before == change.after &&
           (change.kind != checkout || !staging.contains(change.git_dir));
  });
  if (std::ranges::count(net, ref, &GitChange::kind) == 0)
    std::erase_if(net, [](const GitChange& change) { return change.kind == commit; });
  return net;
}

sys::Strings describe_git_changes(const GitChanges& changes) {
  using enum GitChange::Kind;
  sys::Strings parts;
  std::set<std::string> deleted;
  for (const GitChange& change : changes) {
    if (change.kind == ref) parts.push_back(describe_ref_change(change));
    if (change.kind == ref && change.after.empty()) deleted.insert(change.name);
  }
  size_t stashed = 0;
  size_t dropped = 0;
  size_t expired = 0;
  std::set<std::string_view> staged;
  for (const GitChange& change : changes) {
    if (change.kind == index) staged.insert(change.name);
    if (change.is_stash()) {
      ++(change.after.empty() ? dropped : stashed);
    } else if (change.kind == reflog && change.after.empty() && !deleted.contains(change.name)) {
      ++expired;
    }
  }
  const auto count = [&](size_t number, const char* one, const char* many, const char* verb) {
    if (number > 0)
      parts.push_back(sys::format("{} {} {}", number, number == 1 ? one : many, verb));
  };
  count(stashed, "stash", "stashes", "added");
  count(dropped, "stash", "stashes", "dropped");
  count(expired, "reflog entry", "reflog entries", "dropped");
  count(staged.size(), "index entry", "index entries", "changed");
  return parts;
}

std::string short_ref_name(const std::string& name) {
  for (const std::string_view prefix : {"refs/heads/", "refs/remotes/"}) {
    if (name.starts_with(prefix)) return name.substr(prefix.size());
  }
  constexpr std::string_view kTags = "refs/tags/";
  return name.starts_with(kTags) ? "tag " + name.substr(kTags.size()) : name;
}

}  // namespace jail::changes::undo
