# Most of a build goes on parsing the same headers, so each folder's sources are compiled as one.
option(TALLYWALK_UNITY "Compile each folder's sources together" ON)

function(tallywalk_compile_by_folder target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    # Highway includes such a file again for each instruction set, so it stays alone.
    file(STRINGS ${source} dispatches REGEX "foreach_target")
    if(NOT dispatches)
      cmake_path(GET source PARENT_PATH folder)
      string(MAKE_C_IDENTIFIER "in_${folder}" group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    elseif(CMAKE_CXX_FLAGS MATCHES "-fsanitize=address")
      # These checks would keep every inlined vector on the stack, and one file would then take g++
      # many minutes. Memory accesses and arithmetic are still checked.
      set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS
        "-fno-sanitize-address-use-after-scope;-fno-sanitize=null,alignment,object-size,pointer-overflow,bounds")
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${TALLYWALK_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()
