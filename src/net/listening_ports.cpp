#include "net/listening_ports.h"

#include <array>
#include <cstdio>
#include <cstring>
#include <memory>

#include "sys/format.h"
#include "sys/text.h"

namespace jail::net {
namespace {

/// Each group of eight hex digits is four bytes of the address, in this CPU's byte order.
bool takes_loopback(const std::string& digits) {
  using namespace std::string_view_literals;
  std::string bytes(digits.size() / 2, '\0');
  for (size_t at = 0; at + 8 <= digits.size(); at += 8) {
    const auto word = static_cast<uint32_t>(std::stoul(digits.substr(at, 8), nullptr, 16));
    std::memcpy(&bytes[at / 2], &word, sizeof word);
  }
  const size_t zeros = bytes.find_first_not_of('\0');
  if (zeros == std::string::npos) return true;
  const std::string_view rest = std::string_view(bytes).substr(zeros);
  return bytes == "\x7f\0\0\1"sv || (zeros == 15 && rest == "\1") ||
         (zeros == 10 && rest == "\xff\xff\x7f\0\0\1"sv);
}

}  // namespace

std::set<uint16_t> listening_ports(pid_t pid) {
  constexpr std::string_view kListening = "0A";
  std::set<uint16_t> ports;
  for (const char* table : {"tcp", "tcp6"}) {
    const std::string path = sys::format("/proc/{}/net/{}", pid, table);
    const std::unique_ptr<FILE, int (*)(FILE*)> rows(std::fopen(path.c_str(), "re"), std::fclose);
    std::array<char, 256> row{};
    while (rows && std::fgets(row.data(), row.size(), rows.get()) != nullptr) {
      // A row has a number, the local ADDRESS:PORT, the remote one and the state.
      const sys::Strings fields = sys::split(row.data(), ' ');
      if (fields.size() < 4 || fields[0] == "sl") continue;
      if (fields[3] != kListening) break;  // Listeners come first, and the rest may be many.
      const size_t colon = fields[1].find(':');
      if (takes_loopback(fields[1].substr(0, colon)))
        ports.insert(static_cast<uint16_t>(std::stoul(fields[1].substr(colon + 1), nullptr, 16)));
    }
  }
  return ports;
}

}  // namespace jail::net
