cmake_minimum_required(VERSION 3.25)
project(qpn VERSION 0.2.0 DESCRIPTION "Typed quantum Bayesian networks" LANGUAGES CXX)

option(QPN_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(QPN_BENCHMARKS "Build the benchmarks of the kernels and the C++ library" OFF)
option(QPN_FUZZ "Build the fuzzer, which needs Clang" OFF)
option(QPN_UNITY "Compile each layer as one file" ON)
option(QPN_WERROR "Treat warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# The same objects make the command and the shared library.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(CMAKE_EXECUTABLE_FORMAT STREQUAL ELF)
  add_compile_options(-fno-semantic-interposition)
endif()

include(cmake/Dependencies.cmake)
include(cmake/Antlr.cmake)
include(cmake/Layers.cmake)

# A project that embeds qpn builds only what it links.
if(NOT PROJECT_IS_TOP_LEVEL)
  set(on_demand EXCLUDE_FROM_ALL)
endif()

# A layer names the layers that it uses, so their order here does not matter.
file(GLOB layer_lists CONFIGURE_DEPENDS src/*/CMakeLists.txt)
foreach(layer_list IN LISTS layer_lists)
  cmake_path(GET layer_list PARENT_PATH layer_folder)
  add_subdirectory(${layer_folder} ${on_demand})
endforeach()
include(cmake/Library.cmake)

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(packaging)
endif()

if(QPN_BENCHMARKS)
  add_subdirectory(bench)
endif()

if(QPN_TESTS)
  enable_testing()
  add_subdirectory(fuzz)
  add_subdirectory(tests)
endif()
