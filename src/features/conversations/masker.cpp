#include "features/conversations/masker.h"

#include <algorithm>
#include <charconv>

#include "features/secret_files/masked_copy.h"
#include "sys/codec.h"

namespace jail::conversations {
namespace {

std::string_view view_of(std::span<const char> bytes) { return {bytes.data(), bytes.size()}; }

/// Decodes JSON's escapes at every level at once, as a tool's output is often JSON within a string.
/// `starts` gets the offset in `raw` of each byte of the result, and then the size of `raw`.
std::string unescaped(std::string_view raw, std::vector<uint32_t>& starts) {
  std::string text;
  for (size_t at = 0; at < raw.size();) {
    starts.push_back(static_cast<uint32_t>(at));
    const size_t next = std::min(raw.find_first_not_of('\\', at), raw.size());
    const bool is_escape = next > at && next < raw.size();
    const size_t letter = is_escape ? std::string_view("nrtbf\"/").find(raw[next]) : raw.npos;
    unsigned unit = 0;
    if (letter != raw.npos) {
      text += "\n\r\t\b\f\"/"[letter];
      at = next + 1;
    } else if (is_escape && raw[next] == 'u' && next + 5 <= raw.size() &&
               std::from_chars(&raw[next + 1], &raw[next + 1] + 4, unit, 16).ptr ==
                   &raw[next + 1] + 4) {
      text += unit < 0x80 ? static_cast<char>(unit) : '?';
      at = next + 5;
    } else {
      text += raw[at];
      at = std::max(next, at + 1);
    }
  }
  starts.push_back(static_cast<uint32_t>(raw.size()));
  return text;
}

/// An image or a signature, in which a token's prefix occurs by chance.
bool is_encoded_blob(std::string_view text) {
  constexpr size_t kMinSize = 8192;
  if (text.starts_with("data:image/")) text.remove_prefix(std::min(text.find(','), size_t{40}) + 1);
  return text.size() >= kMinSize && std::ranges::all_of(text, [](char letter) {
           return sys::is_alphanumeric(letter) || letter == '+' || letter == '/' || letter == '=';
         });
}

}  // namespace

Masker::Masker(const plan::PartialPlan& plan, std::span<const plan::Secret> read_later)
    : Masker(plan.policy) {
  for (const auto& secret : read_later) add_known(secret.name, secret.value);
  for (const auto& secret : plan.total.secrets) add_known(secret.name, secret.value);
  for (const auto& masked : secret_files::masked_values(plan)) add_known(masked.key, masked.value);
  const policy::SecretMatcher matcher(plan.settings<policy::TextPatterns>());
  for (const auto& [name, value] : plan.user.environment) {
    if (matcher.is_secret_name(name) && matcher.is_secret(name, value)) add_known(name, value);
  }
}

void Masker::add_known(const std::string& name, const std::string& value) {
  if (value.empty()) return;
  std::vector<uint32_t> unused;
  const std::string text = unescaped(value, unused);
  if (agent_settings::is_distinctive(value)) return known_.push_back({text, 0});
  // A password such as "postgres" is also an ordinary word.
  for (const char* sign : {"=", "=\"", "='", " = ", " = \"", ": "}) {
    const std::string label = name + sign;
    known_.push_back({label + text, label.size()});
  }
}

void Masker::mask_string(std::string_view name, std::span<char> raw) const {
  std::string_view text = view_of(raw);
  if (text.size() > 64 && is_encoded_blob(text)) return;
  std::vector<uint32_t> starts;
  std::string decoded;
  if (text.find('\\') != text.npos) text = decoded = unescaped(text, starts);
  agent_settings::Spans spans = name.empty()
                                    ? finder_.in_text(text, agent_settings::Place::setting)
                                    : finder_.in_value(name, text, agent_settings::Place::setting);
  for (const auto& [known, label_size] : known_) {
    for (size_t at = text.find(known); at != text.npos; at = text.find(known, at + known.size()))
      spans.push_back({at + label_size, at + known.size()});
  }
  for (auto [begin, end] : spans) {
    if (!starts.empty()) std::tie(begin, end) = std::pair(starts[begin], starts[end]);
    for (char& byte : raw.subspan(begin, end - begin)) byte = byte == '\n' ? byte : '*';
  }
}

void Masker::mask_text(std::string& text) const { mask_string("", text); }

void Masker::mask_line(std::span<char> line) const {
  const std::string_view text = view_of(line);
  if (!sys::trim(text).starts_with('{')) return mask_string("", line);
  std::string_view name;
  size_t previous_end = 0;
  for (size_t quote = text.find('"'); quote != text.npos; quote = text.find('"', previous_end)) {
    size_t end = quote + 1;
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    end = std::min(end, text.size());
    const bool is_value = sys::trim(text.substr(previous_end, quote - previous_end)) == ":";
    const std::span<char> string = line.subspan(quote + 1, end - quote - 1);
    mask_string(is_value ? name : "", string);
    name = view_of(string);
    previous_end = end + 1;
  }
}

void Masker::mask_records(std::string& lines) const {
  for (size_t begin = 0; begin < lines.size();) {
    const size_t end = std::min(lines.find('\n', begin), lines.size());
    mask_line(std::span(lines).subspan(begin, end - begin));
    begin = end + 1;
  }
}

}  // namespace jail::conversations
