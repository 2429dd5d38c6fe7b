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
  static constexpr int unrolling = Variables <= 64 ? 65 : 2;

  template <class T>
  struct Vector {
    TALLYWALK_INLINE explicit Vector(ThreadWorkspace& /*workspace*/) {}
    TALLYWALK_INLINE Lane<T>& operator[](int k) { return values[k]; }
    TALLYWALK_INLINE const Lane<T>& operator[](int k) const { return values[k]; }
    TALLYWALK_INLINE Lane<T>* data() { return values; }
    TALLYWALK_INLINE const Lane<T>* data() const { return values; }

    Lane<T> values[Variables];
  };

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
  /// The bins of each column that lie nearest to its origin are counted in shared memory.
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

  template <class ChainWorkspace>
  __device__ __forceinline__ void operator()(const Chain<ChainWorkspace>& chain, u64 counted) {
    if (lane_ == no_lane) {
      return;
    }
    Lane<double> x[Reported];
    Lane<double> z[is_small ? Reported : 1];
    model_.report(chain.position.data(), x);
    TALLYWALK_UNROLL_VARIABLES
    for (int k = 0; k < Reported; ++k) {
      const Lane<double> standard = standardise(x[k], model_.standardisation(segment_, k));
      sum_[k] = sum_[k] + standard;
      square_[k] = fma(standard, standard, square_[k]);
      count_bin(k, x[k]);
      if constexpr (is_small) {
        z[k] = standard;
        for (int j = 0; j < k; ++j) {
          product_[j * Reported + k] = fma(z[j], standard, product_[j * Reported + k]);
        }
      }
    }
    if (lane_ < segment_.detailed_chains) {
      record_monitored(segment_, lane_, chain, counted);
      record_details(x, counted);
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

  __device__ __forceinline__ void count_bin(int k, Lane<double> x) const {
    const Binning binning = model_.binning(segment_, k);
    const Lane<double> offset =
        binning.split > largest_double ? x - binning.origin : offset_from_origin(x, binning);
    const u32 bin = bin_of(offset, binning, bins).value;
    if (bin < shared_bins) {
      atomicAdd(counts_ + k * shared_bins + bin, 1U);
    } else {
      atomicAdd(reinterpret_cast<unsigned long long*>(segment_.tally) + k * bins + bin, 1ULL);
    }
  }

  __device__ __forceinline__ void record_details(const Lane<double>* x, u64 counted) {
    const bool keeps = counted == next_kept_;
    const u64 kept_place = keeps ? counted / segment_.thin : 0;
    next_kept_ += keeps ? segment_.thin : 0;
    TALLYWALK_UNROLL_VARIABLES
    for (int k = 0; k < Reported; ++k) {
      store(standardise(x[k], segment_.standardisations[k]), segment_.draws(counted, k) + lane_);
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

/// Takes the chain of this thread's team through the segment with a `Move`.
template <int Variables, int Reported, class Team, class Move, class Model>
__device__ __forceinline__ void advance_chains(const GpuSegment& launch, const Model& model) {
  using Recorder = ThreadRecorder<Reported, Model>;
  constexpr u32 shared_bins = Recorder::shared_bins;
  __shared__ u32 counts[Reported * shared_bins];
  const Segment& segment = launch.segment;
  const u32 used_bins = segment.is_counted() ? Reported * shared_bins : 0;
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
    if (!run_steps(segment, chain, move, recorder)) {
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
    if (counts[bin] != 0) {
      atomicAdd(histograms + bin / shared_bins * segment.columns.bins() + bin % shared_bins,
                static_cast<unsigned long long>(counts[bin]));
    }
  }
}
