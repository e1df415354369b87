#include "features/changes/draft/merge_commits.h"

#include <array>
#include <cstddef>
#include <map>
#include <utility>

#include "features/changes/undo/merge.h"
#include "git/refs.h"
#include "sys/format.h"

namespace jail::changes::draft {
namespace {

/// The mode and id of an entry that is a regular file and has no conflict or mark.
struct StagedFile {
  std::string mode;
  std::string id;
};

std::optional<StagedFile> plain_file_in(const git::Staged& staged) {
  const sys::Strings words = sys::split(staged, ' ');
  if (words.size() != 4 || !words[0].starts_with("100") || !git::is_object_id(words[1]) ||
      words[2] != "0" || words[3] != "\n")
    return {};
  return StagedFile{words[0], words[1]};
}

std::optional<std::string> merge_blobs(ScratchRepository& scratch, const std::string& base,
                                       const std::string& host, const std::string& drafted) {
  if (base == host || host == drafted) return drafted;
  if (base == drafted) return host;
  sys::Strings texts;
  for (const std::string* id : {&base, &host, &drafted}) {
    auto text = scratch.try_git({"cat-file", "blob", *id});
    if (!text) return {};
    texts.push_back(std::move(*text));
  }
  const auto merged = undo::merge_text(texts[0], texts[1], texts[2]);
  if (!merged) return {};
  return scratch.make_object({"hash-object", "-w", "--stdin"}, *merged);
}

}  // namespace

std::optional<git::Staged> merge_staged(ScratchRepository& scratch, const git::Staged& base,
                                        const git::Staged& host, const git::Staged& drafted) {
  const auto old = plain_file_in(base);
  const auto ours = plain_file_in(host);
  const auto theirs = plain_file_in(drafted);
  if (!old || !ours || !theirs) return {};
  const auto [known, is_new] = scratch.merged_blobs().try_emplace(old->id + ours->id + theirs->id);
  if (is_new) known->second = merge_blobs(scratch, old->id, ours->id, theirs->id).value_or("");
  if (known->second.empty()) return {};
  return sys::format("{} {} 0 \n", ours->mode == old->mode ? theirs->mode : ours->mode,
                     known->second);
}

std::string merge_commits(ScratchRepository& scratch, const CommitMerge& merge,
                          sys::Strings& conflicts) {
  scratch.git({"read-tree", "--empty"});
  scratch.git({"read-tree", "-i", "-m", "--aggressive", merge.base, merge.host, merge.drafted});
  // Each record is "MODE ID STAGE", a tab and the path.
  std::map<std::string, std::array<git::Staged, 3>> unmerged;
  for (const auto& record : sys::split(scratch.git({"ls-files", "-z", "--unmerged"}), '\0')) {
    const size_t tab = record.find('\t');
    if (tab == std::string::npos || tab < 2 || record[tab - 1] < '1' || record[tab - 1] > '3')
      throw sys::Error("git lists a conflict in a form that jail does not know");
    unmerged[record.substr(tab + 1)].at(static_cast<size_t>(record[tab - 1] - '1')) =
        record.substr(0, tab - 1) + "0 \n";
  }

  const size_t earlier = conflicts.size();
  std::string removals;
  std::string entries;
  for (const auto& [path, stages] : unmerged) {
    const auto merged = merge_staged(scratch, stages[0], stages[1], stages[2]);
    if (!merged && !merge.force) conflicts.push_back(path);
    removals += sys::format("0 {}\t{}", merge.base, path) + '\0';
    if (const git::Staged& entry = merged ? *merged : stages[2]; !entry.empty())
      entries += sys::format("{}\t{}", sys::trim(entry), path) + '\0';
  }
  if (conflicts.size() > earlier) return "";
  if (!unmerged.empty()) scratch.git({"update-index", "-z", "--index-info"}, removals + entries);
  return scratch.make_object(
      {"commit-tree", "-p", merge.host, "-p", merge.drafted, scratch.make_object({"write-tree"})},
      merge.message + "\n");
}

}  // namespace jail::changes::draft
