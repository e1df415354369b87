#include "features/approvals/grant_methods.h"

#include "features/approvals/announcer.h"
#include "features/approvals/operations/grants.h"
#include "features/approvals/running.h"

namespace jail::approvals {
namespace {

void publish(supervisor::Call& call) {
  const int64_t inner = call.number("port", 1, UINT16_MAX);
  const int64_t outer = call.number("host_port", 1, UINT16_MAX, inner);
  publish_port(call.session.context, {static_cast<uint16_t>(outer), static_cast<uint16_t>(inner)});
}

void unpublish(supervisor::Call& call) {
  unpublish_port(call.session.context,
                 static_cast<uint16_t>(call.number("host_port", 1, UINT16_MAX)));
}

/// Null if the run asks nothing.
Questions* questions_of(const supervisor::Call& call) {
  return call.session.context.find<RunningApprovals>()->rule_questions();
}

/// Grants hosts, and lets the connections go on that wait for a question about one of them.
void allow_hosts(const supervisor::Call& call) {
  const supervisor::RunContext& context = call.session.context;
  grant_hosts(context, call.text("host"), "allow");
  Questions* questions = questions_of(call);
  if (questions == nullptr) return;
  for (const Pending& pending : questions->pending()) {
    if (pending.topic.kind != "host") continue;
    const auto target = policy::parse_authority(pending.topic.subject, 443);
    if (target && context.current_plan->total.network.decide(*target).allowed())
      questions->answer(pending.id, true, false, "allow");
  }
}

void allow(supervisor::Call& call) {
  if (call.params.size() != 1)
    throw supervisor::RpcError(supervisor::RpcError::wrong_parameters,
                               "give one of host, read, write and key");
  const supervisor::RunContext& context = call.session.context;
  if (call.params.contains("host")) return allow_hosts(call);
  if (call.params.contains("key")) return grant_key(context, call.text("key"));
  const bool writable = call.params.contains("write");
  grant_path(context, call.text(writable ? "write" : "read"), writable);
}

void give_questions(supervisor::Call& call) {
  supervisor::Json& list = call.result["questions"] = supervisor::Json::array();
  if (const Questions* questions = questions_of(call)) {
    for (const Pending& pending : questions->pending())
      list.push_back(describe_question(call.session.context, pending));
  }
}

Questions& require_questions(const supervisor::Call& call) {
  if (Questions* questions = questions_of(call)) return *questions;
  throw sys::Error("this session asks no questions", "start it with --ask");
}

void watch_questions(supervisor::Call& call) {
  Questions& questions = require_questions(call);
  questions.announcer().make_room();
  call.successor = [&questions](sys::Fd client, const std::string& /*read_ahead*/) {
    questions.announcer().add_watcher(std::move(client));
  };
}

void take_answer(supervisor::Call& call) {
  const std::string word = call.text("answer");
  if (word != "yes" && word != "no")
    throw supervisor::RpcError(supervisor::RpcError::wrong_parameters, "the answer is yes or no");
  call.result["choice"] =
      require_questions(call).answer(call.text("id"), word == "yes", call.flag("always"), "socket");
}

constexpr supervisor::Method kMethods[] = {
    {"questions", "", give_questions},           {"watch_questions", "", watch_questions},
    {"answer", "id answer always", take_answer}, {"allow", "host read write key", allow},
    {"publish", "port host_port", publish},      {"unpublish", "host_port", unpublish},
};

}  // namespace

std::span<const supervisor::Method> methods() { return kMethods; }

}  // namespace jail::approvals
