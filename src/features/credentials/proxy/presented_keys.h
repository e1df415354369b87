// Finds the credentials in a request, wherever a server could take one from, and those that a
// response hands out. It runs in the proxy process, on the command's and the server's bytes, and
// does no I/O.
#pragma once

#include "features/credentials/proxy/form.h"
#include "policy/request.h"
#include "proxy/http/head.h"

namespace jail::credentials {

struct FoundKey {
  std::string place;  ///< For people, such as "the header x-api-key".
  std::string value;
  bool logs_in = false;  ///< A one-time code, which is traded for the tokens of some account.
};

/// The keys in the headers, the cookies and the query. `more_headers` are further names, in lower
/// case, that are known to carry one.
std::vector<FoundKey> keys_in_head(const proxy::HttpHead& head, const policy::Request& request,
                                   const sys::Strings& more_headers);

/// What a request's query and body say. The body is read as JSON whatever its stated type, and as
/// a form if a server might. A name that occurs twice counts twice. Of a body that is too large to
/// ask for tokens, only the fields that hold a key are read.
struct RequestFields {
  RequestFields(const proxy::HttpHead& head, const policy::Request& request, std::string_view body);

  std::vector<FoundKey> keys;
  /// It asks for tokens in exchange for one of `keys`, as in OAuth.
  bool is_grant = false;
  /// Some other field could be a credential, by its name.
  bool has_doubtful_field = false;
  /// Every value, decoded.
  std::string values;
};

/// The tokens among the top-level members of a JSON object.
sys::Strings tokens_in_answer(const std::string& body);
/// The values of a response's cookies, and the id of an upload that it opens.
sys::Strings keys_in_response_head(const proxy::HttpHead& head);

/// Whether `value` has the form of one of jail's generated placeholders, and holds nothing else.
bool is_generated_placeholder(std::string_view value);

}  // namespace jail::credentials
