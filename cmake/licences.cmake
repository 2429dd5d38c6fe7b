# Installs in `folder` the licence texts of the libraries whose code is compiled into tallywalk, and
# of the Debian packages that follow. Packages and wheels are made on Debian, which has those texts.
function(tallywalk_install_licences folder)
  foreach(package libboost-dev libeigen3-dev libfmt-dev libhwy-dev libtomlplusplus-dev
                  nlohmann-json3-dev tao-pegtl-dev ${ARGN})
    string(REGEX REPLACE "-dev$" "" name ${package})
    # Boost's text comes with the package of its version.
    string(REPLACE libboost libboost${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR} package ${package})
    if(EXISTS /usr/share/doc/${package}/copyright)
      install(FILES /usr/share/doc/${package}/copyright DESTINATION ${folder} RENAME ${name}.txt)
      # Debian keeps the long licences in one place, and refers to them.
      file(READ /usr/share/doc/${package}/copyright text)
      string(REGEX MATCHALL "/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]" common "${text}")
      list(APPEND shared_texts ${common})
    endif()
  endforeach()
  if(TALLYWALK_CUDA)
    file(GLOB cuda_texts ${CUDAToolkit_BIN_DIR}/../EULA.txt
         ${CUDAToolkit_BIN_DIR}/../dist-info/nvidia_cuda_runtime*/licenses/*)
    foreach(text IN LISTS cuda_texts)
      install(FILES ${text} DESTINATION ${folder} RENAME cuda.txt)
    endforeach()
  endif()
  foreach(text IN LISTS shared_texts)
    file(REAL_PATH ${text} text)
    install(FILES ${text} DESTINATION ${folder}/common-licenses OPTIONAL)
  endforeach()
endfunction()
