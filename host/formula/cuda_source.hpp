// Prints programs as CUDA source. No text of the user's gets into it.
#pragma once

#include <string>
#include <vector>

#include "kernels/program/program.hpp"

namespace tallywalk {

/// An expression with the very bits of `number`, since infinities and NaN have no literal.
std::string print_number(double number);

/// A device function for the namespace `tallywalk::kernels::one_lane`:
///   void NAME(const Lane<double>* inputs, const double* data, Lane<double>* results)
/// Appends the columns of the program's sums to `data`, which the function must be given.
std::string print_function(const std::string& name, const kernels::Program& program,
                           std::vector<double>& data);

}  // namespace tallywalk
