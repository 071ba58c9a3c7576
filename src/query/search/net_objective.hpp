#pragma once

#include "query/prepared/prepared_query.hpp"
#include "query/search/unknowns.hpp"

namespace qpn {

/// Two of the numbers that a search computes, which must be equal, or of which `left` must not be the larger.
struct Comparison {
  std::size_t left = 0, right = 0;
  bool is_equation = true;
  /// Sides are compared in units of this while they are small, and by their ratio once they are large.
  double unit = 1;
  /// They may differ by `slack`, or by `relative_slack` of the larger.
  double slack = 0, relative_slack = 0;
  /// That of the constraint that it is a part of.
  Span span;

  /// What it may be missed by, and how many times that it is.
  [[nodiscard]] double allowance(std::span<const Complex> numbers) const;
  [[nodiscard]] double miss(std::span<const Complex> numbers) const;
};

/// What a search makes of the numbers that it computes. The first of those is its objective.
struct Aim {
  /// The loss is the objective times this: 1, -1, or 0 if any solution will do.
  double sign = 0;
  /// The loss also has minus this times the logarithm of each probability of the unknown boxes.
  double prior = 0;
  std::size_t number_count = 0;
  std::vector<Comparison> comparisons;
};

/// A query, over the coordinates of some unknowns. Points at which the net has an error are undefined.
class NetObjective final : public optimize::Objective {
 public:
  /// The copy has an engine of its own, with these settings.
  NetObjective(const PreparedQuery& query, const tensor::Settings& settings, Unknowns unknowns,
               const Aim& aim);

  /// The numbers of the query, or none.
  std::span<const Complex> numbers_at(std::span<const double> point);
  /// Why the last point that was undefined was so.
  Diagnostic last_error();

  [[nodiscard]] double cost() const { return query_.cost(); }

  const optimize::Evaluation* evaluate(std::span<const double> point) override;
  void gradient(double loss_weight, std::span<const double> weights, std::span<double> result) override;
  [[nodiscard]] bool has_gradient() const override { return query_.has_gradient(); }
  [[nodiscard]] bool may_have_kinks() const override { return query_.may_have_kinks(); }
  void recentre(std::span<double> point) override { unknowns_.recentre(point); }
  [[nodiscard]] std::size_t table_count() const override { return unknowns_.table_count(); }
  double respond(std::size_t table, std::span<double> point) override {
    return unknowns_.respond(table, entries_, entry_gradient_, point);
  }

 private:
  Engine engine_;
  PreparedQuery query_;
  Unknowns unknowns_;
  const Aim& aim_;
  optimize::Point point_, entries_, entry_gradient_;
  std::span<const Complex> numbers_;
  std::vector<double> number_weights_;
  optimize::Evaluation evaluation_;
  /// The entries at the last point that was undefined.
  optimize::Point undefined_;
};

}  // namespace qpn
