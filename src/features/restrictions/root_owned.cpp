#include "features/restrictions/root_owned.h"

#include <fcntl.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "features/agent_settings/filter.h"
#include "features/restrictions/switch_off.h"
#include "plan/seen_as_root.h"
#include "policy/pattern.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::restrictions {
namespace {

using host::Json;

class ManagedMerge {
 public:
  ManagedMerge(const AgentLayers& agent, const Layer& managed) : agent_(agent), managed_(managed) {}

  /// Puts `value` into `target`, as the agent would have ranked it among its other sources.
  void merge(const Json& value, Json& target) {
    if (value.is_object()) {
      if (!target.is_object()) target = Json::object();
      for (const auto& [name, member] : value.items()) {
        names_.push_back(name);
        merge(member, target[name]);
        names_.pop_back();
      }
      return;
    }
    const std::string key = sys::join(names_, ".");
    const bool is_joined =
        value.is_array() && std::ranges::any_of(agent_.sandbox.joined, [&](const auto& pattern) {
          return policy::matches_name(pattern, key);
        });
    if (!is_joined || !target.is_array()) target = is_joined ? Json::array() : value;
    if (is_joined) join(value, target);
    for (const Layer& layer : agent_.layers) {
      const Json* other = value_at(*layer.document, names_);
      if (other == nullptr || *other == value || layer.source.needs_root_owner) continue;
      if (layer.source.file == managed_.source.merge_into) {
        if (is_joined) join(*other, target);
        if (!is_joined && !managed_.source.is_managed) target = *other;
      } else if (managed_.source.is_managed && !(is_joined && layer.source.is_in_project())) {
        stop(managed_.origin,
             sys::format("in a jail, {} would override its {}", layer.origin.source, key),
             "remove that setting there, or use --isolation landlock");
      }
    }
  }

 private:
  static void join(const Json& list, Json& target) {
    for (const Json& item : list) {
      if (std::find(target.begin(), target.end(), item) == target.end()) target.push_back(item);
    }
  }

  const AgentLayers& agent_;
  const Layer& managed_;
  sys::Strings names_;
};

void show_elsewhere(const Layer& layer, const plan::Plan& plan, plan::Additions& out) {
  const std::string text = sys::read_settings_file(layer.file);
  out.files.push_back({{sys::join_path(layer.source.copy_to, sys::name_of(layer.file)),
                        agent_settings::SettingsFilter(plan).file(layer.file, text).value_or("")},
                       layer.origin});
  if (out.hidden.empty() || out.hidden.back().value.real != layer.base)
    out.hidden.push_back({sys::resolve(layer.base), layer.origin});
}

/// Jail's copies belong to the user, so they seem to be root's if the user has uid 0 inside.
void show_as_roots(const AgentLayers& agent, const Layer& layer, const plan::Plan& plan,
                   plan::Additions& out) {
  if (plan.request.side_jail) return;
  cover_managed_file(layer, plan, out);
  out.findings.edit<plan::SeenAsRoot>().is_wanted = true;
  out.set_up.push_back({{"managed settings", sys::format("{}, for which {} has uid 0 inside",
                                                         layer.origin.source, agent.sandbox.name)},
                        layer.origin});
}

}  // namespace

bool is_passed_over(const Layer& layer, const plan::PartialPlan& plan) {
  // The variable that names such a file is not passed.
  return layer.source.needs_root_owner &&
         (layer.source.file.starts_with('$') ||
          (plan.backend->can().own_ids && plan.user.account.ids.uid != 0));
}

void carry_root_owned(const AgentLayers& agent, const plan::Plan& plan, plan::Additions& out) {
  for (const Layer& layer : agent.layers) {
    const Source& source = layer.source;
    if (!is_passed_over(layer, plan)) continue;
    const auto info = sys::stat_at(AT_FDCWD, layer.file);
    // The agent ignores such a file outside a jail too.
    if (!info || info->st_uid != 0) continue;
    if (source.merge_into.empty()) {
      if ((info->st_mode & (S_IWGRP | S_IWOTH)) == 0) show_as_roots(agent, layer, plan, out);
      continue;
    }
    if (!source.copy_to.empty()) show_elsewhere(layer, plan, out);
    auto& merged = out.findings.edit<ManagedSettings>().files[source.merge_into];
    Json document = merged ? *merged : Json::object();
    ManagedMerge(agent, layer)
        .merge(source.copy_to.empty() ? without_keys(*layer.document, source.drop)
                                      : host::to_json(source.set),
               document);
    merged = std::make_shared<const Json>(std::move(document));
    out.set_up.push_back(
        {{"managed settings", layer.origin.source + ", through " + source.merge_into},
         layer.origin});
  }
}

}  // namespace jail::restrictions
