#include "features/references/documents.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <span>

#include "features/references/key_commands.h"
#include "features/references/paths.h"
#include "host/document_cache.h"
#include "policy/pattern.h"
#include "sys/path.h"

namespace jail::references {
namespace {

using host::Json;

const Json& member(const Json& table, const std::string& name) {
  static const Json none;
  return table.is_object() && table.contains(name) ? table[name] : none;
}

std::string text_of(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }

/// The paths that `text` gives. A form with an end, such as {file:*}, may stand anywhere in it.
sys::Strings paths_in_text(const std::string& text, const std::string& form) {
  const size_t star = form.find('*');
  if (star == std::string::npos || star == 0 || star + 1 == form.size())
    return {without_form(text, form)};
  const std::string open = form.substr(0, star);
  sys::Strings paths;
  for (size_t at = text.find(open); at != std::string::npos; at = text.find(open, at)) {
    const size_t begin = at + open.size();
    at = text.find(form.substr(star + 1), begin);
    if (at != std::string::npos) paths.push_back(text.substr(begin, at - begin));
  }
  return paths;
}

class DocumentWalk {
 public:
  DocumentWalk(Follower& follower, const Source& source, const Json& variables, const Word& folder)
      : follower_(follower),
        source_(source),
        plan_(follower.plan()),
        variables_(variables),
        folder_(folder),
        directory_(Word::plain(working_directory(plan_))) {}

  void visit(const Json& node, std::span<const std::string> key, const Rule& rule,
             const Cause& cause) {
    if (key.empty()) {
      follower_.count(1 + member(node, "args").size() + member(node, "command").size(), cause);
      return value(node, rule, cause);
    }
    if (!node.is_structured()) return;
    if (const size_t equals = rule.beside.find('=');
        key.size() == 1 && equals != rule.beside.npos &&
        member(node, rule.beside.substr(0, equals)) != rule.beside.substr(equals + 1))
      return;
    for (const auto& entry : node.items()) {
      const bool matches = key[0] == "$PROJECT" ? entry.key() == plan_.paths.project()
                                                : policy::matches_name(key[0], entry.key());
      if (matches) visit(entry.value(), key.subspan(1), rule, cause);
    }
  }

 private:
  void value(const Json& node, const Rule& rule, const Cause& cause) {
    if (rule.meaning == Meaning::command) return command(node, cause);
    if (rule.meaning == Meaning::key_command)
      return follow_key_command(follower_, text_of(node), rule, cause);
    const Word& base = rule.meaning == Meaning::folder ? directory_ : folder_;
    for (const auto& text : paths_in_text(text_of(node), rule.form)) {
      if (text.empty()) continue;
      if (rule.meaning == Meaning::url) return follower_.allow(text, cause);
      for (const auto& path : paths_matching(beneath(base, expand_word(text, lookup_)))) {
        if (follow_path(follower_, path, rule, cause))
          follow_hooks_in(follower_, path, rule, source_, cause);
      }
    }
  }

  void command(const Json& node, const Cause& cause) {
    if (member(node, "enabled") == false || member(node, "disabled") == true) return;
    Context context{directory_, lookup_};
    if (const std::string cwd = text_of(member(node, "cwd")); !cwd.empty())
      context.directory = beneath(directory_, expand_word(cwd, lookup_));
    const Json& program = !node.is_object()       ? node
                          : node.contains("bash") ? node["bash"]
                                                  : member(node, "command");
    const Json& arguments = member(node, "args");
    Words words;
    if (program.is_string()) {
      const std::string line = text_of(program);
      words = {expand_word(line, lookup_)};
      // A program's path may hold spaces.
      if (!arguments.is_array() &&
          !sys::resolve(beneath(context.directory, words[0]).host).exists())
        return follow_shell_line(follower_, line, context, cause);
    }
    for (const Json* list : {&program, &arguments}) {
      if (!list->is_array()) continue;
      for (const auto& word : *list) words.push_back(expand_word(text_of(word), lookup_));
    }
    follow_command(follower_, words, context, cause);
  }

  std::optional<Word> variable(const std::string& name) const {
    if (sys::contains(policy::without_origins(plan_.settings<References>().project_variables),
                      name))
      return directory_;
    if (const Json& own = member(variables_, name); own.is_string())
      return Word::plain(text_of(own));
    return user_variables(plan_)(name);
  }

  Follower& follower_;
  const Source& source_;
  const plan::PartialPlan& plan_;
  const Json& variables_;
  const Word& folder_;
  Word directory_;
  Lookup lookup_ = [this](const std::string& name) { return variable(name); };
};

}  // namespace

void follow_document(Follower& follower, const Json& document, const Source& source,
                     const Word& folder, const Cause& cause) {
  DocumentWalk walk(follower, source, member(document, source.environment), folder);
  for (const Rule& rule : source.follow) {
    walk.visit(document, sys::split(rule.key, '.'), rule,
               {rule.kind, cause.origin, rule.restricts, cause.doubt});
  }
}

void follow_hooks_in(Follower& follower, const Word& folder, const Rule& rule, const Source& source,
                     const Cause& cause) {
  if (rule.restricts_with.empty()) return;
  // The file may be a download, so it cannot ask for a folder or a network host.
  Source commands{.follow = source.follow};
  std::erase_if(commands.follow, [](const Rule& one) { return one.meaning != Meaning::command; });
  if (commands.follow.empty()) return;
  for (const auto& pattern : rule.restricts_with) {
    for (const auto& path : paths_matching(beneath(folder, Word::plain(pattern)))) {
      const sys::Resolved file = sys::resolve(path.host);
      if (file.kind == sys::Resolved::Kind::file)
        follow_document(follower, *host::shared_document(path.host, file.real), commands, folder,
                        follower.named_in(file, cause));
    }
  }
}

std::string without_form(const std::string& text, const std::string& form) {
  const size_t star = form.find('*');
  if (star == std::string::npos || text.size() + 1 < form.size() ||
      !text.starts_with(form.substr(0, star)) || !text.ends_with(form.substr(star + 1)))
    return text;
  return text.substr(star, text.size() + 1 - form.size());
}

}  // namespace jail::references
