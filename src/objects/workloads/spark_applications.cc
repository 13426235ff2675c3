#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "objects/api.h"
#include "objects/fields.h"
#include "objects/gangs/group_fields.h"
#include "objects/wishes.h"
#include "objects/workloads/lifecycle.h"
#include "objects/workloads/pod_maker.h"

namespace muster {
namespace {

constexpr std::string_view kSparkApplication = "sparkoperator.k8s.io/SparkApplication";
constexpr std::string_view kSparkAppLabel = "sparkoperator.k8s.io/app-name";
constexpr std::string_view kSparkRoleLabel = "spark-role";

// A field of the driver or executor, else the Spark property that means the same.
Json SparkSetting(const Json& spec, std::string_view role, std::string_view field) {
  return FirstOf(spec[role][field], spec["sparkConf"][fmt::format("spark.{}.{}", role, field)]);
}

std::optional<int> ReadSparkCount(const Json& value) {
  return value.type() == Json::Type::kString ? ReadCountText(value) : ReadCount(value);
}

// As the JVM spells it: `512m` and `4g` are powers of two, and a bare number is mebibytes.
int64_t ReadJvmMebibytes(const Json& value) {
  const std::string text = value.Scalar();
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  std::string unit = digits == text.size() ? "M" : text.substr(digits);
  for (char& letter : unit) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  if (unit.ends_with('B')) unit.pop_back();
  const std::optional<int64_t> bytes = ParseQuantity(text.substr(0, digits) + unit + (unit.empty() ? "" : "i"));
  if (!bytes || digits == 0 || unit.size() > 1)
    value.Fail(fmt::format("expected a size such as 512m or 4g, found \"{}\"", text));
  return *bytes >> 20;
}

int64_t SparkMebibytes(const Json& spec, std::string_view role) {
  constexpr int64_t kLeastOverhead = 384;
  const Json memory = SparkSetting(spec, role, "memory");
  const int64_t heap = memory ? ReadJvmMebibytes(memory) : 1024;
  if (const Json overhead = SparkSetting(spec, role, "memoryOverhead")) return heap + ReadJvmMebibytes(overhead);
  int64_t thousandths = spec["type"].String() == "Python" || spec["type"].String() == "R" ? 400 : 100;
  if (const Json factor = spec["memoryOverheadFactor"]) {
    thousandths = ParseMilliQuantity(factor.Scalar()).value_or(-1);
    if (thousandths < 0 || thousandths > 100'000) factor.Fail("expected a factor such as \"0.2\"");
  }
  return heap + std::max(kLeastOverhead, heap * thousandths / 1000);
}

std::string SparkContainers(const Json& spec, std::string_view role) {
  const Json cores = FirstOf(spec[role]["coreRequest"], SparkSetting(spec, role, "cores"));
  const Json gpu = spec[role]["gpu"];
  const std::string gpus =
      gpu ? fmt::format(R"({}:"{}")", QuoteJson(Required(gpu, "name").String()), ReadCount(gpu["quantity"]).value_or(0))
          : "";
  return fmt::format(R"([{{"name":"spark-kubernetes-{}","image":{},)"
                     R"("resources":{{"requests":{{"cpu":"{}m","memory":"{}Mi"}},"limits":{{{}}}}}}}])",
                     role, QuoteJson(FirstOf(spec[role]["image"], spec["image"]).String("spark")),
                     cores ? ReadAmount(kCpu, cores) : 1000, SparkMebibytes(spec, role), gpus);
}

// Spark builds its pods from settings, on top of an optional template.
PodMaker SparkPod(const Json& object, std::string_view role) {
  const Json spec = object["spec"];
  PodMaker maker = PodMaker::FromParts(object, spec[role]);
  maker.Merge({"spec", "nodeSelector"}, spec["nodeSelector"].Dump());
  for (const char* key : {"labels", "annotations"}) {
    maker.Merge({"metadata", key}, spec[role]["template"]["metadata"][key].Dump());
    maker.Merge({"metadata", key}, spec[role][key].Dump());
  }
  for (const char* key : {"nodeSelector", "affinity", "tolerations", "topologySpreadConstraints", "schedulerName",
                          "priorityClassName", "hostNetwork", "initContainers"}) {
    maker.Merge({"spec", key}, spec[role]["template"]["spec"][key].Dump()).Merge({"spec", key}, spec[role][key].Dump());
  }
  maker.Merge({"spec", "schedulerName"}, spec["batchScheduler"].Dump());
  maker.Merge({"spec", "containers"}, SparkContainers(spec, role))
      .Merge({"spec", "containers"}, spec[role]["sidecars"].Dump());
  maker.Label(kSparkAppLabel, maker.workload_name()).Label(kSparkRoleLabel, role);
  return maker;
}

struct SparkExecutors {
  int initial = 0;
  int fewest = 0;
};

SparkExecutors ReadSparkExecutors(const Json& spec) {
  const auto dynamic = [&](std::string_view field) {
    return FirstOf(spec["dynamicAllocation"][field],
                   spec["sparkConf"][fmt::format("spark.dynamicAllocation.{}", field)]);
  };
  const std::optional<int> instances = ReadSparkCount(SparkSetting(spec, "executor", "instances"));
  if (dynamic("enabled").Scalar() != "true") return {instances.value_or(1), instances.value_or(1)};
  const std::optional<int> least = ReadSparkCount(dynamic("minExecutors"));
  const int initial =
      std::max({least.value_or(0), instances.value_or(0), ReadSparkCount(dynamic("initialExecutors")).value_or(0)});
  // A driver gets nothing done without an executor, and drivers alone could fill the cluster.
  const bool may_idle = least == 0 && initial == 0;
  return {initial, may_idle ? 0 : std::max(least.value_or(0), 1)};
}

Group ReadSparkApplication(const Json& object) {
  const Json spec = Required(object, "spec");
  const Json options = spec["batchSchedulerOptions"];
  Group group = StartGroup(kSparkApplication, object);
  PreferQueueField(Metadata(object["metadata"]), options["queue"].String(), group.wishes);
  group.priority_class = options["priorityClassName"].String();
  group.min_resources = ReadMinResources(options["resources"]);
  group.roles = {{"driver", 1},
                 {"executor", ReadSparkExecutors(spec).fewest, SparkPod(object, "executor").Foresee("executor")}};
  group.lifecycle.size = group.min_members = SumOfMinimums(group.roles);
  AllowSuspension(group);
  return group;
}

std::vector<ExpandedPod> ExpandSparkApplication(const Json& object) {
  const Json spec = Required(object, "spec");
  const PodMaker driver = SparkPod(object, "driver");
  PodMaker executor = SparkPod(object, "executor");
  // No template was checked, so check the pods themselves.
  driver.Foresee("driver");
  executor.Foresee("executor");
  const int count = ReadSparkExecutors(spec).initial;
  Expansion pods;
  const std::string driver_name = pods.Add(driver, driver.workload_name() + "-driver");
  executor.OwnedBy("v1", "Pod", driver_name);
  pods.Expect(count, spec["executor"]["instances"]);
  for (int id = 1; id <= count; ++id) {
    pods.Add(PodMaker(executor).Label("spark-exec-id", fmt::to_string(id)),
             fmt::format("{}-exec-{}", driver.workload_name(), id), {driver_name});
  }
  return std::move(pods).Finish(spec["suspend"].Bool());
}

// Without the operator there is no workload, but a PodGroup still learns which pod is the driver.
std::optional<Membership> JoinSparkApplication(const PodKeys& pod) {
  const std::string_view role = ReadText(pod.labels[kSparkRoleLabel]);
  if (role.empty()) return std::nullopt;
  const Json name = pod.labels[kSparkAppLabel];
  Membership membership = name ? pod.MemberOf(kSparkApplication, name) : Membership{};
  membership.role = role;
  membership.essential = membership.spawns_members = role == "driver";
  membership.index = ReadIndex(pod.labels["spark-exec-id"]);
  return membership;
}

}  // namespace

Api SparkApplicationsApi() {
  return {.kinds = {Readable<ReadSparkApplication>({.group = "sparkoperator.k8s.io",
                                                    .versions = {"v1beta2"},
                                                    .name = "SparkApplication",
                                                    .plural = "sparkapplications",
                                                    .expand = ExpandSparkApplication})},
          .operator_gang = JoinSparkApplication};
}

}  // namespace muster
