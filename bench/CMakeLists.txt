find_package(benchmark REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_bench.cpp)
add_executable(tallywalk-bench main.cpp ${sources})
target_link_libraries(tallywalk-bench PRIVATE tallywalk tallywalk_private benchmark::benchmark)

if(TALLYWALK_CUDA)
  add_library(tallywalk_textbook OBJECT textbook.cu)
  target_include_directories(tallywalk_textbook PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(tallywalk-bench PRIVATE tallywalk_textbook)
endif()
