#include <algorithm>

#include "processing/laue/result_store.h"
#include "processing/laue/result_tables.h"

namespace fccd::laue {
namespace {

void require(bool condition, const char* what) {
    if (!condition) {
        throw HighFive::DataSetException{what};
    }
}

/// A stretch of a table, read in one call.
template <typename Row>
class Stretch {
public:
    Stretch() = default;
    Stretch(const h5::DataSet& table, Rows from, Rows to) : first_{from.first} {
        constexpr std::uint64_t most_bytes = std::uint64_t{1} << 32U;
        const std::uint64_t end = to.first + to.count;
        require(first_ <= end && end <= table.getElementCount() && end - first_ < most_bytes / sizeof(Row),
                "a point refers to rows that are not there");
        rows_.resize(end - first_);
        if (!rows_.empty()) {
            table.select(h5::Shape{first_}, h5::Shape{rows_.size()}).read_raw(rows_.data(), row_type<Row>());
        }
    }

    [[nodiscard]] std::span<const Row> all() const { return rows_; }

    void copy(Rows part, auto& list) const {
        const std::uint64_t offset = part.first - first_;
        require(offset <= rows_.size() && part.count <= rows_.size() - offset, "the points are out of order");
        const std::span<const Row> rows = all().subspan(offset, part.count);
        list.assign(rows.begin(), rows.end());
    }

private:
    std::uint64_t first_ = 0;
    std::vector<Row> rows_;
};

h5::Group checked_group(const h5::File& file, const std::filesystem::path& path) {
    if (!file.exist(result_group)) {
        throw InputError{"{} is not a result of fccd laue index", path.string()};
    }
    h5::Group group = file.getGroup(result_group);
    if (const auto version = group.getDataSet("format_version").read<std::int64_t>();
        version > result_version) {
        throw InputError{"{} has format version {}, which needs a newer fccd", path.string(), version};
    }
    return group;
}

}  // namespace

/// A dataset's size is fixed when it is opened, so these are declared in the opposite order to their
/// flushing.
struct ResultReader::Datasets {
    h5::File file;
    h5::Group laue;
    bool complete = laue.getDataSet("complete").read<std::uint8_t>() != 0;
    double started = laue.getDataSet("started").read<double>();
    std::uint64_t expected = laue.getDataSet("points_expected").read<std::uint64_t>();
    h5::DataSet points = laue.getDataSet("points");
    std::uint64_t count = points.getElementCount();
    h5::DataSet grains = laue.getDataSet("grains");
    h5::DataSet spots = laue.getDataSet("spots");
    h5::DataSet peaks = laue.getDataSet("peaks");
    h5::DataSet text = laue.getDataSet("text");
    std::size_t phases = laue.getDataSet("phase_names").getElementCount();

    explicit Datasets(const std::filesystem::path& path)
        : file{h5::open(path)}, laue{checked_group(file, path)} {}

    [[nodiscard]] std::vector<Pattern> read(Rows batch, bool in_full) const {
        const Stretch<PointRow> rows{points, batch, batch};
        const PointRow& first = rows.all().front();
        const PointRow& last = rows.all().back();
        const Stretch<char> all_text{text, first.file, last.note};
        const Stretch<Grain> all_grains{grains, first.grains, last.grains};
        const auto all_peaks = in_full ? Stretch<Peak>{peaks, first.peaks, last.peaks} : Stretch<Peak>{};
        const auto all_spots = in_full ? Stretch<Spot>{spots, first.spots, last.spots} : Stretch<Spot>{};
        require(
            std::ranges::all_of(all_grains.all(), [&](const Grain& grain) { return grain.phase < phases; }),
            "a grain has an unknown phase");
        std::vector<Pattern> patterns;
        for (const PointRow& row : rows.all()) {
            require(row.point.status <= Status::unreadable, "a point has an unknown status");
            Pattern& pattern = patterns.emplace_back(row.point);
            all_text.copy(row.file, pattern.file);
            all_text.copy(row.note, pattern.note);
            all_grains.copy(row.grains, pattern.grains);
            if (in_full) {
                all_peaks.copy(row.peaks, pattern.peaks);
                all_spots.copy(row.spots, pattern.spots);
            }
        }
        return patterns;
    }
};

ResultReader::ResultReader(const std::filesystem::path& path)
    : path_{path}, datasets_{h5::reading(path, [&] { return std::make_unique<Datasets>(path); })} {}

ResultReader::~ResultReader() = default;

bool ResultReader::is_result(const std::filesystem::path& path) {
    try {
        return h5::reading(path, [&] { return h5::open(path).exist(result_group); });
    } catch (const InputError&) {
        return false;
    }
}

ScanDescription ResultReader::description() const {
    return h5::reading(path_, [&] {
        const h5::Group& laue = datasets_->laue;
        ScanDescription description{
            .parameters = h5::read_values(datasets_->file.getGroup("entry/parameters")),
            .tilt_degrees = laue.getDataSet("tilt_degrees").read<double>(),
            .geometry = laue.getDataSet("geometry").read<std::string>()};
        const auto names = laue.getDataSet("phase_names").read<std::vector<std::string>>();
        const auto definitions = laue.getDataSet("phase_cifs").read<std::vector<std::string>>();
        require(names.size() == definitions.size(), "a phase has no definition");
        for (std::size_t i = 0; i < names.size(); ++i) {
            description.phases.push_back(parse_cif({names[i], definitions[i]}));
            description.phases.back().name = names[i];
        }
        const auto [x, y, step_x, step_y, columns, rows] =
            laue.getDataSet("grid").read<std::array<double, 6>>();
        require(columns >= 0 && rows >= 0 && columns * rows < 1e8, "the grid is impossible");
        if (columns * rows > 0) {
            description.grid = {
                x, y, step_x, step_y, static_cast<std::size_t>(columns), static_cast<std::size_t>(rows)};
        }
        return description;
    });
}

double ResultReader::started() const {
    return datasets_->started;
}

bool ResultReader::complete() const {
    return datasets_->complete;
}

std::uint64_t ResultReader::points() const {
    return datasets_->count;
}

std::uint64_t ResultReader::expected() const {
    return datasets_->expected;
}

void ResultReader::read(std::uint64_t first, std::uint64_t end, bool in_full,
                        const std::function<void(const Pattern&)>& visit) const {
    constexpr std::uint64_t batch = 256;
    for (; first < end; first += batch) {
        const Rows rows{first, std::min(batch, end - first)};
        std::ranges::for_each(h5::reading(path_, [&] { return datasets_->read(rows, in_full); }), visit);
    }
}

}  // namespace fccd::laue
