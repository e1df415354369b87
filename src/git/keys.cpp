#include "git/keys.h"

#include <algorithm>
#include <array>
#include <utility>

namespace jail::git {
namespace {

// In these lists "*" stands for any subsection, and a key that ends in a dot for a whole section.
constexpr std::string_view kHarmless =
    " user.name user.email author.name author.email committer.name committer.email"
    " core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.ignorecase"
    " core.precomposeunicode core.symlinks core.autocrlf core.eol core.safecrlf core.quotepath"
    " core.abbrev core.whitespace core.commentchar core.sparsecheckout core.sparsecheckoutcone"
    " core.untrackedcache core.compression core.commitgraph core.multipackindex core.preloadindex"
    " extensions.worktreeconfig extensions.objectformat extensions.refstorage"
    " extensions.relativeworktrees extensions.partialclone index.sparse index.version"
    " branch.*.merge branch.*.rebase branch.*.description branch.*.gh-merge-base"
    " branch.autosetupmerge branch.autosetuprebase branch.sort tag.sort"
    " remote.*.fetch remote.*.tagopt remote.*.prune remote.*.promisor remote.*.partialclonefilter"
    " remote.*.gh-resolved submodule.active submodule.recurse submodule.*.active"
    " submodule.*.branch pull.rebase pull.ff push.default push.autosetupremote push.followtags"
    " fetch.prune fetch.prunetags merge.ff merge.conflictstyle rebase.autosquash rebase.autostash"
    " rebase.updaterefs rerere.enabled rerere.autoupdate init.defaultbranch gc.auto"
    " maintenance.auto commit.gpgsign commit.verbose tag.gpgsign diff.algorithm diff.renames"
    " lfs.repositoryformatversion lfs.*.access lfs.*.locksverify color. advice."
    // What `git submodule` and `git gui` note.
    " submodule.*.ignore submodule.*.shallow submodule.*.fetchrecursesubmodules"
    " gui.wmstate gui.geometry"
    // What VS Code, its extension for pull requests, and GitLens note about a branch.
    " branch.*.vscode-merge-base branch.*.github-pr-owner-number branch.*.github-pr-base-branch"
    " remote.*.github-pr-remote"
    " branch.*.gk-last-accessed branch.*.gk-last-modified ";

/// What `git lfs install --local` sets, also with --skip-smudge.
constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kLfsFilter = {{
    {"filter.lfs.clean", "git-lfs clean -- %f"},
    {"filter.lfs.smudge", "git-lfs smudge -- %f"},
    {"filter.lfs.smudge", "git-lfs smudge --skip -- %f"},
    {"filter.lfs.process", "git-lfs filter-process"},
    {"filter.lfs.process", "git-lfs filter-process --skip"},
    {"filter.lfs.required", "true"},
}};

/// Keys whose value is a URL, or a remote's name in its place.
constexpr std::string_view kAddresses =
    " remote.*.url remote.*.pushurl remote.pushdefault branch.*.remote branch.*.pushremote"
    " submodule.*.url ";

constexpr std::string_view kPreferences =
    " user.name user.email user.useconfigonly author. committer. alias. add. advice. am. apply."
    " blame. branch. checkout. clean. color. column. delta. diff. difftool. feature. fetch."
    " filter. gc. grep. help. i18n. index. interactive. lfs. log. merge. mergetool. pack. pager."
    " pretty. protocol. pull. rebase. rerere. safe. sequence. stash. status. submodule."
    " transfer. versionsort. worktree. init.defaultbranch commit.verbose commit.cleanup"
    " commit.status tag.sort push.default push.autosetupremote push.followtags"
    " push.recursesubmodules remote.pushdefault url.*.insteadof url.*.pushinsteadof core.editor"
    " core.pager core.autocrlf core.eol core.safecrlf core.whitespace core.quotepath core.abbrev"
    " core.commentchar core.filemode core.ignorecase core.hookspath core.untrackedcache"
    " http.postbuffer http.version hook. ";

bool is_listed(std::string_view list, const std::string& key) {
  const std::string section = " " + section_of(key) + ".";
  const bool has_subsection = key.find('.') != key.rfind('.');
  return list.find(section + " ") != std::string_view::npos ||
         list.find(section + (has_subsection ? "*." : "") + variable_of(key) + " ") !=
             std::string_view::npos;
}

bool is_harmless_address(const std::string& url, const PathJudge& paths) {
  const size_t colon = url.find(':');
  if (colon == std::string::npos || url.find('/') < colon)
    return !url.starts_with('-') && paths.remote(url);
  if (url.starts_with("file:///") && url.find('%') == std::string::npos)
    return paths.remote(url.substr(7));
  // Any other scheme, and NAME::ADDRESS, makes git start a helper program of that name.
  std::string rest = url;
  if (url.compare(colon, 3, "://") == 0) {
    if (!sys::contains({"https", "http", "ssh", "git"}, url.substr(0, colon))) return false;
    rest = url.substr(colon + 3);
  } else if (url.compare(colon, 2, "::") == 0) {
    return false;
  }
  // ssh substitutes the URL's host name and user name into the user's ProxyCommand, which a shell
  // runs.
  const std::string authority = sys::lower(rest.substr(0, rest.find('/')));
  return !rest.starts_with('-') && authority.find("@-") == std::string::npos &&
         authority.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_@:[]~+") ==
             std::string::npos;
}

/// Takes the user name and password out of each http(s) URL in `text`. The user name may be a token
/// too.
std::string without_userinfo(std::string text) {
  for (const std::string_view scheme : {"http://", "https://"}) {
    for (size_t at = 0; (at = text.find(scheme, at)) != std::string::npos;) {
      at += scheme.size();
      const size_t sign = text.substr(at, text.find_first_of("/ ", at) - at).rfind('@');
      if (sign != std::string::npos) text.erase(at, sign + 1);
    }
  }
  return text;
}

/// For a comment, or a line of a text that does not parse. Without a section to go by, the name
/// before an "=" tells whether the rest may be a secret.
std::string line_without_credentials(const std::string& raw) {
  std::string line = without_userinfo(raw);
  for (size_t at = 0, equals = 0; (equals = line.find('=', at)) != std::string::npos;
       at = equals + 1) {
    const std::string name = sys::lower(sys::trim(std::string_view(line).substr(at, equals - at)));
    if (std::ranges::any_of(std::array{"extraheader", "helper", "pass", "password", "token"},
                            [&](const char* word) { return name.ends_with(word); }))
      return line.substr(0, equals + 1);
  }
  return line;
}

/// Appends the filtered rest of the line from `begin`, without its newline. Returns where it ends.
size_t append_line(std::string& safe, const std::string& text, size_t begin) {
  const size_t end = std::min(text.find('\n', begin), text.size());
  safe += line_without_credentials(text.substr(begin, end - begin));
  return end;
}

/// `text` must parse. A comment starts at any "#" or ";" that is not quoted.
std::string without_credentials_in_comments(const std::string& text) {
  std::string safe;
  bool quoted = false;
  for (size_t at = 0; at < text.size();) {
    if (!quoted && (text[at] == '#' || text[at] == ';')) {
      at = append_line(safe, text, at);
      continue;
    }
    if (text[at] == '"') quoted = !quoted;
    const size_t size = text[at] == '\\' ? 2 : 1;
    safe.append(text, at, size);
    at += size;
  }
  return safe;
}

/// `text` must parse, and have no entry left under a header such as [url "https://TOKEN@host"].
std::string without_credentials_in_headers(const std::string& text) {
  const Config config = parse_config(text).value();
  std::string safe;
  size_t done = 0;
  for (const ConfigEntry& header : config.headers) {
    if (without_userinfo(header.key) == header.key) continue;
    safe.append(text, done, header.begin - done);
    done = header.end;
  }
  return safe.append(text, done);
}

}  // namespace

bool is_harmless(const std::string& key, const sys::Strings& values, const PathJudge& paths) {
  const auto all = [&](auto test) { return std::all_of(values.begin(), values.end(), test); };
  if (is_listed(kAddresses, key))
    return all([&](const auto& url) { return is_harmless_address(url, paths); });
  if (key == "core.worktree") return all(paths.work_tree);
  if (is_listed(" submodule.*.update ", key)) {
    return all([](const auto& how) {
      return sys::contains({"checkout", "rebase", "merge", "none"}, how);
    });
  }
  if (key.starts_with("filter.lfs.") && !values.empty()) {
    return all([&](const auto& value) {
      return std::ranges::any_of(kLfsFilter, [&](const auto& stock) {
        return stock.first == key && stock.second == value;
      });
    });
  }
  return is_listed(kHarmless, key);
}

bool is_preference(const std::string& key) { return is_listed(kPreferences, key); }

std::optional<std::string> without_credentials(const std::string& key, const std::string& value) {
  const bool secret = is_listed(
      " credential. sendemail. imap. http.extraheader http.*.extraheader github.token "
      "github.oauth-token ",
      key);
  if (secret || without_userinfo(key) != key) return {};
  return without_userinfo(value);
}

std::string valid_config_without_credentials(const std::string& text,
                                             bool (*keeps)(const std::string&,
                                                           const std::string&)) {
  const auto settings = settings_in(text);
  if (!settings) return text;
  Settings kept;
  for (const auto& [key, values] : *settings) {
    for (const auto& value : values) {
      const bool stays = keeps(key, value) && without_userinfo(key) == key;
      const auto safe = stays ? without_userinfo(value) : without_credentials(key, value);
      if (safe) kept[key].push_back(*safe);
    }
  }
  return without_credentials_in_comments(
      without_credentials_in_headers(with_changes(text, changes_between(*settings, kept))));
}

std::string config_without_credentials(const std::string& text) {
  if (parse_config(text)) {
    return valid_config_without_credentials(
        text, [](const std::string&, const std::string&) { return false; });
  }
  std::string safe;
  for (size_t at = 0; at < text.size(); ++at) {
    at = append_line(safe, text, at);
    if (at < text.size()) safe += '\n';
  }
  return safe;
}

}  // namespace jail::git
