#include "proxy/tls/stream.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>

#include "net/claim.h"
#include "sys/error.h"

namespace jail::proxy {
namespace {

constexpr size_t kRecord = size_t{16} * 1024;
constexpr size_t kMaxWriteSize = 4 * kRecord;

}  // namespace

TlsStream::TlsStream(net::Owned<SSL> session, net::Stream& below)
    : below_(below), session_(std::move(session)) {
  net::Owned<BIO> in(BIO_new(BIO_s_mem()));
  net::Owned<BIO> out(BIO_new(BIO_s_mem()));
  if (!session_ || !in || !out) throw sys::Error(net::openssl_problem());
  SSL_set_bio(session_.get(), in.release(), out.release());
}

TlsStream::TlsStream(net::Owned<SSL> session, std::unique_ptr<net::Stream> below)
    : TlsStream(std::move(session), *below) {
  owned_ = std::move(below);
}

void TlsStream::feed() {
  std::string& bytes = below_.input();
  const int size = static_cast<int>(bytes.size());
  if (size > 0 && BIO_write(SSL_get_rbio(session_.get()), bytes.data(), size) != size) {
    throw sys::Error(net::openssl_problem());
  }
  bytes.clear();
}

sys::Task<bool> TlsStream::flush() {
  // A copy, as the reader may add to the buffer while this waits.
  BIO* out = SSL_get_wbio(session_.get());
  std::string bytes(BIO_ctrl_pending(out), '\0');
  BIO_read(out, bytes.data(), static_cast<int>(bytes.size()));
  co_return co_await below_.write(bytes);
}

sys::Task<> TlsStream::handshake() {
  for (;;) {
    feed();
    ERR_clear_error();
    const int state = SSL_get_error(session_.get(), SSL_do_handshake(session_.get()));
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
  feed();
  for (;;) {
    ERR_clear_error();
    const int count = SSL_read(session_.get(), buffer.data(), buffer.size());
    if (count <= 0) return SSL_get_error(session_.get(), count);
    input().append(buffer.data(), count);
  }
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
