#include "features/otlp/export.h"

#include "features/credentials/source.h"
#include "features/otlp/settings.h"
#include "host/distrust.h"
#include "net/trusted_roots.h"
#include "sys/format.h"

namespace jail::otlp {
namespace {

std::string authorization_for(const plan::PartialPlan& plan, const Url& url) {
  const auto& [sources, origin] = plan.settings<Collector>().token;
  if (sources.from.empty()) return "";
  if (!url.is_https && !url.endpoint.host.is_loopback())
    origin.fail("audit.otlp_token would cross the network unencrypted", "use https in audit.otlp");
  credentials::Credential credential = sources;
  if (!credentials::find_sources(credential, plan.paths))
    origin.fail("audit.otlp_token: there is no token in " + describe(credential.from.front()),
                "provide it outside the jail, or remove the key");
  const std::string token = credentials::SecretReader(plan.paths).read(credential);
  // A token with a space has a scheme of its own, such as Basic.
  return token.find(' ') == std::string::npos ? "Bearer " + token : token;
}

sys::Strings authorities_for(const plan::PartialPlan& plan, sys::Strings files) {
  for (const char* name : {"SSL_CERT_FILE", "SSL_CERT_DIR"}) {
    for (const auto& path : sys::split(plan.paths.variable(name), ':')) {
      if (path.starts_with('/')) files.push_back(path);
    }
  }
  const host::Distrust distrust(plan.paths);
  const auto is_safe = [&](const sys::Resolved& file) {
    return !distrust.of(file) && !plan.paths.is_tainted(file);
  };
  return net::TrustedRoots(files, is_safe).read_all();
}

}  // namespace

void add_route(const plan::PartialPlan& plan, Order& order, const sys::Strings& ca_files) {
  const Url url = Url::parse(order.url);
  if (!url.is_https) return;
  order.authorities = authorities_for(plan, ca_files);
  const auto proxies = net::CompanyProxies::read(secure_getenv);
  if (const auto* company = proxies.choose(url.endpoint, net::CompanyProxies::Use::tunnel))
    order.company = *company;
}

Export::Export(const plan::PartialPlan& plan, const std::string& log)
    : url_(plan.settings<Collector>().url.value),
      is_required_(plan.settings<audit::Audit>().required.value) {
  const Url url = Url::parse(url_);
  Order order{.url = url_,
              .log = log,
              .session = plan.session,
              .user = plan.user.account.name,
              .is_required = is_required_};
  order.authorization = authorization_for(plan, url);
  add_route(plan, order);
  auto [ours, theirs] = ExporterChannel::pair();
  process_.emplace(
      sys::Spawn{.argv = {"jail", kExporterSubcommand}, .streams = {theirs.fd(), -1, -1}});
  theirs.release();
  channel_ = std::move(ours);
  channel_.send(order);
}

void Export::take_progress(ipc::Timeout timeout) {
  Progress progress{"jail's exporter has died", true};
  try {
    progress = channel_.receive(timeout).value_or(progress);
  } catch (const sys::Error& error) {
    progress.problem = error.code() == ETIMEDOUT ? "it did not answer in time" : error.what();
  }
  has_ended_ = progress.is_last;
  if (!progress.problem.empty())
    problem_ = sys::format("the collector at {} lacks records: {}", url_, progress.problem);
}

std::string Export::finish() {
  ::shutdown(channel_.fd(), SHUT_WR);
  // The limit is for each batch. A log that is not required must not hold up the user's prompt for
  // long.
  const std::chrono::seconds patience(is_required_ ? 30 : 3);
  while (!has_ended_) take_progress(patience);
  return problem_;
}

}  // namespace jail::otlp
