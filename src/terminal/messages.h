// Prints jail's own notices and errors to stderr, and asks yes-or-no questions. The supervisor and
// every subcommand use it. The text may quote untrusted bytes, so all of it is escaped.
#pragma once

#include <exception>
#include <optional>
#include <string>
#include <string_view>

#include "sys/text.h"

namespace jail::terminal {

enum class Tone { error, notice };

/// "jail: TEXT", and each of `details` on a line of its own beneath.
std::string compose(Tone tone, std::string_view text, const sys::Strings& details = {});
void print_notice(Tone tone, std::string_view text, const sys::Strings& details = {});
/// Prints the error's message and, for a sys::Error, its fix.
void print_notice(const std::exception& error);

/// Whether output to `fd` may have colours.
bool takes_colour(int fd);

/// At most the first `size` bytes of `text`, without a part of a UTF-8 character at the end.
std::string first_bytes(std::string_view text, size_t size);

constexpr size_t kMaxNamed = 10;
/// "a, b, c", or the first kMaxNamed names followed by "and N more".
std::string abridged_list(const sys::Strings& names);

/// Asks on the terminal, where only "y" and "yes" mean yes. Empty if there is no terminal, or no
/// answer within a minute.
std::optional<bool> ask(std::string_view question);
inline bool confirm(std::string_view question) { return ask(question).value_or(false); }
bool can_ask();

}  // namespace jail::terminal
