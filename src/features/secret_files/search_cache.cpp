#include "features/secret_files/search_cache.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <utility>

#include "sys/files.h"
#include "sys/hash.h"

namespace jail::secret_files {
namespace {

constexpr std::string_view kListingsMagic = "jail listings 1\n";
constexpr std::string_view kListingsEnding = ".listings";
constexpr size_t kWritePieceBytes = size_t{256} << 10;
constexpr size_t kResidentBytes = size_t{8} << 20;
constexpr time_t kUnusedSeconds = time_t{90} * 24 * 3600;

struct ListingsTrailer {
  uint64_t fingerprint = 0;
  uint64_t slots = 0;
};

template <class T>
std::string_view bytes_of(const T* data, size_t count) {
  return {reinterpret_cast<const char*>(data), count * sizeof(T)};
}

}  // namespace

uint64_t stable_hash(std::string_view bytes, uint64_t seed) {
  for (const unsigned char byte : bytes) seed = (seed ^ byte) * 0x100000001b3;
  return seed;
}

ListingCache::ListingCache(int folder, std::string name, uint64_t fingerprint)
    : folder_(folder),
      name_(std::move(name).append(kListingsEnding)),
      fingerprint_(fingerprint),
      has_failed_(folder < 0) {
  if (folder >= 0) map_file();
  append(kListingsMagic);
}

ListingCache::~ListingCache() {
  if (!old_.empty()) ::munmap(const_cast<char*>(old_.data()), old_.size());
  if (temporary_) ::unlinkat(folder_, temporary_name_.c_str(), 0);
}

void ListingCache::map_file() {
  const sys::Fd file = sys::try_open(folder_, name_, O_RDONLY | O_NONBLOCK);
  const size_t size = file ? static_cast<size_t>(sys::stat_of(file.get()).st_size) : 0;
  ListingsTrailer trailer;
  if (size < kListingsMagic.size() + sizeof trailer || size % alignof(Slot) != 0) return;
  const void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) return;
  old_ = {static_cast<const char*>(start), size};

  const size_t end = size - sizeof trailer;
  std::memcpy(&trailer, &old_[end], sizeof trailer);
  if (!old_.starts_with(kListingsMagic) || trailer.fingerprint != fingerprint_ ||
      trailer.slots > end / sizeof(Slot))
    return;
  old_slots_ = {reinterpret_cast<const Slot*>(&old_[end - trailer.slots * sizeof(Slot)]),
                trailer.slots};
  is_kept_.resize(old_slots_.size());
}

const ListingCache::Slot* ListingCache::find(uint64_t key) const {
  const auto slot = std::partition_point(old_slots_.begin(), old_slots_.end(),
                                         [&](const Slot& one) { return one.key < key; });
  const bool is_whole = slot != old_slots_.end() && slot->key == key &&
                        slot->offset <= old_.size() && slot->size <= old_.size() - slot->offset;
  return is_whole ? &*slot : nullptr;
}

void ListingCache::add(uint64_t key, uint64_t stamp, std::string_view listing, size_t work) {
  const std::lock_guard lock(mutex_);
  if (has_failed_) return;
  slots_.push_back({key, stamp, size_, listing.size()});
  work_ += work;
  append(listing);
}

void ListingCache::release_memory() const {
  if (old_.size() > kResidentBytes)
    ::madvise(const_cast<char*>(old_.data()), old_.size(), MADV_DONTNEED);
}

void ListingCache::append(std::string_view bytes) {
  size_ += bytes.size();
  if (unwritten_.size() + bytes.size() < kWritePieceBytes) {
    unwritten_ += bytes;
    return;
  }
  flush(std::exchange(unwritten_, {}));
  flush(bytes);
  release_memory();
}

void ListingCache::flush(std::string_view bytes) try {
  if (has_failed_) return;
  if (!temporary_) {
    temporary_name_ = ".jail-" + sys::random_hex(8);
    temporary_ = sys::open_at(folder_, temporary_name_, O_WRONLY | O_CREAT | O_EXCL, 0600);
  }
  sys::write_all(temporary_.get(), bytes, name_);
} catch (const sys::Error&) {
  has_failed_ = true;
}

void ListingCache::save() {
  // Writing the file costs about as much as reading this many folders or files again.
  const size_t cost = 16 + old_.size() / 8192;
  if (has_failed_ || work_ < cost) return;
  for (size_t i = 0; i < old_slots_.size(); ++i) {
    if (is_kept_[i] != 0) add(old_slots_[i].key, old_slots_[i].stamp, listing(old_slots_[i]), 0);
  }
  std::sort(slots_.begin(), slots_.end(), [](auto& a, auto& b) { return a.key < b.key; });
  const ListingsTrailer trailer{fingerprint_, slots_.size()};
  append(std::string(-size_ % alignof(Slot), '\0'));
  append(bytes_of(slots_.data(), slots_.size()));
  append(bytes_of(&trailer, 1));
  flush(unwritten_);
  if (has_failed_ || ::renameat(folder_, temporary_name_.c_str(), folder_, name_.c_str()) != 0)
    return;
  temporary_.reset();
  if (old_.empty()) remove_unused(folder_, kListingsEnding);
}

void remove_unused(int folder, std::string_view ending) {
  for (const auto& entry : sys::list_directory(folder)) {
    const auto info =
        entry.name.ends_with(ending) ? sys::stat_at(folder, entry.name) : std::nullopt;
    if (info && std::max(info->st_atime, info->st_mtime) + kUnusedSeconds < std::time(nullptr))
      ::unlinkat(folder, entry.name.c_str(), 0);
  }
}

}  // namespace jail::secret_files
