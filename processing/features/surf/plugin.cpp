#include "processing/core/error.h"
#include "processing/features/built_in.h"
#include "processing/features/surf/kernels.h"

namespace fccd::features {
namespace {

using plugin::Output;
using plugin::Picture;
using plugin::Results;

/// A device has room for this many in each image of a slice, found or not.
constexpr std::size_t most_points_on_device = 4096;

void emit(std::span<const surf::Feature> features, Results results) {
    for (const auto& [point, descriptor] : features) {
        results[0].insert(results[0].end(),
                          {point.x, point.y, point.size, point.angle, point.response,
                           static_cast<double>(point.octave), static_cast<double>(point.laplacian)});
        results[1].insert(results[1].end(), descriptor.begin(), descriptor.end());
    }
}

class Surf : public plugin::Algorithm {
public:
    explicit Surf(const plugin::Options& options)
        : search_{static_cast<float>(options.real("threshold")), static_cast<int>(options.integer("octaves")),
                  static_cast<std::size_t>(options.integer("points"))} {}

    [[nodiscard]] std::vector<Output> outputs() const override {
        return {{"points", "x, y, size, angle, response, octave and laplacian, strongest first.", 7,
                 /*ragged=*/true, Output::Type::f32},
                {"descriptors", "Of those points, each of unit length.", surf::descriptor_size,
                 /*ragged=*/true, Output::Type::f32, Output::Likeness::vector}};
    }

    void process(const Picture& picture, Results results) override {
        emit(surf::find_features(search_, bytes_view(picture), scratch_), results);
    }

protected:
    [[nodiscard]] const surf::Search& search() const { return search_; }

private:
    surf::Search search_;
    surf::Scratch scratch_;
};

class SurfOnDevice : public Surf {
public:
    SurfOnDevice(std::unique_ptr<gpu::Device> device, const plugin::Options& options)
        : Surf{options}, device_{std::move(device)} {
        if (search().points == 0 || search().points > most_points_on_device) {
            throw InputError{"a GPU keeps 1 to {} points. Change --surf-points, or use --device cpu",
                             most_points_on_device};
        }
    }

    [[nodiscard]] std::size_t batch_size() const override { return gpu_batch_size; }

    void process_batch(std::span<const Picture> pictures, std::span<const Results> results) override {
        std::vector<Grey<std::uint8_t>> images(pictures.size());
        std::ranges::transform(pictures, images.begin(), bytes_view);
        device_->find_features(
            search(), images,
            [&](std::size_t image, std::span<const surf::Feature> found) { emit(found, results[image]); });
    }

private:
    std::unique_ptr<gpu::Device> device_;
};

}  // namespace

std::unique_ptr<plugin::Algorithm> make_surf_on(std::unique_ptr<gpu::Device> device,
                                                const plugin::Options& options) {
    return std::make_unique<SurfOnDevice>(std::move(device), options);
}

plugin::Plugin surf_plugin() {
    using enum plugin::Setting::Type;
    // clang-format off
    return {"surf", "Speeded-up robust features, as OpenCV has them.", plugin::Pixels::bytes,
            {{"points", integer, "10", "0..1000000", "", "How many of the strongest points to keep. 0 keeps all."},
             {"threshold", real, "100", "0..1e9", "", "The Hessian response that a point must exceed, with pixels from 0 to 255."},
             {"octaves", integer, "4", "1..5", "", "Each further octave finds points twice as large."}},
            plugin::make<Surf>,
            [](const plugin::Options& options, int rank) { return make_surf_on(open_cuda(rank), options); }};
    // clang-format on
}

}  // namespace fccd::features
