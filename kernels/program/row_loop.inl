// Runs a loop over the rows of the data, a tile at a time.

template <class To, class From>
TALLYWALK_INLINE void copy_lanes(const From* from, To* to, int count) {
  for (int lane = 0; lane < count; lane += L::count) {
    store(convert<To>(L::load(from + lane)), to + lane);
  }
}

/// Runs a loop for `Width` points side by side, which is 1 or `block_step`. A tile holds the value
/// for row r and point p at r*Width + p. Rows whose numbers agree modulo `block_step` share a
/// partial sum at either width, so both give the same bits. Matrix products are in T.
template <class T, int Width>
class RowLoopRunner {
 public:
  RowLoopRunner(const RowLoop& loop, const Memory& outer, int points, Interpreter::Scratch& scratch)
      : loop_(loop),
        outer_(outer),
        points_(points),
        columns_(scratch.columns.reserve(Width == 1 ? 0 : loop.column_count() * tile_size)),
        inner_{columns_, Width == 1 ? loop.stride : tile_size,
               scratch.registers.reserve(std::size_t{tile_size} * loop.registers), tile_size},
        partials_(scratch.partial_sums.reserve(
            (loop.totals.size() + loop.maxima.size() + 2 * loop.softplus_totals.size()) * span)),
        softplus_(partials_ + (loop.totals.size() + loop.maxima.size()) * span),
        converted_(std::get<Tiles<T>>(scratch.products)
                       .reserve(tile_size + size_of(loop.dots) + size_of(loop.transposed))),
        coefficients_(converted_ + tile_size),
        products_(coefficients_ + size_of(loop.dots)) {}

  void run() {
    start();
    for (std::size_t row = 0; row < loop_.rows; row += tile_rows) {
      const int rows = static_cast<int>(std::min<std::size_t>(tile_rows, loop_.rows - row));
      load_columns(row, rows);
      gather_inputs(row, rows);
      multiply(row, rows);
      run_instructions(loop_.body.data(), loop_.body.data() + loop_.body.size(), inner_,
                       rows * Width);
      accumulate(rows);
      add_softplus(rows, (row + rows) % softplus_rows == 0 || row + rows == loop_.rows);
      multiply_transposed(row, rows);
      scatter(row, rows);
    }
    finish();
  }

 private:
  static constexpr int tile_rows = tile_size / Width;
  /// The number of partial sums of one total, for all the points.
  static constexpr int span = block_step * Width;
  static constexpr int softplus_rows = block_step * SoftplusSum<Real>::most_terms;

  static std::size_t size_of(const RowLoop::Product& product) {
    return (product.outer.size() + block_step - 1) / block_step * span;
  }

  static std::size_t size_of(const std::vector<RowLoop::Product>& products) {
    std::size_t size = 0;
    for (const RowLoop::Product& product : products) {
      size += size_of(product);
    }
    return size;
  }

  const DesignMatrix::Orders<T>& matrix_of(const RowLoop::Product& product) const {
    if constexpr (is_same<T, float>) {
      return loop_.matrices[product.matrix].floats;
    } else {
      return loop_.matrices[product.matrix].doubles;
    }
  }

  double* inner(Operand operand) const { return inner_.registers + operand * tile_size; }
  double* outer(Operand operand) const { return outer_.registers + operand * block_points; }

  /// Copies one value of each point.
  template <class To, class From>
  TALLYWALK_INLINE void copy_points(const From* from, To* to) const {
    if constexpr (Width == 1) {
      *to = static_cast<To>(*from);
    } else {
      copy_lanes(from, to, points_);
    }
  }

  static void fill(double* to, int count, double value) {
    for (int lane = 0; lane < count; lane += L::count) {
      store(Real(value), to + lane);
    }
  }

  void start() {
    const int rows = static_cast<int>(std::min<std::size_t>(tile_rows, loop_.rows));
    for (const auto [to, from] : loop_.arguments) {
      if constexpr (Width == 1) {
        fill(inner(to), rows, *outer_.at(from));
      } else {
        for (int row = 0; row < rows; ++row) {
          copy_points(outer_.at(from), inner(to) + row * Width);
        }
      }
    }
    T* coefficients = coefficients_;
    for (const RowLoop::Product& dot : loop_.dots) {
      for (std::size_t k = 0; k < dot.outer.size(); ++k) {
        copy_points(outer_.at(dot.outer[k]), coefficients + k * Width);
      }
      coefficients += size_of(dot);
    }
    const int sums = static_cast<int>(loop_.totals.size()) * span;
    fill(partials_, sums, 0);
    fill(partials_ + sums, static_cast<int>(loop_.maxima.size()) * span, -INFINITY);
    fill(softplus_, static_cast<int>(2 * loop_.softplus_totals.size()) * span, 0);
    std::fill_n(products_, size_of(loop_.transposed), T{0});
  }

  void load_columns(std::size_t first, int rows) {
    if constexpr (Width == 1) {
      inner_.inputs = loop_.columns.data() + first;
    } else {
      double* tile = columns_;
      for (std::size_t from = first; from < loop_.columns.size(); from += loop_.stride) {
        for (int row = 0; row < rows; ++row) {
          fill(tile + row * Width, Width, loop_.columns[from + row]);
        }
        tile += tile_size;
      }
    }
  }

  void gather_inputs(std::size_t first, int rows) {
    for (const auto& [to, by_row] : loop_.gathers) {
      const i32* slots = &by_row[first];
      const Memory from = outer_;
      double* tile = inner(to);
      for (int row = 0; row < rows; ++row) {
        copy_points(from.inputs + slots[row] * from.input_stride, tile + row * Width);
      }
    }
  }

  void multiply(std::size_t first, int rows) {
    const T* coefficients = coefficients_;
    for (const RowLoop::Product& dot : loop_.dots) {
      const auto& [by_row, by_column] = matrix_of(dot);
      const std::size_t width = dot.outer.size();
      const int depth = static_cast<int>(width);
      if constexpr (Width == 1) {
        const MatrixProduct<T> product{coefficients, 0, 1, &by_column[first], loop_.stride, depth};
        product.template into<false>(inner(dot.inner), 1, rows);
      } else {
        const MatrixProduct<T> product{&by_row[first * width], width, 1,
                                       coefficients,           Width, depth};
        product.template into<false>(inner(dot.inner), rows, Width);
      }
      coefficients += size_of(dot);
    }
  }

  void multiply_transposed(std::size_t first, int rows) {
    T* sums = products_;
    for (const RowLoop::Product& transposed : loop_.transposed) {
      const T* values = converted_;
      if constexpr (is_same<T, double>) {
        values = inner_.at(transposed.inner);
      } else {
        copy_lanes(inner_.at(transposed.inner), converted_, rows * Width);
      }
      const std::size_t width = transposed.outer.size();
      const T* matrix = &matrix_of(transposed).by_row[first * width];
      if constexpr (Width == 1) {
        const MatrixProduct<T> product{values, 0, 1, matrix, width, rows};
        product.template into<true>(sums, 1, static_cast<int>(width));
      } else {
        const MatrixProduct<T> product{matrix, 1, width, values, Width, rows};
        product.template into<true>(sums, static_cast<int>(width), Width);
      }
      sums += size_of(transposed);
    }
  }

  /// Combines the first `count` values of a tile with the partial results of one reduction.
  template <bool Maximum>
  static void reduce(const double* values, int count, double* partials) {
    const int whole = count / L::count * L::count;
    for (int lane = 0; lane < std::min(span, whole); lane += L::count) {
      Real partial = L::load(partials + lane);
      for (int next = lane; next < whole; next += span) {
        partial = combine<Maximum>(partial, L::load(values + next));
      }
      store(partial, partials + lane);
    }
    for (int k = whole; k < count; ++k) {
      partials[k % span] = combine<Maximum, Lane<double>>(partials[k % span], values[k]).value;
    }
  }

  template <bool Maximum, class V>
  static TALLYWALK_INLINE V combine(const V& a, const V& b) {
    return Maximum ? op_max(a, b) : a + b;
  }

  void accumulate(int rows) {
    double* partials = partials_;
    for (const RowLoop::Link& total : loop_.totals) {
      reduce<false>(inner_.at(total.inner), rows * Width, std::exchange(partials, partials + span));
    }
    for (const RowLoop::Link& maximum : loop_.maxima) {
      reduce<true>(inner_.at(maximum.inner), rows * Width,
                   std::exchange(partials, partials + span));
    }
  }

  /// Adds values from `lane` on while they fill the lanes, and returns where it stopped.
  template <class Lanes>
  static TALLYWALK_INLINE int add_softplus_terms(const double* values, int lane, int count,
                                                 double* partials) {
    for (; lane + Lanes::count <= count; lane += Lanes::count) {
      double* const linear = partials + lane % span;
      SoftplusSum<On<Lanes, double>> sum{Lanes::load(linear), Lanes::load(linear + span)};
      sum.add(Lanes::load(values + lane));
      store(sum.linear, linear);
      store(sum.excess, linear + span);
    }
    return lane;
  }

  void add_softplus(int rows, bool settles) {
    using Widest = std::conditional_t<(Width > 1 && is_latency_bound(Code::exp)), CpuLanes<4>, L>;
    double* partials = softplus_;
    for (const RowLoop::Link& total : loop_.softplus_totals) {
      const double* values = inner_.at(total.inner);
      int lane = add_softplus_terms<Widest>(values, 0, rows * Width, partials);
      lane = add_softplus_terms<L>(values, lane, rows * Width, partials);
      add_softplus_terms<OneLane>(values, lane, rows * Width, partials);
      for (lane = 0; settles && lane < span; lane += L::count) {
        const SoftplusSum<Real> sum{L::load(partials + lane), L::load(partials + span + lane)};
        store(sum.total(), partials + lane);
        store(Real(0.0), partials + span + lane);
      }
      partials += 2 * span;
    }
  }

  void scatter(std::size_t first, int rows) {
    for (const auto& [from, by_row] : loop_.scatters) {
      const i32* results = &by_row[first];
      const double* values = inner_.at(from);
      double* registers = outer_.registers;
      for (int row = 0; row < rows; ++row, values += Width) {
        double* sum = registers + results[row] * block_points;
        if constexpr (Width == 1) {
          *sum += *values;
        } else {
          for (int lane = 0; lane < Width; lane += L::count) {
            store(L::load(sum + lane) + L::load(values + lane), sum + lane);
          }
        }
      }
    }
  }

  /// Combines the partial results of one reduction pairwise.
  template <bool Maximum>
  void fold(double* partials, Operand to) const {
    for (int half = span / 2; half >= Width; half /= 2) {
      for (int k = 0; k < half; k += Width == 1 ? 1 : L::count) {
        using Lanes = std::conditional_t<Width == 1, OneLane, L>;
        store(combine<Maximum>(Lanes::load(partials + k), Lanes::load(partials + half + k)),
              partials + k);
      }
    }
    copy_points(partials, outer(to));
  }

  void finish() {
    double* partials = partials_;
    for (const RowLoop::Link& total : loop_.totals) {
      fold<false>(std::exchange(partials, partials + span), total.outer);
    }
    for (const RowLoop::Link& maximum : loop_.maxima) {
      fold<true>(std::exchange(partials, partials + span), maximum.outer);
    }
    for (const RowLoop::Link& total : loop_.softplus_totals) {
      fold<false>(std::exchange(partials, partials + 2 * span), total.outer);
    }
    const T* sums = products_;
    for (const RowLoop::Product& transposed : loop_.transposed) {
      for (std::size_t k = 0; k < transposed.outer.size(); ++k) {
        copy_points(sums + k * Width, outer(transposed.outer[k]));
      }
      sums += size_of(transposed);
    }
  }

  const RowLoop& loop_;
  /// The program's values, from the first of the points on.
  Memory outer_;
  int points_;
  double* columns_;
  Memory inner_;
  double* partials_;
  /// The partial sums of each softplus total: their linear parts, and then their excesses.
  double* softplus_;
  T* converted_;
  T* coefficients_;
  T* products_;
};

/// The fewest points for which `block_step` lanes of points are faster than lanes of rows.
int fewest_side_by_side(const RowLoop& loop) {
  if (!loop.matrices.empty() || !loop.gathers.empty() || !loop.scatters.empty()) {
    return 5;
  }
  return loop.rows < tile_size ? 12 : block_points + 1;
}

template <class T>
void run_loop(const RowLoop& loop, Memory memory, int count, Interpreter::Scratch& scratch) {
  while (count > 0) {
    const int points = count >= fewest_side_by_side(loop) ? std::min(count, block_step) : 1;
    if (points > 1) {
      RowLoopRunner<T, block_step>(loop, memory, points, scratch).run();
    } else {
      RowLoopRunner<T, 1>(loop, memory, 1, scratch).run();
    }
    memory.inputs += points;
    memory.registers += points;
    count -= points;
  }
}
