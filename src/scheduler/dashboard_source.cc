#include "scheduler/dashboard_source.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <spdlog/spdlog.h>

#include <array>
#include <chrono>
#include <future>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "formats/json.h"
#include "scheduler/wall_clock.h"

namespace muster {
namespace {

constexpr std::chrono::seconds kReviewTimeout{3};
constexpr std::chrono::seconds kLoopTimeout{5};
// On the Lease: `HOST:PORT`, and a key that is there if the leader listens on every address.
constexpr const char* kDashboardAddressKey = "muster.dev/dashboard";
constexpr const char* kDashboardEverywhereKey = "muster.dev/dashboard-on-every-address";

// Runs `ask` on the loop. Nothing if it lets go of the promise unfulfilled.
template <typename T>
std::optional<T> AwaitFromLoop(EventLoop& loop, std::function<void(const std::shared_ptr<std::promise<T>>&)> ask) {
  const auto busy = [] { return std::runtime_error("the scheduler has been too busy to answer for some seconds"); };
  // Probes are served by this thread too, so it does not wait again and again for a loop that is stuck.
  if (loop.BusyFor() > kLoopTimeout) throw busy();
  auto promise = std::make_shared<std::promise<T>>();
  std::future<T> answer = promise->get_future();
  loop.Post([ask = std::move(ask), promise = std::move(promise)]() mutable { ask(std::exchange(promise, nullptr)); });
  if (answer.wait_for(kLoopTimeout) != std::future_status::ready) throw busy();
  try {
    return answer.get();
  } catch (const std::future_error&) {
    return std::nullopt;
  }
}

std::string PostReview(ApiClient& client, const std::string& path, std::string body) {
  const ApiRequest request{.method = "POST",
                           .path = path,
                           .body = std::move(body),
                           .timeout = kReviewTimeout,
                           .urgent = true,
                           .retry_throttled = false};
  const ApiResponse response = AwaitFromLoop<ApiResponse>(client.loop(), [&client, request](const auto& promise) {
                                 client.Send(request, [promise](ApiResponse r) { promise->set_value(std::move(r)); });
                               }).value_or(ApiResponse{});
  if (response.ok()) return response.body;
  // The server's own message could quote the token.
  spdlog::warn("cannot check a caller of the dashboard: POST {} gave status {}", path, response.status);
  throw std::runtime_error("the review failed");
}

bool ListensEverywhere(const ListenAddress& listen) {
  return listen.host.empty() || listen.host == "0.0.0.0" || listen.host == "::";
}

// In a pod, the pod's. IPv4 if there is one.
std::string AddressOfThisHost() {
  ifaddrs* interfaces = nullptr;
  if (getifaddrs(&interfaces) != 0) return "localhost";
  std::map<int, std::string> by_family;
  for (const ifaddrs* each = interfaces; each != nullptr; each = each->ifa_next) {
    if (each->ifa_addr == nullptr || (each->ifa_flags & (IFF_LOOPBACK | IFF_UP)) != IFF_UP) continue;
    const int family = each->ifa_addr->sa_family;
    std::array<char, NI_MAXHOST> host{};
    const socklen_t size = family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
    if (getnameinfo(each->ifa_addr, size, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST) != 0) continue;
    if (!std::string_view(host.data()).starts_with("fe80:")) by_family.try_emplace(family, host.data());
  }
  freeifaddrs(interfaces);
  return by_family.empty() ? "localhost" : by_family.begin()->second;
}

std::string AdvertisedAddress(const ListenAddress& listen, int port) {
  const std::string host = ListensEverywhere(listen) ? AddressOfThisHost() : listen.host;
  return fmt::format("{}:{}", host.find(':') == std::string::npos ? host : '[' + host + ']', port);
}

std::string_view HostInIdentity(std::string_view identity) { return identity.substr(0, identity.rfind('_')); }

std::string WhyNoView(const ReplicaStatus& status) {
  if (!status.problem.empty()) return "the API server does not answer: " + status.problem;
  return status.role == ReplicaStatus::Role::kStandby ? "this replica is a standby; the Lease names the leader"
                                                      : "this replica is still reading the cluster";
}

}  // namespace

LiveDashboard::LiveDashboard(ApiClient& client, const ServiceOptions& options, std::string identity, int port)
    : client_(client),
      options_(options),
      identity_(std::move(identity)),
      address_(AdvertisedAddress(*options.listen, port)),
      contact_(client),
      requests_(client) {}

DashboardSource LiveDashboard::Source() {
  const auto status = [this] {
    const std::optional<ReplicaStatus> found =
        AwaitFromLoop<ReplicaStatus>(client_.loop(), [this](const auto& promise) {
          contact_.WhenKnown(
              [this, promise] { FindLeader([promise](ReplicaStatus s) { promise->set_value(std::move(s)); }); });
        });
    if (!found) throw std::runtime_error("the scheduler is stopping");
    return *found;
  };
  const auto look = [this](const std::function<void(const Sight&)>& take) {
    const std::optional<std::string> refusal =
        AwaitFromLoop<std::string>(client_.loop(), [this, take](const auto& promise) {
          contact_.WhenKnown([this, take, promise] {
            if (const ReplicaStatus now = Status(); now.role != ReplicaStatus::Role::kLeading)
              return promise->set_value(WhyNoView(now));
            leading_->Inspect([this, take, promise](const Inspector& inspector) {
              take({inspector, journal_, notes_, Status()});
              promise->set_value("");
            });
          });
        });
    if (refusal != "") throw std::runtime_error(refusal.value_or("this replica has just stopped scheduling"));
  };
  return {.status = status, .look = look, .post = [this](const std::string& path, std::string body) {
            return PostReview(client_, path, std::move(body));
          }};
}

std::map<std::string, std::string> LiveDashboard::LeaseAnnotations() const {
  std::map<std::string, std::string> annotations = {{kDashboardAddressKey, address_}};
  if (ListensEverywhere(*options_.listen)) annotations[kDashboardEverywhereKey] = "true";
  return annotations;
}

void LiveDashboard::StandBy() {
  leading_ = nullptr;
  journal_ = JobJournal();
  notes_ = {};
}

void LiveDashboard::Lead(Scheduler& scheduler) {
  leading_ = &scheduler;
  scheduler.KeepJournal(journal_);
}

ReplicaStatus LiveDashboard::Status() const {
  using enum ReplicaStatus::Role;
  return {.role = leading_ == nullptr         ? kStandby
                  : leading_->feed().synced() ? kLeading
                                              : kReading,
          .dry_run = options_.dry_run.has_value(),
          .problem = contact_.problem(),
          .known_at = contact_.problem().empty() ? WallTime() : contact_.answered_at()};
}

void LiveDashboard::FindLeader(std::function<void(ReplicaStatus)> done) {
  if (leading_ != nullptr || !options_.lease || !contact_.problem().empty()) return done(Status());
  ApiRequest request{.path = fmt::format("/apis/coordination.k8s.io/v1/namespaces/{}/leases/{}", options_.lease->ns,
                                         options_.lease->name),
                     .timeout = kReviewTimeout,
                     .urgent = true,
                     .retry_throttled = false};
  requests_.Send(std::move(request), [this, done = std::move(done)](const ApiResponse& response) {
    ReplicaStatus status = Status();
    if (response.ok() && leading_ == nullptr) status.leader = LeaderIn(response.body);
    done(std::move(status));
  });
}

std::optional<ReplicaStatus::Leader> LiveDashboard::LeaderIn(const std::string& lease) const {
  try {
    JsonParser parser;
    const Json object = parser.Parse(lease);
    const Json annotations = object["metadata"]["annotations"];
    const std::string_view holder = object["spec"]["holderIdentity"].String();
    const std::string_view address = annotations[kDashboardAddressKey].String();
    const bool here = HostInIdentity(holder) == HostInIdentity(identity_);
    // After a restart, the Lease still names the process that this one replaces.
    if (holder.empty() || (here && address == address_)) return std::nullopt;
    return ReplicaStatus::Leader{.host = std::string(HostInIdentity(holder)),
                                 .ns = options_.lease->ns,
                                 .dashboard = ParseListenAddress(address),
                                 .on_every_address = annotations[kDashboardEverywhereKey].String() == "true",
                                 .on_this_host = here};
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

}  // namespace muster
