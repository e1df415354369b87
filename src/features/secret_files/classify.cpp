#include "features/secret_files/classify.h"

#include <fcntl.h>

#include <algorithm>

#include "features/agent_settings/filter.h"
#include "features/agent_settings/settings.h"
#include "features/secret_files/mask_settings.h"
#include "features/secret_files/masked_copy.h"
#include "features/secret_files/search_cache.h"
#include "features/secret_files/settings.h"
#include "sys/path.h"
#include "sys/resolve.h"

namespace jail::secret_files {
namespace {

/// Raise it with each change that could change a verdict: here, in mask_values.cpp, or in
/// policy/secret_text.cpp.
constexpr uint64_t kClassifierVersion = 3;
/// Of a larger file, only the head is read.
constexpr size_t kMaxReadBytes = size_t{1} << 20;
/// Enough to tell a binary file, or a private key.
constexpr size_t kHeadBytes = 4096;

/// Appends to `text` until it has `limit` bytes or the file ends. False if reading fails.
bool read_up_to(int file, size_t limit, std::string& text) {
  while (text.size() < limit) {
    const size_t had = text.size();
    text.resize(std::min(limit, std::max(had * 4, kHeadBytes)));
    const size_t wanted = text.size() - had;
    const ssize_t got =
        sys::retry([&] { return ::pread(file, &text[had], wanted, static_cast<off_t>(had)); });
    text.resize(had + static_cast<size_t>(std::max<ssize_t>(got, 0)));
    if (got < 0) return false;
    if (static_cast<size_t>(got) < wanted) break;
  }
  return true;
}

bool is_utf16(std::string_view text) {
  return text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff");
}

/// A file that is named by a hash is data in a content-addressed store, and is not read.
bool is_hash(std::string_view name) {
  return name.size() >= 30 && name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

/// The name without what an editor or a user adds to that of a copy: ".env~", "#.env#",
/// ".prod.env.swp", "id_rsa.bak".
std::string original_name(std::string name) {
  if (name.size() > 2 && name.starts_with('#') && name.ends_with('#'))
    return name.substr(1, name.size() - 2);
  if (name.size() > 1 && name.ends_with('~')) return name.substr(0, name.size() - 1);
  const size_t dot = name.rfind('.');
  if (dot == std::string::npos || dot == 0) return name;
  const std::string_view ending = std::string_view(name).substr(dot + 1);
  if ((ending == "swp" || ending == "swo") && name.starts_with('.') && dot > 1)
    return name.substr(1, dot - 1);
  for (const std::string_view copy : {"bak", "backup", "old", "orig", "save", "tmp", "local"}) {
    if (ending == copy) return name.substr(0, dot);
  }
  return name;
}

/// The origin of the pattern in `set` that matches `path`, or the file of which it is a copy.
policy::Origin origin_in(const host::PatternSet& set, const std::string& path) {
  const std::string folder = sys::parent_of(path);
  const auto* rule = set.match(folder, sys::name_of(path), false);
  if (rule == nullptr)
    rule = set.match(folder, original_name(sys::lower(sys::name_of(path))), false);
  return rule != nullptr ? rule->origin : policy::Origin{};
}

/// In DER, the private keys of PKCS #1, PKCS #8 and SEC 1 are a SEQUENCE that fills the file and
/// starts with the INTEGER 0 or 1. No certificate or public key does.
bool is_der_private_key(std::string_view bytes) {
  if (bytes.size() < 8 || bytes[0] != 0x30) return false;
  const auto byte = [&](size_t at) -> size_t { return static_cast<unsigned char>(bytes[at]); };
  const size_t start = byte(1) == 0x82 ? 4 : byte(1) == 0x81 ? 3 : 2;
  const size_t size = start == 4 ? byte(2) * 256 + byte(3) : byte(start - 1);
  return std::min(start + size, kHeadBytes) == bytes.size() && byte(start) == 2 &&
         byte(start + 1) == 1 && byte(start + 2) <= 1;
}

/// A short *.key that is not text holds the key's own bytes, as that of `openssl rand 32` does.
bool is_raw_key(const std::string& path, std::string_view bytes) {
  constexpr size_t kMaxSize = 512;
  const auto is_binary = [](unsigned char c) {
    return c >= 0x7f || (c < ' ' && (c < '\t' || c > '\r'));
  };
  return bytes.size() <= kMaxSize && original_name(sys::lower(path)).ends_with(".key") &&
         !is_utf16(bytes) && !bytes.starts_with("\xef\xbb\xbf") &&
         std::ranges::any_of(bytes, is_binary);
}

/// True if a masked copy would lack a value. A comment or a script's command does not count, as
/// masking hides many harmless words there.
bool has_masked_value(Syntax syntax, std::string_view text) {
  const KeyFile file = find_secret_parts(syntax, text);
  return std::ranges::any_of(file.secrets, [&](const SecretPart& part) {
    const Field::Kind kind = file.fields[part.field].kind;
    // In .npmrc, a line can be a bare switch.
    if (kind == Field::Kind::unparsed) return syntax != Syntax::ini;
    return kind != Field::Kind::comment && kind != Field::Kind::code;
  });
}

}  // namespace

std::string describe(Finding::Reason reason) {
  switch (reason) {
    case Finding::Reason::masked_value:
      return "holds a value that may be secret";
    case Finding::Reason::name:
      return "named like a file of secrets";
    case Finding::Reason::unsearchable:
      return "cannot be searched";
    case Finding::Reason::private_path:
      return "private to you";
    default:
      return "holds " +
             std::string(policy::describe(static_cast<policy::SecretSpan::Kind>(reason)));
  }
}

policy::Origin search_origin() { return {"built-in search"}; }

uint64_t Classifier::fingerprint(const policy::Policy& policy) {
  const auto& files = policy.sections.get<SecretPatterns>();
  const auto& text = policy.sections.get<policy::TextPatterns>();
  const auto& agent = policy.sections.get<agent_settings::AgentSettings>();
  uint64_t hash = kClassifierVersion;
  for (const auto* list :
       {&files.secrets, &files.key_files, &files.config_files, &files.not_secrets,
        &text.private_keys, &text.tokens, &text.names, &text.random_names, &text.not_names,
        &text.not_values, &agent.documents, &agent.variable_keys, &agent.command_keys,
        &agent.secret_names, &agent.plain_names}) {
    for (const auto& entry : *list) hash = stable_hash("\n", stable_hash(entry.value, hash));
    hash = stable_hash("\n", hash);
  }
  for (const auto& [pattern, syntax] : policy.sections.get<MaskSettings>().syntaxes)
    hash = stable_hash(pattern, hash) + static_cast<uint64_t>(syntax);
  return hash;
}

Classifier::Classifier(const policy::Policy& policy, const std::string& root, bool is_on_path)
    : root_(root),
      secrets_(policy.sections.get<SecretPatterns>().secrets, root),
      key_files_(policy.sections.get<SecretPatterns>().key_files, root),
      config_files_(policy.sections.get<SecretPatterns>().config_files, root),
      not_secrets_(policy.sections.get<SecretPatterns>().not_secrets, root),
      documents_(policy.sections.get<agent_settings::AgentSettings>().documents, "/"),
      matcher_(policy.sections.get<policy::TextPatterns>()),
      policy_(policy) {
  if (is_on_path) script_finder_.emplace(policy);
}

Classifier::Name Classifier::judge_name(const std::string& folder, const std::string& name) const {
  const std::string original = original_name(sys::lower(name));
  const auto is_in = [&](const host::PatternSet& set) {
    return set.match(folder, name, false) != nullptr ||
           (original != name && set.match(folder, original, false) != nullptr);
  };
  Name judged = Name::plain;
  if (is_in(secrets_)) {
    judged = Name::secret;
  } else if (is_in(config_files_)) {
    judged = Name::config;
  } else if (is_in(key_files_)) {
    judged = Name::key_file;
  } else if (original.find('.', 1) == std::string::npos && !is_hash(original)) {
    judged = original.starts_with('.') ? Name::config : Name::bare;
  } else if (lies_on_path(folder)) {
    judged = Name::script;
  }
  return judged == Name::plain || is_in(not_secrets_) ? Name::plain : judged;
}

std::optional<Finding> Classifier::judge_content(const std::string& path, Name name,
                                                 int file) const {
  if (name == Name::plain) return {};
  if (name == Name::secret) return Finding{path, Finding::Reason::name, origin_in(secrets_, path)};

  std::string text;
  bool is_read = read_up_to(file, kHeadBytes, text);
  if (name != Name::config && is_der_private_key(text))
    return Finding{path, Finding::Reason::private_key, search_origin()};
  if (name == Name::key_file && is_raw_key(path, text))
    return Finding{path, Finding::Reason::private_key, origin_in(key_files_, path)};
  // Vim's swap files hold the text between NULs.
  if (text.find('\0') != std::string::npos && !is_utf16(text) && !text.starts_with("b0VIM"))
    return {};
  if (name == Name::bare && text.starts_with("#!")) {
    if (!lies_on_path(sys::parent_of(path))) return {};
    name = Name::script;
  }
  if (is_read && text.size() == kHeadBytes && name != Name::bare &&
      static_cast<size_t>(sys::stat_of(file).st_size) <= kMaxReadBytes)
    is_read = read_up_to(file, kMaxReadBytes, text);
  if (!is_read) return Finding{path, Finding::Reason::unsearchable, search_origin()};
  if (is_utf16(text)) {
    text.erase(0, 2);
    std::erase(text, '\0');
  }
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  return judge_text(path, name, text);
}

std::optional<Finding> Classifier::judge_text(const std::string& path, Name name,
                                              const std::string& text) const {
  if (name == Name::script) {
    // Code assigns to names such as `password` all the time, so a value has to look generated.
    if (!script_finder_ || script_finder_->in_text(text, agent_settings::Place::prose).empty())
      return {};
    return Finding{path, Finding::Reason::masked_value, search_origin()};
  }
  if (name == Name::key_file && text.find("PRIVATE KEY") != std::string::npos)
    return Finding{path, Finding::Reason::private_key, origin_in(key_files_, path)};
  if (const auto span = matcher_.find(text)) {
    return Finding{path, static_cast<Finding::Reason>(span->kind),
                   span->origin.source.empty() ? search_origin() : span->origin};
  }
  if (const auto* rule = documents_.match(sys::parent_of(path), sys::name_of(path), false)) {
    agent_settings::SettingsFilter filter(policy_);
    if (filter.file(path, text) != text)
      return Finding{path, Finding::Reason::named_value, rule->origin};
  }
  const std::string file_name = sys::name_of(path);
  if (const auto syntax = key_syntax_of(policy_, original_name(sys::lower(file_name)));
      syntax && has_masked_value(*syntax, text))
    return Finding{path, Finding::Reason::masked_value, search_origin()};
  // The file's name may be the key, as with db_password or api_key.txt, and its one word the value.
  const std::string_view word = sys::trim(text);
  if (word.find_first_of(" \n{") != std::string_view::npos) return {};
  const std::string key =
      file_name.ends_with(".key") ? "FILE_KEY" : file_name.substr(0, file_name.find('.', 1));
  if (!matcher_.is_secret(key, word)) return {};
  return Finding{path, Finding::Reason::named_value, search_origin()};
}

std::optional<Finding> Classifier::classify(const std::string& path) const {
  const Name name = judge_name(sys::parent_of(path), sys::name_of(path));
  if (name == Name::plain) return {};
  const sys::Resolved target = sys::resolve(path);
  if (target.kind != sys::Resolved::Kind::file) return {};
  const sys::Fd file = sys::try_open(AT_FDCWD, target.real, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (!file && name != Name::secret) {
    // The command could give itself the right to read its user's file, and no other.
    const auto info = sys::stat_at(AT_FDCWD, target.real);
    if (!info || info->st_uid != ::geteuid() || info->st_size == 0) return {};
  }
  return judge_content(path, name, file.get());
}

}  // namespace jail::secret_files
