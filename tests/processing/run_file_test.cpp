#include "processing/fastccd/run_file.h"

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "processing/fastccd/run_reader.h"
#include "processing/io/hdf5.h"
#include "tests/support/scratch_folder.h"

namespace fccd {
namespace {

struct Events {
    std::vector<std::uint32_t> index;
    std::vector<std::uint16_t> intensity;

    [[nodiscard]] ReducedFrame frame() const {
        return {.status = FrameStatus::whole, .index = index, .intensity = intensity};
    }
};

Events make_events(std::size_t count, std::mt19937& random) {
    Events events{std::vector<std::uint32_t>(count), std::vector<std::uint16_t>(count)};
    std::ranges::iota(events.index, 0U);
    std::ranges::generate(events.intensity, [&] { return static_cast<std::uint16_t>(random()); });
    return events;
}

class RunFiles : public testing::Test {
protected:
    /// Commits after every frame, so that each unfinished chunk is rewritten many times.
    void write(const std::vector<Events>& frames) {
        OutputFile output{path, /*overwrite=*/true};
        RunFile file{output, pipeline, {geometry}};
        for (const Events& events : frames) {
            file.append(events.frame());
            file.commit({});
        }
        file.close({.complete = true, .end_reason = "finished"});
        output.finish();
    }

    void expect_to_read(const std::vector<Events>& frames) const {
        RunReader run{path};
        ASSERT_EQ(run.frames(), frames.size());
        for (std::size_t i = 0; i < frames.size(); ++i) {
            const ReducedFrame frame = run.read(i);
            ASSERT_TRUE(std::ranges::equal(frame.index, frames[i].index)) << i;
            ASSERT_TRUE(std::ranges::equal(frame.intensity, frames[i].intensity)) << i;
        }
    }

    test::ScratchFolder folder;
    std::filesystem::path path = folder / "run.h5";
    Geometry geometry{960, 200};
    ChunkPipeline pipeline{4 * mebibyte};
    std::mt19937 random{4};
};

TEST_F(RunFiles, FramesOfAnySizeSurviveChunkEdgesAndCommits) {
    std::vector<Events> frames;
    for (const std::size_t count : {0, 131072, 1, 131070, 1, 0, 192000, 5, 70000}) {
        frames.push_back(make_events(count, random));
    }
    write(frames);
    expect_to_read(frames);
}

TEST_F(RunFiles, AChunkThatCompressesToTheSameSizeAgainIsStillRight) {
    const std::vector<Events> frames(40, Events{{0}, {0}});
    write(frames);
    expect_to_read(frames);
}

TEST_F(RunFiles, ManyRunsLeaveNoHandleOpen) {
    h5::prepare_thread();
    const auto before = H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL);
    const auto descriptors = [] {
        return std::ranges::distance(std::filesystem::directory_iterator{"/proc/self/fd"});
    };
    const auto descriptors_before = descriptors();
    for (int run = 0; run < 50; ++run) {
        write({make_events(10, random)});
    }
    EXPECT_EQ(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL), before);
    EXPECT_EQ(descriptors(), descriptors_before);
}

TEST_F(RunFiles, TwoWritersCannotBothTakeAName) {
    OutputFile first{path, false};
    OutputFile second{path, false};
    first.publish();
    EXPECT_THROW(second.publish(), Error);
    EXPECT_THROW(OutputFile(path, /*overwrite=*/true), InputError);
}

}  // namespace
}  // namespace fccd
