#include "features/secret_files/settings.h"

#include "policy/entries.h"
#include "policy/list_keys.h"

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
        .merge = policy::add_to<&SecretPatterns::secrets, policy::project_pattern>,
    },
    {
        .path = "filesystem.key_files",
        .type = &types::kListOf<types::kPattern>,
        .description =
            "Like `filesystem.secrets`, but a file is hidden only if it holds a private key.",
        .tightens = policy::always,
        .bound = policy::kKept,
        .merge = policy::add_to<&SecretPatterns::key_files, policy::project_pattern>,
    },
    {
        .path = "filesystem.config_files",
        .type = &types::kListOf<types::kPattern>,
        .description =
            "Like `filesystem.secrets`, but a file is hidden only if it holds something that the "
            "keys under `secrets` describe. Files whose name has no ending always count.",
        .tightens = policy::always,
        .bound = policy::kKept,
        .merge = policy::add_to<&SecretPatterns::config_files, policy::project_pattern>,
    },
    {
        .path = "filesystem.not_secrets",
        .type = &types::kListOf<types::kPattern>,
        .description = "Exceptions to `filesystem.secrets`, `filesystem.key_files` and "
                       "`filesystem.config_files`, such as .env.example.",
        .tightens = policy::never,
        .bound = policy::kKeptPattern,
        .merge = policy::add_to<&SecretPatterns::not_secrets, policy::project_pattern>,
    },
    {
        .path = "filesystem.search_skip",
        .type = &types::kListOf<types::kName>,
        .description = "Names of folders that are not searched for secrets. They also count as "
                       "`filesystem.build_folders`.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge =
            [](In v, policy::Policy& p) {
              add(p.sections.edit<SecretPatterns>().skipped, v, policy::text);
              add(p.rules.filesystem.search_skip, v, policy::text);
            },
    },
    {
        .path = "filesystem.package_folders",
        .type = &types::kListOf<types::kPattern>,
        .description = "Names of folders, such as site-packages, that hold installed packages. "
                       "They are not searched for secrets within a folder that is shown only for "
                       "its programs, such as the lib beside one on PATH.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&SecretPatterns::package_folders, policy::text>,
    },
    {
        .path = "filesystem.system_folders",
        .type = &types::kListOf<types::kPath>,
        .description = "System folders that are not searched for secrets.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&SecretPatterns::system_folders, policy::path>,
    },
    {
        .path = "filesystem.shared_folders",
        .type = &types::kListOf<types::kPath>,
        .description =
            "System folders in which users keep their own files. Near their top, what is "
            "private to you is hidden, and your other folders are searched for secrets.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = policy::add_to<&SecretPatterns::shared_folders, policy::path>,
    },
};

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::secret_files
