#include "processing/laue/result_tables.h"

#include <utility>

namespace fccd::laue {
namespace {

/// Builds an HDF5 compound from the members of one `row`.
template <typename Row>
class Compound : public HighFive::DataType {
public:
    Compound() { _hid = H5Tcreate(H5T_COMPOUND, sizeof(Row)); }

    /// `member` is a part of `row` that holds one Element, or an array of this `shape`.
    template <typename Element>
    void add_as(const std::string& name, const auto& member, const std::vector<hsize_t>& shape = {}) {
        const auto offset = static_cast<std::size_t>(bytes_of(member).data() - bytes_of(row).data());
        const HighFive::DataType element = HighFive::create_datatype<Element>();
        const hid_t type = shape.empty() ? H5Tcopy(element.getId())
                                         : H5Tarray_create2(element.getId(), shape.size(), shape.data());
        const herr_t status = H5Tinsert(_hid, name.c_str(), offset, type);
        H5Tclose(type);
        h5::check(status);
    }

    template <typename Element>
    void add(const std::string& name, const Element& member) {
        add_as<Element>(name, member);
    }

    const Row row{};
};

}  // namespace

template <>
HighFive::DataType row_type<PointRow>() {
    Compound<PointRow> type;
    const Point& point = type.row.point;
    type.add("number", point.number);
    type.add("index", point.index);
    type.add("frame", point.frame);
    type.add("x", point.x);
    type.add("y", point.y);
    type.add_as<double>("detector_origin", point.detector.origin, {3});
    type.add_as<double>("detector_step_x", point.detector.step_x, {3});
    type.add_as<double>("detector_step_y", point.detector.step_y, {3});
    type.add("columns", point.detector.columns);
    type.add("rows", point.detector.rows);
    type.add("peak_count", point.peaks);
    type.add("fwhm_px", point.fwhm_px);
    type.add("seconds", point.seconds);
    type.add_as<std::uint8_t>("status", point.status);
    for (const auto& [name, rows] : {std::pair{"peaks", &PointRow::peaks},
                                     {"grains", &PointRow::grains},
                                     {"spots", &PointRow::spots},
                                     {"file", &PointRow::file},
                                     {"note", &PointRow::note}}) {
        type.add_as<std::uint64_t>(name, type.row.*rows, {2});
    }
    return type;
}

template <>
HighFive::DataType row_type<Peak>() {
    Compound<Peak> type;
    type.add("x", type.row.centre.x);
    type.add("y", type.row.centre.y);
    for (const auto& [name, member] : {std::pair{"intensity", &Peak::intensity},
                                       {"amplitude", &Peak::amplitude},
                                       {"background", &Peak::background},
                                       {"fwhm_major", &Peak::fwhm_major},
                                       {"fwhm_minor", &Peak::fwhm_minor},
                                       {"inclination", &Peak::inclination},
                                       {"shift_x", &Peak::shift_x},
                                       {"shift_y", &Peak::shift_y},
                                       {"highest", &Peak::highest}}) {
        type.add(name, type.row.*member);
    }
    return type;
}

template <>
HighFive::DataType row_type<Grain>() {
    Compound<Grain> type;
    const Grain& grain = type.row;
    type.add_as<double>("ub", grain.ub, {3, 3});
    type.add("phase", grain.phase);
    type.add("doubts", grain.doubts);
    type.add("twin_of", grain.twin_of);
    type.add("spots", grain.spots);
    type.add("spots_shared", grain.spots_shared);
    type.add("spots_predicted", grain.spots_predicted);
    type.add("residual_px", grain.residual_px);
    type.add("score", grain.score);
    type.add("intensity", grain.intensity);
    type.add("equivalent_strain", grain.equivalent_strain);
    type.add("von_mises", grain.von_mises);
    for_each_tensor(grain, [&](const std::string& name, const Tensor& tensor) {
        type.add_as<double>(name, tensor, {6});
    });
    return type;
}

template <>
HighFive::DataType row_type<Spot>() {
    Compound<Spot> type;
    type.add("peak", type.row.peak);
    type.add("grain", type.row.grain);
    type.add_as<std::int16_t>("hkl", type.row.hkl, {3});
    type.add("flags", type.row.flags);
    type.add("energy_kev", type.row.energy_kev);
    type.add("residual_px", type.row.residual_px);
    return type;
}

template <>
HighFive::DataType row_type<char>() {
    return HighFive::create_datatype<std::uint8_t>();
}

}  // namespace fccd::laue
