#pragma once

#include "support/scene.h"
#include "sys/format.h"

namespace jail::test {

/// Makes an authority, ca.pem, in `folder`, and from it server.pem and server.key for `hosts`. Some
/// clients refuse a server certificate that is its own authority.
inline void make_certificates(const Scene& scene, const std::string& folder, const Strings& hosts) {
  scene.prepare(sys::format(R"(
      cd {}
      new='openssl req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256'
      $new -subj /CN=authority -keyout ca.key -out ca.pem
      $new -subj /CN=service -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key \
          -addext basicConstraints=CA:false -addext subjectAltName=DNS:{})",
                            folder, sys::join(hosts, ",DNS:")));
}

}  // namespace jail::test
