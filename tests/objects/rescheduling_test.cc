#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "formats/document.h"
#include "objects/config.h"
#include "objects/core/metrics.h"

namespace muster {
namespace {

Rescheduling ParseRescheduling(const std::string& section) {
  return ParseSettings("rescheduling: " + section, "c.yaml").rescheduling;
}

TEST(ReschedulingConfig, StrategiesAreOffUntilNamed) {
  const Rescheduling read = ParseRescheduling("{load: {target: {cpu: 70}}, defragment: true, idleGpus: false}");
  EXPECT_EQ(read.load.value().threshold, (Resources{{kCpu, 35}}));
  EXPECT_TRUE(read.defragment);
  EXPECT_FALSE(read.idle_gpus);
  EXPECT_FALSE(read.time_windows);
}

TEST(ReschedulingConfig, FaultsNameTheirCause) {
  const struct {
    const char* section;
    const char* cause;
  } cases[] = {
      {"{load: {target: {gpu: 90}}}", "only Prometheus"},
      {"{load: {target: {cpu: 50}, threshold: {cpu: 60}}}", "at most the target of 50"},
      {"{load: {target: {cpu: 50}, threshold: {memory: 10}}}", "memory has no target"},
      {"{load: {metricsApi: false}}", "no source"},
      {"{load: {prometheus: {url: prometheus}}}", "starts with http://"},
      {"{timeWindows: {zones: {night: 22-6}}}", "expected hours such as"},
      {"{timeWindows: {zones: {night: '22:00-25:00'}}}", "expected hours such as"},
      {"{timeWindows: {timeZone: Europe/Atlantis}}", "no time zone \"Europe/Atlantis\""},
      {"{timeWindows: {}}", "at least one zone"},
      {"{maxEvictionsPerMinute: 0}", "at least 1"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT([&] { ParseRescheduling(c.section); }, testing::ThrowsMessage<InputError>(testing::HasSubstr(c.cause)));
  }
}

TEST(ReschedulingConfig, WindowsFollowTheWallClock) {
  const struct {
    const char* name;
    const char* hours;
    const char* opens;
    const char* closes;
  } cases[] = {
      {"in winter", "9:00-17:00", "2025-01-10T08:00:00Z", "2025-01-10T16:00:00Z"},
      {"until midnight", "20:00-24:00", "2025-07-10T18:00:00Z", "2025-07-10T22:00:00Z"},
      {"a night that is an hour short", "22:00-06:00", "2025-03-29T21:00:00Z", "2025-03-30T04:00:00Z"},
      {"a night that is an hour long", "22:00-06:00", "2025-10-25T20:00:00Z", "2025-10-26T05:00:00Z"},
      {"a start that the clock skips", "02:30-05:00", "2025-03-30T01:00:00Z", "2025-03-30T03:00:00Z"},
      {"beyond the listed transitions", "09:00-17:00", "2050-07-10T07:00:00Z", "2050-07-10T15:00:00Z"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    const std::string zone = std::string("{timeZone: Europe/Berlin, hours: '") + c.hours + "'}";
    const DailyWindow window =
        ParseRescheduling("{timeWindows: {zones: {z: " + zone + "}}}").time_windows.value().zones.at("z");
    Time time = ParseTime(c.opens).value() - std::chrono::hours(2);
    while (!window.OpenAt(time)) time = window.NextChange(time);
    EXPECT_EQ(FormatTime(time), c.opens);
    while (window.OpenAt(time)) time = window.NextChange(time);
    EXPECT_EQ(FormatTime(time), c.closes);
  }
}

TEST(PrometheusAnswer, GivesReadingsOnlyForNamedPodsWithFiniteValues) {
  JsonParser parser;
  const Json answer = parser.Parse(R"({"data": {"resultType": "vector", "result": [
      {"metric": {"namespace": "gpu", "pod": "exporter", "exported_namespace": "ml", "exported_pod": "train"},
       "value": [1000.5, "0.75"]},
      {"metric": {"namespace": "ml", "pod": "nan"}, "value": [1000.5, "NaN"]},
      {"metric": {"namespace": "ml", "pod": "endless"}, "value": [1000.5, "+Inf"]},
      {"metric": {}, "value": [1000.5, "1"]}]}})");
  const std::vector<LoadReading> readings = ReadQueryAnswer(LoadQueries().back(), answer, Duration(60'000));
  ASSERT_EQ(readings.size(), 1U);
  EXPECT_EQ(readings[0].ref.Path(), "ml/train");
  EXPECT_EQ(readings[0].time, Time(Duration(1'000'500)));
  EXPECT_EQ(readings[0].usage, (Resources{{kGpu, 750}}));
}

}  // namespace
}  // namespace muster
