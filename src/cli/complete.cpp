// `jail __complete WORD...`, which the user's shell runs to complete the last word. The first line
// of its answer says what the shell should add by itself: "files", "folders", "commands",
// "nothing", or "arguments N" where the Nth word is another program. Each further line is a word, a
// tab and a description. The words are the user's and are trusted.

#include <sys/mman.h>

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/parser.h"

#include "sys/files.h"
#include "sys/format.h"

namespace jail::cli {
namespace {

bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// What `jail WORDS...` prints. The help is read back this way, so that nothing is listed twice.
std::string output_of(const Call& call, sys::Strings words) {
  const sys::Fd kept = sys::own(::dup(STDOUT_FILENO), "keep the output");
  const sys::Fd memory = sys::own(::memfd_create("output", MFD_CLOEXEC), "make a buffer");
  ::dup2(memory.get(), STDOUT_FILENO);
  try {
    dispatch({std::move(words), call.inherited});
  } catch (const HelpShown&) {
  }
  ::dup2(kept.get(), STDOUT_FILENO);
  ::lseek(memory.get(), 0, SEEK_SET);
  return sys::read_all(memory.get(), "the help");
}

struct Help {
  struct Option {
    sys::Strings names;
    std::string value;
    std::string about;
  };

  std::string usage;
  std::vector<Option> options;

  explicit Help(const std::string& text) {
    for (const auto& line : sys::split(text, '\n')) {
      if (line.starts_with("Usage: ")) usage = line;
      if (!sys::trim(line).starts_with('-')) continue;
      Option& option = options.emplace_back();
      for (const auto& word : sys::split(line, ' ')) {
        const bool leading = option.about.empty() && option.value.empty();
        if (leading && word.starts_with('-')) {
          option.names.push_back(word.substr(0, word.find(',')));
        } else if (leading && word != "A" &&
                   (word.find_first_of("abcdefghijklmnopqrstuvwxyz") == std::string::npos ||
                    mentions(word, "|"))) {
          option.value = word;
        } else {
          option.about += (option.about.empty() ? "" : " ") + word;
        }
      }
    }
  }

  /// The name of the value that follows this word, or "".
  std::string value_after(const std::string& word) const {
    for (const auto& option : options) {
      if (sys::contains(option.names, word)) return option.value;
    }
    return {};
  }
};

class Completer {
 public:
  explicit Completer(const Call& call)
      : call_(call), typed_(call.words.back()), help_(output_of(call, {"run", "--help"})) {
    std::erase_if(subcommands_, [](auto& row) { return row.summary == nullptr; });
  }

  std::string answer() {
    const std::string kind = read_words();
    return kind + "\n" + offers_;
  }

 private:
  std::string read_words() {
    const size_t last = call_.words.size() - 1;
    for (size_t at = 0; at < last; ++at) {
      const std::string& word = call_.words[at];
      const bool runs = mentions(help_.usage, "COMMAND");
      if (word == "--")
        return !runs ? "files" : at + 1 == last ? "commands" : sys::format("arguments {}", at + 2);
      if (word.starts_with('-')) {
        const std::string value = help_.value_after(word);
        if (!value.empty() && ++at == last) return offer_value(value);
      } else if (subcommand_.empty() && is_subcommand(word)) {
        subcommand_ = word;
        help_ = Help(output_of(call_, {word, "--help"}));
      } else if (runs && !mentions(help_.usage, "SESSION")) {
        return sys::format("arguments {}", at + 1);
      } else {
        operands_.push_back(word);
      }
    }
    if (!typed_.starts_with('-')) return offer_operand();
    for (const auto& option : help_.options) offer(option.names.back(), option.about);
    return "nothing";
  }

  bool is_subcommand(const std::string& word) const {
    return std::ranges::any_of(subcommands_, [&](auto& row) { return word == row.name; });
  }

  std::string offer_value(const std::string& value) {
    if (value == "NAME|FILE") offer_profiles();
    if (value == "SESSION" || value == "S") offer_sessions();
    offer_literals(value);
    if (value == "DIR") return "folders";
    return mentions(value, "FILE") || mentions(value, "PAT") ? "files" : "nothing";
  }

  std::string offer_operand() {
    const std::string& usage = help_.usage;
    if (subcommand_.empty()) {
      for (const auto& row : subcommands_) offer(row.name, row.summary);
      return "commands";
    }
    if (!operands_.empty()) {
      if (subcommand_ == "profiles" && operands_.back() == "show") offer_profiles();
      return mentions(usage, operands_.back() + " FILE") ? "files" : "nothing";
    }
    offer_literals(
        usage.substr(usage.find(subcommand_, usage.find("jail ") + 4) + subcommand_.size()));
    if (mentions(usage, "SESSION")) {
      offer_sessions();
      return "nothing";
    }
    return mentions(usage, "COMMAND") ? "commands" : mentions(usage, "PATH") ? "files" : "nothing";
  }

  /// The lower-case words of a usage, as in "bash|zsh|fish".
  void offer_literals(std::string usage) {
    std::ranges::replace_if(
        usage,
        [](char c) {
          return mentions("[]|", {&c, 1});
        },
        ' ');
    for (const auto& word : sys::split(usage, ' ')) {
      if (word.find_first_not_of("abcdefghijklmnopqrstuvwxyz") == std::string::npos)
        offer(word, "");
    }
  }

  void offer_profiles() {
    for (const auto& profile : nlohmann::json::parse(output_of(call_, {"profiles", "--json"})))
      offer(profile["name"], profile["description"]);
  }

  void offer_sessions() {
    if (!is_subcommand("sessions")) return;
    for (const auto& session : nlohmann::json::parse(output_of(call_, {"sessions", "--json"}))) {
      const auto& name = session["name"];
      offer(name.is_string() && !name.empty() ? name : session["id"], "session");
    }
  }

  void offer(const std::string& word, const std::string& about) {
    if (word.starts_with(typed_) && sys::shell_quote(word) == word)
      offers_ += sys::format("{}\t{}\n", word, sys::printable(about));
  }

  const Call& call_;
  std::string typed_;
  Help help_;
  std::vector<Subcommand> subcommands_ = subcommands();
  std::string subcommand_;
  sys::Strings operands_;
  std::string offers_;
};

}  // namespace

int complete(const Call& call) {
  if (call.words.empty())
    throw sys::Error("there is no word to complete", "see: jail completion --help");
  print(Completer(call).answer());
  return 0;
}

}  // namespace jail::cli
