#include "support/agent_scene.h"
#include "support/broker_lab.h"
#include "support/catch.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

const std::string kVertex = "us-east5-aiplatform.googleapis.com";
const std::string kFoundry = "mine.services.ai.azure.com";
/// Part of each token, and of the user's stored logins.
const std::string kReal = "Hx72kQ9vRw";

/// `gcloud` and `az` are scripts that print another token each time, as the real ones take 1.6 GB.
struct CloudScene : AgentScene {
  explicit CloudScene(const std::string& name)
      : AgentScene(name),
        service(*this,
                {kVertex, kFoundry, "mine.openai.azure.com", "theirs.services.ai.azure.com",
                 "storage.googleapis.com", "management.azure.com"},
                "sleep 1.1; grep -rs 'Hx72kQ9vR[w]' ~ /run/jail/*.* /proc/self/environ; echo "
                "searched") {
    for (const char* key : {"ANTHROPIC_API_KEY", "CODEX_API_KEY", "GEMINI_API_KEY"}) env.erase(key);
    env["METADATA_SERVER_DETECTION"] = "none";
    env["AZURE_TOKEN_CREDENTIALS"] = "dev";
    env["PATH"] = home + "/bin:" + env["PATH"];
    // In two pieces, as a jail shows the programs on PATH.
    const std::string print =
        sys::format("echo \"$*\" >> ~/readings; echo token-{}''{}-$(wc -l < ~/readings)",
                    kReal.substr(0, 4), kReal.substr(4));
    write("~/bin/az", "#!/bin/sh\n" + print, 0755);
    write("~/bin/gcloud",
          "#!/bin/sh\n[ $NO_GCE_CHECK/$CLOUDSDK_CORE_CHECK_GCE_METADATA = true/false ] || exit 1\n"
          "[ $1 = auth ] && [ ! -e ~/.config/gcloud/application_default_credentials.json ] && exit "
          "1\n" +
              print,
          0755);
    write("~/.config/gcloud/application_default_credentials.json",
          sys::format(R"({{"type": "authorized_user", "refresh_token": "{0}-r",
                           "client_secret": "{0}-s", "quota_project_id": "payer"}})",
                      kReal));
  }

  /// A turn in which the token in `variable` is renewed between two requests to `path`.
  void check_turn(const std::string& variable, const std::string& path) const {
    const std::string sooner = write(
        "~/sooner.toml",
        sys::format("[[credential]]\nenv = '{}'\nhosts = ['a.test']\nrefresh = '1s'\n", variable));
    const Result run = jail(Strings{"-p", sooner} + turn());
    CAPTURE(run, service.seen());
    CHECK_THAT(tool_output(run), has("searched") && !has(kReal));
    CHECK_THAT(service.last(), has(path) && has("[authorization: Bearer token-" + kReal));
    CHECK_THAT(service.last(), !has(kReal + "-1]"));
    CHECK_THAT(service.seen(), !has("jailplaceholder"));
  }

  /// What the service sees of a POST with the token in `variable`.
  std::string posted(const Strings& options, const std::string& variable,
                     const std::string& url) const {
    service.forget();
    jail_sh(sys::format(R"(curl -s -d x -H "Authorization: Bearer ${}" https://{})", variable, url),
            options);
    return service.seen();
  }

  MockService service;
};

}  // namespace

TEST_CASE("clouds: claude works on Vertex, set up in its settings") {
  const CloudScene s("claude");
  s.write("~/.claude/settings.json", R"({"env": {"CLAUDE_CODE_USE_VERTEX": "1",
      "CLOUD_ML_REGION": "us-east5", "ANTHROPIC_VERTEX_PROJECT_ID": "acme"}})");
  s.check_turn("CLOUDSDK_AUTH_ACCESS_TOKEN",
               "/projects/acme/locations/us-east5/publishers/anthropic/");
}

TEST_CASE("clouds: gemini works on Vertex, set up in its .env") {
  const CloudScene s("gemini");
  s.write("~/.gemini/.env",
          "GOOGLE_GENAI_USE_VERTEXAI=true\nGOOGLE_CLOUD_PROJECT=acme\nGOOGLE_CLOUD_LOCATION=us-"
          "east5\n");
  s.check_turn("CLOUDSDK_AUTH_ACCESS_TOKEN",
               "/projects/acme/locations/us-east5/publishers/google/");
  CHECK_THAT(s.service.last(), has("[x-goog-user-project: payer]"));
}

TEST_CASE("clouds: claude works on Foundry, set up in variables") {
  CloudScene s("claude");
  s.env["CLAUDE_CODE_USE_FOUNDRY"] = "1";
  s.env["ANTHROPIC_FOUNDRY_RESOURCE"] = "mine";
  s.check_turn("AZURE_OPENAI_AD_TOKEN", "/anthropic/v1/messages");
}

TEST_CASE("clouds: codex works on Foundry") {
  const CloudScene s("codex");
  s.write("~/.codex/config.toml", R"(model = "gpt-5"
model_provider = "azure"
[model_providers.azure]
name = "Azure"
base_url = "https://mine.openai.azure.com/openai/v1"
env_key = "AZURE_OPENAI_AD_TOKEN"
)");
  s.check_turn("AZURE_OPENAI_AD_TOKEN", "/openai/v1/responses");
}

TEST_CASE("clouds: Google's token goes only to the models") {
  const CloudScene s("claude");
  const auto posted = [&](const std::string& url) {
    return s.posted({"-p", "gcloud", "--allow", "storage.googleapis.com"},
                    "CLOUDSDK_AUTH_ACCESS_TOKEN", url);
  };
  const std::string place = "/v1/projects/acme/locations/us-east5/";
  const std::string model = place + "publishers/google/models/m";
  CHECK_THAT(posted(kVertex + model + ":generateContent"), has(kReal));
  for (const auto& url :
       {kVertex + place + "customJobs", kVertex + model + ":setPublisherModelConfig",
        "storage.googleapis.com" + model + ":generateContent"}) {
    CHECK_THAT(posted(url), has("jailplaceholder") && !has(kReal));
  }
  CHECK(s.jail_sh("echo $METADATA_SERVER_DETECTION $NO_GCE_CHECK", {"-p", "gcloud"}).out ==
        "none true\n");

  s.prepare("rm -r ~/.config/gcloud");
  CHECK_THAT(posted(kVertex + model + ":generateContent"), has(kReal));
  CHECK_THAT(s.read("~/readings"), has("config-helper"));
  s.write("~/bin/gcloud", "#!/bin/sh\nexit 1", 0755);
  const Result logged_out = s.jail({"-p", "gcloud", "true"});
  CHECK(logged_out.code == 125);
  CHECK_THAT(logged_out.err, has("the command gcloud exited"));
}

TEST_CASE("clouds: Azure's token goes only to the models, and only your resource is allowed") {
  CloudScene s("claude");
  s.write("~/.claude/settings.json",
          R"({"env": {"CLAUDE_CODE_USE_FOUNDRY": "1", "ANTHROPIC_FOUNDRY_RESOURCE": "mine"}})");
  const auto posted = [&](const std::string& url,
                          const std::string& variable = "ANTHROPIC_FOUNDRY_AUTH_TOKEN") {
    return s.posted({"-p", "claude", "--allow", "management.azure.com"}, variable, url);
  };
  const std::string messages = "/anthropic/v1/messages";
  CHECK_THAT(posted(kFoundry + messages), has(kReal));
  for (const auto& url : {kFoundry + "/openai/v1/files", "management.azure.com" + messages})
    CHECK_THAT(posted(url), has("jailplaceholder") && !has(kReal));
  CHECK(s.host_sh("curl -sf https://theirs.services.ai.azure.com/"));
  CHECK(posted("theirs.services.ai.azure.com" + messages).empty());

  s.prepare("rm ~/readings");
  s.env["ANTHROPIC_FOUNDRY_API_KEY"] = kAgentKey;
  CHECK_THAT(posted(kFoundry + messages, "ANTHROPIC_FOUNDRY_API_KEY"), has(kAgentKey));
  CHECK_THAT(s.jail_sh("env", {"-p", "claude"}).out, !has(kAgentKey));
  CHECK(!s.exists("~/readings"));
}

TEST_CASE("clouds: a profile is added only if the agent would use the cloud's login") {
  CloudScene s("gemini");
  const auto explain = [&](const std::string& agent) { return s.jail({"explain", agent}).out; };
  s.write("~/.gemini/settings.json",
          R"({"security": {"auth": {"selectedType": "oauth-personal"}}})");
  CHECK_THAT(explain("gemini"), !has(kVertex));
  s.write("~/.gemini/settings.json", R"({"security": {"auth": {"selectedType": "vertex-ai"}}})");
  CHECK_THAT(explain("gemini"), has(kVertex));
  s.env["GOOGLE_API_KEY"] = kAgentKey;
  CHECK_THAT(explain("gemini"), !has(kVertex));
  s.env["CLAUDE_CODE_USE_VERTEX"] = "1";
  CHECK_THAT(explain("claude"), has(kVertex));
  s.env["CLAUDE_CODE_SKIP_VERTEX_AUTH"] = "1";
  s.env["ANTHROPIC_FOUNDRY_RESOURCE"] = "other.test/";
  CHECK_THAT(explain("claude"), !has(kVertex) && !has("other.test"));
}

}  // namespace jail::test::THIS_FILE
