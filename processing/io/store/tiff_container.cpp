#include <tiffio.h>

#include <fstream>
#include <map>

#include "processing/core/error.h"
#include "processing/io/output_file.h"
#include "processing/io/store/container.h"
#include "processing/io/xml.h"

namespace fccd {
namespace {

std::string ome_xml(const ImageLayout& layout) {
    constexpr auto types = std::to_array<std::string_view>(
        {"uint8", "int8", "uint16", "int16", "uint32", "int32", "", "", "float", "double"});
    const Extent& shape = layout.shape;
    std::string sizes;
    for (std::size_t axis = 0; axis < layout.voxel_um.size(); ++axis) {
        sizes += layout.voxel_um.at(axis) > 0
                     ? std::format(R"( PhysicalSize{}="{}")", std::string_view{"ZYX"}[axis],
                                   layout.voxel_um.at(axis))
                     : "";
    }
    std::string channels;
    for (std::size_t channel = 0; channel < shape.c; ++channel) {
        const bool named = channel < layout.channel_names.size() && !layout.channel_names[channel].empty();
        channels +=
            std::format(R"(<Channel ID="Channel:0:{}"{} SamplesPerPixel="1"/>)", channel,
                        named ? std::format(R"( Name="{}")", escape_xml(layout.channel_names[channel])) : "");
    }
    return std::format(
        R"(<?xml version="1.0" encoding="UTF-8"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" Creator="fccd {}">)"
        R"(<Image ID="Image:0"><Description>{}</Description><Pixels ID="Pixels:0" DimensionOrder="XYZCT" Type="{}" SizeX="{}" )"
        R"(SizeY="{}" SizeZ="{}" SizeC="{}" SizeT="{}"{}>{}<TiffData IFD="0" PlaneCount="{}"/></Pixels></Image></OME>)",
        FCCD_VERSION, escape_xml(layout.notes), types.at(std::to_underlying(layout.type)), shape.x, shape.y,
        shape.z, shape.c, shape.t, sizes, channels, shape.planes());
}

/// libtiff writes one directory after another: a plane, and then each of its smaller levels. Chunks that come
/// before their directory's turn wait in a file.
class TiffContainer : public Container {
public:
    explicit TiffContainer(const PyramidPlan& plan)
        : plan_{plan}, output_{plan.options.path, plan.options.overwrite}, tiff_{nullptr, TIFFClose} {
        TIFFSetErrorHandler(nullptr);
        tiff_.reset(TIFFOpen(output_.working_path().c_str(), "w8"));
        const std::string waiting_room = output_.working_path().string() + ".levels";
        spool_.open(waiting_room, std::ios::in | std::ios::out | std::ios::binary | std::ios::trunc);
        require(tiff_ && spool_.is_open());
        std::filesystem::remove(waiting_room);
        start_directory();
    }

    void put(const ChunkId& id, std::span<const std::byte> packed) override {
        const Extent grid = plan_.levels[id.level].grid();
        const std::size_t offset = grid.offset_of(id.place);
        const std::size_t directory = offset / (grid.x * grid.y) * plan_.levels.size() + id.level;
        const auto tile = static_cast<std::uint32_t>(offset % (grid.x * grid.y));
        if (directory != directory_) {
            waiting_[directory].push_back({tile, spool_end_, packed.size()});
            require(!spool_.seekp(spool_end_)
                         .write(reinterpret_cast<const char*>(packed.data()), std::ssize(packed))
                         .fail());
            spool_end_ += std::ssize(packed);
            return;
        }
        write_tile(tile, packed);
        while (tiles_left_ == 0 && directory_ < directories()) {
            next_directory();
        }
    }

    void finish(std::span<const Limits> /*windows*/) override {
        require(TIFFFlush(tiff_.get()) != 0);
        tiff_.reset();
        output_.finish();
    }

private:
    struct Waiting {
        std::uint32_t tile;
        std::streamoff offset;
        std::size_t size;
    };

    [[nodiscard]] std::size_t directories() const {
        return plan_.layout.shape.planes() * plan_.levels.size();
    }

    void require(bool done) const {
        if (!done) {
            throw Error{"cannot write {}: {}. Check that the disk has free space", output_.path().string(),
                        errno_text()};
        }
    }

    void start_directory() {
        TIFF* const file = tiff_.get();
        const std::size_t index = directory_ % plan_.levels.size();
        const Level& level = plan_.levels[index];
        const SampleType type = plan_.layout.type;
        const int integer_format = std::to_underlying(type) % 2 == 0 ? SAMPLEFORMAT_UINT : SAMPLEFORMAT_INT;
        for (const auto& [tag, value] : std::initializer_list<std::pair<std::uint32_t, std::size_t>>{
                 {TIFFTAG_SUBFILETYPE, index > 0 ? FILETYPE_REDUCEDIMAGE : 0},
                 {TIFFTAG_IMAGEWIDTH, level.shape.x},
                 {TIFFTAG_IMAGELENGTH, level.shape.y},
                 {TIFFTAG_TILEWIDTH, level.chunk.x},
                 {TIFFTAG_TILELENGTH, level.chunk.y},
                 {TIFFTAG_BITSPERSAMPLE, 8 * sample_bytes(type)},
                 {TIFFTAG_SAMPLEFORMAT, type >= SampleType::f32 ? SAMPLEFORMAT_IEEEFP : integer_format},
                 {TIFFTAG_SAMPLESPERPIXEL, 1},
                 {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK},
                 {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
                 {TIFFTAG_COMPRESSION,
                  plan_.codec == Codec::zlib ? COMPRESSION_ADOBE_DEFLATE : COMPRESSION_NONE}}) {
            TIFFSetField(file, tag, static_cast<std::uint32_t>(value));
        }
        if (directory_ == 0) {
            TIFFSetField(file, TIFFTAG_IMAGEDESCRIPTION, ome_xml(plan_.layout).c_str());
        }
        // libtiff then takes the next directories for these, and fills in where they are.
        if (std::vector<std::uint64_t> smaller(plan_.levels.size() - 1); index == 0 && !smaller.empty()) {
            TIFFSetField(file, TIFFTAG_SUBIFD, static_cast<std::uint16_t>(smaller.size()), smaller.data());
        }
        tiles_left_ = level.grid().x * level.grid().y;
    }

    void write_tile(std::uint32_t tile, std::span<const std::byte> packed) {
        require(TIFFWriteRawTile(tiff_.get(), tile, const_cast<std::byte*>(packed.data()),
                                 std::ssize(packed)) == std::ssize(packed));
        --tiles_left_;
    }

    void next_directory() {
        require(TIFFWriteDirectory(tiff_.get()) != 0);
        if (++directory_ == directories()) {
            return;
        }
        start_directory();
        std::vector<char> packed;
        for (const Waiting& each : waiting_[directory_]) {
            packed.resize(each.size);
            require(!spool_.seekg(each.offset).read(packed.data(), std::ssize(packed)).fail());
            write_tile(each.tile, std::as_bytes(std::span{packed}));
        }
        waiting_.erase(directory_);
        spool_end_ = waiting_.empty() ? 0 : spool_end_;
    }

    const PyramidPlan& plan_;
    OutputFile output_;
    std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_;
    std::size_t directory_ = 0;
    std::size_t tiles_left_ = 0;
    std::fstream spool_;
    std::streamoff spool_end_ = 0;
    std::map<std::size_t, std::vector<Waiting>> waiting_;
};

}  // namespace

std::unique_ptr<Container> create_ome_tiff(const PyramidPlan& plan) {
    return std::make_unique<TiffContainer>(plan);
}

}  // namespace fccd
