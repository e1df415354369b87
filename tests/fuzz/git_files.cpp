// The filter that takes credentials out of git's configuration, and the bitmaps of a split index.
#include <algorithm>
#include <array>

#include "features/changes/undo/config_credentials.h"
#include "fuzz/fuzz.h"
#include "git/index_reader.h"
#include "git/keys.h"
#include "net/bytes.h"

namespace jail::fuzz::THIS_FILE {
namespace {

/// Replaces each "$", "%" and "&" by a credential in another form. The secret is always "$".
std::string with_credentials(std::string_view input) {
  constexpr size_t kMaxPlanted = 16;  // Each one has the text parsed anew.
  constexpr std::array kForms = {" https://me:$@a.test/ ", "\n\n[http]\nextraHeader = $\n",
                                 "\n\n[a]\nb = c # d = e, password = $\n"};
  std::string text;
  size_t planted = 0;
  for (const char c : input) {
    const size_t form = std::string_view("$%&").find(c);
    if (form == std::string_view::npos) {
      text += c;
    } else if (planted++ < kMaxPlanted) {
      text += kForms[form];
    }
  }
  return text;
}

bool filters_config(const std::string& text) {
  const std::string shown = git::config_without_credentials(text);
  HOLDS(!has(shown, "$"));
  const auto before = git::settings_in(text);
  if (!before) return false;
  const auto after = git::settings_in(shown);
  HOLDS(after && git::config_without_credentials(shown) == shown);
  for (const auto& [key, values] : git::changes_between(*before, *after)) {
    HOLDS(before->contains(key));
    HOLDS(std::ranges::any_of(before->at(key), [&name = key](const std::string& value) {
      return git::without_credentials(name, value) != value;
    }));
  }
  const std::string stored = changes::undo::config_to_keep(text);
  HOLDS(!has(stored, "$") && git::parse_config(stored));
  return true;
}

/// Reads `input` as a bitmap, and then its words as the bits of one, in git's EWAH form.
void check_bitmap(std::string_view input) {
  std::string_view rest = input;
  HOLDS(git::take_bitmap(rest).size() <= git::number_in(input.substr(0, 4)));

  std::vector<bool> bits;
  std::string words;
  for (rest = input; rest.size() >= 8; rest.remove_prefix(8)) {
    const uint64_t word = git::number_in(rest.substr(0, 8));
    // A marker word gives a run of equal words, and says that one literal word follows.
    const uint64_t run = word >> 1 & 3;
    words += net::big_endian(uint64_t{1} << 33 | run << 1 | (word & 1), 8);
    words += rest.substr(0, 8);
    bits.resize(bits.size() + run * 64, (word & 1) != 0);
    for (int bit = 0; bit < 64; ++bit) bits.push_back((word >> bit & 1) != 0);
  }
  bits.resize(bits.size() - std::min(bits.size(), rest.size()));
  const std::string encoded =
      net::big_endian(bits.size(), 4) + net::big_endian(words.size() / 8, 4) + words + "lastnext";
  rest = encoded;
  HOLDS(git::take_bitmap(rest) == bits && rest == "next");
}

/// A bitmap starts with its size, so with a NUL, which no configuration has.
bool git_files(std::string_view input) {
  if (!input.starts_with('\0')) return filters_config(with_credentials(input));
  check_bitmap(input);
  return true;
}

const Target kGitFiles("git_files", git_files,
                       {"[remote \"a\"] ;$\r\n\turl = \"$#\\\"\" # was$\n%&", "[url \"$\"] # a\n",
                        "[credential]\nhelper = a$\\\n b", "[a\nb = $%&",
                        "\0\0\0\x90\0\0\0\x02\0\0\0\x02\0\0\0\x05ghijklmn\0\0\0\0"s});

}  // namespace
}  // namespace jail::fuzz::THIS_FILE
