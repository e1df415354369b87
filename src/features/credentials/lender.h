// Credentials that another machine has lent to this run, for --on. The supervisor holds them in
// memory only, and gets no refresh token. They come from the user's own machine and are trusted.
#pragma once

#include <map>
#include <stop_token>
#include <string>

namespace jail::credentials {

/// The command's request to a login's token endpoint, without the refresh token.
struct RefreshWish {
  std::map<std::string, std::string> fields;
  bool json = false;
};

class Lender {
 public:
  virtual ~Lender() = default;

  /// The current value of the source that SecretSource::lent names. It is for a thread beside the
  /// event loop, and waits for as long as the other machine is away.
  virtual std::string read_again(const std::string& source, const std::stop_token& stop) = 0;

  /// The JSON text of the login called `name`, or "".
  virtual std::string login(const std::string& name) = 0;
  virtual void ask_to_refresh(const std::string& name, const RefreshWish& wish) = 0;
  /// True from ask_to_refresh() until the other machine has answered.
  virtual bool is_refreshing(const std::string& name) = 0;
};

}  // namespace jail::credentials
