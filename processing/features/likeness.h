#pragma once

#include "processing/features/feature_file.h"

/// Images by how alike they are.
namespace fccd::features {

struct Match {
    std::string name;
    std::uint64_t frame = 0;
    double distance = 0;
};

/// The field that `by` names, as "lbp" or "lbp/histogram", or else the file's first. Throws InputError.
[[nodiscard]] Field field_to_compare(const FeatureReader& file, std::string_view by);

/// The `count` images nearest to one with these `values`, the nearest first. Histograms are apart by their
/// Hellinger distance, and vectors by the Euclidean. Sets of them are apart by the mean distance from a
/// member of either to the nearest of the other. An image with no values is like no other.
[[nodiscard]] std::vector<Match> nearest_images(const FeatureReader& file, const Field& field,
                                                std::span<const double> values, std::size_t count);

/// Rows of numbers.
struct Vectors {
    std::size_t width = 1;
    std::vector<float> values{};

    [[nodiscard]] std::size_t size() const { return values.size() / width; }
    [[nodiscard]] std::span<const float> operator[](std::size_t i) const {
        return std::span{values}.subspan(i * width, width);
    }
};

struct Member {
    std::uint32_t cluster = 0;
    /// From its centre.
    float distance = 0;
};

struct Clustering {
    /// The largest cluster first. There are fewer than asked for if fewer of the vectors differ.
    Vectors centres;
    std::vector<Member> members{};
};

/// Lloyd's method, from the best of several k-means++ starts on a sample.
[[nodiscard]] Clustering k_means(const Vectors& vectors, std::size_t clusters, std::uint64_t seed);

/// One vector for each image. A set becomes the histogram of its members over words that k-means finds.
[[nodiscard]] Vectors image_vectors(const FeatureReader& file, const Field& field, std::uint64_t seed);

}  // namespace fccd::features
