#include "features/credentials/environment.h"

#include <algorithm>
#include <array>

#include "features/credentials/placeholders.h"
#include "net/trusted_roots.h"
#include "plan/launch_spec.h"
#include "policy/pattern.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::credentials {
namespace {

using host::HostPaths;

// Each of these replaces the system's CA bundle in some family of clients.
constexpr std::array kBundleVariables = {
    "SSL_CERT_FILE", "CURL_CA_BUNDLE",    "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT",
    "AWS_CA_BUNDLE", "CARGO_HTTP_CAINFO", "NIX_SSL_CERT_FILE",  "DENO_CERT"};

}  // namespace

sys::Environment variables_inside(const plan::PartialPlan& plan, const Broker& broker) {
  const policy::Env& env = plan.total.env;
  sys::Environment inside;
  for (const auto& [name, value] : plan.user.environment) {
    const auto lets_in = [&name = name](auto& entry) {
      return policy::matches_name(entry.value, name);
    };
    if (std::ranges::any_of(env.pass, lets_in) || std::ranges::any_of(env.paths, lets_in) ||
        std::ranges::any_of(broker.expose, lets_in)) {
      inside[name] = value;
    }
  }
  for (const auto& entry : env.set) inside[entry.value.name] = entry.value.value;
  return inside;
}

void prepare_trust(Broker& broker, const HostPaths& paths, const sys::Environment& inside,
                   plan::Contribution& out) {
  const policy::Origin origin{"jail"};
  const auto note = [&](const std::string& name) {
    for (const auto& path : sys::split(paths.variable(name), ':')) {
      const std::string file = sys::join_path(host::current_directory(), path);
      // The system's folder counts anyway, and to judge its hundreds of links would slow the start.
      if (sys::normalize(file) == net::kSystemAuthorities) continue;
      if (!sys::contains(broker.ca_files, file)) broker.ca_files.push_back(file);
    }
  };
  const auto redirect = [&](const std::string& name, const char* file) {
    note(name);
    out.env.set.push_back({{name, sys::join_path(plan::kRunFolder, file)}, origin});
  };
  note("SSL_CERT_DIR");
  redirect("NODE_EXTRA_CA_CERTS", kAddedAuthorities);
  sys::Strings names(kBundleVariables.begin(), kBundleVariables.end());
  for (const auto& [name, unused] : broker.ca_variables) {
    if (!sys::contains(names, name)) names.push_back(name);
  }
  for (const auto& name : names) redirect(name, kAllAuthorities);
  out.env.set.push_back(
      {{"SYSTEM_WGETRC", sys::join_path(plan::kRunFolder, kWgetSettings)}, origin});

  const std::string options = sys::value_of(inside, "JAVA_TOOL_OPTIONS");
  const std::string store = sys::format("{} -Djavax.net.ssl.trustStore={}/{}", options,
                                        plan::kRunFolder, kJavaAuthorities);
  out.env.set.push_back({{"JAVA_TOOL_OPTIONS", std::string(sys::trim(store))}, origin});
}

}  // namespace jail::credentials
