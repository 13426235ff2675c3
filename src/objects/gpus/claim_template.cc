#include "objects/gpus/claim_template.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/json.hpp>
#include <utility>
#include <vector>

#include "model/resources.h"
#include "objects/fields.h"
#include "objects/gpus/pod_gpus.h"
#include "objects/workloads/pod_maker.h"

namespace muster {
namespace {

// Matches what GpuSelector::Matches does.
std::string ModelsPattern(const std::vector<std::string>& models) {
  std::vector<std::string> choices;
  choices.reserve(models.size());
  for (const std::string& words : models) {
    choices.push_back(fmt::to_string(fmt::join(Split(words.substr(1, words.size() - 2), ' '), "[^a-z0-9]+")));
  }
  return fmt::format("(^|[^a-z0-9])({})($|[^a-z0-9])", fmt::join(choices, "|"));
}

// A share's memory is a bound too: without the gate DRAConsumableCapacity the API server drops a request for capacity.
boost::json::array CelSelectors(const GpuSelector& selector, int64_t share_memory) {
  boost::json::array selectors;
  const auto add = [&](const std::string& cel) {
    selectors.emplace_back(boost::json::object()).get_object()["cel"].emplace_object()["expression"] = cel;
  };
  const auto bound_memory = [&](std::string_view comparison, int64_t bytes) {
    add(fmt::format("device.capacity['{}'].memory.compareTo(quantity('{}')) {} 0", kGpuDriver,
                    FormatAmount(kMemory, bytes), comparison));
  };
  if (!selector.models.empty()) {
    add(fmt::format("device.attributes['{}'].productName.lowerAscii().matches('{}')", kGpuDriver,
                    ModelsPattern(selector.models)));
  }
  if (const int64_t least = std::max(selector.min_memory, share_memory); least > 0) bound_memory(">=", least);
  if (selector.max_memory) bound_memory("<=", *selector.max_memory);
  return selectors;
}

}  // namespace

GpuClaimTemplate MakeGpuClaimTemplate(std::string_view ns, const GpuRequest& gpus, const GpuSelector& selector,
                                      int shares_per_gpu) {
  namespace bj = boost::json;
  bj::object capacity;
  if (gpus.memory > 0) capacity["memory"] = FormatAmount(kMemory, gpus.memory);
  if (gpus.milli > 0 && gpus.milli < kWholeGpu && shares_per_gpu > 0) {
    capacity["shares"] = fmt::to_string((int64_t{gpus.milli} * shares_per_gpu + kWholeGpu - 1) / kWholeGpu);
  }
  bj::object exactly{
      {"deviceClassName", kGpuDriver}, {"count", gpus.count}, {"selectors", CelSelectors(selector, gpus.memory)}};
  if (!capacity.empty()) exactly["capacity"].emplace_object()["requests"] = std::move(capacity);

  // Muster gives one request no device twice. `distinctAttribute` would be refused where its feature gate is off.
  bj::object devices;
  devices["requests"].emplace_array().push_back(bj::object{{"name", "gpus"}, {"exactly", std::move(exactly)}});
  bj::object claim;
  claim["spec"].emplace_object()["devices"] = std::move(devices);
  // A request can name only an amount, and how much memory a fraction is depends on the GPU that is chosen.
  if (gpus.milli > 0) {
    claim["metadata"].emplace_object()["annotations"].emplace_object()[kGpuFractionKey] =
        fmt::format("{:g}", gpus.milli / double{kWholeGpu});
  }
  const std::string name = fmt::format("{}-{}", kGpuClaimName, StableHash(bj::serialize(claim)));
  bj::object metadata{{"name", name}, {"namespace", ns}};
  metadata["labels"].emplace_object()["app.kubernetes.io/managed-by"] = "muster";
  bj::object manifest{{"apiVersion", "resource.k8s.io/v1"}, {"kind", "ResourceClaimTemplate"}, {"metadata", metadata}};
  manifest["spec"] = std::move(claim);
  return {name, bj::serialize(manifest)};
}

}  // namespace muster
