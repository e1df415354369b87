#include "features/pushes/proxy/fast_forward.h"

#include <algorithm>

#include "features/pushes/proxy/pack_commits.h"
#include "sys/format.h"

namespace jail::pushes {
namespace {

constexpr std::chrono::seconds kServerTime{60};
constexpr size_t kMaxFetches = 32;
constexpr size_t kMaxWanted = 256;
/// For the commits of the push and of all the server's answers together.
constexpr size_t kMaxKnownCommits = 2 * kMaxCommits;

/// In version 0 of the protocol, which every server speaks. Over HTTP it lets a client want any
/// commit that a ref leads to.
std::string upload_request(const sys::Strings& wanted, const std::string& had, bool only_commits) {
  std::string capabilities = " multi_ack_detailed ofs-delta no-progress";
  if (only_commits) capabilities += " filter";
  if (had.size() == 64) capabilities += " object-format=sha256";
  std::string body;
  for (const std::string& id : wanted)
    body += pkt_line(sys::format("want {}{}\n", id, std::exchange(capabilities, "")));
  if (only_commits) body += pkt_line("filter tree:0\n");
  return body.append(kFlushPacket) + pkt_line("have " + had + "\n") + pkt_line("done\n");
}

/// It goes to the same repository, with the same login, as the push.
proxy::HttpHead upload_head(const proxy::HttpHead& push, size_t body_size) {
  proxy::HttpHead head = push;
  head.drop_hop_by_hop();
  head.target.replace(head.target.rfind('/'), std::string::npos, "/git-upload-pack");
  for (const char* name : {"Transfer-Encoding", "Git-Protocol"}) head.erase(name);
  head.set("Content-Type", "application/x-git-upload-pack-request");
  head.set("Accept", "application/x-git-upload-pack-result");
  head.set("Accept-Encoding", "identity");
  head.set("Content-Length", std::to_string(body_size));
  return head;
}

/// Removes the lines that come before the pack. True once `answer` starts with that.
bool skip_to_pack(std::string& answer) {
  std::string_view rest = answer;
  for (bool more = true; more && !rest.starts_with(kPackSignature);)
    more = take_pkt_line(rest).has_value();
  answer.erase(0, answer.size() - rest.size());
  return answer.starts_with(kPackSignature);
}

}  // namespace

sys::Task<> BodyStart::read_more() {
  is_all = co_await reader.read_some(bytes);
  forwarding.reserve(bytes.size() + overhead);
}

FastForwardProof::FastForwardProof(sys::Loop& loop, const proxy::OutgoingRequest& request,
                                   std::vector<const RefUpdate*> updates)
    : loop_(loop),
      request_(request),
      open_(std::move(updates)),
      ancestry_(open_.front()->old_id.size()) {}

bool FastForwardProof::holds_for(const RefUpdate& update) const {
  return std::ranges::find(open_, &update) == open_.end();
}

bool FastForwardProof::settle() {
  if (std::exchange(settled_with_, ancestry_.size()) != ancestry_.size()) {
    std::erase_if(open_, [&](const RefUpdate* update) {
      return ancestry_.find(update->old_id, update->new_id).found;
    });
  }
  return open_.empty();
}

sys::Task<> FastForwardProof::run(BodyStart& body, size_t offset) {
  body.overhead = 2 * kMaxPackStart;
  body.forwarding.reserve(body.bytes.size() + body.overhead);
  co_await read_pushed_pack(body, offset);
  if (!settle()) {
    // If the server fails or is too slow, the remaining updates count as forced.
    auto asking = ask_server();
    co_await sys::run_for(loop_, kServerTime, asking);
  }
  body.overhead = 0;
  body.forwarding.reserve(body.bytes.size());
}

sys::Task<> FastForwardProof::read_pushed_pack(BodyStart& body, size_t offset) {
  PackCommits pack(ancestry_);
  for (;;) {
    pack.feed(std::string_view(body.bytes).substr(std::exchange(offset, body.bytes.size())));
    if (body.is_all || pack.is_done() || (pack.is_past_commits() && settle())) co_return;
    co_await body.read_more();
  }
}

sys::Task<> FastForwardProof::ask_server() {
  std::vector<const RefUpdate*> updates = open_;
  updates.resize(std::min(updates.size(), kMaxFetches));
  bool filters = true;
  for (const RefUpdate* update : updates) {
    // If the old commit is behind one of these, the server sends the commits in between.
    const sys::Strings wanted = ancestry_.find(update->old_id, update->new_id).unknown;
    if (wanted.empty() || wanted.size() > kMaxWanted || ancestry_.size() > kMaxKnownCommits)
      continue;
    if (filters) filters = co_await fetch(*update, wanted, true);
    if (!filters) co_await fetch(*update, wanted, false);
    settle();
  }
}

/// False if the server sends no pack, as one does that has no filters.
sys::Task<bool> FastForwardProof::fetch(const RefUpdate& update, const sys::Strings& wanted,
                                        bool only_commits) {
  bool began = false;
  try {
    const std::string body = upload_request(wanted, update.old_id, only_commits);
    auto sending = request_.send(upload_head(request_.reader.head(), body.size()), body);
    const std::unique_ptr<net::Stream> server = co_await sending;
    proxy::HttpReader response(*server, proxy::HttpParser::Expect::response);
    const bool answered = co_await response.read_head();
    if (!answered || response.head().status != 200) co_return false;
    PackCommits pack(ancestry_);
    std::string answer;
    for (bool last = false; !last && !pack.is_done();) {
      last = co_await response.read_some(answer);
      began = began || skip_to_pack(answer);
      if (began) pack.feed(std::exchange(answer, ""));
      if (pack.is_past_commits()) settle();
      if (holds_for(update)) break;
    }
  } catch (const sys::Error&) {
    co_return began;
  }
  co_return began;
}

}  // namespace jail::pushes
