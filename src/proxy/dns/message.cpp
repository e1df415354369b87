#include "proxy/dns/message.h"

#include "net/bytes.h"

namespace jail::proxy {
namespace {

constexpr size_t kHeaderSize = 12;
constexpr size_t kMaxLabel = 63;
constexpr size_t kMaxName = 255;
constexpr uint32_t kResponse = 0x8000;
constexpr uint32_t kOpcode = 0x7800;
constexpr uint32_t kAuthoritative = 0x0400;
constexpr uint32_t kRecursionDesired = 0x0100;
constexpr uint32_t kRecursionAvailable = 0x0080;
constexpr uint32_t kInternet = 1;
constexpr uint32_t kPointer = 0xc000;
// Short, since only a recent lookup keeps a name's listeners from being evicted.
constexpr uint32_t kSecondsToLive = 5;

}  // namespace

std::optional<DnsQuery> DnsQuery::parse(std::string_view packet) {
  net::ByteReader reader(packet);
  DnsQuery query;
  query.id_ = reader.number(2);
  query.flags_ = reader.number(2);
  if ((query.flags_ & (kResponse | kOpcode)) != 0 || reader.number(2) != 1) return std::nullopt;
  reader.take(6);

  size_t size = 1;
  for (auto label = reader.counted(1); !label.empty(); label = reader.counted(1)) {
    size += label.size() + 1;
    if (label.size() > kMaxLabel || size > kMaxName) return std::nullopt;
    if (!query.name_.empty()) query.name_ += '.';
    for (const char c : label) query.name_ += c == '.' ? std::string("\\.") : std::string(1, c);
  }
  query.type_ = static_cast<Type>(reader.number(2));
  if (reader.number(2) != kInternet) return std::nullopt;
  query.question_ = packet.substr(kHeaderSize, size + 4);
  return query;
}

std::string DnsQuery::answer(Status status, const std::optional<net::Address>& address) const {
  const bool found = address && type_ == (address->is_v4() ? Type::a : Type::aaaa);
  const uint32_t flags = kResponse | kAuthoritative | kRecursionAvailable |
                         (flags_ & kRecursionDesired) | static_cast<uint32_t>(status);
  std::string packet = net::big_endian(id_, 2) + net::big_endian(flags, 2) + net::big_endian(1, 2) +
                       net::big_endian(found ? 1 : 0, 2) + net::big_endian(0, 4) + question_;
  if (found) {
    packet += net::big_endian(kPointer | kHeaderSize, 2) +
              net::big_endian(static_cast<size_t>(type_), 2) + net::big_endian(kInternet, 2) +
              net::big_endian(kSecondsToLive, 4) + net::counted(address->bytes(), 2);
  }
  return packet;
}

}  // namespace jail::proxy
