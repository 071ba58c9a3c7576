#include "api/access.hpp"
#include "qpn/answer.hpp"
#include "write/render/render.hpp"
#include "write/render/samples.hpp"

namespace qpn {

void write_formatted(std::span<const Answer> answers, const std::string& format,
                     const std::function<void(std::string_view bytes)>& put, const Context& context) {
  if (format != "npy" && format != "b8") return put(formatted(answers, format));
  const auto write = [&](std::span<const Result> results) {
    checked([&] { format == "npy" ? write_npy(results, put) : write_b8(results, put); }, context);
  };
  if (answers.size() == 1) return write({&Access::result(answers[0]), 1});
  std::vector<Result> results;
  results.reserve(answers.size());
  for (const Answer& answer : answers) results.push_back(Access::result(answer));
  write(results);
}

}  // namespace qpn
