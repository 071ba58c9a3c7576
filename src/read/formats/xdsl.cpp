#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/limits.hpp"
#include "read/formats/xml.hpp"

namespace qpn::formats {
namespace {

/// A noisy-MAX node whose table would be larger than this becomes a chain of smaller ones.
constexpr std::size_t largest_noisy_table = 1024;

/// Each row of `table` combined with each row of `cause`: the distribution of the stronger of the two
/// effects, the first state being the strongest.
std::vector<double> stronger_of(std::span<const double> table, std::span<const double> cause,
                                std::size_t states) {
  std::vector<double> combined(table.size() / states * cause.size());
  auto* out = combined.data();
  for (std::size_t a = 0; a < table.size(); a += states) {
    for (std::size_t b = 0; b < cause.size(); b += states, out += states) {
      double a_weaker = 0;
      double b_no_stronger = 0;
      for (auto state = states; state-- > 0;) {
        b_no_stronger += cause[b + state];
        out[state] = table[a + state] * b_no_stronger + cause[b + state] * a_weaker;
        a_weaker += table[a + state];
      }
    }
  }
  return combined;
}

/// One element under `<nodes>`.
class NodeReader {
 public:
  NodeReader(const XmlFile& xml, pugi::xml_node element, NetworkBuilder& network, bool first_fastest)
      : xml_(xml),
        element_(element),
        network_(network),
        node_(network.find(xml.attribute(element, "id"))),
        states_(network.node(node_).size) {
    for (const auto list : XmlFile::children(element, "parents"))
      for (const auto& name : xml.words(list)) parents_.push_back(network.find(name));
    if (first_fastest && XmlFile::is(element, "cpt")) std::ranges::reverse(parents_);
  }

  void cpt() {
    const auto table = xml_.child(element_, "probabilities");
    network_.open_table(node_, parents_, xml_.span(element_));
    network_.set_all(xml_.numbers(table), Child::fastest, xml_.span(table));
  }

  void deterministic() {
    const auto list = xml_.child(element_, "resultingstates");
    const auto rows = network_.open_table(node_, parents_, xml_.span(element_));
    const auto results = xml_.words(list);
    require_count(list, results.size(), rows);
    std::vector<double> table(rows * states_);
    for (std::size_t row = 0; row < rows; ++row)
      table[row * states_ + network_.find_state(node_, results[row])] = 1;
    network_.set_all(std::move(table), Child::fastest, xml_.span(list));
  }

  void noisy_max() {
    const auto effects = noisy_effects();
    const auto span = xml_.span(element_);
    std::vector<double> table = effects.back();
    std::vector<std::uint32_t> parents;
    for (std::size_t i = 0; i < parents_.size(); ++i) {
      const auto grown = [&] { return table.size() * network_.node(parents_[i]).size; };
      if (parents.size() > 1 && grown() > largest_noisy_table) {
        const auto step = network_.declare_step_of(node_);
        network_.open_table(step, std::exchange(parents, {step}), span);
        network_.set_all(std::move(table), Child::fastest, span);
        require_fits(states_ * states_);
        table.assign(states_ * states_, 0);
        for (std::size_t state = 0; state < states_; ++state) table[state * states_ + state] = 1;
      }
      require_fits(grown());
      table = stronger_of(table, effects[i], states_);
      parents.push_back(parents_[i]);
    }
    network_.open_table(node_, parents, span);
    network_.set_all(std::move(table), Child::fastest, span);
  }

 private:
  /// For each parent, the effect of each of its states alone; then the leak. The file lists each
  /// parent's rows in the order of `<strengths>`.
  [[nodiscard]] std::vector<std::vector<double>> noisy_effects() const {
    std::size_t parent_states = 0;
    for (const auto parent : parents_) parent_states += network_.node(parent).size;
    const auto parameter_list = xml_.child(element_, "parameters");
    auto parameters = xml_.numbers(parameter_list);
    require_count(parameter_list, parameters.size(), (parent_states + 1) * states_);
    const auto row = [&](std::size_t at) { return std::span(parameters).subspan(at * states_, states_); };
    for (std::size_t at = 0; at <= parent_states; ++at)
      network_.accept_row(
          row(at),
          [&] { return fmt::format("row {} of the parameters of `{}`", at + 1, network_.node(node_).name); },
          xml_.span(parameter_list));

    const auto strength_list = parents_.empty() ? pugi::xml_node() : xml_.child(element_, "strengths");
    const auto strengths = xml_.numbers(strength_list);
    require_count(strength_list, strengths.size(), parent_states);
    std::vector<std::vector<double>> effects;
    std::size_t first = 0;
    for (const auto parent : parents_) {
      const auto size = network_.node(parent).size;
      std::vector<std::size_t> ranks(size);
      std::iota(ranks.begin(), ranks.end(), first);
      std::ranges::sort(ranks, {}, [&](std::size_t at) { return strengths[at]; });
      auto& effect = effects.emplace_back();
      for (std::uint32_t state = 0; state < size; ++state) {
        if (strengths[ranks[state]] != state)
          throw Error(
              Code::import, xml_.span(strength_list),
              fmt::format("the strengths do not list each state of `{}` once", network_.node(parent).name));
        std::ranges::copy(row(ranks[state]), std::back_inserter(effect));
      }
      first += size;
    }
    effects.emplace_back(row(first).begin(), row(first).end());
    return effects;
  }

  void require_count(pugi::xml_node list, std::size_t found, std::size_t needed) const {
    if (found != needed)
      throw Error(Code::import, xml_.span(list),
                  fmt::format("`{}` needs {} items in `<{}>`, and has {}", network_.node(node_).name, needed,
                              list.name(), found));
  }

  void require_fits(std::size_t entries) const {
    if (entries > limits::table)
      throw Error(Code::limit, xml_.span(element_),
                  fmt::format("this node needs a table of more than {} numbers", limits::table));
  }

  const XmlFile& xml_;
  pugi::xml_node element_;
  NetworkBuilder& network_;
  std::uint32_t node_;
  std::size_t states_;
  std::vector<std::uint32_t> parents_;
};

/// aGrUM lets the first parent of a table vary fastest, against the format; it has from 1.9 to 3.3. GeNIe
/// puts its own name here when it saves a file.
bool is_from_agrum(const XmlFile& xml, NetworkBuilder& network) {
  for (const auto extensions : XmlFile::children(xml.root(), "extensions"))
    for (const auto genie : XmlFile::children(extensions, "genie"))
      if (const auto app = xml.attribute(genie, "app"); app.text.starts_with("aGrUM")) {
        require_utf8(app);
        network.add_remark(
            remark(Severity::note, app.span,
                   fmt::format("{} wrote this file, so the first parent of each table varies fastest; "
                               "GeNIe would let the last",
                               app.text)));
        return true;
      }
  return false;
}

}  // namespace

void read_xdsl(const XmlFile& xml, NetworkBuilder& network) {
  for (const auto dynamic : XmlFile::children(xml.root(), "dynamic"))
    if (!dynamic.first_child().empty()) throw unsupported(xml.span(dynamic), "dynamic networks");
  const auto nodes = xml.child(xml.root(), "nodes");
  for (const auto node : nodes.children()) {
    if (node.type() != pugi::node_element) throw Error(Code::import, xml.span(node), "expected a node here");
    if (!XmlFile::is(node, "cpt") && !XmlFile::is(node, "deterministic") && !XmlFile::is(node, "noisymax"))
      throw unsupported(xml.span(node), fmt::format("`{}` nodes", node.name()));
    std::vector<Word> labels;
    for (const auto state : XmlFile::children(node, "state")) labels.push_back(xml.attribute(state, "id"));
    network.declare(xml.attribute(node, "id"), labels);
  }
  const bool first_fastest = is_from_agrum(xml, network);
  for (const auto node : nodes.children()) {
    NodeReader reader(xml, node, network, first_fastest);
    if (XmlFile::is(node, "cpt"))
      reader.cpt();
    else if (XmlFile::is(node, "deterministic"))
      reader.deterministic();
    else
      reader.noisy_max();
  }
}

}  // namespace qpn::formats
