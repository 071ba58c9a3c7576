find_package(fmt 9 REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(FastFloat REQUIRED)
find_package(TBB REQUIRED)
find_package(Threads REQUIRED)

# qpn_find_library(VARIABLE name [find_library option...])
#
# Sets VARIABLE to what a target links to get this library. Programs get its archive, if it has one, because
# each shared library adds to the time that they take to start. Our own shared library gets the shared one,
# because archives are not always position-independent.
function(qpn_find_library variable name)
  find_library(${variable}_SHARED ${name} ${ARGN} REQUIRED)
  cmake_path(REPLACE_EXTENSION ${variable}_SHARED LAST_ONLY .a OUTPUT_VARIABLE archive)
  if(NOT EXISTS ${archive})
    set(archive ${${variable}_SHARED})
  endif()
  set(${variable} "$<IF:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>,${archive},${${variable}_SHARED}>" PARENT_SCOPE)
endfunction()

# qpn_import_library(name header) makes the target NAME::library.
function(qpn_import_library name header)
  string(TOUPPER ${name} upper)
  find_path(${upper}_INCLUDE_DIR ${header} REQUIRED)
  qpn_find_library(${upper}_LIBRARY ${name})
  add_library(${name}::library INTERFACE IMPORTED)
  target_include_directories(${name}::library INTERFACE ${${upper}_INCLUDE_DIR})
  target_link_libraries(${name}::library INTERFACE ${${upper}_LIBRARY})
endfunction()

qpn_import_library(pugixml pugixml.hpp)
qpn_import_library(z zlib.h)

# qpn_lazy_library(name header [folder]) makes the target name::lazy, for a library that is loaded when it is first
# needed. The target links nothing. It gives the header, and the name to load as QPN_NAME_LIBRARY.
function(qpn_lazy_library name header)
  string(TOUPPER ${name} upper)
  find_path(${upper}_INCLUDE_DIR ${header} PATH_SUFFIXES ${ARGN} REQUIRED)
  find_library(${upper}_SHARED ${name} REQUIRED)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${${upper}_SHARED} OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX REPLACE ".*SONAME +([^\n]+).*" "\\1" soname "${headers}")
  cmake_path(GET ${upper}_SHARED PARENT_PATH place)
  add_library(${name}::lazy INTERFACE IMPORTED)
  target_include_directories(${name}::lazy INTERFACE ${${upper}_INCLUDE_DIR})
  target_compile_definitions(${name}::lazy INTERFACE QPN_${upper}_LIBRARY="${soname}")
  if(NOT place MATCHES "^(/usr)?/lib")
    target_link_options(${name}::lazy INTERFACE LINKER:-rpath,${place})
    # An installation bundles it.
    add_library(${name}::runtime SHARED IMPORTED)
    set_target_properties(${name}::runtime PROPERTIES IMPORTED_LOCATION ${place}/${soname} IMPORTED_SONAME ${soname})
  endif()
endfunction()

qpn_lazy_library(edit histedit.h)
qpn_lazy_library(nlopt nlopt.h)
qpn_lazy_library(Clp Clp_C_Interface.h coin)
qpn_lazy_library(dsdp dsdp5.h dsdp)
# These two print DSDP's errors to standard output, unless it finds ours first.
include(CheckLinkerFlag)
set(dsdp_exports LINKER:--export-dynamic-symbol=DSDPError,--export-dynamic-symbol=DSDPFError)
check_linker_flag(CXX ${dsdp_exports} QPN_LINKER_EXPORTS_SYMBOLS)
if(QPN_LINKER_EXPORTS_SYMBOLS)
  target_link_options(dsdp::lazy INTERFACE ${dsdp_exports})
endif()
