#include "cli/run_options.h"

#include "supervisor/session/record.h"
#include "sys/error.h"
#include "sys/path.h"

namespace jail::cli {
namespace {

using Type = policy::Value::Type;

/// In a profile a relative path counts from the project; on the command line, from here.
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

}  // namespace

void add_project_option(Parser& parser, std::string& project) {
  parser.option("-C,--project", "DIR", "The project; default: the work tree around here",
                [&](const std::string& folder) {
                  if (folder.empty())
                    throw sys::Error("--project: the path is empty", "name a directory");
                  project = folder;
                });
}

host::Project require_project(const host::User& user, const std::string& chosen) {
  auto project = host::find_project(user, chosen);
  if (!project)
    throw sys::Error("this folder is too wide to be a project",
                     "change to a project's folder, or name one with -C");
  return std::move(*project);
}

void add_run_options(Parser& parser, plan::Request& request) {
  auto& items = request.options;
  const auto option = [&](const char* name, const char* value, const char* key, const char* help) {
    parser.option(name, value, help, [&items, name, key](const std::string& text) {
      items.push_back(policy::option_item(key, name, text));
    });
  };
  const auto path_option = [&](const char* name, const char* key, const char* help) {
    parser.option(name, "PATH", help, [&items, name, key](const std::string& text) {
      items.push_back(policy::option_item(key, name, from_here(text)));
    });
  };
  const auto flag = [&](const char* name, const char* key, const char* help,
                        std::string_view text = "true") {
    parser.flag(name, help, [&items, name, key, text] {
      const bool boolean = text == "true" || text == "false";
      items.push_back(policy::option_item(key, name, std::string(text),
                                          boolean ? Type::boolean : Type::string));
    });
  };

  parser.option("-p,--profile", "NAME|FILE", "Add a profile",
                [&](const std::string& word) { request.profiles.push_back(word); });
  add_project_option(parser, request.project);
  option("--allow", "HOST[:PORT]", "network.allow", "Let the command reach a host");
  option("--deny", "HOST", "network.deny", "Refuse a host, whatever allows it");
  flag("--offline", "network.offline", "Refuse every host");
  flag("--ask", "network.ask", "Ask about other hosts; the default on a terminal");
  flag("--no-ask", "network.ask", "Refuse them without asking", "false");
  option("--publish", "[HOSTPORT:]PORT", "network.publish",
         "Open a port inside on the host's loopback");
  option("--host-port", "PORT", "network.host_ports", "Open a port of the host's loopback inside");
  path_option("--read", "filesystem.read", "Show a file or folder, read-only");
  path_option("--write", "filesystem.write", "Show a file or folder, writable");
  option("--hide", "PATTERN", "filesystem.hide", "Make matching files unreadable");
  option("--unhide", "PATTERN", "filesystem.unhide", "Lift a hide");
  flag("--read-only", "filesystem.project", "The project cannot be written", "read");
  flag("--draft", "filesystem.project", "Work on a copy-on-write draft of the project", "draft");
  flag("--snapshot", "filesystem.snapshot", "Record the project first, for jail undo");
  flag("--no-snapshot", "filesystem.snapshot", "Do not record it", "false");
  flag("--ephemeral", "home.ephemeral", "Throw the private home away at exit");
  parser.option("--env", "NAME[=VALUE]", "Pass or set a variable",
                [&](const std::string& text) { items.push_back(variable_item(text)); });
  flag("--clipboard", "terminal.clipboard", "Let the command use the clipboard (OSC 52)");
  option("--timeout", "DUR", "limits.timeout", "End the command after this long, such as 20m");
  option("--idle-timeout", "DUR", "limits.idle_timeout", "End it when it is silent for this long");
  option("--memory", "SIZE", "limits.memory", "Limit the memory of all its processes, such as 4G");
  option("--processes", "N", "limits.processes", "Limit its processes and threads");
  option("--cpus", "N", "limits.cpus", "Limit the CPUs that it uses");
  option("--isolation", "full|landlock", "isolation",
         "landlock is weaker, and needs no namespaces");
  parser.option("--report", "FILE", "Write a JSON summary at exit", [&](const std::string& file) {
    if (file.empty()) throw sys::Error("--report: the path is empty", "name a file");
    request.report = file;
  });
  parser.option("--name", "NAME", "Name the session", [&](const std::string& name) {
    supervisor::check_session_name(name);
    request.name = name;
  });
  parser.flag("-q,--quiet", "Say nothing but errors",
              [&] { request.verbosity = plan::Verbosity::quiet; });
  parser.flag("-v,--verbose", "Describe the jail at the start",
              [&] { request.verbosity = plan::Verbosity::verbose; });
}

}  // namespace jail::cli
