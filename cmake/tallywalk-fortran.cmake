# Defines tallywalk::fortran where Fortran is enabled. A compiled module suits one compiler alone,
# so it is built from `tallywalk_fortran_source` in the project that uses it.
get_property(tallywalk_languages GLOBAL PROPERTY ENABLED_LANGUAGES)
if(Fortran IN_LIST tallywalk_languages AND NOT TARGET tallywalk_fortran)
  add_library(tallywalk_fortran STATIC EXCLUDE_FROM_ALL ${tallywalk_fortran_source})
  add_library(tallywalk::fortran ALIAS tallywalk_fortran)
  set_target_properties(tallywalk_fortran PROPERTIES
    POSITION_INDEPENDENT_CODE ON Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/tallywalk_modules)
  target_include_directories(tallywalk_fortran PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/tallywalk_modules)
  target_link_libraries(tallywalk_fortran PUBLIC tallywalk::tallywalk)
endif()
