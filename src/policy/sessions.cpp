#include "policy/sessions.h"

#include <algorithm>

#include "policy/amounts.h"
#include "policy/catalog.h"
#include "policy/entries.h"
#include "policy/image_paste.h"
#include "policy/key_table.h"
#include "sys/format.h"

namespace jail::policy {
namespace {

using In = const Value&;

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
  if (command.type != Value::Type::list || command.items.empty() ||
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
  if (const Value* env = entry.find("env")) {
    for (In member : env->table()) {
      without_nul(member);
      const auto [name, value] = variable(member);
      service.env.push_back(name + "=" + value);
    }
  }
  if (const Value* pass = entry.find("pass")) {
    for (In name : pass->list()) service.pass.push_back(variable_name(name));
  }
  if (const Value* project = entry.find("project")) {
    choice(*project, {"none", "read", "write"});
    service.project = project->text;
  }
  if (const Value* profile = entry.find("profile")) {
    // It is read again at each restart, and a file could lie where the command can write.
    if (profile->string().empty() || is_profile_path(without_nul(*profile)))
      profile->origin.fail("a service's profile is given by its name", "see: jail profiles");
    service.profile = profile->text;
  }
}

Service service(In entry) {
  entry.expect_keys(
      {"name", "command", "restart", "port", "ready_timeout", "env", "pass", "profile", "project"});
  Service service{name_in(entry), command_in(entry)};
  if (const Value* restart = entry.find("restart"))
    service.restart = Service::Restart(choice(*restart, {"no", "on-failure", "always"}));
  if (const Value* number = entry.find("port")) service.port = port(*number);
  if (const Value* limit = entry.find("ready_timeout")) {
    entry.require("port");
    service.ready_timeout = milliseconds_in(*limit);
  }
  read_own_jail(entry, service);
  return service;
}

HostCommand host_command(In entry) {
  entry.expect_keys({"name", "command", "approve"});
  const Value* approve = entry.find("approve");
  return {name_in(entry), command_in(entry),
          approve == nullptr || choice(*approve, {"ask", "always"}) == 0};
}

template <class T>
void add_named(List<T>& list, T entry, const Origin& origin) {
  std::erase_if(list, [&](const auto& earlier) { return earlier.value.name == entry.name; });
  list.push_back({std::move(entry), origin});
}

void paste_images(In value, Policy& policy) {
  List<HostCommand>& commands = policy.sessions.host_commands;
  add_named(commands, {.name = kImagePaste, .ask = false}, value.origin);
  if (!value.boolean()) commands.pop_back();
}

// clang-format off
constexpr Key kKeys[] = {
  {"service",             Shape::list,   never,    [](In v, Policy& p) { add_named(p.sessions.services, service(v), v.origin); }},
  {"host_command",        Shape::list,   never,    [](In v, Policy& p) { add_named(p.sessions.host_commands, host_command(v), v.origin); }},
  {"network.ask",         Shape::scalar, if_false, [](In v, Policy& p) { put(p.sessions.ask, v, flag); }},
  {"network.ask_timeout", Shape::scalar, always,   [](In v, Policy& p) { put(p.sessions.ask_timeout, v, milliseconds_in); }},
  {"terminal.paste_images", Shape::scalar, if_false, paste_images},
};
// clang-format on

}  // namespace

std::span<const Key> session_keys() { return kKeys; }

}  // namespace jail::policy
