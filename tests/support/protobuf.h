#pragma once

// Just enough of an encoder to play the API server.

#include <cstdint>
#include <string>
#include <string_view>

namespace muster {

inline std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

inline std::string IntField(uint32_t number, int64_t value) { return Varint(number << 3) + Varint(value); }

inline std::string BytesField(uint32_t number, std::string_view bytes) {
  return Varint(number << 3 | 2) + Varint(bytes.size()) + std::string(bytes);
}

inline std::string ProtobufBody(std::string_view object) { return std::string("k8s\0", 4) + BytesField(2, object); }

inline std::string ProtobufFrame(std::string_view event) {
  std::string frame;
  for (const int shift : {24, 16, 8, 0}) frame += static_cast<char>(event.size() >> shift);
  return frame.append(event);
}

inline std::string ProtobufEvent(std::string_view type, std::string_view object) {
  return ProtobufFrame(BytesField(1, type) + BytesField(2, BytesField(1, ProtobufBody(object))));
}

}  // namespace muster
