find_package(benchmark REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_bench.cpp)
add_executable(tallywalk-bench main.cpp ${sources})
target_link_libraries(tallywalk-bench PRIVATE tallywalk tallywalk_private benchmark::benchmark)
