#include <fmt/format.h>

#include <memory>
#include <string>
#include <utility>

#include "objects/api.h"
#include "objects/config_section.h"
#include "objects/core/constraints.h"
#include "objects/core/requests.h"
#include "objects/fields.h"
#include "objects/selectors.h"

namespace muster {
namespace {

// Each place is an entry in the engine, so a slip in a count must not use up its memory.
constexpr int64_t kMostReservedPlaces = 10'000;

Reservation::Places ReadPlaces(const Json& shape) {
  RefuseUnknownKeys(shape, {"count", "requests", "nodeSelector", "tolerations"});
  Demands demands{.requests = AsPodRequests(ReadResources(Required(shape, "requests")))};
  ReadNodeConstraints(shape, demands);
  return {.count = ReadCount(shape["count"], 1).value_or(1),
          .demands = std::make_shared<const Demands>(std::move(demands))};
}

Time ReadExpiry(const Json& spec, const Reservation& reservation) {
  const Json expiry = spec["expiry"];
  const Json ttl = spec["ttl"];
  if (expiry && ttl) ttl.Fail(R"(give "expiry" or "ttl", not both)");
  if (!expiry && !ttl) expiry.Fail(R"(a reservation must end: give "expiry" (a time) or "ttl" (a duration))");
  const Time end = expiry ? *ReadTime(expiry) : reservation.start.value_or(reservation.created) + *ReadDuration(ttl);
  if (reservation.start && end <= *reservation.start) FirstOf(expiry, ttl).Fail("it must end after its start");
  return end;
}

ReservationStatus ReadReservationStatus(const Json& status) {
  using enum ReservationStatus::Phase;
  return {.phase = ReadChoice(status["phase"], kPending,
                              {{"Pending", kPending}, {"Booked", kBooked}, {"Active", kActive}, {"Expired", kExpired}}),
          .used = ReadResources(status["used"]),
          .left = ReadResources(status["left"]),
          .users = status["users"].Strings(),
          .nodes = status["nodes"].Strings(),
          .queue = std::string(status["queue"].String()),
          .message = std::string(status["message"].String()),
          .booked_at = ReadTime(status["bookedAt"]),
          .start = ReadTime(status["start"]),
          .scheduler = std::string(status["scheduler"].String())};
}

Reservation::Recurrence ReadRecurrence(const Json& spec, const Reservation& reservation) {
  const Json repeat = spec["repeat"];
  RefuseUnknownKeys(repeat, {"every", "timeZone", "until"});
  Reservation::Recurrence recurrence{.days = ReadChoice(Required(repeat, "every"), 1, {{"day", 1}, {"week", 7}}),
                                     .until = ReadTime(repeat["until"]).value_or(kNever)};
  if (repeat["timeZone"]) recurrence.utc_offsets = ReadUtcOffsets(repeat["timeZone"]);
  if (!reservation.start) repeat.Fail(R"(a reservation that repeats needs a "start": that of its first time)");
  if (reservation.expiry - *reservation.start >= std::chrono::days(recurrence.days))
    FirstOf(spec["expiry"], spec["ttl"]).Fail("each time must end before the next starts");
  if (recurrence.until <= *reservation.start) repeat["until"].Fail("must be after the start");
  return recurrence;
}

void ReadShapes(const Json& spec, Reservation& reservation) {
  int64_t places = 0;
  for (const Json& shape : spec["shapes"].Items()) {
    places += reservation.shapes.emplace_back(ReadPlaces(shape)).count;
    if (places <= kMostReservedPlaces) continue;
    shape["count"].Fail(fmt::format("a reservation books at most {} pods, found {}", kMostReservedPlaces, places));
  }
  if (reservation.shapes.empty()) spec["shapes"].Fail(R"("shapes" needs at least one entry, or give "nodes")");
}

Reservation ReadReservation(const Json& object) {
  const Json spec = Required(object, "spec");
  RefuseUnknownKeys(
      spec, {"shapes", "nodes", "owners", "queue", "start", "expiry", "ttl", "preempt", "repeat", "schedulerName"});
  const Json owners = spec["nodes"] ? spec["owners"] : Required(spec, "owners");
  Reservation reservation{.ref = ReadNamespacedRef("muster.dev/Reservation", object),
                          .created = ReadCreated(object),
                          .owners = ReadLabelSelector(owners).value_or(LabelSelector{}),
                          .queue = std::string(spec["queue"].String()),
                          .start = ReadTime(spec["start"]),
                          .status = ReadReservationStatus(object["status"]),
                          .has_owners = static_cast<bool>(owners),
                          .preempt = spec["preempt"].Bool(),
                          .scheduler_name = std::string(spec["schedulerName"].String())};
  if (!spec["nodes"]) {
    ReadShapes(spec, reservation);
  } else if (spec["shapes"]) {
    spec["shapes"].Fail(R"(give "shapes" or "nodes", not both)");
  } else {
    reservation.nodes = ReadSelectorOrLabels(spec["nodes"]);
  }
  reservation.expiry = ReadExpiry(spec, reservation);
  if (spec["repeat"]) reservation.recurrence = ReadRecurrence(spec, reservation);
  return reservation;
}

void SalvageReservation(const Json& object, Object& blank) {
  std::get<Reservation>(blank).status = ReadReservationStatus(object["status"]);
}

}  // namespace

Api ReservationsApi() {
  return {.kinds = {Readable<ReadReservation>({.group = "muster.dev",
                                               .versions = {"v1"},
                                               .name = "Reservation",
                                               .plural = "reservations",
                                               .salvage = SalvageReservation})}};
}

}  // namespace muster
