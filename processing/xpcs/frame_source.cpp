#include "processing/xpcs/frame_source.h"

#include <algorithm>
#include <thread>

#include "processing/core/text.h"
#include "processing/fastccd/run_reader.h"
#include "processing/io/hdf5.h"
#include "processing/xpcs/imm.h"

namespace fccd::xpcs {
namespace {

class RunSource : public FrameSource {
public:
    explicit RunSource(const std::filesystem::path& path) : files_{{path, 0}} {
        reader_of(0);
        if (reader_->storage() == Storage::raw) {
            throw InputError{
                "{} holds the camera's own words, with no dark taken off. Use a sparse or a dense run",
                path.string()};
        }
        const RunDescription run = reader_->description();
        const auto exposure = run.parameters.find("exposure");
        description_ = {{run.geometry.columns(), run.geometry.rows()},
                        run.dark ? run.dark->pixel_mask : std::vector<std::uint32_t>{},
                        exposure == run.parameters.end()
                            ? 0
                            : parse_number<double>(to_text(exposure->second)).value_or(0)};
        description_.lists_missing_frames = true;
        geometry_ = run.geometry.text();
        look_ahead();
    }

    [[nodiscard]] Description description() const override { return description_; }
    [[nodiscard]] std::uint64_t frames() const override { return frames_; }
    [[nodiscard]] bool unfinished() const override { return unfinished_; }

    bool refresh() override {
        // Asked first, so that the last frames of a run that closes meanwhile are not missed.
        const std::size_t known_files = files_.size();
        const bool growing = OutputFile::is_being_written(files_.back().path);
        reader_of(known_files - 1).refresh();
        look_ahead();
        return growing || files_.size() > known_files;
    }

    ReducedFrame read(std::uint64_t index) override {
        const auto after = std::ranges::upper_bound(files_, index, {}, &File::first_frame);
        const auto file = static_cast<std::size_t>(after - files_.begin()) - 1;
        return reader_of(file).read(index - files_[file].first_frame);
    }

private:
    struct File {
        std::filesystem::path path;
        std::uint64_t first_frame;
    };

    RunReader& reader_of(std::size_t file) {
        if (!reader_ || open_file_ != file) {
            reader_ = std::make_unique<RunReader>(files_[file].path);
            open_file_ = file;
            if (file > 0 && (reader_->geometry().text() != geometry_ || reader_->storage() == Storage::raw)) {
                throw InputError{"{} does not belong to the run in {}", files_[file].path.string(),
                                 files_.front().path.string()};
            }
        }
        return *reader_;
    }

    void look_ahead() {
        constexpr std::string_view continues = "continues in ";
        while (true) {
            const RunState state = reader_of(files_.size() - 1).state();
            frames_ = files_.back().first_frame + state.counters.frames_expected;
            unfinished_ = state.end_reason.empty();
            if (!state.end_reason.starts_with(continues)) {
                return;
            }
            const std::filesystem::path name = state.end_reason.substr(continues.size());
            const std::filesystem::path next = files_.back().path.parent_path() / name.filename();
            if (!appears(next) || std::ranges::contains(files_, next, &File::path)) {
                unfinished_ = true;
                return;
            }
            files_.push_back({next, frames_});
        }
    }

    /// A writer closes one file a moment before it opens the next.
    static bool appears(const std::filesystem::path& path) {
        for (int attempt = 0; attempt < 20 && !std::filesystem::exists(path); ++attempt) {
            std::this_thread::sleep_for(std::chrono::milliseconds{100});
        }
        return std::filesystem::exists(path);
    }

    std::vector<File> files_;
    std::unique_ptr<RunReader> reader_;
    std::size_t open_file_ = 0;
    Description description_;
    std::string geometry_;
    std::uint64_t frames_ = 0;
    bool unfinished_ = false;
};

}  // namespace

std::unique_ptr<FrameSource> open_frames(const std::filesystem::path& path) {
    h5::prepare_thread();
    if (lower_case(path.extension().string()) != ".imm" && H5Fis_accessible(path.c_str(), H5P_DEFAULT) != 0) {
        return std::make_unique<RunSource>(path);
    }
    return open_imm(path);
}

}  // namespace fccd::xpcs
