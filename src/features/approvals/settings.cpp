#include "features/approvals/settings.h"

#include "policy/amounts.h"
#include "policy/entries.h"

namespace jail::approvals {
namespace {

namespace types = policy::types;
using In = const policy::Value&;

constexpr std::string_view kApproveWords[] = {"ask", "always"};
constexpr policy::ValueType kApproveType{.choices = kApproveWords};

constexpr policy::Member kHostCommandMembers[] = {
    {.name = "name",
     .type = &types::kName,
     .required = true,
     .description = "Its name, of up to 64 letters, digits, dashes and underscores. A later entry "
                    "replaces an earlier one of the same name."},
    {.name = "command",
     .type = &types::kNonEmptyListOf<types::kText>,
     .required = true,
     .description =
         "The program and its arguments. It runs with exactly these words, and without a shell."},
    {.name = "approve",
     .type = &kApproveType,
     .description = "Whether jail asks you before it runs the command. The default is \"ask\"."},
};
constexpr policy::ValueType kHostCommandType{.members = kHostCommandMembers};

HostCommand host_command(In entry) {
  expect_members(entry, kHostCommandMembers);
  const policy::Value* approve = entry.find("approve");
  return {name_in(entry), command_in(entry),
          approve == nullptr || choice(*approve, kApproveWords) == 0};
}

void paste_images(In value, policy::Policy& policy) {
  policy::List<HostCommand>& commands = policy.sections.edit<Approvals>().host_commands;
  add_named(commands, {.name = kImagePaste, .ask = false}, value.origin);
  if (!value.boolean()) commands.pop_back();
}

constexpr policy::Key kKeys[] = {
    {
        .path = "host_command",
        .type = &types::kListOf<kHostCommandType>,
        .description = "A command that `jail host-run` can request from inside the jail. It runs "
                       "on your machine, in /, with your variables and no input.",
        .tightens = policy::never,
        .bound = policy::kChecked,
        .merge =
            [](In v, policy::Policy& p) {
              add_named(p.sections.edit<Approvals>().host_commands, host_command(v), v.origin);
            },
    },
    {
        .path = "network.ask",
        .type = &types::kBoolean,
        .description = "Whether jail asks you about a network host that no profile names. By "
                       "default it asks on a terminal, unless the variable CI is set. With true it "
                       "also waits for `jail answer` in a run without a terminal. With false it "
                       "asks nothing, and refuses what a rule would ask about.",
        .tightens = policy::if_false,
        .bound = policy::kChoice,
        .merge = [](In v,
                    policy::Policy& p) { put(p.sections.edit<Approvals>().ask, v, policy::flag); },
    },
    {
        .path = "network.ask_timeout",
        .type = &types::kDuration,
        .description =
            "How long any question waits for its answer, after which the answer is no. "
            "The time starts anew when a terminal shows the question. The default is \"60s\".",
        .tightens = policy::never,
        .bound = policy::kChoice,
        .merge =
            [](In v, policy::Policy& p) {
              put(p.sections.edit<Approvals>().ask_timeout, v, policy::milliseconds_in);
            },
        .lowers =
            [](In v, const policy::Policy& p) {
              const uint64_t wanted = policy::milliseconds_in(v);
              const uint64_t present = p.sections.get<Approvals>().ask_timeout.value;
              return present == 0 || (wanted != 0 && wanted <= present);
            },
    },
    {
        .path = "terminal.paste_images",
        .type = &types::kBoolean,
        .description = "Let the command read a PNG image from the clipboard, and nothing else.",
        .tightens = policy::if_false,
        .bound = policy::kChecked,
        .merge = paste_images,
    },
};

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::approvals
