#include "features/changes/operations/rows.h"

#include "features/changes/guard/review.h"
#include "features/changes/undo/git_rules.h"
#include "git/config.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::changes {
namespace {

Side side_of(const undo::Archive& archive, const undo::Item& item) {
  constexpr const char* kNames[] = {"nothing", "file",   "link",  "folder",
                                    "pipe",    "folder", "socket"};
  const bool runs = item.is_file() && (item.mode & 0100) != 0;
  return {runs ? "executable file" : kNames[static_cast<size_t>(item.type) % std::size(kNames)],
          [&archive, item]() -> std::optional<std::string> {
            if (!item.is_file()) return item.type == undo::Item::Type::link ? item.id : "";
            undo::Loans loans;
            const sys::Fd file =
                item.size <= kMaxPatchedSize ? archive.objects().open(item, loans) : sys::Fd();
            return file ? std::optional(sys::read_all(file.get(), "a file", kMaxPatchedSize))
                        : std::nullopt;
          },
          item.size};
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
  constexpr size_t kMaxConfirmedSize = size_t{1} << 20;
  const auto text = after.size <= kMaxConfirmedSize ? after.text() : std::nullopt;
  return !text || text->size() > kMaxConfirmedSize;
}

Rows rows_of(const Selection& selection, const guard::Held& held) {
  const guard::Ledger ledger(selection.user(), selection.project());
  Rows rows;
  for (const auto& change : held.changes) {
    rows.push_back({change.path, side_of(ledger.store(), change.before),
                    side_of(ledger.store(), change.after), true,
                    guard::keys_of(change, ledger.store())});
    if (change.role == guard::Role::masked) rows.back().masked_syntax = change.masking.syntax;
  }
  return rows;
}

Rows rows_of(const Selection& selection, const undo::Changes& changes, bool guarded) {
  Rows rows;
  for (const auto& change : changes) {
    Row& row = rows.emplace_back(Row{change.path, side_of(selection.archive(), change.before),
                                     side_of(selection.archive(), change.after), guarded});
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

}  // namespace jail::changes
