#include "objects/job_orders.h"

#include "objects/fields.h"

namespace muster {

void ReadJobOrders(const Json& metadata, Wishes& wishes) {
  const Json annotations = metadata["annotations"];
  if (!annotations) return;
  wishes.held = annotations[kHoldKey] && ReadText(annotations[kHoldKey]) != "false";
  if (const Json requeue = annotations[kRequeueKey]) wishes.requeue = ParseTime(ReadText(requeue));
  const std::string_view bump = ReadText(annotations[kBumpedKey]);
  const size_t space = bump.find(' ');
  if (space != std::string_view::npos && bump.substr(space + 1) == metadata["uid"].String())
    wishes.bumped = ParseTime(bump.substr(0, space));
}

}  // namespace muster
