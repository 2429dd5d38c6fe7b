# Shortcuts for CMake. On Debian, each target first installs the packages that it lacks, unless the
# environment of environment.yml is active.
BUILD ?= build
JOBS ?= $(shell nproc)
# More arguments for CMake, as in CMAKE_FLAGS=-DTALLYWALK_CUDA=OFF.
CMAKE_FLAGS ?=

LIBRARIES := libboost-dev libcli11-dev libeigen3-dev libfmt-dev libhwy-dev libsbml5-dev \
  libtomlplusplus-dev nlohmann-json3-dev libgtest-dev libgmock-dev librapidcheck-dev
BUILD_PACKAGES := g++ cmake ninja-build $(LIBRARIES) libbenchmark-dev libopenmpi-dev openmpi-bin
LINT_PACKAGES := clang-format-22 clang-tidy-22
PYTHON_PACKAGES := python3-dev python3-venv
# The Python environment, which gets what python/requirements.txt lists.
VENV ?= .venv

GENERATOR = $(if $(wildcard $(BUILD)/CMakeCache.txt),,$(if $(shell command -v ninja),-G Ninja))
build = cmake --build $(BUILD) --parallel $(JOBS) --target

.PHONY: all demo test lint format bench emulated package test-package python wheel packages \
  peers gpu-bundle gpu-check sanitize check-threads check-arm fuzz configure clean

all: configure
	$(build) all

demo: configure
	$(build) tallywalk_program
	$(BUILD)/tallywalk run examples/linear.toml

test: python all
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure

lint: python
	scripts/install-packages $(LINT_PACKAGES)
	$(VENV)/bin/python scripts/check_includes.py
	scripts/lint $(BUILD) $(JOBS)
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy

format: $(VENV)/tallywalk-requirements.txt
	scripts/install-packages $(LINT_PACKAGES)
	scripts/sources | xargs clang-format-22 -i
	$(VENV)/bin/ruff format

bench: configure
	$(build) tallywalk-bench
	$(BUILD)/bench/tallywalk-bench $(BENCH_FLAGS)

emulated: configure
	$(build) emulated

# A tarball, and on Debian a .deb, in the build folder.
package: configure
	@scripts/install-packages dpkg-dev file
	$(build) tallywalk_installed
	TALLYWALK_DISTRIBUTE=1 cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)

test-package: package
	@scripts/install-packages clang-22 gfortran pkg-config python3
	scripts/check-package $(BUILD) $(CONSUMER_FLAGS)

# Adds the Python package to the build, in its folder python/.
python: configure $(VENV)/tallywalk-requirements.txt
	cmake $(BUILD) --log-level=WARNING -DTALLYWALK_PYTHON=ON -DPython_EXECUTABLE=$(abspath $(VENV))/bin/python
	$(build) tallywalk_python

# auditwheel copies the shared libraries that the module needs into the wheel. With the compiler
# that CMake would choose, ccache can reuse the objects of other builds.
wheel: packages $(VENV)/tallywalk-requirements.txt
	rm -rf $(BUILD)/wheels
	TALLYWALK_DISTRIBUTE=1 CXX=$${CXX:-c++} $(VENV)/bin/pip wheel --quiet --no-deps \
	  --no-build-isolation --wheel-dir $(BUILD)/wheels/bare \
	  --config-settings build-dir=$(BUILD)-wheel $(addprefix --config-settings cmake.args=,$(CMAKE_FLAGS)) .
	PATH=$(abspath $(VENV))/bin:$$PATH auditwheel repair --wheel-dir $(BUILD)/wheels $(BUILD)/wheels/bare/*.whl

$(VENV)/tallywalk-requirements.txt: python/requirements.txt
	@scripts/install-packages $(PYTHON_PACKAGES)
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	cp $< $@

packages:
	@scripts/install-packages $(BUILD_PACKAGES) $(PYTHON_PACKAGES)

peers: configure
	scripts/install-packages python3-venv
	$(build) tallywalk_program
	BUILD=$(abspath $(BUILD)) bench/peers/run

gpu-bundle: configure
	$(build) tallywalk_program gpu_tests tallywalk-bench
	scripts/gpu-bundle $(BUILD)

# A bundle that was carried here without its build is run as it is.
gpu-check: $(if $(wildcard $(BUILD)/gpu-bundle),$(if $(wildcard $(BUILD)/CMakeCache.txt),gpu-bundle),gpu-bundle)
	$(BUILD)/gpu-bundle/gpu-check

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
sanitize:
	$(MAKE) all BUILD=$(BUILD)-sanitize CMAKE_FLAGS="-DTALLYWALK_CUDA=OFF -DTALLYWALK_MPI=OFF \
	  -DTALLYWALK_BENCHMARKS=OFF -DCMAKE_BUILD_TYPE=None '-DCMAKE_CXX_FLAGS=-O1 -g1 $(SANITIZERS)'"
	ctest --test-dir $(BUILD)-sanitize --parallel $(JOBS) --output-on-failure -E '^(docs|campaign)$$'

# One test starts OpenMP threads of its own, whose barriers ThreadSanitizer cannot see.
check-threads: configure
	$(build) thread_sanitizer_tests
	TSAN_OPTIONS=halt_on_error=1 $(BUILD)/tests/thread_sanitizer_tests --gtest_brief=1 \
	  --gtest_filter=-*ParallelRegion

# Cross-compiles for 64-bit ARM. Under qemu, runs the tests of the kernels, of the pinned counts and
# of the floating-point environment, and compares the examples with this machine's results.
ARM := $(abspath $(BUILD)-arm)
QEMU := qemu-aarch64 -L $(ARM)/sysroot
check-arm: configure
	$(build) tallywalk_program
	@scripts/install-packages g++-aarch64-linux-gnu qemu-user python3
	scripts/arm-sysroot $(ARM)/sysroot $(LIBRARIES) libgomp1
	cmake -S . -B $(ARM) -G Ninja --log-level=WARNING --toolchain cmake/aarch64.cmake \
	  -DCMAKE_SYSROOT=$(ARM)/sysroot -DTALLYWALK_CUDA=OFF -DTALLYWALK_MPI=OFF -DTALLYWALK_BENCHMARKS=OFF
	cmake --build $(ARM) --parallel $(JOBS) --target tallywalk_program batch_tests bindings_tests kernels_tests
	$(QEMU) $(ARM)/tests/kernels_tests --gtest_brief=1
	$(QEMU) $(ARM)/tests/batch_tests --gtest_brief=1 --gtest_filter='PinnedCounts.*'
	$(QEMU) $(ARM)/tests/bindings_tests --gtest_brief=1 --gtest_filter='FloatingPoint.*'
	python3 -B scripts/compare_builds.py $(BUILD)/tallywalk '$(QEMU) $(ARM)/tallywalk'

FUZZ_SECONDS ?= 600
fuzz: configure
	@scripts/install-packages clang-22 libclang-rt-22-dev
	$(build) tallywalk_core
	scripts/fuzz $(BUILD) $(FUZZ_SECONDS)

configure:
	@scripts/install-packages $(BUILD_PACKAGES)
	cmake -S . -B $(BUILD) $(GENERATOR) --log-level=WARNING $(CMAKE_FLAGS)

clean:
	rm -rf $(BUILD)
