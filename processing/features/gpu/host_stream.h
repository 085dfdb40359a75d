#pragma once

#include "processing/features/gpu/pipeline.h"

namespace fccd::features::gpu {

/// Runs the kernels on the CPU, to check them and to have something to compare a GPU with. As on a GPU,
/// memory starts with junk in it, and nothing happens before it is waited for.
class HostStream {
public:
    explicit HostStream(int /*device*/) {}

    static std::shared_ptr<void> allocate(Place /*place*/, std::size_t bytes) {
        const auto memory = std::make_shared<std::vector<std::uint8_t>>(bytes, junk);
        return {memory, memory->data()};
    }

    void enter() const {}
    void copy(void* to, const void* from, std::size_t bytes) {
        queue_.emplace_back([=] { std::memcpy(to, from, bytes); });
    }
    void clear(void* memory, std::size_t bytes) {
        queue_.emplace_back([=] { std::memset(memory, 0, bytes); });
    }

    template <typename Kernel>
    void launch(const Kernel& kernel) {
        queue_.emplace_back([kernel] {
            for (std::size_t block = kernel.blocks(); block-- > 0;) {
                typename Kernel::Shared shared;
                std::memset(static_cast<void*>(&shared), junk, sizeof shared);
                kernel(BackwardBlock{{block}}, shared);
            }
        });
    }

    void wait() {
        for (const auto& step : queue_) {
            step();
        }
        queue_.clear();
    }

private:
    static constexpr std::uint8_t junk = 0x7B;

    /// A kernel that leans on the order of its steps then differs from the CPU's own code.
    struct BackwardBlock : SerialBlock {
        template <typename Step>
        FCCD_PORTABLE static void each(int count, const Step& step) {
            while (count-- > 0) {
                step(count);
            }
        }
    };

    std::vector<std::function<void()>> queue_;
};

}  // namespace fccd::features::gpu
