# One program for each folder here, and for each in kinds/. The folder gpu/ needs a device, and skips without one.
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

add_library(tallywalk_test_support INTERFACE)
target_link_libraries(tallywalk_test_support INTERFACE
  tallywalk_private GTest::gmock_main rapidcheck ${CMAKE_DL_LIBS})
target_compile_options(tallywalk_test_support INTERFACE -O1)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(TRANSFORM test_sources REPLACE "^(kinds/)?([^/]+)/.*" "\\2" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
if(NOT TALLYWALK_CUDA)
  list(REMOVE_ITEM folders gpu driver)
endif()

include(GoogleTest)
foreach(folder IN LISTS folders)
  set(sources ${test_sources})
  list(FILTER sources INCLUDE REGEX "^(kinds/)?${folder}/")
  add_library(${folder}_objects OBJECT ${sources})
  target_link_libraries(${folder}_objects PUBLIC tallywalk_test_support)
  tallywalk_compile_by_folder(${folder}_objects)
  add_executable(${folder}_tests)
  if(folder STREQUAL driver)
    target_link_libraries(driver_tests PRIVATE driver_objects tallywalk_core fake_driver CUDA::cudart)
  else()
    target_link_libraries(${folder}_tests PRIVATE ${folder}_objects tallywalk)
  endif()
  # Tests find examples/ and docs/ from the root, and the command line through the environment.
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    PROPERTIES LABELS ${folder} ENVIRONMENT TALLYWALK_PROGRAM=${PROJECT_BINARY_DIR}/tallywalk)
endforeach()

if(TALLYWALK_CUDA)
  # Philox is tested against cuRAND's header.
  target_include_directories(kernels_objects SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_include_directories(gpu_objects SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  tallywalk_add_emulated(gpu_tests gpu_objects)

  # The folder driver/ replaces some functions of the shared CUDA runtime, and the driver itself.
  add_library(fake_driver SHARED driver/fake_driver.cpp)
  set_target_properties(fake_driver PROPERTIES
    OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY fake_driver)
  target_include_directories(fake_driver SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
  target_include_directories(driver_objects SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_sources(driver_objects PRIVATE driver/fake_runtime.cpp)
endif()

# The scheduler and its tests under ThreadSanitizer, for `make check-threads`. Their jobs are mocks,
# so the rest of the library need not be compiled again.
file(GLOB threaded_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     ../host/base/*.cpp ../host/schedule/*.cpp schedule/*.cpp)
add_executable(thread_sanitizer_tests EXCLUDE_FROM_ALL ${threaded_sources})
target_link_libraries(thread_sanitizer_tests PRIVATE tallywalk_test_support tallywalk)
target_compile_options(thread_sanitizer_tests PRIVATE -fsanitize=thread -g1 -UNDEBUG)
target_link_options(thread_sanitizer_tests PRIVATE -fsanitize=thread)
set_target_properties(thread_sanitizer_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
tallywalk_compile_by_folder(thread_sanitizer_tests)

# scripts/fuzz builds these with clang. They are listed here for the linter.
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cpp)
add_library(fuzz_objects OBJECT EXCLUDE_FROM_ALL ${fuzz_sources})
target_link_libraries(fuzz_objects PRIVATE tallywalk_private)

find_package(Python 3.11 COMPONENTS Interpreter)
if(Python_FOUND)
  add_test(NAME campaign COMMAND Python::Interpreter -B scripts/campaign.py $<TARGET_FILE:tallywalk_program> --count 350
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  add_test(NAME docs COMMAND Python::Interpreter -B scripts/check_docs.py ${PROJECT_BINARY_DIR}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endif()
