#include "features/pushes/proxy/push_check.h"

#include <algorithm>

#include "features/pushes/proxy/fast_forward.h"
#include "sys/format.h"

namespace jail::pushes {
namespace {

// No update may scroll out of a question on a screen of 80 columns and 24 rows.
constexpr size_t kMaxAskedRows = 15;
constexpr size_t kAskedWidth = 72;
constexpr size_t kShortId = 10;

/// "acme/app" for "/Acme/App.git/git-receive-pack". Git finds one repository under several names.
std::string repository_in(const std::string& path) {
  std::string name = sys::lower(path.substr(0, path.rfind('/')));
  while (name.ends_with(".git") || name.ends_with('/'))
    name.resize(name.size() - (name.ends_with('/') ? 1 : 4));
  return sys::join(sys::split(name, '/'), "/");
}

class PushCheck {
 public:
  PushCheck(const proxy::OutgoingRequest& request, proxy::Forwarding& forwarding)
      : request_(request),
        forwarding_(forwarding),
        body_{request.reader, forwarding},
        repository_(repository_in(request.judged->path)) {}

  sys::Task<> run(sys::Loop& loop, const std::vector<const RuleSet*>& sets) {
    co_await read_commands();
    for (const RefUpdate& update : commands_.updates()) {
      const RefChange change{repository_, update.ref, commands_.options(), update.deletes()};
      rulings_.push_back(judge(sets, change));
    }
    if (!is_refused()) co_await find_forced(loop);
    if (!is_refused() && std::ranges::any_of(rulings_, &Ruling::asks)) co_await ask();
    if (is_refused()) co_return co_await refuse();
    if (forwarding_.body) {
      forwarding_.body = std::move(body_.bytes);
    } else {
      request_.reader.put_back(std::move(body_.bytes), body_.is_all);
    }
  }

 private:
  static bool has_refusal(const Ruling& ruling) { return !ruling.refusal.empty(); }
  bool is_refused() const { return std::ranges::any_of(rulings_, has_refusal); }

  sys::Task<> read_commands() {
    co_await request_.reader.invite_body();
    if (forwarding_.body) {
      body_.bytes = std::move(*forwarding_.body);
      body_.is_all = true;
    }
    for (;;) {
      try {
        if (commands_.read(body_.bytes, body_.is_all)) co_return;
      } catch (const sys::Error& error) {
        throw request_.permit.refuse(*request_.judged,
                                     sys::format("jail cannot check this push: {}", error.what()));
      }
      co_await body_.read_more();
    }
  }

  sys::Task<> find_forced(sys::Loop& loop) {
    const std::vector<RefUpdate>& updates = commands_.updates();
    const bool asks = std::ranges::any_of(rulings_, &Ruling::asks);
    std::vector<const RefUpdate*> doubtful;
    forced_.resize(updates.size());
    for (size_t i = 0; i < updates.size(); ++i) {
      const RefUpdate& update = updates[i];
      if (update.creates() || update.deletes()) continue;
      // As for git, to move a tag is always to force it.
      forced_[i] = update.ref.starts_with("refs/tags/");
      if (!forced_[i] && (asks || !rulings_[i].force_barred.empty())) doubtful.push_back(&update);
    }
    if (!doubtful.empty()) {
      FastForwardProof proof(loop, request_, doubtful);
      co_await proof.run(body_, commands_.size());
      for (const RefUpdate* update : doubtful)
        forced_[update - updates.data()] = !proof.holds_for(*update);
    }
    for (size_t i = 0; i < updates.size(); ++i) {
      if (!forced_[i] || rulings_[i].force_barred.empty()) continue;
      rulings_[i].refusal = "not shown to be a fast-forward, and no rule allows force; see " +
                            rulings_[i].force_barred;
    }
  }

  std::string describe(size_t index) const {
    const RefUpdate& update = commands_.updates()[index];
    const std::string from = update.old_id.substr(0, kShortId);
    const std::string to = update.new_id.substr(0, kShortId);
    if (update.deletes()) return sys::format("DELETE {} {}", from, update.ref);
    if (update.creates()) return sys::format("create {} {}", to, update.ref);
    return sys::format("{} {}..{} {}", forced_[index] ? "FORCE" : "fast-forward", from, to,
                       update.ref);
  }

  sys::Task<> ask() {
    sys::Strings lines;
    for (size_t i = 0; i < rulings_.size(); ++i) {
      if (rulings_[i].asks) lines.push_back(sys::printable(describe(i)));
    }
    if (const size_t others = rulings_.size() - lines.size(); others > 0)
      lines.push_back(sys::format("and {} more that the rules allow", others));
    for (const std::string& option : commands_.options()) lines.push_back("option " + option);
    const std::string title =
        sys::format("push to {}/{}?", request_.permit.target().host.text(), repository_);
    size_t rows = 1 + title.size() / kAskedWidth;
    for (const std::string& line : lines) rows += 1 + line.size() / kAskedWidth;
    const bool fits = rows <= kMaxAskedRows;
    if (fits) {
      auto asking = request_.permit.ask_user(title, std::move(lines), request_.reader.source());
      const bool approved = co_await asking;
      if (approved) co_return;
    }
    for (Ruling& ruling : rulings_) {
      if (!ruling.asks) continue;
      ruling.refusal = fits ? "it needs the user's approval, and did not get it"
                            : "too many refs to ask the user about; push fewer at once";
    }
  }

  sys::Task<> refuse() {
    const auto first = std::ranges::find_if(rulings_, has_refusal);
    const std::string& ref = commands_.updates()[first - rulings_.begin()].ref;
    const net::Failure failure = request_.permit.refuse(
        *request_.judged, sys::printable(sys::format("push to {}: {}", ref, first->refusal)));
    sys::Strings reasons;
    for (const Ruling& ruling : rulings_) {
      reasons.push_back("jail: " + (has_refusal(ruling) ? sys::printable(ruling.refusal)
                                                        : "another ref of this push is refused"));
    }
    const std::string report = commands_.refusal(reasons);
    if (report.empty()) throw net::Failure(failure);
    // Git reads no answer until it has sent the whole pack.
    while (!body_.is_all) {
      body_.bytes.clear();
      co_await body_.read_more();
    }
    proxy::HttpHead head{.status = 200, .reason = "OK"};
    head.set("Content-Type", "application/x-git-receive-pack-result");
    head.set("Content-Length", std::to_string(report.size()));
    head.set("Connection", "close");
    forwarding_.response = head.str() + report;
  }

  const proxy::OutgoingRequest& request_;
  proxy::Forwarding& forwarding_;
  BodyStart body_;
  std::string repository_;
  PushCommands commands_;
  // One of each for each update.
  std::vector<Ruling> rulings_;
  std::vector<bool> forced_;
};

// GCC warns of a coroutine with external linkage whose frame holds a type of this namespace.
sys::Task<> run_push_check(sys::Loop& loop, const std::vector<const RuleSet*>& sets,
                           const proxy::OutgoingRequest& request, proxy::Forwarding& forwarding) {
  PushCheck check(request, forwarding);
  co_await check.run(loop, sets);
}

}  // namespace

sys::Task<> check_push(sys::Loop& loop, const std::vector<const RuleSet*>& sets,
                       const proxy::OutgoingRequest& request, proxy::Forwarding& forwarding) {
  return run_push_check(loop, sets, request, forwarding);
}

}  // namespace jail::pushes
