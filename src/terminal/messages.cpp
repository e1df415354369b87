#include "terminal/messages.h"

#include <termios.h>

#include <poll.h>
#include <array>
#include <cstdio>

#include "plan/redactor.h"
#include "sys/environment.h"
#include "sys/fd.h"
#include "sys/format.h"
#include "sys/signals.h"

namespace jail::terminal {
namespace {

std::string prefix(Tone tone) {
  const bool plain = !takes_colour(STDERR_FILENO);
  return plain ? "jail: " : sys::format("\033[1;{}mjail:\033[0m ", tone == Tone::error ? 31 : 33);
}

void print(const std::string& text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace

std::string compose(Tone tone, std::string_view text, const sys::Strings& details) {
  const auto safe = [](std::string_view line) {
    return sys::printable(plan::Redactor::standard().sentence(std::string(line)));
  };
  std::string message = prefix(tone) + safe(text) + "\n";
  for (const auto& line : details) {
    if (!line.empty()) message += "      " + safe(line) + "\n";
  }
  return message;
}

void print_notice(Tone tone, std::string_view text, const sys::Strings& details) {
  print(compose(tone, text, details));
}

void print_notice(const std::exception& error) {
  const auto* known = dynamic_cast<const sys::Error*>(&error);
  print_notice(Tone::error, error.what(), {known != nullptr ? known->fix() : ""});
}

bool can_ask() {
  return ::isatty(STDERR_FILENO) != 0 && ::tcgetpgrp(STDIN_FILENO) == ::getpgrp() &&
         sys::value_of(sys::current_environment(), "CI").empty();
}

std::optional<bool> ask(std::string_view question) {
  if (!can_ask()) return {};
  // Discard pending input: neither keys typed ahead nor the terminal's replies to a command's
  // queries may count as the answer.
  ::tcflush(STDIN_FILENO, TCIFLUSH);
  print(prefix(Tone::notice) + sys::printable(question) + " [y/N] ");
  // ppoll unblocks all signals, so that Ctrl-C works although the supervisor blocks SIGINT.
  pollfd input{STDIN_FILENO, POLLIN, 0};
  const timespec timeout{60, 0};
  const sigset_t none = sys::signal_set({});
  if (sys::retry([&] { return ::ppoll(&input, 1, &timeout, &none); }) <= 0) {
    print("\n");
    return {};
  }
  std::array<char, 256> line{};
  const ssize_t size = sys::retry([&] { return ::read(STDIN_FILENO, line.data(), line.size()); });
  const std::string answer =
      sys::lower(sys::trim({line.data(), size > 0 ? static_cast<size_t>(size) : 0}));
  return answer == "y" || answer == "yes";
}

bool takes_colour(int fd) {
  const sys::Environment environment = sys::current_environment();
  return ::isatty(fd) != 0 && sys::value_of(environment, "NO_COLOR").empty() &&
         sys::value_of(environment, "TERM") != "dumb";
}

std::string first_bytes(std::string_view text, size_t size) {
  while (size > 0 && size < text.size() && (text[size] & 0xc0) == 0x80) --size;
  return std::string(text.substr(0, size));
}

std::string abridged_list(const sys::Strings& names) {
  if (names.size() <= kMaxNamed) return sys::join(names, ", ");
  return sys::format("{} and {} more", sys::join({names.begin(), names.begin() + kMaxNamed}, ", "),
                     names.size() - kMaxNamed);
}

}  // namespace jail::terminal
