#include "host/settings.h"

#include <fcntl.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <span>

#include "host/distrust.h"
#include "host/document_cache.h"
#include "host/options.h"
#include "policy/pattern.h"
#include "sys/append.h"
#include "sys/error.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::host {
namespace {

using Values = std::vector<SettingValue>;

/// `path` is the dotted keys that lead to the value.
void found(std::string value, const policy::Origin& origin, const std::string& path,
           Values& values) {
  const size_t dot = path.rfind('.');
  values.push_back({std::move(value), origin, dot == std::string::npos ? "" : path.substr(0, dot),
                    path.substr(dot + 1)});
}

void collect(const Json& node, std::span<const std::string> key, const policy::Origin& origin,
             const std::string& path, Values& values) {
  if (key.empty() && node.is_string()) found(node.get<std::string>(), origin, path, values);
  if (key.empty() || !node.is_structured()) return;
  for (const auto& member : node.items()) {
    if (policy::matches_name(key[0], member.key())) {
      collect(member.value(), key.subspan(1), origin, path + "." + member.key(), values);
    }
  }
}

/// Reads `text` as the value itself or, given a key, as a document that holds it.
void collect_text(const std::string& text, const sys::Strings& key, const policy::Origin& origin,
                  const std::string& path, Values& values) {
  if (key.empty()) {
    const bool quoted =
        text.size() > 1 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
    if (!text.empty()) found(quoted ? text.substr(1, text.size() - 2) : text, origin, path, values);
    return;
  }
  Json document = parse_loose_json(text);
  if (document.is_discarded()) {
    try {
      document = to_json(policy::parse_toml("value = " + text, "").require("value"));
    } catch (const sys::Error&) {
      return;
    }
  }
  collect(document, key, origin, path, values);
}

/// The values at `key`, unless a command could have written the file. That check is the slower step
/// and most keys are unset, so it comes last.
Values trusted_values(const std::string& written, const std::string& key, const HostPaths& paths,
                      Documents* parsed) {
  const sys::Resolved file = paths.host_copy(written);
  if (!file.exists() || paths.is_writable(file.real)) return {};
  try {
    Values values = values_in_file(written, key, paths, parsed);
    return values.empty() || Distrust(paths).of(file) ? Values() : values;
  } catch (const sys::Error&) {
    if (Distrust(paths).of(file)) return {};
    throw;
  }
}

}  // namespace

sys::Strings files_named(const std::string& written, const HostPaths& paths) {
  const std::string pattern = sys::name_of(written);
  if (!policy::has_wildcard(pattern)) return {written};
  const std::string folder = sys::parent_of(written);
  sys::Strings files;
  const sys::Resolved real = paths.host_copy(folder);
  if (!real.exists()) return files;
  for (const auto& entry : sys::list_directory(AT_FDCWD, real.real)) {
    if (policy::matches_name(pattern, entry.name))
      files.push_back(sys::join_path(folder, entry.name));
  }
  return files;
}

void allow_url(policy::Network& network, const policy::Sourced<std::string>& url) {
  std::optional<policy::Endpoint> endpoint;
  try {
    endpoint = policy::parse_url_endpoint(url.value);
  } catch (const sys::Error&) {
    // It may be a template that the command expands. If the connection is then blocked, that
    // message names the network host.
    return;
  }
  if (endpoint->host.is_localhost() || endpoint->host.text() == "0.0.0.0") {
    const auto same = [&](const auto& port) { return port.value == endpoint->port; };
    if (std::none_of(network.host_ports.begin(), network.host_ports.end(), same)) {
      network.host_ports.push_back({endpoint->port, url.origin});
    }
  } else {
    network.allow.push_back({policy::HostPattern(*endpoint), url.origin});
    network.allow_private.push_back({policy::HostPattern(*endpoint), url.origin});
  }
}

Values values_in_file(const std::string& written, const std::string& key, const HostPaths& paths,
                      Documents* parsed) {
  const sys::Resolved file = paths.host_copy(written);
  Values values;
  if (!file.exists() || paths.planted_link(file) != nullptr) return values;
  Documents own;
  auto& document = (parsed == nullptr ? own : *parsed)[file.real];
  if (!document) document = shared_document(written, file.real);
  sys::Strings names = sys::split(key, '.');
  std::ranges::replace(names, "$PROJECT", policy::literal_pattern(paths.project()));
  collect(*document, names, {paths.user().show(file.real)}, "", values);
  return values;
}

Values read_setting(const policy::Setting& setting, const HostPaths& paths,
                    const sys::Strings& argv, Documents* parsed) {
  const sys::Strings key = sys::split(setting.key, '.');
  Values values;
  if (!setting.env.empty()) {
    collect_text(paths.variable(setting.env), key, {"$" + setting.env},
                 key.empty() ? setting.env : "", values);
  } else if (!setting.file.empty()) {
    for (const auto& file : files_named(setting.file, paths))
      sys::append(values, trusted_values(file, setting.key, paths, parsed));
  } else if (setting.argument.starts_with('-')) {
    for (const auto& option : find_options(argv, {setting.argument})) {
      if (key.empty() || sys::trim(option.value).starts_with('{')) {
        collect_text(option.value, key, {setting.argument}, "", values);
      } else if (!option.value.empty()) {
        const std::string file = sys::join_path(current_directory(), option.value);
        sys::append(values, read_setting({.file = file, .key = setting.key}, paths, argv, parsed));
      }
    }
  } else {
    for (const auto& word : argv) {
      const size_t equals = word.find('=');
      const std::string name = word.substr(0, equals);
      if (equals != std::string::npos && policy::matches_name(setting.argument, name)) {
        collect_text(word.substr(equals + 1), key, {"the argument " + name}, "." + name, values);
      }
    }
  }
  return values;
}

}  // namespace jail::host
