#pragma once

#include <cstdint>
#include <span>

#include "processing/core/buffer.h"

namespace fccd {

enum class Codec : std::uint8_t { none, zstd, zlib, gzip, blosc };

/// Appends `bytes`, packed as fast as the codec can. Only none, zstd and zlib are written. If `hasty`, zstd
/// looks only for long repeats, which on filtered volumes is twice as fast and 4% larger.
void pack(Codec codec, std::span<const std::byte> bytes, Buffer& packed, bool hasty);
/// False unless `packed` is sound, and fills `bytes` exactly.
[[nodiscard]] bool unpack(Codec codec, std::span<const std::byte> packed, std::span<std::byte> bytes);

}  // namespace fccd
