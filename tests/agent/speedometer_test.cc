#include "agent/cluster/speedometer.h"

#include <gtest/gtest.h>

namespace muster {
namespace {

using namespace std::chrono_literals;

std::optional<Speedometer> MeterFor(const std::string& annotations) {
  JsonParser parser;
  return Speedometer::Of(parser.Parse(R"({"metadata": {"name": "p", "annotations": {)" + annotations +
                                      R"(}}, "status": {"podIP": "127.0.0.1"}})"));
}

TEST(Speedometer, TakesEachLogLineOnce) {
  Speedometer meter = *MeterFor(R"("muster.dev/throughput-pattern": "^Speed: ([0-9.,]+) samples")");
  const std::string log = "T1 Speed: 900 samples/sec\nT2 Speed: 2,015.42 samples/sec\nT3 saving\n";
  EXPECT_EQ(meter.Measure({}, log), 2015.42);
  EXPECT_EQ(meter.Measure({}, log + "T4 still saving\n"), std::nullopt);
  EXPECT_EQ(meter.Measure({}, log + "T5 Speed: 2,015.42 samples/sec\n"), 2015.42);
}

TEST(Speedometer, TakesTheRateOfACounter) {
  Speedometer meter = *MeterFor(R"("muster.dev/throughput-metric": "samples_total", "prometheus.io/port": "8000")");
  EXPECT_EQ(meter.address(), "http://127.0.0.1:8000/metrics");
  EXPECT_EQ(meter.Measure(Time(0s), "samples_total 100\n"), std::nullopt);
  EXPECT_EQ(meter.Measure(Time(10s), "samples_total{a=\"1\"} 400\nsamples_total{a=\"2\"} 200\nother 1\n"), 50);
  EXPECT_EQ(meter.Measure(Time(20s), "samples_total 3\n"), std::nullopt) << "the program restarted";
}

TEST(Speedometer, RefusesAnnotationsThatCannotWork) {
  EXPECT_FALSE(MeterFor(""));
  for (const char* annotations :
       {R"("muster.dev/throughput-pattern": "[")", R"("muster.dev/throughput-pattern": "no group")",
        R"("muster.dev/throughput-metric": "m")",
        R"("muster.dev/throughput-metric": "m", "prometheus.io/port": "1", "prometheus.io/path": "metrics")"}) {
    EXPECT_THROW(MeterFor(annotations), FieldError) << annotations;
  }
}

}  // namespace
}  // namespace muster
