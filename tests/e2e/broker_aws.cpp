#include "support/broker_lab.h"
#include "support/catch.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

/// The mock has botocore sign each request that it gets, with the real key, and compares.
struct AwsLab : Scene {
  AwsLab() {
    env["AWS_ACCESS_KEY_ID"] = "AKIAREAL";
    env["AWS_SECRET_ACCESS_KEY"] = kSecret;
    env["AWS_DEFAULT_REGION"] = "us-east-1";
    env["AWS_CA_BUNDLE"] = env["SSL_CERT_FILE"];
  }

  Strings python(const std::string& code) const {
    return {
        "/usr/bin/python3", "-c",
        "import botocore.session\nclient = botocore.session.get_session().create_client\n" + code};
  }
  Result inside(const Strings& command) const { return jail(Strings{"-p", "aws"} + command); }

  MockService service{*this,
                      {"bedrock-runtime.us-east-1.amazonaws.com", "bedrock.us-east-1.amazonaws.com",
                       "sts.amazonaws.com", "iam.amazonaws.com", "box.s3.amazonaws.com"}};
};

const std::string kSigned =
    R"(curl -s -u "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" --aws-sigv4 aws:amz:us-east-1:)";
const std::string kBedrock = kSigned + "bedrock https://bedrock-runtime.us-east-1.amazonaws.com";

TEST_CASE_METHOD(AwsLab, "broker aws: the key may come from variables, a file or the AWS CLI") {
  const std::string source = GENERATE("variables", "file", "command");
  CAPTURE(source);
  env["AWS_SESSION_TOKEN"] = "session-" + source;
  if (source != "variables") {
    for (const char* name : {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"})
      env.erase(name);
  }
  if (source == "file") {
    env["AWS_PROFILE"] = "work";
    write("~/.aws/credentials",
          sys::format("[default]\naws_access_key_id = other\naws_secret_access_key = other\n"
                      "[work]\naws_access_key_id = AKIAREAL\naws_secret_access_key = "
                      "{}\naws_session_token=session-file\n",
                      kSecret));
  } else if (source == "command") {
    env["PATH"] = home + "/bin:" + env["PATH"];
    write("~/bin/aws", "#!/bin/sh\ncat ~/exported", 0755);
    write(
        "~/exported",
        sys::format(
            R"({{"AccessKeyId": "AKIAREAL", "SecretAccessKey": "{}", "SessionToken": "session-command"}})",
            kSecret));
  }
  const Result run =
      inside({"--env", "AWS_*", "sh", "-c",
              kBedrock + "/model/m/invoke -d '{}'; env | grep -e session- -e AKIAREAL" +
                  search_for(kSecret)});
  CHECK(run.out + run.err == "accepted\nsearched\n");
  CHECK_THAT(service.last(),
             has("[x-amz-security-token: session-" + source) && has(";x-amz-security-token"));
}

TEST_CASE_METHOD(AwsLab, "broker aws: its signatures agree with botocore's") {
  const Result run = inside(python(R"(
s3 = client("s3")
s3.put_object(Bucket="box", Key="a b//c+é", Body=bytes(40_000_000), Metadata={"a": "b   c"})
print(s3.get_object(Bucket="box", Key="k", VersionId="a b/+=", PartNumber=1)["Body"].read())
print(client("sts").get_caller_identity()["Account"]))"));
  CHECK(run.out + run.err == "b'accepted\\n'\n42\n");
  for (const char* rest : {"'/model/a%3Ab%2Fc//invoke/?b=2&a-b=&a=1' -d x",
                           "/ -H 'Transfer-Encoding: chunked' -H Expect:100-continue -d x"}) {
    CHECK(inside({"sh", "-c", kBedrock + rest}).out == "accepted\n");
  }
  CHECK(host_sh(kBedrock + "/").out == "accepted\n");
  env["AWS_SECRET_ACCESS_KEY"] = "a-wrong-secret";
  CHECK(inside({"sh", "-c", kBedrock + "/"}).out == "rejected\n");
}

TEST_CASE_METHOD(AwsLab, "broker aws: claude's requests to Bedrock are signed") {
  env["PATH"] = sys::format("{}/agents/node_modules/.bin:{}", kBuildDir, env["PATH"]);
  env["CLAUDE_CODE_USE_BEDROCK"] = "1";
  env["AWS_REGION"] = "us-east-1";
  const Result run =
      inside({"claude", "-p", "go", "--model", "us.anthropic.claude-sonnet-4-5-20250929-v1:0"});
  CAPTURE(run);
  CHECK_THAT(run.out, has("the signature is accepted"));
}

TEST_CASE_METHOD(AwsLab, "broker aws: the key cannot be used to get another") {
  const Strings cases = {
      "sts https://sts.amazonaws.com/ -d Action=GetSessionToken",
      "sts https://sts.amazonaws.com/ -d 'Action=GetCallerIdentity&%41ction=AssumeRole'",
      "sts https://sts.amazonaws.com/?Action=AssumeRole -d Action=GetCallerIdentity",
      "iam https://iam.amazonaws.com/ -d Action=CreateAccessKey",
      "s3express https://box.s3.amazonaws.com/?session="};
  for (const auto& request : cases) {
    service.forget();
    const Result run = inside({"sh", "-c", kSigned + request});
    CHECK_THAT(run.err, has("the aws_services of AWS_SECRET_ACCESS_KEY do not cover"));
    CHECK(service.seen().empty());
    CHECK_THAT(host_sh(kSigned + request).out, has("accepted") || has("Account"));
  }
}

TEST_CASE_METHOD(AwsLab, "broker aws: S3's own way to get a key is not signed") {
  const std::string script =
      kSigned + "s3 https://box.s3.amazonaws.com/v20180820/accessgrantsinstance/dataaccess";
  const Result run = inside({"sh", "-c", script});
  CHECK(run.out == "rejected\n");
  CHECK_THAT(run.err, has("it is not for GET /v20180820"));
  CHECK(host_sh(script).out == "accepted\n");
}

TEST_CASE_METHOD(AwsLab, "broker aws: a profile can add a service") {
  const std::string more = write("~/more.toml",
                                 "[[credential]]\nenv = 'AWS_SECRET_ACCESS_KEY'\n"
                                 "hosts = ['iam.amazonaws.com']\naws_services = ['iam:ListUsers']");
  CHECK(inside({"-p", more, "sh", "-c",
                kSigned + "iam https://iam.amazonaws.com/ -d Action=ListUsers"})
            .out == "accepted\n");
}

TEST_CASE_METHOD(AwsLab, "broker aws: a body that it cannot sign is refused") {
  prepare("head -c 34000000 /dev/zero > big");
  CHECK_THAT(inside({"sh", "-c", kBedrock + "/ -T big"}).out, has("has to read this body whole"));
  CHECK_THAT(inside({"sh", "-c",
                     kBedrock + "/ -H x-amz-content-sha256:STREAMING-AWS4-HMAC-SHA256-PAYLOAD"})
                 .err,
             has("chunk by chunk"));
  CHECK(service.seen().empty());
}

}  // namespace
}  // namespace jail::test::THIS_FILE
