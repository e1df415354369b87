// The certificate authorities that the user's machine trusts. The supervisor reads them from the
// user's and the system's files, for the programs in the jail and for the proxy, which has no
// files. A jailed command may have written some of those files.
#pragma once

#include <functional>
#include <string>

#include "sys/resolve.h"
#include "sys/text.h"

namespace jail::net {

constexpr const char* kSystemAuthorities = "/etc/ssl/certs";

class TrustedRoots {
 public:
  /// False for a file that a jailed command could have changed.
  using IsSafe = std::function<bool(const sys::Resolved&)>;

  /// The system's, and those in `extra`: PEM files and folders of them. Missing ones are skipped.
  TrustedRoots(const sys::Strings& extra, IsSafe is_safe);

  /// For the programs in the jail, which hold no secret: as PEM, with nothing but certificates.
  const std::string& system() const { return system_; }
  const std::string& extra() const { return extra_; }

  /// For the proxy: both, and those that the system's folder has under hashed names, each as DER.
  /// Only those from safe files.
  sys::Strings read_all() const;

 private:
  std::string system_;
  std::string extra_;
  std::string safe_;
  IsSafe is_safe_;
};

/// The file at `path`, or the entries of the folder there.
std::vector<sys::Resolved> certificate_files(const std::string& path);
/// The distribution's file of authorities.
sys::Resolved system_bundle();

/// The certificates of `pem` as a key store in Java's JKS format.
std::string java_key_store(std::string_view pem);

}  // namespace jail::net
