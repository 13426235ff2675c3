// libFuzzer's entry: gives the bytes to every parser of the agent. Aborts if what they accept could not be published.

#include <boost/json/serialize.hpp>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "agent/inventory.h"
#include "agent/sources/amd.h"
#include "agent/sources/dcgm.h"
#include "agent/sources/kernel_log.h"
#include "agent/sources/pod_resources.h"
#include "agent/sources/smi_links.h"
#include "agent/sources/smi_report.h"

namespace muster {
namespace {

void MustBePublishable(const Reading& reading) {
  Inventory inventory({.single_sample = true});
  inventory.Update(Time(std::chrono::hours(1)), reading);
  JsonParser parser;
  const boost::json::object gpu_node = {{"metadata", boost::json::object{{"name", "n1"}}},
                                        {"status", WriteGpuStatuses(inventory.Statuses())}};
  if (ReadGpuStatuses(parser.Parse(boost::json::serialize(gpu_node))) != inventory.Statuses()) std::abort();
}

template <typename Parse>
void MayRefuse(Parse parse) {
  try {
    parse();
  } catch (const SourceError& error) {
    if (*error.what() == '\0') std::abort();
  }
}

}  // namespace
}  // namespace muster

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace muster;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  MayRefuse([&] { MustBePublishable(ParseSmiReport(text)); });
  MayRefuse([&] { MustBePublishable(DcgmReader().Read({}, text)); });
  MayRefuse([&] { MustBePublishable(AmdReader().Read({}, text)); });
  Reading divided = {.gpus = {{.sample = {.uuid = "GPU-divided"}}}};
  AddSmiPartitions(text, divided);
  MayRefuse([&] { ParsePodResources(text); });
  if (auto links = ParseSmiTopology(text, {"a", "b"}); links && links->at("a").at(0).peer != "b") std::abort();
  ParseSmiNvlinks(text);
  ParseKernelLog(text);
  return 0;
}
