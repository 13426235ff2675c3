#pragma once

#include <deque>

#include "scheduler/complaints.h"
#include "scheduler/write_channel.h"

namespace muster {

// Creates and removes the markers that keep DRA devices from other schedulers, in order, retrying what may yet work.
class Withholder {
 public:
  explicit Withholder(const WriteAccess& access)
      : access_(access), retry_(access.client.loop()), channel_(access, /*urgent=*/true) {}

  void Start(Withhold withhold);

 private:
  void SendFirst();
  void CreateClaim();
  void Ended(const ApiResponse& response, bool done);

  const WriteAccess& access_;
  std::deque<Withhold> queue_;
  int failures_ = 0;
  Complaints complaints_;
  Timer retry_;
  WriteChannel channel_;
};

}  // namespace muster
