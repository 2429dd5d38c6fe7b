// The body of a kernel that advances chains. A chain and its sums stay in its thread's registers
// for a whole segment, and its draws are binned in shared memory.

/// A kernel is compiled for its own number of variables, so that its loops unroll.
template <int Variables>
struct ThreadWorkspace {
  using Lanes = OneLane;
  using Source = Variates<OneLane>;
  /// Whether a step draws all its normals in one loop. Unrolled, each would have its own copy of
  /// the generator, and the step would outgrow the instruction cache.
  static constexpr bool draws_ahead = Variables > 8;
  static constexpr int unrolling = Variables <= most_unrolled_variables ? Variables + 1 : 2;

  template <class T>
  using Vector = FixedVector<Lane<T>, Variables>;

  static TALLYWALK_INLINE constexpr int size() { return Variables; }
};

/// `Size` consecutive threads, a power of two up to 32, that run the same chain and share the rows
/// of its sums over data.
template <int Size>
struct RowTeam {
  static constexpr int size = Size;

  static __device__ u32 first() { return threadIdx.x % Size; }
  static __device__ u32 step() { return Size; }
  static __device__ u32 mask() { return ~0U >> (32 - Size) << (threadIdx.x % 32 / Size * Size); }

  /// Every thread of the team gets the same bits.
  static __device__ Lane<double> total(Lane<double> part) {
    TALLYWALK_UNROLL
    for (int distance = Size / 2; distance > 0; distance /= 2) {
      part = part + __shfl_xor_sync(mask(), part.value, distance);
    }
    return part;
  }

  static __device__ Lane<double> maximum(Lane<double> part) {
    TALLYWALK_UNROLL
    for (int distance = Size / 2; distance > 0; distance /= 2) {
      part = op_max(part, Lane<double>(__shfl_xor_sync(mask(), part.value, distance)));
    }
    return part;
  }
};

/// The results of a printed gradient: the log density, and then each partial derivative.
struct GradientResults {
  Lane<double>& value;
  Lane<double>* partials;

  __device__ Lane<double>& operator[](int k) const { return k == 0 ? value : partials[k - 1]; }
};

/// Where a model finds the standardisation and the bins of column k. A printed model of few columns
/// hides these with constants, which cost no loads.
struct ColumnsInMemory {
  /// A model may also hide this, if its move has `noise()` and its step is short enough to unroll.
  static constexpr bool unrolls_steps = false;

  static __device__ Standardisation standardisation(const Segment& segment, int k) {
    return segment.standardisations[k];
  }
  static __device__ Binning binning(const Segment& segment, int k) { return segment.binnings[k]; }
};

/// Adds up one chain's draws. The model is like `ColumnsInMemory`, and has `void report(const
/// Lane<double>* point, Lane<double>* values)`, which gives the `Reported` columns.
template <int Reported, class Model>
class ThreadRecorder {
 public:
  /// The bins of each column that lie nearest to its origin are counted in shared memory. One more
  /// there takes the other draws, which spares a branch, and is never read.
  static constexpr u32 shared_bins = Reported <= 5 ? 2048 : 10240 / Reported;

  __device__ ThreadRecorder(const Segment& segment, u32 lane, const Model& model, u32* counts)
      : segment_(segment), lane_(lane), model_(model), counts_(counts) {
    if (segment.is_counted() && lane != no_lane) {
      next_kept_ = lane < segment.kept_chains
                       ? (segment.first_counted() + segment.thin - 1) / segment.thin * segment.thin
                       : ~u64{0};
      exchange_sums([](Lane<double>& own, const double& stored) { own = stored; });
    }
  }

  /// A thread that only helps with another's rows records nothing.
  static constexpr u32 no_lane = ~0U;

  __device__ bool is_detailed() const { return lane_ < segment_.detailed_chains; }

  template <class ChainWorkspace>
  __device__ __forceinline__ void operator()(const Chain<ChainWorkspace>& chain, u64 counted) {
    if (lane_ == no_lane) {
      return;
    }
    Lane<double> x[Reported];
    add_draw(chain, x);
    if (is_detailed()) {
      const auto position = chain.position;
      record_monitored(segment_, lane_, counted, chain.size(), position.data(), chain.log_density);
      record_details(x, counted);
    }
  }

  /// Does all that a chain needs if it is not detailed, and leaves the columns in `x`.
  template <class ChainWorkspace>
  __device__ __forceinline__ void add_draw(const Chain<ChainWorkspace>& chain, Lane<double>* x) {
    Lane<double> z[is_small ? Reported : 1];
    model_.report(chain.position.data(), x);
    u32 farthest = 0;
    TALLYWALK_UNROLL_VARIABLES
    for (int k = 0; k < Reported; ++k) {
      const Lane<double> standard = standardise(x[k], model_.standardisation(segment_, k));
      sum_[k] = sum_[k] + standard;
      square_[k] = fma(standard, standard, square_[k]);
      const u32 bin = bin_of(x[k], model_.binning(segment_, k));
      atomicAdd(counts_ + k * (shared_bins + 1) + min(bin, shared_bins), 1U);
      farthest = max(farthest, bin);
      if constexpr (is_small) {
        z[k] = standard;
        for (int j = 0; j < k; ++j) {
          product_[j * Reported + k] = fma(z[j], standard, product_[j * Reported + k]);
        }
      }
    }
    if (__builtin_expect(farthest >= shared_bins, 0)) {
      count_far_bins(x);
    }
  }

  __device__ void suspend() {
    if (segment_.is_counted()) {
      exchange_sums([](const Lane<double>& own, double& stored) { stored = own.value; });
    }
  }

 private:
  using Workspace = ThreadWorkspace<Reported>;
  static constexpr bool is_small = TallyColumns{Reported, 0}.is_small();
  static constexpr u32 bins = TallyColumns{Reported, 0}.bins();

  template <class Exchange>
  __device__ __forceinline__ void exchange_sums(Exchange exchange) {
    const u64 stride = segment_.stride;
    TALLYWALK_UNROLL_VARIABLES
    for (int k = 0; k < Reported; ++k) {
      exchange(sum_[k], segment_.sums[SumRows::sum(segment_.half(), k) * stride + lane_]);
      exchange(square_[k], segment_.sums[SumRows::square(segment_.half(), k) * stride + lane_]);
      for (int j = 0; is_small && j < k; ++j) {
        const int row = ProductRows{segment_.columns}.product(j, k);
        exchange(product_[j * Reported + k], segment_.products[row * stride + lane_]);
      }
    }
  }

  static __device__ __forceinline__ u32 bin_of(Lane<double> x, const Binning& binning) {
    const Lane<double> offset =
        binning.split > largest_double ? x - binning.origin : offset_from_origin(x, binning);
    return unlimited_bin(offset, binning).value;
  }

  /// A loop that is not unrolled reads a copy, so that the columns themselves can stay in
  /// registers.
  static __device__ __forceinline__ FixedVector<Lane<double>, Reported> copy_of(
      const Lane<double>* x) {
    FixedVector<Lane<double>, Reported> copy{Workspace()};
    TALLYWALK_UNROLL_VARIABLES
    for (int k = 0; k < Reported; ++k) {
      copy[k] = x[k];
    }
    return copy;
  }

  __device__ __forceinline__ void count_far_bins(const Lane<double>* columns) const {
    const auto x = copy_of(columns);
    TALLYWALK_NO_UNROLL
    for (int k = 0; k < Reported; ++k) {
      if (const Lane<u32> bin = bin_of(x[k], segment_.binnings[k]); bin.value >= shared_bins) {
        atomicAdd(reinterpret_cast<unsigned long long*>(segment_.tally) + k * bins +
                      limited_bin(bin, bins).value,
                  1ULL);
      }
    }
  }

  __device__ __forceinline__ void record_details(const Lane<double>* columns, u64 counted) {
    const auto x = copy_of(columns);
    const bool keeps = counted == next_kept_;
    const u64 kept_place = keeps ? counted / segment_.thin : 0;
    next_kept_ += keeps ? segment_.thin : 0;
    double* const window = segment_.draws(counted, 0) + lane_;
    TALLYWALK_NO_UNROLL
    for (int k = 0; k < Reported; ++k) {
      store(standardise(x[k], segment_.standardisations[k]), window + k * segment_.detail_stride);
      if (keeps) {
        store(x[k], segment_.kept_draws(lane_, k) + kept_place);
      }
    }
  }

  const Segment& segment_;
  u32 lane_;
  Model model_;
  u32* counts_;
  u64 next_kept_;
  Lane<double> sum_[Reported];
  Lane<double> square_[Reported];
  Lane<double> product_[is_small ? Reported * Reported : 1];
};

/// Does what `run_steps` does, but four steps at a time where it can. Those use whole blocks of
/// random words, so the compiler knows which word each step reads.
template <int Reported, class Workspace, class Move, class Recorder>
__device__ __forceinline__ bool run_unrolled_steps(const Segment& segment, Chain<Workspace>& chain,
                                                   Move& move, Recorder& record) {
  if (any(chain.fault > 0.0)) {
    return false;
  }
  const bool is_counted = segment.is_counted();
  const bool may_unroll = !is_counted || !record.is_detailed();
  for (u32 t = 0; t < segment.steps; ++t) {
    if (may_unroll && (segment.first_step + t) % 4 == 0) {
      for (; t + 4 < segment.steps; t += 4) {
        move.noise().assume_new_blocks();
        TALLYWALK_UNROLL
        for (u32 k = 0; k < 4; ++k) {
          if (!move.step(chain, segment.first_step + t + k)) {
            return false;
          }
          if (Lane<double> x[Reported]; is_counted) {
            record.add_draw(chain, x);
          }
        }
      }
    }
    if (!move.step(chain, segment.first_step + t)) {
      return false;
    }
    if (is_counted) {
      record(chain, segment.first_counted() + t);
    }
  }
  return true;
}

/// Takes the chain of this thread's team through the segment with a `Move`.
template <int Variables, int Reported, class Team, class Move, class Model>
__device__ __forceinline__ void advance_chains(const GpuSegment& launch, const Model& model) {
  using Recorder = ThreadRecorder<Reported, Model>;
  constexpr u32 shared_bins = Recorder::shared_bins;
  __shared__ u32 counts[Reported * (shared_bins + 1)];
  const Segment& segment = launch.segment;
  const u32 used_bins = segment.is_counted() ? Reported * (shared_bins + 1) : 0;
  for (u32 bin = threadIdx.x; bin < used_bins; bin += gpu_segment_threads) {
    counts[bin] = 0;
  }
  __syncthreads();
  const u32 lane = (blockIdx.x * gpu_segment_threads + threadIdx.x) / Team::size;
  if (lane < segment.chains) {
    const bool leads = Team::first() == 0;
    ThreadWorkspace<Variables> workspace;
    Chain<ThreadWorkspace<Variables>> chain(segment, lane, workspace);
    Move move(segment, lane, workspace, model);
    Recorder recorder(segment, leads ? lane : Recorder::no_lane, model, counts);
    bool healthy = true;
    if constexpr (Model::unrolls_steps && Team::size == 1) {
      healthy = run_unrolled_steps<Reported>(segment, chain, move, recorder);
    } else {
      healthy = run_steps(segment, chain, move, recorder);
    }
    if (!healthy) {
      atomicOr(launch.stopped, 1U);
    }
    if constexpr (Team::size > 1) {
      __syncwarp(Team::mask());
    }
    if (leads) {
      chain.suspend(segment, lane);
      move.suspend();
      recorder.suspend();
    }
  }
  __syncthreads();
  auto* histograms = reinterpret_cast<unsigned long long*>(segment.tally);
  for (u32 bin = threadIdx.x; bin < used_bins; bin += gpu_segment_threads) {
    const u32 own_bin = bin % (shared_bins + 1);
    if (counts[bin] != 0 && own_bin < shared_bins) {
      atomicAdd(histograms + bin / (shared_bins + 1) * segment.columns.bins() + own_bin,
                static_cast<unsigned long long>(counts[bin]));
    }
  }
}
