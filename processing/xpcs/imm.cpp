#include "processing/xpcs/imm.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <fstream>

#include "processing/core/error.h"

namespace fccd::xpcs {
namespace {

constexpr std::int32_t sparse_code = 6;
/// `elapsed` counts from 1990, as EPICS does.
constexpr double epoch = 631'152'000;

struct Header {
    std::int32_t mode = 2;
    std::int32_t compression = sparse_code;
    std::array<char, 32> date{};
    std::array<char, 44> unused_name{};
    std::int32_t first_row = 0;
    std::int32_t end_row = 0;
    std::int32_t first_column = 0;
    std::int32_t end_column = 0;
    std::array<std::int32_t, 2> binning{1, 1};
    std::int32_t rows = 0;
    std::int32_t columns = 0;
    std::int32_t value_bytes = 2;
    std::array<char, 8> unused_kinetics{};
    double elapsed = 0;
    double exposure = 0;
    std::array<char, 8> unused_ring{};
    std::uint32_t stored_pixels = 0;
    std::int32_t region = 1;
    std::uint32_t number = 0;
    std::uint32_t system_tick = 0;
    std::array<char, 448> unused_pvs{};
    std::int32_t version = 12;
    std::uint32_t camera_tick = 0;
    std::array<char, 388> padding{};
    std::array<std::int32_t, 3> end_mark{-1, -1, -1};

    [[nodiscard]] bool sparse() const { return compression == sparse_code; }
    [[nodiscard]] std::size_t payload_bytes() const {
        return std::size_t{stored_pixels} * (sparse() ? 6 : 2);
    }
};
static_assert(sizeof(Header) == 1024 && offsetof(Header, rows) == 108 && offsetof(Header, number) == 160);

class ImmSource : public FrameSource {
public:
    explicit ImmSource(const std::filesystem::path& path)
        : name_{path.string()}, file_{std::fopen(path.c_str(), "rbe"), &ImmSource::close} {
        std::error_code error;
        const std::uint64_t size = std::filesystem::file_size(path, error);
        if (!file_ || error) {
            throw InputError{"cannot read {}: {}", name_, error ? error.message() : errno_text()};
        }
        list_frames(size);
        check_numbers();
    }

    [[nodiscard]] Description description() const override { return description_; }
    [[nodiscard]] std::uint64_t frames() const override { return frames_.size(); }

    ReducedFrame read(std::uint64_t index) override {
        const Entry& entry = frames_.at(index);
        ReducedFrame frame{
            .number = entry.number, .timestamp = entry.timestamp, .status = FrameStatus::whole};
        const std::size_t index_bytes = entry.sparse ? entry.pixels * sizeof(std::uint32_t) : 0;
        payload_.resize(index_bytes + entry.pixels * sizeof(std::uint16_t));
        read_at(entry.offset, payload_.bytes());
        const auto values = view_as<const std::uint16_t>(payload_.bytes().subspan(index_bytes));
        if (!entry.sparse) {
            image_.assign(values.begin(), values.end());
            frame.dense = image_;
            return frame;
        }
        frame.index = view_as<const std::uint32_t>(payload_.bytes().first(index_bytes));
        frame.intensity = values;
        const auto pixels = static_cast<std::uint32_t>(description_.shape.pixels());
        unsigned outside = 0;
        for (const std::uint32_t pixel : frame.index) {
            outside |= pixel >= pixels ? 1U : 0U;
        }
        require(outside == 0, index, "has a pixel outside the image");
        return frame;
    }

private:
    struct Entry {
        std::uint64_t offset;
        std::uint64_t number;
        double timestamp;
        std::uint32_t pixels;
        bool sparse;
    };

    static void close(std::FILE* file) { std::fclose(file); }

    void read_at(std::uint64_t offset, std::span<std::byte> bytes) const {
        errno = 0;
        if (::pread(::fileno(file_.get()), bytes.data(), bytes.size(), static_cast<off_t>(offset)) !=
            std::ssize(bytes)) {
            throw InputError{"cannot read {}: {}", name_, errno != 0 ? errno_text() : "it has shrunk"};
        }
    }

    void require(bool condition, std::uint64_t frame, std::string_view fault) const {
        if (!condition) {
            throw InputError{
                "{} is {}: frame {} {}", name_,
                frame > 0 ? "a damaged IMM file" : "a damaged IMM file, or neither IMM nor a run", frame,
                fault};
        }
    }

    void check(const Header& header) {
        const std::uint64_t frame = frames_.size();
        require(header.sparse() || header.compression == 0, frame, "has an unknown compression");
        require(header.value_bytes == 2, frame, "does not have 2 bytes a pixel");
        const Shape shape{static_cast<std::uint32_t>(header.columns),
                          static_cast<std::uint32_t>(header.rows)};
        require(shape.pixels() > 0 && shape.pixels() <= most_pixels, frame, "has an impossible size");
        if (frame == 0) {
            description_ = {.shape = shape, .exposure_s = header.exposure > 0 ? header.exposure : 0};
        }
        require(shape == description_.shape, frame, "differs in shape from the first");
        require(
            header.sparse() ? header.stored_pixels <= shape.pixels() : header.stored_pixels == shape.pixels(),
            frame, "stores a number of pixels that its image cannot have");
    }

    void list_frames(std::uint64_t size) {
        std::uint64_t offset = 0;
        for (Header header; offset + sizeof header <= size;
             offset += sizeof header + header.payload_bytes()) {
            read_at(offset, std::as_writable_bytes(std::span{&header, 1}));
            check(header);
            if (offset + sizeof header + header.payload_bytes() > size) {
                break;
            }
            frames_.push_back({offset + sizeof header, header.number, epoch + header.elapsed,
                               header.stored_pixels, header.sparse()});
        }
        require(!frames_.empty(), 0, "is cut off");
        if (offset != size) {
            description_.warnings.push_back(std::format(
                "{} is damaged: it is cut off within frame {}. The whole frames before it are used", name_,
                frames_.size()));
        }
    }

    /// Some writers leave the number at 0, or count the buffers of a ring with it.
    void check_numbers() {
        if (std::ranges::adjacent_find(frames_, std::greater_equal{}, &Entry::number) == frames_.end()) {
            return;
        }
        description_.warnings.push_back(std::format(
            "the frame numbers in {} do not ascend, so its frames are taken to follow with no gap", name_));
        for (std::uint64_t number = 0; Entry& entry : frames_) {
            entry.number = number++;
        }
    }

    std::string name_;
    std::unique_ptr<std::FILE, void (*)(std::FILE*)> file_;
    Description description_;
    std::vector<Entry> frames_;
    Buffer payload_;
    std::vector<float> image_;
};

Header header_for(const ReducedFrame& frame, const Geometry& geometry, std::uint64_t first_number) {
    Header header;
    const std::chrono::sys_seconds time{std::chrono::seconds{static_cast<std::int64_t>(frame.timestamp)}};
    std::format_to_n(header.date.data(), std::ssize(header.date) - 1, "{:%a %b %e %T %Y}", time);
    header.rows = header.end_row = static_cast<std::int32_t>(geometry.rows());
    header.columns = header.end_column = static_cast<std::int32_t>(geometry.columns());
    header.elapsed = frame.timestamp - epoch;
    header.stored_pixels = static_cast<std::uint32_t>(frame.index.size());
    header.number = static_cast<std::uint32_t>(frame.number - first_number);
    header.system_tick = header.camera_tick = static_cast<std::uint32_t>(frame.number);
    return header;
}

}  // namespace

std::unique_ptr<FrameSource> open_imm(const std::filesystem::path& path) {
    return std::make_unique<ImmSource>(path);
}

ImmExport export_imm(RunReader& run, OutputFile& output, const StopFlag& stop) {
    if (run.storage() != Storage::sparse || run.state().counters.frames_whole == 0) {
        throw InputError{
            "only the whole frames of a sparse run can go into {}. Of a dense run, count the photons first "
            "with fccd photons",
            output.path().string()};
    }
    constexpr std::uint16_t greatest = INT16_MAX;
    std::ofstream file{output.working_path(), std::ios::binary};
    const auto write = [&](std::span<const std::byte> bytes) {
        file.write(view_as<const char>(bytes).data(), std::ssize(bytes));
    };
    ImmExport books;
    std::vector<std::uint16_t> values;
    const std::uint64_t first_number = run.read(0).number;
    for (std::uint64_t index = 0; index < run.frames() && file; ++index) {
        if (stop) {
            throw Error{"stopped on request; nothing was written"};
        }
        const ReducedFrame frame = run.read(index);
        if (frame.status != FrameStatus::whole) {
            ++books.frames_left_out;
            continue;
        }
        values.assign(frame.intensity.begin(), frame.intensity.end());
        for (std::uint16_t& value : values) {
            books.pixels_clamped += value > greatest ? 1 : 0;
            value = std::min(value, greatest);
        }
        write(bytes_of(header_for(frame, run.geometry(), first_number)));
        write(std::as_bytes(frame.index));
        write(std::as_bytes(std::span{values}));
    }
    if (!file.flush()) {
        throw Error{"cannot write {}: {}", output.path().string(), errno_text()};
    }
    output.finish();
    return books;
}

}  // namespace fccd::xpcs
