// Tells what a key says of its value, and whether a text reads as words or as something generated.
// It runs wherever mask_values does. The text is untrusted.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "features/secret_files/mask_syntax.h"

namespace jail::secret_files {

/// `list` has its words in lower case, between spaces.
bool is_among(std::string_view list, std::string_view word);
bool is_word_byte(unsigned char c);
std::vector<TextRange> split_at(std::string_view text, TextRange range, std::string_view set);
bool is_all_of(std::string_view text, std::string_view set);
/// How often `word` changes from lower to upper case, or between letters and digits. Random text
/// does so far more often than a name.
size_t count_alternations(std::string_view word);
/// Such as "billing", "MyApp", "python3" or "5432", and unlike what a generator of keys makes.
bool reads_as_word(std::string_view word);
bool reads_as_words(std::string_view text);
/// No run of letters and digits is long enough for a generated key.
bool lacks_long_words(std::string_view text);
/// A number with its unit, a version, or an IP address with its port.
bool is_quantity(std::string_view text);
/// An AWS ARN or an Azure resource ID. Each names a thing, and gives no access to it.
bool is_resource_name(std::string_view text);
/// True for a connection string with a password, such as "Server=db;Password=x".
bool names_password(std::string_view value);
/// True for HOST or HOST:PORT, or several of them between commas.
bool is_host_list(std::string_view hosts);
/// True for a word that could stand in a sentence of a comment.
bool is_prose(std::string_view word);

/// The longest runs in `range` of characters that `belongs` accepts.
template <class Belongs>
std::vector<TextRange> runs_in(std::string_view text, TextRange range, Belongs belongs) {
  std::vector<TextRange> runs;
  for (size_t at = range.begin; at < range.end; ++at) {
    if (!belongs(text[at])) continue;
    if (runs.empty() || runs.back().end != at) runs.push_back({at, at});
    ++runs.back().end;
  }
  return runs;
}

template <class Test>
bool has_only_words(std::string_view text, Test test) {
  return std::ranges::all_of(runs_in(text, {0, text.size()}, is_word_byte),
                             [&](TextRange word) { return test(word.in(text)); });
}

/// What a key says of its value.
struct KeyMeaning {
  bool is_secret = false;
  bool is_setting = false;
  bool has_secret_path = false;  ///< If the value is a URL, as a webhook's is.

  explicit KeyMeaning(std::string_view key);
};

}  // namespace jail::secret_files
