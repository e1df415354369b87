#include "features/changes/operations/rows.h"

#include <algorithm>
#include <map>

#include "cli/output.h"
#include "features/changes/guard/review.h"
#include "features/changes/operations/patch.h"
#include "features/changes/undo/git_rules.h"
#include "git/config.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::changes {
namespace {

constexpr size_t kMaxListedInAFolder = 20;

Side side_of(const undo::Archive& archive, const undo::Item& item, bool guarded) {
  const size_t most = guarded ? sys::kMaxTextFileSize : kMaxDiffedSize;
  constexpr const char* kNames[] = {"nothing", "file", "link", "folder", "pipe", "folder"};
  const bool runs = item.is_file() && (item.mode & 0100) != 0;
  return {runs ? "executable file" : kNames[static_cast<size_t>(item.type) % std::size(kNames)],
          [&archive, item, most]() -> std::optional<std::string> {
            if (!item.is_file()) return item.type == undo::Item::Type::link ? item.id : "";
            undo::Loans loans;
            const sys::Fd file =
                item.size <= most ? archive.objects().open(item, loans) : sys::Fd();
            return file ? std::optional(sys::read_all(file.get(), "a file")) : std::nullopt;
          }};
}

Side side_of(const guard::Store& store, const guard::Content& content) {
  const char* other = content.exists() ? "link" : "nothing";
  return {content.is_file() ? (content.is_executable() ? "executable file" : "file") : other,
          [text = store.read(content)] { return text; }};
}

/// The row's line in a list: its own path, or that of a folder which stands for it.
std::string line_for(const Selection& selection, const Row& row,
                     const std::map<std::string, const Row*>& whole_folders) {
  if (row.guarded) return row.path;
  std::string line = undo::git_dir_around(row.path, selection.archive().project());
  if (!line.empty()) return line;
  line = row.path;
  for (auto top = sys::parent_of(row.path); whole_folders.contains(top); top = sys::parent_of(top))
    line = top;
  return line;
}

}  // namespace

const char* Row::kind() const {
  return after.what == "nothing" ? "deleted" : (before.what == "nothing" ? "added" : "changed");
}

bool Row::is_too_large_to_confirm() const {
  const auto text = after.text();
  return !text || text->size() > kMaxDiffedSize;
}

Rows rows_of(const Selection& selection, const guard::Held& held) {
  const guard::Ledger ledger(selection.user(), selection.project());
  Rows rows;
  for (const auto& change : held.changes) {
    rows.push_back({change.path, side_of(ledger.store(), change.before),
                    side_of(ledger.store(), change.after), true,
                    guard::keys_of(change, ledger.store())});
  }
  return rows;
}

Rows rows_of(const Selection& selection, const undo::Changes& changes, bool guarded) {
  Rows rows;
  for (const auto& change : changes) {
    Row& row =
        rows.emplace_back(Row{change.path, side_of(selection.archive(), change.before, guarded),
                              side_of(selection.archive(), change.after, guarded), guarded});
    if (guarded && sys::name_of(change.path).starts_with("config") &&
        !undo::git_dir_around(change.path, selection.archive().project()).empty())
      row.keys = git::keys_between(row.before.text(), row.after.text());
  }
  return rows;
}

sys::Strings paths_of(const Rows& rows) {
  sys::Strings paths;
  for (const Row& row : rows) paths.push_back(row.path);
  return paths;
}

std::string list_rows(const Selection& selection, Rows rows) {
  std::stable_sort(rows.begin(), rows.end(),
                   [](const Row& a, const Row& b) { return a.path < b.path; });
  std::map<std::string, const Row*> whole_folders;
  std::set<std::string> parents;
  for (const Row& row : rows) {
    if (row.is_folder() && row.before.what != row.after.what) whole_folders[row.path] = &row;
    parents.insert(sys::parent_of(row.path));
  }
  std::map<std::string, size_t> counts;
  for (const Row& row : rows)
    counts[line_for(selection, row, whole_folders)] += row.is_folder() ? 0 : 1;

  std::vector<sys::Strings> lines;
  std::set<std::string> summed;
  for (const Row& row : rows) {
    const std::string line = line_for(selection, row, whole_folders);
    const size_t count = counts[line];
    if (!row.guarded && (count > kMaxListedInAFolder || line.ends_with(".git"))) {
      const auto whole = whole_folders.find(line);
      if (summed.insert(line).second)
        lines.push_back({whole == whole_folders.end() ? "changed" : whole->second->kind(),
                         selection.show(line) + "/",
                         sys::format("{} file{}", count, count == 1 ? "" : "s")});
    } else if (!whole_folders.contains(row.path) || !parents.contains(row.path)) {
      const std::string keys = row.keys.empty() ? "" : ": " + sys::join(row.keys, ", ");
      lines.push_back({row.kind(), selection.show(row.path) + (row.is_folder() ? "/" : ""),
                       row.guarded ? "guarded" + keys : ""});
    }
  }
  return cli::table(lines);
}

std::string patch_of(const Selection& selection, const Row& row) {
  const std::string name = sys::printable(selection.show(row.path));
  const auto& [before, after] = std::tie(row.before, row.after);
  std::string patch =
      row.guarded ? sys::format("# {} is guarded: the host runs it by itself\n", name) : "";
  if (before.what != after.what)
    patch += sys::format("# {}: was {}, is {}\n", name, before.what, after.what);
  const auto old_text = before.text();
  const auto new_text = after.text();
  if (old_text && old_text == new_text)
    return patch.empty() ? sys::format("# {}: its mode has changed\n", name) : patch;
  patch += sys::format("--- {}\n+++ {}\n", before.what == "nothing" ? "/dev/null" : "a/" + name,
                       after.what == "nothing" ? "/dev/null" : "b/" + name);
  if (row.guarded && !old_text && new_text)
    return patch + "# the old content is not known; this is all of the new\n" +
           unified_hunks("", *new_text);
  if (!old_text || !new_text) return patch + "# too large to show, or not recorded\n";
  // A shell runs a script that has a NUL in it, so a guarded file is always shown.
  if (!row.guarded && (*old_text + *new_text).find('\0') != std::string::npos)
    return patch + "# binary\n";
  return patch + unified_hunks(*old_text, *new_text);
}

std::string title_of(const Work& work) {
  constexpr const char* kTitles[] = {"Held from session", "Changed by session", "In the draft",
                                     "In the snapshot"};
  return sys::printable(sys::format("{} {} ({}):", kTitles[static_cast<size_t>(work.kind)],
                                    work.word(), work.label.command)) +
         "\n";
}

}  // namespace jail::changes
