# The shared library qpn::qpn. It exports the layers that implement include/qpn, and hides all else.
add_library(qpn SHARED $<TARGET_OBJECTS:qpn_api> $<TARGET_OBJECTS:qpn_qbn>)
add_library(qpn::qpn ALIAS qpn)
target_include_directories(qpn INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(qpn INTERFACE cxx_std_20)
target_link_libraries(qpn PUBLIC Eigen3::Eigen PRIVATE qpn_api)
include(CheckLinkerFlag)
foreach(flag --exclude-libs,ALL --as-needed)
  string(MAKE_C_IDENTIFIER "QPN_LINKER_HAS${flag}" known)
  check_linker_flag(CXX LINKER:${flag} ${known})
  if(${known})
    target_link_options(qpn PRIVATE LINKER:${flag})
  endif()
endforeach()
set_target_properties(qpn PROPERTIES VERSION ${PROJECT_VERSION}
                                     SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
# conda's compiler tells programs where its libraries are, but does not tell other libraries.
set_target_properties(qpn PROPERTIES BUILD_RPATH $<TARGET_FILE_DIR:fmt::fmt>)
