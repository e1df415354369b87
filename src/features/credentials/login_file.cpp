#include "features/credentials/login_file.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <nlohmann/json.hpp>

#include <span>
#include "features/credentials/lender.h"
#include "features/credentials/login_lock.h"
#include "host/state.h"
#include "sys/codec.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::credentials {
namespace {

constexpr int kStoreVersion = 1;
constexpr size_t kMaxKeptSize = 4096;

host::Json get(const host::Json& document, const std::string& dotted) {
  const host::Json* node = &document;
  for (const auto& name : sys::split(dotted, '.')) {
    if (!node->contains(name)) return {};
    node = &node->at(name);
  }
  return *node;
}

void put(host::Json& document, const std::string& dotted, host::Json value) {
  if (dotted.empty()) return;
  host::Json* node = &document;
  for (const auto& name : sys::split(dotted, '.')) {
    if (!node->is_object()) *node = host::Json::object();
    node = &(*node)[name];
  }
  *node = std::move(value);
}

/// Also removes the tables that this leaves empty.
void remove(host::Json& node, std::span<const std::string> key) {
  if (key.empty() || !node.is_object() || !node.contains(key[0])) return;
  host::Json& member = node[key[0]];
  remove(member, key.subspan(1));
  if (key.size() == 1 || member.empty()) node.erase(key[0]);
}

std::string print(const host::Json& document) {
  return document.dump(2, ' ', false, host::Json::error_handler_t::replace) + "\n";
}

bool is_token(const std::string& text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c > ' ' && c < '\x7f'; });
}

std::string rfc3339(time_t time) {
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&time, &parts))};
}

}  // namespace

LoginFile::LoginFile(const OauthLogin& login, const host::HostPaths& paths, bool use_host)
    : login_(login),
      paths_(paths),
      store_(sys::format("{}/logins/{}.json", sys::resolve(paths.user().state).real, login.name)),
      in_store_(sys::stat_at(AT_FDCWD, store_).has_value()) {
  if (login.file.empty()) return;
  const sys::Resolved host = paths.host_copy(login.file);
  if (use_host && paths.planted_link(host) == nullptr) host_ = host.real;
}

host::Json LoginFile::read() const {
  if (login_.lender) {
    const host::Json lent = host::parse_loose_json(login_.lender->login(login_.name));
    return lent.is_object() ? lent : host::Json::object();
  }
  const auto text = path().empty() ? std::nullopt : sys::read_file_at(AT_FDCWD, path());
  if (!text) return host::Json::object();
  // Some programs write their file in place, so a read may find it half written.
  host::Json document = host::parse_loose_json(*text);
  if (document.is_object()) {
    last_whole_ = *text;
  } else {
    document = host::parse_loose_json(last_whole_);
  }
  if (in_store_ && get(document, "version") != kStoreVersion) {
    throw sys::Error(paths_.user().show(store_) + " is damaged, or from a later version of jail",
                     "upgrade jail, or remove the file and log in again");
  }
  if (in_store_) document = get(document, "login");
  return document.is_object() ? document : host::Json::object();
}

void LoginFile::write(const host::Json& login) const {
  const sys::Fd folder = sys::open_at(AT_FDCWD, sys::parent_of(path()), O_RDONLY | O_DIRECTORY);
  const std::string name = sys::name_of(path());
  const auto before = sys::stat_at(folder.get(), name);
  sys::replace_file(
      folder.get(), name,
      print(in_store_ ? host::Json{{"version", kStoreVersion}, {"login", login}} : login));
  // The old refresh token is spent, so the new one has to outlast a power cut.
  const sys::Fd file = sys::open_at(folder.get(), name, O_RDONLY);
  if (before) std::ignore = ::fchown(file.get(), before->st_uid, before->st_gid);
  ::fsync(file.get());
  ::fsync(folder.get());
}

bool LoginFile::exists() const { return !tokens().empty(); }

std::map<std::string, std::string> LoginFile::tokens() const {
  const host::Json document = read();
  std::map<std::string, std::string> found;
  for (const auto& token : login_.tokens) {
    const host::Json value = get(document, token.key);
    if (value.is_string() && is_token(value.get<std::string>()))
      found[token.key] = value.get<std::string>();
  }
  return found;
}

std::string LoginFile::mark(const LoginToken& token) const {
  return placeholder_mark(login_.name + " " + token.key);
}

// Programs read the account and the expiry out of a JWT. Only its signature grants anything.
std::string LoginFile::placeholder(const LoginToken& token, const std::string& value) const {
  const sys::Strings parts = sys::split(value, '.');
  const bool jwt = parts.size() == 3 && parts[0].starts_with("eyJ") && parts[1].starts_with("eyJ");
  if (!jwt) return token.prefix + mark(token);
  return sys::format("{}.{}.{}", sys::to_base64(R"({"alg":"none","typ":"JOSE"})"), parts[1],
                     mark(token));
}

std::string LoginFile::with_placeholders(const std::string& inside) const {
  const auto real = tokens();
  const auto marks = [&](const auto& token) {
    return inside.find(mark(token)) != std::string::npos;
  };
  // Placeholders for a login that is gone would keep the program from asking for a new one.
  if (real.empty() && std::ranges::none_of(login_.tokens, marks)) return inside;

  const host::Json document = real.empty() ? host::Json() : read();
  host::Json result = host::parse_loose_json(inside);
  if (!result.is_object()) result = host::Json::object();
  sys::Strings keys = login_.keep;
  keys.insert(keys.end(), {login_.expires_at, login_.refreshed_at});
  for (const auto& key : keys) {
    remove(result, sys::split(key, '.'));
    if (const host::Json value = get(document, key); !value.is_null()) put(result, key, value);
  }
  for (const auto& token : login_.tokens) {
    remove(result, sys::split(token.key, '.'));
    if (real.contains(token.key)) put(result, token.key, placeholder(token, real.at(token.key)));
  }
  return result.empty() ? "" : print(result);
}

std::string LoginFile::to_lend() const {
  host::Json lent = host::parse_loose_json(with_placeholders(""));
  const auto real = tokens();
  for (const auto& token : login_.tokens) {
    if (real.contains(token.key) && token.field != "refresh_token")
      put(lent, token.key, real.at(token.key));
  }
  return real.empty() ? "" : print(lent);
}

std::optional<int64_t> LoginFile::time_left() const {
  const host::Json expiry = get(read(), login_.expires_at);
  if (!expiry.is_number_integer()) return {};
  return expiry.get<int64_t>() / 1000 - std::time(nullptr);
}

std::shared_ptr<void> LoginFile::try_lock(bool new_login) const {
  if (login_.lender)
    throw sys::Error("no login is stored on another machine", "log in on your own, without --on");
  const bool to_store = new_login || in_store_;
  if (!to_store && !exists()) throw sys::Error("there is none", "log in again");
  const std::string place = sys::parent_of(to_store ? store_ : host_);
  if (to_store) host::open_state(paths_.user(), place);
  if (::access(place.c_str(), W_OK) != 0) {
    throw sys::Error(sys::format("new tokens could not be saved in {}", paths_.user().show(place)),
                     "make that folder writable, or log in inside the jail");
  }
  const bool shared = !to_store && !login_.lock_beside.empty();
  return try_lock_login(place, shared ? paths_.host_copy(login_.lock_beside).real + ".lock" : "");
}

void LoginFile::save(const std::map<std::string, std::string>& issued,
                     std::optional<int64_t> lifetime, bool new_login) {
  host::Json document = new_login ? host::Json::object() : read();
  for (const auto& token : login_.tokens) {
    const auto value = issued.find(token.field);
    if (value != issued.end() && is_token(value->second)) put(document, token.key, value->second);
  }
  const time_t now = std::time(nullptr);
  if (lifetime) put(document, login_.expires_at, (now + *lifetime) * 1000);
  put(document, login_.refreshed_at, rfc3339(now));
  in_store_ = in_store_ || new_login;
  write(document);
}

void LoginFile::adopt(const std::string& inside) {
  const host::Json written = host::parse_loose_json(inside);
  const host::Json before = read();
  if (!in_store_ || before.empty()) return;
  host::Json document = before;
  for (const auto& key : login_.keep) {
    const host::Json value = get(written, key);
    if (!value.is_null() && print(value).size() <= kMaxKeptSize) put(document, key, value);
  }
  if (document != before) write(document);
}

}  // namespace jail::credentials
