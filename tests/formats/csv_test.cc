#include "formats/csv.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "formats/document.h"

namespace muster {
namespace {

// `name=size` for each row.
std::string ReadSizes(const std::string& text) {
  Csv csv(text, "t.csv", [](const std::string& key) { return key == "name" || key == "gpusize"; });
  std::vector<size_t> numeric = {csv.FindColumn("gpu_size").value()};
  if (const std::optional<size_t> cpu = csv.FindColumn("cpu")) numeric.push_back(*cpu);
  csv.FindDecimalMarks(numeric);
  std::string sizes;
  for (const Csv::Row& row : csv.rows()) {
    const std::optional<double> size = csv.Number(row, csv.FindColumn("gpu_size").value());
    if (!size) csv.Fail(row, *csv.FindColumn("gpu_size"), "a number");
    sizes += std::string(row.Cell(csv.FindColumn("name").value())) + "=" + testing::PrintToString(*size) + " ";
  }
  return sizes;
}

TEST(Csv, ReadsFilesAsPeopleSaveThem) {
  for (const char* text : {
           "name,gpu_size\na,0.5\nb,1200\n",
           "name,gpu_size\r\na,0.5\r\nb,1200",
           "name,gpu_size\ra,0.5\rb,1200\r",
           "Name;GPU Size\na;0,5\nb;1.200\n",
           "gpu_size\tname\n0.5\ta\n1 200\tb\n",
           "Jobs, \"all of them\n\nname,gpu_size,,\n,,,\n a , 0.5 ,,\n\n# so far\nname,gpu_size\n\"b\",\"1,200\"\n",
           "sep=;\nname;note;gpu_size\na;\"two\nlines\";.5\nb;;1.2e3\n",
       }) {
    EXPECT_EQ(ReadSizes(text), "a=0.5 b=1200 ") << text;
  }
}

TEST(Csv, OnlyColumnsOfNumbersShowTheDecimalMark) {
  const std::pair<const char*, const char*> cases[] = {
      {"cuda;name;gpu_size;cpu\n12.1;a;1,500;0,5\n", "a=1.5 "},
      {"name;gpu_size;cpu\n1.1;1,500;0,5\n", "1.1=1.5 "},
      {"name,gpu_size,cost\na,1.500,\"2,5\"\n", "a=1.5 "},
      {"name;cpu;gpu_size\na;0.5;1,500\nb;1;0,5\n", "a=1.5 b=0.5 "},
  };
  for (const auto& [text, sizes] : cases) EXPECT_EQ(ReadSizes(text), sizes) << text;
}

TEST(Csv, ANameMayStartWithAHash) {
  EXPECT_EQ(ReadSizes("name,gpu_size,queue\n#1,1,\n#2,2\n#note,,\n# a, b, c, d\n"), "#1=1 #2=2 ");
}

TEST(Csv, ShortRowsTakeNoRoomForTheCellsThatTheyLack) {
  const Csv csv("a,b,c,d\n1,,,\n", "t.csv", [](const std::string&) { return true; });
  EXPECT_EQ(csv.rows().at(0).cells.capacity(), 1U);
  EXPECT_EQ(csv.rows().at(0).Cell(3), "");
}

TEST(Csv, ErrorsNameFileLineAndCause) {
  const std::pair<std::string, const char*> cases[] = {
      {"\n\n", "t.csv:1: the file is empty"},
      {"title\nname,gpu_size\n\na,1\nb,lots\n", "t.csv:5: gpu_size: expected a number, found \"lots\""},
      {"name,gpu_size\n\"a\nb\",1\nc,0,5\n", "t.csv:4: 3 cells, but the header on line 1 has 2"},
      {"name,gpu_size\na,1\n\"b,2\nc,3\n", "t.csv:3: a quote is never closed"},
      {"name;gpu_size\na;1,200\n", "t.csv:2: gpu_size: expected a number that reads one way only"},
      {"name;gpu_size;version\na;1,200;2.1\n", "t.csv:2: gpu_size: expected a number that reads one way only"},
      {"name;gpu_size\na;0.5\nb;0,5\nc;1,200\n", "t.csv:4: gpu_size: expected a number that reads one way only"},
      {"name;gpu_size;cpu\na;1;0.5\nb;1,200;0,5\n", "t.csv:3: gpu_size: expected a number that reads one way only"},
      {"name,gpu_size,GPU size\na,1,2\n", "t.csv:1: two columns are called"},
      {"name,gpu_size\n" + std::string(kMaxCsvColumns + 1, ',') + '\n', "t.csv:2: more than the limit of 1024 columns"},
      {"name,gpu_size\n" + std::string(kMaxCsvCellBytes + 1, 'x') + ",1\n", "t.csv:2: a cell is over the limit"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT([&] { ReadSizes(c.first); }, testing::ThrowsMessage<InputError>(testing::StartsWith(c.second)));
  }
}

}  // namespace
}  // namespace muster
