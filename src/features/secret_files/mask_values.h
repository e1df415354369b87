// Tells which parts of a file of keys and values are secret. It runs in the supervisor and in
// subcommands outside the jail. The text is untrusted.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "features/secret_files/mask_syntax.h"
#include "policy/secret_text.h"

namespace jail::secret_files {

struct SecretPart {
  size_t field = 0;  ///< An index into KeyFile::fields.
  TextRange range;
  std::string name;  ///< Unique in the file. It depends on keys and positions, and on no value.
};

struct KeyFile : ParsedFile {
  /// For each field, the name of a SecretPart that is all of it. That is the bare key for the
  /// assignment that takes effect.
  std::vector<std::string> names;
  std::vector<SecretPart> secrets;  ///< In the file's order.
};

/// A field in which `matcher` finds any further secret is secret as a whole.
KeyFile find_secret_parts(Syntax syntax, std::string_view text,
                          const policy::SecretMatcher* matcher = nullptr);

/// True for a key such as DB_PASSWORD.
bool names_secret(std::string_view key);

/// What every placeholder starts with, unless a credential gives it a prefix.
constexpr std::string_view kMarkStart = "jailplaceholder";
constexpr size_t kMarkSize = kMarkStart.size() + 24;

/// The placeholder for the SecretPart `name` of the file that is called `file`.
std::string mark_for(std::string_view file, std::string_view name);
/// True for a placeholder, also one with a credential's prefix.
bool is_placeholder_text(std::string_view text);

}  // namespace jail::secret_files
