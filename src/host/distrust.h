// Tells whether a file may decide where a secret is sent. It may not if this run or any earlier one
// could have written it. The process that makes the plan uses it, on paths that the user has named;
// what they lead to is not trusted.
#pragma once

#include <optional>

#include "host/taint.h"
#include "sys/error.h"

namespace jail::host {

class Distrust {
 public:
  /// `paths` must outlive it.
  explicit Distrust(const HostPaths& paths);

  /// Empty if no jailed command could have changed the file or a link on the way to it. Otherwise
  /// the error says "a jailed command could have changed PATH", and its fix says how to go on.
  std::optional<sys::Error> of(const sys::Resolved& file) const;
  /// Like HostPaths::planted_link(), for the places that any run could write.
  const sys::Link* planted_link(const sys::Resolved& file) const;

 private:
  const HostPaths& paths_;
  TaintSearch taint_;
};

}  // namespace jail::host
