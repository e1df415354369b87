#include <nlohmann/json.hpp>

#include "cli/inside.h"
#include "cli/run_options.h"
#include "cli/target.h"
#include "features/approvals/commands.h"
#include "features/approvals/operations/saved_grants.h"
#include "policy/entries.h"
#include "sys/format.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::approvals {
namespace {

constexpr const char* kUsage = "allow [--session S] [--save] [--read|--write] HOST|PATH";

struct Wish {
  std::optional<std::string> session;
  std::string project;
  bool save = false;
  bool revoke = false;
  std::string kind = "host";
  policy::Item item;
};

policy::Item item_for(const std::string& word, std::string& kind) {
  if (kind == "host" && cli::is_path_word(word)) kind = "read";
  if (kind == "host") {
    policy::Item item = policy::option_item("network.allow", "jail allow", word);
    item.value.text = policy::host_pattern(item.value).str();
    return item;
  }
  const std::string path = host::User::current().expand(word, host::current_directory());
  return policy::option_item("filesystem." + kind, "jail allow", sys::normalize(path));
}

Wish parse_wish(const cli::Call& call) {
  Wish wish;
  cli::Parser parser(kUsage, "Adds a host or a path to what a running session may use.");
  parser.option("--session", "S", "The session; default: this project's latest",
                [&](const std::string& word) { wish.session = word; });
  parser.flag("--save", "Remember it for this project's later runs, too", wish.save);
  parser.flag("--revoke", "Forget what --save has remembered", wish.revoke);
  parser.flag("--read", "The word is a path, to be read", [&] { wish.kind = "read"; });
  parser.flag("--write", "The word is a path, to be written", [&] { wish.kind = "write"; });
  cli::add_project_option(parser, wish.project);
  const sys::Strings words = parser.parse(call.words, 1);
  if (words.empty() || words[0].empty())
    throw sys::Error("name a host or a path", sys::format("usage: jail {}", kUsage));
  wish.item = item_for(words[0], wish.kind);
  return wish;
}

/// Throws what a run with that grant would.
void try_out(const std::string& project, const policy::Item& item) {
  plan::make_plan(plan::Request{.project = project, .options = {item}, .argv = {"true"}});
}

std::string latest_live(const host::User& user, const std::string& project) {
  std::string id;
  for (const auto& record : supervisor::Registry(user).list()) {
    if (record.project == project && record.state == supervisor::Record::State::live)
      id = record.id;
  }
  return id;
}

void grant(const cli::Target& target, const Wish& wish) {
  target.connect().call("allow", {{wish.kind, wish.item.value.text}});
}

}  // namespace

int allow_command(const cli::Call& call) {
  const Wish wish = parse_wish(call);
  const host::User user = host::User::current();
  if (cli::is_inside()) {
    throw sys::Error("nothing can be granted from inside a jail",
                     "ask the user to run this in a terminal outside");
  }
  if (wish.session && !wish.save && !wish.revoke) {
    grant(cli::Target(wish.session, ""), wish);
    return 0;
  }
  const auto around = host::find_project(user, wish.project);
  const std::string project = wish.session ? cli::Target(wish.session, "").found.project
                              : around     ? around->root.real
                                           : "";
  if (wish.revoke) {
    if (forget_grant(user, project, wish.item)) return 0;
    throw sys::Error(sys::format("{} is not saved for this project", wish.item.value.text),
                     "see: jail explain");
  }
  const std::string id = latest_live(user, project);
  if (!wish.save) {
    if (id.empty())
      throw sys::Error("no session of this project is running",
                       "name one with --session, or allow it for later runs with --save");
    grant(cli::Target(id, ""), wish);
    return 0;
  }
  try_out(project, wish.item);
  save_grant(user, project, wish.item);
  try {
    if (!id.empty()) grant(cli::Target(wish.session.value_or(id), ""), wish);
  } catch (const sys::Error& error) {
    terminal::print_notice(terminal::Tone::notice,
                           sys::format("saved, but not for the running session: {}", error.what()));
  }
  return 0;
}

}  // namespace jail::approvals
