// Prints programs as CUDA source. No text of the user's gets into it.
#pragma once

#include <string>
#include <vector>

#include "kernels/program/program.hpp"

namespace tallywalk {

/// An expression with the very bits of `number`, since infinities and NaN have no literal.
std::string print_number(double number);

/// A device function for the namespace `tallywalk::kernels::one_lane`:
///   void NAME(In inputs, const double* data, Out results, Rows rows = AllRows())
/// `inputs[k]` and `results[k]` are of type Lane<double>, and must not overlap. Threads that share
/// a point pass `rows` like `AllRows`, and each needs results of its own if the program scatters.
/// Appends the columns of the program's sums to `data`, which the function must be given.
/// With `numbers`, the constants go there instead of into the text, and `data` is a `FormulaData`.
std::string print_function(const std::string& name, const kernels::Program& program,
                           std::vector<double>& data, std::vector<double>* numbers = nullptr);

}  // namespace tallywalk
