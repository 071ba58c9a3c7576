# cmake -DLAYERS=a;b -DFILES=x.cpp;y.hpp -P CheckIncludes.cmake
#
# Fails if a file includes a header of any other layer. Include paths cannot enforce this, as they must also reach what
# the allowed headers include in their turn. The public headers, under qpn/, are open to all.
cmake_minimum_required(VERSION 3.25)

foreach(file IN LISTS FILES)
  file(STRINGS ${file} includes ENCODING UTF-8 REGEX "^ *# *include *[\"<][^\">]*/")
  foreach(include IN LISTS includes)
    string(REGEX REPLACE "^[^\"<]*[\"<]([^/]*)/.*" "\\1" layer "${include}")
    if(NOT layer IN_LIST LAYERS AND IS_DIRECTORY ${CMAKE_CURRENT_LIST_DIR}/../src/${layer})
      message(SEND_ERROR "${file} has `${include}`, but its layer does not list ${layer} under USES")
    endif()
  endforeach()
endforeach()
