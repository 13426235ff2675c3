#include "web/gate.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace muster {
namespace {

class GateTest : public testing::Test {
 protected:
  int StatusFor(const ServerRequest& request) {
    const auto refusal = gate_.Refusal(request, now_);
    return refusal ? refusal->status : 200;
  }
  int StatusForToken(const std::string& token) {
    return StatusFor({.headers = {{"authorization", "Bearer " + token}}});
  }

  std::string Answer(const std::string& path, const std::string& body) {
    posted_.push_back(body);
    if (down_) throw std::runtime_error("down");
    if (path.ends_with("/subjectaccessreviews"))
      return allowed_ ? R"({"status":{"allowed":true}})" : R"({"status":{}})";
    if (body.find(R"("token":"good")") == std::string::npos) return R"({"status":{"user":{}}})";
    return R"({"status":{"authenticated":true,"user":{"username":"viewer","groups":["ops"],"extra":{"a":["b"]}}}})";
  }

  bool allowed_ = true;
  bool down_ = false;
  std::vector<std::string> posted_;
  Gate::Clock::time_point now_ = Gate::Clock::now();
  Gate gate_{[this](const std::string& path, const std::string& body) { return Answer(path, body); }};
};

TEST_F(GateTest, AdmitsOnlyLocalCallersWithoutAToken) {
  const struct {
    bool loopback;
    std::map<std::string, std::string> headers;
    int status;
  } cases[] = {
      {true, {{"host", "localhost:8080"}}, 200},
      {true, {{"host", "LOCALHOST"}}, 200},
      {true, {{"host", "127.0.0.1:1"}}, 200},
      {true, {{"host", "[::1]:8080"}}, 200},
      {true, {{"host", "[::1]"}}, 200},
      {true, {{"host", "rebound.example:8080"}}, 401},
      {true, {{"host", "localhost.rebound.example"}}, 401},
      {true, {{"host", "127.0.0.1.rebound.example:80"}}, 401},
      {true, {{"host", "localhost"}, {"x-forwarded-for", "192.0.2.1"}}, 401},
      {true, {}, 401},
      {false, {{"host", "localhost:8080"}}, 401},
      {false, {{"authorization", "Basic good"}}, 401},
      {false, {{"authorization", "Bearer \xff"}}, 401},
  };
  for (const auto& c : cases) {
    EXPECT_EQ(StatusFor({.headers = c.headers, .from_loopback = c.loopback}), c.status)
        << testing::PrintToString(c.headers);
  }
  EXPECT_THAT(posted_, testing::IsEmpty());
}

TEST_F(GateTest, AsksAboutTheWholeIdentityAndRemembersBriefly) {
  EXPECT_EQ(StatusForToken("good"), 200);
  ASSERT_EQ(posted_.size(), 2U);
  EXPECT_THAT(posted_[1], testing::HasSubstr(R"("user":"viewer","groups":["ops"],"extra":{"a":["b"]})"));
  allowed_ = false;
  EXPECT_EQ(StatusForToken("good"), 200);
  EXPECT_EQ(posted_.size(), 2U);
  now_ += std::chrono::seconds(11);
  EXPECT_EQ(StatusForToken("good"), 403);
  EXPECT_EQ(StatusForToken(R"(x","token":"good)"), 401);
}

TEST_F(GateTest, StaysShutWhileReviewsFail) {
  down_ = true;
  EXPECT_EQ(StatusForToken("good"), 503);
  down_ = false;
  EXPECT_EQ(StatusForToken("good"), 200);
}

TEST_F(GateTest, AFloodOfTokensLeavesKnownCallersAlone) {
  ASSERT_EQ(StatusForToken("good"), 200);
  int status = 401;
  for (int i = 0; i < 2000 && status == 401; ++i) status = StatusForToken(std::to_string(i));
  EXPECT_EQ(status, 429);
  EXPECT_EQ(StatusForToken("good"), 200);
}

}  // namespace
}  // namespace muster
