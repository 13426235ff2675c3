#include "formats/json.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <string>

namespace muster {
namespace {

constexpr const char* kJsonSample =
    R"({"name":"a","count":3,"real":2.5,"whole":1e3,"on":true,"none":null,"list":[{"x":"1"},{"x":2}]})";

TEST(Json, ReadsEachType) {
  JsonParser parser;
  const Json json = parser.Parse(kJsonSample);
  EXPECT_EQ(json["name"].String(), "a");
  EXPECT_EQ(json["count"].Int(), 3);
  EXPECT_EQ(json["whole"].Int(), 1000);
  EXPECT_EQ(json["real"].Number(), 2.5);
  EXPECT_EQ(json["real"].Scalar(), "2.5");
  EXPECT_EQ(json["on"].Scalar(), "true");
  EXPECT_EQ(json["list"].Dump(), R"([{"x":"1"},{"x":2}])");
  EXPECT_EQ(json.Fields().front().first, "name");
}

TEST(Json, MissingAndNullReadAsEmpty) {
  JsonParser parser;
  const Json json = parser.Parse(kJsonSample);
  for (const Json& value : {json["none"], json["absent"], json["absent"]["deeper"], Json()}) {
    EXPECT_FALSE(value);
    EXPECT_EQ(value.String("otherwise"), "otherwise");
    EXPECT_EQ(value.Int(), std::nullopt);
    EXPECT_TRUE(value.Bool(true));
    EXPECT_TRUE(value.Items().empty());
    EXPECT_TRUE(value.Fields().empty());
  }
}

TEST(Json, AWrongTypeNamesTheFieldAndWhatWasFound) {
  JsonParser parser;
  const Json json = parser.Parse(kJsonSample);
  const std::pair<std::function<void()>, const char*> cases[] = {
      {[&] { json["name"].Int(); }, R"(name: expected a whole number, found "a")"},
      {[&] { json["real"].Int(); }, "real: expected a whole number, found 2.5"},
      {[&] { json["list"]["x"]; }, "list: expected a mapping, found a list"},
      {[&] { json["list"].Items()[1]["x"].String(); }, "list[1].x: expected a string, found 2"},
      {[&] { json["list"].Items()[0]["absent"].Fail("needed"); }, "list[0]: needed"},
  };
  for (const auto& [read, message] : cases) {
    try {
      read();
      ADD_FAILURE() << "no error: " << message;
    } catch (const FieldError& error) {
      EXPECT_EQ(error.Describe(json), message);
    }
  }
}

TEST(Json, RefusesBadSyntax) {
  JsonParser parser;
  for (const char* text : {"", "{", "{} {}", R"({"a":01})"}) EXPECT_THROW(parser.Parse(text), JsonSyntaxError) << text;
}

}  // namespace
}  // namespace muster
