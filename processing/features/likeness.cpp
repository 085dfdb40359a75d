#include "processing/features/likeness.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>

#include "processing/core/error.h"
#include "processing/core/text.h"
#include "processing/core/vectorised.h"

namespace fccd::features {
namespace {

constexpr std::size_t sample_size = 20000;
constexpr std::size_t words = 64;

/// In a fixed order of additions that suits vector registers, so every CPU gives the same.
[[gnu::always_inline]] inline float square_distance(std::span<const float> a, std::span<const float> b) {
    constexpr std::size_t ways = 8;
    std::array<float, ways> sums{};
    std::size_t i = 0;
    for (; i + ways <= a.size(); i += ways) {
        for (std::size_t way = 0; way < ways; ++way) {
            sums[way] += (a[i + way] - b[i + way]) * (a[i + way] - b[i + way]);
        }
    }
    float sum = ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
    for (; i < a.size(); ++i) {
        sum += (a[i] - b[i]) * (a[i] - b[i]);
    }
    return sum;
}

FCCD_VECTORISED Member nearest(const Vectors& candidates, std::span<const float> vector) {
    Member best{0, INFINITY};
    for (std::uint32_t i = 0; i < candidates.size(); ++i) {
        if (const float square = square_distance(candidates[i], vector); square < best.distance) {
            best = {i, square};
        }
    }
    return {best.cluster, std::sqrt(best.distance)};
}

/// So that the Euclidean distance is the field's own. Empty if any value is not finite.
void embed(const Field& field, std::span<const double> values, Vectors& vectors) {
    const bool histogram = field.output.likeness == plugin::Output::Likeness::histogram;
    vectors.width = field.output.width;
    vectors.values.resize(values.size());
    std::ranges::transform(values, vectors.values.begin(), [histogram](double value) {
        return static_cast<float>(histogram ? std::sqrt(value / 2) : value);
    });
    if (!std::ranges::all_of(vectors.values, [](float value) { return std::isfinite(value); })) {
        vectors.values.clear();
    }
}

double mean_way(const Vectors& from, const Vectors& to) {
    double sum = 0;
    for (std::size_t i = 0; i < from.size(); ++i) {
        sum += nearest(to, from[i]).distance;
    }
    return sum / static_cast<double>(from.size());
}

/// Keeps an even sample of the vectors that it is shown.
class Sample {
public:
    Sample(std::size_t width, std::uint64_t seed) : kept{width}, random_{seed} {}

    Vectors kept;

    void show(const Vectors& vectors) {
        for (std::size_t i = 0; i < vectors.size(); ++i) {
            if (++shown_ <= sample_size) {
                kept.values.insert(kept.values.end(), vectors[i].begin(), vectors[i].end());
            } else if (const std::size_t place = random_() % shown_; place < sample_size) {
                std::ranges::copy(vectors[i], &kept.values[place * kept.width]);
            }
        }
    }

private:
    std::mt19937_64 random_;
    std::size_t shown_ = 0;
};

Vectors scattered_centres(const Vectors& vectors, std::size_t clusters, std::mt19937_64& random) {
    Vectors centres{vectors.width};
    std::vector<double> weights(vectors.size(), 1);
    while (centres.size() < clusters && std::ranges::max(weights) > 0) {
        const auto chosen =
            vectors[std::discrete_distribution<std::size_t>{weights.begin(), weights.end()}(random)];
        for (std::size_t i = 0; i < vectors.size(); ++i) {
            const double square = square_distance(vectors[i], chosen);
            weights[i] = centres.values.empty() ? square : std::min(weights[i], square);
        }
        centres.values.insert(centres.values.end(), chosen.begin(), chosen.end());
    }
    return centres;
}

/// Returns the sum of the squared distances.
double settle(const Vectors& vectors, Clustering& clustering) {
    constexpr int most_rounds = 100;
    auto& [centres, members] = clustering;
    members.assign(vectors.size(), {UINT32_MAX, 0});
    for (int round = 1;; ++round) {
        std::vector<double> sums(centres.values.size());
        std::vector<double> counts(centres.size());
        std::size_t moved = 0;
        double squares = 0;
        for (std::size_t i = 0; i < vectors.size(); ++i) {
            const Member member = nearest(centres, vectors[i]);
            moved += std::exchange(members[i], member).cluster != member.cluster ? 1 : 0;
            squares += member.distance * member.distance;
            ++counts[member.cluster];
            const auto sum = std::span{sums}.subspan(member.cluster * vectors.width, vectors.width);
            std::ranges::transform(sum, vectors[i], sum.begin(), std::plus{});
        }
        if (moved <= vectors.size() / 1000 || round == most_rounds) {
            return squares;
        }
        for (std::size_t i = 0; i < sums.size(); ++i) {
            if (const double count = counts[i / vectors.width]; count > 0) {
                centres.values[i] = static_cast<float>(sums[i] / count);
            }
        }
    }
}

void sort_by_size(Clustering& clustering) {
    std::vector<std::size_t> sizes(clustering.centres.size());
    for (const Member& member : clustering.members) {
        ++sizes[member.cluster];
    }
    std::vector<std::uint32_t> order(sizes.size());
    std::ranges::iota(order, 0);
    std::ranges::stable_sort(order, std::greater{}, [&](std::uint32_t cluster) { return sizes[cluster]; });
    std::erase_if(order, [&](std::uint32_t cluster) { return sizes[cluster] == 0; });
    Vectors centres{clustering.centres.width};
    std::vector<std::uint32_t> places(sizes.size());
    for (const std::uint32_t cluster : order) {
        places[cluster] = static_cast<std::uint32_t>(centres.size());
        std::ranges::copy(clustering.centres[cluster], std::back_inserter(centres.values));
    }
    clustering.centres = std::move(centres);
    for (Member& member : clustering.members) {
        member.cluster = places[member.cluster];
    }
}

}  // namespace

Field field_to_compare(const FeatureReader& file, std::string_view by) {
    std::string names;
    for (const Field& field : file.comparable()) {
        if (by.empty() || field.path == by || field.path.starts_with(std::format("{}/", by))) {
            return field;
        }
        names += (names.empty() ? "" : " or ") + field.path;
    }
    if (names.empty()) {
        throw InputError{"nothing in {} has a likeness by which to compare images. Add lbp or surf to --kind",
                         file.path().string()};
    }
    throw InputError{"--by must be {} for {}, not '{}'", names, file.path().string(), by};
}

std::vector<Match> nearest_images(const FeatureReader& file, const Field& field,
                                  std::span<const double> values, std::size_t count) {
    Vectors query;
    embed(field, values, query);
    if (query.values.empty()) {
        throw InputError{"the image gives no {}, so nothing can be like it", field.path};
    }
    std::vector<Match> matches;
    Vectors other;
    file.read({&field, 1}, [&](const Record& record) {
        embed(field, record.values[0], other);
        const double distance = (mean_way(query, other) + mean_way(other, query)) / 2;
        if (!other.values.empty() && (matches.size() < count || distance < matches.back().distance)) {
            matches.insert(std::ranges::upper_bound(matches, distance, {}, &Match::distance),
                           {record.name, record.frame, distance});
            matches.resize(std::min(matches.size(), count));
        }
    });
    return matches;
}

Clustering k_means(const Vectors& vectors, std::size_t clusters, std::uint64_t seed) {
    constexpr int starts = 5;
    Clustering best{{vectors.width}};
    if (vectors.values.empty()) {
        return best;
    }
    Sample sample{vectors.width, seed};
    sample.show(vectors);
    std::mt19937_64 random{seed};
    double least = INFINITY;
    for (int start = 0; start < starts; ++start) {
        Clustering trial{scattered_centres(sample.kept, clusters, random)};
        if (const double squares = settle(sample.kept, trial); start == 0 || squares < least) {
            least = squares;
            best = std::move(trial);
        }
    }
    if (vectors.size() > sample_size) {
        settle(vectors, best);
    }
    sort_by_size(best);
    return best;
}

Vectors image_vectors(const FeatureReader& file, const Field& field, std::uint64_t seed) {
    constexpr std::uint64_t most_bytes = std::uint64_t{4} << 30U;
    Vectors all{field.output.ragged ? words : field.output.width};
    if (const std::uint64_t bytes = file.images() * all.width * sizeof(float); bytes > most_bytes) {
        throw InputError{"clustering by {} would take {}, and the limit is 4 GiB. Use fewer bins or images",
                         field.path, format_bytes(bytes)};
    }
    Vectors own;
    Vectors vocabulary;
    if (field.output.ragged) {
        Sample sample{field.output.width, seed};
        file.read({&field, 1}, [&](const Record& record) {
            embed(field, record.values[0], own);
            sample.show(own);
        });
        vocabulary = k_means(sample.kept, words, seed).centres;
    }
    // An image with no values stays at the origin, and so with its like.
    all.values.resize(file.images() * all.width);
    std::span<float> rest = all.values;
    file.read({&field, 1}, [&](const Record& record) {
        embed(field, record.values[0], own);
        const std::span<float> vector = std::exchange(rest, rest.subspan(all.width)).first(all.width);
        if (!field.output.ragged) {
            std::ranges::copy(own.values, vector.begin());
        } else if (!own.values.empty()) {
            for (std::size_t i = 0; i < own.size(); ++i) {
                vector[nearest(vocabulary, own[i]).cluster] += 0.5F / static_cast<float>(own.size());
            }
            std::ranges::transform(vector, vector.begin(), [](float share) { return std::sqrt(share); });
        }
    });
    return all;
}

}  // namespace fccd::features
