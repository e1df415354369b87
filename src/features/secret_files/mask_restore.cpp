#include "features/secret_files/mask_restore.h"

#include <algorithm>
#include <map>
#include <set>

#include "features/secret_files/mask_documents.h"
#include "sys/codec.h"
#include "sys/error.h"
#include "sys/format.h"

namespace jail::secret_files {
namespace {

/// Text that takes the place of a range.
struct Splice {
  TextRange range;
  std::string text;
  bool needs_check = false;  ///< It has to be masked again in the result.
  std::string key;
};

/// A placeholder without its prefix, and the field that it lies in.
struct FoundMark {
  std::string mark;
  size_t at = 0;
  const Field* field = nullptr;
};

std::vector<FoundMark> marks_in(const ParsedFile& file, std::string_view text) {
  std::vector<FoundMark> found;
  for (const Field& field : file.fields) {
    const std::string_view value = field.range.in(text);
    for (size_t at = 0; (at = value.find(kMarkStart, at)) != std::string::npos; ++at)
      found.push_back({std::string(value.substr(at, kMarkSize)), field.range.begin + at, &field});
  }
  return found;
}

/// The references in `range`, each with the name that it refers to.
std::vector<std::pair<TextRange, std::string>> references_in(std::string_view text,
                                                             TextRange range) {
  std::vector<std::pair<TextRange, std::string>> found;
  text = text.substr(0, range.end);
  for (size_t at = range.begin; (at = text.find('$', at)) != std::string::npos; ++at) {
    const bool has_braces = text.substr(at).starts_with("${");
    const size_t begin =
        has_braces ? std::min(text.find_first_not_of("!#", at + 2), text.size()) : at + 1;
    size_t end = begin;
    while (end < text.size() && (sys::is_alphanumeric(text[end]) || text[end] == '_')) ++end;
    // Of ${NAME:-default}, the name alone is replaced.
    const bool is_closed = has_braces && text.substr(end).starts_with('}');
    const TextRange whole =
        has_braces && !is_closed ? TextRange{begin, end} : TextRange{at, end + (is_closed ? 1 : 0)};
    if (end > begin) found.emplace_back(whole, text.substr(begin, end - begin));
  }
  return found;
}

TextRange with_quotes(const Field& field) {
  const size_t quote = field.is_quoted ? 1 : 0;
  return {field.range.begin - quote, field.range.end + quote};
}

class ValueRestorer {
 public:
  ValueRestorer(const MaskedEdit& edit, const std::string& host)
      : edit_(edit),
        host_text_(host),
        before_(parse_keys(edit.syntax, edit.before)),
        after_(parse_keys(edit.syntax, edit.after)),
        host_(find_secret_parts(edit.syntax, host)) {
    for (const Statement& statement : before_.statements)
      old_statements_.insert(sys::trim(statement.range.in(edit.before)));
    for (const FoundMark& found : marks_in(before_, edit.before)) given_[found.mark] = found;
    for (size_t index = 0; index < host_.fields.size(); ++index)
      real_[mark_for(edit.name, host_.names[index])] = {index, host_.fields[index].range};
    for (const SecretPart& part : host_.secrets) real_[mark_for(edit.name, part.name)] = part;
    for (const Field& field : after_.fields) {
      const std::string_view words = sys::trim(field.range.in(edit.after));
      if (field.kind == Field::Kind::code && !sys::contains({"", "export", "declare -x"}, words))
        with_code_.insert(&statement_of(field));
    }
  }

  std::string run() {
    check_as_shell();
    for (const FoundMark& found : marks_in(after_, edit_.after)) restore(found);
    if (edit_.syntax != Syntax::hcl) cut_references();
    std::ranges::sort(splices_, {}, [](const Splice& splice) { return splice.range.begin; });

    std::string result;
    size_t done = 0;
    for (Splice& splice : splices_) {
      if (splice.range.begin < done) refuse(splice.key);
      result += TextRange{done, splice.range.begin}.in(edit_.after);
      done = splice.range.end;
      splice.range = {result.size(), result.size() + splice.text.size()};
      result += splice.text;
    }
    result += edit_.after.substr(done);
    check_masked_again(result);
    return result;
  }

 private:
  [[noreturn]] void refuse(const std::string& key) const {
    throw sys::Error(
        sys::format("the edit of {} would expose or garble {}", edit_.name,
                    key.empty() ? "a masked line" : "the value of " + key),
        "make the edit by hand (see: jail changes --patch), then drop this one: jail discard");
  }

  const Statement& statement_of(const Field& field) const {
    return *std::prev(
        std::ranges::upper_bound(after_.statements, field.range.begin, {},
                                 [](const Statement& statement) { return statement.range.begin; }));
  }

  bool is_as_given(const Field& field) {
    const Statement& statement = statement_of(field);
    const auto [known, is_new] = as_given_.try_emplace(&statement);
    if (is_new)
      known->second = old_statements_.contains(sys::trim(statement.range.in(edit_.after)));
    return known->second;
  }

  /// People also `source` a .env file. To a shell, a stray quote makes the next lines part of
  /// another key's value.
  void check_as_shell() const {
    if (edit_.syntax != Syntax::dotenv) return;
    const auto owners_in = [](const std::string& text) {
      std::set<std::pair<std::string, std::string>> owners;
      const ParsedFile script = parse_keys(Syntax::shell, text);
      for (const FoundMark& found : marks_in(script, text))
        owners.emplace(found.mark, found.field->key);
      return owners;
    };
    const auto old_owners = owners_in(edit_.before);
    std::set<std::pair<std::string, std::string>> own;
    for (const FoundMark& found : marks_in(after_, edit_.after))
      own.emplace(found.mark, found.field->key);
    for (const auto& owner : owners_in(edit_.after)) {
      const auto given = given_.find(owner.first);
      if (given != given_.end() && !owner.second.empty() && !own.contains(owner) &&
          !old_owners.contains(owner))
        refuse(given->second.field->key);
    }
  }

  void restore(const FoundMark& found) {
    const auto given = given_.find(found.mark);
    const auto real = real_.find(found.mark);
    if (given == given_.end() || real == real_.end()) return;
    const Field& field = *found.field;
    const Field& own = host_.fields[real->second.field];
    const std::string value(real->second.range.in(host_text_));
    const TextRange mark{found.at, found.at + kMarkSize};
    if (field.kind == Field::Kind::unparsed) refuse(own.key);
    if (own.kind == Field::Kind::unparsed) {
      const std::string_view line = statement_of(field).range.in(edit_.after);
      if (line.starts_with("#" + found.mark) && field.range == mark)
        splices_.push_back({{mark.begin - 1, mark.end}, value, true});
      return;
    }
    // In a script, `echo KEY=…` is no assignment.
    const bool is_in_new_code = !is_as_given(field) && (with_code_.contains(&statement_of(field)) ||
                                                        (field.key.empty() && is_code(field)));
    const Field& first = *given->second.field;
    if (field.key != first.key || field.kind != first.kind || is_in_new_code) return;

    const std::string_view placeholder = first.range.in(edit_.before);
    if (real->second.range == own.range && field.kind == own.kind &&
        field.range.in(edit_.after) == placeholder) {
      const bool leaves_comment = field.is_commented && value.find('\n') != std::string::npos;
      if (leaves_comment) refuse(own.key);
      splices_.push_back({with_quotes(field), std::string(with_quotes(own).in(host_text_))});
      return;
    }
    // A credential's prefix goes with its placeholder.
    const size_t prefix = real->second.range == own.range && is_placeholder_text(placeholder)
                              ? placeholder.size() - kMarkSize
                              : 0;
    const bool has_prefix = TextRange{field.range.begin, mark.end}
                                .in(edit_.after)
                                .ends_with(placeholder.substr(0, prefix + kMarkSize));
    splices_.push_back({{mark.begin - (has_prefix ? prefix : 0), mark.end}, value, true, own.key});
  }

  static bool is_code(const Field& field) { return field.kind != Field::Kind::comment; }

  /// The keys whose values are secret, or refer to one that is.
  std::set<std::string> secret_keys() const {
    std::set<std::string> keys;
    std::set<std::string> known;
    std::multimap<std::string, std::string> referrers;
    for (const auto& [mark, found] : given_) keys.insert(found.field->key);
    for (const Field& field : before_.fields) known.insert(field.key);
    for (const SecretPart& part : host_.secrets) {
      const std::string& key = host_.fields[part.field].key;
      if (!known.contains(key)) keys.insert(key);
    }
    for (const Field& field : host_.fields) {
      for (const auto& [range, name] : references_in(host_text_, field.range))
        referrers.emplace(name, field.key);
    }
    for (sys::Strings waiting(keys.begin(), keys.end()); !waiting.empty();) {
      auto [next, end] = referrers.equal_range(waiting.back());
      for (waiting.pop_back(); next != end; ++next) {
        if (keys.insert(next->second).second) waiting.push_back(next->second);
      }
    }
    return keys;
  }

  /// Replaces each new reference to a secret key with its placeholder, which is what the reference
  /// expanded to in the jail.
  void cut_references() {
    const std::set<std::string> secret = secret_keys();
    std::set<std::string> defined;
    std::set<std::pair<std::string, std::string>> old_references;
    for (const Field& field : after_.fields) {
      if (!field.is_commented) defined.insert(field.key);
    }
    for (const Field& field : before_.fields) {
      if (field.key.empty() || field.is_commented) continue;
      for (const auto& [range, name] : references_in(edit_.before, field.range))
        old_references.emplace(field.key, name);
    }
    for (const Field& field : after_.fields) {
      if (field.kind == Field::Kind::comment || field.is_commented || is_as_given(field)) continue;
      for (const auto& [range, name] : references_in(edit_.after, field.range)) {
        // Tools load .env.local over .env, so the name may be another file's.
        const bool is_foreign =
            edit_.syntax <= Syntax::shell && !defined.contains(name) && names_secret(name);
        if ((secret.contains(name) || is_foreign) && name != field.key &&
            !old_references.contains({field.key, name}))
          splices_.push_back({range, mark_for(edit_.name, name)});
      }
    }
  }

  void check_masked_again(const std::string& result) const {
    const std::vector<SecretPart> parts = find_secret_parts(edit_.syntax, result).secrets;
    for (const Splice& splice : splices_) {
      if (!splice.needs_check) continue;
      const auto next = std::ranges::upper_bound(
          parts, splice.range.begin, {}, [](const SecretPart& part) { return part.range.begin; });
      if (next == parts.begin() || std::prev(next)->range.end < splice.range.end)
        refuse(splice.key);
    }
  }

  const MaskedEdit& edit_;
  const std::string& host_text_;
  const ParsedFile before_;
  const ParsedFile after_;
  const KeyFile host_;
  std::set<std::string_view> old_statements_;
  std::map<const Statement*, bool> as_given_;
  std::set<const Statement*> with_code_;
  std::map<std::string, FoundMark> given_;  ///< By placeholder, as is real_.
  std::map<std::string, SecretPart> real_;
  std::vector<Splice> splices_;
};

}  // namespace

std::string restore_values(const MaskedEdit& edit, const std::string& host) {
  if (edit.syntax == Syntax::document) return restore_document(edit, host);
  return ValueRestorer(edit, host).run();
}

sys::Strings dropped_keys(const MaskedEdit& edit) {
  if (edit.syntax == Syntax::document &&
      count_placeholders(edit.after) < count_placeholders(edit.before))
    return {"a secret"};
  const ParsedFile before = parse_keys(edit.syntax, edit.before);
  const ParsedFile after = parse_keys(edit.syntax, edit.after);
  std::set<std::pair<std::string, std::string>> kept;
  for (const FoundMark& found : marks_in(after, edit.after))
    kept.emplace(found.mark, found.field->key);
  std::set<std::string> keys;
  for (const FoundMark& found : marks_in(before, edit.before)) {
    const std::string& key = found.field->key;
    if (!kept.contains({found.mark, key})) keys.insert(key.empty() ? "a secret" : key);
  }
  return {keys.begin(), keys.end()};
}

}  // namespace jail::secret_files
