#include <fstream>

#include "processing/warp/scheduler.h"
#include "processing/warp/sweep.h"

namespace fccd::warp {
namespace {

constexpr std::size_t most_batch_pixels = std::size_t{4} << 20U;

/// A file of records for each tile and each rank that writes, as appending is not atomic between hosts.
class Logs {
public:
    Logs(LogPlace place, std::string_view kind, std::uint64_t& written_bytes)
        : place_{std::move(place)}, kind_{kind}, written_bytes_{written_bytes} {}

    void append(std::size_t tile, std::span<const std::byte> bytes) {
        if (tile != open_tile_) {
            flush();
            file_.open(path_of(tile, place_.rank), std::ios::binary | std::ios::app);
            open_tile_ = tile;
        }
        file_.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
        written_bytes_ += bytes.size();
    }

    void flush() {
        if (std::exchange(open_tile_, std::nullopt)) {
            file_.close();
            require(!file_.fail());
        }
    }

    [[nodiscard]] bool has(std::size_t tile) const { return !files_of(tile).empty(); }

    /// Calls `take` with the Header of each record, and a function that reads what follows it.
    template <typename Header>
    void replay(std::size_t tile, auto take) const {
        for (const std::filesystem::path& path : files_of(tile)) {
            std::ifstream file{path, std::ios::binary};
            require(file.is_open());
            const auto read = [&](std::span<std::byte> bytes) {
                require(!file.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)).fail());
            };
            for (Header header; file.peek() != EOF;) {
                read(std::as_writable_bytes(std::span{&header, 1}));
                take(header, read);
            }
            require(!file.bad());
        }
    }

    void remove(std::size_t tile) const {
        for (const std::filesystem::path& path : files_of(tile)) {
            std::filesystem::remove(path);
        }
    }

private:
    [[nodiscard]] std::filesystem::path path_of(std::size_t tile, std::size_t rank) const {
        return place_.folder / std::format("{}-{}-{}", kind_, tile, rank);
    }

    [[nodiscard]] std::vector<std::filesystem::path> files_of(std::size_t tile) const {
        // Otherwise logs that were lost would pass for tiles with nothing in them.
        require(std::filesystem::is_directory(place_.folder));
        std::vector<std::filesystem::path> files;
        for (std::size_t rank = 0; rank < place_.ranks; ++rank) {
            if (std::filesystem::exists(path_of(tile, rank))) {
                files.push_back(path_of(tile, rank));
            }
        }
        return files;
    }

    void require(bool done) const {
        if (!done) {
            throw Error{
                "cannot use the logs in {}: {}. Check that every rank sees it and that its disk has free "
                "space, "
                "or use --scheduler odm",
                place_.folder.string(), errno_text()};
        }
    }

    LogPlace place_;
    std::string_view kind_;
    std::uint64_t& written_bytes_;
    std::optional<std::size_t> open_tile_;
    std::ofstream file_;
};

/// Round 0 logs the requests, which are the same for all planes. Then each plane has two rounds: one serves
/// them, by bands of input tiles, and one replays the values.
class LoggingScheduler : public Scheduler {
public:
    LoggingScheduler(Job& job, const Budget& budget, const LogPlace& place)
        : job_{job},
          sweep_{job},
          requests_{place, "requests", logged_bytes},
          values_{place, "values", logged_bytes},
          bands_{job.input_tiles.across(), job.input_tiles.down(), job.input_tiles.across(),
                 std::max<std::size_t>(2048 / job.input_tiles.tile_rows, 1)} {
        batches = budget.batches(1, most_batch_pixels);
    }

    [[nodiscard]] std::size_t rounds() const override { return 1 + 2 * job_.planes(); }
    [[nodiscard]] std::size_t items(std::size_t round) const override {
        return (round % 2 == 1 ? bands_ : batches).count();
    }

    void process(std::size_t round, std::size_t item, Buffer& result) override {
        if (round % 2 == 1) {
            serve(round / 2, item);
            return;
        }
        for (const std::size_t tile : tiles_of(batches, item)) {
            round == 0 ? request(tile) : replay(round / 2 - 1, tile, result);
        }
    }

private:
    void request(std::size_t output_tile) {
        const std::vector<Block> blocks = job_.blocks_of(output_tile);
        for (const auto& [input_tile, block] : requests_of(blocks, job_.input_tiles)) {
            requests_.append(input_tile, bytes_of(blocks[block]));
        }
        requests_.flush();
    }

    /// Starts a row of tiles early, for their lower edges.
    void serve(std::size_t plane, std::size_t band) {
        const Box rows = bands_.box(band);
        const std::size_t first = rows.top * bands_.columns;
        for (std::size_t tile = band > 0 && !job_.sampling.nearest ? first - bands_.columns : first;
             tile < rows.bottom * bands_.columns; ++tile) {
            if (!requests_.has(tile)) {
                continue;
            }
            sweep_.visit(plane, tile, job_.sampling.image);
            if (tile >= first && !job_.dry_run) {
                requests_.replay<Block>(tile, [&](const Block& block, auto /*read*/) { log_values(block); });
            }
        }
        values_.flush();
    }

    [[nodiscard]] std::span<std::byte> block_samples(const Box& pixels) {
        return std::span{block_}.first(sample_bytes(job_.sampling.type) * pixels.columns() * pixels.rows());
    }

    void log_values(const Block& block) {
        const std::span<std::byte> samples = block_samples(block.pixels);
        std::ranges::fill(samples, std::byte{});
        sweep_.serve(block, {block.pixels, samples.data()});
        job_.output_tiles.for_each_under(block.pixels, [&](std::size_t tile) {
            values_.append(tile, bytes_of(block.pixels));
            values_.append(tile, samples);
        });
    }

    /// A block comes once from each tile that it draws on, with zeros for the pixels of the others.
    void replay(std::size_t plane, std::size_t tile, Buffer& result) {
        const Canvas<std::byte> canvas = job_.blank_tile(tile, buffer_);
        const std::size_t size = sample_bytes(job_.sampling.type);
        values_.replay<Box>(tile, [&](const Box& pixels, auto read) {
            if (pixels.empty() || pixels.joined(canvas.box) != canvas.box ||
                std::max(pixels.columns(), pixels.rows()) > Block::side) {
                throw Error{"a log was damaged on the disk. Check the disk, or use --scheduler odm"};
            }
            read(block_samples(pixels));
            for (std::int32_t row = 0; row < pixels.rows(); ++row) {
                const auto from =
                    std::span{block_}.subspan(size * row * pixels.columns(), size * pixels.columns());
                std::byte* const to =
                    canvas.samples + size * ((pixels.top - canvas.box.top + row) * canvas.box.columns() +
                                             pixels.left - canvas.box.left);
                std::ranges::transform(from, std::span{to, from.size()}, to, std::bit_or{});
            }
        });
        values_.remove(tile);
        job_.encode(plane, tile, buffer_, result);
    }

    Job& job_;
    Sweep sweep_;
    Logs requests_;
    Logs values_;
    /// Over the grid of input tiles.
    Tiling bands_;
    Buffer buffer_;
    std::vector<std::byte> block_ =
        std::vector<std::byte>(sizeof(double) * Block::side * Block::side + Canvas<std::byte>::slack_bytes);
};

}  // namespace

std::unique_ptr<Scheduler> logging_scheduler(Job& job, const Budget& budget, const LogPlace& place) {
    return std::make_unique<LoggingScheduler>(job, budget, place);
}

}  // namespace fccd::warp
