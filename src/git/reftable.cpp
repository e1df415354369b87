#include "git/reftable.h"

#include <zlib.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <vector>

#include "git/index_reader.h"
#include "sys/error.h"
#include "sys/format.h"
#include "sys/hash.h"

namespace jail::git {
namespace {

constexpr size_t kBlockHeaderSize = 4;
constexpr size_t kFooterFieldsSize = 44;  // After the footer's copy of the header.
constexpr size_t kRecordOverhead = 128;   // About what a map's node takes.

[[noreturn]] void table_is_damaged() { throw sys::Error("a reftable is damaged"); }

/// Takes fields from the front of some bytes, and throws at their end.
class TableFields {
 public:
  explicit TableFields(std::string_view bytes) : rest_(bytes) {}

  bool empty() const { return rest_.empty(); }

  std::string_view take(uint64_t count) {
    if (count > rest_.size()) table_is_damaged();
    const std::string_view piece = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return piece;
  }

  uint64_t number(size_t bytes) { return number_in(take(bytes)); }

  uint64_t varint() {
    uint64_t byte = number(1);
    uint64_t value = byte & 0x7f;
    while ((byte & 0x80) != 0) {
      byte = number(1);
      value = (value + 1) << 7 | (byte & 0x7f);
    }
    return value;
  }

  std::string_view text() { return take(varint()); }

 private:
  std::string_view rest_;
};

class TableParser {
 public:
  TableParser(std::string_view bytes, size_t& budget) : bytes_(bytes), budget_(budget) {}

  Reftable parse(bool with_logs) {
    const uint64_t logs_at = read_header_and_footer();
    for (size_t at = header_size_; at < bytes_.size() && bytes_[at] == 'r';) {
      const size_t size = content_size(at);
      const std::string_view content = TableFields(bytes_.substr(at + kBlockHeaderSize)).take(size);
      read_records(content, &TableParser::read_ref);
      at = bytes_.find_first_not_of('\0', at + kBlockHeaderSize + size);
    }
    size_t at = logs_at == 0 ? header_size_ : logs_at;
    while (with_logs && at < bytes_.size() && bytes_[at] == 'g') at = read_log_block(at);
    return std::move(table_);
  }

 private:
  /// Cuts the footer off, and returns the offset of the first log block.
  uint64_t read_header_and_footer() {
    TableFields header(bytes_);
    const bool is_reftable = header.take(4) == "REFT";
    const uint64_t version = header.number(1);
    if (!is_reftable || version < 1 || version > 2) table_is_damaged();
    header.number(3);
    table_.min_update_index = header.number(8);
    table_.max_update_index = header.number(8);
    table_.id_bytes = version == 2 && header.take(4) == "s256" ? 32 : 20;
    header_size_ = version == 2 ? 28 : 24;
    if (bytes_.size() < 2 * header_size_ + kFooterFieldsSize) table_is_damaged();
    TableFields footer(bytes_.substr(bytes_.size() - kFooterFieldsSize));
    bytes_.remove_suffix(header_size_ + kFooterFieldsSize);
    footer.take(24);
    return footer.number(8);
  }

  /// The length of the first block includes the file's header.
  size_t content_size(size_t at) const {
    const size_t length = TableFields(bytes_.substr(at + 1)).number(3);
    const size_t headers = kBlockHeaderSize + (at == header_size_ ? header_size_ : 0);
    if (length < headers) table_is_damaged();
    return length - headers;
  }

  /// Returns the offset of the next block.
  size_t read_log_block(size_t at) {
    uLongf size = content_size(at);
    spend(size);
    std::vector<Bytef> content(size);
    const std::string_view packed = bytes_.substr(at + kBlockHeaderSize);
    uLong used = packed.size();
    if (::uncompress2(content.data(), &size, reinterpret_cast<const Bytef*>(packed.data()),
                      &used) != Z_OK)
      table_is_damaged();
    read_records({reinterpret_cast<const char*>(content.data()), std::min(size, content.size())},
                 &TableParser::read_log);
    return at + kBlockHeaderSize + used;
  }

  using ReadValue = void (TableParser::*)(const std::string& key, uint64_t type, TableFields&);

  /// A block ends with its restart offsets, which serve only a binary search, and their count.
  void read_records(std::string_view block, ReadValue read_value) {
    if (block.size() < 2) table_is_damaged();
    const size_t trailer = 2 + 3 * TableFields(block.substr(block.size() - 2)).number(2);
    if (trailer > block.size()) table_is_damaged();
    TableFields records(block.substr(0, block.size() - trailer));
    for (std::string key; !records.empty();) {
      const uint64_t shared = records.varint();
      const uint64_t length_and_type = records.varint();
      if (shared > key.size()) table_is_damaged();
      key.resize(shared);
      key += records.take(length_and_type >> 3);
      spend(key.size() + kRecordOverhead);
      (this->*read_value)(key, length_and_type & 7, records);
    }
  }

  void read_ref(const std::string& name, uint64_t type, TableFields& fields) {
    if (type > 3) table_is_damaged();
    fields.varint();
    std::string& value = table_.refs[name];
    if (type == 1 || type == 2) value = sys::to_hex(fields.take(table_.id_bytes));
    if (type == 2) fields.take(table_.id_bytes);  // What the tag points at.
    if (type == 3) value = "ref: " + std::string(fields.text());
    spend(value.size());
  }

  void read_log(const std::string& key, uint64_t type, TableFields& fields) {
    if (key.size() < 9 || type > 1) table_is_damaged();
    const uint64_t index = ~TableFields(std::string_view(key).substr(key.size() - 8)).number(8);
    std::string& line = table_.logs[{key.substr(0, key.size() - 9), index}];
    if (type == 0) return;
    const std::string old_id = sys::to_hex(fields.take(table_.id_bytes));
    const std::string new_id = sys::to_hex(fields.take(table_.id_bytes));
    const std::string_view name = fields.text();
    const std::string_view email = fields.text();
    const uint64_t time = fields.varint();
    const int zone = static_cast<int16_t>(fields.number(2));
    const std::string_view message = fields.text();
    line = sys::format("{} {} {} <{}> {} {}{:04}\t{}", old_id, new_id, name, email, time,
                       zone < 0 ? "-" : "+", std::abs(zone), message.substr(0, message.find('\n')));
    spend(line.size());
  }

  void spend(size_t bytes) {
    if (bytes > budget_) table_is_damaged();
    budget_ -= bytes;
  }

  std::string_view bytes_;
  size_t& budget_;
  size_t header_size_ = 0;
  Reftable table_;
};

std::string table_number(uint64_t number, size_t bytes) {
  std::string text(bytes, '\0');
  for (; bytes > 0; number >>= 8) text[--bytes] = static_cast<char>(number);
  return text;
}

std::string table_varint(uint64_t number) {
  std::string text(1, static_cast<char>(number & 0x7f));
  while ((number >>= 7) != 0) text.insert(text.begin(), static_cast<char>(--number | 0x80));
  return text;
}

std::string table_text(std::string_view text) {
  return table_varint(text.size()) + std::string(text);
}

/// Takes from `line` what comes before `separator`, and the separator.
std::string_view take_until(std::string_view& line, std::string_view separator) {
  const std::string_view piece = line.substr(0, line.find(separator));
  line.remove_prefix(std::min(line.size(), piece.size() + separator.size()));
  return piece;
}

template <class T>
T number_in_log(std::string_view text, int base = 10) {
  if (text.starts_with('+')) text.remove_prefix(1);
  T number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number, base).ec != std::errc())
    table_is_damaged();
  return number;
}

std::string log_record(const Reftable::LogKey& key, std::string_view line, size_t id_bytes) {
  const std::string name = key.first + '\0' + table_number(~key.second, 8);
  const size_t type = line.empty() ? 0 : 1;
  std::string record = table_varint(0) + table_varint(name.size() << 3 | type) + name;
  if (line.empty()) return record;
  for (int ids = 0; ids < 2; ++ids) {
    const std::string_view id = take_until(line, " ");
    if (id.size() != 2 * id_bytes) table_is_damaged();
    for (size_t at = 0; at < id.size(); at += 2)
      record += static_cast<char>(number_in_log<uint8_t>(id.substr(at, 2), 16));
  }
  record += table_text(take_until(line, " <"));
  record += table_text(take_until(line, "> "));
  record += table_varint(number_in_log<uint64_t>(take_until(line, " ")));
  record += table_number(number_in_log<int16_t>(take_until(line, "\t")), 2);
  return record + table_text(std::string(line) + '\n');
}

/// A block with one record. `before` is the size of the file's header, if this is the first block.
std::string log_block(const std::string& record, size_t before) {
  const size_t headers = before + kBlockHeaderSize;
  const std::string content = record + table_number(headers, 3) + table_number(1, 2);
  uLongf size = ::compressBound(content.size());
  std::string packed(size, '\0');
  if (::compress(reinterpret_cast<Bytef*>(packed.data()), &size,
                 reinterpret_cast<const Bytef*>(content.data()), content.size()) != Z_OK)
    table_is_damaged();
  return 'g' + table_number(headers + content.size(), 3) + packed.substr(0, size);
}

}  // namespace

std::optional<Reftable> parse_reftable(std::string_view bytes, bool with_logs, size_t& budget) try {
  return TableParser(bytes, budget).parse(with_logs);
} catch (const sys::Error&) {
  return std::nullopt;
}

std::string print_reflog_table(const Reftable& table) {
  constexpr size_t kBlockSize = 4096;
  const bool is_sha256 = table.id_bytes == 32;
  const std::string header = "REFT" + table_number(is_sha256 ? 2 : 1, 1) +
                             table_number(kBlockSize, 3) + table_number(table.min_update_index, 8) +
                             table_number(table.max_update_index, 8) + (is_sha256 ? "s256" : "");
  // Within one reflog, the newest entry comes first.
  std::map<Reftable::LogKey, std::string> records;
  for (const auto& [key, line] : table.logs)
    records[{key.first, ~key.second}] = log_record(key, line, table.id_bytes);
  std::string bytes = header;
  for (const auto& [key, record] : records)
    bytes += log_block(record, bytes.size() == header.size() ? header.size() : 0);
  const std::string footer = header + std::string(kFooterFieldsSize - 4, '\0');
  const uLong sum = ::crc32_z(0, reinterpret_cast<const Bytef*>(footer.data()), footer.size());
  return bytes + footer + table_number(sum, 4);
}

}  // namespace jail::git
