#include <fstream>
#include <map>

#include "processing/core/text.h"
#include "processing/io/xml.h"
#include "processing/laue/detector_image.h"

namespace fccd::laue {
namespace {

constexpr std::size_t header_bytes = 4100;

/// Princeton Instruments' format. Version 2 has its layout in the header, and version 3 in an XML footer.
class SpeFile : public ImageFile {
public:
    SpeFile(const std::filesystem::path& path, std::size_t region)
        : path_{path}, size_{std::filesystem::file_size(path)} {
        const std::string header = read_bytes(path, 0, header_bytes);
        require(header.size() == header_bytes, "is cut short");
        if (header_field<float>(header, 1992) >= 3) {
            read_footer(header_field<std::uint64_t>(header, 678), region);
        } else {
            require(region == 0, "has only region 0");
            read_header(header);
        }
        require(frames_ > 0 && columns_ > 0 && rows_ > 0 &&
                    offset_ + columns_ * rows_ * sample_bytes(type_) <= stride_,
                "has an impossible layout, so it is damaged");
        require(frames_ <= (size_ - header_bytes) / stride_, "is cut short");
    }

    [[nodiscard]] std::size_t frames() const override { return frames_; }

    void read(std::size_t frame, DetectorImage& image) override {
        image.reset(columns_, rows_);
        read_converted(type_, image.pixels(), [&](std::span<std::byte> samples) {
            std::ifstream file{path_, std::ios::binary};
            file.seekg(static_cast<std::streamoff>(header_bytes + frame * stride_ + offset_));
            file.read(reinterpret_cast<char*>(samples.data()), std::ssize(samples));
            require(frame < frames_ && file.good(), "is cut short");
        });
        apply_conventions(type_, image);
    }

private:
    void require(bool condition, std::string_view complaint) const {
        if (!condition) {
            throw InputError{"the SPE file {} {}", path_.string(), complaint};
        }
    }

    void read_header(std::string_view header) {
        using enum SampleType;
        const std::map<int, SampleType> types{{0, f32}, {1, i32}, {2, i16}, {3, u16},
                                              {5, f64}, {6, u8},  {8, u32}};
        const auto type = types.find(header_field<std::int16_t>(header, 108));
        require(type != types.end(), "has an unknown type of pixel");
        type_ = type->second;
        columns_ = header_field<std::uint16_t>(header, 42);
        rows_ = header_field<std::uint16_t>(header, 656);
        frames_ = header_field<std::uint32_t>(header, 1446);
        stride_ = columns_ * rows_ * sample_bytes(type_);
    }

    void read_footer(std::uint64_t offset, std::size_t region) {
        require(offset >= header_bytes && offset < size_ && size_ - offset < 64 * mebibyte,
                "lacks its XML footer, so it is cut short or damaged");
        const XmlNode document = parse_xml({path_, read_bytes(path_, offset, size_ - offset)});
        const XmlNode& frame = document["SpeFormat"]["DataFormat"]["DataBlock"];
        const auto number = [](const XmlNode& node) -> std::size_t {
            constexpr std::uint32_t largest = 1U << 30U;
            return std::min(parse_number<std::uint32_t>(node.text).value_or(0), largest);
        };
        const std::map<std::string, SampleType> types{{"MonochromeUnsigned16", SampleType::u16},
                                                      {"MonochromeUnsigned32", SampleType::u32},
                                                      {"MonochromeFloating32", SampleType::f32}};
        const auto type = types.find(frame["pixelFormat"].text);
        require(type != types.end(), "has an unknown type of pixel");
        type_ = type->second;
        frames_ = number(frame["count"]);
        stride_ = number(frame["stride"]);
        std::size_t regions = 0;
        for (const XmlNode& block : frame.children) {
            if (block["type"].text == "Region" && regions++ == region) {
                columns_ = number(block["width"]);
                rows_ = number(block["height"]);
                return;
            }
            offset_ += number(block["stride"]);
        }
        require(false, std::format("has {} regions, counted from 0. Choose another --region", regions));
    }

    std::filesystem::path path_;
    std::uint64_t size_;
    SampleType type_ = SampleType::u16;
    std::size_t columns_ = 0;
    std::size_t rows_ = 0;
    std::size_t frames_ = 0;
    /// From one frame to the next, and from the start of a frame to the region.
    std::size_t stride_ = 0;
    std::size_t offset_ = 0;
};

}  // namespace

std::unique_ptr<ImageFile> open_spe(const std::filesystem::path& path, std::size_t region) {
    return std::make_unique<SpeFile>(path, region);
}

}  // namespace fccd::laue
