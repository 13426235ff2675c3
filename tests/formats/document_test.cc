#include "formats/document.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <utility>

namespace muster {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;
using testing::StartsWith;

// The documents as JSON with spaces between them, or the error.
std::string Parsed(const std::string& text) {
  try {
    std::string all;
    for (const Document& document : ParseDocuments(text, "f")) all += (all.empty() ? "" : " ") + document.root().Dump();
    return all;
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST(Document, TypesScalarsAsKubectlDoes) {
  const std::pair<const char*, const char*> cases[] = {
      {"8", "8"},
      {"\"8\"", "\"8\""},
      {"'true'", "\"true\""},
      {"!!str 8", "\"8\""},
      {"\"null\"", "\"null\""},
      {"~", "null"},
      {"", "null"},
      {"yes", "true"},
      {"Off", "false"},
      {"010", "8"},
      {"09", "9"},
      {"0x1F", "31"},
      {"1_000", "1000"},
      {"-3", "-3"},
      {"+3", "3"},
      {"1e3", "1000"},
      {".5", "0.5"},
      {"500m", "\"500m\""},
      {"1.2.3", "\"1.2.3\""},
      {"0..3", "\"0..3\""},
      {"1e999", "\"1e999\""},
      {"2025-01-01", "\"2025-01-01\""},
      {"12:30", "\"12:30\""},
      {"|\n  1\n", R"("1\n")"},
  };
  for (const auto& [yaml, json] : cases) EXPECT_EQ(Parsed("a: "s + yaml), fmt::format("{{\"a\":{}}}", json)) << yaml;
}

TEST(Document, ReadsEveryLayout) {
  const char* const texts[] = {
      "a: 1\n---\nb: 2",
      "---\n# empty\n---\na: 1\n...\n---\nb: 2\n---\n",
      "\uFEFFa: 1\r\n---\r\n\uFEFFb: 2\r\n",
      "a: 1\r---\rb: 2\r",
      "{a: 1}\n---\n{b: 2}",
      "{\"a\": 1}\n---\n{\"b\": 2}",
      "{\n\t\"a\": 1\n}\n{\"b\": 2}\n",
      R"({"a":1}{"b":2})",
  };
  for (const char* text : texts) EXPECT_EQ(Parsed(text), R"({"a":1} {"b":2})") << text;
  EXPECT_EQ(Parsed(" \n# nothing\n"), "");
}

TEST(Document, OwnKeysWinOverMergedOnesAndEarlierMergesOverLater) {
  EXPECT_EQ(Parsed("- &a {p: 1, q: 1}\n- &b {q: 2, r: 2}\n- {<<: [*a, *b], p: 3}\n- *a"),
            R"([{"p":1,"q":1},{"q":2,"r":2},{"p":3,"q":1,"r":2},{"p":1,"q":1}])");
}

TEST(Document, ErrorsGiveThePlaceAndTheCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"a: 1\nb: 2\na: 3", "f:3:1: the key \"a\" is already set on line 1"},
      {"{\"a\": {\n\"b\": 1,\n\"b\": 2}}", "f:2:6: a.b: this key is set again"},
      {"a: 1\nb: *c", "f:2:4: the referenced anchor is not defined"},
      {"a: &a [*a]", "f:1:8: this alias is inside"},
      {"a: {<<: 1}", "f:1:9: << needs a mapping"},
      {"a: {{ .Values.a }}", "f:1:5: a key must be a string"},
      {"a: \"open\nb: 2\n", "f:3:1: a quote before this point is never closed"},
      {"a: 1\n  b: 2", "f:2:4: unexpected \":\""},
      {"a:\n\tb: 2", "f:2:1: a tab"},
      {"a:\n\u00A0\u00A0b: 2", "f:2:1: a no-break space"},
      {"a:\u00A01\nb: 2", "f:1:3: a no-break space"},
      {"```yaml\na: 1\n```", "f:1:1: a Markdown fence"},
      {"{\"a\": 1,\n}", "f:2:1: not valid JSON: remove the comma"},
      {"// note\n{\"a\": 1}", "f:1:1: not valid JSON: comments"},
      {"{\"a\": NaN}", "f:1:7: not valid JSON: unexpected NaN"},
      {",", "f:1:1: unexpected character"},
      {"{\"a\": 1,\n \"b\" 2}", "f:2:6: not valid JSON"},
      {"{\"a\": 1}\n{\"b\": [", "f:2:8: not valid JSON: the file ends inside a value"},
      {"{\"a\": 1}}", "f:1:9: not valid JSON"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(Parsed(text), StartsWith(message)) << text;
}

TEST(Document, KnowsTheLineOfEachValue) {
  const std::pair<const char*, const char*> cases[] = {
      {"first: 1\n---\nskip: [1, {x: 2}]\nlist:\n  - x: 1\n  - x: bad\n", "f:6:8"},
      {"{\"first\": 1}\n{\"skip\": \"\\\"]}\",\n \"list\": [{\"x\": 1},\n  {\"x\": \"bad\"}]}", "f:4:9"},
  };
  for (const auto& [text, place] : cases) {
    const Document document = ParseDocuments(text, "f").at(1);
    const FieldError error(document.root()["list"].Items()[1]["x"], "cause");
    EXPECT_THAT([&] { document.Fail(error); }, testing::ThrowsMessage<InputError>(place + ": list[1].x: cause"s));
  }
}

TEST(Document, RefusesInputBeyondTheLimits) {
  EXPECT_THAT(Parsed(std::string(kMaxNesting, '[') + std::string(kMaxNesting, ']')), StartsWith("[[["));
  for (const std::string& text : {std::string(200, '[') + std::string(200, ']'), std::string(1'000'000, '['),
                                  "{\"a\":" + std::string(1'000'000, '[')}) {
    EXPECT_THAT(Parsed(text), HasSubstr("nested deeper than the limit"));
  }
  std::string wide = "a0: &a0 [x, x]\n";
  std::string deep = wide;
  for (int i = 1; i < 200; ++i) {
    wide += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
    deep += fmt::format("a{0}: &a{0} [*a{1}]\n", i, i - 1);
  }
  EXPECT_THAT(Parsed(wide), HasSubstr("aliases expand to more than the limit"));
  EXPECT_THAT(Parsed(deep), HasSubstr("nested deeper than the limit"));
}

class TextFile : public testing::Test {
 protected:
  ~TextFile() override { std::filesystem::remove(path_); }

  std::string Read(const std::string& bytes, uintmax_t size = 0) {
    std::ofstream(path_, std::ios::binary) << bytes;
    if (size > 0) std::filesystem::resize_file(path_, size);
    try {
      return ReadTextFile(path_);
    } catch (const InputError& error) {
      return std::string(error.what()).substr(path_.size());
    }
  }

 private:
  std::string path_ = fmt::format("{}muster-text-{}", testing::TempDir(), getpid());
};

TEST_F(TextFile, IsDecodedToUtf8) {
  for (const std::string& bytes :
       {"xé"s, "\xEF\xBB\xBFxé"s, "\xFF\xFEx\0\xE9\0"s, "\xFE\xFF\0x\0\xE9"s, "x\0\xE9\0"s, "\0x\0\xE9"s}) {
    EXPECT_EQ(Read(bytes), "xé");
  }
}

TEST_F(TextFile, IsRefusedWithTheCause) {
  EXPECT_THAT(Read("a\nb\xE9 c"), StartsWith(":2:2: byte 0xe9 is not text"));
  EXPECT_THAT(Read("\xFF\xFEx"), HasSubstr("starts as UTF-16"));
  EXPECT_THAT(Read("a", kMaxFileBytes + 1), HasSubstr("larger than the limit"));
  EXPECT_THAT([] { ReadTextFile("tests/absent"); }, testing::ThrowsMessage<InputError>(HasSubstr("No such file")));
  EXPECT_THAT([] { ReadTextFile("tests"); }, testing::ThrowsMessage<InputError>(HasSubstr("Is a directory")));
}

}  // namespace
}  // namespace muster
