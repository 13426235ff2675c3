#include "engine/gpus/gpu_offer.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

namespace muster {

bool IsWholeGpuDevice(std::string_view driver, std::string_view device) {
  return driver == kGpuDriver && device.find("-mig-") == std::string_view::npos;
}

void GpuOffer::Take(const Object& object, bool present) {
  present ? classes_.Set(object) : classes_.Forget(object);
  const auto* slice = std::get_if<ResourceSlice>(&object);
  if (slice == nullptr) return;
  if (!present || slice->driver != kGpuDriver) {
    gpus_.Forget(slice->ref.name);
    return;
  }
  ResourceSlice whole = *slice;
  std::erase_if(whole.devices, [&](const Device& device) { return !IsWholeGpuDevice(slice->driver, device.name); });
  gpus_.Set(whole);
}

int GpuOffer::MostFor(const DeviceRequest& request) {
  if (request.admin_access) return 0;
  if (!request.all && request.device_class == kGpuDriver) return request.count;
  const DeviceClass* device_class = classes_.Find(request.device_class);
  if (device_class == nullptr) return 0;
  gpus_.Refresh();
  const std::shared_ptr<const Selection> selection = selections_.Select(device_class->selectors, request.selectors);
  if (!selection->matches_any) return 0;
  return request.all ? MostOnOneNode(*selection) : request.count;
}

int GpuOffer::MostOnOneNode(const Selection& selection) const {
  boost::unordered_flat_map<std::string_view, int> local;
  int most_local = 0;
  int remote = 0;
  for (size_t i = 0; i < gpus_.size(); ++i) {
    if (!selection.Has(DeviceIndex(i))) continue;
    const std::string& node = gpus_[DeviceIndex(i)].reach().node_name;
    if (node.empty()) {
      ++remote;
    } else {
      most_local = std::max(most_local, ++local[node]);
    }
  }
  return most_local + remote;
}

}  // namespace muster
