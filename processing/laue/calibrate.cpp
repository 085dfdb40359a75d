#include "processing/laue/calibrate.h"

#include <algorithm>

#include "processing/core/least_squares.h"
#include "processing/laue/orientation.h"

namespace fccd::laue {
namespace {

constexpr double final_tolerance = 0.1 * degree;
constexpr std::size_t fewest_spots = 12;
constexpr double lowest_score = 15;

/// The unknowns are changes to the five parameters, and then a rotation vector.
void apply(std::span<const double> change, Calibration& geometry, Mat33& orientation) {
    geometry.distance_mm += change[0];
    geometry.centre = {geometry.centre.x + change[1], geometry.centre.y + change[2]};
    geometry.beta_degrees += change[3];
    geometry.gamma_degrees += change[4];
    orientation = rotation_about({change[5], change[6], change[7]}) * orientation;
}

void fit_geometry(const Mat33& b0, Calibrated& state) {
    std::vector<Match> used = state.grain.matches;
    std::erase_if(used, [](const Match& match) { return match.outlier; });
    const auto model = [&](std::span<const double> change, std::span<double> residuals, auto /*jacobian*/) {
        Calibration geometry = state.geometry;
        Mat33 orientation = state.grain.fit.ub;
        apply(change, geometry, orientation);
        const Projection projection{geometry.detector()};
        for (std::size_t i = 0; i < used.size(); ++i) {
            const Pixel pixel = projection(orientation * (b0 * used[i].indices()));
            residuals[2 * i] = pixel.x - used[i].seen.x;
            residuals[2 * i + 1] = pixel.y - used[i].seen.y;
        }
    };
    const Fit fit =
        least_squares(std::array<Unknown, 8>{}, 2 * used.size(), model, {.numeric_derivatives = true});
    apply(fit.values, state.geometry, state.grain.fit.ub);
    set_residuals(state.grain.fit.ub * b0, state.geometry.detector(), state.grain.matches);
    for (std::size_t i = 0; i < state.errors.size(); ++i) {
        state.errors.at(i) = fit.error(i);
    }
}

/// Matches and fits in turn, ever more strictly. The score is 0 if the orientation leads nowhere.
Calibrated converge(std::span<const Peak> peaks, const Crystal& crystal, Calibrated state, double tolerance) {
    constexpr int final_rounds = 3;
    for (int round = 0; round < final_rounds; tolerance = std::max(0.7 * tolerance, final_tolerance)) {
        const Detector detector = state.geometry.detector();
        state.grain.fit.ub = state.grain.fit.ub * nearest_symmetry(crystal.phase, state.grain.fit.ub, {});
        state.grain.match(crystal, detector, {peaks, detector}, tolerance, 8);
        if (state.grain.matches.size() < fewest_spots) {
            return {};
        }
        fit_without_outliers(state.grain.matches, [&] { fit_geometry(crystal.phase.b0, state); });
        round += tolerance <= final_tolerance ? 1 : 0;
    }
    return state;
}

}  // namespace

Calibrated calibrate(std::span<const Peak> peaks, const Crystal& crystal, const Calibration& start) {
    const std::vector<Vec3> normals = FreePeaks{peaks, start.detector()}.normals();
    Calibrated best;
    for (const double roughness : {0.1 * degree, 0.2 * degree, 0.4 * degree}) {
        for (const Mat33& orientation : crystal.search.by_pairs(normals, 20, roughness)) {
            Calibrated tried = converge(peaks, crystal, {start, {}, {0, {orientation}}}, 3 * roughness);
            if (tried.grain.score > best.grain.score) {
                best = std::move(tried);
            }
        }
    }
    // A wrong orientation can explain a few zones, but a calibrant is one crystal and explains most peaks.
    const std::size_t expected = std::min(peaks.size(), best.grain.predicted);
    if (best.grain.score < lowest_score || 2 * best.grain.matches.size() < expected) {
        throw InputError{
            "no orientation of {} explains these {} peaks. Check --phase and --energy, and that the start is "
            "within about 2 mm, 30 pixels and 1 degree",
            crystal.phase.name, peaks.size()};
    }
    return best;
}

}  // namespace fccd::laue
