#include "features/pushes/proxy/forge_guard.h"

#include <algorithm>

#include "features/pushes/proxy/push_check.h"
#include "proxy/http/graphql.h"
#include "proxy/http/request_rules.h"
#include "sys/codec.h"
#include "sys/format.h"

namespace jail::pushes {
namespace {

constexpr size_t kMaxGitPath = 512;

/// Whether this is a POST to `endpoint` of some repository, and in a form that an API on the same
/// host could not take for a call of its own.
bool is_git_post(const proxy::OutgoingRequest& request, std::string_view endpoint,
                 std::string_view type) {
  const policy::Request& judged = *request.judged;
  const std::string stated = sys::join(request.reader.head().values("Content-Type"), ",");
  return judged.methods == sys::Strings{"POST"} && judged.query.empty() &&
         judged.path.ends_with(endpoint) && judged.path.size() <= kMaxGitPath &&
         sys::percent_encode(judged.path, "/+@") == judged.path &&
         (stated == type || stated == std::string(type) + "; charset=utf-8");
}

/// As in "/api/v1/". Gitea takes any JSON there, and the end of such a path can name a new file.
bool is_in_api(const policy::Request& request) {
  const auto starts_api = [](const std::string& first, const std::string& second) {
    const std::string version = sys::lower(second);
    return sys::lower(first) == "api" &&
           (version == "latest" || version.find_first_not_of("v.0123456789") == std::string::npos);
  };
  return std::ranges::adjacent_find(request.lenient, starts_api) != request.lenient.end();
}

bool is_fetch_or_lfs(const proxy::OutgoingRequest& request) {
  const auto is_lfs = [&](const char* call) {
    return is_git_post(request, sys::format(".git/info/lfs/{}", call),
                       "application/vnd.git-lfs+json");
  };
  return is_git_post(request, "/git-upload-pack", "application/x-git-upload-pack-request") ||
         (std::ranges::any_of(std::array{"objects/batch", "locks/verify", "verify"}, is_lfs) &&
          !is_in_api(*request.judged));
}

bool is_read(const policy::Request& request) {
  return std::ranges::all_of(request.methods, [](const std::string& method) {
    return method == "GET" || method == "HEAD" || method == "OPTIONS";
  });
}

/// Servers take "/graphql.json" for the same endpoint.
bool names_graphql(const policy::Request& request) {
  if (request.lenient.empty()) return false;
  const std::string name = sys::lower(request.lenient.back());
  return name == "graphql" || name == "graphql.json";
}

class ForgeGuard final : public proxy::Extension {
 public:
  ForgeGuard(sys::Loop& loop, std::vector<RuleSet> sets) : loop_(loop), sets_(std::move(sets)) {}

  sys::Task<> prepare(const proxy::OutgoingRequest& request,
                      proxy::Forwarding& forwarding) override {
    const policy::Endpoint& target = request.permit.target();
    Sets sets;
    for (const RuleSet& set : sets_) {
      if (set.hosts.covers(target)) sets.push_back(&set);
    }
    if (sets.empty()) co_return;
    if (request.judged == nullptr) throw request.permit.refuse("its requests were not inspected");
    const policy::Request& judged = *request.judged;
    const auto objector = std::ranges::find_if(sets, [&](const RuleSet* set) {
      return std::ranges::none_of(set->writes,
                                  [&](auto& one) { return one.matches(target, judged); });
    });
    const bool names_push = sys::contains(judged.lenient, "git-receive-pack");
    if (objector == sets.end() && !names_push) co_return;

    const RuleSet& objecting = **(objector == sets.end() ? sets.begin() : objector);
    proxy::HttpHead& head = request.reader.head();
    // What goes over a WebSocket is not read, and GitLab takes GraphQL that way.
    if (!head.values("Upgrade").empty()) throw refusal(request, objecting, "a WebSocket");
    head.settle_fields();
    const bool serves_git = std::ranges::all_of(
        sets, [&](const RuleSet* set) { return set->git_hosts.covers(target); });
    if (serves_git && !head.is_compressed() &&
        is_git_post(request, "/git-receive-pack", "application/x-git-receive-pack-request")) {
      co_return co_await check_push(loop_, sets, request, forwarding);
    }
    if (serves_git && is_fetch_or_lfs(request)) co_return;
    if (names_graphql(judged) && judged.methods == sys::Strings{"POST"})
      co_return co_await check_graphql(sets, request, forwarding);
    // Some servers run a mutation that comes with a GET, also a persisted one.
    const bool has_document = names_graphql(judged) && !judged.query.empty();
    if (is_read(judged) && request.reader.length() == 0U && !has_document) co_return;
    throw refusal(request, objecting, proxy::describe_request(judged));
  }

 private:
  using Sets = std::vector<const RuleSet*>;

  static net::Failure refusal(const proxy::OutgoingRequest& request, const RuleSet& set,
                              const std::string& what) {
    return request.permit.refuse(
        *request.judged, sys::format("{} could change a ref, past the rules for pushes in {}", what,
                                     sys::printable(set.origin)));
  }

  static sys::Task<> check_graphql(const Sets& sets, const proxy::OutgoingRequest& request,
                                   proxy::Forwarding& forwarding) {
    sys::Strings mutations;
    try {
      mutations = co_await proxy::read_mutations(*request.judged, request.reader, forwarding);
    } catch (const proxy::GraphqlError& error) {
      throw refusal(request, *sets.front(), sys::format("this request ({})", error.what()));
    }
    for (const RuleSet* set : sets) {
      for (const std::string& name : mutations) {
        if (!sys::contains(set->mutations, name))
          throw refusal(request, *set, "the mutation " + name.substr(0, 80));
      }
    }
  }

  sys::Loop& loop_;
  std::vector<RuleSet> sets_;
};

// NOLINTNEXTLINE(performance-unnecessary-value-param): ExtensionHook fixes the type.
std::unique_ptr<proxy::Extension> start_forge_guard(sys::Loop& loop, proxy::ServiceLink /*service*/,
                                                    std::string settings) {
  return std::make_unique<ForgeGuard>(loop,
                                      ipc::decode<std::vector<RuleSet>>({std::move(settings)}));
}

}  // namespace

const proxy::ExtensionHook kForgeGuard{kExtensionName, start_forge_guard};

}  // namespace jail::pushes
