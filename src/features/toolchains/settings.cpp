#include "features/toolchains/settings.h"

#include "policy/entries.h"
#include "sys/format.h"

namespace jail::toolchains {
namespace {

using In = const policy::Value&;
using Reader = std::string (*)(In);

std::string string_member(In table, std::string_view key, Reader read) {
  const policy::Value* member = table.find(key);
  return member == nullptr ? "" : read(*member);
}

sys::Strings list_member(In table, std::string_view key, Reader read) {
  sys::Strings entries;
  if (const policy::Value* member = table.find(key)) {
    for (const auto& entry : member->list()) entries.push_back(read(entry));
  }
  return entries;
}

/// A path that is not relative to the project, where the command could write it.
std::string host_path(In value) {
  if (policy::path(value).find_first_of("/~$") != 0) {
    value.origin.fail(sys::format("{} is a relative path", value.text),
                      "start it with /, ~/ or a $VARIABLE");
  }
  return value.text;
}

std::string relative_path(In value) {
  const std::string& name = value.string();
  if (name.empty() || name.starts_with('/') || name.starts_with('~') ||
      name.find("..") != std::string::npos) {
    value.origin.fail(sys::format("\"{}\" is not a path within the toolchain's folder", name),
                      R"(write it like "bin", or "." for the whole folder)");
  }
  return name;
}

Layout layout(In value) {
  static const sys::Strings known = {"home",  "variable", "marker", "commands", "show", "hide",
                                     "blank", "follow",   "seed",   "pass",     "set"};
  value.expect_keys(known);
  Layout result{.home = string_member(value, "home", host_path),
                .variable = string_member(value, "variable", policy::variable_name),
                .marker = string_member(value, "marker", relative_path),
                .commands = list_member(value, "commands", policy::command_name),
                .show = list_member(value, "show", relative_path),
                .hide = list_member(value, "hide", relative_path),
                .blank = list_member(value, "blank", relative_path),
                .follow = list_member(value, "follow", relative_path),
                .seed = list_member(value, "seed", policy::home_path),
                .pass = list_member(value, "pass", policy::variable_pattern)};
  if (const policy::Value* set = value.find("set")) {
    for (const auto& entry : set->table())
      result.set.emplace_back(entry.key, policy::variable(entry).value);
  }
  if (result.home.empty() && result.variable.empty() && result.marker.empty()) {
    value.origin.fail("this layout does not say where the toolchain is",
                      "give it a home, a variable or a marker");
  }
  return result;
}

ConfigFormat config_format(In value) {
  if (value.string() == "ini") return ConfigFormat::ini;
  if (value.string() == "toml") return ConfigFormat::toml;
  if (value.string() == "yaml") return ConfigFormat::yaml;
  if (value.string() == "xml") return ConfigFormat::xml;
  value.origin.fail(sys::format("jail cannot read the format \"{}\"", value.text),
                    R"(write "ini", "toml", "yaml" or "xml")");
}

Question question(In value) {
  value.expect_keys({"key", "command", "for_default", "watch"});
  const policy::Value& command = value.require("command");
  if (command.list().empty()) command.origin.fail("the command is empty", "name a program");
  policy::command_name(command.items.front());
  return {value.require("key").string(), command.strings(),
          list_member(value, "for_default", policy::text),
          list_member(value, "watch", policy::text)};
}

ToolConfig tool_config(In value) {
  value.expect_keys(
      {"path", "format", "from", "urls", "keep", "env", "token_after", "defaults", "ask"});
  ToolConfig result{.path = policy::home_path(value.require("path")),
                    .format = config_format(value.require("format")),
                    .from = list_member(value, "from", host_path),
                    .urls = list_member(value, "urls", policy::text),
                    .keep = list_member(value, "keep", policy::text),
                    .env = list_member(value, "env", policy::variable_name),
                    .token_after = string_member(value, "token_after", policy::text)};
  if (value.find("from") == nullptr) result.from = {result.path};
  if (const policy::Value* defaults = value.find("defaults"))
    result.defaults.items = defaults->table();
  if (const policy::Value* ask = value.find("ask")) result.ask = question(*ask);
  return result;
}

Device device(In value) {
  if (value.string() == "gpu") return Device::gpu;
  value.origin.fail(sys::format("\"{}\" is not a kind of device that jail can pass", value.text),
                    R"(the only kind is "gpu")");
}

// Ignoring a PATH entry also drops what its layout hides, so that is no tightening either.
// clang-format off
constexpr policy::Key kKeys[] = {
    {"filesystem.devices", policy::Shape::list, policy::never, policy::kChecked,
     [](In v, policy::Policy& p) { add(p.sections.edit<Toolchains>().devices, v, device); }},
    {"toolchains.layout", policy::Shape::list, policy::never, policy::kKept,
     [](In v, policy::Policy& p) { add(p.sections.edit<Toolchains>().layouts, v, layout); }},
    {"toolchains.prefix", policy::Shape::list, policy::never, policy::kKept,
     [](In v, policy::Policy& p) { add(p.sections.edit<Toolchains>().prefix, v, relative_path); }},
    {"toolchains.ignore", policy::Shape::list, policy::never, policy::kKept,
     [](In v, policy::Policy& p) { add(p.sections.edit<Toolchains>().ignore, v, host_path); }},
    {"toolchains.config", policy::Shape::list, policy::never, policy::kKept,
     [](In v, policy::Policy& p) { add(p.sections.edit<Toolchains>().configs, v, tool_config); }},
};
// clang-format on

}  // namespace

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::toolchains
