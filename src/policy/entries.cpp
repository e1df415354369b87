#include "policy/entries.h"

#include <algorithm>
#include <cctype>

#include "policy/pattern.h"
#include "policy/syscalls.h"
#include "sys/error.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::policy {
namespace {

/// Runs a parser that does not know where its text came from.
template <class Parse>
auto located(const Value& value, Parse parse) {
  const std::string& text = value.string();
  try {
    return parse(text);
  } catch (const sys::Error& error) {
    value.origin.fail(error.what(), error.fix());
  }
}

/// Callers join what follows "~/" to the private home, so it must be neither absolute nor empty.
std::string normal_home_path(const std::string& text, const Origin& origin) {
  const std::string below = text.starts_with("~/") ? sys::normalize(text.substr(1)) : "/";
  if (below == "/" || sys::contains(sys::split(text, '/'), "..")) {
    origin.fail(sys::format("{} is not a path beneath the home folder", text),
                "start it with ~/ and leave out ..");
  }
  return "~" + below;
}

void check_name(const std::string& name, const Origin& origin, std::string_view also = "") {
  const std::string letters = "abcdefghijklmnopqrstuvwxyz0123456789_-." + std::string(also);
  if (name.empty() || sys::lower(name).find_first_not_of(letters) != std::string::npos) {
    // What follows an equals sign may be a secret.
    origin.fail(sys::format("\"{}\" is not the name of a variable",
                            name.substr(0, std::min(name.find('='), name.size()) + 1)),
                "give the name alone, such as ACME_REGION; values go in env.set");
  }
}

uint16_t checked_port(std::string_view text, const Origin& origin) {
  const auto number = parse_port(text);
  if (!number) {
    origin.fail(sys::format("\"{}\" is not a port", text), "give a number from 1 to 65535");
  }
  return *number;
}

const std::string& syscall_name(const Value& value) {
  const std::string& name = value.string();
  if (!syscall_number(name)) {
    const std::string guess = sys::nearest(name, known_syscalls());
    value.origin.fail(sys::format("unknown system call {}", name),
                      guess.empty() ? "see syscalls(2)" : sys::format("did you mean {}?", guess));
  }
  return name;
}

constexpr Member kSettingMembers[] = {
    {.name = "env",
     .type = &types::kName,
     .description = "An environment variable that holds the value."},
    {.name = "file",
     .type = &types::kPath,
     .description = "A JSON or TOML file on your machine. It needs `key`."},
    {.name = "argument",
     .type = &types::kName,
     .description =
         "The NAME of a word NAME=VALUE on the command line, or an option. With `key`, an "
         "option's value is a JSON document or its file."},
    {.name = "key",
     .type = &types::kText,
     .description = "Where the value is within that document. Dots separate nested names, and * "
                    "matches any one name."},
};

}  // namespace

constexpr ValueType types::kSetting{.syntax = "_setting_", .members = kSettingMembers};

void expect_members(const Value& table, std::span<const Member> members) {
  sys::Strings names;
  for (const Member& member : members) names.emplace_back(member.name);
  table.expect_keys(names);
}

void check_schema(const Value& value) {
  if (value.scalar() != "1") {
    value.origin.fail(sys::format("this jail reads schema 1, not {}", value.text),
                      "upgrade jail, or write: schema = 1");
  }
}

std::string command_name(const Value& value) {
  if (value.string().empty() || value.text.find('/') != std::string::npos) {
    value.origin.fail(sys::format("\"{}\" is not a command's name", value.text),
                      "give the name without its folder");
  }
  return value.text;
}

ProjectMode project_mode(const Value& value) {
  if (value.string() == "write") return ProjectMode::write;
  if (value.string() == "read") return ProjectMode::read;
  if (value.string() == "draft") return ProjectMode::draft;
  value.origin.fail(sys::format("\"{}\" is not a kind of access to the project", value.text),
                    R"(write "write", "read" or "draft")");
}

std::string path(const Value& value) {
  const std::string& text = value.string();
  if (text.empty()) value.origin.fail("the path is empty", "give a path, or remove the entry");
  if (text.starts_with('~') && text != "~" && !text.starts_with("~/")) {
    value.origin.fail(sys::format("{}: only ~/ is understood", text), "write the path in full");
  }
  return text;
}

std::string home_path(const Value& value) { return normal_home_path(value.string(), value.origin); }

std::string path_pattern(const Value& value) {
  located(value, check_pattern);
  return path(value);
}

std::string project_pattern(const Value& value) {
  const std::string& text = value.string();
  if (text.starts_with('~') || text.starts_with('$') ||
      text.find_first_not_of("./") == std::string::npos) {
    value.origin.fail(sys::format("the pattern {} names nothing in the project", text),
                      "write it from the project's root");
  }
  return path_pattern(value);
}

Relocation relocation(const Value& value) {
  std::string inside = normal_home_path(value.key, value.key_origin);
  return {std::move(inside), path(value)};
}

HostPattern host_pattern(const Value& value) { return located(value, HostPattern::parse); }

uint16_t port(const Value& value) { return checked_port(value.scalar(), value.origin); }

PublishedPort published_port(const Value& value) {
  const std::string_view text = value.scalar();
  const size_t colon = text.find(':');
  return {checked_port(text.substr(0, colon), value.origin),
          checked_port(text.substr(colon + 1), value.origin)};
}

Setting setting(const Value& value) {
  expect_members(value, kSettingMembers);
  Setting result;
  if (const Value* env = value.find("env")) result.env = variable_name(*env);
  if (const Value* argument = value.find("argument")) result.argument = argument->string();
  if (const Value* key = value.find("key")) result.key = key->string();
  if (const Value* file = value.find("file")) {
    result.file = path(*file);
    value.require("key");
  }
  if (value.items.size() != (result.key.empty() ? 1U : 2U)) {
    value.origin.fail("this entry needs exactly one of env, file and argument",
                      R"(for example: { env = "ACME_BASE_URL" })");
  }
  return result;
}

std::string variable_name(const Value& value) {
  check_name(value.string(), value.origin);
  return value.text;
}

std::string variable_pattern(const Value& value) {
  check_name(value.string(), value.origin, "*?");
  return value.text;
}

Variable variable(const Value& value) {
  check_name(value.key, value.origin);
  return {value.key, value.type == Value::Type::boolean ? value.text : value.scalar()};
}

std::string name_in(const Value& entry) {
  const Value& name = entry.require("name");
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; };
  if (name.string().empty() || name.text.size() > 64 || name.text[0] == '-' ||
      !std::ranges::all_of(name.text, allowed)) {
    name.origin.fail(sys::format("\"{}\" cannot be a name here", name.text),
                     "use letters, digits, dashes and underscores");
  }
  return name.text;
}

const std::string& without_nul(const Value& value) {
  if (value.text.find('\0') != std::string::npos)
    value.origin.fail("this holds a NUL character", "remove it");
  return value.text;
}

sys::Strings command_in(const Value& entry) {
  const Value& command = entry.require("command");
  if (command.type != Value::Type::list || command.items.empty() ||
      command.items.front().string().empty()) {
    command.origin.fail("a command is a list of words, and no shell reads it",
                        R"(for example: command = ["npm", "run", "dev"])");
  }
  for (const Value& word : command.items) without_nul(word);
  return command.strings();
}

size_t choice(const Value& value, std::span<const std::string_view> choices) {
  const auto found = std::ranges::find(choices, value.string());
  if (found == choices.end()) {
    value.origin.fail(
        sys::format("{} cannot be \"{}\"", value.key, value.text),
        "write one of: " + sys::join(sys::Strings(choices.begin(), choices.end()), ", "));
  }
  return found - choices.begin();
}

std::string allowed_syscall(const Value& value) {
  if (is_sealed(syscall_name(value))) {
    value.origin.fail(
        sys::format("{} cannot be allowed: it could make namespaces or mounts", value.text),
        "remove it, and turn the program's own sandbox off instead");
  }
  return value.text;
}

std::string denied_syscall(const Value& value) {
  if (syscall_name(value) == "execve") {
    value.origin.fail("execve cannot be denied: the command could not start", "remove it");
  }
  return value.text;
}

}  // namespace jail::policy
