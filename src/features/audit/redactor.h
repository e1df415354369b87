// Removes secrets from the arguments and URLs that go into the audit log. It runs in the
// supervisor, where it holds the secrets' values. The text that it cleans is untrusted.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "plan/redactor.h"
#include "sys/text.h"

namespace jail::audit {

class Redactor {
 public:
  Redactor() = default;
  explicit Redactor(plan::Redactor patterns) : patterns_(std::move(patterns)) {}

  /// From now on `value` is replaced with $NAME. A short value is ignored, as it would match by
  /// chance.
  void add(const std::string& name, const std::string& value);
  /// The same for a secret that is read while the run goes on, and other threads clean text.
  void add_late(const std::string& name, const std::string& value);

  /// Replaces the known values, what plan::Redactor recognises, and the query and the user name and
  /// password of any URL.
  std::string clean(std::string text) const;
  sys::Strings clean(sys::Strings words) const;
  /// For a reason that jail gives, which may quote a request's path.
  std::string clean_reason(std::string text) const {
    return patterns_.sentence(without_late(std::move(text)));
  }

 private:
  struct Secret {
    std::string value;
    std::string replacement;
  };

  struct Late {
    std::mutex mutex;
    std::vector<Secret> secrets;
  };

  std::string without_late(std::string text) const;
  std::string without_values_and_queries(std::string text) const;

  plan::Redactor patterns_;
  std::vector<Secret> secrets_;  ///< Longest first.
  std::shared_ptr<Late> late_ = std::make_shared<Late>();
};

/// True for a variable that, by its name, holds a key or a password.
bool names_a_secret(std::string_view name);

}  // namespace jail::audit
