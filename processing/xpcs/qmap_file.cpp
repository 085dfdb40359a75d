#include "processing/xpcs/qmap_file.h"

#include <algorithm>
#include <cmath>

#include "processing/xpcs/datasets.h"
#include "processing/xpcs/events.h"
#include "processing/xpcs/lzf_filter.h"

namespace fccd::xpcs {
namespace {

/// The places of the values in the sorted list of those that differ, which is left in `distinct`.
std::vector<std::uint32_t> ranks_of(const std::vector<double>& values, std::vector<double>& distinct) {
    distinct = values;
    std::ranges::sort(distinct);
    distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
    std::vector<std::uint32_t> ranks;
    ranks.reserve(values.size());
    for (const double value : values) {
        ranks.push_back(
            static_cast<std::uint32_t>(std::ranges::lower_bound(distinct, value) - distinct.begin()));
    }
    return ranks;
}

class QmapReader {
public:
    QmapReader(const std::filesystem::path& path, const h5::Group& group, bool transposed)
        : name_{path.string()}, group_{group}, transposed_{transposed} {}

    Qmap read() {
        const bool old = group_.exist("dynamicMap");
        stored_shape_ = group_.getDataSet(old ? "dynamicMap" : "dynamic_roi_map").getDimensions();
        if (stored_shape_.size() != 2 || stored_shape_[0] > most_pixels / std::max(stored_shape_[1], 1UL)) {
            throw InputError{"{} has the wrong shape: its maps are not images of up to {} pixels", name_,
                             most_pixels};
        }
        Qmap qmap{{stored_shape_[transposed_ ? 0 : 1], stored_shape_[transposed_ ? 1 : 0]}};
        for (const double value : image<double>("mask")) {
            qmap.mask.push_back(value != 0 ? 1 : 0);
        }
        qmap.dynamics =
            old ? old_partition("dynamic", most_dynamic_bins) : partition("dynamic", most_dynamic_bins);
        qmap.statics =
            old ? old_partition("static", most_static_bins) : partition("static", most_static_bins);
        const auto number = [&](const char* name) {
            return old ? not_a_number : read_number(group_, name, not_a_number);
        };
        qmap.scattering = {number("beam_center_x"), number("beam_center_y"),
                           number("pixel_size"),    number("detector_distance"),
                           number("energy"),        read_number(group_, "two_theta", 0)};
        if (!old && group_.exist("map_names") && group_.exist("map_units")) {
            group_.getDataSet("map_names").read(qmap.axis_names);
            group_.getDataSet("map_units").read(qmap.axis_units);
        }
        qmap.settle(name_);
        return qmap;
    }

private:
    template <typename T>
    [[nodiscard]] std::vector<T> image(const std::string& name) const {
        if (group_.getDataSet(name).getDimensions() != stored_shape_) {
            throw InputError{"{} has the wrong shape: its {} differs from its dynamic map", name_, name};
        }
        std::vector<T> stored = read_flat<T>(group_, name);
        if (!transposed_) {
            return stored;
        }
        std::vector<T> turned(stored.size());
        for (std::size_t i = 0; i < stored.size(); ++i) {
            turned[i % stored_shape_[1] * stored_shape_[0] + i / stored_shape_[1]] = stored[i];
        }
        return turned;
    }

    /// HDF5 clamps a label that is negative or too wide.
    [[nodiscard]] Partition labelled(const std::string& name, std::size_t most_bins) const {
        Partition result{image<std::uint16_t>(name), {}, {}, {}};
        result.cells.resize(result.labels.empty() ? 0 : std::ranges::max(result.labels));
        if (result.bins() > most_bins) {
            throw InputError{"{} has over {} bins in its {}. Make a coarser one", name_, most_bins, name};
        }
        return result;
    }

    void require_centres(bool present, const std::string& kind) const {
        if (!present) {
            throw InputError{"{} is damaged: it has {} bins for which it gives no q", name_, kind};
        }
    }

    [[nodiscard]] Partition partition(const std::string& kind, std::size_t most_bins) const {
        Partition result = labelled(kind + "_roi_map", most_bins);
        const std::size_t labels = result.bins();
        result.q = read_flat<double>(group_, kind + "_v_list_dim0");
        result.phi = read_flat<double>(group_, kind + "_v_list_dim1");
        result.cells = read_flat<std::uint32_t>(group_, kind + "_index_mapping");
        const auto on_grid = [&](std::size_t cell) { return cell < result.q.size() * result.phi.size(); };
        require_centres(result.bins() >= labels && result.bins() <= most_bins &&
                            std::ranges::all_of(result.cells, on_grid),
                        kind);
        return result;
    }

    /// The old layout lists the centres by label, with NaN for cells that got none, or else as two axes.
    [[nodiscard]] Partition old_partition(const std::string& kind, std::size_t most_bins) const {
        Partition result = labelled(kind + "Map", most_bins);
        const auto listed_q = read_flat<double>(group_, kind.substr(0, 1) + "qval");
        const auto listed_phi = read_flat<double>(group_, kind.substr(0, 1) + "phival");
        const bool axes = listed_q.size() != listed_phi.size() || listed_q.size() < result.bins();
        const std::size_t cells = listed_q.size() * (axes ? listed_phi.size() : 1);
        const auto known = std::ranges::count_if(listed_q, [](double value) { return !std::isnan(value); });
        const bool skips_empty_cells = !axes && std::cmp_equal(known, result.bins());
        std::vector<double> q;
        std::vector<double> phi;
        const auto finite = [](double value) { return std::isfinite(value) ? value : 0; };
        for (std::size_t cell = 0; cell < cells && q.size() < result.bins(); ++cell) {
            if (!skips_empty_cells || !std::isnan(listed_q[cell])) {
                q.push_back(finite(listed_q[axes ? cell / listed_phi.size() : cell]));
                phi.push_back(finite(listed_phi[cell % listed_phi.size()]));
            }
        }
        require_centres(q.size() == result.bins(), kind);
        const auto q_ranks = ranks_of(q, result.q);
        const auto phi_ranks = ranks_of(phi, result.phi);
        for (std::size_t bin = 0; bin < result.bins(); ++bin) {
            result.cells[bin] = static_cast<std::uint32_t>(q_ranks[bin] * result.phi.size() + phi_ranks[bin]);
        }
        return result;
    }

    std::string name_;
    const h5::Group& group_;
    bool transposed_;
    h5::Shape stored_shape_;
};

void write_partition(h5::Group& group, const std::string& kind, const Partition& partition,
                     const h5::Shape& shape) {
    write_shaped(group, kind + "_roi_map", shape, partition.labels, /*deflate=*/true);
    group.createDataSet(kind + "_v_list_dim0", partition.q);
    group.createDataSet(kind + "_v_list_dim1", partition.phi);
    group.createDataSet(kind + "_index_mapping", partition.cells);
    group.createDataSet(kind + "_num_pts", std::vector{std::ssize(partition.q), std::ssize(partition.phi)});
}

}  // namespace

Qmap load_qmap(const std::filesystem::path& path, bool transposed) {
    const h5::File file = h5::open(path);
    register_lzf_filter();
    return h5::reading(path, [&] {
        for (const std::string map :
             {"qmap/dynamic_roi_map", "xpcs/qmap/dynamic_roi_map", "data/dynamicMap"}) {
            if (file.exist(map)) {
                return QmapReader{path, file.getGroup(map.substr(0, map.rfind('/'))), transposed}.read();
            }
        }
        throw InputError{"{} holds no qmap. Make one with fccd qmap, or with pySimpleMask", path.string()};
    });
}

void write_qmap(HighFive::Group& parent, const Qmap& qmap) {
    h5::Group group = parent.createGroup("qmap");
    const h5::Shape shape{qmap.shape.rows, qmap.shape.columns};
    group.createAttribute("hash", qmap.fingerprint());
    write_shaped(group, "mask", shape, qmap.mask, /*deflate=*/true);
    write_partition(group, "dynamic", qmap.dynamics, shape);
    write_partition(group, "static", qmap.statics, shape);
    group.createDataSet("map_names", qmap.axis_names);
    group.createDataSet("map_units", qmap.axis_units);
    const Scattering& at = qmap.scattering;
    h5::write_values(group, {{"beam_center_x", at.beam_x},
                             {"beam_center_y", at.beam_y},
                             {"pixel_size", at.pixel_m},
                             {"detector_distance", at.distance_m},
                             {"energy", at.energy_kev},
                             {"two_theta", at.arm_degrees}});
}

void save_qmap(OutputFile& output, const Qmap& qmap) {
    h5::writing(output.path(), [&] {
        h5::File file = h5::create(output, "fccd " FCCD_VERSION);
        h5::Group root = file.getGroup("/");
        write_qmap(root, qmap);
        file.flush();
    });
    output.finish();
}

}  // namespace fccd::xpcs
