#include "features/pushes/proxy/receive_pack.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "sys/error.h"
#include "sys/format.h"

namespace jail::pushes {
namespace {

constexpr size_t kLengthDigits = 4;
constexpr size_t kMaxPktLine = 65520;
/// The capability side-band allows packets of 1,000 bytes, and side-band-64k larger ones.
constexpr size_t kMaxBandData = 995;

bool is_object_id(std::string_view text) {
  return (text.size() == 40 || text.size() == 64) &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

/// As git-check-ref-format(1), so that no server can take the name for another.
bool is_ref_name(std::string_view name) {
  const auto is_barred = [](char c) {
    return static_cast<uint8_t>(c) <= ' ' ||
           std::string_view("~^:?*[\\\x7f").find(c) != std::string_view::npos;
  };
  const auto holds = [&](const char* part) { return name.find(part) != std::string_view::npos; };
  return name.starts_with("refs/") && name.size() <= kMaxRefSize &&
         std::ranges::none_of(name, is_barred) &&
         std::ranges::none_of(std::array{"..", "//", "/.", "@{", ".lock/"}, holds) &&
         !name.ends_with('/') && !name.ends_with('.') && !name.ends_with(".lock");
}

}  // namespace

std::string pkt_line(std::string_view payload) {
  return sys::format("{:04x}{}", payload.size() + kLengthDigits, payload);
}

std::optional<std::string_view> take_pkt_line(std::string_view& bytes) {
  if (bytes.size() < kLengthDigits) return std::nullopt;
  size_t size = 0;
  const char* end = bytes.data() + kLengthDigits;
  if (std::from_chars(bytes.data(), end, size, 16).ptr != end || size > kMaxPktLine ||
      (size != 0 && size <= kLengthDigits)) {
    throw sys::Error("it has a malformed pkt-line");
  }
  size = std::max(size, kLengthDigits);
  if (bytes.size() < size) return std::nullopt;
  const std::string_view line = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return line;
}

bool PushCommands::read(std::string_view body, bool last) {
  std::string_view rest = body.substr(size_);
  while (part_ != Part::pack) {
    const auto line = take_pkt_line(rest);
    if (!line && last) throw sys::Error("it is cut short");
    if (!line) return false;
    size_ += line->size();
    if (size_ > kMaxCommandBytes) throw sys::Error("its commands are over 1 MiB");
    add_line(*line);
  }
  // Only a pack may follow. "PACK" is no valid pkt-line length, so no server can read further
  // commands there.
  if (rest.size() < kPackSignature.size() && !last) return false;
  if (!rest.empty() && (updates_.empty() || !rest.starts_with(kPackSignature)))
    throw sys::Error("what follows its commands is no pack");
  return true;
}

void PushCommands::add_line(std::string_view line) {
  if (line == kFlushPacket) {
    part_ = part_ == Part::commands && has("push-options") ? Part::options : Part::pack;
    return;
  }
  line.remove_prefix(kLengthDigits);
  if (line.ends_with('\n')) line.remove_suffix(1);
  if (part_ == Part::options) {
    if (options_.size() == kMaxPushOptions || line.size() > kMaxRefSize ||
        sys::printable(line) != line) {
      throw sys::Error("its push options are too many, too long or not text");
    }
    options_.emplace_back(line);
  } else if (line.starts_with("push-cert")) {
    throw sys::Error("it is signed; push without --signed");
  } else if (!line.starts_with("shallow ") || !is_object_id(line.substr(8))) {
    add_command(line);
  }
}

void PushCommands::add_command(std::string_view line) {
  if (const size_t nul = line.find('\0'); nul != std::string_view::npos && updates_.empty()) {
    capabilities_ = sys::split(line.substr(nul + 1), ' ');
    line = line.substr(0, nul);
  }
  const size_t digits = has("object-format=sha256") ? 64 : 40;
  if (line.size() < 2 * digits + 2 || line[digits] != ' ' || line[2 * digits + 1] != ' ')
    throw sys::Error("it has a malformed command");
  RefUpdate update{std::string(line.substr(0, digits)),
                   std::string(line.substr(digits + 1, digits)),
                   std::string(line.substr(2 * digits + 2))};
  if (!is_object_id(update.old_id) || !is_object_id(update.new_id))
    throw sys::Error("it has a malformed object name");
  if (!is_ref_name(update.ref)) throw sys::Error("it has a malformed ref name");
  if (updates_.size() == kMaxUpdates)
    throw sys::Error(sys::format("it has over {} refs", kMaxUpdates));
  updates_.push_back(std::move(update));
}

std::string PushCommands::refusal(const sys::Strings& reasons) const {
  if (!has("report-status") && !has("report-status-v2")) return "";
  std::string report = pkt_line("unpack ok\n");
  for (size_t i = 0; i < updates_.size(); ++i)
    report += pkt_line(sys::format("ng {} {}\n", updates_[i].ref, reasons.at(i)));
  report += kFlushPacket;
  if (!has("side-band-64k") && !has("side-band")) return report;
  std::string bands;
  for (size_t at = 0; at < report.size(); at += kMaxBandData)
    bands += pkt_line("\1" + report.substr(at, kMaxBandData));
  return bands.append(kFlushPacket);
}

}  // namespace jail::pushes
