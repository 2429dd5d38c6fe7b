# The module tallywalk._core. Outside pip, the build folder's python/ holds the whole package.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS core/*.cpp)
nanobind_add_module(tallywalk_python NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
target_link_libraries(tallywalk_python PRIVATE tallywalk tallywalk_private)
target_link_options(tallywalk_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(tallywalk_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY tallywalk)

if(SKBUILD)
  install(TARGETS tallywalk_python LIBRARY DESTINATION tallywalk)
  tallywalk_install_licences(tallywalk/licenses BUNDLED tallywalk_python)
  file(GLOB nanobind_licence ${nanobind_ROOT}/../../nanobind-*.dist-info/licenses/LICENSE)
  install(FILES ${nanobind_licence} DESTINATION tallywalk/licenses RENAME nanobind.txt)
else()
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} tallywalk/*.py*)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/tallywalk)
  foreach(file IN LISTS files)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${CMAKE_CURRENT_BINARY_DIR}/${file} SYMBOLIC)
  endforeach()
endif()

if(TALLYWALK_TESTS)
  add_test(NAME python COMMAND ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(python PROPERTIES LABELS python ENVIRONMENT
    "PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR};TALLYWALK_PROGRAM=${PROJECT_BINARY_DIR}/tallywalk")
endif()
