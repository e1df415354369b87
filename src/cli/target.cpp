#include "cli/target.h"

#include "cli/run_options.h"
#include "policy/amounts.h"
#include "policy/keys.h"
#include "supervisor/outcome.h"
#include "sys/format.h"

namespace jail::cli {
namespace {

std::string project_path(const host::User& user, const std::string& chosen) {
  const auto project = host::find_project(user, chosen);
  return project ? project->root.real : "";
}

}  // namespace

Target::Target(const std::optional<std::string>& word, const std::string& project)
    : user(host::User::current()),
      registry(user),
      found(word ? registry.find(*word) : registry.latest(project_path(user, project))) {}

int Target::conclude() {
  found.await_end();
  const std::string messages = printable_lines(registry.read(found, supervisor::kMessagesSuffix));
  std::ignore = ::write(STDERR_FILENO, messages.data(), messages.size());
  if (found.status) return supervisor::Outcome{.status = *found.status}.exit_code();
  throw sys::Error(
      sys::format("session {} has no status: its supervisor was killed", found.label()),
      "to see its held changes: jail changes");
}

Target parse_target(Parser& parser, const sys::Strings& words) {
  std::string project;
  add_project_option(parser, project);
  const sys::Strings rest = parser.parse(words, 1);
  return {rest.empty() ? std::nullopt : std::optional(rest.front()), project};
}

void add_duration(Parser& parser, const std::string& name, const std::string& help,
                  std::optional<std::chrono::milliseconds>& value) {
  parser.option(name, "DUR", help, [name, &value](const std::string& text) {
    const uint64_t length =
        text == "0" ? 0 : policy::milliseconds_in(policy::option_item("", name, text).value);
    value = length != 0 || text == "0" ? std::optional(std::chrono::milliseconds(length))
                                       : std::nullopt;
  });
}

}  // namespace jail::cli
