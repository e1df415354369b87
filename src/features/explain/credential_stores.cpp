#include "features/explain/credential_stores.h"

#include <algorithm>

#include "policy/pattern.h"
#include "sys/path.h"

namespace jail::explain {
namespace {

constexpr std::string_view kInHome =
    ".ssh .gnupg .aws .azure .kube .docker .oci .pki .password-store .terraform.d .pulumi "
    ".config/gcloud .config/gh .config/hub .config/glab-cli .config/op .config/rclone .config/sops "
    ".config/doctl .config/containers .config/helm .config/github-copilot .config/anthropic "
    ".config/jail .config/git/credentials .config/Code .config/Slack .config/1Password "
    ".local/share/keyrings .local/share/kwalletd .local/share/opencode/auth.json .local/state/jail "
    ".mozilla .thunderbird .config/google-chrome .config/chromium .config/BraveSoftware "
    ".config/microsoft-edge .var/app snap .m2/settings.xml .gradle/gradle.properties "
    ".cargo/credentials.toml .gem/credentials .config/pip .pip .config/composer .nuget/NuGet "
    ".cache/huggingface/token .claude.json .claude/.credentials.json .codex/auth.json "
    ".gemini/oauth_creds.json .copilot/config.json .openclaw .yarnrc.yml .s3cfg .boto .my.cnf";

constexpr std::string_view kInSystem =
    "/etc/shadow /etc/gshadow /etc/ssh /etc/ssl/private /run/secrets /run/user /run/credentials";

constexpr std::string_view kNames =
    ".env .env.* .netrc .npmrc .pypirc .pgpass .git-credentials .ssh .gnupg .aws .*_history "
    "id_rsa* id_dsa* id_ecdsa* id_ed25519* *.key *key.pem *.p12 *.pfx *.ppk *.jks *.kdbx *.keytab "
    "*.tfstate credentials credentials.* *[._-]credentials* auth.json token *[._-]token "
    "token.json secrets secrets.* *.secret kubeconfig";

sys::Strings places(const std::string& home) {
  sys::Strings all = sys::split(kInSystem, ' ');
  for (const auto& name : sys::split(kInHome, ' ')) all.push_back(sys::join_path(home, name));
  return all;
}

}  // namespace

bool is_credential_store(const std::string& path, const std::string& home) {
  static const sys::Strings patterns = sys::split(kNames, ' ');
  const auto is_secret_name = [](const std::string& name) {
    return std::ranges::any_of(patterns,
                               [&](auto& pattern) { return policy::matches_name(pattern, name); });
  };
  const std::string own_part = sys::is_within(path, home) ? sys::relative_to(path, home) : path;
  return std::ranges::any_of(sys::split(sys::lower(own_part), '/'), is_secret_name) ||
         std::ranges::any_of(places(home),
                             [&](auto& place) { return sys::is_within(path, place); });
}

bool holds_credential_store(const std::string& path, const std::string& home) {
  return std::ranges::any_of(places(home),
                             [&](auto& place) { return sys::is_within(place, path); });
}

}  // namespace jail::explain
