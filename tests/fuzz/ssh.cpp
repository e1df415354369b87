// Requests to the ssh-agent, and the files that say which hosts it may log in to.
#include <openssl/evp.h>

#include <memory>

#include "features/ssh/agent_filter.h"
#include "features/ssh/client_config.h"
#include "features/ssh/client_known_hosts.h"
#include "features/ssh/host_names.h"
#include "features/ssh/public_key.h"
#include "fuzz/fuzz.h"
#include "sys/codec.h"

namespace jail::fuzz::THIS_FILE {
namespace {

std::string wire(const sys::Strings& fields) {
  std::string bytes;
  for (const auto& field : fields) bytes += net::counted(field, ssh::kLength);
  return bytes;
}

/// The listed host, with a fixed key, and its signature over one session's id.
struct SshServer {
  SshServer() {
    const std::array<unsigned char, 32> secret{};
    const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> pair(
        EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, secret.data(), secret.size()),
        EVP_PKEY_free);
    const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> signer(EVP_MD_CTX_new(),
                                                                         EVP_MD_CTX_free);
    std::array<unsigned char, 64> bytes{};
    size_t size = bytes.size();
    HOLDS(EVP_PKEY_get_raw_public_key(pair.get(), bytes.data(), &size) == 1);
    key = wire({"ssh-ed25519", {bytes.begin(), bytes.begin() + size}});
    size = bytes.size();
    HOLDS(EVP_DigestSignInit(signer.get(), nullptr, nullptr, nullptr, pair.get()) == 1);
    HOLDS(EVP_DigestSign(signer.get(), bytes.data(), &size,
                         reinterpret_cast<const unsigned char*>(session.data()),
                         session.size()) == 1);
    signature = wire({"ssh-ed25519", {bytes.begin(), bytes.end()}});
    line = "git.test ssh-ed25519 " + sys::to_base64(key) + "\n";
  }

  policy::Endpoint endpoint = policy::parse_url_endpoint("https://git.test:22");
  std::string session = "session id";
  std::string key;
  std::string signature;
  std::string line;
};

const SshServer kServer;

/// The input is a connection's bytes. Only a list, a proven binding and a login in the bound
/// session may reach the host's agent.
bool ssh_agent(std::string_view input) {
  static const ssh::Rules rules{{ssh::KnownHost(kServer.endpoint, kServer.line)}};
  ssh::Filter filter(rules);
  bool bound = false;
  bool logged_in = false;
  for (net::ByteReader connection(input); connection.left() > 0;) {
    const std::string_view request = connection.counted(ssh::kLength);
    const auto ruling = attempt([&] { return filter.judge(request); });
    if (!ruling) break;
    if (ruling->answer || request == "\x0b") continue;
    if (request[0] == '\x1b') {
      HOLDS(!std::exchange(bound, true) &&
            has(request, wire({kServer.session, kServer.signature})));
    } else {
      HOLDS(bound && request[0] == '\x0d' && has(request, wire({kServer.session}) + "2"));
      logged_in = true;
    }
  }
  return logged_in;
}

std::string request_to_sign(const std::string& data) {
  return "\x0d" + wire({"key", data}) + net::big_endian(0, 4);
}

const Target kSshAgent(
    "ssh_agent", ssh_agent,
    {wire({"\x1b" +
               wire({"session-bind@openssh.com", kServer.key, kServer.session, kServer.signature}) +
               '\0',
           "\x0b",
           request_to_sign(wire({kServer.session}) + "2" +
                           wire({"git", "ssh-connection", "publickey"}) + "\x01" +
                           wire({"ssh-ed25519", "key"}))}),
     wire({request_to_sign("SSHSIG" + wire({"git", "", "sha256", std::string(32, 'h')})),
           "\x13"})});

/// The input is a key and a signature.
bool ssh_key(std::string_view input) {
  net::ByteReader reader(input);
  const std::string_view key = reader.counted(ssh::kLength);
  const std::string_view signature = reader.take(reader.left());
  if (const auto certificate = ssh::parse_host_certificate(key)) {
    HOLDS(key.starts_with(certificate->signed_part) && ssh::plain_key(key) == certificate->key);
  }
  HOLDS(ssh::fingerprint(key).starts_with("SHA256:"));
  return ssh::verify(ssh::plain_key(key), signature, kServer.session);
}

const Target kSshKey(
    "ssh_key", ssh_key,
    {wire({kServer.key}) + kServer.signature,
     wire({wire({"ssh-rsa", "\x01\0\x01"s, std::string(128, 'm')}), "rsa-sha2-256", "signature"}),
     wire({wire({"ecdsa-sha2-nistp256", "nistp256", "\x02" + std::string(32, '\0')}),
           "ecdsa-sha2-nistp256", wire({"r", "s"})}),
     wire({wire({"ssh-ed25519-cert-v01@openssh.com", "nonce", std::string(32, 'k')}) + "serial.." +
           net::big_endian(2, 4) + wire({"id", wire({"git.test"})}) + "from....until..." +
           wire({"", "", "", kServer.key, kServer.signature})})});

bool known_hosts(std::string_view input) {
  const std::string selected = ssh::select_known_hosts(std::string(input), {}, {"git.test"});
  const bool owned = ssh::KnownHost(kServer.endpoint, input).owns(kServer.key, 0);
  ssh::KnownHost(kServer.endpoint, selected).owns(kServer.key, 0);
  for (const auto& line : sys::split(selected, '\n')) HOLDS(sys::split(line, ' ').size() <= 4);
  HOLDS(!ssh::KnownHost(kServer.endpoint, std::string(input) + "\n@revoked " + kServer.line)
             .owns(kServer.key, 0));
  return owned;
}

const Target kKnownHosts("known_hosts", known_hosts,
                         {kServer.line, "@cert-authority *.test,!a.test,[b]:2 t AAAA comment\n",
                          "|1|AAAAAAAAAAAAAAAAAAAAAAAAAAA=|AAAAAAAAAAAAAAAAAAAAAAAAAAA= t AAAA\n"});

bool ssh_config(std::string_view input) {
  if (has(sys::lower(input), "include")) return false;  // It would read this machine's files.
  static const host::User user{.state = "/nonexistent"};
  static const policy::Rules nothing;
  static const host::HostPaths places(user, std::nullopt, nothing);
  static const ssh::HostFiles files{places, {nothing.filesystem, places}};
  const ssh::Config config(files, path_with(input));
  for (const auto& name : config.names()) HOLDS(!ssh::is_pattern(name));
  return !config.value("git", "hostname").empty();
}

const Target kSshConfig(
    "ssh_config", ssh_config,
    {"Host git !a *.b\n HostName = \"git.test\" # c\nMatch all\nUser 'a\\ b'\n"});

}  // namespace
}  // namespace jail::fuzz::THIS_FILE
