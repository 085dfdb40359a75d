#include "processing/io/store/codecs.h"

#include <blosc.h>
#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#define ZSTD_STATIC_LINKING_ONLY  // for the name of one parameter
#include <zstd.h>

#include <algorithm>
#include <vector>

#include "processing/core/error.h"

namespace fccd {
namespace {

template <auto release>
constexpr auto owned = [](auto* state) {
    return std::unique_ptr<std::remove_pointer_t<decltype(state)>, decltype(release)>{state, release};
};

/// ISA-L, as libdeflate's fastest level takes several times as long on noise. 0 if it failed.
std::size_t deflate(std::span<const std::byte> bytes, std::span<std::byte> room) {
    thread_local std::vector<std::uint8_t> scratch(ISAL_DEF_LVL1_DEFAULT);
    thread_local const auto stream = std::make_unique<isal_zstream>();
    isal_deflate_stateless_init(stream.get());
    stream->level = 1;
    stream->level_buf = scratch.data();
    stream->level_buf_size = scratch.size();
    stream->gzip_flag = IGZIP_ZLIB;
    stream->end_of_stream = 1;
    stream->next_in = const_cast<std::uint8_t*>(view_as<const std::uint8_t>(bytes).data());
    stream->avail_in = bytes.size();
    stream->next_out = view_as<std::uint8_t>(room).data();
    stream->avail_out = room.size();
    return isal_deflate_stateless(stream.get()) == COMP_OK ? stream->total_out : 0;
}

}  // namespace

void pack(Codec codec, std::span<const std::byte> bytes, Buffer& packed, bool hasty) {
    if (codec == Codec::none) {
        packed.append(bytes);
        return;
    }
    const std::size_t start = packed.size();
    packed.resize(start + std::max(ZSTD_compressBound(bytes.size()),
                                   libdeflate_zlib_compress_bound(nullptr, bytes.size())));
    const std::span<std::byte> room = packed.bytes().subspan(start);
    std::size_t size = 0;
    if (codec == Codec::zstd) {
        thread_local const auto state = owned<ZSTD_freeCCtx>(ZSTD_createCCtx());
        ZSTD_CCtx_setParameter(state.get(), ZSTD_c_compressionLevel, hasty ? -64 : 1);
        ZSTD_CCtx_setParameter(state.get(), ZSTD_c_literalCompressionMode, ZSTD_ps_enable);
        // Noise is stored almost as it is, so without a checksum most damage would pass for data.
        ZSTD_CCtx_setParameter(state.get(), ZSTD_c_checksumFlag, 1);
        size = ZSTD_compress2(state.get(), room.data(), room.size(), bytes.data(), bytes.size());
    } else if (codec == Codec::zlib) {
        size = deflate(bytes, room);
    }
    if (size == 0 || size > room.size()) {
        throw Error{"a chunk could not be compressed. Check that memory has not run out"};
    }
    packed.resize(start + size);
}

bool unpack(Codec codec, std::span<const std::byte> packed, std::span<std::byte> bytes) {
    if (codec == Codec::zstd) {
        thread_local const auto state = owned<ZSTD_freeDCtx>(ZSTD_createDCtx());
        return ZSTD_decompressDCtx(state.get(), bytes.data(), bytes.size(), packed.data(), packed.size()) ==
               bytes.size();
    }
    if (codec == Codec::blosc) {
        std::size_t size = 0;
        return blosc_cbuffer_validate(packed.data(), packed.size(), &size) == 0 && size == bytes.size() &&
               blosc_decompress_ctx(packed.data(), bytes.data(), size, 1) == std::ssize(bytes);
    }
    if (codec != Codec::none) {
        thread_local const auto state = owned<libdeflate_free_decompressor>(libdeflate_alloc_decompressor());
        return (codec == Codec::zlib ? libdeflate_zlib_decompress : libdeflate_gzip_decompress)(
                   state.get(), packed.data(), packed.size(), bytes.data(), bytes.size(), nullptr) ==
               LIBDEFLATE_SUCCESS;
    }
    if (packed.size() == bytes.size()) {
        std::ranges::copy(packed, bytes.begin());
    }
    return packed.size() == bytes.size();
}

}  // namespace fccd
