// The certificate authorities that the user's machine trusts. The supervisor reads them from the
// user's and the system's files, for the programs in the jail and for the proxy, which has no
// files.
#pragma once

#include <string>

#include "sys/text.h"

namespace jail::net {

class TrustedRoots {
 public:
  /// The system's, and those in `extra`: PEM files and folders of them. Missing ones are skipped.
  explicit TrustedRoots(const sys::Strings& extra);

  /// As PEM, with nothing but certificates.
  const std::string& system() const { return system_; }
  const std::string& extra() const { return extra_; }

  /// Both, and those that the system's folder has under hashed names, each as DER.
  sys::Strings read_all() const;

 private:
  std::string system_;
  std::string extra_;
};

/// The certificates of `pem` as a key store in Java's JKS format.
std::string java_key_store(std::string_view pem);

}  // namespace jail::net
