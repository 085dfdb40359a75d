#include <numeric>

#include "processing/core/error.h"
#include "processing/core/text.h"
#include "processing/features/built_in.h"
#include "processing/features/lbp/kernels.h"

namespace fccd::features {
namespace {

using plugin::Output;
using plugin::Picture;
using plugin::Results;

constexpr std::string_view methods = "default|ror|uniform|nri_uniform";
/// Up to this many, a table holds the code of every pattern.
constexpr int most_tabled_points = 16;
/// Up to this many, patterns are counted as they are, and only the counts are sorted into bins.
constexpr int most_counted_points = 8;

lbp::Circle circle_from(const plugin::Options& options) {
    const auto names = split(methods, "|");
    const auto method =
        static_cast<lbp::Method>(std::ranges::find(names, options.text("method")) - names.begin());
    const auto points = static_cast<int>(options.integer("points"));
    if (points > most_tabled_points && method <= lbp::Method::ror) {
        throw InputError{"the method {} has 2^P bins, so it takes at most {} points. Use uniform",
                         options.text("method"), most_tabled_points};
    }
    return {points, options.real("radius"), method};
}

void normalise(std::span<const std::uint32_t> counts, std::vector<double>& histogram) {
    const double pixels = std::reduce(counts.begin(), counts.end(), 0.0);
    histogram.resize(counts.size());
    std::ranges::transform(counts, histogram.begin(), [pixels](double count) { return count / pixels; });
}

class Lbp : public plugin::Algorithm {
public:
    explicit Lbp(const plugin::Options& options)
        : circle_{circle_from(options)}, keeps_map_{options.flag("map")} {
        for (std::uint32_t pattern = 0;
             circle_.points <= most_tabled_points && pattern >> circle_.points == 0; ++pattern) {
            table_.push_back(static_cast<std::uint16_t>(lbp::code_of(circle_, pattern)));
        }
    }

    [[nodiscard]] std::vector<Output> outputs() const override {
        std::vector<Output> all{{.name = "histogram",
                                 .help = "The share of the pixels that have each code.",
                                 .width = static_cast<std::size_t>(circle_.bins()),
                                 .likeness = Output::Likeness::histogram}};
        if (keeps_map_) {
            all.push_back({.name = "map",
                           .help = "The code of each pixel, row by row.",
                           .ragged = true,
                           .stored_as = Output::Type::u32});
        }
        return all;
    }

    void process(const Picture& picture, Results results) override {
        counts_.assign(circle_.bins(), 0);
        const Grey<std::uint8_t> image = bytes_view(picture);
        const auto take = [&](std::span<const std::uint32_t> row) { count_codes(row, results); };
        if (picture.bytes.empty()) {
            lbp::find_patterns(circle_, Grey<float>{picture.values.data(), image.columns, image.rows},
                               scratch_, take);
        } else if (keeps_map_ || circle_.points > most_counted_points) {
            lbp::find_patterns(circle_, image, scratch_, take);
        } else {
            count_patterns(image);
        }
        normalise(counts_, results[0]);
    }

protected:
    [[nodiscard]] const lbp::Circle& circle() const { return circle_; }

private:
    void count_codes(std::span<const std::uint32_t> patterns, Results results) {
        for (std::uint32_t code : patterns) {
            if (code != lbp::unknown) {
                code = table_.empty() ? lbp::code_of(circle_, code) : table_[code];
                ++counts_[code];
            }
            if (keeps_map_) {
                results[1].push_back(code);
            }
        }
    }

    void count_patterns(const Grey<std::uint8_t>& image) {
        // Several tallies, as a run of equal patterns would otherwise wait for one counter.
        constexpr std::size_t ways = 4;
        std::array<std::array<std::uint32_t, ways>, 1U << most_counted_points> tallies{};
        lbp::find_patterns(circle_, image, scratch_, [&tallies](std::span<const std::uint32_t> row) {
            for (; row.size() >= ways; row = row.subspan(ways)) {
                for (std::size_t way = 0; way < ways; ++way) {
                    ++tallies[row[way]][way];
                }
            }
            for (const std::uint32_t pattern : row) {
                ++tallies[pattern][0];
            }
        });
        for (std::size_t pattern = 0; pattern < table_.size(); ++pattern) {
            counts_[table_[pattern]] += std::reduce(tallies[pattern].begin(), tallies[pattern].end());
        }
    }

    lbp::Circle circle_;
    bool keeps_map_;
    std::vector<std::uint16_t> table_;
    std::vector<std::uint32_t> counts_;
    AlignedVector<double> scratch_;
};

/// Images of over 8 bits stay on the CPU.
class LbpOnDevice : public Lbp {
public:
    LbpOnDevice(std::unique_ptr<gpu::Device> device, const plugin::Options& options)
        : Lbp{options}, device_{std::move(device)} {
        if (options.flag("map")) {
            throw InputError{"a GPU gives only the histogram. Leave out --lbp-map, or use --device cpu"};
        }
    }

    [[nodiscard]] std::size_t batch_size() const override { return gpu_batch_size; }

    void process_batch(std::span<const Picture> pictures, std::span<const Results> results) override {
        std::vector<Grey<std::uint8_t>> images;
        std::vector<Results> theirs;
        for (std::size_t i = 0; i < pictures.size(); ++i) {
            if (pictures[i].bytes.empty()) {
                process(pictures[i], results[i]);
            } else {
                images.push_back(bytes_view(pictures[i]));
                theirs.push_back(results[i]);
            }
        }
        device_->count_codes(circle(), images, [&](std::size_t image, std::span<const std::uint32_t> counts) {
            normalise(counts, theirs[image][0]);
        });
    }

private:
    std::unique_ptr<gpu::Device> device_;
};

}  // namespace

std::unique_ptr<plugin::Algorithm> make_lbp_on(std::unique_ptr<gpu::Device> device,
                                               const plugin::Options& options) {
    return std::make_unique<LbpOnDevice>(std::move(device), options);
}

plugin::Plugin lbp_plugin() {
    using enum plugin::Setting::Type;
    // clang-format off
    return {"lbp", "Local binary patterns, as scikit-image has them.", plugin::Pixels::either,
            {{"method", choice, "uniform", std::string{methods}, "", "How a pattern becomes a code. With ror and uniform, turning the image changes little."},
             {"points", integer, "8", "2..24", "", "Neighbours on the circle. At most 16 for the methods default and ror."},
             {"radius", real, "1", "0.1..32", "pixels", "The radius of that circle."},
             {"map", flag, "false", "", "", "Also keep the code of every pixel."}},
            plugin::make<Lbp>,
            [](const plugin::Options& options, int rank) { return make_lbp_on(open_cuda(rank), options); }};
    // clang-format on
}

}  // namespace fccd::features
