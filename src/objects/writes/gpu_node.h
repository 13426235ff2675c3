#pragma once

#include <boost/json/object.hpp>
#include <string>
#include <string_view>

#include "model/gpu.h"

namespace muster {

// As `status.gpus[].health` spells it.
std::string_view GpuHealthName(GpuHealth health);

// An entry of `status.gpus`.
boost::json::object WriteGpu(const Gpu& gpu);

// A GpuNode with no status. It is deleted with its node, if `node_uid` is known.
boost::json::object NewGpuNode(const std::string& node_name, const std::string& node_uid);

}  // namespace muster
