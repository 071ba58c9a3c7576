#include "base/scaled.hpp"

#include <fmt/format.h>

#include <cmath>

namespace qpn {

std::string scaled_text(Scaled<double> number, int digits) {
  // log10(2), and what a double leaves of it: the product's fraction holds the digits, however large it is.
  constexpr double log_high = 0.3010299956639812, log_low = -2.8037281277851704e-18;
  int shift = 0;
  const double mantissa = std::frexp(number.mantissa, &shift);
  const auto twos = static_cast<double>(number.exponent + shift);
  double tens = std::floor(twos * log_high);
  const double leading = mantissa * std::pow(10.0, std::fma(twos, log_high, -tens) + twos * log_low);
  // Printing it in this way rounds first, and so tells a 9.9999999 from a 9.9.
  const auto text = fmt::format("{:.{}e}", leading, digits - 1);
  const auto mark = text.find('e');
  tens += std::stod(text.substr(mark + 1));
  auto end = text.find_last_not_of('0', mark - 1);
  if (text[end] == '.') --end;
  return fmt::format("{}e{:+.0f}", text.substr(0, end + 1), tens);
}

}  // namespace qpn
