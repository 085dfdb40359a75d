#pragma once

/// Compiles a function for AVX2 as well, and chooses when the program starts.
// Clang leaves out the inline functions that such a one calls. The choice comes before the thread sanitizer
// is ready, and so would crash.
#if defined(__clang__) || defined(__SANITIZE_THREAD__)
#define FCCD_VECTORISED_FOR(...)
#else
#define FCCD_VECTORISED_FOR(...) [[gnu::target_clones(__VA_ARGS__, "default")]]
#endif
#define FCCD_VECTORISED FCCD_VECTORISED_FOR("avx2")
