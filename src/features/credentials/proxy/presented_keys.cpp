#include "features/credentials/proxy/presented_keys.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "features/credentials/proxy/bounds.h"
#include "sys/append.h"
#include "sys/codec.h"

namespace jail::credentials {
namespace {

using Words = std::initializer_list<std::string_view>;

/// A text of this length could be a key by itself. It is longer than any scheme or usual user name.
constexpr size_t kMinLoneKeySize = 20;

/// "X-Api-Key", "api_key" and "apiKey" all end in "apikey".
std::string letters_of(std::string_view name) {
  std::string letters = sys::lower(name);
  std::erase_if(letters, [](char c) { return c < 'a' || c > 'z'; });
  return letters;
}

bool ends_in(const std::string& letters, Words endings) {
  return std::ranges::any_of(endings, [&](std::string_view end) { return letters.ends_with(end); });
}

bool is_among(const std::string& letters, Words names) {
  return std::ranges::find(names, letters) != names.end();
}

bool names_a_key(std::string_view name) {
  const std::string letters = letters_of(name);
  // Google's APIs take a list of headers in "$httpHeaders", and let "upload_id" stand for a key.
  return ends_in(letters, {"key", "token", "secret", "password", "authorization", "authentication",
                           "auth", "credential", "credentials", "jwt", "assertion", "bearer",
                           "accesskeyid", "httpheaders"}) &&
         !ends_in(letters, {"idempotencykey", "websocketkey", "cachekey", "pagetoken", "nexttoken",
                            "continuationtoken", "synctoken", "clienttoken", "requesttoken"});
}

bool is_key_field(std::string_view name) {
  return is_among(letters_of(name), {"apikey", "accesstoken", "oauthtoken"});
}

void add_key(std::vector<FoundKey>& keys, const std::string& place, std::string_view value) {
  value = sys::trim(value);
  // This is what programs send for a key that is not set.
  if (value.empty() || is_among(sys::lower(value), {"undefined", "null", "none"})) return;
  keys.push_back({place, std::string(value)});
}

void add_basic_login(std::vector<FoundKey>& keys, const std::string& place,
                     std::string_view encoded) {
  const std::string login = sys::from_base64(encoded).value_or(std::string(encoded));
  const size_t colon = std::min(login.find(':'), login.size());
  // Some services take the key as the user's name.
  if (colon >= kMinLoneKeySize || colon + 1 >= login.size())
    add_key(keys, place, login.substr(0, colon));
  if (colon < login.size()) add_key(keys, place, login.substr(colon + 1));
}

/// Adds the access key id in an AWS signature.
void add_aws_signer(std::vector<FoundKey>& keys, const std::string& place, std::string_view value) {
  constexpr std::string_view kName = "credential=";
  const std::string lower = sys::lower(value);
  size_t at = lower.find(kName);
  if (at == std::string::npos) add_key(keys, place, value);
  for (; at != std::string::npos; at = lower.find(kName, at)) {
    const size_t start = at + kName.size();
    at = value.find('/', start);
    add_key(keys, place, value.substr(start, at - start));
  }
}

void add_authorization(std::vector<FoundKey>& keys, const std::string& place,
                       std::string_view value) {
  const size_t blank = std::min(value.find_first_of(" \t"), value.size());
  const std::string scheme = sys::lower(value.substr(0, blank));
  const std::string_view rest = value.substr(blank);
  if (scheme == "basic") return add_basic_login(keys, place, rest);
  if (scheme.starts_with("aws4-")) return add_aws_signer(keys, place, rest);
  const bool has_scheme = is_among(letters_of(scheme), {"bearer", "token", "key", "apikey", "oauth",
                                                        "dpop", "jwt", "githubbearer"}) &&
                          scheme.size() <= letters_of(scheme).size() + 1;
  add_key(keys, place, has_scheme ? rest : value);
}

std::string_view cookie_value(std::string_view pair) {
  std::string_view value = sys::trim(pair.substr(pair.find('=') + 1));
  if (value.size() > 1 && value.front() == '"' && value.back() == '"')
    value = value.substr(1, value.size() - 2);
  return value;
}

/// A browser can set no header on a WebSocket, so servers take "PREFIX-api-key.KEY", or a name and
/// then the key, from the list of subprotocols.
void add_subprotocols(std::vector<FoundKey>& keys, std::string_view list) {
  const std::string place = "a WebSocket subprotocol";
  bool follows_name = false;
  for (const std::string& item : sys::split(list, ',')) {
    const std::string_view protocol = sys::trim(item);
    const size_t dot = protocol.find('.');
    const bool is_name = protocol.size() < kMinLoneKeySize && names_a_key(protocol);
    if (dot != std::string_view::npos && names_a_key(protocol.substr(0, dot))) {
      add_key(keys, place, protocol.substr(dot + 1));
    } else if (follows_name || std::ranges::any_of(sys::split(protocol, '.'), [](auto& part) {
                 return part.size() >= kMinLoneKeySize + kMinLoneKeySize / 2;
               })) {
      add_key(keys, place, protocol);
    }
    follows_name = is_name;
  }
}

/// Some servers end a field at a semicolon too.
Form query_fields(std::string_view query) {
  std::string text(query.substr(query.find('?') + 1));
  std::ranges::replace(text, ';', '&');
  return parse_form(text);
}

Form fields_of_form(std::string_view body) {
  if (body.size() <= kMaxTokenMessage) return parse_form(body);
  constexpr size_t kMaxNameSize = 64;
  Form fields;
  for (size_t start = 0, end = 0; start < body.size(); start = end + 1) {
    end = std::min(body.find('&', start), body.size());
    const std::string_view field = body.substr(start, end - start);
    const size_t equals = field.substr(0, kMaxNameSize).find('=');
    if (equals != field.npos && is_key_field(sys::percent_decode(field.substr(0, equals))))
      sys::append(fields, parse_form(field));
  }
  return fields;
}

/// Collects the strings of a JSON text, each with the name of its member. Those before an error
/// count.
struct JsonStrings final : nlohmann::json::json_sax_t {
  explicit JsonStrings(std::string_view text) : only_keys(text.size() > kMaxTokenMessage) {
    nlohmann::json::sax_parse(text, this);
  }

  bool key(string_t& text) override {
    name = text;
    return true;
  }
  bool string(string_t& text) override {
    if (only_keys && (depth != 1 || !is_key_field(name))) return true;
    (depth == 1 ? top_level : nested).emplace_back(std::exchange(name, {}), text);
    return true;
  }
  bool start_object(size_t /*size*/) override { return ++depth > 0; }
  bool end_object() override { return --depth >= 0; }
  bool start_array(size_t size) override { return start_object(size); }
  bool end_array() override { return end_object(); }
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

  bool only_keys;
  Form top_level;
  Form nested;
  std::string name;
  int depth = 0;
};

}  // namespace

std::vector<FoundKey> keys_in_head(const proxy::HttpHead& head, const policy::Request& request,
                                   const sys::Strings& more_headers) {
  std::vector<FoundKey> keys;
  for (const auto& [written, value] : head.fields) {
    const std::string name = sys::lower(written);
    if (name == "proxy-authorization") continue;  // It is not passed on.
    if (name == "cookie" || name == "cookie2") {
      for (const auto& pair : sys::split(value, ';')) add_key(keys, "a cookie", cookie_value(pair));
    } else if (name == "sec-websocket-protocol") {
      add_subprotocols(keys, value);
    } else if (names_a_key(name) || sys::contains(more_headers, name) ||
               sys::lower(value.substr(0, 7)) == "bearer ") {
      add_authorization(keys, "the header " + name, value);
    }
  }
  for (const auto& [name, value] : query_fields(request.query)) {
    const std::string letters = letters_of(name);
    if (!names_a_key(name) && letters != "uploadid") continue;
    const std::string place = "the query parameter " + name;
    add_key(keys, place, letters == "xamzcredential" ? value.substr(0, value.find('/')) : value);
  }
  return keys;
}

RequestFields::RequestFields(const proxy::HttpHead& head, const policy::Request& request,
                             std::string_view body) {
  Form fields = query_fields(request.query);
  const auto note = [&](const std::string& name, const std::string& value) {
    values += value + '\n';
    has_doubtful_field = has_doubtful_field || names_a_key(name) ||
                         ends_in(letters_of(name), {"code", "verifier", "signature", "passwd"});
  };
  const JsonStrings json(body);
  sys::append(fields, json.top_level);
  for (const auto& [name, value] : json.nested) note(name, value);
  // What is sent to a model quotes all kinds of text, "&api_key=" among them.
  const std::string type = sys::lower(sys::join(head.values("Content-Type"), ""));
  if (type.empty() || type.find("form") != std::string::npos || request.path.ends_with("token"))
    sys::append(fields, fields_of_form(body));

  std::string grants;
  for (const auto& [name, value] : fields) {
    if (letters_of(name) == "granttype") grants += letters_of(value) + ' ';
  }
  const bool wants_code = grants.find("code ") != std::string::npos;
  for (const auto& [name, value] : fields) {
    const std::string letters = letters_of(name);
    const std::string place = "the field " + name;
    if (letters == "devicecode" || (letters == "code" && wants_code)) {
      keys.push_back({place, value, true});
      is_grant = true;
    } else if (letters == "refreshtoken" ||
               (!grants.empty() && is_among(letters, {"subjecttoken", "actortoken", "password",
                                                      "assertion", "clientassertion"})) ||
               (letters == "clientsecret" && grants.find("client") != std::string::npos)) {
      add_key(keys, place, value);
      is_grant = true;
    } else if (is_key_field(name)) {
      add_key(keys, place, value);
    } else {
      note(name, value);
    }
  }
  if (wants_code && std::ranges::none_of(keys, &FoundKey::logs_in))
    keys.push_back({"the field grant_type", "", true});
}

sys::Strings tokens_in_answer(const std::string& body) {
  sys::Strings tokens;
  // What lies deeper, such as a response's metadata, may be the command's own text.
  const JsonStrings json(body);
  for (const auto& [name, value] : json.top_level) {
    if (names_a_key(name) && ends_in(letters_of(name), {"token", "apikey", "jwt"}))
      tokens.push_back(value);
  }
  return tokens;
}

sys::Strings keys_in_response_head(const proxy::HttpHead& head) {
  sys::Strings keys;
  for (const auto& [written, value] : head.fields) {
    const std::string name = sys::lower(written);
    if (name == "set-cookie") {
      keys.emplace_back(cookie_value(std::string_view(value).substr(0, value.find(';'))));
    } else if (name == "location" || name.ends_with("-upload-url")) {
      for (const auto& [parameter, id] : query_fields(value)) {
        if (letters_of(parameter) == "uploadid") keys.push_back(id);
      }
    } else if (names_a_key(name) && name.ends_with("token")) {
      keys.push_back(value);
    }
  }
  return keys;
}

bool is_generated_placeholder(std::string_view value) {
  constexpr std::string_view kMark = "jailplaceholder";
  constexpr size_t kMaxHashSize = 24;
  const size_t mark = value.rfind(kMark);
  if (mark == std::string_view::npos || sys::percent_encode(value, "=") != value) return false;
  const std::string_view hash = value.substr(mark + kMark.size());
  if (hash.size() > kMaxHashSize || hash.find_first_not_of("0123456789abcdef") != hash.npos)
    return false;
  // In a JWT it stands in the place of the signature.
  const std::string_view before = value.substr(0, mark);
  return before.size() < kMinLoneKeySize ||
         (before.starts_with("eyJhbGciOiJub25l") && before.ends_with('.') &&
          std::ranges::count(before, '.') == 2);
}

}  // namespace jail::credentials
