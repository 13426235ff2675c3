#include "web/stoppage.h"

#include "model/reason_code.h"
#include "objects/fields.h"

namespace muster {
namespace {

std::string ShortKindOf(const ObjectRef& ref) { return ref.kind.substr(ref.kind.find('/') + 1); }

}  // namespace

std::string KindAndName(const ObjectRef& workload) { return ShortKindOf(workload) + ' ' + workload.name; }

std::string TitleOfWorkload(const ObjectRef& workload) {
  return LowerCase(ShortKindOf(workload)) + ' ' + workload.Path();
}

Stoppage DescribeSuspension(const Group& workload) {
  const std::string name = KindAndName(workload.ref);
  if (workload.lifecycle.requeued) {
    return Stoppage{std::string(NameOf(ReasonCode::kJobRequeued)), name + " is being requeued by Muster",
                    "Nothing is needed: Muster resumes the job once its old pods have gone, and it keeps its place in "
                    "line."};
  }
  if (workload.lifecycle.managed_by_kueue) {
    return Stoppage{"AwaitingKueue", name + " waits for Kueue to admit it",
                    "Wait for Kueue, which resumes it. `kubectl describe workloads` shows what it waits for."};
  }
  return Stoppage{"Suspended", name + " is suspended", "Resume it, by setting its suspend field to false."};
}

}  // namespace muster
