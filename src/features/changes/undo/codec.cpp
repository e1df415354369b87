#include "features/changes/undo/codec.h"

#include "sys/error.h"
#include "sys/files.h"

namespace jail::changes::undo {
namespace {

int newest_version(std::string_view kind) { return kind == "record" || kind == "draft" ? 2 : 1; }

std::string label_of(std::string_view kind) { return "jail " + std::string(kind) + " "; }

}  // namespace

Encoder::Encoder(std::string_view kind, int file)
    : file_(file),
      version_(newest_version(kind)),
      bytes_(label_of(kind) + std::to_string(version_) + "\n") {}

void Encoder::flush() {
  sys::write_all(file_, bytes_, "a record");
  bytes_.clear();
}

void Encoder::put_number(uint64_t number) {
  for (; number >= 0x80; number >>= 7) bytes_ += static_cast<char>(number | 0x80);
  bytes_ += static_cast<char>(number);
}

void Encoder::put(const std::string& text) {
  put_number(text.size());
  bytes_ += text;
}

Decoder::Decoder(std::string_view kind, std::string_view bytes, std::string name)
    : rest_(bytes), name_(std::move(name)) {
  const std::string label = label_of(kind);
  if (!rest_.starts_with(label)) fail();
  rest_.remove_prefix(label.size());
  version_ = rest_.size() >= 2 && rest_[1] == '\n' ? rest_[0] - '0' : 0;
  if (version_ < 1 || version_ > newest_version(kind))
    throw sys::Error(name_ + " has a format that this jail does not know", "upgrade jail");
  rest_.remove_prefix(2);
}

void Decoder::fail() const { throw sys::Error(name_ + " is damaged", {}, EBADMSG); }

uint64_t Decoder::take_number() {
  uint64_t number = 0;
  for (unsigned shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(rest_.front());
    rest_.remove_prefix(1);
    number |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return number;
  }
  fail();
}

size_t Decoder::take_count() {
  const uint64_t count = take_number();
  if (count > rest_.size()) fail();
  return count;
}

void Decoder::take(std::string& text) {
  const size_t size = take_count();
  text = rest_.substr(0, size);
  rest_.remove_prefix(size);
}

}  // namespace jail::changes::undo
