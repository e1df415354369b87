#include "features/changes/undo/config_credentials.h"

#include "features/changes/undo/disk.h"
#include "features/changes/undo/git_dirs.h"
#include "git/config.h"
#include "git/keys.h"
#include "sys/error.h"
#include "sys/files.h"

namespace jail::changes::undo {
namespace {

/// Reads the whole file, and rewinds the descriptor. Empty for a file that is too large.
std::optional<std::string> read_from_start(int file) {
  if (static_cast<size_t>(sys::stat_of(file).st_size) > sys::kMaxTextFileSize) return {};
  ::lseek(file, 0, SEEK_SET);
  std::string text = sys::read_all(file, "git's configuration");
  ::lseek(file, 0, SEEK_SET);
  return text;
}

/// True for an entry such as credential.helper = store. No command is shown it, but it is no
/// secret.
bool only_names_helper(const std::string& key, const std::string& value) {
  return key.starts_with("credential.") && key.find('@') == std::string::npos &&
         sys::lower(value).find("password") == std::string::npos;
}

}  // namespace

std::string config_to_keep(const std::string& text) {
  return git::valid_config_without_credentials(text, only_names_helper);
}

std::optional<std::string> read_to_keep(const std::string& path, int file) {
  const auto text = file >= 0 && is_git_config(path) ? read_from_start(file) : std::nullopt;
  if (!text) return {};
  std::string kept = config_to_keep(*text);
  return kept == *text ? std::nullopt : std::optional(std::move(kept));
}

sys::Fd open_to_keep(const std::string& path, sys::Fd file) {
  const auto text = read_to_keep(path, file.get());
  return text ? file_in_memory(*text) : std::move(file);
}

sys::Fd with_present_credentials(const std::string& path, int content) {
  const sys::Fd present = content >= 0 && is_git_config(path) ? open_file(path) : sys::Fd();
  const auto known = read_to_keep(path, present.get());
  const auto text = known ? read_from_start(content) : std::nullopt;
  const auto wanted = text ? git::settings_in(*text) : std::nullopt;
  if (!wanted) return {};
  return file_in_memory(git::with_changes(
      read_from_start(present.get()).value_or(""),
      git::changes_between(git::settings_in(*known).value_or(git::Settings()), *wanted)));
}

}  // namespace jail::changes::undo
