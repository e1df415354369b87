#include "features/mcp_servers/expander.h"

#include <fcntl.h>

#include <algorithm>

#include "features/credentials/environment.h"
#include "host/distrust.h"
#include "sys/files.h"
#include "sys/path.h"
#include "sys/process.h"

namespace jail::mcp_servers {

using agent_settings::Reference;
using agent_settings::Syntax;
using host::Json;

namespace {

/// In every jail, these name jail's own proxy.
bool is_proxy_variable(const std::string& name) {
  return sys::contains({"http_proxy", "https_proxy", "all_proxy", "no_proxy"}, sys::lower(name));
}

}  // namespace

Expander::Expander(const plan::PartialPlan& plan, const Format& format,
                   const std::vector<Entry>& added)
    : plan_(plan),
      format_(format),
      finder_(plan.policy),
      outside_(plan.user.environment),
      inside_(credentials::variables_inside(plan, plan.found<credentials::Broker>())) {
  for (const auto& [variable, origin] : plan.policy.rules.env.set)
    outside_[variable.name] = variable.value;
  for (const auto& name : plan.total.withheld_variables) inside_.erase(name);
  for (const char* name : {"HOME", "USER", "LOGNAME", "PWD", "XDG_RUNTIME_DIR"}) inside_[name];
  for (const Entry& entry : added) {
    if (!entry.distrust && entry.value.is_string())
      outside_[entry.pointer.back()] = entry.value.get<std::string>();
  }
}

std::optional<std::string> Expander::variable(const std::string& name, Expanded& result) const {
  result.has_references = true;
  const auto found = outside_.find(name);
  if (found == outside_.end() || is_proxy_variable(name)) return {};
  result.used.insert(*found);
  if (!inside_.contains(name)) result.withheld.insert(*found);
  return found->second;
}

std::optional<std::string> Expander::file(const std::string& written, const Entry& entry) const {
  if (entry.distrust) return {};
  const sys::Resolved path = sys::resolve(plan_.user.expand(written, sys::parent_of(entry.file)));
  if (path.kind != sys::Resolved::Kind::file) return {};
  if (const auto distrust = host::Distrust(plan_.paths).of(path)) throw sys::Error(*distrust);
  return std::string(sys::trim(sys::read_settings_file(path.real)));
}

void Expander::expand(host::Json& node, const Entry& entry, bool for_inside,
                      Expanded& result) const {
  if (node.is_structured()) {
    for (host::Json& member : node) expand(member, entry, for_inside, result);
  }
  if (!node.is_string()) return;
  const auto value_of = [&](const Reference& found) -> std::optional<std::string> {
    if (std::ranges::count(format_.references, found.syntax) == 0) return {};
    if (found.syntax == Syntax::file) return file(found.name, entry);
    std::optional<std::string> value = variable(found.name, result);
    if (for_inside) return result.withheld.contains(found.name) ? value : std::nullopt;
    if (found.otherwise && value.value_or("").empty()) return found.otherwise;
    return found.syntax == Syntax::env ? value.value_or("") : value;
  };
  node = agent_settings::interpolate(node.get_ref<const std::string&>(), value_of);
}

Expander::Expanded Expander::expand(const Entry& entry) const {
  Expanded result;
  result.outside = result.inside = entry.value;
  expand(result.outside, entry, false, result);
  expand(result.inside, entry, true, result);
  for (const auto& key : format_.pass) {
    for (const auto& name : words_at(entry.value, key)) variable(name, result);
  }
  return result;
}

sys::Strings Expander::secrets_in(const sys::Environment& variables) const {
  sys::Strings secrets;
  for (const auto& [name, value] : variables) {
    for (const auto& span : finder_.in_value(name, value, agent_settings::Place::variable))
      secrets.emplace_back(span.in(value));
  }
  return secrets;
}

Server Expander::server_of(const Entry& entry, const Expanded& expanded) const {
  const Json& outside = expanded.outside;
  Server server{.name = plain_name(entry.pointer.back()), .command = command_line(outside)};
  for (const auto& key : format_.pass) {
    for (const auto& name : words_at(outside, key)) {
      if (expanded.used.contains(name)) server.env[name] = expanded.used.at(name);
    }
  }
  if (const Json env = outside.value(format_.env, Json()); env.is_object()) {
    for (const auto& member : env.items()) {
      for (const auto& value : words_in(member.value())) server.env[member.key()] = value;
    }
  }
  std::erase_if(server.env, [](const auto& variable) { return is_proxy_variable(variable.first); });
  for (const auto& folder : words_at(outside, "cwd"))
    server.directory = plan_.user.expand(folder, plan_.request.current_directory());

  // The server also gets the real values for which the command has placeholders.
  server.secrets = secrets_in(expanded.used);
  const std::string all =
      sys::join(server.command, "\n") + sys::join(sys::entries_of(server.env), "\n");
  for (const auto& known : plan_.total.secrets) {
    if (all.find(known.value) != std::string::npos) server.secrets.push_back(known.value);
  }
  for (const auto& [name, value] : server.env) add_secret_file(value, server);
  return server;
}

/// If a variable's value is the path of a file with secrets, as GOOGLE_APPLICATION_CREDENTIALS is,
/// notes the file and its secrets in `server`.
void Expander::add_secret_file(const std::string& path, Server& server) const {
  constexpr off_t kMaxSize = 65536;
  if (!path.starts_with('/')) return;
  const sys::Resolved file = sys::resolve(path);
  const auto info = sys::stat_at(AT_FDCWD, file.real);
  if (!info || !S_ISREG(info->st_mode) || info->st_size > kMaxSize ||
      host::Distrust(plan_.paths).of(file) ||
      host::HideRules(plan_.total.filesystem, plan_.paths).reason(file.real, false) != nullptr)
    return;
  const std::string text = sys::read_file_at(AT_FDCWD, file.real).value_or("");
  const auto spans = finder_.in_text(text, agent_settings::Place::setting);
  if (!spans.empty()) server.secret_files.push_back(path);
  for (const auto& span : spans) server.secrets.emplace_back(span.in(text));
}

}  // namespace jail::mcp_servers
