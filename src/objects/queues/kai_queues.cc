#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>

#include "objects/api.h"
#include "objects/fields.h"

namespace muster {
namespace {

// Unset for a missing amount, and for -1, which is KAI's word for unlimited.
std::optional<double> ReadKaiAmount(const Json& value) {
  const std::optional<double> amount = value.Number();
  if (!amount || *amount == -1) return std::nullopt;
  if (*amount < 0) value.Fail("must be at least 0, or -1 for unlimited");
  return amount;
}

// `unit` is one of KAI's units in Muster's. GPUs count whole, so a fraction is rounded in the queue's disfavour for a
// guarantee and in its favour for a limit.
void ReadKaiResource(const Json& amounts, std::string_view resource, double unit, Queue& queue) {
  const auto bounded = [](double amount) { return static_cast<int64_t>(std::min<double>(amount, kMaxAmount)); };
  const int64_t quota = bounded(std::floor(ReadKaiAmount(amounts["quota"]).value_or(0) * unit));
  if (quota > 0) queue.guarantee.Set(resource, quota);
  if (const auto limit = ReadKaiAmount(amounts["limit"])) queue.limit.Set(resource, bounded(std::ceil(*limit * unit)));
}

Queue ReadKaiQueue(const Json& object) {
  constexpr int kDefaultPriority = 100;
  constexpr int kLowestPriority = -1'000'000'000;
  constexpr double kMostWeight = 1'000'000;
  const Json spec = object["spec"];
  const Json resources = spec["resources"];
  Queue queue{.ref = ReadClusterRef("scheduling.run.ai/Queue", object), .created = ReadCreated(object)};
  queue.parent = spec["parentQueue"].String();
  // So that a queue that states none ranks with Muster's own.
  queue.priority = ReadCount(spec["priority"], kLowestPriority).value_or(kDefaultPriority) - kDefaultPriority;
  const double weight = ReadKaiAmount(resources["gpu"]["overQuotaWeight"]).value_or(1);
  queue.weight = static_cast<int>(std::round(std::clamp(weight, 1.0, kMostWeight)));
  ReadKaiResource(resources["gpu"], kGpu, 1, queue);
  ReadKaiResource(resources["cpu"], kCpu, 1, queue);
  ReadKaiResource(resources["memory"], kMemory, 1e6, queue);
  return queue;
}

}  // namespace

Api KaiQueuesApi() {
  return {.kinds = {Readable<ReadKaiQueue>({.group = "scheduling.run.ai",
                                            .versions = {"v2"},
                                            .name = "Queue",
                                            .plural = "queues",
                                            .namespaced = false})}};
}

}  // namespace muster
