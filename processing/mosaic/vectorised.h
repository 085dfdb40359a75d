#pragma once

/// Compiles a function for AVX2 as well, and chooses when the program starts.
#define FCCD_VECTORISED [[gnu::target_clones("avx2", "default")]]
