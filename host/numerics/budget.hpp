// Bounds the work of a reference by counting it, so that the same study always gets the same
// answer.
#pragma once

#include <utility>

#include "host/base/cancellation.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {

class Budget {
 public:
  /// `refusal` is thrown once more than `operations` have been asked for.
  Budget(double operations, RunError refusal) : left_(operations), refusal_(std::move(refusal)) {}

  double left() const { return left_; }
  /// Refuses at once work that is known not to fit.
  void require(double operations) const {
    if (!(operations <= left_)) {
      throw RunError(refusal_);
    }
  }
  void spend(double operations) {
    require(operations);
    left_ -= operations;
    unheard_ += operations;
    if (unheard_ > 1e6) {
      unheard_ = 0;
      check_cancellation();
    }
  }

 private:
  double left_;
  double unheard_ = 0;
  RunError refusal_;
};

}  // namespace tallywalk
