#include <ctime>

#include "features/ssh/known_hosts.h"
#include "features/ssh/public_key.h"
#include "support/catch.h"
#include "support/scene.h"
#include "sys/codec.h"
#include "sys/format.h"
#include "sys/hash.h"

namespace jail::test::THIS_FILE {
namespace {

/// Keys and certificates from the real ssh-keygen.
class Keys : public Scene {
 public:
  /// Makes a key, and returns its public line.
  std::string make(const std::string& name, const std::string& type = "ed25519") const {
    return prepare(sys::format("ssh-keygen -q -N '' -t {1} -f {0}; cat {0}.pub", name, type));
  }
  /// Has the key "ca" certify the key "host".
  std::string certify(const std::string& options) const {
    return prepare("ssh-keygen -q -s ca -I label " + options + " host.pub; cat host-cert.pub");
  }
};

std::string bytes_of(const std::string& line) {
  return sys::from_base64(sys::split(line, ' ').at(1)).value_or("");
}

bool owns(const std::string& lines, const char* host, const std::string& key) {
  const auto endpoint = policy::parse_authority(host, 22);
  return endpoint && ssh::KnownHost(*endpoint, lines).owns(key, std::time(nullptr));
}

}  // namespace

TEST_CASE("ssh: known_hosts is matched by name, pattern and port") {
  const Keys keys;
  const std::string line = keys.make("host");
  const std::string key = bytes_of(line);
  for (const char* names : {"git.test", "a,GIT.test,b", "*.test", "g?t.test", " \tgit.test\t"})
    CHECK(owns(sys::format("# note\nnonsense\n{} {}", names, line), "git.test", key));
  for (const char* names :
       {"git.test.evil", "agit.test", "*.test,!git.*", "[git.test]:2222", "#git.test", "[g]it.test",
        "@odd git.test", "|1|x|y", "|1||", "@cert-authority git.test"}) {
    CAPTURE(names);
    CHECK_FALSE(owns(sys::format("{} {}", names, line), "git.test", key));
  }
  CHECK(owns("[git.test]:2222 " + line, "git.test:2222", key));
  CHECK(owns("[2001:db8::1]:2222 " + line, "[2001:db8::1]:2222", key));
  CHECK_FALSE(owns("git.test " + line, "git.test:2222", key));
  CHECK_FALSE(owns("git.test " + line, "git.test", bytes_of(keys.make("other"))));
  CHECK_FALSE(owns("git.test " + line + "@revoked * " + line, "git.test", key));
}

TEST_CASE("ssh: known_hosts takes no key without its padding, and no salt of another length") {
  const std::string line = Keys().make("host", "ecdsa -b 256");
  const std::string key = bytes_of(line);
  CHECK(owns("git.test " + line, "git.test", key));
  CHECK_FALSE(owns("git.test " + line.substr(0, line.find('=')), "git.test", key));
  for (const size_t length : {20, 8}) {
    const std::string salt(length, 's');
    const std::string hash = sys::hmac_sha1(salt, "git.test").value_or("");
    const std::string name = sys::format("|1|{}|{} ", sys::to_base64(salt), sys::to_base64(hash));
    CHECK(owns(name + line, "git.test", key) == (length == 20));
  }
}

TEST_CASE("ssh: a certificate counts only as its authority signed it") {
  const Keys keys;
  const std::string type =
      GENERATE("ed25519", "ecdsa -b 256", "ecdsa -b 384", "ecdsa -b 521", "rsa -b 2048");
  CAPTURE(type);
  const std::string authority = keys.make("ca", type);
  const std::string host = keys.make("host", type);
  const std::string lines = "@cert-authority *.test " + authority;
  const std::string good = bytes_of(keys.certify("-h -n a.test,git.test -V -1h:+1h"));
  CHECK(owns(lines, "git.test", good));
  CHECK(ssh::plain_key(good) == bytes_of(host));
  CHECK_FALSE(owns(lines, "other.test", good));
  CHECK_FALSE(owns("*.test " + authority, "git.test", good));
  CHECK_FALSE(owns(lines + "@revoked * " + authority, "git.test", good));
  CHECK_FALSE(owns(lines + "@revoked * " + host, "git.test", good));
  for (const char* options : {"-n git.test", "-h -n git.test -V -2h:-1h",
                              "-h -n git.test -V +1h:+2h", "-h -n git.test -O critical:odd"}) {
    CAPTURE(options);
    CHECK_FALSE(owns(lines, "git.test", bytes_of(keys.certify(options))));
  }
  size_t accepted = 0;
  for (size_t at = 0; at < good.size(); ++at) {
    std::string changed = good;
    changed[at] ^= 1;
    accepted += owns(lines, "git.test", changed) || owns(lines, "git.test", good.substr(0, at));
  }
  CHECK(accepted == 0);
}

}  // namespace jail::test::THIS_FILE
