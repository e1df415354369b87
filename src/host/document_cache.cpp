#include "host/document_cache.h"

#include <fcntl.h>

#include <map>
#include <mutex>
#include <nlohmann/json.hpp>

#include "host/walk.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::host {
namespace {

/// False for a file that has only just been changed. Another change within the same tick of the
/// kernel's clock would leave its ctime as it is.
bool has_settled(const struct stat& info) {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME, &now);
  const int64_t tick = info.st_ctim.tv_nsec == 0 ? 2'000'000'000 : 50'000'000;
  return nanoseconds(info.st_ctim) + tick < nanoseconds(now);
}

struct DocumentCache {
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<const Json>> documents;
};

DocumentCache& document_cache() {
  static DocumentCache cache;
  return cache;
}

}  // namespace

std::shared_ptr<const Json> shared_document(const std::string& name, const std::string& real_path) {
  const auto read = [&] { return std::make_shared<const Json>(read_document(name, real_path)); };
  const auto info = sys::stat_at(AT_FDCWD, real_path);
  if (!info || !has_settled(*info)) return read();
  const std::scoped_lock lock(document_cache().mutex);
  auto& document = document_cache().documents[sys::format(
      "{} {} {}.{} {} {}", info->st_ino, info->st_size, info->st_ctim.tv_sec, info->st_ctim.tv_nsec,
      name.ends_with(".toml"), real_path)];
  if (!document) document = read();
  return document;
}

void forget_shared_documents() {
  const std::scoped_lock lock(document_cache().mutex);
  document_cache().documents.clear();
}

}  // namespace jail::host
