// `jail why`. Outside a jail, it makes a plan from the user's options and answers from that. Inside
// one, it is just another of the command's processes, and sends the question to the supervisor,
// which does not trust it.
#include "features/explain/why.h"

#include "cli/inside.h"
#include "cli/run_options.h"
#include "features/explain/commands.h"
#include "features/explain/why_protocol.h"
#include "host/org_files.h"
#include "ipc/channel.h"
#include "sys/path.h"

namespace jail::explain {
namespace {

struct Question {
  std::string word;
  std::string method = "GET";
  bool writing = false;
  bool json = false;
};

std::string absolute(const std::string& word) {
  const bool from_home = word == "~" || word.starts_with("~/");
  return from_home ? host::User::current().expand(word, "")
                   : sys::join_path(host::current_directory(), word);
}

int print_answer(const Question& question, const Answer& answer) {
  cli::print(question.json ? answer.json() : answer.text());
  return answer.allowed ? 0 : 1;
}

int ask_inside(const Question& question) {
  WhyQuestion sent = HostQuestion{question.word, question.method};
  if (cli::is_path_word(question.word))
    sent = PathQuestion{sys::resolve(absolute(question.word)).real, question.writing};
  const ipc::Channel<WhyQuestion, WhyReply> supervisor(cli::connect_to_supervisor(kWhySocket));
  supervisor.send(sent);
  const std::optional<WhyReply> reply = supervisor.receive();
  if (!reply) throw sys::Error("the jail's supervisor gave no answer", "ask again");
  if (const auto* error = std::get_if<sys::Error>(&*reply)) throw *error;
  return print_answer(question, std::get<Answer>(*reply));
}

int ask_outside(const Question& question, plan::Request request) {
  const auto planned = plan::make_plan(std::move(request));
  const plan::Plan& plan = *planned;
  const Answer answer =
      cli::is_path_word(question.word)
          ? why_path(plan, path_as_seen(plan, absolute(question.word)), question.writing)
          : why_host(plan, question.word, question.method,
                     std::bind_front(why_session_server, std::cref(plan)));
  return print_answer(question, answer);
}

}  // namespace

int why_command(const cli::Call& call) {
  plan::Request request;
  Question question;
  cli::Parser parser(
      "why [OPTION...] PATH|HOST[:PORT]|URL",
      "Says whether a run gets something, by which rule, and how to change that.",
      "Exit status: 0 if it is allowed, 1 if not. A path has a / or starts with . or ~.\n"
      "Inside a jail the answer is about that jail. Outside, name an agent with -p.\n");
  cli::add_run_options(parser, request);
  parser.flag("--writing", "Ask about writing the path, not reading it", question.writing);
  parser.option("--method", "METHOD", "The method for a URL; default: GET",
                [&](std::string method) {
                  if (method.empty())
                    throw sys::Error("--method: the name is empty", "give one such as POST");
                  for (char& letter : method) letter = static_cast<char>(std::toupper(letter));
                  question.method = method;
                });
  add_policy_option(parser);
  parser.flag("--json", "Print JSON", question.json);
  const sys::Strings words = parser.parse(call.words, 1);
  if (words.empty() || words.front().empty() || words.front().size() > PATH_MAX)
    throw sys::Error("jail why needs one path, host or URL", "for example: jail why pypi.org");
  question.word = words.front();
  if (::access(plan::inside_path(kWhySocket).c_str(), F_OK) != 0)
    return ask_outside(question, std::move(request));
  if (!request.options.empty() || !request.profiles.empty() || !request.project.empty() ||
      host::is_trying_org_policy())
    throw sys::Error("inside a jail, the answer is about that jail",
                     "leave out the options of a run");
  return ask_inside(question);
}

}  // namespace jail::explain
