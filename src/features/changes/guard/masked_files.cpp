#include "features/changes/guard/masked_files.h"

#include <algorithm>
#include <set>

#include "features/changes/after_rename.h"
#include "features/changes/undo/disk.h"
#include "features/changes/undo/merge.h"
#include "features/secret_files/mask_restore.h"
#include "features/secret_files/masked_copy.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::changes::guard {
namespace {

secret_files::Syntax syntax_in(const Masking& masking) {
  return static_cast<secret_files::Syntax>(masking.syntax);
}

/// A file's statements. Each is known by its key, or else by its text, and by how many like it come
/// before.
struct KeyedStatements {
  using Id = std::pair<std::string, size_t>;

  std::string start;  ///< A byte order mark.
  std::vector<Id> order;
  std::map<Id, std::string> texts;  ///< Each ends with a line ending.

  KeyedStatements(const Masking& masking, const std::string& text) {
    const std::string ending = text.find("\r\n") == std::string::npos ? "\n" : "\r\n";
    const auto statements = secret_files::parse_keys(syntax_in(masking), text).statements;
    start = text.substr(0, statements.empty() ? text.size() : statements.front().range.begin);
    std::map<std::string, size_t> counts;
    for (const auto& [key, range] : statements) {
      std::string lines(range.in(text));
      if (!lines.ends_with('\n') && !lines.ends_with('\r')) lines += ending;
      const std::string name = key.empty() ? " " + std::string(sys::trim(lines)) : key;
      order.emplace_back(name, counts[name]++);
      texts[order.back()] = std::move(lines);
    }
  }

  std::string at(const Id& id) const { return texts.contains(id) ? texts.at(id) : ""; }
};

std::optional<std::string> merge_by_keys(const KeyedStatements& base, const KeyedStatements& ours,
                                         const KeyedStatements& theirs, bool prefers_theirs) {
  std::vector<KeyedStatements::Id> order = ours.order;
  for (const auto& id : theirs.order) {
    if (!ours.texts.contains(id)) order.push_back(id);
  }
  std::string merged = ours.start;
  for (const auto& id : order) {
    const auto differs = [&](const KeyedStatements& one, const KeyedStatements& other) {
      return one.texts.contains(id) != other.texts.contains(id) ||
             sys::trim(one.at(id)) != sys::trim(other.at(id));
    };
    if (differs(base, theirs) && differs(base, ours) && differs(ours, theirs) && !prefers_theirs)
      return {};
    merged += (differs(base, theirs) ? theirs : ours).at(id);
  }
  return merged;
}

}  // namespace

MaskedFiles::MaskedFiles(const plan::Plan& plan) : plan_(plan) {
  for (const auto& [path, copy] : plan.facts.masked) {
    const auto is_it = [&real = path](const auto& entry) { return entry.value.real == real; };
    if (std::ranges::none_of(plan.facts.read_only, is_it))
      files_[path] = {secret_files::mask_name(plan.paths.project(), path), copy.syntax};
  }
}

sys::Strings MaskedFiles::paths() const {
  sys::Strings paths;
  for (const auto& entry : files_) paths.push_back(entry.first);
  return paths;
}

bool MaskedFiles::has_any_in(const std::string& folder) const {
  const auto next = files_.lower_bound(folder + "/");
  return next != files_.end() && sys::is_within(next->first, folder);
}

void MaskedFiles::note_mount(const std::string& path) {
  const auto syntax = has(path) ? std::nullopt : secret_files::syntax_of(plan_.policy, path);
  const auto is_other_mount = [&](const plan::Mount& mount) {
    return mount.target == path && mount.kind != plan::Mount::Kind::hide && !mount.writable;
  };
  if (syntax && !sys::contains(plan_.paths.writable(), path) &&
      std::ranges::none_of(plan_.spec.mounts, is_other_mount) &&
      secret_files::masked_copy(plan_, path))
    files_[path] = {secret_files::mask_name(plan_.paths.project(), path),
                    static_cast<uint8_t>(*syntax)};
}

void MaskedFiles::move(const std::string& from, const std::string& to) {
  for (auto& [path, file] : std::exchange(files_, {}))
    files_[after_rename(path, from, to)] = std::move(file);
}

Version MaskedFiles::copy_of(const std::string& path) const {
  const File& file = files_.at(path);
  const Version real = Version::at(path);
  if (!real.is_file()) return {};
  const auto text = secret_files::mask_text(plan_, syntax_in({file.syntax}), file.name, real.text);
  return real.with_text(text.value_or(""));
}

Masking MaskedFiles::masking_of(const std::string& path) const {
  return {files_.at(path).syntax, undo::look_at(path).mtime};
}

std::optional<std::string> merge_masked(const Masking& masking, const std::string& base,
                                        const std::string& ours, const std::string& theirs,
                                        bool prefers_theirs) {
  if (ours == base) return theirs;
  const secret_files::Syntax syntax = syntax_in(masking);
  const KeyedStatements old_statements(masking, base);
  const KeyedStatements their_statements(masking, theirs);
  const auto is_changed_code = [&](const KeyedStatements::Id& id) {
    return id.first.starts_with(' ') && !their_statements.texts.contains(id);
  };
  // The lines of a document, or a script's commands, have no keys, and their order matters.
  if (syntax == secret_files::Syntax::document ||
      (syntax == secret_files::Syntax::shell &&
       std::ranges::any_of(old_statements.order, is_changed_code))) {
    auto by_lines = undo::merge_text(base, ours, theirs);
    return by_lines || !prefers_theirs ? by_lines : theirs;
  }
  auto by_keys = merge_by_keys(old_statements, {masking, ours}, their_statements, prefers_theirs);
  // By lines, new ones keep their places. But two values for one key would pass as two lines.
  auto by_lines = by_keys ? undo::merge_text(base, ours, theirs) : std::nullopt;
  return by_lines ? by_lines : by_keys;
}

sys::Strings describe_losses(const Masking& masking, const std::optional<std::string>& before,
                             const std::optional<std::string>& after) {
  sys::Strings losses =
      secret_files::dropped_keys({syntax_in(masking), "", before.value_or(""), after.value_or("")});
  for (auto& key : losses) key.insert(0, "loses ");
  return losses;
}

void apply_masked(const MaskedChange& change, const std::string& project, const Editor& editor,
                  bool force) {
  const auto& [path, masking, before, after] = change;
  const auto conflict = [&] {
    return sys::Error(sys::format("{} has changed outside the jail since", change.path),
                      "compare them, and to take the command's values: jail apply --force");
  };
  const Version now = Version::at(path);
  const bool was_saved = undo::look_at(path).mtime != masking.mtime;
  secret_files::MaskedEdit edit{syntax_in(masking), secret_files::mask_name(project, path),
                                before.text, after.text};
  const auto refuse_loss = [&] {
    const sys::Strings lost = force ? sys::Strings() : secret_files::dropped_keys(edit);
    if (lost.empty()) return;
    throw sys::Error(sys::format("{} was not changed, as it would lose {} for good", change.path,
                                 terminal::abridged_list(lost)),
                     "copy what you still need, and then: jail apply --force -- " +
                         sys::shell_quote(change.path));
  };
  if (!now.exists() && !after.exists()) return;
  if (!now.is_text() || !after.is_text()) {
    if ((was_saved || !now.exists()) && before.exists() && !force) throw conflict();
    if (after.exists()) refuse_loss();  // The user has had to name or confirm a removal.
    return editor.put(path, after);
  }

  // Jail has no copy by which to tell whether the user has just changed such a value.
  if (was_saved && !force && !secret_files::dropped_keys(edit).empty()) throw conflict();
  const std::string theirs = secret_files::restore_values(edit, now.text);
  refuse_loss();
  edit.after = before.text;
  const auto merged =
      merge_masked(masking, secret_files::restore_values(edit, now.text), now.text, theirs, force);
  if (!merged) throw conflict();
  // The copy's mode says nothing of who may read the real values.
  const mode_t runs = after.is_executable() == before.is_executable() ? now.mode : after.mode;
  const mode_t mode = (now.mode & ~mode_t{S_IXUSR}) | (runs & S_IXUSR);
  if (*merged == now.text && mode == now.mode) return;
  // A rename would drop the masks that running jails have over the file.
  if ((now.mode & S_IWUSR) != 0) return editor.overwrite(path, *merged, mode);
  editor.put(path, {FileType::file, mode, *merged});
}

}  // namespace jail::changes::guard
