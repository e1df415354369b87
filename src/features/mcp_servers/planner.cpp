#include "features/mcp_servers/planner.h"

#include <algorithm>

#include "features/agent_settings/filter.h"
#include "features/mcp_servers/expander.h"
#include "features/mcp_servers/secret_mask.h"
#include "features/mcp_servers/server.h"
#include "features/mcp_servers/stand_in.h"
#include "host/settings.h"
#include "policy/org/ceiling.h"
#include "policy/pattern.h"
#include "sys/append.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::mcp_servers {
namespace {

using host::Json;
using Expanded = Expander::Expanded;

constexpr const char* kCopyIt = "check the server, and copy it to your own settings";

/// True if `list` names this server or has its command line, at any depth. Adds to `quotes` the
/// JSON pointer of each place that has the command line.
bool lists(const Json& list, const Json::json_pointer& at, const Entry& server,
           sys::Strings& quotes) {
  if (list.is_string())
    return sys::lower(list.get<std::string>()) == sys::lower(server.pointer.back());
  if (!list.is_structured() || list.empty()) return false;
  if (list.is_array() && list == Json(command_line(server.value))) {
    quotes.push_back(at.to_string());
    return true;
  }
  // The words of another server's command line must not be taken for names.
  if (list.is_array() && !at.empty() && sys::lower(at.back()).ends_with("command")) return false;
  bool found = false;
  for (const auto& item : list.items())
    found |= lists(item.value(), at / item.key(), server, quotes);
  return found;
}

class Planner {
 public:
  Planner(const plan::PartialPlan& plan, const Format& format, EntryReader& reader,
          plan::Contribution& out)
      : plan_(plan),
        format_(format),
        out_(out),
        off_(reader.at(format.off)),
        only_(reader.at(format.only)),
        expander_(plan, format, reader.members_at(format.variables)),
        filter_(plan),
        check_(plan) {}

  void add(const Entry& entry) {
    if (!entry.value.is_object() || is_off(entry)) return;
    plan::SetUpItem item{"MCP server", entry.pointer.back()};
    try {
      const Expanded expanded = expander_.expand(entry);
      if (entry.distrust) {
        check_distrusted(entry, expanded);
      } else {
        add_trusted(entry, expanded, item);
      }
    } catch (const sys::Error& error) {
      item.reason = error.what();
      item.remedy = error.fix();
    }
    out_.set_up.push_back({std::move(item), {plan_.user.show(entry.file)}});
  }

 private:
  bool is_off(const Entry& entry) const {
    sys::Strings unused;
    const auto has_it = [&](const Entry& list) {
      return lists(list.value, list.pointer, entry, unused);
    };
    return entry.value.value("enabled", Json()) == false ||
           entry.value.value("disabled", Json()) == true || std::ranges::any_of(off_, has_it) ||
           (!only_.empty() && std::ranges::none_of(only_, has_it));
  }

  /// A command may have chosen the variables that this file names, so the message does not advise
  /// passing them.
  void check_distrusted(const Entry& entry, const Expanded& expanded) const {
    if (expanded.withheld.empty()) return;
    throw sys::Error(
        sys::format("it does not get ${}, as {}", expanded.withheld.begin()->first,
                    entry.distrust->what()),
        sys::is_within(entry.file, plan_.paths.project()) ? kCopyIt : entry.distrust->fix());
  }

  /// The secrets that the settings filter would take out of the entry, if its value were `value`.
  sys::Strings secrets_in(const Entry& entry, const Json& value) {
    const size_t known = filter_.secrets().size();
    // Each name on the way is a table's key, even one that is a number.
    Json document = value;
    for (auto at = entry.pointer; !at.empty(); at.pop_back())
      document = Json::object({{at.back(), std::move(document)}});
    filter_.document(std::move(document), plan_.user.show(entry.file));
    sys::Strings secrets;
    for (size_t i = known; i < filter_.secrets().size(); ++i)
      secrets.push_back(filter_.secrets()[i].value);
    return secrets;
  }

  std::vector<agent_settings::Rewrites::Patch>& patches_of(const Entry& entry) {
    return out_.findings.edit<agent_settings::Rewrites>().files[plan_.user.show(entry.file)];
  }

  void add_trusted(const Entry& entry, const Expanded& expanded, plan::SetUpItem& item) {
    if (expanded.has_references) patches_of(entry);
    const size_t met = filter_.count();
    sys::Strings secrets = secrets_in(entry, expanded.inside);
    sys::append(secrets, expander_.secrets_in(expanded.withheld));
    if (!command_line(entry.value).empty()) {
      Server server = expander_.server_of(entry, expanded);
      if (!secrets.empty() || !server.secret_files.empty()) {
        sys::append(server.secrets, secrets);
        return give_own_jail(entry, std::move(server), item);
      }
    }
    if (secrets.empty() && filter_.count() == met) {
      let_variables_in(entry, expanded);
    } else if (!expanded.withheld.empty()) {
      const std::string& name = expanded.withheld.begin()->first;
      throw sys::Error(sys::format("it does not get ${}, which cannot be brokered there", name),
                       sys::format("jail --env {} …", sys::shell_quote(name)));
    }
    for (const auto& key : format_.urls) {
      for (const auto& url : words_at(expanded.outside, key)) open_url(entry, url);
    }
  }

  /// For a server without secrets. Each reference is replaced in the entry itself, so that the
  /// command's environment stays as it is. A variable that the entry only names is passed.
  void let_variables_in(const Entry& entry, const Expanded& expanded) {
    const policy::Origin origin{plan_.user.show(entry.file)};
    for (const auto& [name, unused] : expanded.withheld) {
      if (plan_.user.environment.contains(name))
        policy::check_grant(plan_.policy, policy::option_item("env.pass", origin.source, name));
    }
    if (expanded.inside != entry.value)
      patches_of(entry).push_back(
          {entry.pointer.to_string(), std::make_shared<Json>(expanded.inside)});
    for (const auto& key : format_.pass) {
      for (const auto& name : words_at(entry.value, key)) {
        if (expanded.withheld.contains(name))
          out_.env.pass.push_back({policy::literal_pattern(name), origin});
      }
    }
  }

  /// Checks that the agent can reach a server's URL. The agent connects to it itself, so allowing
  /// its host would open that to the whole jail. Only a port on loopback is allowed without asking.
  void open_url(const Entry& entry, const std::string& url) {
    const policy::Origin origin{plan_.user.show(entry.file)};
    policy::Network wanted;
    host::allow_url(wanted, {url, origin});
    for (const auto& port : wanted.host_ports) {
      policy::check_grant(plan_.policy, policy::option_item("network.host_ports", origin.source,
                                                            std::to_string(port.value),
                                                            policy::Value::Type::number));
      out_.network.host_ports.push_back(port);
    }
    if (wanted.allow.empty()) return;
    sys::append(out_.network.allow_private, wanted.allow_private);
    const policy::Endpoint target = policy::parse_url_endpoint(url);
    const policy::Verdict verdict = plan_.total.network.decide(target);
    if (verdict.allowed()) return;
    if (verdict.origin != nullptr)
      throw sys::Error(sys::format("{} is blocked by {}", target.str(), verdict.origin->str()));
    const std::string hosts = policy::entry_to_reach(plan_.policy, target);
    policy::check_grant(plan_.policy, policy::option_item("network.allow", origin.source, hosts));
    throw sys::Error(sys::format("its host {} is not allowed yet", hosts),
                     "jail allow --save " + sys::shell_quote(hosts));
  }

  void give_own_jail(const Entry& entry, Server server, plan::SetUpItem& item) {
    const Servers& others = out_.findings.edit<Servers>();
    while (std::ranges::count(others, server.name, &Server::name) > 0) server.name += '_';
    try {
      sys::append(out_.set_up, check_.preview(server));
    } catch (const sys::Error& error) {
      throw sys::Error("it gets no secrets: " + SecretMask(server.secrets).apply(error.what()),
                       error.fix());
    }
    const sys::Strings stand_in = {plan::kOwnBinary, stand_in::kSubcommand, server.name};
    Json change = {
        {"command", stand_in}, {"args", nullptr}, {format_.env, nullptr}, {"cwd", nullptr}};
    if (entry.value.at("command").is_string()) {
      change["command"] = stand_in.front();
      change["args"] = sys::Strings(stand_in.begin() + 1, stand_in.end());
    }
    for (const auto& key : format_.pass) change[key] = nullptr;
    patches_of(entry).push_back(
        {entry.pointer.to_string(), std::make_shared<Json>(std::move(change))});
    // A rule that lets the server run by its command line has to let the stand-in run.
    for (const Entry& list : only_) {
      sys::Strings quotes;
      lists(list.value, list.pointer, entry, quotes);
      for (auto& quote : quotes)
        patches_of(list).push_back({std::move(quote), std::make_shared<Json>(stand_in)});
    }

    const McpSettings& settings = plan_.settings<McpSettings>();
    const std::string access = entry_for(settings.project, server.name);
    const sys::Strings hosts = entry_for(settings.allow, server.name);
    item.name = sys::format("{}, in a jail of its own (project: {}; hosts: {})", server.name,
                            access.empty() ? "none" : access,
                            hosts.empty() ? "none" : sys::join(hosts, ", "));
    for (const auto& secret : server.secrets) out_.secrets.push_back({server.name, secret, ""});
    out_.findings.edit<Servers>().push_back(std::move(server));
  }

  const plan::PartialPlan& plan_;
  const Format& format_;
  plan::Contribution& out_;
  std::vector<Entry> off_;
  std::vector<Entry> only_;
  Expander expander_;
  agent_settings::SettingsFilter filter_;
  ServerCheck check_;
};

}  // namespace

plan::Contribution plan_servers(const plan::PartialPlan& plan) {
  plan::Contribution out;
  if (plan.request.side_jail) return out;
  EntryReader reader(plan);
  for (const Format& format : plan.settings<McpSettings>().formats) {
    std::vector<Entry> entries = reader.members_at(format.servers);
    for (Entry& entry : reader.members_at(format.plugins)) {
      if (command_line(entry.value).empty() && !entry.value.contains("type")) continue;
      entry.distrust = sys::Error("it comes with a plugin", kCopyIt);
      entries.push_back(std::move(entry));
    }
    if (entries.empty()) continue;
    Planner planner(plan, format, reader, out);
    for (const Entry& entry : entries) planner.add(entry);
  }
  return out;
}

}  // namespace jail::mcp_servers
