#include "objects/core/pods.h"

#include <fmt/format.h>

#include <array>
#include <limits>
#include <memory>
#include <string_view>
#include <utility>

#include "objects/api.h"
#include "objects/core/constraints.h"
#include "objects/core/kubelet_admission.h"
#include "objects/core/pod_size.h"
#include "objects/core/requests.h"
#include "objects/core/schemas.h"
#include "objects/fields.h"
#include "objects/gpus/pod_gpus.h"
#include "objects/job_orders.h"
#include "objects/wishes.h"

namespace muster {
namespace {

// Reads in steps, so that a fault in one part of a pod does not hide the others.
class PodReader {
 public:
  enum class Faults : uint8_t { kThrow, kSkip };

  PodReader(const Json& object, Pod& pod)
      : object_(object), metadata_(object["metadata"]), spec_(object["spec"]), status_(object["status"]), pod_(pod) {}

  void Read(Faults faults) {
    static constexpr std::array kSteps = {
        &PodReader::ReadPlacement, &PodReader::ReadIdentity, &PodReader::ReadStatus, &PodReader::ReadRequests,
        &PodReader::ReadGang,      &PodReader::ReadKeys,     &PodReader::ReadClaims, &PodReader::ReadNeighbours,
        &PodReader::ReadNodeNeeds, &PodReader::ReadAffinity, &PodReader::ReadGpus,   &PodReader::CheckSupport};
    for (const auto step : kSteps) {
      try {
        (this->*step)();
      } catch (const UnsupportedField& error) {
        if (pod_.problem.empty()) pod_.problem = error.Describe(object_);
      } catch (const FieldError&) {
        if (faults == Faults::kThrow) throw;
      }
    }
    Finish();
  }

 private:
  void ReadPlacement() {
    pod_.node_name = spec_["nodeName"].String();
    pod_.scheduler_name = spec_["schedulerName"].String();
    if (pod_.scheduler_name.empty()) pod_.scheduler_name = "default-scheduler";
    pod_.terminating = static_cast<bool>(metadata_["deletionTimestamp"]);
    pod_.deletion = ReadTime(metadata_["deletionTimestamp"]).value_or(kNever);
    if (const std::optional<int64_t> grace = spec_["terminationGracePeriodSeconds"].Int())
      pod_.grace_period = std::chrono::seconds(std::clamp<int64_t>(*grace, 0, INT32_MAX));
    pod_.stop_at = ParseTime(ReadText(metadata_["annotations"][kStopAtKey])).value_or(kNever);
    pod_.gated = !spec_["schedulingGates"].Items().empty();
    pod_.priority = ReadCount(spec_["priority"], std::numeric_limits<int32_t>::min()).value_or(0);
    pod_.may_preempt = spec_["preemptionPolicy"].String() != "Never";
    pod_.gpus = ReadCommaList(metadata_["annotations"][kGpusKey]);
  }

  void ReadIdentity() {
    pod_.labels = ReadLabels(metadata_["labels"]);
    pod_.controller_uid = ReadControllerUid(object_);
    pod_.created = ReadCreated(object_);
    const std::string controller = ReadController(metadata_, pod_.ref.ns).kind;
    pod_.tied_to_node = controller == "apps/DaemonSet" || controller == "Node";
  }

  void ReadStatus() {
    using enum PodPhase;
    pod_.phase = ReadChoice(status_["phase"], kPending,
                            {{"Pending", kPending},
                             {"Running", kRunning},
                             {"Succeeded", kSucceeded},
                             {"Failed", kFailed},
                             {"Unknown", kRunning}});
    pod_.rejected_by_kubelet = pod_.phase == kFailed && WasRejectedByKubelet(status_);
    pod_.nominated_node = status_["nominatedNodeName"].String();
    for (const Json& condition : status_["conditions"].Items()) {
      const std::string_view type = condition["type"].String();
      const bool holds = condition["status"].String() == "True";
      if (type == "Ready") pod_.ready = holds;
      if (type == "PodScheduled" && holds) pod_.scheduled = ReadTime(condition["lastTransitionTime"]);
      if (type == kGangEvictionCondition && holds) pod_.doomed = ReadTime(condition["lastTransitionTime"]);
      if (type == kBackfillCondition && holds)
        pod_.promised_end = ParseTime(condition["message"].String()).value_or(kNever);
      if (type == kMigrationCondition && holds) {
        pod_.migration = std::make_shared<const MigrationMark>(MigrationMark{
            ReadTime(condition["lastTransitionTime"]).value_or(Time{}), std::string(condition["message"].String())});
      }
      if (type == kScaleUpCondition && !holds) {
        pod_.scale_up_failure = std::make_shared<const ScaleUpFailure>(ScaleUpFailure{
            ReadTime(condition["lastTransitionTime"]).value_or(Time{}), std::string(condition["message"].String())});
      }
      if (type == "PodScheduled" && !holds) {
        pod_.waiting_message = condition["message"].String();
        pod_.unschedulable = condition["reason"].String() == "Unschedulable";
      }
    }
    if (!pod_.scheduled) pod_.scheduled = ReadTime(status_["startTime"]);
    if (pod_.finished()) pod_.finished_at = LastContainerEnd().value_or(kNever);
  }

  std::optional<Time> LastContainerEnd() const {
    std::optional<Time> last;
    for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
      for (const Json& container : status_[list].Items())
        last = std::max(last, ReadTime(container["state"]["terminated"]["finishedAt"]));
    }
    // A container that never started has the epoch.
    return last > Time{} ? last : std::nullopt;
  }

  void ReadRequests() {
    const Json containers = Required(Required(object_, "spec"), "containers");
    if (containers.Items().empty()) containers.Fail("a pod needs at least one container");
    // A pod that has a node takes its share of it, whatever its size.
    if (pod_.node_name.empty()) {
      if (const std::optional<UnsupportedField> excess = FindExcess(spec_)) throw UnsupportedField(*excess);
    }
    demands_.requests = ReadPodRequests(spec_, status_);
  }

  void ReadGang() {
    const PodKeys keys{Metadata(metadata_), pod_.ref.ns, spec_, metadata_};
    std::optional<Membership> membership = ReadMembership(keys);
    pod_.links = ReadPodLinks(keys, membership);
    pod_.job = ReadJobOfPod(keys, membership);
    pod_.of_unknown_operator = pod_.job && FindKind(pod_.job->kind) == nullptr;
    if (membership) {
      pod_.membership = std::make_shared<const Membership>(std::move(*membership));
    } else if (const Json least = keys.Either("muster.dev/min-members"); !pod_.links && ReadCountText(least, 1) > 1) {
      throw UnsupportedField(least, std::string(kMinimumWithoutGang));
    }
  }

  void ReadKeys() {
    ReadJobOrders(metadata_, wishes_);
    ReadWishes(Metadata(metadata_), wishes_);
    LimitRuntime(spec_["activeDeadlineSeconds"], wishes_);
    if (wishes_.gpu_share && demands_.requests.Find(kGpu)) {
      metadata_["annotations"].Fail("the pod asks for both a share of a GPU and nvidia.com/gpu; remove one of them");
    }
  }

  void ReadClaims() {
    relations_.volume_claims = ReadVolumeClaims(spec_["volumes"], pod_);
    relations_.device_claims = ReadDeviceClaims(spec_, status_);
  }

  // What a bound pod forbids to others.
  void ReadNeighbours() {
    relations_.host_ports = ReadHostPorts(spec_);
    relations_.anti_affinity = ReadPodAffinity(spec_["affinity"]["podAntiAffinity"], pod_);
  }

  void ReadNodeNeeds() {
    ReadNodeConstraints(spec_, demands_);
    demands_.node_features = NodeFeaturesNeededBy(spec_);
  }

  void ReadAffinity() {
    relations_.affinity = ReadPodAffinity(spec_["affinity"]["podAffinity"], pod_);
    relations_.spread = ReadSpread(spec_["topologySpreadConstraints"], pod_);
  }

  void ReadGpus() {
    const Metadata metadata(metadata_);
    if (wishes_.gpu_share && HasGpuClaim(spec_)) wishes_.gpu_share.reset();
    if (wishes_.gpu_share) demands_.gpu_variable = GpuVariable::kMissing;
    if (ReadsGpusAnnotation(spec_)) demands_.gpu_variable = GpuVariable::kPresent;
    // Anyone can write the annotation, but without the variable it gives a pod nothing.
    if (demands_.gpu_variable == GpuVariable::kUnused) pod_.gpus.clear();
    demands_.gpu_class = ReadText(metadata.annotations[kGpuClassKey]);
    demands_.gpu_selector = ReadGpuSelectorKey(metadata, demands_.node_selector);
    for (const auto& [name, amount] : demands_.requests) {
      if (IsShareResource(name))
        throw UnsupportedField(spec_["containers"], fmt::format("the pod asks for {} {}", name, kMissedWebhook));
    }
    if (demands_.requests.Find(kGpu) || wishes_.gpu_share) ReadHamiFilters(metadata.annotations);
    if (demands_.requests.Find(kGpu) && !wishes_.gpu_share) ReadGpuRoutes(metadata.annotations);
  }

  void ReadGpuRoutes(const Json& annotations) {
    const Json routes = annotations[kGpuRoutesKey];
    for (const std::string& name : ReadCommaList(routes)) demands_.gpu_routes.Add(ReadGpuRoute(name, routes));
    if (!demands_.gpu_routes.several() || !demands_.gpu_routes.Has(GpuRoute::kDirect) ||
        demands_.gpu_variable != GpuVariable::kPresent)
      return;
    wishes_.gpu_share = {.count = static_cast<int>(std::min<int64_t>(demands_.requests.Get(kGpu), INT16_MAX))};
    demands_.requests.Erase(kGpu);
    // A bind to a node of another route would leave them as they are.
    if (pod_.node_name.empty() && HasGpuAssignment(annotations))
      throw UnsupportedField(annotations, fmt::format("only Muster sets {} and {}", kGpusKey, kCdiDevicesKey));
  }

  // The webhook leaves a pod of whole GPUs as it is, so its filters have to be read here.
  void ReadHamiFilters(const Json& annotations) {
    for (const char* key : {"nvidia.com/nouse-gputype", "nvidia.com/use-gpuuuid", "nvidia.com/nouse-gpuuuid"}) {
      if (const Json filter = annotations[key]) throw UnsupportedField(filter, "not supported; use a ResourceClass");
    }
    if (annotations[kGpuSelectorKey]) return;
    for (const std::string& model : ReadCommaList(annotations["nvidia.com/use-gputype"]))
      demands_.gpu_selector.models.push_back(GpuModelWords(model));
  }

  void CheckSupport() { RefuseInlineDisks(spec_["volumes"]); }

  void Finish() {
    if (demands_.requests.empty()) demands_.requests = AsPodRequests({});
    demands_.direct_gpus = std::exchange(wishes_.gpu_share, std::nullopt).value_or(GpuRequest{});
    demands_.needs = std::exchange(wishes_.needs, {});
    demands_.prefers = std::exchange(wishes_.prefers, {});
    pod_.demands = std::make_shared<const Demands>(std::move(demands_));
    if (relations_ != Relations{}) pod_.relations = std::make_shared<const Relations>(std::move(relations_));
    if (wishes_ != Wishes{}) pod_.wishes = std::make_shared<const Wishes>(std::move(wishes_));
  }

  Json object_;
  Json metadata_;
  Json spec_;
  Json status_;
  Pod& pod_;
  Demands demands_;
  Relations relations_;
  Wishes wishes_;
};

void SalvagePod(const Json& object, Object& blank) {
  PodReader(object, std::get<Pod>(blank)).Read(PodReader::Faults::kSkip);
}

}  // namespace

Pod ReadPod(const Json& object) {
  Pod pod{.ref = ReadNamespacedRef("Pod", object)};
  PodReader(object, pod).Read(PodReader::Faults::kThrow);
  return pod;
}

void CheckPodTemplate(const Json& pod_template) {
  Pod pod;
  PodReader(pod_template, pod).Read(PodReader::Faults::kThrow);
}

Api PodsApi() {
  return {.kinds = {Readable<ReadPod>({.versions = {"v1"},
                                       .name = "Pod",
                                       .plural = "pods",
                                       .optional = false,
                                       .salvage = SalvagePod,
                                       .protobuf = PodSchema()})}};
}

}  // namespace muster
