// Takes secrets out of the responses of a host that has been sent one. It runs in the proxy
// process.
#pragma once

#include <functional>

#include "features/credentials/proxy/key_check.h"
#include "features/credentials/proxy/mask.h"
#include "proxy/http/response_filter.h"
#include "proxy/permit.h"

namespace jail::credentials {

class ResponseMask final : public proxy::ResponseFilter {
 public:
  /// `masks` and `permit` must outlive it. `check`, unless it is null, is shown the response.
  ResponseMask(const Masks& masks, proxy::Permit& permit, bool request_has_secret,
               std::unique_ptr<KeyCheck> check)
      : masks_(masks),
        permit_(permit),
        request_has_secret_(request_has_secret),
        check_(std::move(check)) {}

  /// Has the body read whole, and given to `reader` before it is masked.
  void show_first_to(std::function<void(const std::string&)> reader) {
    first_reader_ = std::move(reader);
  }

  void tell_status_to(std::function<void(int)> listener) { status_listener_ = std::move(listener); }

  void filter_head(proxy::HttpHead& head) override;
  sys::Task<bool> pass_on(proxy::HttpReader& response, net::Stream& client) override;
  sys::Task<> copy_upgraded(net::Stream& server, net::Stream& client) override;

 private:
  /// Writes the body, less the secrets and the trailers.
  sys::Task<bool> copy_body(proxy::HttpReader& response, net::Stream& client);

  const Masks& masks_;
  proxy::Permit& permit_;
  bool request_has_secret_;
  std::unique_ptr<KeyCheck> check_;
  std::function<void(const std::string&)> first_reader_;
  std::function<void(int)> status_listener_;
};

}  // namespace jail::credentials
