#include "features/approvals/settings.h"

#include "policy/amounts.h"
#include "policy/entries.h"

namespace jail::approvals {
namespace {

using In = const policy::Value&;

HostCommand host_command(In entry) {
  entry.expect_keys({"name", "command", "approve"});
  const policy::Value* approve = entry.find("approve");
  return {name_in(entry), command_in(entry),
          approve == nullptr || choice(*approve, {"ask", "always"}) == 0};
}

void paste_images(In value, policy::Policy& policy) {
  policy::List<HostCommand>& commands = policy.sections.edit<Approvals>().host_commands;
  add_named(commands, {.name = kImagePaste, .ask = false}, value.origin);
  if (!value.boolean()) commands.pop_back();
}

// clang-format off
constexpr policy::Key kKeys[] = {
    {"host_command", policy::Shape::list, policy::never, policy::kChecked,
     [](In v, policy::Policy& p) { add_named(p.sections.edit<Approvals>().host_commands, host_command(v), v.origin); }},
    {"network.ask", policy::Shape::scalar, policy::if_false, policy::kChoice,
     [](In v, policy::Policy& p) { put(p.sections.edit<Approvals>().ask, v, policy::flag); }},
    {"network.ask_timeout", policy::Shape::scalar, policy::always, policy::kChecked,
     [](In v, policy::Policy& p) { put(p.sections.edit<Approvals>().ask_timeout, v, policy::milliseconds_in); }},
    {"terminal.paste_images", policy::Shape::scalar, policy::if_false, policy::kChecked,
     paste_images},
};
// clang-format on

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::approvals
