# The archive starts several times faster than the shared library, and lets us keep its threads from starting.
find_library(OPENBLAS_LIBRARY NAMES libopenblas.a openblas REQUIRED)
find_path(OPENBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas REQUIRED)

qpn_layer(tensor USES base PRIVATE TBB::tbb ${OPENBLAS_LIBRARY} Threads::Threads)
target_include_directories(qpn_tensor SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIR})
# Entries are finite, so complex products need no check for NaN.
target_compile_options(qpn_tensor PRIVATE -ffp-contract=fast
                                          $<$<AND:$<CXX_COMPILER_ID:GNU>,$<NOT:$<CONFIG:Debug>>>:-fcx-limited-range>)
