#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "kube/event_loop.h"
#include "kube/request.h"
#include "objects/users/stamp.h"

namespace muster {

// Reads owners from the API server rather than from a watch, which may not have shown one that is a moment old.
// The pods of one owner share a read. Not thread-safe.
class OwnerStamps {
 public:
  using Call = std::function<ApiResponse(ApiRequest)>;

  explicit OwnerStamps(Call call) : call_(std::move(call)) {}

  // As StampRules::find_owner. Throws std::runtime_error if asking again may help.
  OwnerStamp Find(std::string_view api_version, std::string_view plural, const ObjectRef& owner);

 private:
  const Call call_;
  std::map<std::string, OwnerStamp> recent_;  // By path and UID.
  SteadyClock::time_point forget_at_;
};

}  // namespace muster
