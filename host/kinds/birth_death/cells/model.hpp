// A model of cells as the kernels read it, and the errors of its cells.
#pragma once

#include <optional>

#include "kernels/birth_death/cpu/cells.hpp"
#include "tallywalk/advance.hpp"

namespace tallywalk {

class CellModel::Prepared {
 public:
  Prepared(BirthDeath model, std::vector<std::string> varying, const CellSettings& settings);

  const std::vector<std::string>& varying() const { return varying_; }
  /// Returns the program that gives both rates from n and the varying parameters. It is null if
  /// either is a list or a function.
  const kernels::Program* program() const { return formulas_only_ ? &program_ : nullptr; }
  std::unique_ptr<kernels::CellEvaluator> make_evaluator() const;

  /// Checks the arguments of a call.
  kernels::CellBatch batch(std::span<std::int64_t> populations,
                           const std::vector<CellValues>& parameters, FirstCell first,
                           const TimeStep& step) const;
  /// Throws the error that the fault stands for.
  [[noreturn]] void refuse(const kernels::CellFault& fault) const;

 private:
  class Evaluator;

  void check_names() const;
  [[noreturn]] void refuse_without_place(const kernels::CellFault& fault) const;

  BirthDeath model_;
  std::vector<std::string> varying_;
  CellSettings settings_;
  kernels::Program program_;
  bool formulas_only_ = true;
};

/// Makes a model for the languages whose arguments are optional, from a built-in model's name or
/// from one or both rates.
CellModel cell_model_of(const std::optional<std::string>& name, const std::optional<Rate>& birth,
                        const std::optional<Rate>& death, const Parameters& fixed,
                        const std::vector<std::string>& varying, const CellSettings& settings);

}  // namespace tallywalk
