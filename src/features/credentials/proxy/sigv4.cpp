#include "features/credentials/proxy/sigv4.h"

#include <algorithm>

#include "features/credentials/proxy/form.h"
#include "sys/codec.h"
#include "sys/format.h"
#include "sys/hash.h"

namespace jail::credentials::sigv4 {
namespace {

constexpr std::string_view kAlgorithm = "AWS4-HMAC-SHA256";
constexpr const char* kTokenHeader = "x-amz-security-token";

std::string hmac(const std::string& key, std::string_view text) {
  const auto digest = sys::hmac_sha256(key, text);
  if (!digest) throw net::Failure(net::Failure::Kind::upstream, "cannot sign the request");
  return *digest;
}

/// S3 signs the path as it is sent. The others drop empty segments and escape it once more.
std::string canonical_path(const std::string& path, const std::string& service) {
  if (service == "s3" || service.starts_with("s3-") || service == "s3express") return path;
  std::string plain = "/" + sys::join(sys::split(path, '/'), "/");
  if (path.ends_with('/') && plain != "/") plain += '/';
  return sys::percent_encode(plain, "/");
}

Form query_of(const policy::Request& request) {
  return parse_form(std::string_view(request.query).substr(request.query.empty() ? 0 : 1));
}

std::string canonical_query(const policy::Request& request) {
  Form fields = query_of(request);
  for (auto& [name, value] : fields) {
    name = sys::percent_encode(name);
    value = sys::percent_encode(value);
  }
  std::ranges::sort(fields);
  sys::Strings pairs;
  for (const auto& [name, value] : fields) pairs.push_back(name + "=" + value);
  return sys::join(pairs, "&");
}

std::string canonical_headers(const proxy::HttpHead& head, const sys::Strings& names) {
  std::string text;
  for (const auto& name : names) {
    sys::Strings values = head.values(name);
    for (auto& value : values) value = sys::join(sys::split(value, ' '), " ");
    text += name + ":" + sys::join(values, ",") + "\n";
  }
  return text;
}

}  // namespace

std::optional<Claim> Claim::of(const proxy::HttpHead& head) {
  constexpr size_t kMaxSignedHeaders = 256;
  const sys::Strings values = head.values("Authorization");
  if (values.size() != 1 || !values[0].starts_with(kAlgorithm)) return std::nullopt;
  sys::Strings scope;
  sys::Strings headers;
  for (const auto& part : sys::split(values[0].substr(kAlgorithm.size()), ',')) {
    const std::string_view field = sys::trim(part);
    const std::string_view value = field.substr(field.find('=') + 1);
    if (field.starts_with("Credential=")) scope = sys::split(value, '/');
    if (field.starts_with("SignedHeaders=")) headers = sys::split(sys::lower(value), ';');
  }
  if (scope.size() != 5 || headers.size() > kMaxSignedHeaders) return std::nullopt;
  return Claim{scope[0], scope[1], scope[2], scope[3], headers};
}

bool is_listed(const sys::Strings& services, const Claim& claim, const proxy::HttpHead& head,
               const policy::Request& request, std::string_view body) {
  if (claim.service.find(':') != std::string::npos) return false;
  if (sys::contains(services, claim.service)) return true;
  // The path, a header or a compressed body could name another action than the fields do.
  if (request.path != "/" || !head.values("Content-Encoding").empty()) return false;
  sys::Strings actions = head.values("X-Amz-Target");
  for (auto& action : actions) action.erase(0, action.rfind('.') + 1);
  for (const Form& form : {query_of(request), parse_form(body)}) {
    for (const auto& [name, value] : form) {
      const std::string field = sys::lower(name);
      if (field == "action" || field == "operation") actions.push_back(value);
    }
  }
  return actions.size() == 1 && sys::contains(services, claim.service + ":" + actions[0]);
}

void sign(proxy::HttpHead& head, const policy::Request& request, Claim claim, const Key& key,
          const std::string& payload_hash) {
  const sys::Strings times = head.values("X-Amz-Date");
  if (times.size() != 1) {
    throw net::Failure(net::Failure::Kind::malformed,
                       "a signed request needs one X-Amz-Date header");
  }
  // A signature that left the host out would be good for any other.
  sys::Strings& names = claim.headers;
  names.insert(names.end(), {"host", "x-amz-date"});
  std::erase(names, kTokenHeader);
  head.erase(kTokenHeader);
  if (!key.session_token.empty()) {
    head.set(kTokenHeader, key.session_token);
    names.emplace_back(kTokenHeader);
  }
  std::erase_if(names, [&](const std::string& name) { return head.values(name).empty(); });
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());

  const std::string list = sys::join(names, ";");
  const std::string canonical =
      sys::join({head.method, canonical_path(request.path, claim.service), canonical_query(request),
                 canonical_headers(head, names), list, payload_hash},
                "\n");
  const sys::Strings scope = {claim.day, claim.region, claim.service, "aws4_request"};
  std::string signing_key = "AWS4" + key.secret;
  for (const auto& part : scope) signing_key = hmac(signing_key, part);
  const std::string statement = sys::format("{}\n{}\n{}\n{}", kAlgorithm, times[0],
                                            sys::join(scope, "/"), sys::sha256_hex(canonical));
  const std::string signature = sys::to_hex(hmac(signing_key, statement));
  head.set("Authorization",
           sys::format("{} Credential={}/{}, SignedHeaders={}, Signature={}", kAlgorithm, key.id,
                       sys::join(scope, "/"), list, signature));
}

}  // namespace jail::credentials::sigv4
