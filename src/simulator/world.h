#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "formats/json.h"
#include "model/object.h"

namespace muster {

// By `namespace/name`.
using PodsByPath = std::map<std::string, Pod>;

using ObjectStatus = std::variant<GroupStatus, QueueStatus, ReservationStatus>;

// A Kubernetes event. One that was written several times is listed several times.
struct ClusterEvent {
  ObjectRef about;  // Only its namespace and name are compared.
  std::string reason;
  std::string message;
};

// What a kubelet can be told to be slow about.
enum class Slowness : uint8_t { kToBecomeReady, kToStop };

enum class BindFault : uint8_t {
  kNone,
  kRefuse,       // Every bind, until told otherwise.
  kLoseRequest,  // The next bind times out and is not applied.
  kLoseReply,    // The next bind times out but is applied.
};

// An API server, its kubelets and a running Muster: simulated, or real for end-to-end tests. Whoever uses it plays
// the controllers. Every method throws if the server refuses.
//
// Kubelets make a bound pod Running and Ready, and remove a terminating one within a few seconds.
class World {
 public:
  // How long expectations wait.
  struct Pace {
    Duration settle;    // Before the first look, so that what must not happen has its chance.
    Duration patience;  // After that, for what must happen.
    // A longer wait is cut to `settle`. Scenarios that can run on a real cluster need 20 seconds to be honoured.
    Duration longest_wait = kNever.time_since_epoch();
  };

  virtual ~World() = default;

  // Creates the object or merges it into the one that exists, status included. Returns it as stored, with its UID.
  // The namespace is `default` unless given.
  virtual std::string Apply(const Json& object) = 0;
  // A JSON merge patch, which may touch the status.
  virtual void Patch(const ObjectRef& object, const Json& patch) = 0;
  // A bound pod is left terminating, for its kubelet to remove.
  virtual void Delete(const ObjectRef& object) = 0;
  // Applies to whichever pod has this `namespace/name`, now or later.
  virtual void SetSlow(const std::string& pod, Slowness what, bool slow) = 0;
  virtual void RestartScheduler() = 0;

  virtual Pace pace() const = 0;
  virtual Time Now() const = 0;
  // Lets a little time pass, never beyond `limit`. Returns whether to call again in order to reach it.
  virtual bool Step(Time limit) = 0;

  // Valid until the next call of any method.
  virtual const PodsByPath& Pods() = 0;
  // Whether a workload is suspended now. False if there is none.
  virtual bool IsSuspended(const ObjectRef& workload) = 0;
  // Of a PodGroup, Queue or Reservation. Nothing while it has none.
  virtual std::optional<ObjectStatus> StatusOf(const ObjectRef& object) = 0;
  virtual std::vector<ClusterEvent> Events() = 0;

  // Faults, which only scenarios marked `simulator_only` use. These throw unless overridden.
  virtual void SetBindFault(const std::string& pod, BindFault fault);
  // While its watches are broken the scheduler hears nothing; then it lists again.
  virtual void SetWatchesBroken(bool broken);
};

}  // namespace muster
