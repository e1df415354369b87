#include "features/secret_files/settings.h"

#include "policy/entries.h"

namespace jail::secret_files {
namespace {

namespace types = policy::types;
using In = const policy::Value&;

constexpr policy::Key kKeys[] = {
    {
        .path = "filesystem.secrets",
        .type = &types::kListOf<types::kPattern>,
        .description = "Files that are hidden unless git tracks them. The profile `base` lists "
                       ".env files and ssh keys.",
        .tightens = policy::always,
        .bound = policy::kKept,
        .merge =
            [](In v, policy::Policy& p) {
              add(p.sections.edit<SecretPatterns>().secrets, v, policy::project_pattern);
            },
    },
    {
        .path = "filesystem.key_files",
        .type = &types::kListOf<types::kPattern>,
        .description =
            "Like `filesystem.secrets`, but a file is hidden only if it holds a private key.",
        .tightens = policy::always,
        .bound = policy::kKept,
        .merge =
            [](In v, policy::Policy& p) {
              add(p.sections.edit<SecretPatterns>().key_files, v, policy::project_pattern);
            },
    },
    {
        .path = "filesystem.config_files",
        .type = &types::kListOf<types::kPattern>,
        .description =
            "Like `filesystem.secrets`, but a file is hidden only if it holds something that the "
            "keys under `secrets` describe. Files whose name has no ending always count.",
        .tightens = policy::always,
        .bound = policy::kKept,
        .merge =
            [](In v, policy::Policy& p) {
              add(p.sections.edit<SecretPatterns>().config_files, v, policy::project_pattern);
            },
    },
    {
        .path = "filesystem.not_secrets",
        .type = &types::kListOf<types::kPattern>,
        .description = "Exceptions to `filesystem.secrets`, `filesystem.key_files` and "
                       "`filesystem.config_files`, such as .env.example.",
        .tightens = policy::never,
        .bound = policy::kKeptPattern,
        .merge =
            [](In v, policy::Policy& p) {
              add(p.sections.edit<SecretPatterns>().not_secrets, v, policy::project_pattern);
            },
    },
};

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::secret_files
