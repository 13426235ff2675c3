#pragma once

// What one API or operator adds to Muster. Each is defined in a file of its own and named once, in MUSTER_APIS.

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "formats/json.h"
#include "model/object.h"
#include "objects/fields.h"
#include "objects/kinds.h"

namespace muster {

inline constexpr std::string_view kMinimumWithoutGang =
    "the pod is in no gang; add the label muster.dev/gang beside it";

// The parts of a pod that can name its gang.
struct PodKeys : Metadata {
  std::string_view ns;
  Json spec;
  Json metadata;

  // The gang of the object with this name in the pod's namespace.
  Membership MemberOf(std::string_view kind, const Json& name) const;
};

struct Api {
  // Nothing for a pod that is not this API's. Throws FieldError.
  using Join = std::optional<Membership> (*)(const PodKeys& pod);

  std::vector<Kind> kinds;
  Join declared_gang = nullptr;  // A gang that the pod names.
  Join operator_gang = nullptr;  // The workload whose operator made the pod.
  // A kind whose object can overrule the gang that a pod's own keys give it: see GangLinker.
  std::string_view linked_kind;
};

// Where a pod fits several, the first wins; but any declared gang wins over an operator's.
#define MUSTER_APIS(API) \
  API(Nodes)             \
  API(Pods)              \
  API(Policies)          \
  API(Storage)           \
  API(Dra)               \
  API(GpuNodes)          \
  API(ResourceClasses)   \
  API(HyperNodes)        \
  API(Metrics)           \
  API(Queues)            \
  API(VolcanoQueues)     \
  API(KaiQueues)         \
  API(ElasticQuotas)     \
  API(Reservations)      \
  API(Histories)         \
  API(UsageRecords)      \
  API(NodeRequests)      \
  API(VolcanoPodGroups)  \
  API(SigsPodGroups)     \
  API(KaiPodGroups)      \
  API(NativePodGroups)   \
  API(LabelledGangs)     \
  API(KoordinatorGangs)  \
  API(TrainingJobs)      \
  API(TrainJobs)         \
  API(MpiJobs)           \
  API(JobSets)           \
  API(DisaggregatedSets) \
  API(LeaderWorkerSets)  \
  API(RayClusters)       \
  API(RayApplications)   \
  API(SparkApplications) \
  API(VolcanoJobs)       \
  API(DescribedKinds)    \
  API(KueueGangs)        \
  API(PlainWorkloads)

#define MUSTER_DECLARE_API(name) Api name##Api();
MUSTER_APIS(MUSTER_DECLARE_API)
#undef MUSTER_DECLARE_API

std::span<const Api> AllApis();

// Nothing for a pod in no gang. Throws FieldError.
std::optional<Membership> ReadMembership(const PodKeys& pod);
// As Pod::job. Throws FieldError.
std::shared_ptr<const ObjectRef> ReadJobOfPod(const PodKeys& pod, const std::optional<Membership>& membership);

// Null unless some other object has a say in the gang of a pod with this membership. Throws FieldError.
std::shared_ptr<const PodLinks> ReadPodLinks(const PodKeys& pod, const std::optional<Membership>& membership);

// A Kind's `blank`.
template <typename T>
// NOLINTNEXTLINE(performance-unnecessary-value-param): both are moved, which the check misses in a template.
Object Blank(ObjectRef ref, [[maybe_unused]] std::string problem) {
  T blank{.ref = std::move(ref)};
  if constexpr (requires { blank.problem; }) blank.problem = std::move(problem);
  if constexpr (std::is_same_v<T, Pod>) blank.demands = std::make_shared<const Demands>();
  return blank;
}

// `kind` with the `read` and `blank` that follow from a function such as `Node ReadNode(const Json&)`.
template <auto Read>
Kind Readable(Kind kind) {
  kind.read = [](const Json& object) -> Object { return Read(object); };
  kind.blank = Blank<std::invoke_result_t<decltype(Read), const Json&>>;
  return kind;
}

}  // namespace muster
