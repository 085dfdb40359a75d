// Compares the CUDA back ends with the same kernels on the CPU, and then times them from ordinary host
// memory. It needs only nvcc: docs/features.md has the command. With --host, the CPU plays the GPU too.
#include <chrono>
#include <cstdio>
#include <random>
#include <string_view>

#include "processing/features/gpu/host_stream.h"

namespace {

using namespace fccd::features;
using Clock = std::chrono::steady_clock;

/// Blobs of many sizes over noise, with flat parts for LBP's ties.
std::vector<std::uint8_t> make_pixels(int columns, int rows, std::mt19937& random) {
    std::vector<int> values(static_cast<std::size_t>(columns) * rows, 128);
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    for (int blob = 0; blob < columns * rows / 60; ++blob) {
        const int radius = 2 + below(blob % 32 == 0 ? 30 : 6);
        const int left = below(columns) - radius;
        const int top = below(rows) - radius;
        const int height = below(121) - 60;
        for (int y = std::max(top, 0); y < std::min(top + 2 * radius, rows); ++y) {
            for (int x = std::max(left, 0); x < std::min(left + 2 * radius, columns); ++x) {
                values[y * columns + x] +=
                    std::hypot(x - left - radius, y - top - radius) < radius ? height : 0;
            }
        }
    }
    std::vector<std::uint8_t> pixels(values.size());
    for (std::size_t i = 0; i < pixels.size(); ++i) {
        pixels[i] =
            static_cast<std::uint8_t>(std::clamp(values[i] + (2 * i < pixels.size() ? below(5) : 0), 0, 255));
    }
    return pixels;
}

struct Album {
    std::deque<std::vector<std::uint8_t>> pixels;
    std::vector<Grey<std::uint8_t>> images;

    void add(std::vector<std::uint8_t> image, int columns) {
        const auto& kept = pixels.emplace_back(std::move(image));
        images.push_back({kept.data(), columns, static_cast<int>(kept.size()) / columns});
    }
};

template <typename T>
gpu::Take<T> into(std::vector<std::vector<T>>& all) {
    return [&all](std::size_t image, std::span<const T> results) {
        all[image].assign(results.begin(), results.end());
    };
}

bool same_lbp(gpu::Device& device, gpu::Device& host, gpu::Images images) {
    bool same = true;
    using enum lbp::Method;
    for (const lbp::Circle& circle : {lbp::Circle{8, 1, uniform}, lbp::Circle{8, 1, plain},
                                      lbp::Circle{12, 1.5, ror}, lbp::Circle{24, 3, nri_uniform}}) {
        std::vector<std::vector<std::uint32_t>> found(images.size());
        auto expected = found;
        device.count_codes(circle, images, into(found));
        host.count_codes(circle, images, into(expected));
        std::printf("LBP, %d bins: %s\n", circle.bins(), found == expected ? "equal" : "DIFFERENT");
        same = same && found == expected;
    }
    return same;
}

#ifdef FCCD_SURF
/// A GPU's exp and atan2 differ in the last bits, which may tip an angle into the next direction.
bool same_surf(gpu::Device& device, gpu::Device& host, gpu::Images images) {
    const surf::Search search{.points = 100};
    std::vector<std::vector<surf::Feature>> found(images.size());
    auto expected = found;
    device.find_features(search, images, into(found));
    host.find_features(search, images, into(expected));
    int points = 0;
    int placed = 0;
    int described = 0;
    for (std::size_t image = 0; image < images.size(); ++image) {
        points += static_cast<int>(std::max(found[image].size(), expected[image].size()));
        for (std::size_t i = 0; i < std::min(found[image].size(), expected[image].size()); ++i) {
            const auto& [a, a_values] = found[image][i];
            const auto& [b, b_values] = expected[image][i];
            placed += !stronger(a, b) && !stronger(b, a) && a.laplacian == b.laplacian ? 1 : 0;
            const auto near = [](float x, float y) { return std::fabs(x - y) < 0.01F; };
            described += near(a.angle, b.angle) && std::ranges::equal(a_values, b_values, near) ? 1 : 0;
        }
    }
    std::printf("SURF, %d points: %d equal in place, %d in angle and descriptor\n", points, placed,
                described);
    return points > 0 && placed == points && described >= 0.99 * points;
}
#endif

template <typename Run>
void time(const char* name, std::size_t images, double seconds, const Run& run) {
    run();
    const auto start = Clock::now();
    std::chrono::duration<double> took{};
    double done = 0;
    for (; took.count() < seconds; took = Clock::now() - start) {
        run();
        done += static_cast<double>(images);
    }
    std::printf("%s: %.0f images/s of 256x384\n", name, done / took.count());
}

bool check(bool on_host) {
    gpu::Pipeline<gpu::HostStream> host{0};
    const std::unique_ptr<gpu::Device> device{on_host ? new gpu::Pipeline<gpu::HostStream>{0, 1}
                                                      : fccd_open_cuda(0)};
    std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed): the same images each time
    Album varied;
    for (const auto& [columns, rows] : {std::pair{1, 1}, {7, 40}, {131, 77}, {256, 384}}) {
        varied.add(make_pixels(columns, rows, random), columns);
    }
    for (int i = 0; i < (on_host ? 1 : 200); ++i) {
        varied.add(make_pixels(384, 256, random), 384);
    }
    Album many;
    for (std::size_t i = 0; i < (on_host ? 2U : 2048U); ++i) {
        many.add(varied.pixels[4 + i % (varied.pixels.size() - 4)], 384);
    }
    const double seconds = on_host ? 0.01 : 2;
    bool same = same_lbp(*device, host, varied.images);
    time("LBP", many.images.size(), seconds,
         [&] { device->count_codes({8, 1, lbp::Method::uniform}, many.images, [](auto...) {}); });
#ifdef FCCD_SURF
    same = same_surf(*device, host, varied.images) && same;
    time("SURF", many.images.size(), seconds,
         [&] { device->find_features({}, many.images, [](auto...) {}); });
#endif
    return same;
}

}  // namespace

int main(int argc, char** argv) {
    try {
        const bool on_host = argc > 1 && std::string_view{argv[1]} == "--host";
        const bool same = check(on_host);
        std::printf("%s on %s\n", same ? "passed" : "FAILED", on_host ? "the CPU alone" : "the GPU");
        return same ? 0 : 1;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "error: %s\n", error.what());
        return 2;
    }
}
