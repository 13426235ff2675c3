#include "tests/engine/properties/generators/random_reservations.h"

#include <fmt/format.h>

#include <algorithm>

#include "tests/engine/builders.h"

namespace muster::properties {

Reservation RandomReservation(Dice& dice, const ApiServer& api, const std::vector<Machine>& machines) {
  using namespace std::chrono_literals;
  const std::vector<const Reservation*> others = api.state().All<Reservation>();
  const std::string name = fmt::format("booking{}", others.size());
  Time start = api.now() + 1min * dice.OneOf({0, 3, 8, 15, 15, 30});
  if (!others.empty() && dice.Chance(35)) start = std::max(start, dice.Pick(others)->expiry);
  Reservation reservation{.ref = {"muster.dev/Reservation", "ml", name, name},
                          .created = api.now(),
                          .owners = {{{"team", Requirement::Op::kIn, {"x"}}}},
                          .start = start,
                          .expiry = start + 1min * dice.OneOf({10, 20, 60}),
                          .preempt = dice.Chance(40)};
  if (dice.Chance(20)) {
    reservation.nodes = {{{std::string(kHostLabel), Requirement::Op::kIn, {dice.Pick(machines).name}}}};
    reservation.has_owners = dice.Chance(50);
  } else {
    reservation.shapes = {{dice.Between(1, 2), Asking(dice.OneOf({2, 4, 4, 8}), 8000)}};
  }
  // Twice, so that the cluster can come to rest.
  if (dice.Chance(15)) reservation.recurrence = {.days = 1, .until = start + 25h};
  return reservation;
}

}  // namespace muster::properties
