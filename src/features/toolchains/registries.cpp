#include "features/toolchains/registries.h"

#include <fcntl.h>

#include <algorithm>
#include <map>

#include "features/toolchains/config_filter.h"
#include "features/toolchains/pnpm_store.h"
#include "features/toolchains/registry_question.h"
#include "host/search_path.h"
#include "host/settings.h"
#include "plan/launch_spec.h"
#include "policy/pattern.h"
#include "sys/codec.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::toolchains {
namespace {

using policy::Value;

/// Merges `later` into `table`. Tables merge recursively, and any other value is replaced.
void overlay(Value& table, const Value& later) {
  std::map<std::string, size_t> places;
  for (size_t at = 0; at < table.items.size(); ++at) places.emplace(table.items[at].key, at);
  for (const auto& item : later.items) {
    const auto [place, is_new] = places.emplace(item.key, table.items.size());
    Value& same = is_new ? table.items.emplace_back(item) : table.items[place->second];
    if (is_new) continue;
    if (same.type == Value::Type::table && item.type == Value::Type::table) {
      overlay(same, item);
    } else {
      same = item;
    }
  }
}

void set_origin(Value& value, const policy::Origin& origin) {
  value.origin = origin;
  for (auto& item : value.items) set_origin(item, origin);
}

class ToolConfigCopier {
 public:
  ToolConfigCopier(const plan::PartialPlan& plan, plan::Contribution& out)
      : plan_(plan), out_(out), paths_(plan.paths), keeper_(plan, out) {}

  void run() {
    const Toolchains& settings = plan_.settings<Toolchains>();
    for (const auto& [registry, origin] : settings.registries) {
      const auto& [name, url] = registry;
      host::allow_url(out_.network, {url, origin});
      const std::string token = sys::value_of(plan_.user.environment, name);
      if (!token.empty() && std::ranges::none_of(name, sys::is_lower))
        keeper_.keep({"$" + name, name, origin, {url}}, token);
    }
    for (const auto& [rule, origin] : settings.configs) copy(rule, origin);
    for (const auto& [path, config] : copies_) out_.home.made.push_back(config);
    keeper_.finish();
  }

 private:
  void copy(const ToolConfig& rule, const policy::Origin& origin) {
    Value config;
    const std::vector<sys::Resolved> files = read(rule, config);
    if (rule.ask && config.find(rule.ask->key) == nullptr && !plan_.total.network.offline.value)
      ask(*rule.ask, config);
    for (const auto& written : rule.unsupported_files) {
      for (const auto& name : host::files_named(written, paths_)) {
        if (paths_.host_copy(name).exists())
          out_.set_up.push_back(
              {{"file", name, "jail cannot tell which secrets it holds"}, origin});
      }
    }
    note_wanted_variables(rule);
    Value variables = variables_of(rule);
    keeper_.begin(files);
    filter_config(rule, plan_, keeper_, config, variables, out_);
    for (const auto& variable : variables.items)
      out_.default_variables.push_back({{variable.key, variable.text}, origin});

    Value whole = rule.defaults;
    overlay(whole, restrictions_[rule.path]);
    overlay(whole, config);
    if (rule.restricts) restrictions_[rule.path] = config;
    if (!rule.store_key.empty() && (!rule.restricts || has_pnpm_lock(paths_))) {
      if (store_.empty()) store_ = place_pnpm_store(plan_, origin, out_);
      overlay(whole, {.items = {text_value(rule.store_key, store_)}});
    }
    std::string text = print_config(rule.format, whole);
    if (!rule.variable.empty()) {
      const std::string path = sys::join_path(plan::kRunFolder, "toolchains" + rule.path.substr(1));
      out_.files.push_back({{path, std::move(text)}, origin});
      out_.default_variables.push_back({{rule.variable, path}, origin});
    } else if (!whole.items.empty() || !rule.urls.empty() || (!files.empty() && !rule.restricts)) {
      // Even an empty file is written, so that a mirror which the user has stopped using goes from
      // the private home too.
      copies_[rule.path] = {{rule.path, std::move(text)}, origin};
    }
  }

  /// Returns the files that it has read.
  std::vector<sys::Resolved> read(const ToolConfig& rule, Value& config) const {
    std::vector<sys::Resolved> files;
    for (const auto& written : rule.from) {
      for (const auto& name : host::files_named(written, paths_)) {
        const sys::Resolved file = paths_.host_copy(name);
        if (!file.exists() || file.is_directory()) continue;
        const policy::Origin shown{paths_.user().show(file.real)};
        if (paths_.is_tainted(file) && !rule.restricts) {
          out_.set_up.push_back({{"file", shown.source, "the command could change it"}, shown});
          continue;
        }
        Value parsed = parse_config(rule.format, sys::read_settings_file(file.real));
        set_origin(parsed, shown);
        overlay(config, parsed);
        files.push_back(file);
      }
    }
    return files;
  }

  void note_wanted_variables(const ToolConfig& rule) {
    const std::string& name = rule.login.project_file;
    if (name.empty() || !plan_.project) return;
    const auto text = sys::read_file_at(AT_FDCWD, sys::join_path(paths_.project(), name));
    for (const auto& item : parse_config(rule.format, text.value_or("")).items) {
      const std::string variable = host::variable_in(item.text);
      if (is_secret_key(rule, item.key) && plan_.user.environment.contains(variable))
        out_.findings.edit<RegistryLogins>().wanted.push_back({variable, {name}});
    }
  }

  void ask(Question question, Value& config) {
    Value answer =
        text_value(question.key, ask_tool(question, plan_.settings<Toolchains>(), paths_));
    answer.origin = {sys::join(question.command, " ")};
    if (answer.text.empty()) return;
    const sys::Strings& more = question.for_default;
    question.command.insert(question.command.end(), more.begin(), more.end());
    if (!more.empty() && ask_tool(question, plan_.settings<Toolchains>(), paths_) == answer.text) {
      // The answer is the tool's default. Allow it but do not write it to the file, where it would
      // override the settings of other tools that read that file.
      host::allow_url(out_.network, {answer.text, answer.origin});
    } else {
      config.items.push_back(std::move(answer));
    }
  }

  Value variables_of(const ToolConfig& rule) const {
    Value table;
    if (rule.env.empty() && rule.urls.empty()) return table;
    sys::Environment all;
    // A toolchain's layout may have set one.
    for (const auto& entry : out_.default_variables) all[entry.value.name] = entry.value.value;
    for (const auto& [name, value] : plan_.user.environment) all[name] = value;
    for (const auto& entry : plan_.total.env.set) all[entry.value.name] = entry.value.value;
    for (const auto& [name, value] : all) {
      if (!names_variable(rule, name)) continue;
      table.items.push_back(text_value(name, value));
      table.items.back().origin = {"$" + name};
    }
    return table;
  }

  const plan::PartialPlan& plan_;
  plan::Contribution& out_;
  const host::HostPaths& paths_;
  LoginKeeper keeper_;
  std::string store_;
  std::map<std::string, Value> restrictions_;                        ///< By the copy's path.
  std::map<std::string, policy::Sourced<policy::MadeFile>> copies_;  ///< The last for each path.
};

}  // namespace

void follow_registries(const plan::PartialPlan& plan, plan::Contribution& out) {
  if (!plan.request.bare) ToolConfigCopier(plan, out).run();
}

}  // namespace jail::toolchains
