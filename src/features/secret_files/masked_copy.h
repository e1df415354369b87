// Makes the copy that the command sees of a secret file of keys and values, such as .env. Only the
// secret values in it are placeholders. The process that makes the plan uses it, and the supervisor
// when the user saves such a file during a run. The files are untrusted.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "features/secret_files/mask_values.h"
#include "plan/explanation.h"
#include "plan/plan.h"

namespace jail::secret_files {

/// A larger file is hidden whole.
constexpr size_t kMaxMaskedSize = size_t{1} << 20;

/// The masked text of the secret file at the absolute `path`, as that is now. It follows a symlink,
/// and never blocks. Empty if the file has to be hidden whole: no syntax goes with its name,
/// filesystem.hide names it, or it is unreadable, too large, binary or without any key.
std::optional<std::string> masked_copy(const plan::Plan& plan, const std::string& path);

/// The syntax that the profiles give to a file of that name.
std::optional<Syntax> syntax_of(const policy::Policy& policy, const std::string& path);
/// Like syntax_of(), but without settings.documents. `name` is in lower case.
std::optional<Syntax> key_syntax_of(const policy::Policy& policy, const std::string& name);

/// What the file at the real `path` is called in placeholders and in masks.show.
std::string mask_name(const std::string& project, const std::string& path);

/// `text` with placeholders; empty if it has to be hidden whole. `name` is from mask_name().
std::optional<std::string> mask_text(const plan::PartialPlan& plan, Syntax syntax,
                                     const std::string& name, std::string_view text);

/// What stands for `part` in a masked copy of `file`, given its placeholder.
std::string spell_placeholder(Syntax syntax, const KeyFile& file, const SecretPart& part,
                              const std::string& placeholder);

/// A secret that is the whole value of a key in a masked file. A credential can be made of it.
struct MaskedValue {
  std::string path;
  Syntax syntax = Syntax::dotenv;
  std::string key;
  std::string value;
  /// A masked copy uses the placeholder of the plan::Secret whose placeholder ends with this.
  std::string mark;
};

/// The masked values in the project's files, those nearest to its root first. With `shown`, it
/// returns the values that masks.show lets in instead.
std::vector<MaskedValue> masked_values(const plan::PartialPlan& plan, bool shown = false);

/// The feature's `complete`: the copies of the files in `plan.total.hidden_files`.
plan::Additions add_masked_copies(const plan::Plan& plan);

/// The rows of `jail explain` for the shown keys.
plan::Rows shown_key_rows(const plan::Plan& plan);

}  // namespace jail::secret_files
