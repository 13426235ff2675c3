#include "formats/protobuf.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "formats/json.h"
#include "tests/support/protobuf.h"

namespace muster {
namespace {

constexpr ProtoField kInnerFields[] = {{1, "name"}};
constexpr ProtoField kOuterFields[] = {
    {1, "text"},
    {2, "int", ProtoType::kInt},
    {3, "bool", ProtoType::kBool},
    {4, "optionalInt", ProtoType::kOptionalInt},
    {5, "optionalBool", ProtoType::kOptionalBool},
    {6, "time", ProtoType::kTime},
    {7, "inner", ProtoType::kMessage, kInnerFields},
    {8, "inline", ProtoType::kInline, kInnerFields},
    {9, "texts", ProtoType::kStrings},
    {10, "inners", ProtoType::kMessages, kInnerFields},
    {11, "labels", ProtoType::kStringMap},
    {12, "amounts", ProtoType::kQuantityMap},
};

std::vector<std::pair<std::string, std::string>> ProtobufSamples() {
  const std::string named = BytesField(1, "x");
  return {
      {"", "{}"},
      {BytesField(1, "") + IntField(2, 0) + IntField(3, 0) + BytesField(6, ""), "{}"},
      {IntField(4, 0) + IntField(5, 0), R"({"optionalInt":0,"optionalBool":false})"},
      {IntField(2, -5) + IntField(3, 1), R"({"int":-5,"bool":true})"},
      {BytesField(99, "unknown") + named + IntField(98, 7), R"({"text":"x"})"},
      {BytesField(1, "\"\\\n,é\xff\xe6\x97"), R"({"text":"\"\\\u000a,é\ufffd\ufffd\ufffd"})"},
      {BytesField(6, IntField(1, 86401) + IntField(2, 5)), R"({"time":"1970-01-02T00:00:01Z"})"},
      {BytesField(6, IntField(1, INT64_MAX)), R"({"time":"9999-12-31T23:59:59Z"})"},
      {BytesField(7, "") + BytesField(8, named), R"({"inner":{},"name":"x"})"},
      {BytesField(9, "a") + BytesField(9, "") + BytesField(10, named) + BytesField(10, ""),
       R"({"texts":["a",""],"inners":[{"name":"x"},{}]})"},
      {BytesField(11, named) + BytesField(12, named + BytesField(2, BytesField(1, "1Gi"))),
       R"({"labels":{"x":""},"amounts":{"x":"1Gi"}})"},
  };
}

TEST(Protobuf, BecomesTheJsonThatGoWouldWrite) {
  for (const auto& [bytes, json] : ProtobufSamples()) EXPECT_EQ(ProtobufToJson(bytes, kOuterFields), json);
}

TEST(Protobuf, AnErrorSaysWhereAndWhat) {
  const std::pair<std::string, const char*> cases[] = {
      {BytesField(7, BytesField(1, "name").substr(0, 4)), "inner.name: the data ends inside a field"},
      {BytesField(99, "unknown").substr(0, 5), "the data ends inside a field"},
      {BytesField(10, IntField(1, 3)), "inners.name: expected bytes, found a number"},
      {BytesField(2, "3"), "int: expected a whole number"},
      {BytesField(9, "a") + IntField(2, 1) + BytesField(9, "b"), "texts: the field comes twice"},
      {"\x0f", "the data is corrupt"},
      {std::string(11, '\xff'), "the data is corrupt"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT([&] { ProtobufToJson(c.first, kOuterFields); },
                testing::ThrowsMessage<ProtobufError>(testing::StartsWith(c.second)));
  }
}

TEST(Protobuf, AnyCutOrChangedByteGivesValidJsonOrAnError) {
  JsonParser parser;
  int refused = 0;
  const auto check = [&](const std::string& bytes) {
    try {
      EXPECT_EQ(parser.Parse(ProtobufToJson(bytes, kOuterFields)).type(), Json::Type::kObject);
    } catch (const ProtobufError&) {
      ++refused;
    }
  };
  for (const auto& [bytes, json] : ProtobufSamples()) {
    for (size_t at = 0; at < bytes.size(); ++at) {
      check(bytes.substr(0, at));
      for (int byte = 0; byte < 256; ++byte) check(std::string(bytes).replace(at, 1, 1, static_cast<char>(byte)));
    }
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace muster
