#include "features/otlp/settings.h"

#include "features/credentials/entries.h"
#include "policy/entries.h"
#include "sys/error.h"

namespace jail::otlp {
namespace {

using In = const policy::Value&;

constexpr policy::ValueType kUrlType = policy::types::string_called("_url_");

std::string collector_url(In value) {
  const std::string& text = value.string();
  try {
    if (!text.empty()) Url::parse(text);
  } catch (const sys::Error& error) {
    value.origin.fail(error.what(), error.fix());
  }
  return text;
}

/// Reads the value as `from` of a [[credential]], of which only the sources are used.
credentials::Credential token_sources(In value) {
  policy::expect_members(value, credentials::kOneSourceType.members);
  policy::Value entry = policy::parse_toml("env = 'audit_otlp_token'\nhosts = ['localhost']", "");
  entry.items.emplace_back(value).key = "from";
  return credentials::credential(entry, {});
}

constexpr policy::Key kKeys[] = {
    {
        .path = "audit.otlp",
        .type = &kUrlType,
        .description = "Also send each record to the OpenTelemetry collector at this URL, by "
                       "OTLP over HTTP. The default path is /v1/logs.",
        .tightens = policy::never,
        .bound = policy::kChecked,
        .merge =
            [](In v, policy::Policy& p) {
              put(p.sections.edit<Collector>().url, v, collector_url);
              p.sections.edit<Collector>().values["audit.otlp"] = v;
            },
    },
    {
        .path = "audit.otlp_token",
        .type = &credentials::kOneSourceType,
        .description = "Where jail reads the collector's bearer token, written like one entry of "
                       "`from` in a `credential`. The token is read once, stays outside the jail, "
                       "and needs https except on loopback.",
        .tightens = policy::never,
        .bound = policy::kChecked,
        .merge =
            [](In v, policy::Policy& p) {
              put(p.sections.edit<Collector>().token, v, token_sources);
              p.sections.edit<Collector>().values["audit.otlp_token"] = v;
            },
    },
};

}  // namespace

Url Url::parse(const std::string& text) {
  const bool is_https = text.starts_with("https://");
  const auto is_odd = [](char c) {
    return c <= ' ' || c > '~' || c == '@' || c == '?' || c == '#';
  };
  if ((!is_https && !text.starts_with("http://")) || std::ranges::any_of(text, is_odd)) {
    throw sys::Error("a collector's URL has http or https, a host and a path, and nothing else",
                     "write it as https://example.com/v1/logs, with any token in audit.otlp_token");
  }
  const std::string path = text.substr(std::min(text.find('/', text.find("//") + 2), text.size()));
  return {policy::parse_url_endpoint(text), is_https, path.size() > 1 ? path : "/v1/logs"};
}

std::span<const policy::Key> keys() { return kKeys; }

}  // namespace jail::otlp
