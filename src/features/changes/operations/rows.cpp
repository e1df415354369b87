#include "features/changes/operations/rows.h"

#include <tuple>

#include "features/changes/guard/review.h"
#include "features/changes/operations/patch.h"
#include "features/changes/undo/git_rules.h"
#include "git/config.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::changes {
namespace {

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

}  // namespace jail::changes
