// The caller's numbers, labels, arrays and nets as values of the language.

#include "api/access.hpp"
#include "base/linear/eigen_view.hpp"
#include "language/value/convert.hpp"

namespace qpn {
namespace {

Value nested_lists(std::span<const std::size_t> shape, std::span<const Complex> numbers) {
  if (shape.empty()) return finite(Value(numbers[0]));
  if (shape.size() == 1) return finite(Value::numbers({numbers.begin(), numbers.end()}));
  if (shape.size() == 2 && !numbers.empty())
    return finite(Value(Matrix(shape[0], shape[1], {numbers.begin(), numbers.end()})));
  ListBuilder list;
  for (std::size_t i = 0; i < shape[0]; ++i) {
    const auto each = numbers.size() / shape[0];
    list.add(nested_lists(shape.subspan(1), numbers.subspan(i * each, each)));
  }
  return std::move(list).finish();
}

}  // namespace

NetArgument::NetArgument(std::complex<double> number) : NetArgument(array({}, {&number, 1})) {}

NetArgument::NetArgument(const std::string& label) : value_(std::make_shared<const Value>(Label(label))) {}

NetArgument::NetArgument(const Net& net) : NetArgument(Access::argument(Value(Access::instance(net)))) {}

NetArgument::NetArgument(const std::vector<double>& numbers)
    : NetArgument(array(std::vector{numbers.size()}, std::vector<Complex>(numbers.begin(), numbers.end()))) {}

NetArgument NetArgument::of_matrix(const Eigen::MatrixXcd& matrix, bool is_list) {
  const auto rows = from_eigen(matrix);
  return array(is_list ? std::vector{rows.entries.size()} : std::vector{rows.rows, rows.columns},
               rows.entries);
}

NetArgument NetArgument::list(const std::vector<NetArgument>& items) {
  return checked([&] {
    ListBuilder list;
    for (const auto& item : items) list.add(*item.value_);
    auto value = std::move(list).finish();
    if (value.is_symbolic()) throw Error(Code::value, "a list cannot hold a net");
    return Access::argument(std::move(value));
  });
}

NetArgument NetArgument::array(std::span<const std::size_t> shape,
                               std::span<const std::complex<double>> numbers) {
  return checked([&] {
    double count = 1;
    for (const auto length : shape) check_size(count *= static_cast<double>(length));
    if (shape.size() > limits::nesting) throw Error(Code::limit, "this array has too many axes");
    if (count != static_cast<double>(numbers.size()))
      throw Error(Code::value, "the numbers of this array are not as many as its shape says");
    return Access::argument(nested_lists(shape, numbers));
  });
}

}  // namespace qpn
