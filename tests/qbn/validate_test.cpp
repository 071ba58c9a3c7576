#include "qbn/validate.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <numbers>

#include "base/linear/spectral.hpp"
#include "oracle/random_net.hpp"

using namespace qpn;

namespace {

std::optional<Flaw> check(std::vector<double> row) { return check_row(row); }
std::optional<Flaw> check(std::vector<Operation> row, const Shape& shape) { return check_row(row, shape); }

}  // namespace

TEST_CASE("a row of probabilities is positive and sums to 1") {
  CHECK_FALSE(check({0.25, 0.75}));
  const Flaw negative = check({1.5, -0.5}).value_or(Flaw{});
  CHECK(negative.kind == Flaw::Kind::not_positive);
  CHECK(negative.outcome == 1);
  CHECK(negative.deviation == -0.5);
  CHECK(check({0.25, 0.5}).value_or(Flaw{}).deviation == 0.25);
  CHECK(check({NAN, 1}));

  std::vector<double> nearly{1 + 1e-12, -1e-12};
  CHECK_FALSE(check_row(nearly));
  CHECK(nearly[1] == 0);
}

TEST_CASE("an accepted row is made exact") {
  std::vector<double> thirds{0.333333333, 0.333333333, 0.3333333331};
  CHECK_FALSE(check_row(thirds));
  CHECK(std::abs(thirds[0] + thirds[1] + thirds[2] - 1) < 1e-15);

  const Shape channel{.quantum_in = {2}, .quantum_out = {2}};
  const Matrix skewed(2, 2, {0.7071067813, Complex(0.7071067811, 2e-10), 0.7071067813, -0.7071067813});
  Matrix negative = choi_matrix(Kraus{skewed}, channel);
  negative(0, 0) -= 3e-10;
  for (const Operation& written : {Operation(Kraus{skewed}), Operation(Choi{negative})}) {
    std::vector<Operation> row{written};
    CHECK_FALSE(check_row(row, channel));
    const Matrix choi = choi_matrix(row[0], channel);
    CHECK(distance(choi, choi_matrix(written, channel)) < 1e-9);
    CHECK(eigenvalues(choi).front() >= 0);
    const Matrix effect(
        2, 2,
        {choi(0, 0) + choi(1, 1), choi(0, 2) + choi(1, 3), choi(2, 0) + choi(3, 1), choi(2, 2) + choi(3, 3)});
    CHECK(distance(effect, Matrix::identity(2)) < 1e-15);
  }
}

TEST_CASE("a row of operations is Hermitian, positive and preserves the trace") {
  const Shape effect{.quantum_in = {2}, .classical_out = {2}};
  const auto kind = [&](std::vector<Complex> first, std::vector<Complex> second) {
    const auto flaw =
        check({Choi{Matrix(2, 2, std::move(first))}, Choi{Matrix(2, 2, std::move(second))}}, effect);
    return flaw ? std::optional(flaw->kind) : std::nullopt;
  };
  CHECK_FALSE(kind({0.2, 0.4, 0.4, 0.8}, {0.8, -0.4, -0.4, 0.2}));
  CHECK(kind({0.5, 0.6, 0.6, 0.5}, {0.5, -0.6, -0.6, 0.5}) == Flaw::Kind::not_positive);
  CHECK(kind({0.5, 0.1, 0, 0.5}, {0.5, -0.1, 0, 0.5}) == Flaw::Kind::not_hermitian);
  CHECK(kind({1, 0, 0, 0}, {1, 0, 0, 0}) == Flaw::Kind::not_normalized);
  CHECK(check({Kraus{Matrix(2, 2, {1, 1, 0, 1})}}, {.quantum_in = {2}, .quantum_out = {2}}));
}

TEST_CASE("a unitary is checked without its Choi matrix") {
  const std::vector<std::uint32_t> qubits(8, 2);
  CHECK_FALSE(check({Kraus{Matrix::identity(256)}}, {.quantum_in = qubits, .quantum_out = qubits}));

  Matrix fourier(64, 64);
  for (std::size_t at = 0; at < fourier.entries.size(); ++at)
    fourier.entries[at] =
        std::polar(0.125, std::numbers::pi / 32 * static_cast<double>(at % 64 * (at >> 6U)));
  const Shape shape{.quantum_in = {64}, .quantum_out = {64}};
  CHECK_FALSE(check({Kraus{fourier}}, shape));
  fourier(3, 5) = 0;
  CHECK(check({Kraus{fourier}}, shape).value_or(Flaw{}).deviation == doctest::Approx(1.0 / 64));
}

TEST_CASE("Kraus operators and Choi matrices describe the same maps") {
  oracle::Random random(1);
  const Shape shape{.quantum_in = {3}, .classical_out = {2}, .quantum_out = {2}};
  for (int trial = 0; trial < 40; ++trial) {
    const TablePtr table = oracle::random_table(random, shape);
    const auto& maps = std::get<Operations>(table->entries).maps;
    CHECK_FALSE(check(maps, shape));
    const Matrix choi = choi_matrix(maps[0], shape);
    CHECK(distance(choi_matrix(kraus_operators(Choi{choi}, shape), shape), choi) < 1e-13);
  }
}

TEST_CASE("a faint part of a state keeps its Kraus operator") {
  const Kraus kets =
      kraus_operators(Choi{Matrix(3, 3, {0.5, 0, 0.5, 0, 1e-40, 0, 0.5, 0, 0.5})}, {.quantum_out = {3}});
  REQUIRE(kets.size() == 2);
  CHECK(distance(1e20 * kets[1], Matrix(3, 1, {0, 1, 0})) < 1e-15);
}

TEST_CASE("the sizes of a shape saturate") {
  CHECK(Shape{.classical_in = std::vector<std::uint32_t>(100, 3)}.rows() == std::size_t{1} << 62U);
}
