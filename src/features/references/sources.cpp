#include "features/references/sources.h"

#include <nlohmann/json.hpp>

#include "features/references/documents.h"
#include "features/references/paths.h"
#include "host/document_cache.h"
#include "host/options.h"
#include "host/search_path.h"
#include "sys/append.h"
#include "sys/codec.h"
#include "sys/path.h"

namespace jail::references {
namespace {

/// With `takes_many`, "--name A B" gives both words.
sys::Strings values_of(const sys::Strings& argv, const std::string& option, bool takes_many) {
  sys::Strings values;
  for (const auto& found : host::find_options(argv, {option})) {
    values.push_back(found.value);
    if (!takes_many || found.words.size() == 1) continue;
    for (size_t at = found.index + 2; at < argv.size() && !argv[at].starts_with('-'); ++at)
      values.push_back(argv[at]);
  }
  return values;
}

class SourceWalk {
 public:
  SourceWalk(Follower& follower, const Source& source, const policy::Origin& origin)
      : follower_(follower),
        plan_(follower.plan()),
        source_(source),
        origin_(origin),
        directory_(Word::plain(working_directory(plan_))) {}

  /// In the order in which agents let one override another, so the system's files come last.
  void run() {
    for (const auto& written : source_.files) {
      if (!written.starts_with('/')) listed(written);
    }
    if (!source_.parents.empty()) parents();
    for (const auto& name : source_.variables) variable(name);
    for (const auto& option : source_.options) {
      for (const auto& text : values_of(plan_.request.argv, option, source_.takes_many))
        given(text, cause({option}));
    }
    for (const auto& option : source_.overrides) {
      for (const auto& text : values_of(plan_.request.argv, option, false))
        follow_document(follower_, host::parse_document(".toml", text), source_, directory_,
                        cause({option}));
    }
    for (const auto& written : source_.files) {
      if (written.starts_with('/')) listed(written);
    }
  }

 private:
  Cause cause(const policy::Origin& origin) const {
    return {source_.self.kind, origin, source_.self.restricts};
  }

  /// A path as a profile writes it. The user may keep what is in the home somewhere else.
  Word located(const std::string& written, const std::string& base) const {
    std::string on_host = written;
    size_t longest = 0;
    for (const auto& [move, origin] : plan_.total.home.relocated) {
      if (!sys::is_within(written, move.inside) || move.inside.size() < longest ||
          plan_.user.expand(move.host, "").empty())
        continue;
      longest = move.inside.size();
      on_host = sys::rebase(written, move.inside, move.host);
    }
    return {plan_.user.expand(on_host, base), plan_.user.expand(written, base)};
  }

  void listed(const std::string& written) {
    const Word at_root = located(written, plan_.paths.project());
    const Word here = located(written, directory_.host);
    for (const auto& path : paths_matching(at_root)) file(path, cause(origin_));
    if (here.host == at_root.host) return;
    for (const auto& path : paths_matching(here)) file(path, cause(origin_));
  }

  void parents() {
    sys::Strings folders;
    for (std::string folder = directory_.host; folder != "/"; folder = sys::parent_of(folder))
      folders.insert(folders.begin(), folder);
    std::optional<sys::Error> doubt;
    for (const auto& folder : folders) {
      // A clone's files are a stranger's, even if jail has never run in it.
      if (!doubt && !sys::is_within(plan_.user.home.real, folder) &&
          host::has_entry(folder, ".git"))
        doubt.emplace("the project " + plan_.user.show(folder) + " has the file");
      for (const auto& name : source_.parents) {
        if (!host::has_entry(folder, name)) continue;
        // The jail has the agent's own folder in the home from wherever the user keeps that.
        const Word path = Word::plain(sys::join_path(folder, name));
        if (sys::is_within(located(plan_.user.show(path.host), "/").host, path.host))
          parent_file(path, doubt);
      }
    }
  }

  void parent_file(const Word& path, const std::optional<sys::Error>& doubt) {
    Cause own = cause(origin_);
    const bool is_plain = sys::resolve(path.host).links.empty();
    if (doubt && is_plain) follower_.show(path, own, Use::text);
    own.doubt = doubt;
    file(path, own);
  }

  void variable(const std::string& name) {
    const std::string value = plan_.paths.variable(name);
    if (value.empty()) return;
    given(value, cause({"$" + name}));
    if (!sys::trim(value).starts_with('{')) follower_.pass(name, cause({"$" + name}));
  }

  void given(const std::string& value, const Cause& own) {
    if (sys::trim(value).starts_with('{'))
      return follow_document(follower_, host::parse_loose_json(value), source_, directory_, own);
    if (!source_.option_path.empty())
      return file(located(sys::replace_all(source_.option_path, "*", value), "/"), own);
    sys::Strings names = {value};
    if (source_.takes_many && value.find(',') != std::string::npos)
      sys::append(names, sys::split(value, ','));
    for (const auto& whole : names) {
      const std::string name = without_form(whole, source_.self.form);
      if (name.empty()) continue;
      file(beneath(directory_,
                   Word::plain(name.starts_with("~/") ? plan_.user.expand(name, "") : name)),
           own);
    }
  }

  void file(const Word& path, const Cause& own) {
    const auto shown = follow_path(follower_, path, source_.self, own);
    if (!shown || source_.follow.empty()) return;
    if (shown->is_directory()) return follow_hooks_in(follower_, path, source_.self, source_, own);
    const auto document = host::shared_document(path.host, shown->real);
    const Word folder{sys::parent_of(path.host), sys::parent_of(path.inside)};
    follow_document(follower_, *document, source_, folder, follower_.named_in(*shown, own));
  }

  Follower& follower_;
  const plan::PartialPlan& plan_;
  const Source& source_;
  const policy::Origin& origin_;
  Word directory_;
};

}  // namespace

void follow_source(Follower& follower, const Source& source, const policy::Origin& origin) {
  SourceWalk(follower, source, origin).run();
}

}  // namespace jail::references
