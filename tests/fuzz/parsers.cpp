#include "tests/fuzz/parsers.h"

#include <libdeflate.h>

#include <bit>
#include <fstream>
#include <ranges>

#include "daemon/control/camera_file.h"
#include "daemon/input/capture_reader.h"
#include "daemon/wire/assembler.h"
#include "processing/core/text.h"
#include "processing/fastccd/reduction_stage.h"
#include "processing/io/raster.h"
#include "processing/io/store/image_store.h"
#include "processing/laue/detector_image.h"
#include "processing/laue/geometry_file.h"
#include "processing/laue/peak_file.h"
#include "processing/laue/phase.h"
#include "processing/laue/scan_layout.h"
#include "processing/mosaic/tile_list.h"
#include "processing/mosaic/tile_map.h"
#include "processing/warp/landmarks.h"
#include "processing/xpcs/imm.h"

namespace fccd::test {
namespace {

using Path = std::filesystem::path;

constexpr std::size_t most_frames = 4;

void attempt(const auto& read) {
    try {
        read();
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): that is the right answer to bad input
    }
}

Settings settings_with(std::string_view command, std::string_view name, const Path& file) {
    Settings settings{command};
    settings.set(name, file.string());
    return settings;
}

/// Descrambles each frame, and insists on their order.
class CheckingFeed : public Feed {
public:
    explicit CheckingFeed(const Geometry& geometry) : stage_{geometry, {.storage = Storage::raw}, nullptr} {}

    Lease acquire() override { return pool_.acquire(); }
    Lease try_acquire() override { return pool_.acquire(); }
    void submit(Lease item) override {
        const std::uint64_t index = from_bytes<FrameHeader>(item->bytes()).index;
        if (index < std::exchange(next_, index + 1)) {
            throw std::logic_error{"frames are out of order"};
        }
        stage_.process(item->bytes(), *pool_.acquire());
    }
    void report(std::span<const std::byte> /*status*/) override {}
    [[nodiscard]] double fill() const override { return 0; }
    [[nodiscard]] bool stop_requested() const override { return false; }

private:
    ReductionStage stage_;
    BufferPool pool_;
    std::uint64_t next_ = 0;
};

void read_packets(const Path& file) {
    const FrameFormat format{Geometry{960, 4}};
    CheckingFeed feed{format.geometry()};
    Assembler assembler{format, {}, feed};
    CaptureReader capture{file};
    while (!assembler.done() && capture.read([&](const Datagram& datagram) { assembler.add(datagram); })) {
    }
    assembler.close_open_frames();
    assembler.check_length();
}

void read_camera_file(const Path& file) {
    attempt([&] { const CameraFile timing{file, CameraFile::Kind::timing}; });
    attempt([&] { const CameraFile fcric{file, CameraFile::Kind::fcric}; });
    attempt([&] { std::ignore = Bias::load(file).writes(); });
    std::ignore = load_firmware(file);
}

void read_imm(const Path& file) {
    const auto source = xpcs::open_imm(file);
    const std::size_t pixels = source->description().shape.pixels();
    for (std::size_t i = 0; i < std::min(source->frames(), most_frames); ++i) {
        if (std::ranges::any_of(source->read(i).index,
                                [&](std::uint32_t index) { return index >= pixels; })) {
            throw std::logic_error{"a pixel is outside the frame"};
        }
    }
}

void read_spe(const Path& file) {
    for (const std::size_t region : {0, 1}) {
        const auto images = laue::open_spe(file, region);
        laue::DetectorImage image;
        for (std::size_t i = 0; i < std::min(images->frames(), most_frames); ++i) {
            images->read(i, image);
        }
    }
}

void read_lauetools(const Path& file) {
    attempt([&] { std::ignore = laue::read_peaks(TextFile{file}); });
    attempt([&] { std::ignore = laue::read_trailer(TextFile{file}); });
    attempt([&] { const laue::ScanLayout layout{settings_with("laue index", "positions", file)}; });
    std::ignore =
        laue::Setup{settings_with("laue index", "det", file)}.detector_for(laue::Exposure{512, 512});
}

void read_tiles(const Path& file) {
    const std::array<std::string, 2> names{"0.tif", "1.tif"};
    attempt([&] { std::ignore = mosaic::parse_tile_list(TextFile{file}); });
    std::ignore = mosaic::parse_pins(TextFile{file}, names);
}

void read_image(const Path& path) {
    ImageStore store{path, mebibyte};
    std::ignore = mosaic::TileMap::parse(store.layout().notes);
    for (std::size_t level = 0; level < store.levels().size(); ++level) {
        // Chunks may rightly be larger than the fuzzer's memory.
        if (store.chunk_bytes(level) < 16 * mebibyte) {
            std::ignore = store.read({level, 0, 0}, {{}, {2, 3, 3}}, SampleType::f32);
        }
    }
}

/// The input is a group's metadata, an array's and a chunk, with a form feed between them.
void read_zarr(const Path& file) {
    const std::string input = read_file(file, mebibyte);
    std::vector<std::string_view> parts;
    for (const auto part : std::views::split(input, '\f')) {
        parts.emplace_back(part);
    }
    parts.resize(3);
    const bool version_3 = parts[0].contains("node_type");
    const Path folder = file.parent_path() / (version_3 ? "3.zarr" : "2.zarr");
    const auto names = version_3 ? std::array{"zarr.json", "0/zarr.json", "0/c/0/0/0"}
                                 : std::array{".zattrs", "0/.zarray", "0/0.0.0"};
    std::filesystem::create_directories(folder / "0/c/0/0");
    const std::ofstream mark{folder / ".zgroup"};
    for (std::size_t i = 0; i < names.size(); ++i) {
        std::ofstream{folder / names.at(i), std::ios::binary} << parts[i];
    }
    read_image(folder);
}

std::string deflated(std::string_view plain) {
    static libdeflate_compressor* const compressor = libdeflate_alloc_compressor(0);
    std::string packed(libdeflate_zlib_compress_bound(compressor, plain.size()), 0);
    packed.resize(
        libdeflate_zlib_compress(compressor, plain.data(), plain.size(), packed.data(), packed.size()));
    return packed;
}

std::string big_endian(std::size_t number) {
    const auto bytes = std::bit_cast<std::array<char, 4>>(std::byteswap(static_cast<std::uint32_t>(number)));
    return {bytes.begin(), bytes.end()};
}

/// Checksums would stop a fuzzer at the door, so the input is framed here. It is a byte each for the columns,
/// the rows and the colour type, and then the filtered rows. libpng must agree.
void read_png(const Path& file) {
    const std::string input = read_file(file, mebibyte);
    Raster ours;
    std::ignore = decode_plain_png(std::as_bytes(std::span{input}), ours);
    if (input.size() < 3) {
        return;
    }
    const auto chunk = [](const std::string& body) {
        return big_endian(body.size() - 4) + body + big_endian(libdeflate_crc32(0, body.data(), body.size()));
    };
    const auto side = [&](std::size_t place) { return big_endian(static_cast<unsigned char>(input[place])); };
    const std::string start = "\x89PNG\r\n\x1a\n" +
                              chunk("IHDR" + side(0) + side(1) + '\x08' + input[2] + std::string(3, 0)) +
                              chunk("IDAT" + deflated(input.substr(3)));
    const std::string whole = start + chunk("IEND");
    if (!decode_plain_png(std::as_bytes(std::span{whole}), ours)) {
        return;
    }
    // Only libpng passes over a comment whose checksum is wrong.
    const std::string for_libpng = start + big_endian(0) + "tEXt????" + chunk("IEND");
    Raster theirs;
    attempt([&] { decode_png(std::as_bytes(std::span{for_libpng}), theirs); });
    if (!std::ranges::equal(ours.samples.bytes(), theirs.samples.bytes())) {
        throw std::logic_error{"libpng gives other pixels"};
    }
}

}  // namespace

void try_parser(std::string_view name, std::string_view input, const Path& scratch) {
    static const std::map<std::string_view, void (*)(const Path&)> parsers{
        {"packets", read_packets},
        {"camera", read_camera_file},
        {"imm", read_imm},
        {"spe", read_spe},
        {"lauetools", read_lauetools},
        {"cif", [](const Path& file) { std::ignore = laue::parse_cif(TextFile{file}); }},
        {"tiles", read_tiles},
        {"landmarks", [](const Path& file) { std::ignore = warp::parse_landmarks(TextFile{file}); }},
        {"png", read_png},
        {"tiff", read_image},
        {"zarr", read_zarr}};
    const Path file = scratch / "input";
    std::ofstream{file, std::ios::binary} << input;
    attempt([&] { parsers.at(name)(file); });
}

}  // namespace fccd::test
