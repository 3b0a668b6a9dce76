// AVX-512 with VNNI.
#include "tiles_vnni.h"
// after the tiles, which it calls
#include "kernel_body.h"

const nmtkit::Kernel nmtkit::kAvx512Vnni = kernel_named("avx512-vnni");
