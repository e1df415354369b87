#include "features/credentials/aws.h"

#include <nlohmann/json.hpp>

#include "features/credentials/source.h"
#include "host/distrust.h"
#include "host/document.h"
#include "sys/files.h"

namespace jail::credentials {
namespace {

sys::Strings from_process(const std::string& text) {
  const host::Json output = host::parse_loose_json(text);
  sys::Strings parts;
  for (const char* name : {"AccessKeyId", "SecretAccessKey", "SessionToken"}) {
    const bool there = output.contains(name) && output[name].is_string();
    parts.push_back(there ? output[name].get<std::string>() : "");
  }
  return parts;
}

std::string profile_of(const host::User& user) {
  const std::string profile = sys::value_of(user.environment, "AWS_PROFILE");
  return profile.empty() ? "default" : profile;
}

/// The keys of one profile in the shared credentials file or the config file.
sys::Environment values_of_profile(const std::string& text, const std::string& profile) {
  sys::Environment values;
  bool in_profile = false;
  for (const auto& raw : sys::split(trim_saved_text(text), '\n')) {
    const std::string_view line = sys::trim(raw);
    const size_t equals = line.find('=');
    if (line.starts_with('[')) {
      std::string_view name = sys::trim(line.substr(1, line.find(']') - 1));
      if (name.starts_with("profile ")) name = sys::trim(name.substr(name.find(' ')));
      in_profile = name == profile;
    } else if (in_profile && equals != std::string_view::npos) {
      values[sys::lower(sys::trim(line.substr(0, equals)))] = sys::trim(line.substr(equals + 1));
    }
  }
  return values;
}

}  // namespace

std::string aws_key_in(const std::string& text, const host::User& user) {
  const auto variable = [&](const char* name) { return sys::value_of(user.environment, name); };
  sys::Strings parts = {variable("AWS_ACCESS_KEY_ID"), text, variable("AWS_SESSION_TOKEN")};
  if (text.starts_with('{')) {
    parts = from_process(text);
  } else if (text.find_first_of("[\n") != std::string::npos) {
    sys::Environment values = values_of_profile(text, profile_of(user));
    parts = {values["aws_access_key_id"], values["aws_secret_access_key"],
             values["aws_session_token"]};
  }
  return parts[0].empty() || parts[1].empty() ? "" : sys::join(parts, "\n");
}

std::string aws_region(const host::HostPaths& paths) {
  const sys::Resolved file = paths.host_copy(
      paths.variable("AWS_CONFIG_FILE").empty() ? "~/.aws/config" : "$AWS_CONFIG_FILE");
  if (file.kind != sys::Resolved::Kind::file || host::Distrust(paths).of(file)) return "";
  const std::string region =
      values_of_profile(sys::read_settings_file(file.real), profile_of(paths.user()))["region"];
  return region.substr(0, region.find_first_of(" \t"));  // A comment may follow.
}

}  // namespace jail::credentials
