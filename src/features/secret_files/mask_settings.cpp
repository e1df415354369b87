#include "features/secret_files/mask_settings.h"

#include "features/secret_files/settings.h"
#include "policy/entries.h"
#include "policy/list_keys.h"
#include "sys/format.h"

namespace jail::secret_files {
namespace {

template <Syntax syntax>
void add_syntax(const policy::Value& value, policy::Policy& policy) {
  const std::string pattern = policy::project_pattern(value);
  if (pattern.find('/') != std::string::npos)
    value.origin.fail(sys::format("{} has a slash", pattern), "give only the file's name");
  policy.sections.edit<MaskSettings>().syntaxes.emplace_back(sys::lower(pattern), syntax);
}

std::string shown_key(const policy::Value& value) {
  const std::string& key = value.string();
  // The message does not quote it, as it may be KEY=SECRET.
  if (key.empty() || key.find_first_of("=*?") != std::string::npos)
    value.origin.fail("that is not the name of a key",
                      "write KEY or FILE:KEY, without a value or wildcards");
  return key;
}

template <Syntax syntax>
constexpr policy::Key syntax_key(std::string_view path, std::string_view description) {
  return {.path = path,
          .type = &policy::types::kListOf<policy::types::kPattern>,
          .description = description,
          .tightens = policy::never,
          .bound = policy::kKeptPattern,
          .merge = add_syntax<syntax>};
}

constexpr policy::Key kMaskKeys[] = {
    syntax_key<Syntax::dotenv>(
        "masks.dotenv",
        "Names of secret files with lines of KEY=value. The command sees a copy of such a file, in "
        "which the secret values are placeholders."),
    syntax_key<Syntax::shell>("masks.shell", "Like `masks.dotenv`, for scripts such as .envrc."),
    syntax_key<Syntax::ini>("masks.ini", "Like `masks.dotenv`, for the format of .npmrc."),
    syntax_key<Syntax::hcl>("masks.hcl", "Like `masks.dotenv`, for Terraform's variable files."),
    {
        .path = "masks.show",
        .type = &policy::types::kListOf<policy::types::kName>,
        .description = "Keys that keep their real values in the project's masked files. FILE:KEY "
                       "names one file, from the project's root.",
        .tightens = policy::never,
        .bound = policy::kKeptName,
        .merge = policy::add_to<&MaskSettings::shown, shown_key>,
    },
};

}  // namespace

std::span<const policy::Key> keys_with_masks() {
  static const std::vector<policy::Key> kAll = [] {
    std::vector<policy::Key> all(keys().begin(), keys().end());
    all.insert(all.end(), std::begin(kMaskKeys), std::end(kMaskKeys));
    return all;
  }();
  return kAll;
}

std::span<const policy::Option> mask_options() {
  static constexpr policy::Option kTable[] = {
      {"--show-key", "KEY", "masks.show", "Show one key's real value in masked files such as .env"},
  };
  return kTable;
}

}  // namespace jail::secret_files
