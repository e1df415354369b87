#include "features/changes/draft/bases.h"

#include <fcntl.h>
#include <unistd.h>

#include <charconv>
#include <utility>

#include "features/changes/undo/codec.h"
#include "sys/files.h"

namespace jail::changes::draft {
namespace {

/// The name of the file, and of its format. Each batch in it follows its size, in kSizeDigits.
constexpr const char* kBases = "bases";
constexpr size_t kSizeDigits = 12;

}  // namespace

BaseWriter::BaseWriter(const Layout& layout)
    : file_(sys::open_at(sys::open_directory(layout.folder).get(), kBases,
                         O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600)) {}

void BaseWriter::append(std::vector<Base> bases) const {
  if (bases.empty()) return;
  undo::Encoder encoder(kBases);
  encoder(bases);
  const off_t end = sys::stat_of(file_.get()).st_size;
  try {
    sys::write_all(file_.get(),
                   sys::format("{:0{}}", encoder.bytes().size(), kSizeDigits) + encoder.bytes(),
                   "the draft's bases");
  } catch (const sys::Error&) {
    sys::check(::ftruncate(file_.get(), end), "shorten the draft's bases");
    throw;
  }
}

BaseReader::BaseReader(const Layout& layout)
    : file_(sys::try_open(AT_FDCWD, sys::join_path(layout.folder, kBases), O_RDONLY)) {}

const Base* BaseReader::find(const std::string& key) {
  // A running command may have made the change since the file was last read.
  if (file_ && !items_.contains(key)) read_more();
  const auto found = items_.find(key);
  return found != items_.end() && found->second.item.exists() ? &found->second : nullptr;
}

const std::unordered_map<std::string, Base>& BaseReader::all() {
  if (file_) read_more();
  return items_;
}

void BaseReader::read_more() {
  const auto read_at = [&](off_t offset, size_t size) {
    std::string bytes(size, '\0');
    if (::pread(file_.get(), bytes.data(), size, offset) != static_cast<ssize_t>(size))
      bytes.clear();
    return bytes;
  };
  const off_t end = sys::stat_of(file_.get()).st_size;
  for (;;) {
    const std::string digits = read_at(offset_, kSizeDigits);
    const off_t start = offset_ + static_cast<off_t>(kSizeDigits);
    off_t size = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), size);
    if (size <= 0 || size > end - start) return;  // The last batch may not be whole yet.
    const std::string bytes = read_at(start, static_cast<size_t>(size));
    std::vector<Base> bases;
    undo::Decoder(kBases, bytes, "the draft's list of bases")(bases);
    for (const Base& base : bases) items_[base.key] = {"", base.item, base.blob};
    offset_ = start + size;
  }
}

}  // namespace jail::changes::draft
