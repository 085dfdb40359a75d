#pragma once

// For kernels that gain nothing from more targets than SSE2, AVX2 and AVX-512. It must come before Highway.
#define HWY_DISABLED_TARGETS                                                                   \
    (HWY_ALL_SVE | HWY_RVV | HWY_SCALAR | HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | \
     HWY_AVX3_SPR | HWY_AVX10_2)
