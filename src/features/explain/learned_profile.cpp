#include "features/explain/learned_profile.h"

#include "features/explain/why.h"
#include "features/login/callback_port.h"
#include "policy/org/ceiling.h"
#include "supervisor/notices.h"
#include "sys/format.h"

namespace jail::explain {
namespace {

// The limit for each of the proposed, flagged and declined lines.
constexpr size_t kMaxLines = 100;

policy::Item port_item(uint16_t port) {
  return policy::option_item("network.host_ports", "", std::to_string(port),
                             policy::Value::Type::number);
}

}  // namespace

LearnedProfile::LearnedProfile(const std::string& command)
    : text_({sys::format("What {} wanted and lacked, as noted by jail learn.", command),
             "The command chose these itself: remove each line that you do not mean to grant."}) {}

void LearnedProfile::keep(const policy::Profile& profile) {
  for (const auto& item : profile.items()) {
    if (item.key == "schema") continue;
    if (!sys::contains(
            {"network.allow", "network.host_ports", "filesystem.read", "filesystem.write"},
            item.key)) {
      item.value.origin.fail(sys::format("jail learn would write over this {}", item.key),
                             "give -o another file");
    }
    text_.add(item);
  }
}

void LearnedProfile::propose(const policy::Item& item, const std::string& comment) try {
  if (const std::string line = policy::ceiling_against(plan_->policy, item); !line.empty())
    return decline(item.value.text, sys::format("beyond your organisation's policy ({})", line));
  if (proposed_ >= kMaxLines)
    return decline(item.value.text, "the profile has reached its limit of entries");
  const size_t before = text_.size();
  text_.add(item, comment);
  proposed_ += text_.size() - before;
} catch (const sys::Error& error) {
  decline(item.value.text, error.what());
}

void LearnedProfile::flag(const std::string& path) {
  const std::string shown = plan_->user.show(path);
  if (flagged_.size() >= kMaxLines || sys::contains(flagged_, shown)) return;
  flagged_.push_back(shown);
  text_.note(
      "WARNING: it tried to reach these credentials or hidden files, which are never proposed:",
      shown);
}

void LearnedProfile::decline(const std::string& subject, const std::string& why) {
  if (++declined_ <= kMaxLines)
    text_.note("Wanted, but not proposed:", plan_->user.show(subject) + ": " + why);
}

void LearnedProfile::learn_network(const AccessTrace& trace, const supervisor::Outcome& outcome) {
  const policy::Network& network = plan_->total.network;
  for (const auto& refusal : outcome.refusals) {
    const auto grant = supervisor::grant_to_lift(refusal);
    const auto target = policy::parse_authority(refusal.target, 443);
    if (!grant || !target) {
      decline(refusal.target, refusal.reason);
    } else if (grant->key == "network.host_ports") {
      propose(*grant, "a server on your machine's loopback");
    } else if (target->host.is_address()) {
      decline(refusal.target, "an address may lead into your own network; allow it by hand");
    } else {
      propose(*grant,
              refusal.count > 1 ? sys::format("refused {} times", refusal.count) : "refused once");
    }
  }
  for (const uint16_t port : trace.loopback_ports) {
    const auto local = policy::parse_authority("localhost", port);
    if (!local || port == policy::kProxyPort || port == policy::kResolverPort) continue;
    if (network.decide(*local).reason == policy::Verdict::Reason::unlisted &&
        login::has_listener(::getpid(), port))
      propose(port_item(port), "a server on your machine's loopback");
  }
  for (const auto& socket : trace.sockets) {
    const std::string seen = path_as_seen(*plan_, socket);
    if (sys::resolve(socket).kind == sys::Resolved::Kind::socket &&
        !why_path(*plan_, seen, false).allowed)
      decline(socket,
              "a socket of your machine's is often a way out of the jail; see filesystem.sockets");
  }
}

void LearnedProfile::learn(const AccessTrace& trace, const supervisor::Outcome& outcome) {
  plan_ = outcome.plan;
  learn_paths(trace);
  learn_network(trace, outcome);
  if (trace.overflowed) decline("more paths", "there were too many to note");
}

}  // namespace jail::explain
