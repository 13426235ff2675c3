#include "cel/selector.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "tests/cel/fuzzer.h"

namespace muster {
namespace {

using testing::HasSubstr;

// `A` is the sample device's attributes and `C` its capacity.
std::string InScope(std::string_view expression) {
  return fmt::format("cel.bind(A, device.attributes['{0}'], cel.bind(C, device.capacity['{0}'], {1}\n))", kSampleDriver,
                     expression);
}

DeviceSelector::Verdict Judge(std::string_view source) {
  return DeviceSelector(source).Evaluate(kSampleDriver, SampleDevice());
}

std::string Repeat(std::string_view text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

const std::vector<std::string_view> kTruths = {
    "device.driver == 'gpu.example.com' && !device.allowMultipleAllocations",
    R"(A.productName == "NVIDIA A100 80GB" && A['index'] == 2 && A.ecc)",
    "device.attributes['resource.kubernetes.io'].pcieRoot == 'pci0000:55'",
    "size(device.attributes['other']) == 0 && !('other' in device.attributes) && 'index' in A",
    "2 in A.numa && A.numa.includes(0) && !A.numa.includes(1) && A.index.includes(2) && !A.index.includes('2')",
    "has(A.index) && !has(A.profile) && !has(device.attributes['other'].x)",
    "A.?profile.orValue('') == '' && A.?index.orValue(1/0) == 2 && !A[?'x'].hasValue()",
    "A.?x.or(A.?index).value() == 2 && A.?index.optMap(i, i + 1) == optional.of(3)",
    "device.?attributes['x'].y == optional.none()",
    "!(false && A.missing) && !(A.missing && false) && (A.missing || true) && (true || A.missing)",
    "[0, 1].exists(x, 1 / x == 1) && ![0, 1].all(x, 1 / x == 5)",
    "(A.ecc ? 1 : 1 / 0) == 1 && (false ? 1 : true ? 2 : 3) == 2",
    "1 + 2 * 3 - 4 == 3 && 7 / -2 == -3 && -7 % 3 == -1 && 2-1 == 1 && - -1 == 1 && !!true",
    "-9223372036854775808 < 0 && 0xFF == 255 && 3u + 1u == 4u && -1.5e1 == -15.0 && .5 < 1",
    "A.index < 2.5 && A.index == 2u && A.index != 'two' && !(A.index == 'two') && null == null",
    R"('\x41\101\u00e9\n' == "AAé\012" && r'\d' == '\\d' && '''a'b''' == "a'b" // comment)",
    "A.productName.lowerAscii().matches('^.*a100.*$') && A.productName.matches('A1')",
    "A.productName.contains('A100') && A.productName.startsWith('NV') && A.productName.endsWith('GB')",
    "'añb'.size() == 3 && 'añb'.charAt(1) == 'ñ' && 'añb'.indexOf('b') == 2 && 'añb'.substring(1, 2) == 'ñ'",
    "'abab'.lastIndexOf('a') == 2 && 'abab'.indexOf('a', 1) == 2 && 'a'.indexOf('x') == -1",
    "' a '.trim().upperAscii() == 'A' && 'aaa'.replace('a', 'b', 2) == 'bba' && 'ab'.replace('', '-') == '-a-b-'",
    "'a,b,'.split(',') == ['a', 'b', ''] && 'a,b,c'.split(',', 2)[1] == 'b,c' && 'ab'.split('').join('+') == 'a+b'",
    "A.productName.find('[0-9]+') == '100' && A.productName.findAll('[0-9]+') == ['100', '80']",
    "int('12') + int(2.9) == 14 && string(12) == '12' && double(1) == 1.0 && bool('true') && uint(1) == 1u",
    "[1, 2, 3,].map(x, x > 1, x * 2) == [4, 6] && [1, 2].filter(x, x > 1) == [2] && [1, 2].exists_one(x, x == 2)",
    "[1].all(x, [2].all(x, x == 2) && x == 1) && {'a': 1}.all(k, k == 'a') && {'a': 1, 'b': 2} == {'b': 2, 'a': 1}",
    "[3, 1].sort().isSorted() && [3, 1].min() == 1 && [3, 1].max() == 3 && [3, 1].sum() == 4",
    "[1, 2, 1].lastIndexOf(1) == 2 && [1, 2, 1].distinct().reverse() == [2, 1] && ([1] + [2]).slice(1, 2) == [2]",
    "sets.contains([1, 2], [2]) && sets.equivalent([1, 1], [1]) && !sets.intersects([1], [2])",
    "C.memory.compareTo(quantity('80Gi')) == -1 && C.memory.isGreaterThan(quantity('80G'))",
    "quantity('1Ki') == quantity('1024') && quantity('500m').add(1).sub(quantity('1.5')) == quantity('0')",
    "quantity('2Ei').isGreaterThan(quantity('1Ei')) && quantity('1n').isLessThan(quantity('2n'))",
    "sign(quantity('-1')) == -1 && !quantity('1m').isInteger() && quantity('1k').asInteger() == 1000",
    "quantity('1500m').asApproximateFloat() == 1.5 && isQuantity('1e3') && !isQuantity('1GB')",
    "A.driverVersion.major() == 580 && A.driverVersion.minor() == 105 && A.driverVersion.patch() == 8",
    "A.driverVersion.isGreaterThan(semver('580.99.0')) && A.driverVersion != '580.105.8'",
    "semver('1.0.0-rc.9').isLessThan(semver('1.0.0-rc.10')) && semver('1.0.0-9').isLessThan(semver('1.0.0-a'))",
    "semver('1.0.0-a').compareTo(semver('1.0.0')) == -1 && semver('1.0.0+x') == semver('v01', true)",
    "!isSemver('1.0') && !isSemver('01.0.0') && isSemver('1.0', true) && !isSemver('1.0-a', true)",
    "cidr('10.0.0.0/9').containsIP('10.127.0.1') && !cidr('10.0.0.0/9').containsCIDR('10.0.0.0/8')",
    "ip('::1').isLoopback() && ip('::1').family() == 6 && !isIP('1.2.3') && ip('192.0.2.1').isGlobalUnicast()",
    "string(cidr('192.0.2.9/24').masked()) == '192.0.2.0/24' && !ip.isCanonical('2001:DB8::1')",
    "url('https://example.com:80/a b').getEscapedPath() == '/a%20b' && url('https://[::1]:80').getHostname() == '::1'",
    "url('/p?k=a+b&k=%41').getQuery() == {'k': ['a b', 'A']} && !isURL('../x')",
};

TEST(Selector, HoldsForWhatIsTrueAndNotForItsNegation) {
  for (const std::string_view truth : kTruths) {
    SCOPED_TRACE(truth);
    const auto verdict = Judge(InScope(truth));
    EXPECT_EQ(verdict.error, "");
    EXPECT_TRUE(verdict.matches);
    EXPECT_FALSE(Judge("!" + InScope(truth)).matches);
  }
}

TEST(Selector, NamesWhatWentWrongOnADevice) {
  const std::pair<const char*, const char*> cases[] = {
      {"A.profile == '1g.5gb'", "no such key: profile"},
      {"true && A.missing", "no such key: missing"},
      {"A.index", "the result is of type int, not bool"},
      {"A.index && true", "expected bool, found int"},
      {"A.index.startsWith('a')", "startsWith does not apply to int and string"},
      {"C.memory > quantity('1Gi')", "use compareTo"},
      {"A.driverVersion == '580.105.8'", "semver cannot be compared with string"},
      {"C.memory.isLessThan(quantity('40GB'))", "\"40GB\" is not a quantity"},
      {"semver('8.0').major() == 8", "not a semantic version"},
      {"9223372036854775807 + 1 > 0", "overflow"},
      {"-9223372036854775808 / -1 > 0", "overflow"},
      {"0u - 1u > 0u", "overflow"},
      {"int(1e30) > 0", "overflow"},
      {"1 % 0 == 0", "by zero"},
      {"[1][1] == 1", "out of bounds"},
      {"'a'.substring(2) == ''", "out of range"},
      {"'a'.matches('(')", "invalid regular expression"},
  };
  for (const auto& [source, error] : cases) EXPECT_THAT(Judge(InScope(source)).error, HasSubstr(error)) << source;
}

TEST(Selector, RefusesWhatItCannotRun) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "line 1, column 1: expected a value"},
      {"true &&\n  (false", "line 2, column 9: expected ')'"},
      {"device.driver = 'x'", "column 15: expected an operator or the end"},
      {"'abc", "expected a closing quote"},
      {"device.", "expected a name"},
      {"[1,,2] == []", "expected ']'"},
      {R"('\q' == '')", "invalid escape"},
      {"9223372036854775808 > 0", "out of range"},
      {"true || gpu", "unknown variable gpu"},
      {"true || timestamp('x')", "does not support the function timestamp with 1 argument"},
      {"'%d'.format([1]) == '1'", "does not support the method format"},
      {"has(device)", "has() needs a field"},
      {"[1, 2].all(i, v, v > i)", "does not support loops with two variables"},
      {"[1].transformList(i, v, v) == [1]", "does not support loops with two variables"},
      {"[1].all(1, true)", "must be a name"},
      {"true" + std::string(10'240, ' '), "the limit is 10240"},
      {Repeat("(", 5000), "nested too deeply"},
      {Repeat("!", 5000) + "true", "nested too deeply"},
      {Repeat("1+", 5000) + "1", "nested too deeply"},
  };
  for (const auto& [source, problem] : cases) EXPECT_THAT(DeviceSelector(source).problem(), HasSubstr(problem));
  EXPECT_TRUE(Judge(Repeat("false || ", 1000) + "true").matches);
}

TEST(Selector, StopsAtTheCostLimitEvenWhereAnErrorWouldBeExcused) {
  for (const std::string& costly : {
           Repeat("[0,1,2,3,4,5,6,7,8,9].all(x, ", 9) + "true" + Repeat(")", 9),
           "cel.bind(x, 'ab', " + Repeat("cel.bind(x, x + x, ", 40) + "x == x" + Repeat(")", 41),
           "cel.bind(x, [1], " + Repeat("cel.bind(x, [x, x], ", 70) + "x == x" + Repeat(")", 71),
       }) {
    EXPECT_THAT(Judge(costly + " || true").error, HasSubstr("cost limit"));
  }
}

TEST(Selector, SurvivesMutatedExpressions) {
  std::mt19937 random(1);
  int runnable = 0;
  for (int round = 0; round < 1000; ++round) {
    std::string source(kTruths[random() % kTruths.size()]);
    const std::string_view donor = kTruths[random() % kTruths.size()];
    const size_t at = random() % source.size();
    const size_t cut = random() % 4;
    const size_t from = random() % donor.size();
    source.replace(at, cut, donor.substr(from, random() % 4));
    if (random() % 8 == 0) source[at % source.size()] = static_cast<char>(random());
    source = InScope(source);
    LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(source.data()), source.size());
    runnable += DeviceSelector(source).problem().empty() ? 1 : 0;
  }
  EXPECT_GT(runnable, 100) << "the mutations must reach the evaluator too";
}

}  // namespace
}  // namespace muster
