#include "features/services/service_log.h"

#include <fcntl.h>

#include <array>

#include "sys/process.h"

namespace jail::services {
namespace {

constexpr size_t kMaxLogSize = size_t{4} << 20;
constexpr int kReadsPerTurn = 16;

std::string last_bytes(int file, size_t size, size_t count) {
  std::string bytes(std::min(size, count), '\0');
  const ssize_t got =
      ::pread(file, bytes.data(), bytes.size(), static_cast<off_t>(size - bytes.size()));
  bytes.resize(std::max<ssize_t>(got, 0));
  if (size > count) bytes.erase(0, bytes.find('\n') + 1);
  return bytes;
}

}  // namespace

ServiceLog::ServiceLog(sys::Loop& loop, sys::Fd file, host::Ids owner) : file_(std::move(file)) {
  sys::Pipe pipe = sys::make_pipe();
  read_end_ = std::move(pipe.read);
  write_end_ = std::move(pipe.write);
  ::fcntl(read_end_.get(), F_SETFL, O_NONBLOCK);
  // So that the service can reopen /dev/stdout.
  std::ignore = ::fchown(write_end_.get(), owner.uid, owner.gid);
  watch_.emplace(loop, read_end_.get());
  wait();
}

void ServiceLog::wait() {
  watch_->when_readable([this] {
    catch_up();
    wait();
  });
}

void ServiceLog::catch_up() {
  std::array<char, 16384> bytes;
  for (int turn = 0; turn < kReadsPerTurn; ++turn) {
    const ssize_t count = ::read(read_end_.get(), bytes.data(), bytes.size());
    if (count <= 0) return;
    append({bytes.data(), static_cast<size_t>(count)});
  }
}

/// On a full disk the output is lost, and the service runs on.
void ServiceLog::append(std::string_view bytes) {
  std::string kept;
  if (size_ + bytes.size() > kMaxLogSize) {
    kept = last_bytes(file_.get(), size_, kMaxLogSize / 2).append(bytes);
    bytes = kept;
    if (::ftruncate(file_.get(), 0) == 0) size_ = 0;
  }
  size_ += std::max<ssize_t>(::write(file_.get(), bytes.data(), bytes.size()), 0);
}

void ServiceLog::note(const std::string& text) {
  catch_up();
  append("jail: " + text + "\n");
}

std::string ServiceLog::tail() const { return last_bytes(file_.get(), size_, 600); }

}  // namespace jail::services
