#include "cli/run_options.h"

#include "feature_table.h"
#include "net/ports.h"
#include "policy/key_table.h"
#include "supervisor/session/record.h"
#include "sys/error.h"
#include "sys/path.h"

namespace jail::cli {
namespace {

using Type = policy::Value::Type;

/// A relative path in a profile starts at the project; on the command line it starts at the working
/// directory.
std::string from_here(const std::string& path) {
  if (path.empty() || path == "~" || path.starts_with("~/")) return path;
  return sys::join_path(host::current_directory(), path);
}

policy::Item variable_item(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos) return policy::option_item("env.pass", "--env", text);
  policy::Item item = policy::option_item("env.set", "--env", text.substr(equals + 1));
  item.value.key = text.substr(0, equals);
  return item;
}

constexpr policy::Option kCoreOptions[] = {
    {"--allow", "HOST[:PORT]", "network.allow", "Let the command reach a host"},
    {"--deny", "HOST", "network.deny", "Refuse a host, whatever allows it"},
    {"--offline", nullptr, "network.offline", "Refuse every host"},
    {"--publish", "[HOSTPORT:]PORT", "network.publish",
     "Let your machine reach a port in the jail"},
    {"--host-port", "PORT", "network.host_ports", "Let the command reach a port of your machine's"},
    {"--read", "PATH", "filesystem.read", "Let it read a file or folder"},
    {"--write", "PATH", "filesystem.write", "Let it read and write a file or folder"},
    {"--hide", "PATTERN", "filesystem.hide", "Make matching files unreadable"},
    {"--unhide", "PATTERN", "filesystem.unhide", "Let it read files that would be hidden"},
    {"--read-only", nullptr, "filesystem.project", "Make the project read-only", "read"},
    {"--ephemeral", nullptr, "home.ephemeral", "Throw the private home away at exit"},
    {"--clipboard", nullptr, "terminal.clipboard", "Let the command use the clipboard (OSC 52)"},
    {"--isolation", "full|gvisor|landlock", "isolation", "gvisor is stronger; landlock is weaker"},
};

/// `option` is a row of a static table.
void add_option(Parser& parser, const policy::Option& option, std::vector<policy::Item>& items) {
  if (option.value == nullptr) {
    return parser.flag(option.name, option.help, [&] {
      const bool boolean = option.text == "true" || option.text == "false";
      items.push_back(policy::option_item(option.key, option.name, std::string(option.text),
                                          boolean ? Type::boolean : Type::string));
    });
  }
  parser.option(option.name, option.value, option.help, [&](const std::string& text) {
    const bool is_path = std::string_view(option.value) == "PATH";
    items.push_back(net::as_host_port(
        policy::option_item(option.key, option.name, is_path ? from_here(text) : text)));
  });
}

}  // namespace

void add_project_option(Parser& parser, std::string& project) {
  parser.option("-C,--project", "DIR", "The project; default: this git work tree",
                [&](const std::string& folder) {
                  if (folder.empty())
                    throw sys::Error("--project: the path is empty", "name a directory");
                  project = folder;
                });
}

bool is_path_word(std::string_view word) {
  const size_t slash = word.find('/');
  const bool is_url = slash != std::string::npos && slash > 0 && word.substr(slash - 1, 3) == "://";
  return !is_url && (slash != std::string::npos || word.starts_with('.') || word.starts_with('~'));
}

void add_run_options(Parser& parser, plan::Request& request) {
  auto& items = request.options;
  parser.option("-p,--profile", "NAME|FILE", "Add a profile",
                [&](const std::string& word) { request.profiles.push_back(word); });
  add_project_option(parser, request.project);
  for (const policy::Option& option : kCoreOptions) add_option(parser, option, items);
  parser.option("--env", "NAME[=VALUE]", "Pass or set a variable",
                [&](const std::string& text) { items.push_back(variable_item(text)); });
  for (const Feature* feature : features()) {
    if (feature->options == nullptr) continue;
    for (const policy::Option& option : feature->options()) add_option(parser, option, items);
  }
  parser.option("--report", "FILE", "Write a JSON summary at exit", [&](const std::string& file) {
    if (file.empty()) throw sys::Error("--report: the path is empty", "name a file");
    request.report = file;
  });
  parser.option("--name", "NAME", "Name the session", [&](const std::string& name) {
    supervisor::check_session_name(name);
    request.name = name;
  });
  parser.flag("-q,--quiet", "Print only errors",
              [&] { request.verbosity = plan::Verbosity::quiet; });
  parser.flag("-v,--verbose", "Describe the jail at the start",
              [&] { request.verbosity = plan::Verbosity::verbose; });
}

}  // namespace jail::cli
