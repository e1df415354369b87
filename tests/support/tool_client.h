#pragma once

#include <nlohmann/json.hpp>

#include "support/scene.h"
#include "sys/error.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::test {

/// `jail mcp OPTIONS...`, behind the official SDK's client in mocks/mcp_client.mjs.
class ToolClient {
 public:
  using Json = nlohmann::json;

  ToolClient(const Scene& scene, const Strings& options)
      : process(scene.command(Strings{"node", install(scene)} +
                              scene.jailed(Strings{"mcp"} + options).argv)),
        tools(Json::parse(process.read_line())["tools"]) {}

  Json send(const Json& line) {
    process.write(line.dump() + "\n");
    return Json::parse(process.read_line());
  }
  /// The structured result. Throws if the call fails.
  Json call(const std::string& tool, const Json& arguments = Json::object()) {
    Json result = send({{"name", tool}, {"arguments", arguments}});
    if (result["isError"] != false) throw sys::Error(tool + " has failed: " + result.dump());
    if (Json::parse(result["content"][0]["text"].get<std::string>()) != result["structuredContent"])
      throw sys::Error("the text differs from the structured result: " + result.dump());
    return result["structuredContent"];
  }
  /// The text of a failure. Throws if the call succeeds.
  std::string refusal(const std::string& tool, const Json& arguments) {
    Json result = send({{"name", tool}, {"arguments", arguments}});
    if (result["isError"] != true) throw sys::Error(tool + " has not failed: " + result.dump());
    return result["content"][0]["text"];
  }
  /// The tool `run` with `sh -c SCRIPT`.
  Json sh(const std::string& script, Json arguments = Json::object()) {
    arguments["argv"] = {"sh", "-c", script};
    return call("run", arguments);
  }

  Process process;
  const Json tools;

 private:
  static std::string install(const Scene& scene) {
    if (!scene.exists("~/client"))
      scene.link("~/client/node_modules", sys::format("{}/agents/node_modules", kBuildDir));
    return scene.write("~/client/client.mjs",
                       *sys::read_file(sys::format("{}/tests/mocks/mcp_client.mjs", kSourceDir)));
  }
};

}  // namespace jail::test
