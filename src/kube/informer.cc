#include "kube/informer.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <bit>

#include "kube/backoff.h"
#include "kube/encoding.h"
#include "kube/protobuf_bodies.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr int kExpectedPolls = 8;

std::string KeyOf(const Json& metadata) {
  return fmt::format("{}/{}", metadata["namespace"].String(), metadata["name"].String());
}

}  // namespace

Informer::Informer(ApiClient& client, WatchedResource resource, InformerHandlers handlers)
    : resource_(std::move(resource)), handlers_(std::move(handlers)), requests_(client), timer_(client.loop()) {
  StartList();
}

void Informer::CatchUp() {
  requests_.Cancel();
  timer_.Cancel();
  synced_ = false;
  StartList();
}

void Informer::Expect() {
  if (access_ == Access::kServed) return;
  expected_polls_ = kExpectedPolls;
  if (timer_.pending()) timer_.Start(0s, [this] { StartList(); });
}

ApiRequest Informer::Request(const std::string& query, bool list) const {
  ApiRequest request{.path = resource_.group.empty() ? "/api/" : "/apis/" + resource_.group + '/', .urgent = true};
  request.path += resource_.versions[version_index_] + (resource_.ns.empty() ? "" : "/namespaces/" + resource_.ns);
  request.path += '/' + resource_.plural + '?' + query;
  if (!resource_.field_selector.empty()) request.path += "&fieldSelector=" + EscapeUrl(resource_.field_selector);
  if (resource_.metadata_only) {
    request.accept = fmt::format("application/json;as=PartialObjectMetadata{};g=meta.k8s.io;v=v1,application/json",
                                 list ? "List" : "");
  } else if (AsksForProtobuf()) {
    request.accept = fmt::format("{},application/json", kProtobufMediaType);
  }
  return request;
}

void Informer::StartList() {
  ++listing_;
  version_index_ = 0;
  // An optional kind that keeps failing must not stop its reader again on every retry.
  if (!resource_.optional) synced_ = false;
  page_.reset();
  listed_objects_ = listed_bytes_ = 0;
  RequestPage({});
}

// Each page costs the server a pass over all that is left, so a long list gets longer pages, within a bound on memory.
size_t Informer::PageSize() const {
  constexpr size_t kMostPageBytes = 6 << 20;
  const size_t affordable = listed_bytes_ == 0 ? 0 : kMostPageBytes * listed_objects_ / listed_bytes_;
  return std::max<size_t>(resource_.page_size, std::min(listed_objects_ / 5, affordable));
}

void Informer::RequestPage(std::string_view token) {
  std::string query = fmt::format("limit={}", PageSize());
  if (!token.empty()) query += "&continue=" + EscapeUrl(token);
  ApiRequest request = Request(query, true);
  request.timeout = 70s;
  if (listed_objects_ > 0) request.expected_bytes = PageSize() * (listed_bytes_ / listed_objects_) * 5 / 4;
  requests_.Send(std::move(request), [this](ApiResponse response) {
    GuardList([&] {
      ObservePage();
      response.ok() ? ReadPage(std::move(response.body)) : ListFailed(response);
    });
  });
}

void Informer::GuardList(const std::function<void()>& read) {
  std::string error;
  try {
    return read();
  } catch (const JsonSyntaxError& syntax) {
    error = fmt::format("the list is not JSON: {}", syntax.what());
  } catch (const ProtobufError& corrupt) {
    error = fmt::format("the list is not valid protobuf: {}", corrupt.what());
  } catch (const FieldError& field) {
    error = fmt::format("the list is malformed: {}", field.what());
  }
  requests_.Cancel();
  ListFailed({.error = error});
}

void Informer::ReadPage(std::string body) {
  page_ = std::make_unique<Page>();
  listed_bytes_ += body.size();
  Json root;
  if (AsksForProtobuf() && IsProtobufBody(body)) {
    page_->body = std::move(body);
    page_->encoded_items = ListItems(page_->body);
    root = page_->parser.Parse(ListHeadAsJson(page_->body));
  } else {
    root = page_->parser.Parse(body);
    page_->items = root["items"].Items();
  }
  const Json metadata = root["metadata"];
  if (metadata["resourceVersion"].String().empty()) metadata.Fail("it has no resourceVersion");
  if (access_ == Access::kAbsent || access_ == Access::kForbidden) {
    spdlog::info("{} can now be read", resource_.Name());
  }
  access_ = Access::kServed;
  served_index_ = version_index_;
  listed_objects_ += page_->items.size() + page_->encoded_items.size();
  if (const std::string_view token = metadata["continue"].String(); !token.empty()) {
    RequestPage(token);
    // Once that request has left, so that the server works on the next page meanwhile.
    return timer_.Start(2ms, [this] { GuardList([this] { ObservePage(); }); });
  }
  resource_version_ = metadata["resourceVersion"].String();
  ObservePage();
  FinishList();
  StartWatch();
}

void Informer::ObservePage() {
  const std::unique_ptr<Page> page = std::move(page_);
  if (!page) return;
  timer_.Cancel();
  for (const Json& object : page->items) Observe(object);
  for (const std::string_view item : page->encoded_items)
    Observe(parser_.Parse(ProtobufToJson(item, resource_.protobuf)));
}

void Informer::ListFailed(const ApiResponse& response) {
  constexpr int kPatienceWithOptional = 5;
  page_.reset();
  if (response.status == 404 && version_index_ + 1 < resource_.versions.size()) {
    ++version_index_;
    return RequestPage({});
  }
  if (resource_.optional && response.status == 404) return BecomeUnavailable(Access::kAbsent, response);
  if (resource_.optional && response.status == 403) return BecomeUnavailable(Access::kForbidden, response);
  RetryAfter(response, &Informer::StartList);
  // Such as a kind whose conversion webhook is down.
  if (resource_.optional && response.status >= 500 && failures_ >= kPatienceWithOptional) MarkSynced();
}

void Informer::BecomeUnavailable(Access access, const ApiResponse& response) {
  const Access before = std::exchange(access_, access);
  if (before != access && access == Access::kForbidden) {
    spdlog::warn("going on without {}: {}", resource_.Name(), response.Message());
  } else if (before == Access::kServed) {
    spdlog::info("{} is no longer served", resource_.Name());
  }
  // A server that is starting may refuse for a moment what it will then serve.
  if (before == Access::kServed) expected_polls_ = kExpectedPolls;
  failures_ = 0;
  const auto delay =
      expected_polls_ > 0 ? BackoffAfter(kExpectedPolls - --expected_polls_, poll_interval_) : Jittered(poll_interval_);
  timer_.Start(delay, [this] { StartList(); });
  // Objects that we may no longer read still exist.
  access == Access::kAbsent ? FinishList() : MarkSynced();
}

void Informer::FinishList() {
  boost::unordered::erase_if(seen_, [this](const auto& item) {
    if (item.second.listing == listing_) return false;
    ReportRemoved(item.first, item.second);
    return true;
  });
  MarkSynced();
}

void Informer::MarkSynced() {
  if (!std::exchange(synced_, true) && handlers_.synced) handlers_.synced();
}

void Informer::StartWatch() {
  const auto period = std::chrono::ceil<std::chrono::seconds>(Jittered(resource_.watch_period));
  ApiRequest request = Request(fmt::format("watch=true&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}",
                                           period.count(), EscapeUrl(resource_version_)),
                               false);
  request.timeout = std::chrono::milliseconds(period) * 3 / 2;
  request.connection = resource_.busy ? resource_.Name() : "quiet watches";
  request.on_event = [this](std::string_view event) { ReadEvent(event); };
  watch_started_ = SteadyClock::now();
  requests_.Send(std::move(request), [this](const ApiResponse& response) { WatchEnded(response); });
}

void Informer::ReadEvent(std::string_view bytes) {
  ApiResponse failure{.status = 410};
  try {
    const Json event = AsksForProtobuf() && IsProtobufEvent(bytes)
                           ? parser_.Parse(EventAsJson(bytes, resource_.protobuf))
                           : parser_.Parse(bytes);
    const std::string_view type = event["type"].String();
    const Json object = event["object"];
    if (type != "ERROR") {
      if (type == "ADDED" || type == "MODIFIED") Observe(object);
      if (type == "DELETED") Forget(object);
      resource_version_ = object["metadata"]["resourceVersion"].String(resource_version_);
      return;
    }
    failure = {.status = static_cast<int>(object["code"].Int().value_or(500)), .body = object.Dump()};
  } catch (const JsonSyntaxError& error) {
    spdlog::warn("an event for {} is not JSON: {}", resource_.Name(), error.what());
  } catch (const ProtobufError& error) {
    spdlog::warn("an event for {} is not valid protobuf: {}", resource_.Name(), error.what());
  } catch (const FieldError& error) {
    spdlog::warn("an event for {} is malformed: {}", resource_.Name(), error.what());
  }
  requests_.Cancel();
  WatchEnded(failure);
}

void Informer::WatchEnded(const ApiResponse& response) {
  const bool lasted = SteadyClock::now() - watch_started_ > 1s;
  if (lasted && response.status != 429) failures_ = 0;
  if (response.ok()) {
    if (!response.body.empty()) spdlog::warn("the watch of {} ended inside an event; resuming", resource_.Name());
    // A server that ends every watch at once must not be asked in a tight loop.
    return timer_.Start(lasted ? 0ms : BackoffAfter(++failures_, 2s), [this] { StartWatch(); });
  }
  // 504 is also how a server whose storage was restored refuses a version from the future.
  const bool resumable = response.transient() && response.status != 504 && (response.status != 500 || failures_ < 3);
  RetryAfter(response, resumable ? &Informer::StartWatch : &Informer::StartList);
}

void Informer::RetryAfter(const ApiResponse& failure, void (Informer::*step)()) {
  // A server that is back should not be made to wait for the time that it was away.
  if (std::exchange(unreachable_, failure.status == 0) && !unreachable_) failures_ = 0;
  ++failures_;
  // When the whole server is away, the required kinds say so for all.
  const bool routine = failure.status == 410 || (resource_.optional && (failure.status < 500 || failure.status == 503));
  const bool loud = !routine && std::has_single_bit(static_cast<unsigned>(failures_));
  spdlog::log(loud ? spdlog::level::warn : spdlog::level::debug, "cannot read {}, will try again: {}", resource_.Name(),
              failure.Message());
  const std::chrono::milliseconds told = failure.retry_after.value_or(0s);
  timer_.Start(std::max(told, BackoffAfter(failures_, unreachable_ ? 2s : 5s)), [this, step] { (this->*step)(); });
}

void Informer::Observe(const Json& object) {
  const Json metadata = object["metadata"];
  const std::string_view uid = metadata["uid"].String();
  const size_t version_hash = std::hash<std::string_view>{}(metadata["resourceVersion"].String());
  const auto [place, added] = seen_.try_emplace(KeyOf(metadata));
  Seen& seen = place->second;
  seen.listing = listing_;
  if (!added && seen.uid == uid && seen.version_hash == version_hash) return;
  if (!added && seen.uid != uid) ReportRemoved(place->first, seen);
  seen.uid = uid;
  seen.version_hash = version_hash;
  if (handlers_.changed) handlers_.changed(object);
}

void Informer::Forget(const Json& object) {
  const auto found = seen_.find(KeyOf(object["metadata"]));
  if (found == seen_.end()) return;
  ReportRemoved(found->first, found->second);
  seen_.erase(found);
}

void Informer::ReportRemoved(std::string_view key, const Seen& seen) const {
  const size_t slash = key.find('/');
  if (handlers_.removed) handlers_.removed(key.substr(0, slash), key.substr(slash + 1), seen.uid);
}

}  // namespace muster
