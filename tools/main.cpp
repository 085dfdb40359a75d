#include "tools/program.h"

int main(int argc, char** argv) {
    const auto count = static_cast<std::size_t>(argc);
    return fccd::run_program({argv, count}, count - 1);
}
