#include "proxy/tls/stream.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>
#include <utility>

#include "net/claim.h"
#include "sys/error.h"

namespace jail::proxy {
namespace {

constexpr size_t kRecord = size_t{16} * 1024;
constexpr size_t kMaxWriteSize = 17 * kRecord;
constexpr size_t kRecordOverhead = 64;

}  // namespace

TlsStream::TlsStream(net::Owned<SSL> session, net::Stream& below)
    : below_(below), session_(std::move(session)) {
  attach();
}

TlsStream::TlsStream(net::Owned<SSL> session, std::unique_ptr<net::Stream> below)
    : TlsStream(std::move(session), *below) {
  owned_ = std::move(below);
}

// OpenSSL's own memory BIO would clear and copy every byte once more in each direction.
void TlsStream::attach() {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "stream");
    if (made == nullptr) throw sys::Error(net::openssl_problem());
    BIO_meth_set_read_ex(made, [](BIO* bio, char* into, size_t room, size_t* count) {
      auto& self = *static_cast<TlsStream*>(BIO_get_data(bio));
      *count = self.below_.input().copy(into, room, self.taken_);
      self.taken_ += *count;
      *count > 0 ? BIO_clear_retry_flags(bio) : BIO_set_retry_read(bio);
      return *count > 0 ? 1 : 0;
    });
    BIO_meth_set_write_ex(made, [](BIO* bio, const char* bytes, size_t size, size_t* count) {
      static_cast<TlsStream*>(BIO_get_data(bio))->unsent_.append(bytes, size);
      *count = size;
      return 1;
    });
    BIO_meth_set_ctrl(made, [](BIO* /*bio*/, int command, long /*number*/, void* /*pointer*/) {
      return command == BIO_CTRL_FLUSH ? 1L : 0L;
    });
    return made;
  }();
  BIO* bio = session_ ? BIO_new(method) : nullptr;
  if (bio == nullptr) throw sys::Error(net::openssl_problem());
  BIO_set_data(bio, this);
  BIO_set_init(bio, 1);
  SSL_set_bio(session_.get(), bio, bio);
}

void TlsStream::drop_taken() { below_.input().erase(0, std::exchange(taken_, 0)); }

sys::Task<bool> TlsStream::flush() {
  // The reader may add to unsent_ while this waits.
  const std::string bytes = std::exchange(unsent_, {});
  co_return co_await below_.write(bytes);
}

sys::Task<> TlsStream::handshake() {
  for (;;) {
    ERR_clear_error();
    const int state = SSL_get_error(session_.get(), SSL_do_handshake(session_.get()));
    drop_taken();
    std::string problem;
    if (state != SSL_ERROR_NONE && state != SSL_ERROR_WANT_READ) {
      const long verdict = SSL_get_verify_result(session_.get());
      problem =
          verdict == X509_V_OK ? net::openssl_problem() : X509_verify_cert_error_string(verdict);
    }
    bool open = co_await flush();
    if (!problem.empty()) throw sys::Error(problem);
    if (state == SSL_ERROR_NONE) co_return;
    if (open) open = co_await below_.fill();
    if (!open) throw sys::Error("the connection ended in the TLS handshake", {}, EPIPE);
  }
}

// Outside the coroutine, whose frame would keep the buffer while it waits.
int TlsStream::decrypt() {
  std::array<char, kRecord> buffer;  // NOLINT(*-member-init): SSL_read fills it.
  if (below_.input().size() > kRecord)
    input().reserve(input().size() + below_.input().size() + kRecord);
  ERR_clear_error();
  int count = 0;
  while ((count = SSL_read(session_.get(), buffer.data(), buffer.size())) > 0)
    input().append(buffer.data(), count);
  drop_taken();
  return SSL_get_error(session_.get(), count);
}

sys::Task<bool> TlsStream::fill() {
  const size_t before = input().size();
  for (;;) {
    const int state = decrypt();
    if (input().size() > before) co_return true;
    if (state == SSL_ERROR_ZERO_RETURN) co_return false;
    if (state != SSL_ERROR_WANT_READ) throw sys::Error(net::openssl_problem());
    const net::Claim claim(input());
    // Many peers close without a close_notify. HTTP's own framing tells whether a message was cut
    // short.
    const bool more = co_await below_.fill();
    if (!more) co_return false;
  }
}

sys::Task<bool> TlsStream::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t size = std::min(bytes.size(), kMaxWriteSize);
    unsent_.reserve(unsent_.size() + size + (size / kRecord + 1) * kRecordOverhead);
    if (closing_ || SSL_write(session_.get(), bytes.data(), static_cast<int>(size)) <= 0) {
      co_return false;
    }
    bytes.remove_prefix(size);
    const bool taken = co_await flush();
    if (!taken) co_return false;
  }
  co_return true;
}

sys::Task<> TlsStream::send_close_notify() {
  SSL_shutdown(session_.get());
  co_await flush();
  below_.end_output();
}

void TlsStream::end_output() {
  if (!closing_) closing_.emplace(send_close_notify()).start();
}

bool TlsStream::is_silent() {
  return decrypt() == SSL_ERROR_WANT_READ && input().empty() && below_.is_silent();
}

}  // namespace jail::proxy
