#include "features/changes/draft/branch.h"

#include <map>

#include "features/changes/draft/drafted_refs.h"
#include "features/changes/draft/large_files.h"
#include "features/changes/draft/scratch_repository.h"
#include "features/changes/undo/git_dirs.h"
#include "git/refs.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::changes::draft {
namespace {

/// The commit that the draft's files were made from; "" if there is none. Where the draft has not
/// touched its branch, the host's later commits show through, and do not count.
std::string checkout_of(const Draft& draft, const host::Repository& repository) {
  const Changes none;
  bool is_own = false;
  const std::string commit = git::resolve_ref("HEAD", [&](const std::string& name) {
    DraftedRefs refs(draft, none, undo::ref_key(repository.git_dir, name).first);
    is_own |= refs.has_own_value(name);
    return refs.value(name);
  });
  return is_own || draft.state().start.empty() ? commit : draft.state().start;
}

/// Stages a draft's changes in the scratch repository's index, as `git add` would in the draft.
class Stager {
 public:
  Stager(const Draft& draft, ScratchRepository& scratch)
      : draft_(draft), scratch_(scratch), top_(draft.archive().project().root.real) {}

  void stage(const Changes& wanted) {
    std::map<std::string, Item> files;
    for (const Change& change : wanted) {
      const auto is_blob = [](const Item& item) {
        return item.is_file() || item.type == Item::Type::link;
      };
      if ((is_blob(change.before) || is_blob(change.after)) && sys::is_within(change.path, top_) &&
          sys::name_of(change.path) != ".git" && enter(sys::parent_of(change.path)))
        files["./" + sys::relative_to(change.path, top_)] =
            is_blob(change.after) ? change.after : Item();
    }
    if (files.empty()) return;

    // `git check-ignore` fails unless some path is ignored.
    const std::string ignored = ".jail-ignored";
    scratch_.exclude("/" + ignored);
    std::string asked = ignored + '\0';
    for (const auto& [name, item] : files) {
      if (item.exists()) asked += name + '\0';
    }
    for (const auto& name :
         sys::split(scratch_.git({"check-ignore", "-z", "--stdin"}, asked), '\0'))
      files.erase(name);

    apply_filters(files);
    std::string removed;
    std::string added;
    for (const auto& [name, item] : files) {
      (item.exists() ? added : removed) += name + '\0';
      if (item.exists()) scratch_.put(name.substr(2), item);
    }
    if (!removed.empty())
      scratch_.git({"update-index", "-z", "--force-remove", "--stdin"}, removed);
    if (!added.empty())
      scratch_.git({"update-index", "-z", "--add", "--replace", "--stdin"}, added);
  }

 private:
  /// A file that is committed without its filter may be large, or meant to be encrypted.
  void apply_filters(std::map<std::string, Item>& files) {
    std::string names;
    for (const auto& [name, item] : files) {
      if (item.is_file()) names += name + '\0';
    }
    if (names.empty()) return;
    const auto filters = scratch_.filters_of(names);
    for (const auto& [name, filter] : filters) {
      if (filter == "lfs") continue;
      throw sys::Error(
          sys::format("--branch cannot commit {}, as jail does not run its git filter, {}",
                      name.substr(2), filter),
          "apply the draft without --branch, or name only the other paths");
    }
    const Archive& archive = draft_.archive();
    for (const auto& [name, filter] : filters) {
      Item& file = files.at(name);
      file = store_large_file(archive, archive.project().repository.value().common_dir, file);
    }
  }

  /// Gives the scratch work tree the rules of `folder` and of those above it. False if it lies in a
  /// git directory or in another repository.
  bool enter(const std::string& folder) {
    if (const auto known = entered_.find(folder); known != entered_.end()) return known->second;
    const bool is_ours =
        folder == top_ || (enter(sys::parent_of(folder)) && sys::name_of(folder) != ".git" &&
                           !draft_.view(folder + "/.git").exists());
    for (const char* name : {"/.gitignore", "/.gitattributes"}) {
      if (const Item rules = draft_.view(folder + name); is_ours && rules.is_file())
        scratch_.put(sys::relative_to(folder + name, top_), rules);
    }
    return entered_[folder] = is_ours;
  }

  const Draft& draft_;
  ScratchRepository& scratch_;
  const std::string top_;
  std::map<std::string, bool> entered_;
};

}  // namespace

void require_free_branch(const Archive& archive, const std::string& name) {
  const auto& repository = archive.project().repository;
  if (!repository)
    throw sys::Error("--branch needs a project that is a git repository",
                     "apply the draft without --branch");
  const std::string ref = "refs/heads/" + name;
  if (!git::is_ref_name(ref) || name.starts_with('-') || name == "HEAD")
    throw sys::Error(name + " is not a valid name for a branch",
                     "choose another; git-check-ref-format(1) has the rules");
  for (const auto& [other, value] : git::RefStore(repository->common_dir).all()) {
    if (sys::is_within(other, ref) || sys::is_within(ref, other))
      throw sys::Error(sys::format("the branch {} exists", undo::short_ref_name(other)),
                       "choose another name");
  }
}

undo::GitChange commit_to_branch(const Draft& draft, const Changes& wanted,
                                 const std::string& name) {
  const host::Repository& repository = draft.archive().project().repository.value();
  if (!draft.layout().root_of(repository.common_dir))
    throw sys::Error(
        "--branch cannot be used, as this draft does not include the project's git directory",
        "apply the draft without --branch");
  std::string commit = checkout_of(draft, repository);
  if (!git::is_object_id(commit)) commit.clear();
  ScratchRepository scratch(draft, repository.common_dir);
  scratch.git({"read-tree", commit.empty() ? "--empty" : commit});
  const std::string committed = scratch.make_object({"write-tree"});
  Stager(draft, scratch).stage(wanted);
  const std::string tree = scratch.make_object({"write-tree"});
  if (tree != committed || commit.empty()) {
    sys::Strings arguments = {"commit-tree", tree};
    if (!commit.empty()) arguments.insert(arguments.end(), {"-p", commit});
    commit = scratch.make_object(
        arguments,
        sys::format("Add the uncommitted changes of the draft {}\n", draft.state().label.name));
  }
  scratch.publish_objects();
  publish_large_files(draft, repository.common_dir);
  return {undo::GitChange::Kind::ref, repository.common_dir, "refs/heads/" + name, "", commit};
}

}  // namespace jail::changes::draft
