// The `kubernetes.*` keys, which describe the pod of a run with --on k8s://. They are read on your
// machine. An untrusted project can set none of them, since the pod's programs see the secrets.
#pragma once

#include <map>
#include <span>

#include "policy/key_table.h"

namespace jail::remote::kubernetes {

struct PodSettings {
  using Table = std::map<std::string, std::string>;

  std::string image;
  std::string pull_secret;
  std::string runtime_class;
  std::string seccomp_profile;
  std::string apparmor_profile;
  Table requests;
  Table limits;
  Table node_selector;
  uint32_t user = 1000;
  uint64_t keep_ms = uint64_t{24} * 3600 * 1000;
  uint64_t start_timeout_ms = uint64_t{15} * 60 * 1000;  ///< 0 for none.
};

std::span<const policy::Key> pod_keys();

}  // namespace jail::remote::kubernetes
