// DSDP prints its errors to standard output through these two. The programs and the shared library export
// ours, which take their place. Python loads the library privately, so its package puts them in front of
// DSDP.

extern "C" void DSDPError(const char* /*function*/, int /*line*/, const char* /*file*/) {}
extern "C" int DSDPFError(void* /*solver*/, const char* /*function*/, int /*line*/, const char* /*file*/,
                          const char* /*format*/, ...) {
  return 0;
}
