# Shortcuts for CMake. Each target first installs the Debian packages that it lacks.
BUILD ?= build
JOBS ?= $(shell nproc)
# More arguments for CMake, as in CMAKE_FLAGS=-DTALLYWALK_CUDA=OFF.
CMAKE_FLAGS ?=

BUILD_PACKAGES := g++ cmake ninja-build libboost-dev libcli11-dev libcsv-dev libeigen3-dev \
  libfmt-dev libhwy-dev libtomlplusplus-dev nlohmann-json3-dev tao-pegtl-dev \
  libgtest-dev libgmock-dev librapidcheck-dev libbenchmark-dev libopenmpi-dev openmpi-bin
LINT_PACKAGES := clang-format-22 clang-tidy-22

build = cmake --build $(BUILD) --parallel $(JOBS) --target

.PHONY: all demo test lint format bench emulated configure clean

all: configure
	$(build) all

demo: configure
	$(build) tallywalk_program
	$(BUILD)/tallywalk run examples/linear.toml

test: all
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure

lint: configure
	scripts/install-packages $(LINT_PACKAGES)
	scripts/lint $(BUILD) $(JOBS)

format:
	scripts/install-packages $(LINT_PACKAGES)
	scripts/sources | xargs clang-format-22 -i

bench: configure
	$(build) tallywalk-bench
	$(BUILD)/bench/tallywalk-bench $(BENCH_FLAGS)

emulated: configure
	$(build) emulated

configure:
	@scripts/install-packages $(BUILD_PACKAGES)
	cmake -S . -B $(BUILD) $(if $(wildcard $(BUILD)/CMakeCache.txt),,-G Ninja) --log-level=WARNING $(CMAKE_FLAGS)

clean:
	rm -rf $(BUILD)
