#include "features/login/feature.h"

#include <algorithm>
#include <deque>

#include "features/login/browser.h"
#include "features/login/callback_port.h"
#include "features/login/commands.h"
#include "features/login/open_url_protocol.h"
#include "features/login/settings.h"
#include "ipc/task_channel.h"
#include "net/listener.h"
#include "supervisor/run_context.h"
#include "sys/format.h"
#include "sys/path.h"
#include "sys/task.h"

namespace jail::login {
namespace {

using namespace std::chrono_literals;

constexpr const char* kOpener = "/run/jail/bin/xdg-open";
constexpr size_t kMaxClients = 8;
constexpr size_t kMaxPerMinute = 5;
constexpr size_t kMaxShownSize = 2000;
constexpr auto kTimeToAsk = 5s;
// Some programs ask for the browser first, and start their server then.
constexpr int kLooksForServer = 30;
constexpr auto kBetweenLooks = 100ms;

/// Lets something happen kMaxPerMinute times in any minute.
class RateLimit {
 public:
  bool admit() {
    const auto now = std::chrono::steady_clock::now();
    while (!times_.empty() && now - times_.front() >= 1min) times_.pop_front();
    if (times_.size() == kMaxPerMinute) return false;
    times_.push_back(now);
    return true;
  }

 private:
  std::deque<std::chrono::steady_clock::time_point> times_;
};

/// Answers the command's requests to open a URL.
class BrowserLogin : public supervisor::RunningFeature {
 public:
  explicit BrowserLogin(const supervisor::RunContext& context)
      : context_(context),
        callback_(context.loop,
                  {.publish =
                       [this](uint16_t port) {
                         context_.egress.publish({port, port});
                       },
                   .unpublish =
                       [this](uint16_t port) {
                         if (!is_published(port)) context_.egress.unpublish(port);
                       },
                   .is_served = [this](uint16_t port) { return is_served(port); }},
                  {}),
        listener_(context.loop, context.listen(sys::name_of(kLoginSocket), SOCK_SEQPACKET),
                  [this](sys::Fd fd) {
                    if (clients_.size() < kMaxClients) clients_.spawn(serve(std::move(fd)));
                  }) {}

  void finish(supervisor::Outcome& /*outcome*/) override { callback_.close(); }

 private:
  sys::Task<> serve(sys::Fd fd) {
    ipc::TaskChannel<OpenUrlReply, OpenUrl> client(context_.loop, std::move(fd), kMaxOpenUrlSize);
    auto reading = client.receive();
    co_await sys::run_for(context_.loop, kTimeToAsk, reading);
    if (!reading.done() || reading.failed()) co_return;
    const std::optional<OpenUrl> request = co_await reading;
    if (!request) co_return;
    OpenUrlReply reply;
    try {
      co_await log_in(request->url);
    } catch (const sys::Error& error) {
      reply = sys::Error(error.what());
      tell_refusal(request->url, error);
    }
    co_await client.send(reply);
  }

  sys::Task<> log_in(std::string request) {
    const LoginUrl url = LoginUrl::parse(request);
    Login{context_.plan.total.hosts_of(kHostsKey)}.check(url.site, context_.plan.total.network);
    if (!logins_.admit()) {
      throw sys::Error(sys::format("there have been {} logins within a minute", kMaxPerMinute),
                       "wait a minute, and log in again");
    }
    // If this fails the page is not opened: its authorization code would go to whatever has that
    // port on the user's machine.
    if (url.callback_port) co_await forward(*url.callback_port);
    show_page(url);
  }

  /// What the user has published, before a login or during it, outlasts that login.
  bool is_published(uint16_t port) const {
    return std::ranges::any_of(
        context_.current_plan->total.network.publish, [port](const auto& published) {
          return published.value.host_port == port && published.value.jail_port == port;
        });
  }

  sys::Task<> forward(uint16_t port) {
    if (is_published(port)) co_return;
    for (int look = 0; !is_served(port); ++look) {
      if (look == kLooksForServer) {
        throw sys::Error(sys::format("nothing in the jail listens on its callback port, {}", port));
      }
      co_await sys::sleep(context_.loop, kBetweenLooks);
    }
    try {
      callback_.open(port);
    } catch (const sys::Error& error) {
      if (error.code() != EADDRINUSE) throw;
      throw sys::Error(sys::format("its callback port, {}, is in use on your machine", port),
                       "end the other login or program that uses that port, and log in again");
    }
  }

  void show_page(const LoginUrl& url) const {
    const uint16_t port = url.callback_port.value_or(0);
    const std::string forwarded =
        port == 0 ? "" : sys::format("port {} is forwarded until the login ends", port);
    try {
      open_in_browser(context_.current_plan->paths, url.text);
      context_.print_notice(sys::format("opening {} in your browser", url.site.host.text()),
                            {forwarded});
    } catch (const sys::Error& error) {
      const std::string tunnel =
          port == 0
              ? ""
              : sys::format("from another machine, first: ssh -L {0}:localhost:{0} HOST", port);
      context_.print_notice(sys::format("open this page yourself, as {}", error.what()),
                            {url.text, forwarded, tunnel});
    }
  }

  void tell_refusal(const std::string& request, const sys::Error& error) {
    if (!refusals_.admit()) return;
    const std::string cut = request.size() > kMaxShownSize ? " (cut short)" : "";
    context_.print_notice(sys::format("did not open a URL for the command: {}", error.what()),
                          {request.substr(0, kMaxShownSize) + cut, error.fix()});
  }

  bool is_served(uint16_t port) const {
    return has_listener(context_.jail.pid(), port) && context_.jail.owns_listener(port);
  }

  const supervisor::RunContext& context_;
  CallbackPort callback_;
  RateLimit logins_;
  RateLimit refusals_;
  sys::TaskGroup clients_;
  net::Listener listener_;
};

plan::Contribution contribute(const plan::PartialPlan& plan) {
  const auto& hosts = plan.total.hosts_of(kHostsKey);
  if (hosts.empty()) return {};
  plan::Contribution out;
  out.add_shim(sys::name_of(kOpener),
               sys::format("#!/bin/sh\nexec {} __open-url \"$@\"\n", plan::kOwnBinary),
               plan.paths.variable("PATH"), hosts.front().origin);
  out.default_variables.push_back({{"BROWSER", kOpener}, hosts.front().origin});
  return out;
}

void explain(const plan::Plan& plan, plan::Explanation& explanation) {
  const policy::Network& network = plan.total.network;
  plan::Rows& rows = explanation.under({"login", "Browser login", "kind", "host"});
  for (const auto& [pattern, origin] : plan.total.hosts_of(kHostsKey)) {
    const policy::Origin* against = network.offline.value ? &network.offline.origin : nullptr;
    if (const auto host = pattern.exact_host()) {
      const policy::Verdict verdict = network.decide({*host, pattern.port().value_or(443)});
      if (!verdict.allowed()) against = verdict.origin;
    }
    rows.push_back(against != nullptr ? plan::Row{"refuse", pattern.str(), against->str()}
                                      : plan::Row{"open", pattern.str(), origin.str()});
  }
}

std::unique_ptr<supervisor::RunningFeature> start(const supervisor::RunContext& context) {
  if (context.plan.total.hosts_of(kHostsKey).empty()) return nullptr;
  return std::make_unique<BrowserLogin>(context);
}

std::span<const cli::Subcommand> subcommands() {
  static constexpr cli::Subcommand kTable[] = {
      {"__open-url", open_url_command, nullptr},
  };
  return kTable;
}

}  // namespace

const Feature kFeature{
    .keys = keys,
    .contribute = contribute,
    .explain = explain,
    .start = start,
    .subcommands = subcommands,
};

}  // namespace jail::login
