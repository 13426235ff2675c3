#pragma once

#include "formats/protobuf.h"

namespace muster {

// The fields of pods and nodes that the live scheduler sees. A reader that needs another adds a line to schemas.cc;
// tests/objects/schemas_test.cc fails until it has.
ProtoSchema PodSchema();
ProtoSchema NodeSchema();

}  // namespace muster
