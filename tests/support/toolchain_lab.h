#pragma once

#include <string>

#include "support/scene.h"

namespace jail::test {

/// A company's mirror on loopback, with a package named "greet" for each package manager.
class Mirror {
 public:
  /// With a `secret` it speaks TLS, and takes only requests with that token or password.
  explicit Mirror(const Scene& scene, const std::string& host = "mirror.corp.test",
                  const std::string& secret = "");

  const std::string& url() const { return url_; }
  /// The file of the certificate authority that its TLS needs.
  std::string ca_file() const { return folder_ + "/ca.pem"; }
  /// "host:port".
  std::string authority() const;
  /// The URL with a user and the password SECRET.
  std::string url_with_password() const;
  /// The requests since the last call, each as "PATH AUTHORIZATION" or "PATH anonymous".
  std::string take_requests() const;

 private:
  HostsEntry name_;
  std::string folder_;
  Process server_;
  std::string url_;
};

void put_on_path(Scene& scene, const std::string& folder);

/// Copies the real echo to `name`: a program that needs no interpreter.
std::string install_echo(const Scene& scene, const std::string& name);

/// Checks that `name` can be read without jail, and cannot by `jail OPTIONS... sh`.
void check_hidden(const Scene& scene, const std::string& name, const Strings& options = {});

/// The path of a program from scripts/packages/toolchains.conda. The test fails if it is missing.
std::string conda_tool(const std::string& name);

}  // namespace jail::test
