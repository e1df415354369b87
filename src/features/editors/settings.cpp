#include "features/editors/settings.h"

#include "policy/entries.h"
#include "policy/pattern.h"
#include "sys/path.h"

namespace jail::editors {
namespace {

namespace types = policy::types;
using In = const policy::Value&;

Editor& edit(policy::Policy& policy) { return policy.sections.edit<Editor>(); }

constexpr policy::Key kKeys[] = {
    {
        .path = "editor.acp",
        .type = &types::kBoolean,
        .description = "The command speaks the Agent Client Protocol on stdin and stdout. Jail "
                       "relays it, and keeps the editor from acting for the command.",
        .tightens = policy::if_true,
        .bound = policy::kKeptChoice,
        .merge = [](In v, policy::Policy& p) { put(edit(p).acp, v, policy::flag); },
    },
    {
        .path = "editor.acp_words",
        .type = &types::kListOf<types::kPattern>,
        .description = "Options, subcommands and program names that imply `editor.acp`.",
        .tightens = policy::always,
        .bound = policy::kKept,
        .merge = [](In v, policy::Policy& p) { add(edit(p).acp_words, v, policy::text); },
    },
    {
        .path = "editor.ide",
        .type = &types::kBoolean,
        .description = "Let the agent show diffs in an IDE that has the project open, and read "
                       "its selections and diagnostics. The default is true.",
        .tightens = policy::if_false,
        .bound = policy::kKeptChoice,
        .merge = [](In v, policy::Policy& p) { put(edit(p).ide, v, policy::flag); },
    },
    {
        .path = "editor.ide_locks",
        .type = &types::kHomePath,
        .description = "The folder in which each IDE leaves a file PORT.lock for the agent.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = [](In v, policy::Policy& p) { put(edit(p).ide_locks, v, policy::home_path); },
    },
    {
        .path = "editor.ide_header",
        .type = &types::kName,
        .description = "The HTTP header in which the IDE expects the token from that file.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = [](In v, policy::Policy& p) { put(edit(p).ide_header, v, policy::text); },
    },
    {
        .path = "editor.ide_port_variable",
        .type = &types::kName,
        .description = "The variable in which an IDE's terminal has that port.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge =
            [](In v, policy::Policy& p) {
              put(edit(p).ide_port_variable, v, policy::variable_name);
            },
    },
    {
        .path = "editor.ide_words",
        .type = &types::kListOf<types::kPattern>,
        .description = "Options with which the agent connects to an IDE. If one is given and there "
                       "is no IDE to connect to, jail says why.",
        .tightens = policy::never,
        .bound = policy::kKept,
        .merge = [](In v, policy::Policy& p) { add(edit(p).ide_words, v, policy::text); },
    },
    {
        .path = "editor.background_words",
        .type = &types::kListOf<types::kPattern>,
        .description = "Options with which the agent hands its work to a daemon and exits, which "
                       "would end the jail. Jail refuses them, and names `jail --detach`.",
        .tightens = policy::always,
        .bound = policy::kKept,
        .merge = [](In v, policy::Policy& p) { add(edit(p).background_words, v, policy::text); },
    },
};

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

std::optional<policy::Sourced<std::string>> find_word(const policy::List<std::string>& patterns,
                                                      const sys::Strings& argv) {
  bool is_past_subcommand = false;
  for (size_t i = 0; i < argv.size() && argv[i] != "--"; ++i) {
    const bool is_option = argv[i].starts_with('-');
    if (!is_option && is_past_subcommand) continue;
    const std::string name =
        is_option ? argv[i].substr(0, argv[i].find('=')) : sys::name_of(argv[i]);
    for (const auto& [pattern, origin] : patterns) {
      if (pattern.starts_with('-') == is_option && policy::matches_name(pattern, name))
        return {{argv[i], origin}};
    }
    // A word after an option may be its value.
    if (!is_option && i > 0 && !argv[i - 1].starts_with('-')) is_past_subcommand = true;
  }
  return {};
}

}  // namespace jail::editors
