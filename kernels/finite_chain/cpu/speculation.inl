// Fills the lanes with a few long chains, by running several pieces of each side by side.
//
// A piece starts from a guess, since the piece before it has not yet ended. It is then run again
// from that end. Two paths that share their draws stay together once they meet, which most do
// within a few steps, so the rest of the first run stands. The states are exactly those of a run in
// order.

class SpeculativeSteps {
 public:
  static constexpr int lanes = ChainRow::count;
  /// The states of all pieces stay in the second cache.
  static constexpr int piece_steps = 1024;

  /// Returns the steps that one run covers, for a batch of this width.
  static u64 span(int width) { return u64{piece_steps} * (lanes / width); }

  /// Whether to try a run. After each failure in a row, twice as many chances are passed over.
  bool is_worth_trying() { return std::exchange(pause_, pause_ > 0 ? pause_ - 1 : 0) == 0; }

  /// Takes the batch of `narrow` through a span from its first step, which is a multiple of the
  /// span. Returns false, with the batch as it was, if the paths are too slow to meet.
  bool run(const ChainPlan& plan, const Segment& narrow, Stepper stepper) {
    states_.resize((piece_steps + 1) * lanes);
    for (int lane = 0; lane < lanes; ++lane) {
      states_[lane] = narrow.states[lane % narrow.width];
    }
    Segment wide = narrow;
    wide.begin.chain_bits = std::countr_zero<u32>(narrow.width);
    wide.begin.lead = piece_steps;
    wide.width = lanes;
    wide.visits = nullptr;
    int steps_left = most_passes * piece_steps - run_pieces(plan, wide, stepper, false);
    const u32* const ends = row(piece_steps);
    while (!std::equal(ends, ends + lanes - narrow.width, row(0) + narrow.width)) {
      if (steps_left <= 0) {
        pause_ = next_pause_;
        next_pause_ *= 2;
        return false;
      }
      std::copy_n(ends, lanes - narrow.width, row(0) + narrow.width);
      steps_left -= run_pieces(plan, wide, stepper, true);
    }
    next_pause_ = first_pause;
    std::copy_n(ends + lanes - narrow.width, narrow.width, narrow.states);
    return true;
  }

  /// Returns the states of all lanes, so many steps into their pieces.
  u32* row(int steps) { return &states_[steps * lanes]; }

 private:
  /// A run in order is faster than more passes over the pieces than this.
  static constexpr int most_passes = 2;
  static constexpr u64 first_pause = 8;

  /// Runs the pieces to their ends or, with `until_met`, to where all lanes have the states of the
  /// run before. Returns the number of steps.
  int run_pieces(const ChainPlan& plan, const Segment& first, Stepper stepper, bool until_met) {
    Segment segment = first;
    segment.steps = (segment_blocks << first.block_bits) / lanes;
    for (int done = 0; done < piece_steps;) {
      segment.begin.step = first.begin.step + done;
      segment.states = row(done);
      done += segment.steps;
      const RowWords before = ChainRow::load(row(done));
      stepper(plan, segment);
      if (until_met && !any(!(before == ChainRow::load(row(done))))) {
        return done;
      }
    }
    return piece_steps;
  }

  std::vector<u32, boost::alignment::aligned_allocator<u32, 64>> states_;
  u64 pause_ = 0;
  u64 next_pause_ = first_pause;
};
