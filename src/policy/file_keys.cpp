// The core's profile keys under `filesystem`, `secrets` and `home`. The supervisor runs their
// functions on values that may come from an untrusted project.
#include "policy/entries.h"
#include "policy/key_table.h"
#include "policy/secret_text.h"

namespace jail::policy {
namespace {

using In = const Value&;

bool if_read(In value) { return project_mode(value) == ProjectMode::read; }

bool if_draft_of_writable(In value, const Policy& policy) {
  return project_mode(value) == ProjectMode::draft &&
         policy.project_mode.value != ProjectMode::read;
}

constexpr Bound path_within(std::string_view wider) {
  return {.match = Bound::Match::path, .kept_if_built_in = true, .wider = wider};
}

constexpr std::string_view kProjectModeWords[] = {"write", "read", "draft"};
constexpr ValueType kProjectModeType{.choices = kProjectModeWords};

constexpr ValueType kPatternOrPath = types::string_called("_pattern_ or _path_");
constexpr ValueType kRelocations{
    .shape = Shape::map, .syntax = "{ _home-path_ = _path_, ... }", .entry = &types::kPath};

template <List<std::string> TextPatterns::*list>
void add_text_pattern(const Value& value, Policy& policy) {
  if (without_nul(value).empty()) value.origin.fail("the text is empty", "remove it");
  add(policy.sections.edit<TextPatterns>().*list, value, text);
}

constexpr Key kFileKeys[] = {
    {
        .path = "filesystem.project",
        .type = &kProjectModeType,
        .description = "How the command can access the project. A draft is a copy-on-write view of "
                       "it. The default is \"write\".",
        .tightens = if_read,
        .bound = kKeptChoice,
        .merge = [](In v, Policy& p) { put(p.project_mode, v, project_mode); },
        .lowers = if_draft_of_writable,
    },
    {
        .path = "filesystem.read",
        .type = &types::kListOf<types::kPath>,
        .description = "Files and folders that the command can read. Each must exist.",
        .tightens = never,
        .bound = path_within("filesystem.write"),
        .merge = [](In v, Policy& p) { add(p.rules.filesystem.read, v, path); },
    },
    {
        .path = "filesystem.read_if_present",
        .type = &types::kListOf<types::kPath>,
        .description = "Like `filesystem.read`, but a path that does not exist is skipped.",
        .tightens = never,
        .bound = path_within("filesystem.read"),
        .merge = [](In v, Policy& p) { add(p.rules.filesystem.read_if_present, v, path); },
    },
    {
        .path = "filesystem.write",
        .type = &types::kListOf<types::kPath>,
        .description = "Files and folders that the command can read and write. Each must exist.",
        .tightens = never,
        .bound = kKeptPath,
        .merge = [](In v, Policy& p) { add(p.rules.filesystem.write, v, path); },
    },
    {
        .path = "filesystem.hide",
        .type = &types::kListOf<kPatternOrPath>,
        .description = "Files and folders that the command cannot read. An entry that starts with "
                       "/ matches both from the project's root and as an absolute path.",
        .tightens = always,
        .bound = kKept,
        .merge = [](In v, Policy& p) { add(p.rules.filesystem.hide, v, path_pattern); },
    },
    {
        .path = "filesystem.unhide",
        .type = &types::kListOf<kPatternOrPath>,
        .description =
            "Exceptions to `filesystem.hide`, and to the secrets that are hidden by default.",
        .tightens = never,
        .bound = kKeptPattern,
        .merge = [](In v, Policy& p) { add(p.rules.filesystem.unhide, v, path_pattern); },
    },
    {
        .path = "filesystem.sockets",
        .type = &types::kListOf<types::kPath>,
        .description = "Unix sockets on your machine that the command can connect to, listed one "
                       "by one. Jail warns about Docker's socket, and about others that let the "
                       "command act outside the jail.",
        .tightens = never,
        .bound = {.match = Bound::Match::path},
        .merge = [](In v, Policy& p) { add(p.rules.filesystem.sockets, v, path); },
    },
    {
        .path = "filesystem.build_folders",
        .type = &types::kListOf<types::kName>,
        .description = "Names of folders, such as node_modules, that tools fill. "
                       "New guarded files in them are held without being named at exit, and the "
                       "log leaves out the files in them.",
        .tightens = never,
        .bound = kKept,
        .merge = [](In v, Policy& p) { add(p.rules.filesystem.search_skip, v, text); },
    },
    {
        .path = "secrets.private_keys",
        .type = &types::kListOf<types::kText>,
        .description =
            "Texts that a private key starts with, such as the first line of its PEM form. Jail "
            "looks for what the keys under `secrets` describe in small untracked files, in the "
            "agent's settings and in the arguments that it logs.",
        .tightens = never,
        .bound = kKept,
        .merge = add_text_pattern<&TextPatterns::private_keys>,
    },
    {
        .path = "secrets.tokens",
        .type = &types::kListOf<types::kText>,
        .description = "Prefixes of tokens, such as ghp_. At least 16 characters that look "
                       "generated must follow.",
        .tightens = never,
        .bound = kKept,
        .merge = add_text_pattern<&TextPatterns::tokens>,
    },
    {
        .path = "secrets.names",
        .type = &types::kListOf<types::kPattern>,
        .description =
            "Names of keys, variables, headers and options whose literal value is a secret. A "
            "pattern is matched against the name in snake case, so api_key covers apiKey and "
            "--api-key. One that ends in a capital is matched against the name as it is written.",
        .tightens = never,
        .bound = kKept,
        .merge = add_text_pattern<&TextPatterns::names>,
    },
    {
        .path = "secrets.random_names",
        .type = &types::kListOf<types::kPattern>,
        .description = "Like `secrets.names`, but only a value that looks generated is a secret.",
        .tightens = never,
        .bound = kKept,
        .merge = add_text_pattern<&TextPatterns::random_names>,
    },
    {
        .path = "secrets.not_names",
        .type = &types::kListOf<types::kPattern>,
        .description = "Exceptions to `secrets.names` and `secrets.random_names`.",
        .tightens = never,
        .bound = kKept,
        .merge = add_text_pattern<&TextPatterns::not_names>,
    },
    {
        .path = "secrets.not_values",
        .type = &types::kListOf<types::kPattern>,
        .description = "Values, in lower case, that only stand in for a secret, such as changeme.",
        .tightens = never,
        .bound = kKept,
        .merge = add_text_pattern<&TextPatterns::not_values>,
    },
    {
        .path = "home.ephemeral",
        .type = &types::kBoolean,
        .description = "Delete the private home when the run ends.",
        .tightens = if_true,
        .bound = kKeptChoice,
        .merge = [](In v, Policy& p) { put(p.ephemeral_home, v, flag); },
    },
    {
        .path = "home.show",
        .type = &types::kListOf<types::kHomePath>,
        .description = "Files and folders of your home that appear read-only in the private home, "
                       "if they exist.",
        .tightens = never,
        .bound = kKeptPath,
        .merge = [](In v, Policy& p) { add(p.rules.home.show, v, home_path); },
    },
    {
        .path = "home.relocated",
        .type = &kRelocations,
        .description =
            "Maps a default location in the private home to where your machine keeps those files, "
            "as in \"~/.acme\" = \"$ACME_HOME\". An entry applies only if its variable is set.",
        .tightens = never,
        .bound = kKept,
        .merge = [](In v, Policy& p) { add(p.rules.home.relocated, v, relocation); },
    },
};

}  // namespace

std::span<const Key> file_keys() { return kFileKeys; }

}  // namespace jail::policy
