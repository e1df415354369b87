// The part of bring_in.h that copies conversations, and appends to a copy when the user's has
// grown.
#include "features/conversations/bring_in.h"

#include <fcntl.h>

#include <algorithm>

#include "features/conversations/importer.h"
#include "policy/pattern.h"
#include "sys/codec.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"
#include "sys/uuid.h"

namespace jail::conversations {
namespace {

/// The newest conversations come in up to these limits. An older one has to be named.
constexpr size_t kMaxConversations = 100;
constexpr uint64_t kMaxHistorySize = uint64_t{32} << 20;
constexpr size_t kMaxRecordSize = size_t{256} << 20;
constexpr size_t kChunkSize = size_t{1} << 20;

class LogImporter : Importer {
 public:
  using Importer::Importer;

  /// Returns whether any has come in or has grown.
  bool bring_logs(const LogKind& kind) {
    size_t count = 0;
    uint64_t size = 0;
    bool has_named = false;
    bool has_more = false;
    for (const FoundFile& log : regular_files(location_.files)) {
      const bool named = is_named(log);
      if (has_more && !named) continue;
      attempt("conversation", log, [&] {
        const sys::Fd source = open_regular(host_.get(), log.name, O_RDONLY);
        if (!folders_.is_own(kind, source.get())) return;
        has_named |= named;
        size += log.size();
        has_more |= ++count > kMaxConversations || (count > 1 && size > kMaxHistorySize);
        if ((has_more && !named) || (is_current(log) && sys::stat_at(home_, inside_path(log))))
          return;
        bring_log(log, source.get());
        bring_beside(kind, log);
      });
    }
    if (!has_more || has_named) return has_written_;
    left_out_.push_back(sys::format(
        "older conversations in {}: only the newest come in{}", plan_.user.show(host_path_),
        kind.resume_command.empty() ? ""
                                    : " (to bring one in: jail " + kind.resume_command + " ID)"));
    return has_written_;
  }

 private:
  /// An argument such as ID or --resume=ID names a conversation. The start of an id will do, and
  /// may be all that the file's name has.
  bool is_named(const FoundFile& log) const {
    constexpr size_t kShortId = 7;
    return std::ranges::any_of(plan_.request.argv, [&](const std::string& argument) {
      const std::string word = argument.substr(argument.find('=') + 1);
      const bool is_short_in_name = sys::is_uuid(word) && uuid_in(log.name).empty();
      return word.size() >= kShortId &&
             word.find_first_not_of("0123456789abcdef-") == std::string::npos &&
             log.name.find(is_short_in_name ? word.substr(0, 8) : word) != std::string::npos;
    });
  }

  /// Copies the whole lines from `from` on, and returns where they end.
  uint64_t copy_records(int source, uint64_t from, int copy) {
    std::string lines;
    for (;;) {
      const std::string chunk = read_range(source, from + lines.size(), kChunkSize);
      if (chunk.empty()) return from;
      const size_t whole = chunk.rfind('\n') + 1;
      lines += whole == 0 ? chunk : chunk.substr(0, whole);
      if (lines.size() > kMaxRecordSize) throw sys::Error("a record is larger than 256 MiB");
      if (whole == 0) continue;
      masker().mask_records(lines);
      sys::write_all(copy, lines, "the copy");
      from += std::exchange(lines, {}).size();
    }
  }

  void bring_log(const FoundFile& log, int source) {
    const std::string path = inside_path(log);
    const std::optional<Stamp> before = stamps_.find(path);
    const auto there = sys::stat_at(home_, path);
    Stamp stamp{.version = version_of(log.info)};
    const auto copy_from = [&](uint64_t offset, int copy) {
      stamp.host = Position::in(source, copy_records(source, offset, copy));
      stamp.inside = Position::in(copy, static_cast<uint64_t>(sys::stat_of(copy).st_size));
    };
    const bool has_grown = there && before && before->host.holds_in(source);
    if (has_grown && log.size() == before->host.offset)
      return stamps_.put(path, {stamp.version, before->host, before->inside, ""});
    // A start that was killed, or the copy of a home for a fork, has left the copy without a stamp.
    if (there && there->st_size == log.info.st_size &&
        FoundFile{"", *there}.modified() == log.modified()) {
      stamp.host = Position::in(source, log.size());
      stamp.inside = Position::in(open_regular(home_, path, O_RDONLY).get(), log.size());
      return stamps_.put(path, stamp);
    }
    if (there && (!before || static_cast<uint64_t>(there->st_size) != before->inside.offset))
      throw sys::Error("it was also continued in the jail, and that version is used");
    if (has_grown) {
      const sys::Fd copy = open_regular(home_, path, O_RDWR | O_APPEND);
      try {
        copy_from(before->host.offset, copy.get());
      } catch (const sys::Error&) {
        std::ignore = ::ftruncate(copy.get(), there->st_size);
        throw;
      }
      keep_times(log, copy.get());
    } else {
      replace(log, std::bind_front(copy_from, 0));
    }
    stamps_.put(path, stamp);
    has_written_ = true;
  }

  void bring_beside(const LogKind& kind, const FoundFile& log) {
    const std::string id = uuid_in(log.name);
    for (const std::string& pattern : id.empty() ? sys::Strings() : kind.beside) {
      for (const FoundFile& file : regular_files(sys::replace_all(pattern, "$ID", id))) {
        const auto there = sys::stat_at(home_, inside_path(file));
        if (there && FoundFile{"", *there}.modified() >= file.modified()) continue;
        attempt("conversation", file, [&] {
          const sys::Fd source = open_regular(host_.get(), file.name, O_RDONLY);
          replace(file, [&](int copy) {
            if (file.name.ends_with(".jsonl")) return void(copy_records(source.get(), 0, copy));
            std::string text = sys::read_all(source.get(), file.name, kMaxRecordSize);
            masker().mask_text(text);
            sys::write_all(copy, text, "the copy");
          });
        });
      }
    }
  }

  bool has_written_ = false;
};

}  // namespace

bool asks_to_resume(const plan::PartialPlan& plan) {
  bool is_agents = false;
  for (const std::string& word : plan.request.argv) {
    const auto matches = [&](auto& pattern) { return policy::matches_name(pattern.value, word); };
    // The -c of a shell that starts the agent means something else.
    if ((is_agents || word.starts_with("--")) &&
        std::ranges::any_of(plan.settings<Settings>().resume_words, matches))
      return true;
    is_agents |= sys::name_of(word) == plan.policy.agent;
  }
  return false;
}

sys::Strings bring_in_conversations(const supervisor::RunContext& context, const Folders& folders,
                                    std::vector<const LogKind*>& changed) {
  const plan::Plan& plan = context.plan;
  sys::Strings left_out;
  Stamps stamps(plan.facts.home_store, Stamps::Kind::logs);
  for (const auto& [kind, origin] : plan.settings<Settings>().logs) {
    if (LogImporter(context, folders, kind.location, stamps, left_out).bring_logs(kind))
      changed.push_back(&kind);
  }
  stamps.save();
  return left_out;
}

}  // namespace jail::conversations
