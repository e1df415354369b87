#include "features/approvals/operations/answer.h"

#include <nlohmann/json.hpp>

#include "features/approvals/questions.h"
#include "plan/inside.h"
#include "supervisor/session/client.h"

namespace jail::approvals {

nlohmann::ordered_json list_questions(const host::User& user) {
  constexpr std::chrono::seconds kTimeout{5};
  if (plan::is_inside()) {
    throw sys::Error("questions cannot be seen or answered from inside a jail",
                     "ask the user to run this in a terminal outside");
  }
  const supervisor::Registry registry(user);
  supervisor::Json all = supervisor::Json::array();
  for (const auto& record : registry.list()) {
    if (record.state != supervisor::Record::State::live) continue;
    try {
      const auto result = supervisor::Client(registry, record).call("questions", {}, kTimeout);
      for (const auto& question : result.at("questions")) all.push_back(question);
    } catch (const sys::Error&) {
      continue;
    }
  }
  return all;
}

void answer_question(const host::User& user, const std::string& id, bool yes, bool always) {
  for (const auto& question : list_questions(user)) {
    if (question.at("id") != id) continue;
    const supervisor::Registry registry(user);
    supervisor::Client(registry, registry.find(question.at("session")))
        .call("answer", {{"id", id}, {"answer", yes ? "yes" : "no"}, {"always", always}});
    return;
  }
  throw no_such_question(id);
}

}  // namespace jail::approvals
