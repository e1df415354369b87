#include "proxy/http/request_rules.h"

#include <algorithm>

#include "proxy/http/graphql.h"
#include "proxy/http/method_field.h"
#include "sys/codec.h"

namespace jail::proxy {
namespace {

policy::Request normalise_request(Permit& permit, HttpHead& head) {
  auto request = policy::Request::parse(head.method, head.target);
  if (!request) {
    throw permit.refuse({{head.method}, head.target.substr(0, head.target.find_first_of("?#"))},
                        "a request's path is ambiguous, so its rules cannot be checked");
  }
  head.target = request->path + request->query;
  // Web frameworks let these headers override the request line.
  for (const char* name : {"X-HTTP-Method-Override", "X-HTTP-Method", "X-Method-Override"}) {
    for (auto& method : head.values(name)) request->methods.push_back(std::move(method));
  }
  // Symfony and Spring take one from the URL too.
  for (const auto& parameter : sys::split(sys::replace_all(request->query, "?", "&"), '&')) {
    constexpr std::string_view kOverride = "_method=";
    const std::string text = sys::percent_decode(parameter);
    if (text.starts_with(kOverride)) request->methods.push_back(text.substr(kOverride.size()));
  }
  for (const char* name : {"X-Original-URL", "X-Rewrite-URL", "X-Forwarded-Host"}) head.erase(name);
  // What follows any other upgrade could be more requests.
  if (head.tokens("Upgrade") != sys::Strings{"websocket"}) head.erase("Upgrade");
  return std::move(*request);
}

/// Whether `rule` matches in any one of the ways in which a server may read the request. A rule
/// that asks is matched like this, or another spelling would pass a wider rule without the
/// question.
bool could_match(policy::Scope rule, const policy::Endpoint& target,
                 const policy::Request& request) {
  const auto lower_all = [](sys::Strings& words) {
    for (std::string& word : words) word = sys::lower(word);
  };
  lower_all(rule.methods);
  lower_all(rule.paths);
  std::vector<sys::Strings> readings = {request.strict, request.lenient};
  // Rails takes "/deploy.json" for "/deploy". A path that `except` spells out stays left out.
  const policy::Scope left_out{.hosts = rule.hosts, .paths = rule.except};
  if (!request.lenient.empty() && (rule.except.empty() || !left_out.matches(target, request))) {
    std::string& last = readings.emplace_back(request.lenient).back();
    last.resize(std::min(last.rfind('.'), last.size()));
  }
  policy::Request reading{.only_queries = request.only_queries};
  for (sys::Strings segments : readings) {
    lower_all(segments);
    reading.strict = reading.lenient = std::move(segments);
    for (const std::string& method : request.methods) {
      reading.methods = {sys::lower(method)};
      if (rule.matches(target, reading)) return true;
    }
  }
  return false;
}

bool depends_on_graphql(const policy::Network& network, const policy::Endpoint& target,
                        policy::Request request) {
  return request.methods == sys::Strings{"POST"} &&
         std::ranges::any_of(network.rules, [&](const auto& rule) {
           request.only_queries = rule.value.graphql == policy::Scope::Graphql::query;
           return rule.value.graphql != policy::Scope::Graphql::any &&
                  rule.value.matches(target, request);
         });
}

/// Many servers also take an operation from the URL or the body of a GET, or over a WebSocket. At
/// a path that a rule names as GraphQL's, such a request counts as a POST too.
bool hides_graphql(const policy::Network& network, const policy::Endpoint& target,
                   const policy::Request& request, HttpReader& reader) {
  const bool has_room =
      !request.query.empty() || reader.length() != 0U || !reader.head().values("Upgrade").empty();
  if (!has_room || sys::contains(request.methods, "POST")) return false;
  return std::ranges::any_of(network.rules, [&](const auto& entry) {
    const policy::Scope& rule = entry.value;
    if (rule.graphql == policy::Scope::Graphql::any) return false;
    policy::Scope endpoints{.hosts = rule.hosts, .paths = rule.paths, .except = rule.except};
    // A pattern such as "/**" also covers paths that are not GraphQL's.
    std::erase_if(endpoints.paths, [](const std::string& path) { return path.ends_with('*'); });
    endpoints.paths.emplace_back("/**/graphql");
    return could_match(std::move(endpoints), target, request);
  });
}

/// Empty if the request holds only queries.
sys::Task<std::string> why_no_query(const policy::Request& request, HttpReader& reader,
                                    Forwarding& forwarding) {
  try {
    const sys::Strings mutations = co_await read_mutations(request, reader, forwarding);
    co_return mutations.empty() ? "" : "it has the mutation " + mutations.front().substr(0, 80);
  } catch (const GraphqlError& error) {
    co_return error.what();
  }
}

/// Adds the methods that the body of a POST names, if a rule could tell them from POST.
sys::Task<> add_methods_of_body(const policy::Network& network, Permit& permit, HttpReader& reader,
                                Forwarding& forwarding, policy::Request& request) {
  constexpr size_t kMaxFormSize = size_t{128} << 20;
  const auto lists_methods = [&](const auto& rule) {
    return !rule.value.methods.empty() && rule.value.covers(permit.target());
  };
  if (sys::lower(request.methods.front()) != "post" || reader.length() == 0U ||
      std::ranges::none_of(network.rules, lists_methods) ||
      !network.admits(permit.target(), request))
    co_return;
  HttpHead& head = reader.head();
  head.settle_fields();
  const std::string type = sys::join(head.values("Content-Type"), ",");
  if (!may_name_method(type)) co_return;
  if (head.is_compressed()) {
    if (sys::lower(type).find("urlencoded") == std::string::npos) co_return;
    throw permit.refuse(request, "a compressed form could name another method");
  }
  co_await forwarding.hold_body(reader, kMaxFormSize);
  if (!forwarding.body) co_return;
  for (std::string& method : methods_named_in(type, *forwarding.body)) {
    if (!sys::contains(request.methods, method)) request.methods.push_back(std::move(method));
  }
}

}  // namespace

sys::Task<JudgedRequest> judge_request(const policy::Network& network, Permit& permit,
                                       HttpReader& reader, Forwarding& forwarding) {
  const policy::Endpoint& target = permit.target();
  JudgedRequest judged{normalise_request(permit, reader.head())};
  if (!network.has_rules(target)) co_return judged;
  std::string detail;
  if (hides_graphql(network, target, judged.request, reader)) {
    judged.request.methods.emplace_back("POST");
    detail = "it could carry a GraphQL mutation; send queries as a POST of JSON";
  } else if (depends_on_graphql(network, target, judged.request)) {
    detail = co_await why_no_query(judged.request, reader, forwarding);
    judged.request.only_queries = detail.empty();
  }
  co_await add_methods_of_body(network, permit, reader, forwarding, judged.request);
  for (uint32_t index = 0; index < network.rules.size() && !judged.asks; ++index) {
    const policy::Scope& rule = network.rules[index].value;
    if (!rule.covers(target)) continue;
    if (rule.asks ? !could_match(rule, target, judged.request)
                  : judged.rule || !rule.matches(target, judged.request)) {
      continue;
    }
    judged.rule = index;
    judged.asks = rule.asks;
  }
  if (network.admits(target, judged.request)) co_return judged;
  throw permit.refuse(judged.request, "no rule allows " + describe_request(judged.request) +
                                          (detail.empty() ? "" : ": " + detail));
}

sys::Task<sys::Strings> read_mutations(const policy::Request& request, HttpReader& reader,
                                       Forwarding& forwarding) {
  HttpHead& head = reader.head();
  head.settle_fields();
  // A server would find other operations in the same bytes if it read them as a form, or in another
  // encoding. Most also take a document from the URL.
  std::string type = sys::lower(sys::join(head.values("Content-Type"), ","));
  std::erase(type, ' ');
  if ((type != "application/json" && type != "application/json;charset=utf-8") ||
      head.is_compressed()) {
    throw GraphqlError("its body is not plain application/json");
  }
  if (!request.query.empty()) throw GraphqlError("its URL has parameters");
  if (reader.length().value_or(0) > kMaxGraphqlSize) throw GraphqlError("it is over 1 MiB");
  co_await forwarding.hold_body(reader, kMaxGraphqlSize);
  co_return graphql_mutations(forwarding.body.value_or(""));
}

std::string describe_request(const policy::Request& request) {
  return sys::printable(sys::join(request.methods, " as ").substr(0, 40) + " " +
                        request.path.substr(0, 200));
}

}  // namespace jail::proxy
