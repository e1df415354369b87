#pragma once

#include <string>

namespace jail::test {

/// An [[oauth]] entry for ~/.acme/login.json, whose tokens `issuer` renews and a.test takes.
inline std::string acme_login(const std::string& issuer) {
  return R"(
      [[oauth]]
      name = 'acme'
      file = '~/.acme/login.json'
      token = [
        { key = 'access', field = 'access_token', hosts = ['a.test'] },
        { key = 'refresh', field = 'refresh_token' },
      ]
      token_url = 'https://)" +
         issuer + "/token'\n";
}

}  // namespace jail::test
