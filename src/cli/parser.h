// Parses a subcommand's options and prints its --help. Every subcommand uses it, in its own
// process. The words come from whoever started that process, and are trusted.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "sys/error.h"
#include "sys/text.h"

namespace jail::cli {

/// One subcommand's options. It is CLI11, kept out of the headers for the sake of build time.
class Parser {
 public:
  /// `usage` is the first line of --help, after "Usage: jail "; `notes` closes it.
  Parser(std::string usage, std::string summary, std::string notes = {});
  ~Parser();

  /// `names` is such as "-q,--quiet".
  void flag(const std::string& names, const std::string& help, std::function<void()> given);
  void flag(const std::string& names, const std::string& help, bool& given);
  /// An option that takes one value each time it is given.
  void option(const std::string& names, const std::string& value, const std::string& help,
              std::function<void(const std::string&)> given);

  /// How many of the leading words are options and their values. Throws on an unknown option.
  size_t count_options(const sys::Strings& words) const;

  /// Options end at "--" or at the first other word. Returns the rest, untouched.
  sys::Strings parse_leading(const sys::Strings& words);
  /// Options may stand anywhere before "--". Returns the other words, of which there may be `most`.
  sys::Strings parse(const sys::Strings& words, size_t most);

 private:
  void apply(sys::Strings options);

  struct State;
  std::unique_ptr<State> state_;
};

/// Thrown once --help has been printed.
struct HelpShown {};

/// Writes to stdout. Throws if that fails.
void print(std::string_view text);

}  // namespace jail::cli
