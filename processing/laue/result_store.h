#pragma once

#include <memory>

#include "processing/io/output_file.h"
#include "processing/laue/maps.h"

namespace fccd::laue {

/// Writes a result file so that it can be read at any time, and after a kill, up to the last flush.
class ResultWriter {
public:
    /// `output` must outlive the writer.
    ResultWriter(const OutputFile& output, const ScanDescription& description);
    ~ResultWriter();
    ResultWriter(const ResultWriter&) = delete;
    ResultWriter& operator=(const ResultWriter&) = delete;

    void append(const Pattern& pattern);
    /// `expected` is the number of points that the whole scan will have, or 0.
    void flush(std::uint64_t expected);
    /// Flushes, adds the maps and closes the file.
    void finish(Maps& maps, std::uint64_t expected, bool complete);

private:
    struct Datasets;

    const OutputFile& output_;
    std::unique_ptr<Datasets> datasets_;
};

/// A result file as it stood when opened. Throws InputError, naming the file, for whatever is damaged in it.
class ResultReader {
public:
    explicit ResultReader(const std::filesystem::path& path);
    ~ResultReader();
    ResultReader(const ResultReader&) = delete;
    ResultReader& operator=(const ResultReader&) = delete;

    [[nodiscard]] static bool is_result(const std::filesystem::path& path);

    [[nodiscard]] ScanDescription description() const;
    /// In seconds since 1970. It changes when a scan is resumed or started again.
    [[nodiscard]] double started() const;
    [[nodiscard]] bool complete() const;
    [[nodiscard]] std::uint64_t points() const;
    [[nodiscard]] std::uint64_t expected() const;

    /// Visits the points from `first` up to `end`. Unless `in_full`, they lack their peaks and spots.
    void read(std::uint64_t first, std::uint64_t end, bool in_full,
              const std::function<void(const Pattern&)>& visit) const;

private:
    struct Datasets;

    std::filesystem::path path_;
    std::unique_ptr<Datasets> datasets_;
};

}  // namespace fccd::laue
