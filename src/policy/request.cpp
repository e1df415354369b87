#include "policy/request.h"

#include <algorithm>
#include <array>

#include "policy/pattern.h"
#include "sys/codec.h"

namespace jail::policy {
namespace {

/// RFC 3986, 5.2.4. Empty segments stay, as object stores tell "a//b" from "a/b".
std::string without_dot_segments(std::string_view path) {
  std::string result;
  while (!path.empty()) {
    const std::string_view segment = path.substr(0, path.find('/', 1));
    path.remove_prefix(segment.size());
    const std::string name = sys::percent_decode(segment.substr(1));
    if (name == ".." && !result.empty()) result.erase(result.rfind('/'));
    if (name != "." && name != "..") {
      result += segment;
    } else if (path.empty()) {
      result += '/';
    }
  }
  return result;
}

/// "**" is any number of segments. Backtracking returns only to the latest one, which bounds the
/// work.
bool matches_path(const std::string& pattern, const sys::Strings& segments) {
  const sys::Strings parts = sys::split(pattern, '/');
  size_t part = 0;
  std::optional<std::pair<size_t, size_t>> retry;
  for (size_t segment = 0; segment < segments.size();) {
    if (part < parts.size() && parts[part] == "**") {
      retry = {++part, segment};
    } else if (part < parts.size() && matches_name(parts[part], segments[segment])) {
      ++part;
      ++segment;
    } else if (retry) {
      part = retry->first;
      segment = ++retry->second;
    } else {
      return false;
    }
  }
  while (part < parts.size() && parts[part] == "**") ++part;
  return part == parts.size();
}

bool matches_any(const sys::Strings& patterns, const sys::Strings& segments) {
  return std::ranges::any_of(patterns, [&](auto& path) { return matches_path(path, segments); });
}

sys::Strings lowered(sys::Strings words) {
  for (std::string& word : words) word = sys::lower(word);
  return words;
}

}  // namespace

std::optional<Request> Request::parse(std::string method, std::string_view target) {
  if (!target.starts_with('/') || target.find('#') != std::string_view::npos) return std::nullopt;
  const size_t question = std::min(target.find('?'), target.size());
  Request request{.methods = {std::move(method)},
                  .path = without_dot_segments(target.substr(0, question)),
                  .query = std::string(target.substr(question))};
  for (const auto& segment : sys::split(request.path, '/')) {
    request.strict.push_back(sys::percent_decode(segment));
  }
  std::string decoded = sys::percent_decode(sys::percent_decode(request.path));
  if (decoded.find('\0') != std::string::npos) return std::nullopt;
  std::ranges::replace(decoded, '\\', '/');
  for (const auto& segment : sys::split(decoded, '/')) {
    const std::string name(sys::trim(std::string_view(segment).substr(0, segment.find(';'))));
    if (name == "." || name == "..") return std::nullopt;
    if (!name.empty()) request.lenient.push_back(name);
  }
  return request;
}

bool Scope::covers(const Endpoint& target) const {
  const auto names_it = [&](const HostPattern& pattern) {
    const auto exact = pattern.exact_host();
    return pattern.port().value_or(target.port) == target.port &&
           (pattern.is_any() || pattern.matches(target.host) ||
            (exact && exact->is_localhost() && target.host.is_localhost()));
  };
  return std::ranges::any_of(hosts, names_it) && std::ranges::none_of(spared, names_it);
}

bool Scope::matches(const Endpoint& target, const Request& request) const {
  const auto listed = [&](const std::string& method) { return sys::contains(methods, method); };
  if (!covers(target) || !(methods.empty() || std::ranges::all_of(request.methods, listed))) {
    return false;
  }
  if (graphql != Graphql::any && request.only_queries != (graphql == Graphql::query)) return false;
  return std::ranges::all_of(std::array{&request.strict, &request.lenient}, [&](auto* segments) {
    return (paths.empty() || matches_any(paths, *segments)) &&
           (except.empty() || !matches_any(lowered(except), lowered(*segments)));
  });
}

std::string Scope::str() const {
  sys::Strings words;
  if (!methods.empty()) words.push_back(sys::join(methods, ","));
  for (const auto& host : hosts) words.push_back(host.str());
  for (const auto& host : spared) words.push_back("not " + host.str());
  words.insert(words.end(), paths.begin(), paths.end());
  if (!except.empty()) words.push_back("except " + sys::join(except, " "));
  if (!aws_services.empty()) words.push_back("for " + sys::join(aws_services, " "));
  if (graphql == Graphql::query) words.emplace_back("(GraphQL queries)");
  if (graphql == Graphql::mutation) words.emplace_back("(GraphQL mutations)");
  if (asks) words.emplace_back("(asks first)");
  return sys::join(words, " ");
}

}  // namespace jail::policy
