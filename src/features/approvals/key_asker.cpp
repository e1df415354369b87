#include "features/approvals/key_asker.h"

#include <set>

#include "features/approvals/operations/grants.h"
#include "features/approvals/operations/saved_grants.h"
#include "features/credentials/key_ring.h"
#include "policy/org/ceiling.h"
#include "sys/format.h"

namespace jail::approvals {
namespace {

class KeyAsker : public supervisor::RunningFeature {
 public:
  KeyAsker(const supervisor::RunContext& context, Questions& questions, credentials::KeyRing& ring)
      : context_(context), user_(questions), ring_(ring) {
    ring_.ask_with(std::bind_front(&KeyAsker::is_asking, this));
  }
  ~KeyAsker() override { ring_.ask_with(nullptr); }

 private:
  using Key = credentials::PresentedKey;

  static constexpr size_t kMaxRefusedKeys = 1000;
  static constexpr const char* kOnce = "Yes, this login";
  static constexpr const char* kSession = "Yes, for this session";
  static constexpr const char* kAlways = "Yes, always for this project";
  static constexpr const char* kNo = "No";
  static constexpr const char* kNever = "No, and stop asking in this session";

  bool is_asking(const policy::Endpoint& target, const Key& key) {
    if (open_.contains(key.fingerprint)) return true;
    if (silenced_ || refused_.contains(key.fingerprint) || !user_.is_open()) return false;
    open_.insert(key.fingerprint);
    questions_.spawn(ask(target, key));
    return true;
  }

  static policy::Item item_for(const Key& key) {
    return policy::option_item(credentials::kAcceptKeys, "", key.fingerprint);
  }

  terminal::Question question_for(const policy::Endpoint& target, const Key& key) const {
    const plan::Plan& plan = context_.plan;
    const std::string& command = plan.request.argv.front();
    if (key.logs_in) {
      return {sys::format("let {} log in at {}?", command, target.host.text()),
              {"say yes only if you began this login yourself, just now",
               "with someone else's account, whatever the command can read could be sent to them"},
              {kOnce, kNo, kNever}};
    }
    terminal::Question question{
        sys::format("let {} use a key at {} that jail did not give it?", command,
                    target.host.text()),
        {sys::format("it is in {}{}", key.place,
                     key.ending.empty() ? "" : ", and ends in " + key.ending),
         "say yes only if you put that key there yourself",
         "with someone else's key, whatever the command can read could be sent to their account"},
        {kSession, kAlways, kNo, kNever}};
    if (!plan.project || !policy::ceiling_against(plan.policy, item_for(key)).empty())
      std::erase(question.choices, kAlways);
    return question;
  }

  sys::Task<> ask(policy::Endpoint target, Key key) {
    const terminal::Question question = question_for(target, key);
    Topic topic{.kind = key.logs_in ? "login" : "key", .is_unlisted = true};
    topic.subject = key.logs_in ? target.host.text() : key.fingerprint;
    if (question.choices[1] == kAlways) topic.always = 1;
    auto asking = user_.ask(question, topic);
    const std::optional<size_t> answer = co_await asking;
    const bool answered = answer && *answer < question.choices.size();
    // A key that has been accepted is never asked about again, so it may be listed here too.
    open_.erase(key.fingerprint);
    refused_.insert(key.fingerprint);
    if (refused_.size() >= kMaxRefusedKeys) silenced_ = true;
    try {
      follow(target, key, answered ? question.choices[*answer] : kNo);
    } catch (const sys::Error& error) {
      context_.print_notice(error.what(), {error.fix()});
    }
  }

  void follow(const policy::Endpoint& target, const Key& key, const std::string& choice) {
    if (choice == kNever) silenced_ = true;
    if (choice == kNever || choice == kNo) return;
    if (key.logs_in) record_grant(context_, "login", target.host.text(), "ask", "once");
    if (!key.logs_in) record_grant(context_, "key", key.fingerprint, "ask", "session");
    ring_.accept(target, key);
    if (choice == kAlways)
      save_grant(context_.plan.user, context_.plan.paths.project(), item_for(key));
  }

  const supervisor::RunContext& context_;
  Questions& user_;
  credentials::KeyRing& ring_;
  std::set<std::string> open_;
  std::set<std::string> refused_;
  bool silenced_ = false;
  sys::TaskGroup questions_;
};

}  // namespace

std::unique_ptr<supervisor::RunningFeature> start_asking_about_keys(
    const supervisor::RunContext& context, Questions& questions) {
  auto* broker = context.find<credentials::RunningCredentials>();
  if (broker == nullptr) return nullptr;
  return std::make_unique<KeyAsker>(context, questions, broker->key_ring());
}

}  // namespace jail::approvals
