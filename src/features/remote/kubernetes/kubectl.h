// Runs the user's kubectl on your machine, always for one namespace of one cluster. What it prints
// comes from the cluster, and is not trusted.
#pragma once

#include "host/document.h"
#include "host/host_paths.h"

namespace jail::remote::kubernetes {

class Kubectl {
 public:
  /// A run stays with the cluster that it began on, whatever the user selects afterwards.
  struct Target {
    std::string kubeconfig;  ///< The value of KUBECONFIG.
    std::string context;     ///< Empty within a pod, where kubectl needs none.
    std::string space;       ///< The namespace.
  };

  Kubectl(host::HostPaths paths, Target target)
      : paths_(std::move(paths)), target_(std::move(target)) {}
  /// For the user's current context. Throws sys::Error if kubectl cannot be used.
  static Kubectl current(const host::HostPaths& paths, const std::string& space);

  const Target& target() const { return target_; }
  sys::Strings command(const sys::Strings& arguments) const;

  /// Returns what it prints. If it fails, throws sys::Error with "cannot ACTION: ITS MESSAGE".
  std::string run(std::string_view action, const sys::Strings& arguments,
                  std::string_view input = {}) const;
  /// Returns the object or list, or null if there is none of that name.
  host::Json get(const std::string& kind, const std::string& name_or_selector) const;
  /// Returns what the API server has made of `manifest`, or of each item of a list.
  std::vector<host::Json> create(std::string_view action, const host::Json& manifest) const;

 private:
  host::HostPaths paths_;
  Target target_;
};

/// These return the member at a JSON pointer such as "/status/phase". They give null, "" or an
/// empty list if it is missing or has another type.
const host::Json& member_at(const host::Json& object, const char* pointer);
std::string text_at(const host::Json& object, const char* pointer);
const host::Json& list_at(const host::Json& object, const char* pointer);

}  // namespace jail::remote::kubernetes
