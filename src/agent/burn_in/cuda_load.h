#pragma once

#include <string>

#include "model/time.h"

namespace muster {

// The built-in burn-in, as a program of its own: a CUDA context takes hundreds of MiB. Loads the first visible GPU with
// arithmetic for `duration` and checks every result. Prints `throughput: N` in GFLOP/s or what went wrong, and returns
// an exit status as BurnIns reads them.
int RunCudaLoad(Duration duration, const std::string& library = "libcuda.so.1");

}  // namespace muster
