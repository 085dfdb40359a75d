#include "processing/fastccd/dark_file.h"

#include "processing/core/buffer.h"
#include "processing/io/hdf5.h"

namespace fccd {
namespace {

constexpr std::array<const char*, pixel_word::ranges> suffixes{"", "_x4", "_x8"};

template <typename T>
T read_or_zero(const h5::Group& group, const std::string& name) {
    return group.exist(name) ? group.getDataSet(name).read<T>() : T{};
}

}  // namespace

Dark load_dark(const std::filesystem::path& path) {
    const h5::File file = h5::open(path);
    return h5::reading(path, [&] {
        if (!file.exist("entry") || !has_dark(file.getGroup("entry"))) {
            throw InputError{"{} holds no dark. Make one with fccd dark", path.string()};
        }
        const h5::Group entry = file.getGroup("entry");
        check_format_version(entry, path);
        return read_dark(entry);
    });
}

Dark load_dark(const std::filesystem::path& path, const Geometry& geometry) {
    Dark dark = load_dark(path);
    if (dark.geometry != geometry) {
        throw InputError{
            "{0} was taken at {1}, but this run is {2}. Take a new dark with: fccd dark --geometry {2}",
            path.string(), dark.geometry.text(), geometry.text()};
    }
    return dark;
}

void save_dark(OutputFile& output, const Dark& dark) {
    output.require_room(dark.size_bytes() + mebibyte);
    h5::writing(output.path(), [&] {
        h5::File file = h5::create(output, "fccd " FCCD_VERSION);
        h5::Group entry = file.getGroup("entry");
        h5::Group detector = write_entry_header(entry);
        write_dark(detector, dark, /*compressed=*/false);
        file.flush();
    });
    output.finish();
}

h5::Group write_entry_header(h5::Group& entry) {
    entry.createDataSet("format_version", format_version);
    h5::Group instrument = h5::create_group(entry, "instrument", "NXinstrument");
    h5::Group detector = h5::create_group(instrument, "detector", "NXdetector");
    detector.createDataSet("description", std::string{"FastCCD"});
    return detector;
}

void check_format_version(const h5::Group& entry, const std::filesystem::path& path) {
    if (const auto version = read_or_zero<std::int64_t>(entry, "format_version"); version > format_version) {
        throw InputError{"{} has format version {}, and this fccd reads up to {}. Use a newer fccd",
                         path.string(), version, format_version};
    }
}

bool has_dark(const h5::Group& entry) {
    return entry.exist("instrument/detector/dark");
}

void write_dark(h5::Group& detector, const Dark& dark, bool compressed) {
    const h5::Shape shape{dark.geometry.rows(), dark.geometry.columns()};
    for (std::size_t range = 0; range < pixel_word::ranges; ++range) {
        if (const Dark::Range& images = dark.ranges.at(range); !images.mean.empty()) {
            h5::write_image(detector, std::string{"dark"} + suffixes.at(range), shape, images.mean,
                            compressed);
            h5::write_image(detector, std::string{"noise"} + suffixes.at(range), shape, images.noise,
                            compressed);
        }
    }
    h5::write_image(detector, "pixel_mask", shape, dark.pixel_mask, compressed);
    detector.createDataSet("dark_frames", dark.frames);
    detector.createDataSet("dark_timestamp", dark.timestamp);
    detector.createDataSet("dark_exposure", dark.exposure_s);
}

Dark read_dark(const h5::Group& entry) {
    const h5::Group detector = entry.getGroup("instrument/detector");
    const h5::Shape shape = detector.getDataSet("dark").getDimensions();
    if (shape.size() != 2 || !Geometry::is_valid(shape[1], shape[0])) {
        throw HighFive::DataSetException{"its dark has a shape that the camera cannot send"};
    }
    Dark dark{.geometry{shape[1], shape[0]},
              .frames = read_or_zero<std::uint64_t>(detector, "dark_frames"),
              .timestamp = read_or_zero<double>(detector, "dark_timestamp"),
              .exposure_s = read_or_zero<double>(detector, "dark_exposure")};
    for (std::size_t range = 0; range < pixel_word::ranges; ++range) {
        const std::string suffix = suffixes.at(range);
        if (detector.exist("dark" + suffix)) {
            dark.ranges.at(range) = {h5::read_image<float>(detector, "dark" + suffix, shape),
                                     h5::read_image<float>(detector, "noise" + suffix, shape)};
        }
    }
    dark.pixel_mask = detector.exist("pixel_mask")
                          ? h5::read_image<std::uint32_t>(detector, "pixel_mask", shape)
                          : std::vector<std::uint32_t>(dark.geometry.pixels());
    return dark;
}

}  // namespace fccd
