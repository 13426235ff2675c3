#include "scheduler/write_channel.h"

#include <utility>

namespace muster {
namespace {

Amended PlanAmendment(const Amendment& amendment, const ApiResponse& read) {
  if (read.status == 404) return {.gone = true};
  if (!read.ok()) return {.failure = read};
  JsonParser parser;
  try {
    const Json current = parser.Parse(read.body);
    const std::string& uid = amendment.object.uid;
    if (!uid.empty() && current["metadata"]["uid"].String() != uid) return {.gone = true};
    return {.change = amendment.plan(current)};
  } catch (const JsonSyntaxError& error) {
    return {.failure = ApiResponse{.error = error.what()}};
  } catch (const FieldError& error) {
    return {.change = {.need = Change::Need::kImpossible, .why = error.what()}};
  }
}

}  // namespace

void WriteChannel::Send(Write write, OnResponse done, bool retry_throttled) {
  requests_.Send({.method = std::move(write.method),
                  .path = std::move(write.path),
                  .body = std::move(write.body),
                  .content_type = std::move(write.content_type),
                  .urgent = urgent_,
                  .retry_throttled = retry_throttled,
                  .guard = access_.may_write},
                 std::move(done));
}

void WriteChannel::Amend(Amendment amendment, std::function<void(const Amended&)> done) {
  const std::string path = ObjectPath(amendment.object, access_.api_version(amendment.object.kind));
  requests_.Send({.path = path, .urgent = urgent_},
                 [this, path, amendment = std::move(amendment), done = std::move(done)](const ApiResponse& read) {
                   const bool creates = read.status == 404 && !amendment.if_missing.empty();
                   Amended result = creates ? Amended{} : PlanAmendment(amendment, read);
                   if (!creates && result.change.need != Change::Need::kPatch) return done(result);
                   Write write = creates ? Write{.path = path.substr(0, path.rfind('/')), .body = amendment.if_missing}
                                         : PatchWrite(path, result.change);
                   Send(std::move(write), [result, done](const ApiResponse& written) mutable {
                     if (!written.ok()) result.failure = written;
                     done(result);
                   });
                 });
}

}  // namespace muster
