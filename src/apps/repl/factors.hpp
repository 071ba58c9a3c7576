#pragma once

#include <memory>

#include "api/session.hpp"
#include "write/render/terminal.hpp"

namespace qpn::repl {

/// The Q-factors that the user has named, and the sums and products of them.
class Factors {
 public:
  /// What an operand can refer to.
  struct Surroundings {
    Session& session;
    std::function<InstancePtr()> current_net;
    Terminal terminal;
  };

  Factors();
  ~Factors();

  /// Each takes the text after its command, and gives the text to show. What is shown becomes `it`.
  std::string show(const Surroundings& around, const std::string& operand);
  std::string let(const Surroundings& around, const std::string& definition);
  std::string kraus(const Surroundings& around, const std::string& net);

  [[nodiscard]] std::vector<std::string> names() const;

 private:
  class Store;
  std::unique_ptr<Store> store_;
};

}  // namespace qpn::repl
