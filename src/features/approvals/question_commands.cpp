// `jail questions` and `jail answer`, which run in the user's terminal and refuse to work inside a
// jail. A jailed command chose much of a question's text, so it is escaped.

#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "cli/parser.h"
#include "features/approvals/commands.h"
#include "features/approvals/operations/answer.h"
#include "sys/format.h"

namespace jail::approvals {
namespace {

std::string paragraph_of(const host::User& user, const cli::Json& question) {
  const auto field = [&](const char* key) { return question.at(key).get<std::string>(); };
  sys::Strings lines = question.at("details");
  std::string place = "session " + field(question.at("name").is_null() ? "session" : "name");
  if (!question.at("project").is_null()) place += " in " + user.show(field("project"));
  if (!question.at("timeout_ms").is_null())
    place += sys::format(", {}s left", question.at("timeout_ms").get<int64_t>() / 1000);
  lines.push_back(place);
  lines.push_back(sys::format("jail answer {} yes|no{}", field("id"),
                              question.at("always") == true ? " [--always]" : ""));
  std::string text = sys::format("{}  {}\n", field("id"), sys::printable(field("text")));
  for (const auto& line : lines) text += "          " + sys::printable(line) + "\n";
  return text;
}

}  // namespace

int questions_command(const cli::Call& call) {
  bool json = false;
  cli::Parser parser("questions [--json]", "Lists the questions that wait, in all your sessions.");
  parser.flag("--json", "Print JSON", json);
  parser.parse(call.words, 0);

  const host::User user = host::User::current();
  const cli::Json questions = list_questions(user);
  sys::Strings paragraphs;
  for (const auto& question : questions) paragraphs.push_back(paragraph_of(user, question));
  json ? cli::print_json(questions) : cli::print(sys::join(paragraphs, "\n"));
  return 0;
}

int answer_command(const cli::Call& call) {
  constexpr const char* kUsage = "answer ID yes|no [--always]";
  bool always = false;
  cli::Parser parser(kUsage, "Answers a question that jail questions lists.");
  parser.flag("--always", "With yes: also for the project's later runs. With no: stop asking",
              always);
  const sys::Strings words = parser.parse(call.words, 2);
  const std::string word = words.size() == 2 ? sys::lower(words[1]) : "";
  if (word != "yes" && word != "no")
    throw sys::Error("give a question's id, and yes or no", sys::format("usage: jail {}", kUsage));
  answer_question(host::User::current(), words[0], word == "yes", always);
  return 0;
}

}  // namespace jail::approvals
