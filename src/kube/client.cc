#include "kube/client.h"

#include <deque>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "kube/backoff.h"
#include "kube/credentials.h"
#include "kube/transfer.h"

namespace muster {

using namespace std::chrono_literals;

class ApiClient::Dispatcher {
 public:
  Dispatcher(EventLoop& loop, ClusterConfig config, ClientOptions options)
      : loop_(loop),
        config_(std::move(config)),
        options_(options),
        endpoint_(config_),
        credentials_(loop, config_),
        start_soon_(loop) {}

  void Send(ApiRequest request, OnResponse done, const RequestGroup* group) {
    const uint64_t id = next_id_++;
    exchanges_.emplace(id, std::make_shared<Exchange>(std::move(request), std::move(done), group));
    Enqueue(id);
  }

  void Cancel(const RequestGroup* group) {
    std::erase_if(exchanges_, [&](const auto& item) {
      if (item.second->group != group) return false;
      EndAttempt(*item.second);
      return true;
    });
  }

  EventLoop& loop() const { return loop_; }
  const ClusterConfig& config() const { return config_; }

 private:
  // A request from Send to its answer, over any number of attempts.
  struct Exchange {
    Exchange(ApiRequest request, OnResponse done, const RequestGroup* group)
        : request(std::move(request)), done(std::move(done)), group(group) {}
    bool counted() const { return !request.urgent && !request.on_event; }

    ApiRequest request;
    OnResponse done;
    const RequestGroup* group;
    int throttles = 0;
    bool reauthenticated = false;
    bool has_slot = false;
    std::optional<Transfer> transfer;
    std::optional<Timer> retry;
  };

  std::shared_ptr<Exchange> Find(uint64_t id) const {
    const auto found = exchanges_.find(id);
    return found == exchanges_.end() ? nullptr : found->second;
  }

  void Enqueue(uint64_t id) {
    (Find(id)->counted() ? waiting_ : exempt_).push_back(id);
    StartSoon();
  }

  void StartSoon() {
    if (!start_soon_.pending()) start_soon_.Start(0s, [this] { StartWaiting(); });
  }

  void StartWaiting() {
    if (exempt_.empty() && waiting_.empty()) return;
    const std::shared_ptr<const Credentials> credentials = credentials_.Current();
    if (!credentials) return credentials_.Refresh([this](const std::string& error) { CredentialsCame(error); });
    while (!exempt_.empty() || (!waiting_.empty() && in_flight_ < options_.max_in_flight)) {
      std::deque<uint64_t>& queue = exempt_.empty() ? waiting_ : exempt_;
      const uint64_t id = queue.front();
      queue.pop_front();
      StartAttempt(id, credentials);
    }
  }

  void CredentialsCame(const std::string& error) {
    if (error.empty()) return StartWaiting();
    for (const auto& queue : {std::exchange(exempt_, {}), std::exchange(waiting_, {})}) {
      for (uint64_t id : queue) Answer(id, {.error = error, .sent = false});
    }
  }

  void StartAttempt(uint64_t id, const std::shared_ptr<const Credentials>& credentials) {
    const std::shared_ptr<Exchange> exchange = Find(id);
    if (!exchange) return;
    const ApiRequest& request = exchange->request;
    if (request.guard && !request.guard()) return Answer(id, {.error = "this process may not write", .sent = false});
    std::function<void()> on_data;
    if (request.on_event) on_data = [this, id] { with_data_.push_back(id); };
    exchange->transfer.emplace(id, request, endpoint_, credentials, ConnectionsFor(request), std::move(on_data));
    exchange->has_slot = exchange->counted();
    if (exchange->has_slot) ++in_flight_;
  }

  std::shared_ptr<Connections> ConnectionsFor(const ApiRequest& request) {
    std::shared_ptr<Connections>& named = connections_[request.connection];
    if (!named) {
      named = std::make_shared<Connections>(
          loop_, [this] { RecheckGuards(); }, [this](Connections& connections) { Progressed(connections); });
    }
    return named;
  }

  // libcurl may hold a request that it has yet to send, when a process wakes from a pause or a connection is slow.
  void RecheckGuards() {
    const SteadyClock::time_point now = SteadyClock::now();
    if (now < guards_checked_ + 100ms) return;
    guards_checked_ = now;
    std::vector<uint64_t> refused;
    for (const auto& [id, exchange] : exchanges_) {
      if (exchange->transfer && exchange->request.guard && !exchange->request.guard()) refused.push_back(id);
    }
    for (uint64_t id : refused) Answer(id, {.error = "this process may no longer write"});
  }

  void Progressed(Connections& connections) {
    std::vector<std::pair<uint64_t, CURLcode>> ended;
    while (const CURLMsg* message = connections.NextEnded()) {
      ended.emplace_back(Transfer::IdOf(message->easy_handle), message->data.result);
    }
    for (uint64_t id : std::exchange(with_data_, {})) DeliverEvents(id);
    for (const auto& [id, result] : ended) AttemptEnded(id, result);
  }

  void DeliverEvents(uint64_t id) {
    const std::shared_ptr<Exchange> exchange = Find(id);
    if (!exchange || !exchange->transfer) return;
    // A callback that cancels the exchange ends its transfer.
    while (exchange->transfer) {
      const std::optional<std::string> event = exchange->transfer->TakeEvent();
      if (!event) break;
      if (!event->empty()) exchange->request.on_event(*event);
    }
  }

  void AttemptEnded(uint64_t id, CURLcode result) {
    constexpr int kMaxThrottles = 5;
    const std::shared_ptr<Exchange> exchange = Find(id);
    if (!exchange) return;
    ApiResponse response = exchange->transfer->TakeResponse(result);
    const bool may_reauthenticate = response.status == 401 && credentials_.Reject(exchange->transfer->credentials());
    // A connection that has gone silent looks healthy to libcurl, which would keep using it.
    if (result == CURLE_OPERATION_TIMEDOUT) Retire(exchange->transfer->connections());
    if (may_reauthenticate && !std::exchange(exchange->reauthenticated, true)) {
      EndAttempt(*exchange);
      Enqueue(id);
    } else if (response.status == 429 && exchange->request.retry_throttled && ++exchange->throttles <= kMaxThrottles) {
      // It keeps its slot, so that a server under pressure sees fewer requests.
      exchange->transfer.reset();
      const auto delay = response.retry_after ? Jittered(*response.retry_after) : BackoffAfter(exchange->throttles, 2s);
      exchange->retry.emplace(loop_).Start(delay, [this, id] {
        EndAttempt(*Find(id));
        exempt_.push_back(id);
        StartWaiting();
      });
    } else {
      Answer(id, std::move(response));
    }
  }

  void Retire(const std::shared_ptr<Connections>& connections) {
    std::erase_if(connections_, [&](const auto& named) { return named.second == connections; });
  }

  void EndAttempt(Exchange& exchange) {
    exchange.transfer.reset();
    if (std::exchange(exchange.has_slot, false)) --in_flight_;
    if (!waiting_.empty()) StartSoon();
  }

  void Answer(uint64_t id, ApiResponse response) {
    const std::shared_ptr<Exchange> exchange = Find(id);
    if (!exchange) return;
    EndAttempt(*exchange);
    exchanges_.erase(id);
    if (exchange->done) exchange->done(std::move(response));
  }

  EventLoop& loop_;
  const ClusterConfig config_;
  const ClientOptions options_;
  const Endpoint endpoint_;
  CredentialSource credentials_;
  Timer start_soon_;
  std::map<std::string, std::shared_ptr<Connections>> connections_;
  std::vector<uint64_t> with_data_;
  std::deque<uint64_t> waiting_;  // For a slot. Like `exempt_`, it may name cancelled exchanges.
  std::deque<uint64_t> exempt_;
  int in_flight_ = 0;
  uint64_t next_id_ = 0;
  SteadyClock::time_point guards_checked_;
  std::map<uint64_t, std::shared_ptr<Exchange>> exchanges_;
};

ApiClient::ApiClient(EventLoop& loop, ClusterConfig config, ClientOptions options)
    : dispatcher_(std::make_unique<Dispatcher>(loop, std::move(config), options)) {}

ApiClient::~ApiClient() = default;

void ApiClient::Send(ApiRequest request, OnResponse done) {
  dispatcher_->Send(std::move(request), std::move(done), nullptr);
}

ApiResponse ApiClient::Call(ApiRequest request) {
  std::optional<ApiResponse> answer;
  RequestGroup group(*this);
  group.Send(std::move(request), [&](ApiResponse response) { answer = std::move(response); });
  loop().RunUntil([&] { return answer.has_value(); });
  return std::move(answer).value_or(ApiResponse{.error = "no answer"});
}

EventLoop& ApiClient::loop() const { return dispatcher_->loop(); }
const ClusterConfig& ApiClient::config() const { return dispatcher_->config(); }

void RequestGroup::Send(ApiRequest request, OnResponse done) {
  client_.dispatcher_->Send(std::move(request), std::move(done), this);
}

void RequestGroup::Cancel() { client_.dispatcher_->Cancel(this); }

}  // namespace muster
