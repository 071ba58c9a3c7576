# The `thread` preset builds just this, under ThreadSanitizer.
qpn_tests(threads qpn_api Threads::Threads)
