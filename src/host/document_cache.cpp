#include "host/document_cache.h"

#include <fcntl.h>

#include <map>
#include <mutex>
#include <nlohmann/json.hpp>

#include "sys/files.h"
#include "sys/format.h"

namespace jail::host {
namespace {

/// Smaller files are parsed anew each time, which is quick.
constexpr off_t kMinCachedSize = 8 << 10;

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
  if (!info || info->st_size < kMinCachedSize) return read();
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
