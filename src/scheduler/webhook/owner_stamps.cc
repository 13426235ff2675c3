#include "scheduler/webhook/owner_stamps.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <chrono>
#include <stdexcept>

#include "kube/encoding.h"

namespace muster {

OwnerStamp OwnerStamps::Find(std::string_view api_version, std::string_view plural, const ObjectRef& owner) {
  if (const SteadyClock::time_point now = SteadyClock::now(); now >= forget_at_) {
    recent_.clear();
    forget_at_ = now + std::chrono::seconds(10);
  }
  const size_t slash = api_version.find('/');
  const std::string path =
      fmt::format("{}/{}/namespaces/{}/{}/{}",
                  slash == std::string_view::npos ? "/api" : "/apis/" + EscapeUrl(api_version.substr(0, slash)),
                  EscapeUrl(api_version.substr(slash + 1)), EscapeUrl(owner.ns), plural, EscapeUrl(owner.name));
  const std::string key = path + ' ' + owner.uid;
  if (const auto known = recent_.find(key); known != recent_.end()) return known->second;

  const ApiResponse response = call_({.path = path});
  if (response.transient()) {
    throw std::runtime_error(
        fmt::format("cannot read the user of {} {}: {}", owner.kind, owner.Path(), response.Message()));
  }
  if (!response.ok() && response.status != 404)
    spdlog::warn("what {} {} owns gets no user: {}", owner.kind, owner.Path(), response.Message());
  JsonParser parser;
  OwnerStamp stamp = response.ok() ? ReadOwnerStamp(parser.Parse(response.body), owner.uid) : OwnerStamp{};
  // A name alone may be another object's by the next time.
  if (!owner.uid.empty()) recent_.emplace(key, stamp);
  return stamp;
}

}  // namespace muster
