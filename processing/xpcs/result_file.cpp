#include "processing/xpcs/result_file.h"

#include <algorithm>

#include "processing/core/text.h"
#include "processing/xpcs/datasets.h"
#include "processing/xpcs/qmap_file.h"

namespace fccd::xpcs {
namespace {

constexpr std::int64_t result_format_version = 1;
constexpr std::size_t two_time_segments = 5;

constexpr std::array<std::pair<const char*, Estimate Dispersion::*>, 3> dispersion_terms{
    {{"diffusion", &Dispersion::diffusion},
     {"exponent", &Dispersion::exponent},
     {"prefactor", &Dispersion::prefactor}}};

std::string map_name(std::size_t place) {
    return std::format("correlation_map/c2_{:05}", place + 1);
}

void write_steps(h5::Group& group, std::uint64_t average, std::uint64_t stride) {
    group.createDataSet("config/avg_frame", static_cast<std::int64_t>(average));
    group.createDataSet("config/stride_frame", static_cast<std::int64_t>(stride));
}

void write_entry(h5::Group entry, const Result& result) {
    entry.createDataSet("start_time", format_time(result.start_time));
    h5::Group instrument = h5::create_group(entry, "instrument", "NXinstrument");
    h5::Group detector = h5::create_group(instrument, "detector_1", "NXdetector");
    const Scattering& at = result.qmap->scattering;
    h5::write_values(detector,
                     {{"frame_time", result.frame_time_s},
                      {"count_time", result.exposure_s > 0 ? result.exposure_s : result.frame_time_s},
                      {"x_pixel_size", at.pixel_m},
                      {"y_pixel_size", at.pixel_m}});
    h5::create_group(instrument, "incident_beam", "NXbeam").createDataSet("incident_energy", at.energy_kev);
}

void write_statics(h5::Group& xpcs, const Result& result) {
    const StaticResults& statics = result.statics;
    const Shape& shape = result.qmap->shape;
    const std::size_t bins = statics.saxs_1d.size();
    write_shaped(xpcs, "temporal_mean/scattering_2d", {1, shape.rows, shape.columns}, statics.saxs_2d);
    write_shaped(xpcs, "temporal_mean/scattering_1d", {1, bins}, statics.saxs_1d);
    write_shaped(xpcs, "temporal_mean/scattering_1d_segments", {statics.stability.size() / bins, bins},
                 statics.stability);
    std::vector<double> series(statics.intensity.size());
    std::ranges::generate(series, [step = 0.0]() mutable { return step++; });
    series.insert(series.end(), statics.intensity.begin(), statics.intensity.end());
    write_shaped(xpcs, "spatial_mean/intensity_vs_time", {2, statics.intensity.size()}, series);
}

void write_two_time(h5::Group group, const Result& result) {
    const std::size_t maps = result.two_time.size();
    const std::size_t rows = result.two_time.front().correlation.rows;
    const std::size_t part = rows / two_time_segments;
    std::vector<std::int64_t> labels;
    std::vector<double> g2(rows * maps);
    std::vector<double> g2_of_parts(part * two_time_segments * maps);
    const auto put_column = [](const std::vector<double>& values, std::vector<double>& table,
                               std::size_t column) {
        for (std::size_t row = 0; row < values.size(); ++row) {
            table[row * (table.size() / values.size()) + column] = values[row];
        }
    };
    for (std::size_t place = 0; place < maps; ++place) {
        const auto& [label, map] = result.two_time[place];
        labels.push_back(static_cast<std::int64_t>(label));
        put_column(diagonal_means(map, 0, rows), g2, place);
        for (std::size_t segment = 0; segment < two_time_segments; ++segment) {
            put_column(diagonal_means(map, segment * part, part), g2_of_parts, segment * maps + place);
        }
        std::vector<float> upper = map.values;
        for (std::size_t row = 0; row < rows; ++row) {
            std::fill_n(&upper[row * rows], row, 0.0F);
        }
        write_shaped(group, map_name(place), {rows, rows}, upper);
    }
    group.createDataSet("processed_bins", labels);
    write_shaped(group, "normalized_g2", {rows, maps}, g2);
    write_shaped(group, "normalized_g2_segments", {part, two_time_segments, maps}, g2_of_parts);
    write_steps(group, result.average * result.steps_per_two_time_row, result.stride);
}

void write_fits(h5::Group group, const Result& result) {
    const auto write_column = [&](const std::string& name, const auto& of_fit) {
        std::vector<std::decay_t<std::invoke_result_t<decltype(of_fit), const CurveFit&>>> column;
        std::ranges::transform(result.fits, std::back_inserter(column), of_fit);
        group.createDataSet(name, column);
    };
    const auto write_estimates = [&](const std::string& name, const auto& of_fit) {
        write_column(name, [&](const CurveFit& fit) { return of_fit(fit).value; });
        write_column(name + "_error", [&](const CurveFit& fit) { return of_fit(fit).error; });
    };
    for (std::size_t term = 0; term < CurveFit::terms; ++term) {
        write_estimates(std::string{CurveFit::term_names.at(term)},
                        [&](const CurveFit& fit) { return fit.values.at(term); });
    }
    write_estimates("rate", [](const CurveFit& fit) { return fit.rate(); });
    write_column("status", [](const CurveFit& fit) { return std::string{fit.status_name()}; });
    write_column("reduced_chi_square", &CurveFit::reduced_chi_square);
    group.createDataSet("mean_q_squared", result.qmap->mean_q_squared());
    std::vector<double> curves;
    for (const CurveFit& fit : result.fits) {
        curves.insert(curves.end(), fit.curve.begin(), fit.curve.end());
    }
    write_shaped(group, "curve", {result.fits.size(), result.delays.size()}, curves);
    for (const auto& [name, member] : dispersion_terms) {
        const Estimate& estimate = result.dispersion.*member;
        h5::write_values(group, {{name, estimate.value}, {std::string{name} + "_error", estimate.error}});
    }
}

void write_extras(h5::Group group, const Result& result) {
    h5::write_values(group, {{"format_version", result_format_version},
                             {"start_time", result.start_time},
                             {"drift", result.statics.drift},
                             {"drift_alarm", std::int64_t{result.drift_alarm ? 1 : 0}}});
    for (const auto& [name, member] : Books::entries()) {
        group.createDataSet(std::string{name}, result.books.*member);
    }
    write_shaped(group, "pairs", {result.pairs.size()}, result.pairs);
    write_shaped(group, "photon_histogram", {result.photon_histogram.size()}, result.photon_histogram);
    write_fits(group.createGroup("fit"), result);
    h5::Group parameters = group.createGroup("parameters");
    h5::write_values(parameters, result.parameters);
}

template <typename T>
std::vector<T> read_sized(const h5::Group& group, const std::string& name, std::size_t size) {
    std::vector<T> values = read_flat<T>(group, name);
    if (values.size() != size) {
        throw HighFive::DataSetException{name + " has the wrong shape"};
    }
    return values;
}

std::uint64_t read_count(const h5::Group& group, const std::string& name) {
    return std::max(read_sized<std::uint64_t>(group, name, 1).front(), std::uint64_t{1});
}

void read_statics(const h5::Group& xpcs, Result& result) {
    StaticResults& statics = result.statics;
    const std::size_t bins = result.qmap->statics.bins();
    statics.saxs_2d = read_sized<float>(xpcs, "temporal_mean/scattering_2d", result.qmap->pixels());
    statics.saxs_1d = read_sized<double>(xpcs, "temporal_mean/scattering_1d", bins);
    statics.stability = read_flat<double>(xpcs, "temporal_mean/scattering_1d_segments");
    statics.stability.resize(statics.stability.size() / bins * bins);
    const auto series = read_flat<float>(xpcs, "spatial_mean/intensity_vs_time");
    statics.intensity.assign(series.begin() + std::ssize(series) / 2, series.end());
}

void read_two_time(const h5::Group& group, Result& result) {
    for (const std::size_t label : read_flat<std::size_t>(group, "processed_bins")) {
        const std::string name = map_name(result.two_time.size());
        const h5::Shape shape = group.getDataSet(name).getDimensions();
        const std::size_t rows = shape.empty() ? 0 : shape.front();
        Image map{rows, rows, read_sized<float>(group, name, rows * rows)};
        for (std::size_t row = 0; row < rows; ++row) {
            for (std::size_t column = 0; column < row; ++column) {
                map.values[row * rows + column] = map.values[column * rows + row];
            }
        }
        result.two_time.push_back({label, std::move(map)});
    }
    result.steps_per_two_time_row =
        std::max(read_count(group, "config/avg_frame") * read_count(group, "config/stride_frame") /
                     std::max(result.average * result.stride, 1UL),
                 1UL);
}

void read_fits(const h5::Group& group, Result& result) {
    const std::size_t bins = result.qmap->dynamics.bins();
    const std::size_t delays = result.delays.size();
    const auto statuses = group.getDataSet("status").read<std::vector<std::string>>();
    const auto chi_squares = read_sized<double>(group, "reduced_chi_square", bins);
    const auto curves = read_sized<double>(group, "curve", bins * delays);
    for (std::size_t bin = 0; bin < bins; ++bin) {
        const auto* const status =
            std::ranges::find(CurveFit::status_names, bin < statuses.size() ? statuses[bin] : "");
        if (status == CurveFit::status_names.end()) {
            throw HighFive::DataSetException{"a fit has an unknown status"};
        }
        const auto curve = std::span{curves}.subspan(bin * delays, delays);
        result.fits.push_back(
            {.status = static_cast<CurveFit::Status>(status - CurveFit::status_names.begin()),
             .reduced_chi_square = chi_squares[bin],
             .curve{curve.begin(), curve.end()}});
    }
    for (std::size_t term = 0; term < CurveFit::terms; ++term) {
        const std::string name{CurveFit::term_names.at(term)};
        const auto values = read_sized<double>(group, name, bins);
        const auto errors = read_sized<double>(group, name + "_error", bins);
        for (std::size_t bin = 0; bin < bins; ++bin) {
            result.fits[bin].values.at(term) = {values[bin], errors[bin]};
        }
    }
    for (const auto& [name, member] : dispersion_terms) {
        result.dispersion.*member = {read_number(group, name, not_a_number),
                                     read_number(group, std::string{name} + "_error", not_a_number)};
    }
}

void read_extras(const h5::Group& group, const std::filesystem::path& path, Result& result) {
    if (read_number(group, "format_version", 0) > result_format_version) {
        throw InputError{"{} was written by a later fccd. Read it with that one", path.string()};
    }
    result.start_time = read_number(group, "start_time", 0);
    result.statics.drift = read_number(group, "drift", 0);
    result.drift_alarm = read_number(group, "drift_alarm", 0) != 0;
    for (const auto& [name, member] : Books::entries()) {
        result.books.*member = read_sized<std::uint64_t>(group, std::string{name}, 1).front();
    }
    result.pairs = read_sized<double>(group, "pairs", result.delays.size());
    result.photon_histogram = read_flat<double>(group, "photon_histogram");
    result.parameters = h5::read_values(group.getGroup("parameters"));
    read_fits(group.getGroup("fit"), result);
}

}  // namespace

void save_result(OutputFile& output, const Result& result) {
    h5::writing(output.path(), [&] {
        h5::File file = h5::create(output, "fccd " FCCD_VERSION);
        write_entry(file.getGroup("entry"), result);
        h5::Group xpcs = file.createGroup("xpcs");
        write_qmap(xpcs, *result.qmap);
        write_statics(xpcs, result);
        h5::Group multi_tau = xpcs.createGroup("multitau");
        const h5::Shape table{result.delays.size(), result.qmap->dynamics.bins()};
        write_shaped(multi_tau, "delay_list", {result.delays.size()},
                     std::vector<std::int64_t>{result.delays.begin(), result.delays.end()});
        write_shaped(multi_tau, "normalized_g2", table, result.correlation.g2);
        write_shaped(multi_tau, "normalized_g2_err", table, result.correlation.error);
        write_steps(multi_tau, result.average, result.stride);
        if (!result.two_time.empty()) {
            write_two_time(xpcs.createGroup("twotime"), result);
        }
        write_extras(file.createGroup("fccd"), result);
        file.flush();
    });
    output.finish();
}

bool is_result_file(const std::filesystem::path& path) {
    return h5::reading(path, [&] { return h5::open(path).exist("xpcs/temporal_mean"); });
}

Result load_result(const std::filesystem::path& path) {
    if (!is_result_file(path)) {
        throw InputError{"{} holds no XPCS result. Those come from fccd xpcs", path.string()};
    }
    Result result{std::make_shared<const Qmap>(load_qmap(path))};
    const h5::File file = h5::open(path);
    h5::reading(path, [&] {
        const h5::Group detector = file.getGroup("entry/instrument/detector_1");
        result.frame_time_s = read_number(detector, "frame_time", not_a_number);
        result.exposure_s = read_number(detector, "count_time", 0);
        const h5::Group xpcs = file.getGroup("xpcs");
        read_statics(xpcs, result);
        if (xpcs.exist("multitau")) {
            const h5::Group group = xpcs.getGroup("multitau");
            result.delays = read_flat<double>(group, "delay_list");
            const std::size_t size = result.delays.size() * result.qmap->dynamics.bins();
            result.correlation = {read_sized<double>(group, "normalized_g2", size),
                                  read_sized<double>(group, "normalized_g2_err", size)};
            result.average = read_count(group, "config/avg_frame");
            result.stride = read_count(group, "config/stride_frame");
        }
        if (xpcs.exist("twotime")) {
            read_two_time(xpcs.getGroup("twotime"), result);
        }
        if (file.exist("fccd")) {
            read_extras(file.getGroup("fccd"), path, result);
        } else {
            result.books.frames = result.books.correlated = result.statics.intensity.size();
            result.fit({});
        }
    });
    return result;
}

}  // namespace fccd::xpcs
