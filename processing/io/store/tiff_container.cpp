#include <fcntl.h>
#include <tiff.h>
#include <unistd.h>

#include <map>
#include <utility>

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

/// A directory's fields by their tags, as BigTIFF stores them on a little-endian host.
class Directory {
public:
    template <typename T>
    void set(std::uint16_t tag, TIFFDataType type, std::span<const T> values) {
        const auto bytes = std::as_bytes(values);
        fields_[tag] = {static_cast<std::uint16_t>(type), values.size(), {bytes.begin(), bytes.end()}};
    }

    /// For that place in the file. Values that do not fit their entry follow it.
    [[nodiscard]] Buffer encode(std::uint64_t offset, bool has_next) const {
        Buffer entries;
        Buffer values;
        const std::uint64_t values_offset = offset + 16 + 20 * fields_.size();
        entries.append(bytes_of(fields_.size()));
        for (const auto& [tag, field] : fields_) {
            std::uint64_t value = 0;
            if (field.bytes.size() <= sizeof value) {
                std::memcpy(&value, field.bytes.data(), field.bytes.size());
            } else {
                value = values_offset + values.size();
                values.append(field.bytes);
                values.append(bytes_of(std::uint8_t{}).first(field.bytes.size() % 2));
            }
            entries.append(bytes_of(std::array{tag, field.type}));
            entries.append(bytes_of(std::array{field.count, value}));
        }
        entries.append(bytes_of(has_next ? values_offset + values.size() : 0));
        entries.append(values.bytes());
        return entries;
    }

private:
    struct Field {
        std::uint16_t type;
        std::uint64_t count;
        std::vector<std::byte> bytes;
    };

    std::map<std::uint16_t, Field> fields_;
};

/// Tiles go into the file as they come, and the directories after them. libtiff takes only one plane's tiles
/// at a time, so with it all the others would be written twice.
class TiffContainer : public Container {
public:
    explicit TiffContainer(const PyramidPlan& plan)
        : plan_{plan},
          output_{plan.options.path, plan.options.overwrite},
          descriptor_{::open(output_.working_path().c_str(), O_WRONLY | O_CLOEXEC)} {
        require(descriptor_ >= 0);
        for (const Level& level : plan.levels) {
            offsets_.emplace_back(level.grid().samples());
            sizes_.emplace_back(level.grid().samples());
        }
    }
    ~TiffContainer() override { ::close(descriptor_); }
    TiffContainer(const TiffContainer&) = delete;
    TiffContainer& operator=(const TiffContainer&) = delete;

    void put(const ChunkId& id, std::span<const std::byte> packed) override {
        const std::size_t tile = plan_.levels[id.level].grid().offset_of(id.place);
        offsets_[id.level].at(tile) = append(packed);
        sizes_[id.level].at(tile) = packed.size();
        // The disk starts on it now, so that `finish` has little to wait for.
        if (const std::uint64_t unsent = end_ - sent_; unsent >= 4 * mebibyte) {
            ::sync_file_range(descriptor_, static_cast<off_t>(sent_),
                              static_cast<off_t>(unsent / 4096 * 4096), SYNC_FILE_RANGE_WRITE);
            sent_ += unsent / 4096 * 4096;
        }
    }

    void finish(std::span<const Limits> /*windows*/) override {
        end_ += end_ % 2;
        const std::size_t planes = plan_.layout.shape.planes();
        std::vector<std::vector<std::uint64_t>> smaller(planes);
        for (std::size_t level = 1; level < plan_.levels.size(); ++level) {
            for (std::size_t plane = 0; plane < planes; ++plane) {
                smaller[plane].push_back(append(directory_of(plane, level).encode(end_, false).bytes()));
            }
        }
        const std::uint64_t first = end_;
        for (std::size_t plane = 0; plane < planes; ++plane) {
            Directory directory = directory_of(plane, 0);
            if (plane == 0) {
                const std::string xml = ome_xml(plan_.layout);
                directory.set(TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, std::span{xml.c_str(), xml.size() + 1});
            }
            if (!smaller[plane].empty()) {
                directory.set<std::uint64_t>(TIFFTAG_SUBIFD, TIFF_IFD8, smaller[plane]);
            }
            append(directory.encode(end_, plane + 1 < planes).bytes());
        }
        write_at(0, bytes_of(TIFFHeaderBig{TIFF_LITTLEENDIAN, TIFF_VERSION_BIG, sizeof first, 0, first}));
        output_.finish();
    }

private:
    void require(bool done) const {
        if (!done) {
            throw Error{"cannot write {}: {}. Check that the disk has free space", output_.path().string(),
                        errno_text()};
        }
    }

    void write_at(std::uint64_t offset, std::span<const std::byte> bytes) const {
        for (std::size_t done = 0; done < bytes.size();) {
            const ssize_t written =
                ::pwrite(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
            require(written > 0);
            done += written;
        }
    }

    std::uint64_t append(std::span<const std::byte> bytes) {
        write_at(end_, bytes);
        return std::exchange(end_, end_ + bytes.size());
    }

    [[nodiscard]] Directory directory_of(std::size_t plane, std::size_t index) const {
        const Level& level = plan_.levels[index];
        const SampleType type = plan_.layout.type;
        const int integer_format = std::to_underlying(type) % 2 == 0 ? SAMPLEFORMAT_UINT : SAMPLEFORMAT_INT;
        using Values = std::initializer_list<std::pair<std::uint16_t, std::size_t>>;
        Directory directory;
        for (const auto& [tag, value] : Values{{TIFFTAG_SUBFILETYPE, index > 0 ? FILETYPE_REDUCEDIMAGE : 0},
                                               {TIFFTAG_IMAGEWIDTH, level.shape.x},
                                               {TIFFTAG_IMAGELENGTH, level.shape.y},
                                               {TIFFTAG_TILEWIDTH, level.chunk.x},
                                               {TIFFTAG_TILELENGTH, level.chunk.y}}) {
            directory.set<std::uint32_t>(tag, TIFF_LONG, std::array{static_cast<std::uint32_t>(value)});
        }
        for (const auto& [tag, value] :
             Values{{TIFFTAG_BITSPERSAMPLE, 8 * sample_bytes(type)},
                    {TIFFTAG_SAMPLEFORMAT, type >= SampleType::f32 ? SAMPLEFORMAT_IEEEFP : integer_format},
                    {TIFFTAG_SAMPLESPERPIXEL, 1},
                    {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK},
                    {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
                    {TIFFTAG_COMPRESSION,
                     plan_.codec == Codec::zlib ? COMPRESSION_ADOBE_DEFLATE : COMPRESSION_NONE}}) {
            directory.set<std::uint16_t>(tag, TIFF_SHORT, std::array{static_cast<std::uint16_t>(value)});
        }
        const std::size_t tiles = level.grid().x * level.grid().y;
        directory.set(TIFFTAG_TILEOFFSETS, TIFF_LONG8,
                      std::span{offsets_[index]}.subspan(plane * tiles, tiles));
        directory.set(TIFFTAG_TILEBYTECOUNTS, TIFF_LONG8,
                      std::span{sizes_[index]}.subspan(plane * tiles, tiles));
        return directory;
    }

    const PyramidPlan& plan_;
    OutputFile output_;
    int descriptor_;
    std::uint64_t end_ = sizeof(TIFFHeaderBig);
    std::uint64_t sent_ = 0;
    /// Of each level's tiles.
    std::vector<std::vector<std::uint64_t>> offsets_;
    std::vector<std::vector<std::uint64_t>> sizes_;
};

}  // namespace

std::unique_ptr<Container> create_ome_tiff(const PyramidPlan& plan) {
    return std::make_unique<TiffContainer>(plan);
}

}  // namespace fccd
