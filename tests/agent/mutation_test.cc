#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <random>
#include <string>

#include "formats/document.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace muster {
namespace {

void Mutate(std::string& text, std::mt19937& random) {
  static constexpr const char* kPieces[] = {"-",   "9999999999999999999", "1e300", "nan", "\"", "\\", "\n", ":", "<",
                                            "\xff"};
  const size_t at = random() % (text.size() + 1);
  const size_t length = random() % 40;
  switch (random() % 4) {
    case 0:
      text.erase(at, length);
      break;
    case 1:
      text.insert(at, text.substr(random() % (text.size() + 1), length));
      break;
    case 2:
      text.insert(at, 1, static_cast<char>(random()));
      break;
    default:
      text.insert(at, kPieces[random() % std::size(kPieces)]);
  }
}

TEST(Parsers, SurviveMutatedInput) {
  for (const auto& file : std::filesystem::directory_iterator("tests/agent/data")) {
    const std::string original = ReadTextFile(file.path());
    std::mt19937 random(1);
    for (int round = 0; round < 200; ++round) {
      std::string text = original;
      for (int changes = round % 4; changes >= 0; --changes) Mutate(text, random);
      ASSERT_NO_THROW(LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(text.data()), text.size())) << text;
    }
  }
}

}  // namespace
}  // namespace muster
