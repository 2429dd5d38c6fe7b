# Finds the libraries that a static tallywalk links, both for its own build and for its users'.
set(tallywalk_linked fmt::fmt hwy::hwy hwy::hwy_contrib OpenMP::OpenMP_CXX tallywalk::csv
                     tomlplusplus::tomlplusplus)
find_package(fmt REQUIRED)
find_package(hwy 1.0.3 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(tomlplusplus REQUIRED)

if(NOT TARGET tallywalk::csv)
  find_library(TALLYWALK_CSV_LIBRARY csv REQUIRED)
  add_library(tallywalk::csv UNKNOWN IMPORTED)
  set_target_properties(tallywalk::csv PROPERTIES IMPORTED_LOCATION ${TALLYWALK_CSV_LIBRARY})
endif()

if(TALLYWALK_SBML)
  list(APPEND tallywalk_linked tallywalk::sbml)
  if(NOT TARGET tallywalk::sbml)
    find_library(TALLYWALK_SBML_LIBRARY sbml REQUIRED)
    add_library(tallywalk::sbml UNKNOWN IMPORTED)
    set_target_properties(tallywalk::sbml PROPERTIES IMPORTED_LOCATION ${TALLYWALK_SBML_LIBRARY})
  endif()
endif()
