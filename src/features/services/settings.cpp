#include "features/services/settings.h"

#include <algorithm>

#include "features/approvals/image_paste_name.h"
#include "policy/amounts.h"
#include "policy/catalog.h"
#include "policy/entries.h"
#include "policy/key_table.h"
#include "sys/format.h"

namespace jail::services {
namespace {

using In = const policy::Value&;

std::string name_in(In entry) {
  In name = entry.require("name");
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; };
  if (name.string().empty() || name.text.size() > 64 || name.text[0] == '-' ||
      !std::ranges::all_of(name.text, allowed)) {
    name.origin.fail(sys::format("\"{}\" cannot be a name here", name.text),
                     "use letters, digits, dashes and underscores");
  }
  return name.text;
}

const std::string& without_nul(In value) {
  if (value.text.find('\0') != std::string::npos) value.origin.fail("this holds a NUL character");
  return value.text;
}

sys::Strings command_in(In entry) {
  In command = entry.require("command");
  if (command.type != policy::Value::Type::list || command.items.empty() ||
      command.items.front().string().empty()) {
    command.origin.fail("a command is a list of words, and no shell reads it",
                        R"(for example: command = ["npm", "run", "dev"])");
  }
  for (In word : command.items) without_nul(word);
  return command.strings();
}

size_t choice(In value, const sys::Strings& choices) {
  const auto found = std::ranges::find(choices, value.string());
  if (found == choices.end()) {
    value.origin.fail(sys::format("{} cannot be \"{}\"", value.key, value.text),
                      "write one of: " + sys::join(choices, ", "));
  }
  return found - choices.begin();
}

void read_own_jail(In entry, Service& service) {
  if (const policy::Value* env = entry.find("env")) {
    for (In member : env->table()) {
      without_nul(member);
      const auto [name, value] = policy::variable(member);
      service.env.push_back(name + "=" + value);
    }
  }
  if (const policy::Value* pass = entry.find("pass")) {
    for (In name : pass->list()) service.pass.push_back(policy::variable_name(name));
  }
  if (const policy::Value* project = entry.find("project")) {
    choice(*project, {"none", "read", "write"});
    service.project = project->text;
  }
  if (const policy::Value* profile = entry.find("profile")) {
    // It is read again at each restart, and a file could lie where the command can write.
    if (profile->string().empty() || policy::is_profile_path(without_nul(*profile)))
      profile->origin.fail("a service's profile is given by its name", "see: jail profiles");
    service.profile = profile->text;
  }
}

Service service(In entry) {
  entry.expect_keys(
      {"name", "command", "restart", "port", "ready_timeout", "env", "pass", "profile", "project"});
  Service service{name_in(entry), command_in(entry)};
  if (const policy::Value* restart = entry.find("restart"))
    service.restart = Service::Restart(choice(*restart, {"no", "on-failure", "always"}));
  if (const policy::Value* number = entry.find("port")) service.port = policy::port(*number);
  if (const policy::Value* limit = entry.find("ready_timeout")) {
    entry.require("port");
    service.ready_timeout = policy::milliseconds_in(*limit);
  }
  read_own_jail(entry, service);
  return service;
}

HostCommand host_command(In entry) {
  entry.expect_keys({"name", "command", "approve"});
  const policy::Value* approve = entry.find("approve");
  return {name_in(entry), command_in(entry),
          approve == nullptr || choice(*approve, {"ask", "always"}) == 0};
}

template <class T>
void add_named(policy::List<T>& list, T entry, const policy::Origin& origin) {
  std::erase_if(list, [&](const auto& earlier) { return earlier.value.name == entry.name; });
  list.push_back({std::move(entry), origin});
}

void paste_images(In value, policy::Policy& policy) {
  policy::List<HostCommand>& commands = policy.sessions.host_commands;
  add_named(commands, {.name = approvals::kImagePaste, .ask = false}, value.origin);
  if (!value.boolean()) commands.pop_back();
}

// clang-format off
constexpr policy::Key kKeys[] = {
  {"service",             policy::Shape::list,   policy::never,    [](In v, policy::Policy& p) { add_named(p.sessions.services, service(v), v.origin); }},
  {"host_command",        policy::Shape::list,   policy::never,    [](In v, policy::Policy& p) { add_named(p.sessions.host_commands, host_command(v), v.origin); }},
  {"network.ask",         policy::Shape::scalar, policy::if_false, [](In v, policy::Policy& p) { policy::put(p.sessions.ask, v, policy::flag); }},
  {"network.ask_timeout", policy::Shape::scalar, policy::always,   [](In v, policy::Policy& p) { policy::put(p.sessions.ask_timeout, v, policy::milliseconds_in); }},
  {"terminal.paste_images", policy::Shape::scalar, policy::if_false, paste_images},
};
// clang-format on

}  // namespace

std::span<const policy::Key> session_keys() { return kKeys; }

}  // namespace jail::services
