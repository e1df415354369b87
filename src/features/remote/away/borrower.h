// The hidden control methods of a remote run's supervisor, which runs on the other machine and
// trusts home. Through them, home learns which secrets need renewing, delivers those, and connects
// to the jail's ports.
#pragma once

#include <condition_variable>
#include <mutex>

#include "features/credentials/lender.h"
#include "supervisor/session/call.h"

namespace jail::remote {

constexpr const char* kWantsMethod = "__wants";
constexpr const char* kLendMethod = "__lend";
constexpr const char* kMayPublishMethod = "__may_publish";
constexpr const char* kDialMethod = "__dial";

/// Holds the secrets that home has lent. A request for a renewal (a "want") stays listed until home
/// answers it, so a lost connection only delays it.
class Borrower final : public credentials::Lender {
 public:
  explicit Borrower(std::map<std::string, std::string> logins) : logins_(std::move(logins)) {}

  std::string read_again(const std::string& source, const std::stop_token& stop) override;
  std::string login(const std::string& name) override;
  void ask_to_refresh(const std::string& name, const credentials::RefreshWish& wish) override;
  bool is_refreshing(const std::string& name) override;

  supervisor::Json wants();
  /// `value` is "" if home has failed.
  void take(const std::string& name, bool is_login, std::string value);

 private:
  std::mutex mutex_;
  std::condition_variable_any answered_;
  std::map<std::string, std::string> logins_;
  std::map<std::string, credentials::RefreshWish> wishes_;
  std::map<std::string, std::optional<std::string>> readings_;  ///< Empty until home has answered.
};

/// `on_ready` is called just before the command starts.
std::unique_ptr<supervisor::RunningFeature> start_visit(std::shared_ptr<Borrower> borrower,
                                                        sys::Callback on_ready);
std::span<const supervisor::Method> visit_methods();

}  // namespace jail::remote
