# The extension module, which uses only the public library. tools/backend.py builds that first, in QPN_BUILD.
cmake_minimum_required(VERSION 3.25)
project(qpn_python LANGUAGES CXX)

set(QPN_BUILD $ENV{QPN_BUILD} CACHE PATH "The build folder that has libqpn.so and qpnc")
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS src/module.cpp)
target_compile_features(_core PRIVATE cxx_std_20)
target_compile_options(_core PRIVATE -Wall -Wextra -Wno-missing-field-initializers)
target_include_directories(_core PRIVATE ../include)
target_link_libraries(_core PRIVATE ${QPN_BUILD}/libqpn.so Eigen3::Eigen)

add_library(dsdp_errors MODULE ../src/api/dsdp_errors.cpp)

install(TARGETS _core dsdp_errors DESTINATION qpn)
install(FILES _qpnc.py DESTINATION .)
install(CODE "execute_process(COMMAND \"${Python_EXECUTABLE}\" \"${PROJECT_SOURCE_DIR}/tools/bundle.py\" \"${QPN_BUILD}\"
                                      \"\${CMAKE_INSTALL_PREFIX}/qpn\" COMMAND_ERROR_IS_FATAL ANY)")
