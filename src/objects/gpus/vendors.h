#pragma once

#include <string_view>

#include "model/claims.h"
#include "model/node.h"

namespace muster {

// Vendors' conventions, turned into terms that the engine can use without knowing any vendor.

// From the labels of GPU Feature Discovery, and the resources of device plugins.
AdvertisedGpus AdvertisedGpusOf(const Node& node);
Device::Kind KindOfDevice(std::string_view driver, std::string_view device);

}  // namespace muster
