#include "features/restrictions/sources.h"

#include <fcntl.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "host/options.h"
#include "host/settings.h"
#include "policy/pattern.h"
#include "sys/codec.h"
#include "sys/error.h"
#include "sys/faults.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::restrictions {
namespace {

using host::Json;

Json nested(const std::string& dotted, Json value) {
  const sys::Strings names = sys::split(dotted, '.');
  if (names.size() > policy::kMaxKeyParts) return Json::object();
  for (auto name = names.rbegin(); name != names.rend(); ++name) {
    Json outer = Json::object();
    outer[*name] = std::move(value);
    value = std::move(outer);
  }
  return value.is_object() ? value : Json::object();
}

/// KEY=VALUE, where a value that is not TOML is a string.
Json assignment(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos) return Json::object();
  const std::string value(sys::trim(std::string_view(text).substr(equals + 1)));
  const Json parsed = host::parse_document(".toml", "value = " + value);
  return nested(std::string(sys::trim(std::string_view(text).substr(0, equals))),
                parsed.is_object() ? parsed.at("value") : Json(value));
}

Json parsed_object(const std::string& name, const std::string& text, const policy::Origin& origin) {
  if (sys::trim(text).empty() || sys::trim(text) == "\xef\xbb\xbf") return Json::object();
  Json document = host::parse_document(name, text);
  if (!document.is_object()) {
    throw sys::Error(sys::format("{} {}, so its restrictions would be lost", origin.source,
                                 host::why_invalid(name, text)),
                     "correct it, or remove it");
  }
  return document;
}

class LayerReader {
 public:
  LayerReader(const OwnSandbox& sandbox, const plan::PartialPlan& plan)
      : plan_(plan),
        result_{sandbox, plan.project ? plan.project->directory : plan.user.home.real} {
    const sys::Strings& argv = plan.request.argv;
    const auto is_agent = [&](const auto& word) { return sys::name_of(word) == sandbox.name; };
    argv_.assign(std::ranges::find_if(argv, is_agent), argv.end());
    start_ = result_.directory;
    for (const auto& option : host::find_options(argv_, sandbox.directory_options))
      result_.directory = sys::resolve(sys::join_path(start_, option.value)).real;
  }

  AgentLayers read() && {
    for (const Source& source : result_.sandbox.sources) {
      if (!source.options.empty()) {
        for (const auto& option :
             host::find_options(argv_, source.options, source.form == Source::Form::flag))
          read_option(source, option);
      } else if (!source.env.empty()) {
        read_variable(source);
      } else if (source.is_in_project()) {
        read_project_files(source);
      } else {
        read_files(source, source.file);
      }
    }
    return std::move(result_);
  }

 private:
  Layer& add(const Source& source, Json document, const policy::Origin& origin) {
    return result_.layers.emplace_back(
        Layer{.source = source,
              .document = std::make_shared<const Json>(std::move(document)),
              .origin = origin,
              .base = result_.directory});
  }

  /// False if there is no such file.
  bool read_file(const Source& source, const std::string& name, const sys::Resolved& file,
                 const std::string& base) {
    if (file.error == ENOENT || file.error == ENOTDIR || file.real == "/dev/null") return false;
    const policy::Origin origin{plan_.user.show(file.real)};
    Layer& layer =
        add(source, parsed_object(name, read_restricting_file(file, origin), origin), origin);
    layer.file = file.real;
    layer.base = base;
    return true;
  }

  void read_files(const Source& source, const std::string& written) {
    const sys::Resolved folder = plan_.paths.host_copy(sys::parent_of(written));
    if (policy::has_wildcard(written) && folder.exists() && !sys::can_access(folder.real, R_OK))
      read_restricting_file(folder, {plan_.user.show(folder.real)});
    sys::Strings names = host::files_named(written, plan_.paths);
    std::ranges::sort(names);
    for (const auto& name : names) {
      const sys::Resolved file = plan_.paths.host_copy(name);
      if (!read_file(source, name, file, folder.exists() ? folder.real : result_.directory))
        continue;
      // Such a file is not copied into the jail.
      if (const sys::Link* link = plan_.paths.planted_link(file)) {
        stop({name}, link->path + " is a link that a jailed command could have made",
             "put the file itself there");
      }
    }
  }

  void read_project_files(const Source& source) {
    const std::string& root = plan_.paths.project();
    if (root.empty()) return;
    sys::Strings folders;
    for (std::string folder = result_.directory; folder != root && sys::is_within(folder, root);
         folder = sys::parent_of(folder))
      folders.insert(folders.begin(), folder);
    folders.insert(folders.begin(), root);
    if (!sys::is_within(result_.directory, root)) folders.push_back(result_.directory);
    for (const auto& folder : folders)
      read_file(source, source.file, sys::resolve(sys::join_path(folder, source.file)), folder);
  }

  void read_variable(const Source& source) {
    const std::string value = plan_.paths.variable(source.env);
    if (value.empty()) return;
    const policy::Origin origin{"$" + source.env};
    add(source, source.key.empty() ? parsed_object("", value, origin) : nested(source.key, value),
        origin);
  }

  void read_option(const Source& source, const host::FoundOption& option) {
    const policy::Origin origin{sys::format("{}'s option {}", result_.sandbox.name, option.name)};
    if (!source.file.empty()) {
      read_files(source, sys::replace_all(source.file, "$VALUE", option.value));
      return;
    }
    if (source.form == Source::Form::flag) {
      if (option.value == "false") return;
      add(source, host::to_json(source.means), origin);
    } else if (source.form == Source::Form::assignment) {
      add(source, assignment(option.value), origin);
    } else if (!source.key.empty()) {
      add(source, nested(source.key, option.value), origin);
    } else if (sys::trim(option.value).starts_with('{')) {
      add(source, parsed_object("", option.value, origin), origin);
    } else {
      const sys::Resolved file = sys::resolve(sys::join_path(start_, option.value));
      if (!read_file(source, "", file, sys::parent_of(file.real))) return;
    }
    result_.layers.back().option = option.name;
    result_.layers.back().words = option.words;
  }

  const plan::PartialPlan& plan_;
  AgentLayers result_;
  /// From the agent's name on. Empty if another command runs with its profile.
  sys::Strings argv_;
  std::string start_;
};

void visit_beneath(const Json& node, const sys::Strings& key, sys::Strings& names,
                   const Visitor& visitor) {
  if (names.size() == key.size()) return visitor(node, names);
  if (!node.is_structured()) return;
  for (const auto& member : node.items()) {
    if (!policy::matches_name(key[names.size()], member.key())) continue;
    names.push_back(member.key());
    visit_beneath(member.value(), key, names, visitor);
    names.pop_back();
  }
}

}  // namespace

AgentLayers read_layers(const OwnSandbox& sandbox, const plan::PartialPlan& plan) {
  return LayerReader(sandbox, plan).read();
}

std::string read_restricting_file(const sys::Resolved& file, const policy::Origin& origin) {
  if (!file.exists() || !sys::can_access(file.real, R_OK)) {
    throw sys::Error(
        sys::format("cannot read {}: {}, so its restrictions would be lost", origin.source,
                    sys::describe_errno(file.exists() ? errno : file.error)),
        "make it readable, or remove it");
  }
  return sys::read_settings_file(file.real);
}

void stop(const policy::Origin& origin, const std::string& cause, std::string fix) {
  throw sys::Error(sys::format("cannot take over the restrictions of {}: {}", origin.source, cause),
                   std::move(fix));
}

void visit(const Json& document, const sys::Strings& key, const Visitor& visitor) {
  sys::Strings names;
  visit_beneath(document, key, names, visitor);
}

const Json* value_at(const Json& document, const sys::Strings& key) {
  const Json* node = &document;
  for (const auto& name : key) {
    const auto member = node->find(name);
    if (member == node->end()) return nullptr;
    node = &*member;
  }
  return node;
}

std::string spelling_of(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  return value.is_boolean() || value.is_number() ? value.dump() : "";
}

}  // namespace jail::restrictions
