#include "net/claim.h"

#include <cerrno>

#include "net/bounds.h"
#include "sys/error.h"

namespace jail::net {
namespace {

size_t& all_claimed() {
  static size_t bytes = 0;
  return bytes;
}

size_t room_kept_by(std::string& unfinished) {
  if (Claim::all_spent() && unfinished.size() > kSmallBuffer) {
    throw sys::Error("too much unfinished input is waiting", {}, ENOBUFS);
  }
  if (unfinished.size() <= kSmallBuffer) unfinished.shrink_to_fit();
  return unfinished.capacity();
}

}  // namespace

Claim::Claim(size_t bytes) : bytes_(bytes) { all_claimed() += bytes_; }
Claim::Claim(std::string& unfinished) : Claim(room_kept_by(unfinished)) {}
Claim::~Claim() { all_claimed() -= bytes_; }

bool Claim::all_spent() { return all_claimed() > kMaxBufferedBytes; }

size_t Claim::read_size() {
  if (all_claimed() < kMaxBufferedBytes / 32) return kLargestRead;
  return all_spent() ? kSmallBuffer : 4 * kSmallBuffer;
}

}  // namespace jail::net
