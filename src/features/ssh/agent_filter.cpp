#include "features/ssh/agent_filter.h"

#include <algorithm>
#include <ctime>

#include "features/ssh/public_key.h"
#include "sys/error.h"

namespace jail::ssh {
namespace {

enum Request : uint8_t {
  kRemoveAllOld = 9,  // ssh-add -D still sends this one of protocol 1.
  kList = 11,
  kSign = 13,
  kAdd = 17,
  kRemove = 18,
  kRemoveAll = 19,
  kAddToken = 20,
  kRemoveToken = 21,
  kLock = 22,
  kUnlock = 23,
  kAddConstrained = 25,
  kAddTokenConstrained = 26,
  kExtension = 27,
};

constexpr std::string_view kNoKeys{"\x0c\0\0\0\0", 5};
constexpr uint32_t kRsaHashFlags = 2 | 4;
constexpr uint32_t kUserAuthRequest = 50;
constexpr std::string_view kSignatureMagic = "SSHSIG";

bool is_spent(const net::ByteReader& reader) { return reader.ok() && reader.left() == 0; }

void expect_end(const net::ByteReader& reader) {
  if (!is_spent(reader)) throw sys::Error("a malformed request to the ssh agent");
}

Ruling refuse(std::string what = {}, std::string fix = {}) {
  return {std::string(kFailure), std::move(what), std::move(fix)};
}

/// `data` is what ssh-keygen -Y sign has the agent sign.
bool is_for_git(std::string_view data) {
  net::ByteReader reader(data.substr(kSignatureMagic.size()));
  const std::string_view purpose = reader.counted(kLength);
  const std::string_view reserved = reader.counted(kLength);
  const std::string_view hash = reader.counted(kLength);
  const size_t size = reader.counted(kLength).size();
  return is_spent(reader) && purpose == "git" && reserved.empty() &&
         ((hash == "sha256" && size == 32) || (hash == "sha512" && size == 64));
}

}  // namespace

Ruling Filter::judge(std::string_view request) {
  net::ByteReader reader(request);
  switch (reader.number(1)) {
    case kList:
      expect_end(reader);
      // After a refused binding, list no keys, so that ssh does not even offer them to that server.
      return barred_ ? Ruling{std::string(kNoKeys)} : Ruling{};
    case kSign:
      return sign(reader);
    case kExtension:
      // Clients probe for others, and carry on without them.
      return reader.counted(kLength) == "session-bind@openssh.com" ? bind(reader) : refuse();
    case kRemoveAllOld:
    case kAdd:
    case kRemove:
    case kRemoveAll:
    case kAddToken:
    case kRemoveToken:
    case kLock:
    case kUnlock:
    case kAddConstrained:
    case kAddTokenConstrained:
      return refuse("to add, remove or lock keys", "run ssh-add outside the jail");
    default:
      throw sys::Error("an unknown request to the ssh agent");
  }
}

Ruling Filter::bind(net::ByteReader& request) {
  const std::string_view host_key = request.counted(kLength);
  const std::string_view id = request.counted(kLength);
  const std::string_view signature = request.counted(kLength);
  const bool forwarding = request.number(1) != 0;
  expect_end(request);

  const bool first = !barred_ && !session_;
  barred_ = true;
  if (forwarding) return refuse("to be forwarded", "use ProxyJump, and list both hosts");
  if (!first) return refuse();
  const std::string key = plain_key(host_key);
  const auto now = static_cast<uint64_t>(std::time(nullptr));
  if (std::none_of(rules_.hosts.begin(), rules_.hosts.end(),
                   [&](const KnownHost& host) { return host.owns(host_key, now); })) {
    return refuse("a login to the host with the key " + fingerprint(key),
                  "list the host in ssh.hosts, and have that key in known_hosts");
  }
  // The id is a hash over the server's key among other things, so no other server can share it.
  if (!verify(key, signature, id))
    return refuse("a login to a host whose signature was wrong, or used SHA-1");
  barred_ = false;
  session_ = {std::string(host_key), std::string(id)};
  return {};  // Pass it on: the user's agent may restrict where a key is used too.
}

Ruling Filter::sign(net::ByteReader& request) const {
  const std::string_view key = request.counted(kLength);
  const std::string_view data = request.counted(kLength);
  const uint32_t flags = request.number(4);
  expect_end(request);

  if (barred_) return refuse();
  if ((flags & ~kRsaHashFlags) != 0) return refuse("a kind of signature that jail does not know");
  if (session_) return is_login(data, key) ? Ruling{} : refuse("to sign something but the login");
  if (!data.starts_with(kSignatureMagic)) {
    return refuse("to sign for a program that did not prove which host it logs in to",
                  "use OpenSSH 8.9 or later");
  }
  if (!is_for_git(data)) return refuse("a signature that is not for git");
  return rules_.sign_commits ? Ruling{} : refuse("to sign a commit", "set ssh.sign_commits = true");
}

/// The data of a public-key login (RFC 4252, section 7), in the bound session.
bool Filter::is_login(std::string_view data, std::string_view key) const {
  net::ByteReader reader(data);
  if (!session_ || reader.counted(kLength) != session_->id) return false;
  if (reader.number(1) != kUserAuthRequest) return false;
  reader.counted(kLength);  // The account.
  if (reader.counted(kLength) != "ssh-connection") return false;
  const std::string_view method = reader.counted(kLength);
  if (reader.number(1) != 1) return false;
  reader.counted(kLength);  // The algorithm.
  if (reader.counted(kLength) != key) return false;
  if (method == "publickey-hostbound-v00@openssh.com")
    return reader.counted(kLength) == session_->host_key && is_spent(reader);
  return method == "publickey" && is_spent(reader);
}

}  // namespace jail::ssh
