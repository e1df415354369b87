// `jail allow`: parses its words, which are the user's and are trusted, and calls allow_access().
// It is meant for the user's terminal, and refuses to work inside a jail.

#include "cli/run_options.h"
#include "features/approvals/commands.h"
#include "features/approvals/operations/allow.h"
#include "sys/format.h"
#include "terminal/messages.h"

namespace jail::approvals {

int allow_command(const cli::Call& call) {
  using Kind = AllowRequest::Kind;
  constexpr const char* kUsage =
      "allow [--session S] [--save] [--server NAME] [--read|--write|--key|--show-key] "
      "HOST|PATH|KEY";
  AllowRequest request;
  bool save = false;
  bool revoke = false;
  cli::Parser parser(kUsage, "Adds a host or a path to what a running session may use.");
  parser.option("--session", "S", "The session; default: this project's latest",
                [&](const std::string& word) { request.session = word; });
  parser.option("--server", "NAME", "Only this MCP server gets the host",
                [&](const std::string& word) { request.server = word; });
  parser.flag("--save", "Remember it for this project's later runs, too", save);
  parser.flag("--revoke", "Forget what --save has remembered", revoke);
  parser.flag("--read", "Grant a path, for reading", [&] { request.kind = Kind::read; });
  parser.flag("--write", "Grant a path, for writing too", [&] { request.kind = Kind::write; });
  parser.flag("--key", "Accept a key that was typed inside, by its fingerprint",
              [&] { request.kind = Kind::key; });
  parser.flag("--show-key", "Show later runs the real value of a key in .env",
              [&] { request.kind = Kind::shown_key; });
  cli::add_project_option(parser, request.project);
  const sys::Strings words = parser.parse(call.words, 1);
  if (words.empty() || words[0].empty())
    throw sys::Error("name a host or a path", sys::format("usage: jail {}", kUsage));
  request.subject = words[0];
  if (request.kind == Kind::host && cli::is_path_word(words[0])) request.kind = Kind::read;
  if (save) request.action = AllowRequest::Action::save;
  if (revoke) request.action = AllowRequest::Action::revoke;

  const AllowResult result = allow_access(request);
  if (result.refusal) {
    terminal::print_notice(
        terminal::Tone::notice,
        sys::format("saved for later runs, but the running session did not get it: {}",
                    result.refusal->what()));
  }
  return 0;
}

}  // namespace jail::approvals
