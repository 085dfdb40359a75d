#pragma once

#include <fstream>
#include <set>

#include "processing/io/output_file.h"
#include "processing/laue/maps.h"

namespace fccd::laue {

/// A row for each grain, and one for each point that has none. The file appears when it is finished.
class GrainTable {
public:
    GrainTable(const std::filesystem::path& path, bool overwrite);

    void append(const Pattern& pattern, std::span<const Phase> phases);
    void finish();

private:
    OutputFile output_;
    std::ofstream stream_;
};

/// Gets NAME.dat, NAME.cor and a NAME_gN.fit for each grain. A name that two patterns share gets a number.
class LaueToolsFolder {
public:
    LaueToolsFolder(std::filesystem::path folder, bool overwrite);

    void write(const Pattern& pattern, std::span<const Phase> phases);

private:
    std::filesystem::path folder_;
    bool overwrite_;
    std::set<std::string> names_;
};

/// Writes a PNG of each map that has a value, and scales.csv with the ends of their colour scales.
void write_map_pictures(Maps& maps, const std::filesystem::path& folder);

/// Throws InputError if it cannot be made.
void make_folder(const std::filesystem::path& folder);

}  // namespace fccd::laue
