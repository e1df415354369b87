#include "features/changes/operations/secret_rows.h"

#include <map>

#include "features/agent_settings/filter.h"
#include "features/changes/hidden_files.h"
#include "features/changes/undo/config_credentials.h"
#include "features/changes/undo/git_dirs.h"
#include "features/secret_files/masked_copy.h"
#include "features/secret_files/search_memory.h"
#include "git/config.h"
#include "git/index.h"
#include "git/index_reader.h"
#include "sys/codec.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::changes {
namespace {

constexpr const char* kRedacted = "[secret]";
/// A shorter secret is not looked for elsewhere in a file, which it would match by chance.
constexpr size_t kMinSearchedSize = 6;

std::string text_of(const Side& side) {
  return side.what.ends_with("file") && side.size <= sys::kMaxTextFileSize
             ? side.text().value_or("")
             : "";
}

/// Replaces in both sides each secret that the first has.
void replace_secrets(RedactedSides& sides, const std::map<std::string, std::string>& secrets) {
  // Backwards, a secret comes before any that it starts with.
  for (auto secret = secrets.rbegin(); secret != secrets.rend(); ++secret) {
    if (secret->first.size() < kMinSearchedSize) continue;
    for (std::string* text : {&sides.before, &sides.after})
      *text = sys::replace_all(*text, secret->first, secret->second);
  }
}

/// With `shows_new`, the values that only `after` has stay, for the user has to review them.
void mask_sides(RedactedSides& sides, secret_files::Syntax syntax, const std::string& name,
                const policy::SecretMatcher& matcher, bool shows_new) {
  std::map<std::string, std::string> marks;
  for (std::string* text : {&sides.before, &sides.after}) {
    const bool is_old = text == &sides.before;
    std::string masked;
    size_t done = 0;
    for (const auto& part : secret_files::find_secret_parts(syntax, *text, &matcher).secrets) {
      const std::string value(part.range.in(*text));
      if (secret_files::is_placeholder_text(value) ||
          (!is_old && shows_new && !marks.contains(value)))
        continue;
      const std::string mark = secret_files::mark_for(name, is_old ? part.name : part.name + "=");
      masked += text->substr(done, part.range.begin - done);
      masked += marks.try_emplace(value, mark).first->second;
      done = part.range.end;
    }
    *text = masked + text->substr(done);
  }
  // Each takes a pass over the text.
  constexpr size_t kMaxSearched = 1000;
  marks.size() <= kMaxSearched ? replace_secrets(sides, marks)
                               : void(sides = {.remark = "it holds too many secrets to show"});
}

/// What the command has set stays, as it may be a helper that runs a program.
std::optional<RedactedSides> redact_git_config(const Row& row) {
  RedactedSides sides{text_of(row.before), text_of(row.after), "its credentials are not shown"};
  const std::string safe = undo::config_to_keep(sides.before);
  const std::string safe_after = undo::config_to_keep(sides.after);
  if (safe == sides.before && (row.guarded || safe_after == sides.after)) return {};
  const auto before = git::settings_in(sides.before);
  const auto after = git::settings_in(sides.after);
  if (!after) return RedactedSides{.remark = "it has credentials, so it is not shown"};
  const git::Settings changes = git::changes_between(before.value_or(git::Settings()), *after);
  sides.after = row.guarded ? git::with_changes(safe, changes) : safe_after;
  sides.before = safe;
  return sides;
}

}  // namespace

SecretRows::SecretRows(const Selection& selection)
    : selection_(selection),
      policy_(policy_like(selection.archive(), {})),
      hide_(hide_rules_of(selection.archive(), policy_)),
      classifier_(policy_, "/"),
      found_(secret_files::Memory(selection.user(), selection.project()).found()) {}

bool SecretRows::is_in_git(const std::string& path, const std::string& text) const {
  const auto& repository = selection_.archive().project().repository;
  if (!repository) return false;
  if (!git::tracked_at(selection_.project(), {path}).empty()) return true;
  // The change may be the one that has removed it from the index.
  const std::string id = git::object_id("blob", text, 2 * git::id_bytes_in(repository->common_dir));
  return undo::run_git_in(repository->git_dir, git::JailedGit::Access::read, {"cat-file", "-e", id})
      .has_value();
}

bool SecretRows::holds_secret(const Row& row, const Side& side, bool is_users) const {
  using Name = secret_files::Classifier::Name;
  using Reason = secret_files::Finding::Reason;
  const std::string path =
      sys::join_path("/", secret_files::mask_name(selection_.project(), row.path));
  const Name name = classifier_.judge_name(sys::parent_of(path), sys::name_of(path));
  if (!side.what.ends_with("file")) return false;
  // Whatever git has: a command that was shown the file could have added it.
  if (is_users && found_.contains(row.path)) return true;
  if (name == Name::plain) return false;
  const std::string text = text_of(side);
  if (name != Name::secret) {
    const auto finding = classifier_.judge_content(path, name, undo::file_in_memory(text).get());
    // A command writes many a made-up password, as in a Compose file.
    if (!finding ||
        (!is_users && finding->reason != Reason::private_key && finding->reason != Reason::token))
      return false;
  }
  return !is_in_git(row.path, text);
}

std::optional<RedactedSides> SecretRows::redact(const Row& row) const {
  if (!row.before.what.ends_with("file") && !row.after.what.ends_with("file")) return {};
  if (undo::is_git_config(row.path)) return redact_git_config(row);
  const RedactedSides nothing{.remark = "it holds secrets, so its content is not shown"};
  if (!row.masked_syntax) {
    const bool is_hidden = row.is_hidden || hide_.reason(row.path, false) != nullptr;
    if (is_hidden && (row.before.what != "nothing" || row.may_end_as_users)) return nothing;
    // What a command has put at a guarded path is its own, and has to be reviewed.
    if (!holds_secret(row, row.before, true) &&
        (row.guarded || !holds_secret(row, row.after, row.may_end_as_users)))
      return {};
  }

  RedactedSides sides{text_of(row.before), text_of(row.after),
                      "its secret values are shown as placeholders"};
  const auto syntax = row.masked_syntax ? static_cast<secret_files::Syntax>(*row.masked_syntax)
                                        : secret_files::syntax_of(policy_, row.path);
  if (sides.before.find('\0') != std::string::npos) return nothing;
  if (syntax == secret_files::Syntax::document && !row.masked_syntax) {
    agent_settings::SettingsFilter filter(policy_);
    sides.before = filter.file(row.path, sides.before).value_or("");
    // What a command has put at a guarded path has to be reviewed, but for the user's old values.
    std::map<std::string, std::string> secrets;
    for (const auto& secret : filter.secrets())
      secrets[secret.value] = agent_settings::kLeftOutMark;
    if (!row.guarded) sides.after = filter.file(row.path, sides.after).value_or("");
    replace_secrets(sides, secrets);
    return sides;
  }
  if (syntax) {
    mask_sides(sides, *syntax, secret_files::mask_name(selection_.project(), row.path),
               classifier_.matcher(), row.guarded);
    return sides;
  }
  if (!row.guarded) return nothing;
  std::map<std::string, std::string> secrets;
  for (const auto& span : classifier_.matcher().find_all(sides.before))
    secrets[sides.before.substr(span.begin, span.end - span.begin)] = kRedacted;
  if (secrets.empty()) return nothing;
  replace_secrets(sides, secrets);
  for (std::string* text : {&sides.before, &sides.after})
    *text = classifier_.matcher().redact(*text, kRedacted);
  return sides;
}

void mark_hidden_rows(const Selection& selection, const undo::Launch& launch, Rows& rows) {
  const host::HideRules hide =
      hide_rules_of(selection.archive(), policy_like(selection.archive(), launch));
  for (Row& row : rows) row.is_hidden = hide.reason(row.path, false) != nullptr;
}

}  // namespace jail::changes
