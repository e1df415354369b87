#include "features/restrictions/switch_off.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "features/agent_settings/filter.h"
#include "features/restrictions/root_owned.h"
#include "features/restrictions/rules.h"
#include "host/loose_json.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::restrictions {
namespace {

using host::Json;

/// The kernel's MAX_ARG_STRLEN.
constexpr size_t kMaxArgumentSize = size_t{128} << 10;

void replace_words(const Layer& layer, const sys::Strings& words, const plan::Plan& plan,
                   plan::Additions& out) {
  if (out.argv.empty()) out.argv = plan.total.argv;
  // The last, since a profile's own arguments come first.
  const auto end = std::find(out.argv.begin() + 1, out.argv.end(), "--");
  const auto old = std::find_end(out.argv.begin() + 1, end, layer.words.begin(), layer.words.end());
  if (old == end) return;
  out.argv.insert(out.argv.erase(old, old + std::ssize(layer.words)), words.begin(), words.end());
}

/// The agent takes only the last such option, so this one has to turn the sandbox off too.
void rewrite_document_option(const Layer& layer, const plan::Plan& plan, plan::Additions& out) {
  Json document = without_keys(*layer.document, layer.source.drop);
  document.merge_patch(host::to_json(layer.source.set));
  if (!layer.file.empty()) {
    agent_settings::SettingsFilter filter(plan);
    document = filter.document(std::move(document), layer.origin.source);
    filter.report({}, out);
  }
  const std::string text = document.dump(-1, ' ', false, Json::error_handler_t::replace);
  if (text.size() >= kMaxArgumentSize) {
    stop(layer.origin, "it is too large to be passed with the sandbox turned off",
         "move settings into the agent's own file");
  }
  replace_words(layer, {layer.option, text}, plan, out);
}

}  // namespace

void cover_managed_file(const Layer& layer, const plan::Plan& plan, plan::Additions& out) {
  if (!plan.backend->can().mounts) {
    stop(layer.origin,
         sys::format("it demands the agent's own sandbox, which --isolation {} cannot turn off",
                     plan.backend->name()),
         "use full isolation");
  }
  std::string text = sys::read_settings_file(layer.file);
  for (const auto& [file, origin] : plan.total.files) {
    if (file.path == layer.file) text = file.content;
  }
  const std::string& name = layer.source.file;
  const Json parsed = host::parse_document(name, text);
  if (!parsed.is_object()) stop(layer.origin, "it has changed meanwhile", "start again");
  const Json document = without_keys(parsed, layer.source.drop);
  text = name.ends_with(".toml") ? host::print_document(name, document)
                                 : host::print_json_like(document, text);
  out.withdrawn.push_back(layer.file);
  out.files.push_back(
      {{layer.file, agent_settings::SettingsFilter(plan).file(layer.file, text).value_or("")},
       layer.origin});
}

Json without_keys(Json document, const sys::Strings& keys) {
  for (const auto& key : keys) {
    Json* table = &document;
    const sys::Strings names = sys::split(key, '.');
    for (size_t i = 0; i < names.size() && table->contains(names[i]); ++i) {
      if (i + 1 == names.size()) {
        table->erase(names[i]);
      } else {
        table = &(*table)[names[i]];
      }
    }
  }
  return document;
}

void switch_off(const AgentLayers& agent, const plan::Plan& plan, plan::Additions& out) {
  for (const Layer& layer : agent.layers) {
    const Source& source = layer.source;
    const auto has = [&](const std::string& key) {
      const Json* value = value_at(*layer.document, sys::split(key, '.'));
      return value != nullptr && *value != false;
    };
    const auto key = std::ranges::find_if(source.drop, has);
    const bool turns_on = key != source.drop.end();
    if (!layer.words.empty() && !source.set.items.empty()) {
      if (turns_on || is_asked_for(agent)) rewrite_document_option(layer, plan, out);
    } else if (!turns_on || is_passed_over(layer, plan)) {
      continue;
    } else if (!layer.words.empty()) {
      replace_words(layer, source.replace, plan, out);
    } else if (source.is_in_project() || layer.file.empty()) {
      stop(layer.origin, *key + " turns on a sandbox that cannot start in a jail",
           "move that setting to your own settings, where jail takes it over");
    } else {
      cover_managed_file(layer, plan, out);
    }
  }
}

}  // namespace jail::restrictions
