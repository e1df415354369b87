#include "features/credentials/aws.h"

#include <nlohmann/json.hpp>

#include "host/document.h"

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

sys::Strings from_shared_file(const std::string& text, const std::string& profile) {
  sys::Environment values;
  bool in_profile = false;
  for (const auto& raw : sys::split(text, '\n')) {
    const std::string_view line = sys::trim(raw);
    const size_t equals = line.find('=');
    if (line.starts_with('[')) {
      in_profile = sys::trim(line.substr(1, line.find(']') - 1)) == profile;
    } else if (in_profile && equals != std::string_view::npos) {
      values[sys::lower(sys::trim(line.substr(0, equals)))] = sys::trim(line.substr(equals + 1));
    }
  }
  return {values["aws_access_key_id"], values["aws_secret_access_key"],
          values["aws_session_token"]};
}

}  // namespace

std::string aws_key_in(const std::string& text, const host::User& user) {
  const auto variable = [&](const char* name) { return sys::value_of(user.environment, name); };
  sys::Strings parts = {variable("AWS_ACCESS_KEY_ID"), text, variable("AWS_SESSION_TOKEN")};
  if (text.starts_with('{')) {
    parts = from_process(text);
  } else if (text.find_first_of("[\n") != std::string::npos) {
    const std::string profile = variable("AWS_PROFILE");
    parts = from_shared_file(text, profile.empty() ? "default" : profile);
  }
  return parts[0].empty() || parts[1].empty() ? "" : sys::join(parts, "\n");
}

}  // namespace jail::credentials
